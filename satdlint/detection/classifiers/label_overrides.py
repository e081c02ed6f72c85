"""An adapted model: a team's labels override the prediction for sentences with the same words."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from satdlint.detection.classifiers.base import (
    Classifier,
    Prediction,
    Prefilter,
    WeightedPhrase,
    compute_documentation_threshold,
)
from satdlint.detection.classifiers.cascade import MODEL_KIND
from satdlint.detection.classifiers.features import find_word_spans, split_words
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.detection.segments import FULL_SPAN, CommentSegment, Spans
from satdlint.model_file import ModelFile
from satdlint.records import NamedTuple
from satdlint.syntax.base import LanguageSpec

SENTENCES_SECTION = "taught.sentences"
ADAPTATION_KEYS = frozendict(documentation_odds="documentation_odds")
"""Maps each metadata key of the model file to a field of `AdaptationConfig`."""
_LABELS_SECTION = "taught.labels"
_STAGE = "the label that this model was taught for these words"


class AdaptationConfig(NamedTuple):
    documentation_odds: float
    """The ratio of the threshold's odds in documentation to its odds in other comments."""

    def get_documentation_threshold(self, threshold: float) -> float:
        return compute_documentation_threshold(threshold, self.documentation_odds)


def normalize_sentence(text: str) -> str:
    """Return the lookup key of a sentence: `only utf 8 for now` for "Only UTF-8, for now."."""
    return " ".join(split_words(text))


def load_label_overrides(model: ModelFile) -> dict[str, str]:
    """Map normalized sentences to `none`, `debt` or a kind. Empty unless `model` is adapted."""
    if SENTENCES_SECTION not in model:
        return {}
    with model.translate_errors():
        sentences = model.read_strings(SENTENCES_SECTION)
        return dict(zip(sentences, model.read_strings(_LABELS_SECTION), strict=True))


def build_override_sections(labels: Mapping[str, str]) -> dict[str, Sequence[str]]:
    return {SENTENCES_SECTION: list(labels), _LABELS_SECTION: list(labels.values())}


class LabelOverrideClassifier(Classifier):
    """`fallback` classifies every sentence that has no label."""

    def __init__(self, fallback: Classifier, model: ModelFile) -> None:
        self.threshold = fallback.threshold
        self._fallback = fallback
        self._config = model.read_config(MODEL_KIND, AdaptationConfig, ADAPTATION_KEYS)
        self._labels = load_label_overrides(model)

    def create_prefilter(self, is_threshold_lowered: bool = False) -> Prefilter:
        prefilter = self._fallback.create_prefilter(is_threshold_lowered=True)
        return LabelOverridePrefilter(prefilter, self._labels)

    def get_documentation_threshold(self, threshold: float) -> float:
        return self._config.get_documentation_threshold(threshold)

    def classify_text(self, text: str, is_documentation: bool) -> Prediction:
        label = self._labels.get(normalize_sentence(text))
        if label is None:
            return self._fallback.classify_text(text, is_documentation)
        return Prediction(float(label != "none"), _STAGE, is_scored=label != "none")

    def predict_kind(self, segment: CommentSegment, is_documentation: bool) -> str:
        label = self._labels.get(normalize_sentence(segment.masked_text), "")
        if label in DEBT_KINDS:
            return label
        return self._fallback.predict_kind(segment, is_documentation)

    def find_evidence_phrases(self, text: str, is_documentation: bool) -> list[WeightedPhrase]:
        label, spans = self._labels.get(normalize_sentence(text)), find_word_spans(text)
        if label is None or not spans:
            return self._fallback.find_evidence_phrases(text, is_documentation)
        return [WeightedPhrase(spans[0][0], spans[-1][1], -1.0 if label == "none" else 1.0)]


class LabelOverridePrefilter(Prefilter):
    """Also keeps each comment that contains all the words of a sentence labelled as debt."""

    def __init__(self, fallback: Prefilter, labels: Mapping[str, str]) -> None:
        self._fallback = fallback
        self._debts_by_longest_word: dict[str, list[set[str]]] = defaultdict(list)
        for sentence, label in labels.items():
            if label != "none" and (words := sentence.split()):
                self._debts_by_longest_word[max(words, key=len)].append(set(words))

    def enable_batch_mode(self) -> None:
        self._fallback.enable_batch_mode()

    def find_candidate_spans(
        self, comments: Collection[str], language: LanguageSpec, tag_prefixes: Sequence[str]
    ) -> dict[str, Spans]:
        labelled = dict.fromkeys(filter(self.may_have_label, comments), FULL_SPAN)
        return self._fallback.find_candidate_spans(comments, language, tag_prefixes) | labelled

    def may_have_label(self, comment: str) -> bool:
        words, debts = set(split_words(comment)), self._debts_by_longest_word
        return any(debt <= words for word in words.intersection(debts) for debt in debts[word])
