import csv

import numpy as np
import pytest

from satdlint.errors import SatdlintError
from satdlint.training.corpora.comments import LabelledComment, read_comments
from satdlint.training.corpora.public_comments import MALDONADO_PROJECTS
from satdlint.training.evaluate import run_experiments
from satdlint.training.job import Job
from satdlint.training.papers.ngram.dataset import build_dataset
from satdlint.training.papers.ngram.experiments import build_experiments
from satdlint.training.papers.ngram.folds import run_forest_fold
from satdlint.training.papers.ngram.study import Study
from satdlint.training.papers.ngram.tables import build_dataset_table

PROJECTS = ["alpha", "beta", "gamma"]
BASELINES = {
    "eq1": ["bow", "tf-idf"],
    "eq2": ["svm"],
    "eq3": ["max-entropy"],
    "undersampling": ["no-undersampling"],
}

# The tests share one run of the experiments, so they run in one worker.
pytestmark = pytest.mark.xdist_group("ngram-experiments")


@pytest.fixture(scope="module")
def read_rows(tiny_corpus, tmp_path_factory):
    """Run every experiment once, and return a function that reads one of their tables."""
    directory = tmp_path_factory.mktemp("experiments")
    job = Job(directory, directory, jobs=1)
    other_debt = tiny_corpus[0]._replace(label="defect")
    run_experiments(build_experiments(lambda: [*tiny_corpus, other_debt], job), job)
    return lambda name: list(
        csv.DictReader((directory / f"{name}.csv").read_text("utf-8").splitlines())
    )


def test_eq1_writes_expected_columns(read_rows):
    assert ",".join(read_rows("eq1")[0]) == "project,approach,precision,recall,f1,mmce,trees"


def test_eq1_dataset_excludes_other_debt_types(read_rows, tiny_corpus):
    assert sum(int(row["comments"]) for row in read_rows("eq1-dataset")) == len(tiny_corpus)


@pytest.mark.parametrize("name", BASELINES)
def test_experiment_writes_row_per_approach_and_project(read_rows, name):
    approaches = ["ngram-idf", *BASELINES[name]]
    expected = [(approach, project) for approach in approaches for project in PROJECTS]
    assert [(row["approach"], row["project"]) for row in read_rows(name)] == expected
    assert [row["approach"] for row in read_rows(f"{name}-means")] == approaches


@pytest.mark.parametrize("name", BASELINES)
def test_experiment_scores_separable_corpus_well(read_rows, name):
    assert min(float(row["f1"]) for row in read_rows(name)) > 0.9
    assert max(float(row.get("mmce", 0)) for row in read_rows(name)) < 0.3


def test_experiments_write_significance_test_per_baseline_and_project(read_rows):
    assert [len(read_rows(f"eq{number}-tests")) for number in (1, 2, 3)] == [6, 3, 3]


def test_eq4_counts_comments_by_predicted_type(read_rows):
    predicted_design = [row["predicted_design"] for row in read_rows("eq4")]
    assert predicted_design == ["0", "42", "0", "0", "42", "", ""]
    assert [row["baseline_found"] for row in read_rows("eq4-found")] == ["42", "36"]


def test_select_validation_project_returns_highest_debt_rate(tiny_corpus):
    dataset = build_dataset(tiny_corpus)
    assert [dataset.select_validation_project(test) for test in PROJECTS] == [
        "gamma",
        "gamma",
        "beta",
    ]


def test_split_rows_partitions_dataset(tiny_corpus):
    dataset = build_dataset(tiny_corpus)
    assert (np.sum(dataset.split_rows("alpha"), axis=0) == 1).all()


def test_run_forest_fold_does_not_train_on_test_project(tiny_corpus):
    misleading = [LabelledComment("alpha", "design", "// returns the value, a new phrase")] * 200
    before, after = (
        run_forest_fold(build_dataset(comments), "alpha", "ngram-idf", False).probabilities
        for comments in (tiny_corpus, tiny_corpus + misleading)
    )
    assert before.tolist() == after[: len(before)].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row, _: row._replace(project="one"), "at least 3 projects.* has 1"),
        (lambda row, _: row._replace(label="debt"), "labelled none, and the corpus has 0"),
        (
            lambda row, _: row._replace(label="test") if row[:2] == ("beta", "design") else row,
            r"labelled design, and the corpus without 'alpha' \(test\) and 'gamma' .* has 0",
        ),
        (lambda row, number: row._replace(text=f"w{number}!"), "no two comments .* share a word"),
    ],
)
def test_prepare_rejects_unsuitable_corpus(tiny_corpus, tmp_path, change, message):
    comments = [change(row, number) for number, row in enumerate(tiny_corpus)]
    for experiment in build_experiments(lambda: comments, Job(tmp_path, tmp_path)).values():
        with pytest.raises(SatdlintError, match=message):
            experiment.prepare()


@pytest.fixture(scope="module")
def paper_comments(shared_directory):
    return read_comments(str(shared_directory / "corpora/comments/maldonado.csv"))


def test_build_dataset_table_matches_published_percentages(paper_comments, job):
    table = build_dataset_table(Study(paper_comments, job))
    assert table.columns[-2:] == ["published_percent", "percent_difference"]
    assert [abs(row[-1]) < 0.1 for row in table.rows] == [True] * 3 * len(MALDONADO_PROJECTS)


def test_build_dataset_table_omits_published_values_for_other_data(paper_comments, job):
    assert build_dataset_table(Study(paper_comments[:-1], job)).columns[-1] == "percent"
