"""Matches the code lines of two versions of a file, ignoring comments, layout and order."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count

from satdlint.risk.changed_lines import measure_common_prefix
from satdlint.risk.code_lines import strip_comments
from satdlint.syntax.base import LanguageSpec

_LAYOUT_CHARACTERS = str.maketrans("", "", " \t\f{;")


class CodeLines:
    """The lines that hold code. An index refers to all three of `numbers`, `texts` and `keys`."""

    def __init__(self, lines: Sequence[str]) -> None:
        keys = "\n".join(lines).translate(_LAYOUT_CHARACTERS).split("\n")
        self.numbers = list(compress(count(1), keys))
        self.texts = list(compress(lines, keys))
        self.keys = list(filter(None, keys))
        """The text without white space, opening braces and semicolons."""

    @cached_property
    def unique_indexes(self) -> dict[str, int | None]:
        """The index of each key, or None for a key that occurs more than once."""
        indexes: dict[str, int | None] = {}
        for index, key in enumerate(self.keys):
            indexes[key] = None if key in indexes else index
        return indexes


def match_lines(old: CodeLines, new: CodeLines) -> dict[int, int]:
    """Return the index in `new` of each line of `old` that it still has, in linear time.

    Heckel's algorithm (1978): a line that is unique in both versions is a match, and a match
    extends to equal neighbours. The start and the end of the file count as matches.
    """
    matches = {
        index: new_index
        for key, index in old.unique_indexes.items()
        if index is not None and (new_index := new.unique_indexes.get(key)) is not None
    }
    matched_in_new = set(matches.values())
    for step, edge in ((1, (-1, -1)), (-1, (len(old.keys), len(new.keys)))):
        for index, new_index in [edge, *matches.items()]:
            while (
                0 <= (index := index + step) < len(old.keys)
                and 0 <= (new_index := new_index + step) < len(new.keys)
                and index not in matches
                and new_index not in matched_in_new
                and old.keys[index] == new.keys[new_index]
            ):
                matches[index] = new_index
                matched_in_new.add(new_index)
    return matches


class LineDiff:
    """`removed` and `added` are indexes of the lines of `old` and `new` that have no match."""

    def __init__(self, old_text: str, new_text: str, language: LanguageSpec) -> None:
        self.old, self.new = (
            CodeLines(strip_comments(text, language).split("\n")) for text in (old_text, new_text)
        )
        old_keys, new_keys = self.old.keys, self.new.keys
        # Most edits are local, so the common prefix and suffix are matched without a search.
        start = measure_common_prefix(old_keys, new_keys)
        suffix_size = measure_common_prefix(old_keys[start:][::-1], new_keys[start:][::-1])
        old_end, new_end = len(old_keys) - suffix_size, len(new_keys) - suffix_size
        middle = match_lines(
            CodeLines(self.old.texts[start:old_end]), CodeLines(self.new.texts[start:new_end])
        )
        self.matches = {
            **dict(enumerate(range(start))),
            **{start + index: start + new_index for index, new_index in middle.items()},
            **dict(enumerate(range(new_end, len(new_keys)), old_end)),
        }
        self.removed = [index for index in range(start, old_end) if index not in self.matches]
        matched_in_new = set(middle.values())
        self.added = [start + i for i in range(new_end - start) if i not in matched_in_new]
        self.removed_texts = [self.old.texts[index] for index in self.removed]
        self.added_texts = [self.new.texts[index] for index in self.added]

    def find_new_index(self, old_index: int) -> int:
        """Return the index in `new` that follows the last match before `old_index`."""
        earlier = (self.matches.get(index) for index in reversed(range(old_index)))
        return next((index + 1 for index in earlier if index is not None), 0)
