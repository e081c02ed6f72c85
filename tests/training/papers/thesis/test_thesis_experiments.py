import csv
from importlib import resources

import pytest
from fault_corpus import FAULTY_FILE_COUNT, FILE_COUNT, create_fault_corpus

from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile
from satdlint.risk.bayes import FAULT_PROBABILITY_THRESHOLD, BayesFilter
from satdlint.syntax.java_tokens import TOKEN_CLASSES
from satdlint.training.corpora.faults import load_versions
from satdlint.training.corpora.versions import LabelledVersion
from satdlint.training.evaluate import run_experiments
from satdlint.training.fitting.naive_bayes import FilterSettings
from satdlint.training.job import Job
from satdlint.training.metrics import Scores, compute_auc, compute_binary_scores
from satdlint.training.papers.thesis import recipe, tables, trials
from satdlint.training.papers.thesis.experiments import build_experiments
from satdlint.training.papers.thesis.features import FILTERS
from satdlint.training.papers.thesis.study import (
    ALL_FILES_BASELINE,
    LARGEST_FILES_BASELINE,
    PublishedResults,
    Study,
    TrialOutcome,
)

# The tests share one run of the experiments, so they run in one worker.
pytestmark = pytest.mark.xdist_group("thesis-experiments")


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    projects = {"app": ["1.10", "1.9", "2.0"], "lib": ["1", "2"], "tool": ["1"]}
    manifest, repos_directory = create_fault_corpus(tmp_path_factory.mktemp("corpus"), projects)
    return load_versions([str(manifest)], repos_directory)


@pytest.fixture(scope="module")
def completed_job(versions, tmp_path_factory):
    directory = tmp_path_factory.mktemp("experiments")
    job = Job(directory, directory, jobs=1)
    run_experiments(build_experiments(lambda: versions, job), job)
    return job


@pytest.fixture
def ex5_rows(completed_job):
    """The rows of one target version, by token class or baseline."""
    rows = read_results(completed_job, "ex5")
    return {row["token_class"]: row for row in rows if row["target"] == "tool-1"}


def read_results(job, name):
    with open(job.output_directory / f"{name}.csv", newline="") as stream:
        return list(csv.DictReader(stream))


def load_thesis_versions():
    pinned = (resources.files("satdlint.training.corpora") / "faults.csv").read_text()
    rows = (row for row in csv.DictReader(pinned.splitlines()) if row["set"] == "thesis")
    names = dict.fromkeys((row["project"], row["version"]) for row in rows)
    return [LabelledVersion(project, version, "thesis", (), {}) for project, version in names]


def test_experiments_write_each_table_and_figure_of_thesis(completed_job):
    numbers = ["3.1", "4.1", "4.2", *(f"5.{index}" for index in range(1, 8))]
    assert all(read_results(completed_job, f"table-{number}") for number in numbers)
    assert (completed_job.output_directory / "index.html").read_text().count("<img ") == 4


def test_experiments_write_row_per_trial_and_method(completed_job):
    row_counts = [len(read_results(completed_job, f"ex{number}")) for number in range(1, 7)]
    assert row_counts == [4 * 4, 4 * 10, 1 * 3, 12 * 3, 6 * 10, 3 * 3]


def test_ex5_writes_scores_of_each_token_class_and_baseline(ex5_rows):
    assert (list(ex5_rows), list(ex5_rows["ALL"])) == (
        [*TOKEN_CLASSES, LARGEST_FILES_BASELINE, ALL_FILES_BASELINE],
        ["target", "token_class", *Scores._fields, "auc", "pfr", "flagged"],
    )


def test_ex5_scores_separable_corpus_perfectly(ex5_rows):
    assert [float(ex5_rows["ALL"][metric]) for metric in ("f1", "auc")] == [1, 1]


def test_ex5_flags_as_many_largest_files_as_filter(ex5_rows):
    assert ex5_rows[LARGEST_FILES_BASELINE]["flagged"] == ex5_rows["ALL"]["flagged"]


def test_ex5_scores_all_files_baseline_at_fault_rate(ex5_rows):
    row = ex5_rows[ALL_FILES_BASELINE]
    scores = [float(row[metric]) for metric in ("precision", "recall", "auc", "pfr")]
    assert scores == pytest.approx([FAULTY_FILE_COUNT / FILE_COUNT, 1, 0.5, 0], abs=1e-6)


def test_run_trials_matches_exported_model(versions, job):
    # Labels unrelated to the tokens give imperfect scores, which differ between fits.
    noisy = [
        version._replace(
            bug_counts={
                path: int(index % 3 == shift % 3) for index, path in enumerate(version.bug_counts)
            }
        )
        for shift, version in enumerate(versions)
    ]
    study = Study(noisy, job)
    trial = trials.build_other_projects_trials(noisy)[0]
    files = list(noisy[0].read_files())
    faulty = [file.bug_count > 0 for file in files]
    for settings in FILTERS:
        filter_job = job._replace(token_class=settings.token_class, bayes=settings.event_model)
        packed = recipe.fit_model(noisy[3:], filter_job)
        model = BayesFilter(ModelFile(packed, "risk.model"))
        [outcome] = study.run_trials([trial], settings)
        flagged = [
            model.predict_probability(file.text) > FAULT_PROBABILITY_THRESHOLD for file in files
        ]
        assert outcome.scores == compute_binary_scores(faulty, flagged)
        expected = compute_auc(faulty, [model.score_text(file.text) for file in files])
        assert outcome.auc == pytest.approx(expected)


