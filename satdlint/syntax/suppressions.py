"""Parses the directives `satdlint: ignore` and `satdlint: ignore-file`."""

import re
from collections.abc import Sequence

from satdlint.syntax.base import Comment

_DIRECTIVE = r"(?i)\b(?a:satdlint)[ \t]*:[ \t]*ignore(-file)?(?![\w-])"


def may_have_directive(comments: Sequence[str]) -> bool:
    # Few comments contain a colon, which is fast to search for.
    return "satdlint" in " ".join([text for text in comments if ":" in text]).lower()


class Suppressions:
    """The directives in one file's comments."""

    def __init__(self, comments: Sequence[Comment]) -> None:
        self.suppresses_file = False
        self.file_directive_offset = 0
        """The offset of the first `ignore-file`, if `suppresses_file`."""
        self._offsets: dict[int, list[int]] = {}
        self.comments = [self._extract_directives(comment) for comment in comments]
        """With the directives blanked, so that they affect no score."""

    def _extract_directives(self, comment: Comment) -> Comment:
        def record_directive(directive: re.Match[str]) -> str:
            offset = comment.start + directive.start()
            if directive[1] and not self.suppresses_file:
                self.suppresses_file, self.file_directive_offset = True, offset
            self._offsets.setdefault(comment.start, []).append(offset)
            return " " * len(directive[0])

        return comment._replace(text=re.sub(_DIRECTIVE, record_directive, comment.text))

    def has_directive(self, comment: Comment) -> bool:
        return comment.start in self._offsets

    def get_suppression_flags(
        self, comment: Comment, spans: Sequence[tuple[int, int]]
    ) -> list[bool]:
        """Return whether each of the debt `spans` in `comment` is suppressed.

        A directive inside a span, or after it on its last line, suppresses that span. Any other
        directive suppresses all of them.
        """
        start, text, _ = comment
        if start not in self._offsets or self.suppresses_file:
            return [self.suppresses_file] * len(spans)
        flags = [False] * len(spans)
        index = -1
        for offset in self._offsets[start]:
            while index + 1 < len(spans) and spans[index + 1][0] <= offset:
                index += 1
            if index < 0 or text.count("\n", spans[index][1] - start, offset - start):
                return [True] * len(spans)
            flags[index] = True
        return flags
