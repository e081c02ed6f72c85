"""The words of a segment, and the features of the linear models."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
lazy from typing import Any

lazy from numpy.typing import NDArray

STEM_LENGTH = 5
MAX_SENTENCE_WORDS = 16
"""Caps the word count of an approximate sentence, which may consist of several real ones."""
_ASCII_WORD = r"[A-Za-z0-9_]+|\?"
# Chinese and Japanese have no spaces, so each of their characters is a word. This pattern takes
# over a millisecond to compile, so ASCII text does not use it.
_WORD = rf"{_ASCII_WORD}|[^\W\0-\x7f\u3040-\U0010ffff]+|\w"
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_?"
CASE_FOLD_TABLE = bytes(byte if byte in _WORD_BYTES else 32 for byte in bytes(range(256)).lower())
# Expands contractions, so that "doesn't work" and "does not work" have the same features.
CANONICAL_WORDS = {
    "t": "not",
    "doesn": "does",
    "don": "do",
    "isn": "is",
    "aren": "are",
    "wasn": "was",
    "didn": "did",
    "hasn": "has",
    "haven": "have",
    "won": "will",
    "shouldn": "should",
    "couldn": "could",
    "wouldn": "would",
    "ll": "will",
    "d": "would",
    "s": "is",
    "re": "are",
}
_FEATURE_WIDTHS = (1, 1, 2, 3)
"""The token count of a feature in each row of `_build_feature_rows`."""


def split_words(text: str) -> list[str]:
    """Return the lower-case words and the question marks of `text`."""
    if text.isascii():
        return text.encode().translate(CASE_FOLD_TABLE).decode().replace("?", " ? ").split()
    return [word.lower() for word in re.findall(_WORD, text)]


def find_word_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end offset of each of `split_words(text)`."""
    return [match.span() for match in re.finditer(_ASCII_WORD if text.isascii() else _WORD, text)]


def find_approximate_sentence_spans(documentation: str) -> Iterator[tuple[int, int]]:
    """Split at full stops and Javadoc tags, which is far faster than `split_segments`."""
    offsets = [match.start() for match in re.finditer(r"(?a)\.(?!\w)|@(?<= @)", documentation)]
    return ((start + 1, end) for start, end in pairwise([-1, *offsets, len(documentation)]))


def _build_feature_rows(words: Sequence[str]) -> list[list[str]]:
    """Define the features: words, stems (`imple*`), bigrams and trigrams, with `^` and `$` as ends.

    Entry `i` of each row starts at token `i`, where `^` is token 0. An empty entry is no feature.
    """
    canonical = list(map(CANONICAL_WORDS.get, words, words, strict=True))
    tokens = ["^", *canonical, "$"]
    return [
        ["", *canonical],
        [f"{word[:STEM_LENGTH]}*" if len(word) >= STEM_LENGTH else "" for word in tokens],
        list(map(" ".join, pairwise(tokens))),
        list(map(" ".join, zip(tokens, canonical, tokens[2:], strict=False))),
    ]


def extract_features(words: Sequence[str]) -> set[str]:
    features = {*row for row in _build_feature_rows(words)}
    features.remove("")
    return features


def locate_features(words: Sequence[str]) -> dict[str, range]:
    """Map each of `extract_features(words)` to the indexes in `words` of its first occurrence."""
    locations: dict[str, range] = {}
    for start, features in enumerate(zip_longest(*_build_feature_rows(words)), -1):
        for feature, width in zip(features, _FEATURE_WIDTHS, strict=True):
            if feature:
                locations.setdefault(feature, range(max(start, 0), min(start + width, len(words))))
    return locations


def compute_length_scale[Count: (float, NDArray[Any])](word_count: Count) -> Count:
    """Return the value of each feature: less in a long segment, where more occur by chance."""
    scale: Count = (8 / (word_count + 8)) ** 0.5
    return scale
