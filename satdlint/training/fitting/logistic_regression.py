"""The logistic regression variants used by the debt detector."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit, log_softmax
from sklearn.linear_model import LogisticRegression

from satdlint.training.arrays import Floats, Integers, Mask
from satdlint.training.job import SEED

_OPTIMIZER_OPTIONS = {"maxiter": 150, "ftol": 1e-4, "maxcor": 6}
_MIN_FEATURE_SCALE = 0.7


def fit_scaled_regression(
    matrix: csr_matrix, targets: Mask, sample_weights: Floats, inverse_penalty: float, l1_ratio: int
) -> tuple[Floats, float]:
    """Return the weights and the bias. `inverse_penalty` is scikit-learn's `C`.

    Each feature is scaled by its naive Bayes log-count ratio (Wang and Manning, 2012), so a
    discriminative feature is penalized less.
    """
    positive_counts, negative_counts = (
        1 + matrix[class_mask].getnnz(axis=0) for class_mask in (targets, ~targets)
    )
    scales = _MIN_FEATURE_SCALE + np.abs(
        np.log(positive_counts / positive_counts.sum() / (negative_counts / negative_counts.sum()))
    )
    model = LogisticRegression(
        C=inverse_penalty,
        l1_ratio=l1_ratio,
        solver="liblinear",
        tol=0.01,
        intercept_scaling=5,
        random_state=SEED,
    )
    model.fit(csr_matrix(matrix.multiply(scales)), targets, sample_weights)
    return model.coef_[0] * scales, float(model.intercept_[0])


def fit_binary_regression(
    matrix: Any, targets: Mask, sample_weights: Floats, prior: Floats, l2_strength: Floats
) -> Floats:
    """Return a weight per column, regularized towards `prior`; scikit-learn's prior is always 0."""
    return _minimize_loss(
        matrix,
        sample_weights,
        lambda scores: _compute_log_loss(scores, targets, sample_weights),
        prior,
        l2_strength,
    )


def fit_multiclass_regression(
    matrix: Any, classes: Integers, sample_weights: Floats, prior: Floats, l2_strength: Floats
) -> Floats:
    """Fit like `fit_binary_regression`, with one column of weights per class."""
    targets = np.eye(prior.shape[1])[classes]

    def compute_loss(scores: Floats) -> tuple[float, Floats]:
        log_probabilities = log_softmax(scores, axis=1)
        return float(-sample_weights @ (targets * log_probabilities).sum(axis=1)), sample_weights[
            :, None
        ] * (np.exp(log_probabilities) - targets)

    return _minimize_loss(matrix, sample_weights, compute_loss, prior, l2_strength)


def _compute_log_loss(
    scores: Floats, targets: Mask, sample_weights: Floats
) -> tuple[float, Floats]:
    """Return the weighted log loss, and its gradient with respect to `scores`."""
    total = sample_weights @ (np.logaddexp(0, scores) - targets * scores)
    return float(total), sample_weights * (expit(scores) - targets)


def _minimize_loss(
    matrix: Any,
    sample_weights: Floats,
    compute_loss: Callable[[Floats], tuple[float, Floats]],
    prior: Floats,
    l2_strength: Floats,
) -> Floats:
    column_shape = (-1,) + (1,) * (prior.ndim - 1)
    squares = matrix.multiply(matrix) if hasattr(matrix, "multiply") else matrix**2
    # Preconditioning by each column's curvature converges several times faster.
    unit = ((l2_strength + 0.02 * (squares.T @ sample_weights)) ** -0.5).reshape(column_shape)
    l2_strength = l2_strength.reshape(column_shape)

    def compute_objective(steps: Floats) -> tuple[float, Floats]:
        delta = steps.reshape(prior.shape) * unit
        value, score_gradient = compute_loss(matrix @ (prior + delta))
        gradient = matrix.T @ score_gradient + l2_strength * delta
        return value + float((l2_strength * delta**2).sum()) / 2, (gradient * unit).ravel()

    result = minimize(
        compute_objective,
        np.zeros(prior.size),
        jac=True,
        method="L-BFGS-B",
        options=_OPTIMIZER_OPTIONS,
    )
    return np.asarray(prior + result.x.reshape(prior.shape) * unit)
