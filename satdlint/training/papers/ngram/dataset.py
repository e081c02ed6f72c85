"""The comments of the paper's three classes, and their split by project."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from satdlint.detection.classifiers.paper_model import CLASSES, tokenize_comment
from satdlint.errors import SatdlintError
from satdlint.training.arrays import Integers, Mask
from satdlint.training.corpora.comments import LabelledComment

NONE, DESIGN, REQUIREMENT = range(3)
"""Indexes in `CLASSES`."""
CROSS_VALIDATION_FOLDS = 5
"""For under-sampling and SVM calibration, and so the minimum number of comments per class."""


class Dataset(NamedTuple):
    texts: Sequence[str]
    labels: Integers
    project_indexes: Integers
    """Each comment's index in `projects`."""
    projects: Sequence[str]

    def select_project_rows(self, project: str) -> Mask:
        return np.asarray(self.project_indexes == self.projects.index(project))

    def tokenize_rows(self, row_mask: Mask) -> list[list[str]]:
        return [tokenize_comment(self.texts[row]) for row in np.flatnonzero(row_mask).tolist()]

    def select_validation_project(self, test_project: str | None = None) -> str:
        """Return the project with the highest debt rate, other than `test_project`."""
        others = (project for project in self.projects if project != test_project)
        return max(
            others,
            key=lambda project: np.mean(self.labels[self.select_project_rows(project)] != NONE),
        )

    def split_rows(self, test_project: str) -> tuple[Mask, Mask, Mask]:
        """Return the training, validation and test masks of the fold for `test_project`."""
        test_mask, validation_mask = (
            self.select_project_rows(test_project),
            self.select_project_rows(self.select_validation_project(test_project)),
        )
        return ~(test_mask | validation_mask), validation_mask, test_mask


def build_dataset(comments: Sequence[LabelledComment]) -> Dataset:
    """Return the `comments` whose label is in `CLASSES`, including duplicates."""
    included = [comment for comment in comments if comment.label in CLASSES]
    projects = {name: index for index, name in enumerate(sorted({row.project for row in included}))}
    return Dataset(
        texts=[comment.text for comment in included],
        labels=np.array([CLASSES.index(comment.label) for comment in included], dtype=np.int64),
        project_indexes=np.array(
            [projects[comment.project] for comment in included], dtype=np.int64
        ),
        projects=list(projects),
    )


def count_classes(dataset: Dataset, row_mask: Mask | slice = slice(None)) -> list[int]:
    return [int(count) for count in np.bincount(dataset.labels[row_mask], minlength=len(CLASSES))]


def require_each_class(counts: Sequence[int], description: str) -> None:
    for label, count in zip(CLASSES, counts, strict=True):
        if count < CROSS_VALIDATION_FOLDS:
            raise SatdlintError(
                f"the n-gram IDF paper's method needs at least {CROSS_VALIDATION_FOLDS} training "
                f"comments labelled {label}, and {description} has {count}"
            )


def require_folds(dataset: Dataset) -> None:
    require_each_class(count_classes(dataset), "the corpus")
    if len(dataset.projects) < 3:
        raise SatdlintError(
            "the n-gram IDF paper's experiments need at least 3 projects, to train, validate and "
            f"test on, and the corpus has {len(dataset.projects)}; name them in a project column"
        )
    for test_project in dataset.projects:
        training_mask, _, _ = dataset.split_rows(test_project)
        validation_project = dataset.select_validation_project(test_project)
        held_out = f"{test_project!r} (test) and {validation_project!r} (validation)"
        require_each_class(count_classes(dataset, training_mask), f"the corpus without {held_out}")
        if not _has_repeated_word(dataset, training_mask & (dataset.labels == NONE)):
            raise SatdlintError(
                f"no two comments labelled none share a word in the corpus without {held_out}; "
                "add more comments"
            )


def _has_repeated_word(dataset: Dataset, row_mask: Mask) -> bool:
    seen: set[str] = set()
    for row in np.flatnonzero(row_mask).tolist():
        words = set(filter(str.isalnum, tokenize_comment(dataset.texts[row])))
        if words & seen:
            return True
        seen |= words
    return False
