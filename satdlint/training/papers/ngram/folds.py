"""One fold of the forest: fits without the test project, and predicts its comments."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from satdlint.training.arrays import Floats
from satdlint.training.fitting.ngram_idf import build_count_matrix
from satdlint.training.papers.ngram.dataset import Dataset
from satdlint.training.papers.ngram.method import (
    MAX_TREES,
    fit_counter,
    fit_forest,
    select_tree_count,
)

FEATURE_SETS = ("ngram-idf", "bow", "tf-idf")

Documents = Sequence[Sequence[str]]
Vectorizer = Callable[[Documents], csr_matrix]


class FoldPrediction(NamedTuple):
    probabilities: Floats
    """One row per test comment. The first column is the class `none`."""
    tree_count: int | None = None


def run_forest_fold(
    dataset: Dataset, test_project: str, feature_set: str, undersample: bool
) -> FoldPrediction:
    training_mask, validation_mask, test_mask = dataset.split_rows(test_project)
    documents = dataset.tokenize_rows(training_mask)
    vectorize = fit_vectorizer(feature_set, documents)
    forest = fit_forest(vectorize(documents), dataset.labels[training_mask], MAX_TREES, undersample)
    tree_count = select_tree_count(
        forest, vectorize(dataset.tokenize_rows(validation_mask)), dataset.labels[validation_mask]
    )
    del forest.estimators_[tree_count:]
    return FoldPrediction(
        forest.predict_proba(vectorize(dataset.tokenize_rows(test_mask))), tree_count
    )


def fit_vectorizer(feature_set: str, documents: Documents) -> Vectorizer:
    if feature_set == "ngram-idf":
        return partial(build_count_matrix, fit_counter(documents))
    vectorizer_class = CountVectorizer if feature_set == "bow" else TfidfVectorizer
    # Drop words that occur in one comment, as the paper drops n-grams that occur once.
    transform: Vectorizer = (
        vectorizer_class(analyzer=list, min_df=2, dtype=np.float32).fit(documents).transform
    )
    return transform
