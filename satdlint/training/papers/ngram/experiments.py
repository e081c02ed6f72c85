"""The experiments of the n-gram IDF paper, by the names that `train --evaluate` takes."""

from collections.abc import Callable
from functools import cache, partial

from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.job import Experiment, Job, Table
from satdlint.training.papers.ngram.method import METRIC_NAMES
from satdlint.training.papers.ngram.study import Study
from satdlint.training.papers.ngram.tables import (
    build_confusion_tables,
    build_dataset_table,
    build_score_tables,
    build_significance_table,
)


def build_experiments(
    load_comments: Callable[[], list[LabelledComment]], job: Job
) -> dict[str, Experiment]:
    """Return the experiments by name. `load_comments` runs once, when the first is prepared."""
    get_study = cache(lambda: Study(load_comments(), job))

    def create_experiment(title: str, run: Callable[[Study], list[Table]]) -> Experiment:
        return Experiment(title, lambda: partial(run, get_study()))

    return {
        "eq1": create_experiment("N-gram IDF against bag-of-words and TF-IDF", _compare_features),
        "eq2": create_experiment(
            "The random forest against a support vector machine", _compare_classifiers
        ),
        "eq3": create_experiment(
            "Finding debt, against the maximum-entropy baseline", _compare_with_baseline
        ),
        "eq4": create_experiment("Telling design from requirement debt", build_confusion_tables),
        "undersampling": create_experiment(
            "With and without under-sampling", _compare_undersampling
        ),
    }


def _compare_features(study: Study) -> list[Table]:
    baselines = ("bow", "tf-idf")
    return [
        build_dataset_table(study),
        *build_score_tables(
            study, "eq1", "Table II: three kinds of features", baselines, METRIC_NAMES
        ),
        build_significance_table(
            study, "eq1", "Table III: n-gram IDF against the other two", baselines
        ),
    ]


def _compare_classifiers(study: Study) -> list[Table]:
    title = "Table IV: the forest (ngram-idf) and an SVM on the same features"
    return [
        *build_score_tables(study, "eq2", title, ["svm"], METRIC_NAMES),
        build_significance_table(study, "eq2", "Table V: the forest against the SVM", ["svm"]),
    ]


def _compare_with_baseline(study: Study) -> list[Table]:
    baselines = ["max-entropy"]
    title = "Table VI: n-gram IDF against the baseline"
    return [
        build_significance_table(study, "eq3", title, baselines, binary=True),
        *build_score_tables(
            study, "eq3", "Table VII: n-gram IDF and the baseline", baselines, METRIC_NAMES[:3]
        ),
    ]


def _compare_undersampling(study: Study) -> list[Table]:
    title = "Table VIII: with under-sampling (ngram-idf) and without"
    return build_score_tables(study, "undersampling", title, ["no-undersampling"], METRIC_NAMES)
