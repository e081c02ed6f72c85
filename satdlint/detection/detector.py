"""Finds the debt in comments: tagged items by rule, other sentences by a classifier."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from operator import itemgetter

from satdlint.detection.candidate_filter import CandidateFilter
from satdlint.detection.classifiers.base import (
    PREFILTER_REJECTION,
    Classifier,
    Prediction,
    WeightedPhrase,
)
from satdlint.detection.debt_span import DebtSpan, SegmentExplanation
from satdlint.detection.segments import (
    FULL_SPAN,
    CommentSegment,
    Spans,
    overlaps_spans,
    split_segments,
)
from satdlint.detection.tags import TagFinder
from satdlint.syntax.base import Comment
lazy from satdlint.detection.comment_cache import CommentCache
lazy from satdlint.detection.evidence import select_evidence

_TAG_PREDICTION = Prediction(1.0, "its tag")
_MIN_AUXILIARY_THRESHOLD = 0.9
"""The model is fitted on JVM code, and is less precise in the other languages."""
_SENTENCE_CACHE_SIZE = 1024
_MAX_EVIDENCE_PHRASES = 3


class DebtDetector:
    """`tags` are custom tags, in addition to the built-in ones."""

    def __init__(
        self, classifier: Classifier, tags: Sequence[str] = (), min_confidence: float | None = None
    ) -> None:
        self._classifier = classifier
        self._tag_finder = TagFinder(tags)
        self.threshold = classifier.threshold if min_confidence is None else min_confidence
        prefilter = classifier.create_prefilter(self.threshold < classifier.threshold)
        self.candidate_filter = CandidateFilter(prefilter, self._tag_finder)
        self._classify_text = lru_cache(_SENTENCE_CACHE_SIZE)(classifier.classify_text)
        self._find_text_phrases = lru_cache(_SENTENCE_CACHE_SIZE)(classifier.find_evidence_phrases)
        self._thresholds = (self.threshold, classifier.get_documentation_threshold(self.threshold))
        self._min_auxiliary_threshold = _MIN_AUXILIARY_THRESHOLD if min_confidence is None else 0

    def find_debt_spans(
        self, comments: Sequence[Comment], cache: CommentCache | None = None
    ) -> list[DebtSpan]:
        """Return the spans in source order. A comment's spans depend on that comment alone."""
        debt_spans: list[DebtSpan] = []
        for comment, candidate_spans in self.candidate_filter.select_candidates(comments):
            analyze = partial(self._analyze_comment, candidate_spans=candidate_spans)
            spans = cache.get_or_compute_spans(comment, analyze) if cache else analyze(comment)
            debt_spans += spans
            if not spans:
                self.candidate_filter.reject_comment(comment)
        return debt_spans

    def explain_comment(self, comment: Comment) -> list[SegmentExplanation]:
        """Return the classification of each segment of `comment`, flagged or not."""
        explanations = []
        for segment, prediction in self._classify_all_segments(comment):
            is_prose = not segment.exclusion_reason
            phrases = self._find_phrases(comment, segment) if is_prose else []
            explanations.append(
                SegmentExplanation(
                    start=comment.start + segment.start,
                    end=comment.start + segment.end,
                    text=segment.text,
                    tag=segment.tag_name,
                    kind=self._predict_kind(comment, segment) if is_prose else None,
                    confidence=prediction.confidence,
                    threshold=self._get_threshold(comment),
                    is_flagged=self._is_flagged(comment, prediction),
                    stage=prediction.stage,
                    phrases=tuple((_get_phrase_text(segment, p), p.weight) for p in phrases),
                )
            )
        return explanations

    def predict_segments(
        self, comment: Comment
    ) -> Iterator[tuple[CommentSegment, float, str | None]]:
        """Yield each untagged prose segment, its confidence, and its kind if it is flagged."""
        for segment, prediction in self._classify_all_segments(comment):
            if not (segment.tags or segment.exclusion_reason):
                is_flagged = self._is_flagged(comment, prediction)
                kind = self._predict_kind(comment, segment) if is_flagged else None
                yield segment, prediction.confidence, kind

    def _classify_all_segments(
        self, comment: Comment
    ) -> Iterator[tuple[CommentSegment, Prediction]]:
        """Yield every segment, including those in paragraphs that the prefilter rejects."""
        candidates = self.candidate_filter.find_candidate_spans([comment.text], comment.language)
        return self._classify_segments(comment, FULL_SPAN, candidates.get(comment.text, ()))

    def _classify_segments(
        self, comment: Comment, split_spans: Spans, candidate_spans: Spans
    ) -> Iterator[tuple[CommentSegment, Prediction]]:
        """Split the paragraphs in `split_spans`, and score the segments in `candidate_spans`."""
        tag_finder = self._tag_finder if self._tag_finder.may_have_tag(comment.text) else None
        for segment in split_segments(comment, tag_finder, split_spans):
            if segment.tags:
                yield segment, _TAG_PREDICTION
            elif segment.exclusion_reason:
                yield segment, Prediction(0.0, segment.exclusion_reason, is_scored=False)
            elif overlaps_spans(candidate_spans, segment.start, segment.end):
                yield segment, self._classify_text(segment.masked_text, comment.is_documentation)
            else:
                yield segment, PREFILTER_REJECTION

    def _get_threshold(self, comment: Comment) -> float:
        minimum = self._min_auxiliary_threshold if comment.language.is_auxiliary else 0
        return max(minimum, self._thresholds[comment.is_documentation])

    def _is_flagged(self, comment: Comment, prediction: Prediction) -> bool:
        return prediction is _TAG_PREDICTION or (
            prediction.is_scored and prediction.confidence >= self._get_threshold(comment)
        )

    def _analyze_comment(self, comment: Comment, candidate_spans: Spans) -> list[DebtSpan]:
        """A tagged item is one span, and so are consecutive flagged sentences of a paragraph."""
        groups: list[list[tuple[CommentSegment, float]]] = []
        open_paragraph = None
        for segment, result in self._classify_segments(comment, candidate_spans, candidate_spans):
            if not self._is_flagged(comment, result):
                open_paragraph = None
                continue
            if segment.tags or segment.paragraph_index != open_paragraph:
                groups.append([])
            groups[-1].append((segment, result.confidence))
            open_paragraph = segment.paragraph_index
        return [self._build_span(comment, group) for group in groups]

    def _build_span(
        self, comment: Comment, group: Sequence[tuple[CommentSegment, float]]
    ) -> DebtSpan:
        """`group` holds consecutive segments, each with its confidence."""
        best_segment, confidence = max(group, key=itemgetter(1))
        segments = [segment for segment, _ in group]
        phrases = self._find_phrases(comment, best_segment)
        if not best_segment.tags:
            phrases = select_evidence(best_segment.masked_text, phrases)
        offset = comment.start + best_segment.start
        evidence: dict[str, tuple[int, int]] = {}
        for phrase in phrases[:_MAX_EVIDENCE_PHRASES]:
            span = (offset + phrase.start, offset + phrase.end)
            evidence.setdefault(_get_phrase_text(best_segment, phrase), span)
        return DebtSpan(
            start=comment.start + segments[0].start,
            end=comment.start + segments[-1].end,
            kind=self._predict_kind(comment, best_segment),
            text=" ".join(segment.text for segment in segments),
            tag=segments[0].tag_name,
            confidence=confidence,
            evidence=tuple(evidence),
            highlight_spans=tuple(evidence.values()),
        )

    def _predict_kind(self, comment: Comment, segment: CommentSegment) -> str:
        if segment.tag_name == "BUG":
            return "defect"
        return self._classifier.predict_kind(segment, comment.is_documentation)

    def _find_phrases(self, comment: Comment, segment: CommentSegment) -> list[WeightedPhrase]:
        """Return the evidence, strongest first. A tagged item's only evidence is its tags."""
        if segment.tags:
            offset = segment.start
            return [WeightedPhrase(t.start - offset, t.end - offset, 1.0) for t in segment.tags]
        phrases = self._find_text_phrases(segment.masked_text, comment.is_documentation)
        return sorted(phrases, key=lambda phrase: -abs(phrase.weight))


def _get_phrase_text(segment: CommentSegment, phrase: WeightedPhrase) -> str:
    return " ".join(segment.raw_text[phrase.start : phrase.end].split())