def test_compute_baselines_flags_as_many_largest_files_as_filter(versions, job):
    study = Study(versions, job)
    outcomes = study.run_trials(
        trials.build_other_projects_trials(versions)[:1], FilterSettings("ALL")
    )
    by_size = sorted(versions[0].read_files(), key=lambda file: -file.text.count("\n"))
    [largest] = study.compute_baselines(outcomes)[LARGEST_FILES_BASELINE]
    assert (
        largest.scores.precision
        == sum(file.bug_count for file in by_size[:FAULTY_FILE_COUNT]) / FAULTY_FILE_COUNT
    )


def test_changed_label_invalidates_cached_results(versions, job):
    def compute_first_recall(corpus):
        run_experiments({"ex4": build_experiments(lambda: corpus, job)["ex4"]}, job)
        return float(read_results(job, "ex4")[0]["recall"])

    assert compute_first_recall(versions) == 1
    all_faulty = versions[0]._replace(bug_counts=dict.fromkeys(versions[0].bug_counts, 1))
    assert compute_first_recall([all_faulty, *versions[1:]]) < 1


@pytest.mark.parametrize(
    ("build_trials", "count", "uses_own_project"),
    [
        (trials.build_single_version_trials, 37, True),
        (lambda versions: trials.build_older_versions_trials(versions, 2), 12, True),
        (trials.build_single_project_trials, 28 * 7, False),
        (trials.build_other_projects_trials, 28, False),
        (trials.build_combined_trials, 20, True),
    ],
)
def test_build_trials_never_trains_on_target_or_newer_version(
    build_trials, count, uses_own_project
):
    versions = load_thesis_versions()
    names = [version.name for version in versions]
    own_project_uses = []
    for trial in build_trials(versions):
        same_project = [name for name in trial.versions if name[:3] == trial.target[:3]]
        assert all(names.index(name) < names.index(trial.target) for name in same_project)
        own_project_uses.append(bool(same_project))
    assert own_project_uses == [uses_own_project] * count


@pytest.fixture
def outcome():
    trial = trials.build_other_projects_trials(load_thesis_versions())[3]
    return TrialOutcome(trial, FilterSettings("ALL"), Scores(0.6, 0.7, 0.4, 0.5), 0.8, 0.1, 0.3)


def test_build_outcome_rows_adds_difference_from_published_f1(outcome):
    [row] = tables.build_outcome_rows([outcome], PublishedResults(load_thesis_versions()))
    values = row["target"], row["published_f1"], row["f1_difference"]
    assert values == ("ant-1.7", 0.511, pytest.approx(-0.011))
    assert "0.011" in tables.format_difference_note([row], "f1")


def test_get_scores_returns_none_for_unpublished_token_class(outcome):
    published = PublishedResults(load_thesis_versions())
    assert published.get_scores(outcome._replace(filter=FilterSettings("CODE"))) is None


def test_get_scores_returns_none_for_other_corpus(outcome):
    assert PublishedResults(load_thesis_versions()[:-1]).get_scores(outcome) is None


@pytest.mark.parametrize(
    ("name", "corpus", "message"),
    [
        ("ex1", ["a-1", "b-1"], "ex1 needs a project with 2 versions"),
        ("ex3", ["a-1", "a-2"], "ex3 needs a project with 3 versions"),
        ("ex5", ["a-1", "a-2"], "ex5 needs 2 projects"),
        ("ex6", ["a-1", "b-1"], "ex6 needs a project with 2 versions"),
    ],
)
def test_prepare_rejects_too_small_corpus(job, name, corpus, message):
    versions = [LabelledVersion(*item.split("-"), "", (), {"A": 1, "B": 0}) for item in corpus]
    with pytest.raises(SatdlintError, match=message):
        build_experiments(lambda: versions, job)[name].prepare()


def test_build_experiments_prefers_thesis_set(job):
    versions = [
        LabelledVersion(name, "1", name, (), {"A": 1, "B": 0}) for name in ("thesis", "other")
    ]
    with pytest.raises(SatdlintError, match="ex4 needs 2 projects, and the corpus has 1"):
        build_experiments(lambda: versions, job)["ex4"].prepare()


def test_fit_model_rejects_corpus_without_faults(job):
    with pytest.raises(SatdlintError, match="no faulty file"):
        recipe.fit_model([LabelledVersion("a", "1", "", (), {"A": 0})], job)
