"""Logistic regression that corrects a model's log odds, regularized towards the identity."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from satdlint.training.arrays import Floats, Mask
from satdlint.training.debt.adapt.examples import FOLD_COUNT, AdaptationExamples


class PriorScale(NamedTuple):
    """Factors on the standard deviations of the weights' Gaussian priors."""

    general: float
    """For the slope, the intercept and the weights of the types."""
    specific: float
    """For the weights of words, or of the encoder's embedding."""


PRIOR_SCALES = (PriorScale(0.05, 0.02), PriorScale(1, 0.4), PriorScale(1, 1.5), PriorScale(1, 5))
# A correction may shrink the model's scores, but never invert their order.
_MIN_SLOPE = 0.3
_SLOPE_DEVIATION = 0.15
_INTERCEPT_DEVIATION = 1.5
_TAGGED_DEVIATION = 5.0
_KIND_DEVIATION = 0.5
_MAX_ITERATIONS = 100


class Correction(NamedTuple):
    """The new log odds are `slope * old + intercept + kinds @ ... + features @ ...`."""

    slope: float
    intercept: float
    kind_weights: Floats
    feature_weights: Floats
    tagged_intercept: float = 0
    """A separate intercept for tagged rows, which have no model score."""


class CorrectionRegression(NamedTuple):
    """The inputs of one stage's correction, with a row for each sentence of `examples`."""

    examples: AdaptationExamples
    log_odds: Floats
    kind_scores: Floats
    """The score of each debt type."""
    features: csr_matrix | Floats
    feature_deviation: float = 1

    def apply_correction(self, correction: Correction) -> Floats:
        slope, intercept, kind_weights, feature_weights, tagged_intercept = correction
        offsets = self.kind_scores @ kind_weights + self.features @ feature_weights
        is_tagged = self.examples.is_tagged[self.examples.comment_indexes]
        return np.asarray(
            np.where(is_tagged, tagged_intercept, slope * self.log_odds + intercept) + offsets
        )

    def fit_correction(self, prior_scale: PriorScale, row_mask: Mask | None = None) -> Correction:
        """Return the maximum a posteriori correction for `row_mask`, by default all comments."""
        examples = self.examples
        comment_indexes, is_debt = examples.comment_indexes, examples.is_debt
        sample_weights = examples.weights * (True if row_mask is None else row_mask)
        # After centering, only the intercept determines the base rate.
        center = self.kind_scores.mean(axis=0)
        kinds = self.kind_scores - center
        kinds -= kinds.mean(axis=1, keepdims=True)
        is_tagged = examples.is_tagged[comment_indexes]
        log_odds = np.where(is_tagged, 0, self.log_odds)
        columns = np.c_[log_odds, ~is_tagged, is_tagged, kinds]
        general_scales = np.r_[
            prior_scale.general * _SLOPE_DEVIATION,
            prior_scale.general * _INTERCEPT_DEVIATION,
            _TAGGED_DEVIATION,
            np.full(self.kind_scores.shape[1], prior_scale.general * _KIND_DEVIATION),
        ]
        specific_scale = prior_scale.specific * self.feature_deviation

        def compute_loss(weights: Floats) -> tuple[float, Floats]:
            general_weights, specific_weights = np.split(weights, [len(general_scales)])
            scores = (
                log_odds
                + columns @ (general_scales * general_weights)
                + self.features @ (specific_scale * specific_weights)
            )
            # A comment is debt if any sentence is, so the sentences' odds are summed.
            pooled = np.logaddexp.reduceat(scores, examples.starts)
            errors = (sample_weights * (expit(pooled) - is_debt))[comment_indexes] * np.exp(
                scores - pooled[comment_indexes]
            )
            gradient = np.r_[
                general_scales * (errors @ columns), specific_scale * (self.features.T @ errors)
            ]
            total = sample_weights @ _compute_log_losses(pooled, is_debt) + weights @ weights / 2
            return float(total), gradient + weights

        weight_count = len(general_scales) + self.features.shape[1]
        lower_bounds = np.r_[
            (_MIN_SLOPE - 1) / general_scales[0], np.full(weight_count - 1, -np.inf)
        ]
        weights = minimize(
            compute_loss,
            np.zeros(weight_count),
            jac=True,
            method="L-BFGS-B",
            bounds=np.c_[lower_bounds, np.full(weight_count, np.inf)],
            options={"maxiter": _MAX_ITERATIONS},
        ).x
        general_weights, specific_weights = (
            general_scales * weights[: len(general_scales)],
            specific_scale * weights[len(general_scales) :],
        )
        kind_weights = general_weights[3:] - general_weights[3:].mean()
        intercept, tagged_intercept = general_weights[1:3] - center @ kind_weights
        return Correction(
            1 + general_weights[0], intercept, kind_weights, specific_weights, tagged_intercept
        )

    def cross_validate(self) -> CrossValidatedCorrection:
        """Return the corrections for the item of `PRIOR_SCALES` with the lowest held-out loss."""
        folds, is_debt = self.examples.folds, self.examples.is_debt
        sentence_folds = folds[self.examples.comment_indexes]
        trials = []
        for prior_scale in PRIOR_SCALES:
            corrections = [
                self.fit_correction(prior_scale, folds != fold) for fold in range(FOLD_COUNT)
            ]
            scores = np.choose(sentence_folds, list(map(self.apply_correction, corrections)))
            pooled = np.logaddexp.reduceat(scores, self.examples.starts)
            loss = self.examples.weights @ _compute_log_losses(pooled, is_debt)
            trials.append((loss, prior_scale, corrections))
        _, prior_scale, corrections = min(trials, key=lambda trial: trial[0])
        return CrossValidatedCorrection(self.fit_correction(prior_scale), corrections)


class CrossValidatedCorrection(NamedTuple):
    final: Correction
    """Fitted on all rows."""
    fold_corrections: Sequence[Correction]
    """One correction per fold, fitted without that fold."""


def _compute_log_losses(log_odds: Floats, is_debt: Mask) -> Floats:
    return np.logaddexp(0, np.where(is_debt, -log_odds, log_odds))
