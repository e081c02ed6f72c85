"""Measures the similarity of two normalized debt texts."""

import re
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise
lazy from difflib import SequenceMatcher

from satdlint.findings import normalize_text
from satdlint.risk.changed_lines import measure_common_prefix

_FILLER_WORDS = """
    a an the this that these those it its we i you our us is are was be been being s t d ll re to
    of in on at for from by with as into and or but so if when once then than there here will
    would can could should must may might do does has have just also really very please maybe
    probably perhaps some any all p br ol ul li
"""
# Words common to most debts and to IDE templates, which do not distinguish debts.
_GENERIC_WORDS = """
    todo fixme xxx hack hacky ugly dirty workaround temporary temp fix fixed implement
    implementation implemented unimplemented add remove delete handle handling check use make need
    needs needed support supported update change improve refactor rewrite clean cleanup up finish
    complete review test tests doc docs document documentation javadoc comment description me not
    no yet now later something better properly more code method function class type file
    exception error auto generated stub catch block constructor body created template templates
    settings your insert put write fill after before until due since
    january february march april june july august september october november december
"""
_FILLER = frozenset(_FILLER_WORDS.split())
_MAX_COMPARED_WORDS = 200
_WORD_CACHE_SIZE = 16_384


@lru_cache(_WORD_CACHE_SIZE)
def _stem_word(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word)


_GENERIC_STEMS = frozenset(map(_stem_word, _GENERIC_WORDS.split()))


class SimilarityLevel(IntEnum):
    NONE = 0
    LOOSE = 1
    """On the same topic."""
    CLOSE = 2
    """Lightly reworded, shortened or continued."""
    NEARLY_EQUAL = 3
    """Equal except for filler words, suffixes, typos and a few added or removed words."""
    EQUAL = 4


class TokenizedText:
    """A debt's text without `labels`: its tag, ticket and owner."""

    def __init__(self, text: str, *labels: str | None) -> None:
        text = f" {text} "
        for label in filter(None, labels):
            text = text.replace(f" {normalize_text(label)} ", " ", 1)
        self.words = text.split()[:_MAX_COMPARED_WORDS]
        self.text = " ".join(self.words)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(_stem_word(word) for word in self.words if word not in _FILLER)

    @cached_property
    def topic_stems(self) -> frozenset[str]:
        """Numbers are left out: a date or a version changes while the debt stays."""
        return frozenset(stem for stem in self.stems - _GENERIC_STEMS if not stem.isdigit())

    @cached_property
    def trigrams(self) -> frozenset[str]:
        padded = f" {self.text[:1000]} "
        return frozenset(padded[start : start + 3] for start in range(len(padded) - 2))

    @property
    def is_distinctive(self) -> bool:
        """`handle the timeout` is; `fix this` and `auto-generated catch block` are not."""
        return not self.stems <= _GENERIC_STEMS and (len(self.stems) > 1 or len(self.text) > 7)

    def compute_similarity(self, other: TokenizedText) -> float:
        """Return Dice's coefficient of the two texts' character trigrams."""
        total = len(self.trigrams) + len(other.trigrams)
        return 2 * len(self.trigrams & other.trigrams) / total if total else 1

    def get_similarity_level(self, new: TokenizedText) -> SimilarityLevel:
        if self.text.replace(" ", "") == new.text.replace(" ", ""):
            return SimilarityLevel.EQUAL
        shared_count, min_size, max_size = _measure_overlap(self.stems, new.stems)
        similarity = self.compute_similarity(new)
        if (
            shared_count >= (0.6 if shared_count == min_size else 0.85) * max_size
            and similarity >= 0.6
        ):
            return SimilarityLevel.NEARLY_EQUAL
        shorter, longer = sorted((self.text, new.text), key=len)
        shared_count, min_size, max_size = _measure_overlap(self.topic_stems, new.topic_stems)
        # Chinese and Japanese have no words to count.
        is_close = (
            similarity >= 0.65 if not longer.isascii() else shared_count >= 0.6 * max_size > 0
        )
        if is_close or (shorter and f" {shorter} " in f" {longer} "):
            return SimilarityLevel.CLOSE
        keeps_its_words = not new.topic_stems or self.stems <= new.stems
        is_loose = shared_count >= 0.5 * min_size if min_size else keeps_its_words
        return SimilarityLevel.LOOSE if is_loose or similarity >= 0.65 else SimilarityLevel.NONE


def _measure_overlap(first: frozenset[str], second: frozenset[str]) -> tuple[int, int, int]:
    """Return the shared word count, including typos, and the smaller and the larger set size."""
    rest = second - first
    typos = sum(any(_is_typo(word, other) for other in rest) for word in first - second)
    min_size, max_size = sorted((len(first), len(second)))
    return min(min_size, len(first & second) + typos), min_size, max_size


@lru_cache(_WORD_CACHE_SIZE)
def _is_typo(word: str, other: str) -> bool:
    if word[:2] != other[:2] or not 4 < len(word) < 30 or not (word + other).isalpha():
        return False
    return SequenceMatcher(None, word, other).ratio() >= 0.8


def find_added_phrases(old: str, raw_text: str) -> list[str]:
    """Return the phrases that `raw_text` adds to `old`, excluding rewordings.

    For `cache the result` and `Cache the result. It is broken.`, that is `It is broken.`
    """
    words = list(re.finditer(r"\w+", raw_text))
    before, after = old.split(), [word[0].casefold() for word in words]
    starts = [*(word.start() for word in words), len(raw_text)]
    # `SequenceMatcher` can take cubic time, so it gets a bounded window after the common prefix.
    prefix_length = measure_common_prefix(before, after)
    before, after = (
        side[prefix_length : prefix_length + _MAX_COMPARED_WORDS] for side in (before, after)
    )
    edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [
        raw_text[starts[prefix_length + start] : starts[prefix_length + end]].strip()
        for kind, old_start, old_end, start, end in edits
        if (end - start) - (old_end - old_start) >= 3
        or (kind == "insert" and (end - start > 1 or end == len(after)))
    ]


class UnflaggedText:
    """Comment text outside any finding, which may still contain a finding's words."""

    def __init__(self, text: str) -> None:
        words = text.split()
        self._words, self._pairs = set(words), set(pairwise(words))

    def contains_text(self, text: str, evidence: str = "") -> bool:
        """Whether this contains each word of `evidence`, and most of the bigrams of `text`."""
        words = text.split()
        if not self._words.issuperset(evidence.split()):
            return False
        pairs = set(pairwise(words))
        if not pairs:
            return bool(words) and words[0] in self._words
        return len(pairs & self._pairs) > 0.6 * len(pairs)
