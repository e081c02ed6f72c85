"""The default classifier: a linear model, then an n-gram forest, then an encoder.

Each stage scores only the segments that reach its minimum linear score.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
lazy from typing import Any

from satdlint.detection.classifiers.base import (
    PREFILTER_REJECTION,
    Classifier,
    Prediction,
    Prefilter,
    WeightedPhrase,
)
from satdlint.detection.classifiers.features import (
    compute_length_scale,
    extract_features,
    find_word_spans,
    split_words,
)
from satdlint.detection.classifiers.linear import LinearClassifier, LinearPrefilter
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.detection.segments import CommentSegment
from satdlint.model_file import ModelFile
from satdlint.records import NamedTuple
lazy from satdlint.detection.classifiers.encoder import Encoder
lazy from satdlint.detection.classifiers.forest import Forest, NgramCounter

MODEL_KIND = "cascade"
CASCADE_KEYS = frozendict(
    bias="bias",
    javadoc_bias="javadoc_bias",
    floor="min_forest_score",
    forest_share="forest_weight",
    slope="slope",
    intercept="intercept",
    threshold="threshold",
    encoder_floor="min_encoder_score",
)
"""Maps each metadata key of the model file to a field of `CascadeConfig`."""
_SCORE_CACHE_SIZE = 256
"""A finding's kind and evidence need its scores again."""
_DOCUMENTATION_MARGIN = 0.75
"""The approximate extra score that the default threshold of documentation requires."""
_MIN_NEIGHBOUR_RATIO = 0.3
"""A word joins an evidence phrase if it has this fraction of the strongest word's contribution."""
_MAX_NEIGHBOUR_DISTANCE = 5


class CascadeConfig(NamedTuple):
    """The scalar parameters of the model."""

    bias: float
    javadoc_bias: float
    min_forest_score: float
    """The lowest linear score at which the forest runs."""
    forest_weight: float
    slope: float
    intercept: float
    threshold: float
    min_encoder_score: float = -3.5
    """The lowest linear score at which the encoder runs."""


class _EncoderScores(NamedTuple):
    """The plain data of `EncoderOutput` and `EnsembleWeights`, which is usable without NumPy."""

    debt_log_odds: float
    kind_scores: Sequence[float]
    contributions: Sequence[tuple[int, float]]
    ngram_weight: float
    intercept: float
    kind_weight: float


type ScoreCache = Callable[[str, Callable[[str], Sequence[Any]]], Sequence[Any]]
"""Returns the stored row for a text, or else the result of the function for that text."""


def compute_sigmoid(score: float) -> float:
    return 0.5 + 0.5 * math.tanh(score / 2)


def compute_smoothed_log_odds(probability: float) -> float:
    """Return log odds that stay finite when `probability` is 0 or 1."""
    return math.log((probability + 0.02) / (1.02 - probability))


def select_best_kind(scores: Sequence[float]) -> str:
    return DEBT_KINDS[scores.index(max(scores))]


