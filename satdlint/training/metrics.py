"""Evaluation metrics for experiments."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import roc_auc_score


class Scores(NamedTuple):
    accuracy: float
    recall: float
    precision: float
    f1: float


def compute_binary_scores(
    labels: ArrayLike, predictions: ArrayLike, weights: ArrayLike = 1
) -> Scores:
    """Return weighted binary metrics. A metric whose denominator is zero is 0.

    scikit-learn's functions reject empty input, and take 1 ms per call.
    """
    labels, predictions = np.asarray(labels, bool), np.asarray(predictions, bool)
    weights = np.broadcast_to(weights, labels.shape)
    true_positives, positives, predicted_positives = (
        weights[mask].sum() for mask in (labels & predictions, labels, predictions)
    )
    return Scores(
        accuracy=_divide_or_zero(weights[labels == predictions].sum(), weights.sum()),
        recall=_divide_or_zero(true_positives, positives),
        precision=_divide_or_zero(true_positives, predicted_positives),
        f1=_divide_or_zero(2 * true_positives, positives + predicted_positives),
    )


def _divide_or_zero(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else 0.0


def compute_auc(labels: ArrayLike, scores: ArrayLike) -> float | None:
    """Return the area under the ROC curve, or None unless `labels` has both classes."""
    labels = np.asarray(labels, bool)
    return float(roc_auc_score(labels, scores)) if labels.any() and not labels.all() else None


def compute_mean(values: Iterable[float | None]) -> float | None:
    """Return the mean of the `values` that are not None, or None if there are none."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def compute_difference(value: float | None, reference: float | None) -> float | None:
    return None if value is None or reference is None else value - reference
