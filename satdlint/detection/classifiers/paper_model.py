"""A model fitted exactly as in the n-gram IDF paper: one forest over n-gram counts."""

import math
import re

from satdlint.detection.classifiers.base import Classifier, Prediction, WeightedPhrase
from satdlint.detection.classifiers.forest import Forest, NgramCounter
from satdlint.detection.quotations import QUOTATION_MASK
from satdlint.detection.segments import CommentSegment
from satdlint.model_file import ModelFile
from satdlint.syntax.comment_styles import C_DELIMITER_PATTERN

MODEL_KIND = "ngram-idf"
CLASSES = ("none", "design", "requirement")
# Comment delimiters match outside the group, so `findall` gives an empty string for them.
_DELIMITER_OR_WORD = re.compile(rf"(?m){C_DELIMITER_PATTERN}|([^\W_]++|\S)")


def tokenize_comment(text: str) -> list[str]:
    """Return the paper's tokens: lower-case alphanumeric runs and single punctuation marks."""
    return list(filter(None, _DELIMITER_OR_WORD.findall(text.lower())))


class PaperModel:
    """By the paper's rule, a comment is debt if the probability of "none" is below 0.5."""

    def __init__(self, model: ModelFile) -> None:
        self._counter = NgramCounter.from_model(model)
        self._forest = Forest(model)
        with model.translate_errors():
            if model.kind != MODEL_KIND or tuple(self._forest.classes) != CLASSES:
                raise ValueError(f"expected kind {MODEL_KIND} with classes {CLASSES}")

    def predict_probabilities(self, text: str) -> dict[str, float]:
        """Return the probability of each of `CLASSES`."""
        counts = self._counter.count_ngrams(tokenize_comment(text))
        return dict(zip(CLASSES, self._forest.predict_probabilities(counts), strict=True))

    def compute_phrase_weights(self, text: str) -> list[tuple[str, float]]:
        """Return each n-gram with what it adds to the probability of debt, strongest first."""
        counts = self._counter.count_ngrams(tokenize_comment(text))
        weights = [
            (self._counter.phrases[feature], -none_delta)
            for feature, (none_delta, *_) in self._forest.compute_contributions(counts).items()
            if feature in counts and none_delta
        ]
        return sorted(weights, key=lambda item: (-abs(item[1]), item[0]))


class PaperClassifier(Classifier):
    """Adapts `PaperModel` to the detector."""

    threshold = math.nextafter(0.5, 1)

    def __init__(self, model: ModelFile) -> None:
        self._model = PaperModel(model)

    def get_documentation_threshold(self, threshold: float) -> float:
        return threshold

    def classify_text(self, text: str, is_documentation: bool) -> Prediction:
        return Prediction(1 - self._predict_probabilities(text)["none"], "the n-gram forest")

    def predict_kind(self, segment: CommentSegment, is_documentation: bool) -> str:
        return max(CLASSES[1:], key=self._predict_probabilities(segment.masked_text).__getitem__)

    def find_evidence_phrases(self, text: str, is_documentation: bool) -> list[WeightedPhrase]:
        phrases = []
        for ngram, weight in self._model.compute_phrase_weights(text.replace(QUOTATION_MASK, " ")):
            pattern = r"[\s\0]*+".join(map(re.escape, ngram.split()))
            lookbehind = r"(?<![^\W_])" if ngram[0].isalnum() else ""
            lookahead = r"(?![^\W_])" if ngram[-1].isalnum() else ""
            if match := re.search(lookbehind + pattern + lookahead, text, re.IGNORECASE):
                phrases.append(WeightedPhrase(*match.span(), weight))
        return phrases

    def _predict_probabilities(self, text: str) -> dict[str, float]:
        return self._model.predict_probabilities(text.replace(QUOTATION_MASK, " "))