class CascadeClassifier(Classifier):
    """The linear model and the forest. Each section of `model` is decoded on first use."""

    def __init__(self, model: ModelFile) -> None:
        self._model = model
        self.config = model.read_config(MODEL_KIND, CascadeConfig, CASCADE_KEYS)
        self.threshold = self.config.threshold
        self.linear_classifier = LinearClassifier(model, self.config.bias, self.config.javadoc_bias)
        self._get_forest_probability = lru_cache(_SCORE_CACHE_SIZE)(
            lambda words: self._forest.predict_probabilities(self._counter.count_ngrams(words))[-1]
        )

    @cached_property
    def _forest(self) -> Forest:
        return Forest(self._model)

    @cached_property
    def _counter(self) -> NgramCounter:
        return NgramCounter.from_model(self._model)

    @cached_property
    def kind_weight_table(self) -> tuple[dict[str, int], Sequence[float]]:
        """Each feature's row offset, and a flat array with one weight per kind; row 0 is biases."""
        features = self._model.read_strings("kinds.features")
        weights = self._model.read_finite_array("kinds.weights")
        with self._model.translate_errors():
            if len(weights) != len(DEBT_KINDS) * (len(features) + 1):
                raise ValueError(f"{len(weights)} kind weights for {len(features)} features")
        return {name: row * len(DEBT_KINDS) for row, name in enumerate(features, 1)}, weights

    def create_prefilter(self, is_threshold_lowered: bool = False) -> Prefilter:
        return self.build_prefilter(self.config.min_forest_score, is_threshold_lowered)

    def build_prefilter(self, min_score: float, is_threshold_lowered: bool) -> Prefilter:
        # Later stages hardly ever raise documentation from `min_score` to the default threshold.
        margin = 0 if is_threshold_lowered else _DOCUMENTATION_MARGIN
        return LinearPrefilter(self.linear_classifier, min_score, min_score + margin)

    def classify_text(self, text: str, is_documentation: bool) -> Prediction:
        score = self.score_words(split_words(text), is_documentation, self.config.min_forest_score)
        if score is None:
            return PREFILTER_REJECTION
        confidence = compute_sigmoid(self.config.slope * score + self.config.intercept)
        return Prediction(confidence, "the linear screen and the n-gram forest")

    def score_words(
        self, words: Sequence[str], is_documentation: bool, min_score: float
    ) -> float | None:
        """Blend the linear and forest scores. Return None below a linear score of `min_score`."""
        score = self.linear_classifier.score_words(words, is_documentation)
        if not words or score < min_score:
            return None
        if score < self.config.min_forest_score:
            return score
        return score + self.config.forest_weight * (self.get_forest_log_odds(words) - score)

    def get_forest_log_odds(self, words: Sequence[str]) -> float:
        return compute_smoothed_log_odds(self._get_forest_probability(tuple(words)))

    def compute_contributions(self, words: Sequence[str], is_documentation: bool) -> list[float]:
        """Return each word's part of `score_words`."""
        linear, forest_weight = self.linear_classifier, self.config.forest_weight
        contributions = linear.compute_contributions(words)
        if linear.score_words(words, is_documentation) < self.config.min_forest_score:
            return contributions
        contributions = [(1 - forest_weight) * value for value in contributions]
        counts = self._counter.count_ngrams(words)
        probability = self._get_forest_probability(tuple(words))
        log_odds = compute_smoothed_log_odds(probability)
        deltas = self._forest.compute_contributions(counts)
        for feature, indexes in self._counter.iter_occurrences(words):
            if feature in deltas:
                ablated_probability = min(max(probability - deltas[feature][-1], 0), 1)
                delta = forest_weight * (log_odds - compute_smoothed_log_odds(ablated_probability))
                for index in indexes:
                    contributions[index] += delta / len(indexes) / counts[feature]
        return contributions

    def find_evidence_phrases(self, text: str, is_documentation: bool) -> list[WeightedPhrase]:
        contributions = self.compute_contributions(split_words(text), is_documentation)
        return _build_phrases(text, [self.config.slope * value for value in contributions])

    def predict_kind(self, segment: CommentSegment, is_documentation: bool) -> str:
        return select_best_kind(self.compute_kind_scores(split_words(segment.masked_text)))

    def compute_kind_scores(self, words: Sequence[str]) -> list[float]:
        row_offsets, weights = self.kind_weight_table
        offsets = [row_offsets[name] for name in extract_features(words) if name in row_offsets]
        scale = compute_length_scale(len(words))
        return [
            weights[kind] + scale * math.fsum([weights[offset + kind] for offset in offsets])
            for kind in range(len(DEBT_KINDS))
        ]


