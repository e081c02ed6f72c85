"""Finds explicit tags such as TODO. The rules are imported only for a comment that may have one."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from satdlint.syntax.base import Comment
lazy from satdlint.detection.tag_rules import Tag, parse_tag

_BUILT_IN_TAGS = ("TODO", "FIXME", "XXX", "HACK")
# An ordinary word, so it is a tag only in upper case and at the start of a note.
_BUG = "BUG"
TAG_PREFIXES = ("tod", "do", "fix", "xxx", "hac", "bug")
"""Every built-in tag has a word whose first three letters, in lower case, are one of these."""

# As two words these are ordinary English, so they need a colon and must start a sentence.
_TWO_WORD_TAG = r"(?:to[ -]do|fix[ -]me)(?=:)"
_TWO_WORD_TAG_END = r":(?:(?<=to[ -]do:)|(?<=fix[ -]me:))"
# Chinese and Japanese put no space around a tag, so their characters are not among these.
_LETTER = r"[0-9A-Za-z_$\xc0-\u052f]"


class TagFinder:
    def __init__(self, custom_tags: Sequence[str] = ()) -> None:
        names = (" ".join(tag.split()).strip("@:").upper() for tag in custom_tags)
        self._custom_tags = frozenset(filter(None, names)).difference(_BUILT_IN_TAGS)
        self.has_custom_tags = bool(self._custom_tags)
        self._custom_first_words = [name.split()[0].lower() for name in self._custom_tags]

    def may_have_tag(self, text: str) -> bool:
        """A fast prefilter with no false negatives, which runs on every comment."""
        lowered = text.lower()
        # Searching for one character is far faster than for a word, so a rare one goes first.
        if (
            "todo" in lowered
            or ("x" in lowered and ("fixme" in lowered or "xxx" in lowered))
            or ("k" in lowered and "hack" in lowered)
            or (":" in lowered and bool(re.search(_TWO_WORD_TAG_END, lowered)))
            or ("G" in text and _BUG in text)
        ):
            return True
        return self.has_custom_tags and any(map(lowered.__contains__, self._custom_first_words))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        names = sorted({*_BUILT_IN_TAGS, *self._custom_tags}, key=len, reverse=True)
        patterns = (r"\s+".join(map(_build_word_pattern, name.split())) for name in names)
        tag = f"{'|'.join(patterns)}|(?ai:{_TWO_WORD_TAG})|{_BUG}"
        return re.compile(rf"(?<!{_LETTER})(?:{tag})(?=(?P<letter>{_LETTER})?)")

    def find_tags(self, text: str, comment: Comment) -> Iterator[Tag]:
        """Yield the tags in `text`, the body of `comment` with its quotations masked."""
        for match in self._pattern.finditer(text):
            is_custom = " ".join(match[0].upper().split()) in self._custom_tags
            if tag := parse_tag(match, comment, is_custom):
                yield tag


def _build_word_pattern(word: str) -> str:
    """Ignore case as `str.lower` does. Without the ASCII flag, `i` also matches U+0130."""
    return f"(?{'ai' if word.isascii() else 'i'}:{re.escape(word)})"
