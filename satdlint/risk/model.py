"""Scores files and lines with the combined model, or with the thesis's filter alone."""

import heapq
import math
from collections.abc import Collection, Iterable
from math import log, log1p
from operator import mul
lazy from typing import Any

from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile
from satdlint.records import NamedTuple
from satdlint.risk import bayes
from satdlint.risk.bayes import extract_filter_tokens
from satdlint.risk.code_lines import mask_non_words
from satdlint.risk.line_features import LENGTH_FEATURE, compute_line_features
from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.comment_styles import strip_documentation
lazy from satdlint.git.history import FileHistory

FILTER_FEATURE = "naive Bayes filter"

# Added to stabilize a mean over few tokens, and the logarithm of a value near zero.
_TOKEN_SMOOTHING = 20
_DAY_SMOOTHING = 30
_FOCUS_SMOOTHING = 0.03
_FIX_SMOOTHING = 0.3
MODEL_KIND = "fault-risk"
THESIS_THRESHOLD = bayes.FAULT_PROBABILITY_THRESHOLD

FeatureWeights = dict[str, tuple[float, float]]
"""Each feature's weight, and its value in a typical training file."""

DEFAULT_LINE_WEIGHTS: FeatureWeights = {LENGTH_FEATURE: (1, 0)}
"""The line weights of a model that was trained without line labels."""

_MAX_MAGNITUDE = 1e12


class TextMetrics(NamedTuple):
    line_count: int
    import_count: int
    branch_count: int
    token_count: int
    """The number of tokens that the filter scored."""
    token_log_odds: float
    """Their contribution to the filter's log-odds."""


def extract_scored_tokens(text: str, token_class: str, bayes: str) -> Collection[str]:
    """Return the tokens that the filter scores for the combined model.

    The default filter reads only the words outside Javadoc: they rank files as well as all of
    the thesis's tokens do, in less than half the time.
    """
    if (token_class, bayes) != ("ALL", "bernoulli"):
        return extract_filter_tokens(text, token_class, bayes)
    return set(mask_non_words(strip_documentation(text)).split())


def compute_text_metrics(text: str, tokens: Collection[str], log_odds: float) -> TextMetrics:
    text = text.rstrip()
    lines = text.count("\n") + bool(text)
    branches = text.count("if (") + text.count("if(")
    return TextMetrics(lines, text.count("\nimport "), branches, len(tokens), log_odds)


def compute_features(metrics: TextMetrics, history: FileHistory | None) -> dict[str, float]:
    """Keys are the names that `explain` shows. A higher value is always riskier."""
    features = {
        "lines": log1p(metrics.line_count),
        "vocabulary": log1p(metrics.token_count),
        "imports": log1p(metrics.import_count),
        "branches": log1p(metrics.branch_count),
        # The filter's sum mostly measures size; its mean is independent of size.
        FILTER_FEATURE: metrics.token_log_odds / (metrics.token_count + _TOKEN_SMOOTHING),
    }
    if history is not None:
        features |= {
            "commits": log1p(history.activity),
            "recent commits": log1p(history.recent_commit_count),
            "fixes": log1p(history.fix_count),
            "commits with a ticket": log1p(history.ticket_commit_count),
            "authors": log1p(history.author_count),
            "youth": -log(history.age_days + _DAY_SMOOTHING),
            "focused commits": log(history.size_weighted_activity + _FOCUS_SMOOTHING),
            "last change": -log(history.idle_days + _DAY_SMOOTHING),
            "fixes in its folder": log(history.directory_fix_activity + _FIX_SMOOTHING),
        }
    return features


