"""Fits the linear classifier, the first stage of the cascade."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, hstack

from satdlint.errors import SatdlintError
from satdlint.training.arrays import Floats, Mask
from satdlint.training.corpora.references import SYNTHETIC_PROJECT, UNLABELLED_PROJECT
from satdlint.training.debt.rows import TrainingRows
from satdlint.training.fitting.logistic_regression import fit_scaled_regression

_INVERSE_PENALTY = 0.6
# Regularization is reduced for a corpus with fewer debt rows than this.
_FULL_PENALTY_DEBT_COUNT = 1000
_MIN_WEIGHT_MAGNITUDE = 0.05
_UNCLEAR_WEIGHT = 0.15
_SYNTHETIC_WEIGHT = 2.0
_UNLABELLED_WEIGHT = 0.3
_CORPUS_WEIGHT = 0.5
_CORPUS_NEGATIVE_SAMPLING_INTERVAL = 4


class LinearWeights(NamedTuple):
    weights: Floats
    bias: float
    documentation_bias: float

    def score_rows(self, rows: TrainingRows) -> Floats:
        return np.asarray(
            rows.matrix @ self.weights + self.bias + self.documentation_bias * rows.is_documentation
        )


class LinearFitter:
    """Fits on the rows in `row_mask` that belong to untagged comments."""

    def __init__(self, rows: TrainingRows, row_mask: Mask) -> None:
        untagged = row_mask & ~rows.is_in_tagged_comment
        from_corpus = rows.is_from_corpus
        biases = np.c_[rows.is_documentation, from_corpus, rows.is_from_untyped_corpus]
        self._matrix = csr_matrix(hstack([rows.matrix, csr_matrix(biases)], format="csr"))
        self._sample_weights = np.select(
            [
                rows.is_unclear,
                rows.select_projects(SYNTHETIC_PROJECT),
                rows.select_projects(UNLABELLED_PROJECT),
                from_corpus,
            ],
            [_UNCLEAR_WEIGHT, _SYNTHETIC_WEIGHT, _UNLABELLED_WEIGHT, _CORPUS_WEIGHT],
            1.0,
        )
        self.is_unclear = untagged & rows.is_unclear
        self.is_negative = untagged & ~rows.is_debt & ~self.is_unclear
        self._is_sampled_negative = self.is_negative & (
            ~from_corpus | rows.sample_comments(_CORPUS_NEGATIVE_SAMPLING_INTERVAL)
        )
        # For a debt comment of several sentences, an initial fit selects the positive one.
        self.is_debt = untagged & rows.is_debt
        initial_fit = self.fit_weights(
            row_mask,
            np.where(self.is_debt, 1 / np.bincount(rows.comment_indexes)[rows.comment_indexes], 1),
        )
        self.is_debt = rows.select_top_row_per_comment(self.is_debt, initial_fit.score_rows(rows))

    def has_both_classes(self, row_mask: Mask) -> bool:
        return bool(
            (row_mask & self.is_debt).any() and (row_mask & self._is_sampled_negative).any()
        )

    def fit_weights(self, row_mask: Mask, weight_factor: Floats | float = 1.0) -> LinearWeights:
        """Fit on `row_mask`.

        Unclear rows are weak positives, so that similar text reaches the encoder.
        """
        used = row_mask & (self.is_debt | self.is_unclear | self._is_sampled_negative)
        matrix = self._matrix[used]
        is_frequent = matrix.getnnz(axis=0) >= 2
        if not (is_frequent.any() and self.has_both_classes(row_mask)):
            raise SatdlintError("the training comments share too few words; add more comments")
        inverse_penalty = (
            _INVERSE_PENALTY * max(_FULL_PENALTY_DEBT_COUNT / self.is_debt.sum(), 1) ** 0.5
        )
        weights = np.zeros(len(is_frequent))
        weights[is_frequent], bias = fit_scaled_regression(
            matrix[:, is_frequent],
            ~self.is_negative[used],
            (self._sample_weights * weight_factor)[used],
            inverse_penalty,
            l1_ratio=1,
        )
        weights[np.abs(weights) < _MIN_WEIGHT_MAGNITUDE] = 0
        return LinearWeights(weights[:-3], bias, float(weights[-3]))


def select_significant_weights(features: Sequence[str], weights: Floats) -> dict[str, float]:
    """Return the weights of at least `_MIN_WEIGHT_MAGNITUDE`, by feature."""
    indexes = np.flatnonzero(np.abs(weights[: len(features)]) >= _MIN_WEIGHT_MAGNITUDE)
    return {features[index]: float(weights[index]) for index in indexes.tolist()}
