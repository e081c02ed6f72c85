"""Fits the linear model that predicts the type of a debt."""

from array import array
from collections.abc import Sequence

import numpy as np

from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.training.arrays import Floats, Mask, Sections
from satdlint.training.corpora.references import LINE_LABEL_PREFIX
from satdlint.training.debt.rows import TrainingRows
from satdlint.training.fitting.logistic_regression import fit_scaled_regression

_INVERSE_PENALTY = 0.07
# 1 weights the five types equally; 0 weights them by frequency, so rare ones are missed.
_CLASS_BALANCE_EXPONENT = 0.8
# Types labelled by line weigh less than the public corpora's, and mainly add vocabulary.
_TAGGED_LINE_WEIGHT, _UNTAGGED_LINE_WEIGHT = 0.3, 0.1
_MIN_WEIGHT_RANGE = 0.15
_ABSENT_KIND_BIAS = -30.0


def fit_kind_weights(rows: TrainingRows, debt_mask: Mask) -> Floats:
    """Return a row of biases, then one row per feature, with a column per `DEBT_KINDS` item."""
    used = debt_mask & (rows.kind_indexes >= 0)
    kinds, matrix = rows.kind_indexes[used], rows.matrix[used]
    weights = np.zeros((len(rows.features) + 1, len(DEBT_KINDS)))
    weights[0] = np.where(np.isin(np.arange(len(DEBT_KINDS)), kinds), 0, _ABSENT_KIND_BIAS)
    columns = np.flatnonzero(matrix.getnnz(axis=0) >= 2)
    if len(set(kinds)) < 2 or not len(columns):
        return weights
    line_weights = np.where(rows.is_tagged, _TAGGED_LINE_WEIGHT, _UNTAGGED_LINE_WEIGHT)
    sample_weights = np.where(rows.select_projects(LINE_LABEL_PREFIX), line_weights, 1)[used]
    totals = np.bincount(kinds, sample_weights)
    sample_weights *= (totals.max() / totals[kinds]) ** _CLASS_BALANCE_EXPONENT
    for kind in set(kinds):
        weights[columns + 1, kind], weights[0, kind] = fit_scaled_regression(
            matrix[:, columns], kinds == kind, sample_weights, _INVERSE_PENALTY, l1_ratio=0
        )
    return weights


def build_kind_sections(features: Sequence[str], weights: Floats) -> Sections:
    indexes = np.flatnonzero(np.ptp(weights[1:], axis=1) >= _MIN_WEIGHT_RANGE)
    return {
        "kinds.features": [features[index] for index in indexes.tolist()],
        "kinds.weights": array("f", weights[np.r_[0, indexes + 1]].ravel().tolist()),
    }
