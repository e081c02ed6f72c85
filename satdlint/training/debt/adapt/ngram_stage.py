"""Adapts the linear classifier's weights and the calibration. The forest is frozen."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from satdlint.detection.classifiers.cascade import CascadeClassifier, CascadeConfig
from satdlint.detection.classifiers.features import split_words
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.training.arrays import Floats, Mask, Sections
from satdlint.training.debt.adapt.correction import Correction, CorrectionRegression
from satdlint.training.debt.adapt.examples import AdaptationExamples
from satdlint.training.debt.recipe import build_linear_sections
from satdlint.training.debt.rows import build_feature_matrix


class NgramScores(NamedTuple):
    """Per-sentence scores. A rejected sentence has log odds of -inf."""

    log_odds: Floats
    score: Floats
    """The uncalibrated score that the ensemble combines with the encoder's."""
    reaches_encoder: Mask


class NgramStage:
    def __init__(self, cascade: CascadeClassifier, examples: AdaptationExamples) -> None:
        self._cascade = cascade
        words = list(map(split_words, examples.masked_texts))
        kind_scores = np.array(list(map(cascade.compute_kind_scores, words)))
        self._linear = np.array(
            list(
                map(
                    cascade.linear_classifier.score_words,
                    words,
                    examples.is_documentation.tolist(),
                    strict=True,
                )
            )
        )
        self._forest = np.array(list(map(cascade.get_forest_log_odds, words)))
        matrix, self._features = build_feature_matrix(examples.masked_texts)
        config = cascade.config
        log_odds = config.slope * self._combine_scores(self._linear, config) + config.intercept
        # Without biases, kind scores are linear in the features, so they fold into the weights.
        kind_scores -= cascade.kind_weight_table[1][: len(DEBT_KINDS)]
        self.regression = CorrectionRegression(examples, log_odds, kind_scores, matrix)
        self.identity_correction = Correction(
            1, 0, np.zeros(len(DEBT_KINDS)), np.zeros(len(self._features))
        )

    def compute_scores(self, correction: Correction) -> NgramScores:
        """Return the cascade's scores under `build_config` and `build_sections` of `correction`."""
        config = self.build_config(correction)
        offsets = self.regression.kind_scores @ correction.kind_weights
        offsets += self.regression.features @ correction.feature_weights
        linear = self._linear + offsets / self._compute_linear_slope(config)
        score = self._combine_scores(linear, config)
        log_odds = config.slope * score + config.intercept
        return NgramScores(
            np.where(linear >= config.min_forest_score, log_odds, -math.inf),
            score,
            linear >= config.min_encoder_score,
        )

    def build_config(self, correction: Correction) -> CascadeConfig:
        old = self._cascade.config
        slope = correction.slope * old.slope
        intercept = correction.slope * old.intercept + correction.intercept
        return old._replace(slope=slope, intercept=intercept)

    def build_sections(self, correction: Correction) -> Sections:
        factor = 1 / self._compute_linear_slope(self.build_config(correction))
        weights = defaultdict(float, self._cascade.linear_classifier.weights)
        for feature, delta in zip(self._features, correction.feature_weights.tolist(), strict=True):
            weights[feature] += factor * delta
        starts, kind_weights = self._cascade.kind_weight_table
        deltas = (
            np.reshape(kind_weights, (-1, len(DEBT_KINDS))) @ correction.kind_weights
        ).tolist()
        for feature, start in starts.items():
            weights[feature] += factor * deltas[start // len(DEBT_KINDS)]
        return build_linear_sections(weights)

    def _combine_scores(self, linear: Floats, config: CascadeConfig) -> Floats:
        forest_weights = np.where(linear >= config.min_forest_score, config.forest_weight, 0)
        return np.asarray(linear + forest_weights * (self._forest - linear))

    @staticmethod
    def _compute_linear_slope(config: CascadeConfig) -> float:
        """Return the change in log odds per unit of linear score."""
        return config.slope * (1 - config.forest_weight)
