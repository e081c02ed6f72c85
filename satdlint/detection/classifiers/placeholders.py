"""Flags comments that stand in for missing code, such as `// your code here`.

They come from templates and generated answers. The training corpora have too few for a model.
"""

import re
from collections.abc import Collection, Sequence

from satdlint.detection.classifiers.base import Classifier, Prediction, Prefilter, WeightedPhrase
from satdlint.detection.classifiers.features import find_word_spans, split_words
from satdlint.detection.quotations import mask_quotations
from satdlint.detection.segments import FULL_SPAN, CommentSegment, Spans
from satdlint.syntax.base import Comment, LanguageSpec

_PREDICTION = Prediction(0.9, "the rule for placeholders")
# A placeholder needs one of these words or an ellipsis, which is much cheaper to test.
_KEYWORDS = frozenset(
    {"here", "rest", "unchanged", "remain", "remains", "omitted", "brevity", "real", "actual"}
    | {"placeholder", "stub", "implement"}
)
_CODE = r"(?:code|logic|implementations?|impl|method body|function body)"
_UNIT = rf"(?:{_CODE}|methods?|functions?|class|file|script|imports)"
_MEMBER = (
    rf"(?:{_UNIT}|classes|fields|properties|members|constructors|getters|setters|tests?|cases"
    r"|assertions|config|configurations?|dependencies|endpoints|routes|handlers|setup|handling"
    r"|validations?|checks|content|stuff)"
)
_OTHER = r"(?:rest of|remainder of|remaining|existing|other|previous|original|more|additional)"
_OMITTED = r"(?:omitted|elided|truncated|not shown)"
_UNCHANGED = r"(?:(?:is |are |remains? |stays? )?(?:unchanged|(?:the )?same|as before|as is))"
_GOES_HERE = r"(?:goes|go|comes|continues) here"
_WORDS = r"(?:\w+ ){0,4}?"
# Matches normalized words. `_` is an ellipsis; `<` and `>` are the start and end of the sentence.
_PLACEHOLDER = "|".join(
    [
        # Omitted code.
        rf"_ (?:the |your |keep )?{_OTHER} {_WORDS}{_MEMBER}"
        rf"(?: {_UNCHANGED}| {_OMITTED}| {_GOES_HERE}| here| _|>)",
        rf"<(?:the |your |keep )?{_OTHER} {_WORDS}{_MEMBER} _>",
        rf"<_ {_WORDS}(?:{_CODE}(?: here)?|{_OMITTED}|unchanged|same as (?:before|above))(?: _)?>",
        rf"<(?:the )?rest of (?:the |your |this )?(?:\w+ )?{_UNIT}(?: here)?>",
        rf"<(?:the )?{_OTHER} {_WORDS}{_UNIT} (?:{_UNCHANGED}|{_GOES_HERE})(?: as before)?(?: _)?>",
        rf"<{_WORDS}{_MEMBER} (?:is |are )?{_OMITTED}(?: _)?>",
        rf"(?:{_OMITTED}|removed|skipped|left out) for brevity",
        # A request to write code.
        rf"your {_WORDS}(?:{_MEMBER}|solution|key|token) (?:{_GOES_HERE}|here(?: _)?>)",
        rf"<{_WORDS}{_CODE} (?:would |will |should )?{_GOES_HERE}(?: _)?>",
        rf"<(?:add|insert|put|place|write|fill in) {_WORDS}{_CODE} {_WORDS}here(?: _)?>",
        rf"<(?:implement (?:\w+ ){{0,8}}|(?:business |actual |real |custom )?{_CODE} )here(?: _)?>",
        r"<implement (?:me|this|this (?:method|function))>",
        rf"<replace (?:this |\w+ )?with (?:your |the |an? )?(?:actual|real) {_WORDS}{_CODE}",
        # Code that only imitates the real one.
        rf"<(?:this is )?(?:just )?(?:a )?placeholder (?:for {_WORDS})?{_CODE}",
        r"in (?:a )?real (?:world )?implementation (?:this|you|we|it) (?:would|should|d|might)",
        r"<auto generated (?:method|constructor) stub>",
    ]
)
_SENTENCE_PATTERN = rf"\b(?:{_PLACEHOLDER.replace('<', '^').replace('>', '$')})\b"
_UNANCHORED = _PLACEHOLDER.replace(f"<{_WORDS}", "").replace("<", "").replace(">", "")
_COMMENT_PATTERN = rf"\b(?:{_UNANCHORED})\b"
# Every placeholder has one of these words. This pattern compiles in a tenth of the time.
_SUBJECT = rf" (?:{_MEMBER}|{_OMITTED}|unchanged|same|brevity|solution|key|token|implement|stub) "


