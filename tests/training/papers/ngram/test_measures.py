import numpy as np
import pytest

from satdlint.training.papers.ngram.method import (
    compute_effect_size,
    compute_scores,
    compute_wilcoxon_p_value,
)


def test_compute_scores_merges_debt_types_and_macro_averages_mmce():
    labels = np.array([0, 0, 0, 1, 2])
    probabilities = np.array(
        [[1, 0, 0], [0.5, 0.5, 0], [0.3, 0.7, 0], [0.4, 0.3, 0.3], [0.9, 0, 0.1]]
    )
    expected = {"precision": 0.5, "recall": 0.5, "f1": 0.5, "mmce": (0.4 + 0.7 + 0.9) / 3}
    assert compute_scores(labels, probabilities) == pytest.approx(expected)


def test_compute_scores_excludes_absent_class_from_mmce():
    assert compute_scores(np.array([0]), np.array([[0.75, 0.25, 0]]))["mmce"] == 0.25


def test_compute_effect_size_counts_tie_as_half():
    assert compute_effect_size(np.array([0, 0, 0.5, 1]), np.array([1, 1, 0.5, 0])) == 0.625


def test_compute_wilcoxon_p_value_is_exact_for_small_sample():
    errors = np.linspace(0.1, 0.6, 6)
    assert compute_wilcoxon_p_value(errors / 2, errors) == pytest.approx(2 / 2**6)


def test_compute_wilcoxon_p_value_is_1_for_equal_samples():
    errors = np.linspace(0.1, 0.6, 6)
    assert compute_wilcoxon_p_value(errors, errors) == 1
