import random

import pytest
from helpers import Repo

from satdlint.errors import SatdlintError
from satdlint.git.history import FileHistory
from satdlint.model_file import ModelFile
from satdlint.risk.model import RiskModel
from satdlint.syntax import JAVA
from satdlint.training.corpora.faults import load_versions
from satdlint.training.job import Job
from satdlint.training.risk import filters
from satdlint.training.risk.leave_one_out import prepare_experiment
from satdlint.training.risk.recipe import fit_model
from satdlint.training.risk.releases import read_releases

FILE_COUNT = 24
FAULTY_INDEXES = range(0, FILE_COUNT, 3)


def build_source(number, word, rng):
    fields = "".join(f"    int field{n} = {n};\n" for n in range(rng.randrange(5, 15)))
    return f"class F{number} {{\n    Object made = new {word}();\n{fields}}}\n"


def create_corpus(directory, faulty_words, history=True, line_labels=True):
    """Create one project per word; its faulty files contain the word and have a second commit."""
    manifest = "project,version,repo,commit\n"
    for index, word in enumerate(faulty_words):
        rng = random.Random(index)
        repo = Repo.create_empty(directory / f"repos/owner/p{index}")
        files = {
            f"F{n}.java": build_source(n, word if n in FAULTY_INDEXES else "Safe", rng)
            for n in range(FILE_COUNT)
        }
        commit = repo.commit_all("Start", {**files, "test/Helper.java": "class OnlyInTests {}"})
        if history:
            commit = repo.commit_all(
                "Fix", {f"F{n}.java": files[f"F{n}.java"] + "\n" for n in FAULTY_INDEXES}
            )
        repo.commit_all("After the release", {"F1.java": "class Later {}"})
        manifest += f"p{index},1,owner/p{index},{commit}\n"
        labels = "".join(f"F{n}.java,{int(n in FAULTY_INDEXES)}\n" for n in range(FILE_COUNT))
        Repo(directory).write_file(
            f"labels/p{index}-1.csv", f"path,bugs\n{labels}test/Helper.java,1\n"
        )
        if line_labels:
            lines = "".join(f"F{n}.java,2\n" for n in FAULTY_INDEXES)
            Repo(directory).write_file(f"line-labels/p{index}-1.csv", f"path,line\n{lines}")
    Repo(directory).write_file("manifest.csv", manifest)
    job = Job(directory / "out", directory / "repos", jobs=1)
    return load_versions([str(directory / "manifest.csv")], job.repos_directory), job


def fit_risk_model(versions, job):
    return RiskModel(ModelFile(fit_model(versions, job), "risk.model"))


def build_sample(word):
    return build_source(99, word, random.Random(9))


def score_sample(model, word, history=None):
    return model.score_file(model.compute_metrics(build_sample(word)), history)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fit_risk_model(*create_corpus(tmp_path_factory.mktemp("corpus"), ["Hazard", "Hazard"]))


def test_fit_model_learns_token_of_faulty_files(model):
    assert score_sample(model, "Hazard") > score_sample(model, "Safe") + 1
    assert model.find_top_tokens(build_sample("Hazard"), 1)[0][0] == "Hazard"


def test_fit_model_learns_history_of_faulty_files(model):
    fixed, unchanged = FileHistory(2, 2, 1, 1, 1), FileHistory(1, 1)
    assert score_sample(model, "Safe", fixed) > score_sample(model, "Safe", unchanged)


def test_fit_model_learns_faulty_lines(model):
    assert model.find_riskiest_lines(build_sample("Safe"), JAVA, None, 1) == [2]


def test_fit_model_ignores_tokens_of_test_files(model):
    assert model.find_top_tokens("OnlyInTests", 1) == []


def test_fit_model_is_deterministic(tmp_path):
    versions, job = create_corpus(tmp_path, ["Hazard", "Hazard"])
    assert fit_model(versions, job) == fit_model(
        versions, job._replace(output_directory=tmp_path / "again")
    )


