import random

import pytest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from satdlint.training.metrics import (
    compute_auc,
    compute_binary_scores,
    compute_difference,
    compute_mean,
)


def test_compute_binary_scores_matches_scikit_learn():
    rng = random.Random(0)
    for _ in range(40):
        labels, predictions = ([rng.random() < 0.3 for _ in range(5)] for _ in range(2))
        weights = [rng.random() for _ in labels]
        precision, recall, f1, _ = precision_recall_fscore_support(
            labels, predictions, average="binary", sample_weight=weights, zero_division=0
        )
        expected = accuracy_score(labels, predictions, sample_weight=weights), recall, precision, f1
        assert compute_binary_scores(labels, predictions, weights) == pytest.approx(expected)


def test_compute_binary_scores_returns_zeros_for_empty_input():
    assert compute_binary_scores([], []) == (0, 0, 0, 0)


def test_compute_auc_counts_tie_as_half():
    assert compute_auc([True, False, False], [2, 2, 1]) == 0.75


def test_compute_auc_returns_none_for_single_class():
    assert compute_auc([True, True], [1, 2]) is None


def test_compute_mean_ignores_none():
    assert compute_mean([1.0, None, 2.0]) == 1.5


def test_compute_mean_returns_none_without_values():
    assert compute_mean([None]) is None


def test_compute_difference_returns_none_without_reference():
    assert compute_difference(0.5, None) is None
