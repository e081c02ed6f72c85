"""Caches each comment's debt spans, so that after an edit only new comments are classified."""

from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b
lazy from typing import Any

from satdlint.detection.debt_span import DebtSpan
from satdlint.syntax.base import Comment

CommentCacheEntries = Mapping[str, Sequence[Sequence[Any]]]
"""`DebtSpan` rows with comment-relative offsets, keyed by a hash of the comment's text."""


class CommentCache:
    """`cached_entries` are the `entries` of an earlier run with the same detector and language."""

    def __init__(self, cached_entries: CommentCacheEntries) -> None:
        self._cached_entries = cached_entries
        self.entries: dict[str, Sequence[Sequence[Any]]] = {}

    def get_or_compute_spans(
        self, comment: Comment, find_spans: Callable[[Comment], list[DebtSpan]]
    ) -> list[DebtSpan]:
        """Return the cached spans of `comment`, or else the result of `find_spans`."""
        key = blake2b(comment.text.encode(errors="surrogatepass"), digest_size=10).hexdigest()
        rows = self._cached_entries.get(key)
        rows = self.entries[key] = find_spans(comment._replace(start=0)) if rows is None else rows
        return [_shift_span(DebtSpan._make(row), comment.start) for row in rows]


def _shift_span(span: DebtSpan, offset: int) -> DebtSpan:
    return span._replace(
        start=span.start + offset,
        end=span.end + offset,
        evidence=tuple(span.evidence),
        highlight_spans=tuple(
            (start + offset, end + offset) for start, end in span.highlight_spans
        ),
    )