def _may_have_placeholder(text: str) -> bool:
    return "..." in text or "\u2026" in text or not _KEYWORDS.isdisjoint(split_words(text))


def _search_words(pattern: str, text: str) -> re.Match[str] | None:
    words = " ".join(split_words(re.sub(r"\.{3,}|\u2026", " _ ", text)))
    return re.search(pattern, words) if _has_subject(words) else None


def _has_subject(words: str) -> bool:
    return bool(re.search(_SUBJECT, f" {words} "))


def find_placeholder(text: str, is_documentation: bool) -> WeightedPhrase | None:
    """Return the placeholder in the masked sentence `text`."""
    if is_documentation or not _may_have_placeholder(text):
        return None
    if not (match := _search_words(_SENTENCE_PATTERN, text)):
        return None
    first, end = (
        sum(word != "_" for word in match.string[:offset].split()) for offset in match.span()
    )
    spans = [span for span in find_word_spans(text) if text[slice(*span)] != "_"]
    return WeightedPhrase(spans[first][0], spans[end - 1][1], 1.0)


class PlaceholderClassifier(Classifier):
    """Adds placeholders to the findings of `fallback`."""

    def __init__(self, fallback: Classifier) -> None:
        self.threshold = fallback.threshold
        self._fallback = fallback

    def create_prefilter(self, is_threshold_lowered: bool = False) -> Prefilter:
        return _PlaceholderPrefilter(self._fallback.create_prefilter(is_threshold_lowered))

    def classify_text(self, text: str, is_documentation: bool) -> Prediction:
        prediction = self._fallback.classify_text(text, is_documentation)
        is_weaker = prediction.confidence < _PREDICTION.confidence
        return _PREDICTION if is_weaker and find_placeholder(text, is_documentation) else prediction

    def predict_kind(self, segment: CommentSegment, is_documentation: bool) -> str:
        if not segment.tags and find_placeholder(segment.masked_text, is_documentation):
            return "requirement"
        return self._fallback.predict_kind(segment, is_documentation)

    def find_evidence_phrases(self, text: str, is_documentation: bool) -> list[WeightedPhrase]:
        if phrase := find_placeholder(text, is_documentation):
            return [phrase]
        return self._fallback.find_evidence_phrases(text, is_documentation)


class _PlaceholderPrefilter(Prefilter):
    """Also keeps each comment in which a sentence may be a placeholder."""

    def __init__(self, fallback: Prefilter) -> None:
        self._fallback = fallback

    def enable_batch_mode(self) -> None:
        self._fallback.enable_batch_mode()

    def find_candidate_spans(
        self, comments: Collection[str], language: LanguageSpec, tag_prefixes: Sequence[str]
    ) -> dict[str, Spans]:
        candidates = self._fallback.find_candidate_spans(comments, language, tag_prefixes)
        return candidates | {
            text: FULL_SPAN
            for text in comments
            if not language.is_documentation(text)
            and candidates.get(text) is not FULL_SPAN
            and _may_have_placeholder(text)
            and _search_words(_COMMENT_PATTERN, mask_quotations(Comment(0, text, language).body))
        }
