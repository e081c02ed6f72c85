"""Adapts the encoder's head and ensemble weights. The transformer layers are frozen."""

import math

import numpy as np

from satdlint.detection.classifiers.encoder import Encoder
from satdlint.detection.classifiers.encoder_format import build_encoder_sections
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.model_file import pack_model
from satdlint.progress import show_progress
from satdlint.training.arrays import Floats
from satdlint.training.debt.adapt.correction import Correction, CorrectionRegression
from satdlint.training.debt.adapt.examples import AdaptationExamples
from satdlint.training.debt.adapt.ngram_stage import NgramScores

_EMBEDDING_DEVIATION = 2.0


class EncoderStage:
    def __init__(self, encoder: Encoder, examples: AdaptationExamples) -> None:
        self._encoder = encoder
        self._examples = examples
        pooled = []
        with show_progress("Reading comments", len(examples.masked_texts)) as advance:
            for text in examples.masked_texts:
                pooled.append(encoder.encode_text(text).pooled_embedding)
                advance()
        self._head = encoder.head(np.array(pooled)).astype(float)
        self._center = np.mean(pooled, axis=0, dtype=float)
        self._pooled = pooled - self._center
        self.identity_correction = Correction(
            1, 0, np.zeros(len(DEBT_KINDS)), np.zeros(len(self._center))
        )

    def build_regression(self, ngrams: NgramScores) -> CorrectionRegression:
        ensemble_weights = self._encoder.ensemble_weights
        log_odds = (
            ensemble_weights.ngram_weight * ngrams.score
            + self._head[:, 0]
            + ensemble_weights.intercept
        )
        mean_norm = max(float(np.linalg.norm(self._pooled, axis=1).mean()), 1)
        return CorrectionRegression(
            self._examples,
            log_odds,
            self._head[:, 1:],
            self._pooled,
            _EMBEDDING_DEVIATION / mean_norm,
        )

    def compute_log_odds(self, ngrams: NgramScores, correction: Correction) -> Floats:
        """Return each sentence's ensemble log odds under `pack_adapted_model(correction)`."""
        log_odds = self.build_regression(ngrams).apply_correction(correction)
        return np.where(ngrams.reaches_encoder, log_odds, -math.inf)

    def pack_adapted_model(self, correction: Correction) -> bytes:
        slope, intercept, kind_weights, feature_weights, _ = correction
        base, ensemble_weights = self._encoder.model, self._encoder.ensemble_weights
        weight, bias = (parameter.copy() for parameter in self._encoder.head)
        head_coefficients = np.r_[slope, kind_weights]
        weight[:, 0] = weight @ head_coefficients + feature_weights
        bias[0] = bias @ head_coefficients - self._center @ feature_weights
        meta = base.meta | {
            "ngram_weight": slope * ensemble_weights.ngram_weight,
            "intercept": slope * ensemble_weights.intercept + intercept,
        }
        head = build_encoder_sections({"head.weight": weight, "head.bias": bias})
        return pack_model(base.kind, meta, base.read_sections() | head)
