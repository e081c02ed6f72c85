"""The first stage: a sparse linear model, and the prefilter that applies it to whole comments."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import filterfalse

from satdlint.detection.classifiers.base import Prefilter
from satdlint.detection.classifiers.features import (
    MAX_SENTENCE_WORDS,
    compute_length_scale,
    extract_features,
    find_approximate_sentence_spans,
    locate_features,
    split_words,
)
from satdlint.detection.quotations import mask_quotations, may_have_quotation
from satdlint.detection.segments import FULL_SPAN, Spans
from satdlint.model_file import ModelFile
from satdlint.syntax.base import Comment, LanguageSpec
lazy from satdlint.detection.classifiers.batch_prefilter import BatchPrefilter

# Break-even sizes, in characters of comments, for one NumPy call and for importing NumPy.
_MIN_BATCH_CHARACTERS = 1_000
_MIN_TOTAL_CHARACTERS = 200_000


class LinearClassifier:
    """Logistic regression on `extract_features`."""

    def __init__(self, model: ModelFile, bias: float, documentation_bias: float) -> None:
        self._model = model
        self.biases = (bias, bias + documentation_bias)

    @cached_property
    def weights(self) -> dict[str, float]:
        return self._model.read_weights("screen.features", "screen.weights")

    def sum_weights(self, words: Sequence[str]) -> float:
        return math.fsum(filter(None, map(self.weights.get, extract_features(words))))

    def score_words(self, words: Sequence[str], is_documentation: bool) -> float:
        """Return the log odds of debt."""
        scale = compute_length_scale(len(words))
        return self.biases[is_documentation] + scale * self.sum_weights(words)

    def compute_contributions(self, words: Sequence[str]) -> list[float]:
        """Return each word's part of `score_words`. An n-gram's weight is split evenly."""
        contributions = [0.0] * len(words)
        scale = compute_length_scale(len(words))
        for feature, indexes in locate_features(words).items():
            if weight := self.weights.get(feature):
                for index in indexes:
                    contributions[index] += scale * weight / len(indexes)
        return contributions


class LinearPrefilter(Prefilter):
    """Keeps the spans that may score `min_score`, or `min_documentation_score` in documentation."""

    def __init__(
        self, classifier: LinearClassifier, min_score: float, min_documentation_score: float
    ) -> None:
        self._classifier = classifier
        self._min_sum = min_score - classifier.biases[False]
        self._min_documentation_sum = min_documentation_score - classifier.biases[True]
        self._total_characters = 0

    @cached_property
    def _batch_prefilter(self) -> BatchPrefilter:
        return BatchPrefilter(self._classifier.weights)

    def enable_batch_mode(self) -> None:
        self._total_characters += _MIN_TOTAL_CHARACTERS

    def find_candidate_spans(
        self, comments: Collection[str], language: LanguageSpec, tag_prefixes: Sequence[str]
    ) -> dict[str, Spans]:
        documentation = dict.fromkeys(filter(language.is_documentation, comments))
        plain = list(filterfalse(documentation.__contains__, comments))
        candidates = self._filter_plain_comments(plain, language, tag_prefixes)
        return candidates | self._filter_documentation(list(documentation), tag_prefixes)

    def _filter_plain_comments(
        self, comments: list[str], language: LanguageSpec, tag_prefixes: Sequence[str]
    ) -> dict[str, Spans]:
        if not self._should_batch(comments, self._min_sum):
            return dict.fromkeys(comments, FULL_SPAN)
        # Comment delimiters are not words, so they affect only where a quotation ends.
        texts = [
            mask_quotations(Comment(0, text, language).body) if may_have_quotation(text) else text
            for text in comments
        ]
        spans = self._batch_prefilter.find_candidate_spans(
            texts, False, self._min_sum, tag_prefixes
        )
        return {comments[index]: spans[index] for index in spans}

    def _filter_documentation(
        self, comments: list[str], tag_prefixes: Sequence[str]
    ) -> dict[str, Spans]:
        """Keep the approximate sentences that pass, with or without the batch prefilter."""
        min_sum = self._min_documentation_sum
        bounded = dict.fromkeys(range(len(comments)), FULL_SPAN)
        if self._should_batch(comments, min_sum):
            bounded = self._batch_prefilter.find_candidate_spans(
                comments, True, min_sum, tag_prefixes
            )
        candidates: dict[str, Spans] = {}
        for index, spans in bounded.items():
            text = comments[index]
            sentences = find_approximate_sentence_spans(text) if spans is FULL_SPAN else spans
            candidates[text] = [
                span for span in sentences if self._is_candidate(text[slice(*span)])
            ]
        return candidates

    def _is_candidate(self, sentence: str) -> bool:
        words = split_words(sentence)
        scale = compute_length_scale(min(len(words), MAX_SENTENCE_WORDS))
        return scale * self._classifier.sum_weights(words) >= self._min_documentation_sum

    def _should_batch(self, comments: Sequence[str], min_sum: float) -> bool:
        """Add `comments` to the running total, and return whether NumPy saves time on them."""
        size = sum(map(len, comments))
        self._total_characters += size
        is_large = size > _MIN_BATCH_CHARACTERS and self._total_characters > _MIN_TOTAL_CHARACTERS
        return is_large and min_sum > 0
