"""`train --recipe paper` for comments: the n-gram IDF paper's model, fitted on a whole corpus."""

from collections.abc import Sequence

import numpy as np

from satdlint.detection.classifiers.paper_model import CLASSES, MODEL_KIND
from satdlint.model_file import pack_model
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.fitting.forest_export import build_forest_sections
from satdlint.training.fitting.ngram_idf import build_count_matrix
from satdlint.training.job import Job
from satdlint.training.papers.ngram.dataset import (
    CROSS_VALIDATION_FOLDS,
    Dataset,
    build_dataset,
    count_classes,
    require_each_class,
)
from satdlint.training.papers.ngram.method import (
    MAX_TREES,
    fit_counter,
    fit_forest,
    select_tree_count,
)
from satdlint.training.steps import run_steps

_DEFAULT_TREE_COUNT = 100


def fit_model(comments: Sequence[LabelledComment], job: Job) -> bytes:
    dataset = build_dataset(comments)
    require_each_class(count_classes(dataset), "the corpus")
    [tree_count] = run_steps("Choosing the number of trees", _tune_tree_count, [(dataset,)], job)
    [model] = run_steps(f"Fitting {tree_count} trees", _fit_model, [(dataset, tree_count)], job)
    return model


def _tune_tree_count(dataset: Dataset) -> int:
    """Tune on the validation project, or return the default if the other rows are too few."""
    validation_mask = dataset.select_project_rows(dataset.select_validation_project())
    if min(count_classes(dataset, ~validation_mask)) < CROSS_VALIDATION_FOLDS:
        return _DEFAULT_TREE_COUNT
    documents = dataset.tokenize_rows(~validation_mask)
    counter = fit_counter(documents)
    forest = fit_forest(
        build_count_matrix(counter, documents), dataset.labels[~validation_mask], MAX_TREES
    )
    held_out = build_count_matrix(counter, dataset.tokenize_rows(validation_mask))
    return select_tree_count(forest, held_out, dataset.labels[validation_mask])


def _fit_model(dataset: Dataset, tree_count: int) -> bytes:
    documents = dataset.tokenize_rows(np.ones(len(dataset.labels), dtype=bool))
    counter = fit_counter(documents)
    forest = fit_forest(build_count_matrix(counter, documents), dataset.labels, tree_count)
    meta = {
        "trees": tree_count,
        "comments": dict(zip(CLASSES, count_classes(dataset), strict=True)),
    }
    return pack_model(
        MODEL_KIND, meta, {**counter.to_sections(), **build_forest_sections(forest, CLASSES)}
    )
