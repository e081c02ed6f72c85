"""Compares an adapted model with the original on the untagged held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from satdlint.detection.classifiers.label_overrides import AdaptationConfig
from satdlint.training.arrays import Floats
from satdlint.training.debt.adapt.examples import FOLD_COUNT, AdaptationExamples
from satdlint.training.job import Cell, Table
from satdlint.training.metrics import Scores, compute_binary_scores

MODES = ("default", "--no-deep")
LogOdds = Sequence[Floats]
"""Per-sentence log odds for each of `MODES`."""

_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.75)
# Added to the F1-optimal threshold: it costs little F1, and avoids many false positives.
_THRESHOLD_MARGIN = 0.1


class ModelComparison(NamedTuple):
    examples: AdaptationExamples
    old_log_odds: LogOdds
    old_threshold: float
    documentation_threshold: float
    """Never adapted: a few hundred labels cannot bound the false positive rate of Javadoc."""

    def build_adaptation_config(self, threshold: float) -> AdaptationConfig:
        odds = np.exp(logit(self.documentation_threshold) - logit(threshold))
        return AdaptationConfig(max(float(odds), 1))

    def list_candidate_thresholds(self, new_log_odds: LogOdds) -> list[float]:
        """Return the estimated best threshold, followed by the higher ones.

        For calibrated probabilities, the optimal threshold is half the optimal F1. That generalizes
        better than the threshold that maximizes F1 on these rows.
        """
        target = (
            max(self._compute_scores(new_log_odds, each)[0].f1 for each in _THRESHOLDS) / 2
            + _THRESHOLD_MARGIN
        )
        best = min(_THRESHOLDS, key=lambda each: abs(each - target))
        return sorted(each for each in {*_THRESHOLDS, self.old_threshold} if each >= best)

    def compute_f1_gains(self, new_log_odds: LogOdds, threshold: float) -> list[float]:
        """Return the gain in F1 over the original model, for each of `MODES`."""
        before, after = (
            self._compute_scores(self.old_log_odds, self.old_threshold),
            self._compute_scores(new_log_odds, threshold),
        )
        return [
            new_scores.f1 - old_scores.f1
            for old_scores, new_scores in zip(before, after, strict=True)
        ]

    def build_table(self, new_log_odds: LogOdds, threshold: float) -> Table:
        states = (
            ("before", self.old_log_odds, self.old_threshold),
            ("after", new_log_odds, threshold),
        )
        rows: list[list[Cell]] = []
        for index, mode in enumerate(MODES):
            for name, log_odds, state_threshold in states:
                scores = self._compute_scores(log_odds, state_threshold)[index]
                rows.append(
                    [name, mode, state_threshold, scores.precision, scores.recall, scores.f1]
                )
        is_debt = self.examples.is_debt[~self.examples.is_tagged]
        return Table(
            "adapt",
            f"Scores on {len(is_debt):,} untagged rows held out, {is_debt.sum():,} of them debt",
            ["model", "check", "threshold", "precision", "recall", "F1"],
            rows,
            f"The rows are split in {FOLD_COUNT} parts, each scored by a model adapted "
            f"to the others.",
        )

    def _compute_scores(self, log_odds: LogOdds, threshold: float) -> list[Scores]:
        examples = self.examples
        documentation_threshold = self.build_adaptation_config(
            threshold
        ).get_documentation_threshold(threshold)
        min_log_odds = logit(
            np.where(examples.is_documentation, documentation_threshold, threshold)
        )
        sample_weights = examples.weights * ~examples.is_tagged
        flagged = (examples.compute_comment_maxima(mode - min_log_odds) >= 0 for mode in log_odds)
        return [compute_binary_scores(examples.is_debt, each, sample_weights) for each in flagged]
