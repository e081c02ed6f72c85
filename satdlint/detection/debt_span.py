"""The results of the debt detector."""

from satdlint.records import NamedTuple

DEBT_KINDS = ("design", "requirement", "defect", "test", "documentation")


class DebtSpan(NamedTuple):
    """The part of a comment that admits debt. Offsets are in the source text, ends exclusive."""

    start: int
    end: int
    kind: str
    """One of `DEBT_KINDS`."""
    text: str
    """Without comment delimiters, and with whitespace collapsed."""
    tag: str | None
    """In upper case."""
    confidence: float
    evidence: tuple[str, ...]
    """The phrases that contributed most to the score, as spelled in the comment."""
    highlight_spans: tuple[tuple[int, int], ...]
    """The start and end offset of each phrase of `evidence`."""


class SegmentExplanation(NamedTuple):
    """The classification of one segment of a comment, flagged or not."""

    start: int
    end: int
    text: str
    tag: str | None
    kind: str | None
    """None for a segment that is excluded from classification."""
    confidence: float
    threshold: float
    is_flagged: bool
    stage: str
    """User-facing text that names the deciding stage or the reason for the exclusion."""
    phrases: tuple[tuple[str, float], ...]
    """Each phrase with its weight, strongest first. A positive weight indicates debt."""