@pytest.mark.parametrize("options", [{}, {"token_class": "CODE", "bayes": "multinomial"}])
def test_fit_model_accepts_one_project_without_history_or_line_labels(tmp_path, options):
    versions, job = create_corpus(tmp_path, ["Hazard"], history=False, line_labels=False)
    model = fit_risk_model(versions, job._replace(**options))
    token_count = model.compute_metrics("a a // b c").token_count
    assert (model.uses_history, token_count) == (False, 2 if options else 3)
    assert (
        score_sample(model, "Hazard", FileHistory(9))
        == score_sample(model, "Hazard")
        > score_sample(model, "Safe")
    )


def test_read_releases_ends_history_at_release_commit(tmp_path):
    [release] = read_releases(*create_corpus(tmp_path, ["Hazard"]))
    commits = dict(
        zip(release.paths, (history.commit_count for history in release.histories), strict=True)
    )
    assert (commits["F0.java"], commits["F1.java"], len(commits)) == (2, 1, FILE_COUNT)


def test_export_filter_prunes_tokens_of_fewest_projects(tmp_path, monkeypatch):
    releases = read_releases(*create_corpus(tmp_path, ["Hazard", "Peril"]))
    full_vocabulary, _ = filters.FilterFitter(releases, "bernoulli").export_filter()
    monkeypatch.setattr(filters, "VOCABULARY_SIZE", len(full_vocabulary) - 2)
    vocabulary, weights = filters.FilterFitter(releases, "bernoulli").export_filter()
    assert len(vocabulary) == len(weights.token_weights)
    assert set(full_vocabulary) - set(vocabulary) == {"Hazard", "Peril"}


def test_compute_held_out_log_odds_ignores_held_out_labels(tmp_path):
    releases = read_releases(*create_corpus(tmp_path, ["Hazard", "Peril", "Hazard"]))
    relabelled = [releases[0]._replace(is_faulty=~releases[0].is_faulty), *releases[1:]]
    before, after = (filters.FilterFitter(corpus, "bernoulli") for corpus in (releases, relabelled))
    for one, other in zip(
        before.compute_held_out_log_odds("p0"), after.compute_held_out_log_odds("p0"), strict=True
    ):
        assert one.tolist() == other.tolist()
    assert (
        before.compute_held_out_log_odds()[2].tolist()
        != after.compute_held_out_log_odds()[2].tolist()
    )


@pytest.mark.parametrize("test", ["test/Helper.java", "CartSpec.scala"])
def test_fit_model_rejects_faults_only_in_test_files(tmp_path, test):
    [version], job = create_corpus(tmp_path, ["Hazard"])
    bug_counts = dict.fromkeys(version.bug_counts, 0) | {test: 1}
    with pytest.raises(SatdlintError, match="outside its tests"):
        fit_model([version._replace(bug_counts=bug_counts)], job)


@pytest.fixture(scope="module")
def risk_tables(tmp_path_factory):
    versions, job = create_corpus(tmp_path_factory.mktemp("corpus"), ["Hazard"] * 3)
    return prepare_experiment(versions, (), job)()


@pytest.fixture
def auc(risk_tables):
    return {row[3]: row[4] for row in risk_tables[0].rows if row[0] == "with history"}


def test_risk_experiment_recovers_synthetic_signal(auc):
    assert auc["satdlint with history"] == 1
    assert auc["satdlint without history"] > 0.9 > auc["lines of code"]


def test_risk_experiment_reverses_size_baseline(auc):
    assert auc["smallest files first"] == pytest.approx(1 - auc["lines of code"])


def test_risk_experiment_scores_each_project_with_and_without_history(risk_tables):
    _, projects, _ = risk_tables
    assert len(projects.rows) == 6


def test_risk_experiment_ranks_faulty_lines_first(risk_tables):
    _, _, lines = risk_tables
    assert lines.rows[-1][::3] == ["mean", 1]


def test_risk_experiment_rejects_single_project(tmp_path):
    versions, job = create_corpus(tmp_path, ["Hazard"])
    with pytest.raises(SatdlintError, match="two projects"):
        prepare_experiment(versions, (), job)
