"""Evaluates a detector on labelled comments, through the same code path as a check."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.classifiers.base import compute_documentation_threshold
from satdlint.detection.debt_span import DEBT_KINDS, DebtSpan, SegmentExplanation
from satdlint.detection.detector import DebtDetector
from satdlint.model_file import ModelFile
from satdlint.training.corpora.comments import LabelledComment, parse_corpus_comment
from satdlint.training.metrics import Scores, compute_binary_scores


class CommentOutcome(NamedTuple):
    """A comment's label, and the prediction for its highest-confidence segment."""

    label: str
    is_tagged: bool
    confidence: float
    kind: str | None
    is_documentation: bool = False

    def is_flagged(self, threshold: float) -> bool:
        min_score = (
            compute_documentation_threshold(threshold) if self.is_documentation else threshold
        )
        return self.confidence >= min_score


def open_detector(
    model: bytes, encoder: bytes | None = None, min_confidence: float | None = None
) -> DebtDetector:
    open_encoder = partial(ModelFile, encoder, "the encoder") if encoder else None
    return DebtDetector(
        load_classifier(ModelFile(model, "the debt model"), open_encoder), (), min_confidence
    )


def classify_comments(
    detector: DebtDetector, comments: Sequence[LabelledComment]
) -> list[CommentOutcome]:
    """Classify `comments`. Use a `detector` with `min_confidence=0` to apply thresholds later."""
    outcomes = []
    for comment in comments:
        source = parse_corpus_comment(comment.text)
        segments: Sequence[DebtSpan | SegmentExplanation]
        # Only debt needs a type; `explain_comment` also predicts one for rejected segments.
        segments = (
            detector.explain_comment(source)
            if comment.is_debt
            else detector.find_debt_spans([source])
        )
        if best := max(segments, key=lambda segment: segment.confidence, default=None):
            prediction = (bool(best.tag), best.confidence, best.kind, source.is_documentation)
            outcomes.append(CommentOutcome(comment.label, *prediction))
        else:
            outcomes.append(CommentOutcome(comment.label, False, 0.0, None))
    return outcomes


def compute_scores_at_threshold(outcomes: Sequence[CommentOutcome], threshold: float) -> Scores:
    """Return binary metrics at `threshold`, ignoring comments labelled `unclear`."""
    unambiguous = [outcome for outcome in outcomes if outcome.label != "unclear"]
    return compute_binary_scores(
        [outcome.label != "none" for outcome in unambiguous],
        [outcome.is_flagged(threshold) for outcome in unambiguous],
    )


def select_untagged(outcomes: Sequence[CommentOutcome]) -> list[CommentOutcome]:
    return [outcome for outcome in outcomes if not outcome.is_tagged]


def compute_kind_scores(outcomes: Sequence[CommentOutcome]) -> dict[str, Scores]:
    """Return one-vs-rest metrics for each debt type, over the comments labelled with a type."""
    typed = [outcome for outcome in outcomes if outcome.label in DEBT_KINDS]
    return {
        kind: compute_binary_scores(
            [outcome.label == kind for outcome in typed],
            [outcome.kind == kind for outcome in typed],
        )
        for kind in DEBT_KINDS
        if any(outcome.label == kind for outcome in typed)
    }
