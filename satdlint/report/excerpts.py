"""The source that the report shows for a debt: its whole comment, and the code around that."""

from bisect import bisect_left, bisect_right

from satdlint.findings import Debt, ExcerptLine
from satdlint.formatters.messages import truncate_text
from satdlint.syntax.document import Document

_LINES_BEFORE = 2
_LINES_AFTER = 4
_MAX_COMMENT_LINES = 40
"""On each side of the admission."""
_MAX_EXCERPT_LINES = 300
_MAX_LINE_LENGTH = 2000


class ExcerptBuilder:
    def __init__(self, document: Document) -> None:
        self._lines = document.source.lines
        get_position, comments = document.source.get_position, document.raw_comments
        self._first_lines = [get_position(each.start)[0] for each in comments]
        self._last_lines = [get_position(each.start + len(each.text))[0] for each in comments]

    def build_excerpt(self, debt: Debt) -> list[ExcerptLine]:
        first, last = debt.line, debt.end_line
        # The comments that share a line with the debt.
        start, end = bisect_left(self._last_lines, first), bisect_right(self._first_lines, last)
        for index in range(start, end):
            first = min(first, max(self._first_lines[index], debt.line - _MAX_COMMENT_LINES))
            last = max(last, min(self._last_lines[index], debt.end_line + _MAX_COMMENT_LINES))
        first, last = max(1, first - _LINES_BEFORE), min(last + _LINES_AFTER, len(self._lines))
        numbers = range(first, last + 1)[:_MAX_EXCERPT_LINES]
        highlighted = {line.line_number: line for line in debt.excerpt}
        return [self._build_line(number, highlighted.get(number)) for number in numbers]

    def _build_line(self, number: int, highlighted: ExcerptLine | None) -> ExcerptLine:
        line = self._lines[number - 1]
        if len(line) > _MAX_LINE_LENGTH:
            return highlighted or ExcerptLine(number, truncate_text(line, _MAX_LINE_LENGTH))
        if highlighted is None:
            return ExcerptLine(number, line.rstrip())
        # A check shows only a part of a long line, and its spans are relative to that part.
        shift = line.find(highlighted.text)
        spans = [(start + shift, end + shift) for start, end in highlighted.highlight_spans]
        return ExcerptLine(number, line.rstrip(), spans)
