"""A file without its layout, in which an admission can be found again after a reformatting."""

import re
import string
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from satdlint.findings import Debt

_MIN_DISTINCTIVE_LENGTH = 25
"""Shorter texts, such as "TODO fix", occur at many unrelated offsets."""
_IGNORED_BYTES = (string.punctuation + string.whitespace).replace("\n", "").encode()
# What differs between Javadoc and Markdown comments. Each opens with a fixed character, which
# makes these searches several times quicker than one.
_MARKUP = (
    re.compile(rb"</?(?:p|b|i|em|strong|code|tt|pre|br|ul|ol|li|h\d|a(?: [^>\n]{0,300})?) ?/?>"),
    re.compile(rb"\{@\w+"),
    re.compile(rb"\]\([^\s()]{0,300}\)"),
    re.compile(rb"&(?:lt|gt|amp|quot|nbsp);"),
)
# A formatter may spell out the package of a linked class.
_LINKS = (
    re.compile(r"\{@link(?=[^}\n.]{0,300}+\.)[^}\n]{0,300}"),
    re.compile(r"\[[a-z]\w*+\.[^]\n]{0,300}"),
)
_PACKAGE = re.compile(r"\b(?>[a-z]\w*+\.)++(?=[A-Z])")
# The bytes of context that must be equal before and after an anchor, strictest first.
_CONTEXT_LENGTHS = ((200, 200), (0, 200), (200, 0), (40, 40), (0, 60), (60, 0), (0, 20), (20, 0))


class TextAnchor(NamedTuple):
    """The first words of a debt, and their offset in a `FlatText`."""

    words: bytes
    offset: int


def _flatten_text(text: str) -> bytes:
    for link in _LINKS:
        text = link.sub(lambda match: _PACKAGE.sub("", match[0]), text)
    data = text.removeprefix("\ufeff").lower().encode(errors="replace")
    for markup in _MARKUP:
        data = markup.sub(b"", data)
    return data.translate(None, _IGNORED_BYTES)


class FlatText:
    """Only the letters and digits of a text, in lower case."""

    def __init__(self, text: str) -> None:
        self._with_line_ends = _flatten_text(text)
        self.data = self._with_line_ends.replace(b"\n", b"")

    @cached_property
    def lines(self) -> list[bytes]:
        return self._with_line_ends.split(b"\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate(map(len, self.lines), initial=0))

    def get_line_number(self, anchor: TextAnchor) -> int:
        return min(bisect_right(self._line_starts, anchor.offset), len(self.lines))

    def create_anchor(self, debt: Debt, lines: list[str]) -> TextAnchor:
        """Anchor `debt` by its first line, extended if short. `lines` are the raw source lines."""

        def get_offset(line: int, column: int) -> int:
            return self._line_starts[line - 1] + len(_flatten_text(lines[line - 1][: column - 1]))

        start, end = get_offset(debt.line, debt.column), get_offset(debt.end_line, debt.end_column)
        if end <= start:
            # Symbols alone, such as `???`, are known by their line, or the last with letters.
            line = self.get_line_number(TextAnchor(b"", max(0, self._line_starts[debt.line] - 1)))
            return TextAnchor(self.lines[line - 1], self._line_starts[line - 1])
        end = min(end, max(self._line_starts[debt.line], start + _MIN_DISTINCTIVE_LENGTH))
        return TextAnchor(self.data[start:end], start)

    def map_anchors(
        self, old: FlatText, anchors: Collection[TextAnchor], may_move: bool
    ) -> dict[TextAnchor, TextAnchor]:
        """Map `anchors` one to one to their occurrences in the version `old`.

        With `may_move`, occurrences that their context does not distinguish are paired in order.
        """
        pairs = {}
        for words in {anchor.words for anchor in anchors}:
            for new, before in self._pair_occurrences(old, words, may_move).items():
                pairs[TextAnchor(words, new)] = TextAnchor(words, before)
        return {anchor: pairs[anchor] for anchor in anchors if anchor in pairs}

    def find_closest_anchors(self, anchors: Iterable[TextAnchor]) -> dict[TextAnchor, TextAnchor]:
        """Map each of `anchors` to the line most similar to its words, if any is similar."""
        return {
            anchor: TextAnchor(line, self._line_starts[self.lines.index(line)])
            for anchor in anchors
            for line in get_close_matches(anchor.words, self.lines, n=1, cutoff=0.5)
        }

    def compute_similarity(self, other: FlatText) -> float:
        """Return the fraction of the larger text's distinct lines that both texts contain."""
        own_lines, other_lines = set(self.lines), set(other.lines)
        return len(own_lines & other_lines) / max(len(own_lines), len(other_lines))

    def _pair_occurrences(self, old: FlatText, words: bytes, may_move: bool) -> dict[int, int]:
        new_offsets, old_offsets = self._find_occurrences(words), old._find_occurrences(words)
        if len(words) >= _MIN_DISTINCTIVE_LENGTH and len(new_offsets) == len(old_offsets) == 1:
            return {new_offsets[0]: old_offsets[0]}
        if not may_move and len(new_offsets) > len(old_offsets):
            return {}  # Only the commit that added a copy shows which occurrence that is.
        pairs: dict[int, int] = {}
        for before, after in (*_CONTEXT_LENGTHS, (0, 0)) if may_move else _CONTEXT_LENGTHS:
            if not (new_offsets and old_offsets):
                break
            offsets_by_context: dict[tuple[bytes, bool], deque[int]] = defaultdict(deque)
            for offset in old_offsets:
                context = old._get_context(TextAnchor(words, offset), before, after)
                offsets_by_context[context].append(offset)
            for offset in new_offsets:
                context = self._get_context(TextAnchor(words, offset), before, after)
                if candidates := offsets_by_context.get(context):
                    pairs[offset] = candidates.popleft()
            new_offsets = [offset for offset in new_offsets if offset not in pairs]
            old_offsets = sorted(*offsets for offsets in offsets_by_context.values())
        return pairs

    def _find_occurrences(self, words: bytes) -> list[int]:
        offsets = [self.data.find(words)]
        while offsets[-1] >= 0:
            offsets.append(self.data.find(words, offsets[-1] + 1))
        return offsets[:-1]

    def _get_context(self, anchor: TextAnchor, before: int, after: int) -> tuple[bytes, bool]:
        end = anchor.offset + len(anchor.words)
        # Without trailing context, a bare "TODO" must not match the prefix of a longer one.
        is_ambiguous = not after and len(anchor.words) < _MIN_DISTINCTIVE_LENGTH
        ends_line = (
            is_ambiguous and self._line_starts[bisect_right(self._line_starts, end) - 1] == end
        )
        return self.data[max(0, anchor.offset - before) : end + after], ends_line
