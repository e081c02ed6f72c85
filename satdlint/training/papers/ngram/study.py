"""Caches the fold predictions that the experiments share, and loads the published results."""

import tomllib
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any

from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.corpora.public_comments import MALDONADO_PROJECTS
from satdlint.training.job import Job
from satdlint.training.papers.ngram.baselines import run_max_entropy_fold, run_svm_fold
from satdlint.training.papers.ngram.dataset import (
    DESIGN,
    REQUIREMENT,
    build_dataset,
    count_classes,
    require_folds,
)
from satdlint.training.papers.ngram.folds import FEATURE_SETS, FoldPrediction, run_forest_fold
from satdlint.training.steps import run_steps

PUBLISHED_RESULTS = tomllib.loads(files(__package__).joinpath("published.toml").read_text("utf-8"))
PAPER_APPROACH = "ngram-idf"
"""The paper's own approach."""

_APPROACHES: dict[str, tuple[Callable[..., FoldPrediction], tuple[Any, ...]]] = {
    **{features: (run_forest_fold, (features, True)) for features in FEATURE_SETS},
    "no-undersampling": (run_forest_fold, (PAPER_APPROACH, False)),
    "svm": (run_svm_fold, ()),
    "max-entropy": (run_max_entropy_fold, ((DESIGN, REQUIREMENT),)),
    "max-entropy-design": (run_max_entropy_fold, ((DESIGN,),)),
    "max-entropy-requirement": (run_max_entropy_fold, ((REQUIREMENT,),)),
}


class Study:
    def __init__(self, comments: Sequence[LabelledComment], job: Job) -> None:
        self.dataset = dataset = build_dataset(comments)
        require_folds(dataset)
        self.excluded_count = len(comments) - len(dataset.labels)
        self.is_papers_data = (
            set(dataset.projects) == set(MALDONADO_PROJECTS)
            and count_classes(dataset) == PUBLISHED_RESULTS["class_counts"]
        )
        self.labels = {
            name: dataset.labels[dataset.select_project_rows(name)] for name in dataset.projects
        }
        """Each project's labels."""
        self._job = job
        self._predictions: dict[str, dict[str, FoldPrediction]] = {}

    def get_predictions(self, approach: str) -> dict[str, FoldPrediction]:
        """Return the predictions of `approach` by test project, computing them on first use."""
        if approach not in self._predictions:
            step, options = _APPROACHES[approach]
            calls = [(self.dataset, project, *options) for project in self.labels]
            results = run_steps(f"Folds of {approach}", step, calls, self._job)
            self._predictions[approach] = dict(zip(self.labels, results, strict=True))
        return self._predictions[approach]
