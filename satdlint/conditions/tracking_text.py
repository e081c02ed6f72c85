"""Selects the text in which a debt's ticket, due date and milestone are searched."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from satdlint.detection.quotations import mask_quotations
from satdlint.detection.segments import find_paragraph_spans, is_licence_header
from satdlint.syntax.base import Comment


def iter_tracking_texts(comment: Comment, spans: Sequence[tuple[int, int]]) -> Iterator[str]:
    """Yield, for each of `spans`, its text and the rest of its paragraph in `comment`.

    "Ugly workaround. See PROJ-12" has a ticket, although the second sentence is not debt.
    Commented-out code ends a paragraph, and a licence header adds no text.
    """
    text = comment.body
    spans = [
        (span_start - comment.start, span_end - comment.start) for span_start, span_end in spans
    ]
    if is_licence_header(comment.text):
        yield from (" ".join(text[span_start:span_end].split()) for span_start, span_end in spans)
        return
    masked_text = comment.language.mask_commented_code(mask_quotations(text))
    starts, ends = zip(*find_paragraph_spans(masked_text), strict=True)
    for index, (span_start, span_end) in enumerate(spans):
        next_start = spans[index + 1][0] if index + 1 < len(spans) else len(text)
        end = max(span_end, min(ends[bisect_right(starts, span_end) - 1], next_start))
        start = starts[bisect_right(starts, span_start) - 1] if index == 0 else span_start
        tracking_text = f"{text[span_start:end]} | {text[start:span_start]}"
        yield " ".join(tracking_text.split())