class EnsembleClassifier(Classifier):
    """Adds the encoder. `open_encoder` is called, and NumPy imported, on first use."""

    def __init__(
        self,
        cascade: CascadeClassifier,
        open_encoder: Callable[[], ModelFile],
        get_score_cache: Callable[[], ScoreCache | None],
    ) -> None:
        self.cascade = cascade
        self.threshold = cascade.threshold
        self._open_encoder = open_encoder
        self._min_score = cascade.config.min_encoder_score
        self._get_score_cache = get_score_cache
        self._encode_text = lru_cache(_SCORE_CACHE_SIZE)(self._load_scores)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self._open_encoder())

    def _load_scores(self, text: str) -> _EncoderScores:
        cache = self._get_score_cache()
        return _EncoderScores(*cache(text, self._run_encoder)) if cache else self._run_encoder(text)

    def _run_encoder(self, text: str) -> _EncoderScores:
        output, weights = self.encoder.encode_text(text), self.encoder.ensemble_weights
        return _EncoderScores(
            output.debt_log_odds, output.kind_scores, output.contributions, *weights
        )

    def create_prefilter(self, is_threshold_lowered: bool = False) -> Prefilter:
        return self.cascade.build_prefilter(self._min_score, is_threshold_lowered)

    def _score_ngrams(self, text: str, is_documentation: bool) -> float | None:
        return self.cascade.score_words(split_words(text), is_documentation, self._min_score)

    def classify_text(self, text: str, is_documentation: bool) -> Prediction:
        ngram_score = self._score_ngrams(text, is_documentation)
        if ngram_score is None:
            return PREFILTER_REJECTION
        output = self._encode_text(text)
        score = output.ngram_weight * ngram_score + output.debt_log_odds + output.intercept
        return Prediction(compute_sigmoid(score), "the n-gram stages and the encoder")

    def predict_kind(self, segment: CommentSegment, is_documentation: bool) -> str:
        """A tagged item gets the linear model's kind, so that a TODO never imports NumPy."""
        text = segment.masked_text
        if segment.tags or self._score_ngrams(text, is_documentation) is None:
            return self.cascade.predict_kind(segment, is_documentation)
        linear_scores = self.cascade.compute_kind_scores(split_words(text))
        pairs = zip(linear_scores, self._encode_text(text).kind_scores, strict=True)
        weight = self._encode_text(text).kind_weight
        return select_best_kind([linear + weight * (deep - linear) for linear, deep in pairs])

    def find_evidence_phrases(self, text: str, is_documentation: bool) -> list[WeightedPhrase]:
        contributions = self.cascade.compute_contributions(split_words(text), is_documentation)
        if self._score_ngrams(text, is_documentation) is not None:
            ngram_weight = self._encode_text(text).ngram_weight
            contributions = [ngram_weight * value for value in contributions]
            word_starts = [start for start, _ in find_word_spans(text)]
            for offset, value in self._encode_text(text).contributions:
                # Punctuation is attributed to the preceding word.
                contributions[max(bisect_right(word_starts, offset) - 1, 0)] += value
        return _build_phrases(text, contributions)


def _build_phrases(text: str, contributions: Sequence[float]) -> list[WeightedPhrase]:
    """Extend each word, strongest first, to a phrase that ends at punctuation or a weak word.

    `contributions` has one value for each of `split_words(text)`.
    """
    spans = find_word_spans(text)
    unused = set(range(len(contributions)))

    def can_join(index: int, neighbour: int, seed: int) -> bool:
        if index not in unused:
            return False
        left, right = sorted((index, neighbour))
        gap = text[spans[left][1] : spans[right][0]]
        # A contraction is never split at its apostrophe.
        return gap in ("'", "\u2019") or (
            gap.strip() in ("", "-")
            and contributions[index] / contributions[seed] >= _MIN_NEIGHBOUR_RATIO
            and abs(index - seed) <= _MAX_NEIGHBOUR_DISTANCE
        )

    phrases = []
    for seed in sorted(unused, key=lambda index: -abs(contributions[index])):
        if seed in unused and contributions[seed]:
            first = last = seed
            while can_join(first - 1, first, seed):
                first -= 1
            while can_join(last + 1, last, seed):
                last += 1
            unused.difference_update(range(first, last + 1))
            weight = sum(contributions[first : last + 1])
            phrases.append(WeightedPhrase(spans[first][0], spans[last][1], weight))
    return phrases
