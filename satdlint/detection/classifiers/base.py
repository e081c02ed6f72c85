"""The interfaces that the detector requires of a classifier and its prefilter."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

from satdlint.detection.segments import FULL_SPAN, CommentSegment, Spans
from satdlint.records import NamedTuple
from satdlint.syntax.base import LanguageSpec


class Prediction(NamedTuple):
    confidence: float
    stage: str
    """User-facing text that names the deciding stage."""
    is_scored: bool = True
    """False if the segment was rejected without a score, so that no threshold can flag it."""


PREFILTER_REJECTION = Prediction(
    0.0, "the linear screen, which saw too little sign of debt", is_scored=False
)


def compute_documentation_threshold(threshold: float, odds: float = 2.5) -> float:
    """Multiply the odds of `threshold` by `odds`: documentation is abundant and rarely debt."""
    return odds * threshold / (1 + (odds - 1) * threshold)


class WeightedPhrase(NamedTuple):
    """Offsets are relative to the classified text."""

    start: int
    end: int
    weight: float


class Prefilter:
    """Cheaply rejects comments before segmentation. This base class rejects none."""

    def find_candidate_spans(
        self, comments: Collection[str], language: LanguageSpec, tag_prefixes: Sequence[str]
    ) -> dict[str, Spans]:
        """Map each of `comments` to its spans to classify.

        A comment with no such span may be omitted, unless it has a word whose first three
        letters, in lower case, are in `tag_prefixes`.
        """
        return dict.fromkeys(comments, FULL_SPAN)

    def enable_batch_mode(self) -> None:
        """Use the NumPy batch prefilter in later calls. It adds the cost of importing NumPy."""


class Classifier(ABC):
    """Each `text` is a `CommentSegment.masked_text`."""

    threshold: float

    def create_prefilter(self, is_threshold_lowered: bool = False) -> Prefilter:
        """If `is_threshold_lowered`, documentation may need no higher score than other comments."""
        return Prefilter()

    def get_documentation_threshold(self, threshold: float) -> float:
        return compute_documentation_threshold(threshold)

    @abstractmethod
    def classify_text(self, text: str, is_documentation: bool) -> Prediction: ...

    @abstractmethod
    def predict_kind(self, segment: CommentSegment, is_documentation: bool) -> str: ...

    @abstractmethod
    def find_evidence_phrases(self, text: str, is_documentation: bool) -> list[WeightedPhrase]:
        """Return the phrases that contributed to the score of `classify_text`."""
