"""One fold of each classifier that the paper compares its forest with."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from satdlint.training.job import SEED
from satdlint.training.papers.ngram.dataset import CROSS_VALIDATION_FOLDS, NONE, Dataset
from satdlint.training.papers.ngram.folds import FoldPrediction, fit_vectorizer

_MAX_ITERATIONS = 100_000
# LIBLINEAR's default. scikit-learn's is 1,000 times smaller, and never converges on counts.
_LIBLINEAR_TOLERANCE = 0.1


def run_svm_fold(dataset: Dataset, test_project: str) -> FoldPrediction:
    """Predict `test_project` with one Platt-calibrated linear SVM per pair of classes."""
    training_mask, _, test_mask = dataset.split_rows(test_project)
    documents, labels = dataset.tokenize_rows(training_mask), dataset.labels[training_mask]
    vectorize = fit_vectorizer("ngram-idf", documents)
    training_matrix, test_matrix = vectorize(documents), vectorize(dataset.tokenize_rows(test_mask))
    classes = np.unique(labels)
    # Pairwise coupling (Price et al., 1994): 1 / P(i) = 1 + the sum over j of P(j) / P(i).
    inverse = np.ones((test_matrix.shape[0], len(classes)))
    for pair in combinations(classes, 2):
        rows = np.isin(labels, pair)
        svm = LinearSVC(
            loss="hinge", tol=_LIBLINEAR_TOLERANCE, max_iter=_MAX_ITERATIONS, random_state=SEED
        )
        calibrated = CalibratedClassifierCV(svm, cv=CROSS_VALIDATION_FOLDS, ensemble=False)
        pair_probabilities = (
            calibrated.fit(training_matrix[rows], labels[rows])
            .predict_proba(test_matrix)
            .clip(1e-12)
        )
        inverse[:, pair] += pair_probabilities[:, ::-1] / pair_probabilities
    return FoldPrediction(1 / inverse / (1 / inverse).sum(axis=1, keepdims=True))


def run_max_entropy_fold(
    dataset: Dataset, test_project: str, debt_classes: tuple[int, ...]
) -> FoldPrediction:
    """Predict `debt_classes` against `none` with Maldonado et al.'s binary classifier."""
    test_mask = dataset.select_project_rows(test_project)
    training_mask = ~test_mask & np.isin(dataset.labels, (NONE, *debt_classes))
    vectorizer = CountVectorizer(analyzer=_filter_punctuation, binary=True)
    training_matrix = vectorizer.fit_transform(dataset.tokenize_rows(training_mask))
    model = LogisticRegression(max_iter=_MAX_ITERATIONS)
    model.fit(training_matrix, dataset.labels[training_mask] != NONE)
    return FoldPrediction(
        model.predict_proba(vectorizer.transform(dataset.tokenize_rows(test_mask)))
    )


def _filter_punctuation(words: Sequence[str]) -> list[str]:
    return [word for word in words if word.isalnum() or word in ("!", "?")]