class RiskModel:
    """Every `source_text` is a `SourceText.text`.

    With `filter_only`, a combined model scores with its thesis filter alone. The two modes
    tokenize differently, so their `TextMetrics` are not interchangeable.
    """

    def __init__(self, model: ModelFile, filter_only: bool = False) -> None:
        if model.kind not in (MODEL_KIND, bayes.MODEL_KIND):
            raise SatdlintError(f"{model.name} is not a risk model; train one from a manifest")
        self.filter_only = filter_only or model.kind == bayes.MODEL_KIND
        self._filter = bayes.BayesFilter(model)
        with model.translate_errors():
            self._text_weights = _parse_weights(model.meta.get("text", {}))
            self._history_weights = _parse_weights(model.meta.get("history", {}))
            self._line_weights = _parse_weights(model.meta.get("line") or DEFAULT_LINE_WEIGHTS)
            quantiles = sorted(_parse_numbers(model.meta.get("reference_scores", ())))
            if not (self.filter_only or self._text_weights):
                raise ValueError("no weights")
        self.uses_history = bool(self._history_weights) and not self.filter_only
        self.reference_scores = [] if self.filter_only else quantiles
        """Quantiles of the training files' scores without history, for `rank`."""

    def compute_metrics(self, source_text: str) -> TextMetrics:
        tokens = self._extract_tokens(source_text)
        return compute_text_metrics(
            source_text, tokens, self._filter.score_tokens(tokens) - self._filter.bias
        )

    def score_file(self, metrics: TextMetrics, history: FileHistory | None) -> float:
        """Higher is riskier. Scores with and without history are not comparable."""
        return sum(self.compute_contributions(metrics, history).values())

    def compute_contributions(
        self, metrics: TextMetrics, history: FileHistory | None
    ) -> dict[str, float]:
        """Return each feature's log-odds contribution, relative to a typical training file."""
        if self.filter_only:
            return {FILTER_FEATURE: self._filter.bias + metrics.token_log_odds}
        weights = self._text_weights
        if history is not None and self.uses_history:
            weights = self._history_weights
        return {
            name: weight[0] * (value - weight[1])
            for name, value in compute_features(metrics, history).items()
            if (weight := weights.get(name))
        }

    def compute_thesis_probability(self, metrics: TextMetrics) -> float:
        """The thesis calls a file fault-prone when this is above `THESIS_THRESHOLD`."""
        assert self.filter_only
        return bayes.to_probability(self._filter.bias + metrics.token_log_odds)

    def find_top_tokens(self, source_text: str, count: int) -> list[tuple[str, float]]:
        """Return the `count` known tokens with the highest positive weights, with those weights."""
        known_tokens = self._filter.weights.keys() & self._extract_tokens(source_text)
        weights = self._filter.compute_token_contributions(source_text)
        weighted_tokens = [
            (token, weights[token]) for token in known_tokens if weights.get(token, 0) > 0
        ]
        return heapq.nsmallest(count, weighted_tokens, key=lambda item: (-item[1], item[0]))

    def find_riskiest_lines(
        self,
        source_text: str,
        language: LanguageSpec,
        line_numbers: Collection[int] | None,
        count: int,
    ) -> list[int]:
        """Return the `count` riskiest code lines of `line_numbers` (None: all), riskiest first."""
        numbers, columns = compute_line_features(source_text, language, line_numbers)
        weights = [self._line_weights.get(name, (0, 0))[0] for name in columns]
        scores = [
            sum(map(mul, weights, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        indexes = heapq.nlargest(count, range(len(numbers)), key=scores.__getitem__)
        return [numbers[index] for index in indexes]

    def _extract_tokens(self, source_text: str) -> Collection[str]:
        extract = bayes.extract_filter_tokens if self.filter_only else extract_scored_tokens
        return extract(source_text, self._filter.token_class, self._filter.event_model)


def _parse_weights(stored: dict[str, Any]) -> FeatureWeights:
    pairs = {name: _parse_numbers(pair) for name, pair in stored.items()}
    return {name: (weight, mean) for name, (weight, mean) in pairs.items()}


def _parse_numbers(stored: Iterable[Any]) -> list[float]:
    numbers = list(map(float, stored))
    if not math.hypot(*numbers) < _MAX_MAGNITUDE:
        raise ValueError("a weight or score is out of range")
    return numbers
