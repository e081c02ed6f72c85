"""The n-gram IDF dictionary (Shirakawa, Hara and Nishio, 2015), and feature vectors from it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from satdlint.detection.classifiers.forest import MAX_NGRAM_WORDS, NgramCounter
from satdlint.training.arrays import Integers, Mask

KEPT_FRACTION = 0.1
_BOUNDARY_TOKEN = 0


class Ngram(NamedTuple):
    phrase: str
    gtf: int
    """Occurrences in all documents."""
    df: int
    """Documents that contain the phrase."""
    sdf: int
    """Documents that contain all its words, each at least as often as the phrase does."""
    weight: float
    """The paper's "weight one": log(documents / sdf) * gtf."""


def build_dictionary(documents: Sequence[Sequence[str]]) -> list[Ngram]:
    """Return the n-grams with at least two distinct neighbours on each side, like Ngweight.

    A document is a list of words, and its boundary counts as one neighbour.
    """
    words = ["", *dict.fromkeys(word for document in documents for word in document)]
    word_ids = {word: word_id for word_id, word in enumerate(words)}
    tokens = [_BOUNDARY_TOKEN]
    for document in documents:
        tokens += map(word_ids.__getitem__, document)
        tokens.append(_BOUNDARY_TOKEN)
    document_ids = _build_occurrence_index(tokens)
    dictionary = []
    for start, length, gtf, df in _find_maximal_repeats(np.array(tokens, dtype=np.int64)):
        phrase = tokens[start : start + length]
        rarest, *others = sorted(map(document_ids.__getitem__, Counter(phrase).items()), key=len)
        sdf = len(rarest.intersection(*others))
        weight = math.log(len(documents) / sdf) * gtf
        dictionary.append(Ngram(" ".join(map(words.__getitem__, phrase)), gtf, df, sdf, weight))
    return dictionary


def select_top_phrases(dictionary: Sequence[Ngram], fraction: float = KEPT_FRACTION) -> list[str]:
    """Return the top `fraction` of the phrases in `dictionary`, by descending weight."""
    ranked = sorted(dictionary, key=lambda ngram: (-ngram.weight, ngram.phrase))
    return [ngram.phrase for ngram in ranked[: math.ceil(len(ranked) * fraction)]]


def build_count_matrix(counter: NgramCounter, documents: Iterable[Sequence[str]]) -> csr_matrix:
    """Return a row of phrase counts per document, in the dtype of scikit-learn's trees."""
    features: list[int] = []
    counts: list[int] = []
    row_starts = [0]
    for document in documents:
        row = counter.count_ngrams(document)
        features += row
        counts += row.values()
        row_starts.append(len(features))
    shape = (len(row_starts) - 1, len(counter.phrases))
    return csr_matrix((counts, features, row_starts), shape, np.float32).sorted_indices()


def _build_occurrence_index(tokens: list[int]) -> dict[tuple[int, int], set[int]]:
    """Map `(word id, n)` to the documents that contain the word at least n times."""
    document_ids = defaultdict(set)
    document = 0
    seen: dict[int, int] = {}
    for token in tokens:
        if token == _BOUNDARY_TOKEN:
            document += 1
            seen = {}
        else:
            occurrence = seen[token] = seen.get(token, 0) + 1
            document_ids[token, occurrence].add(document)
    return document_ids


def _find_maximal_repeats(tokens: Integers) -> Iterator[tuple[int, int, int, int]]:
    """Yield `(start, length, gtf, df)` for each maximal repeat, in order of length."""
    document_indexes = np.cumsum(tokens == _BOUNDARY_TOKEN)
    starts = np.flatnonzero(tokens != _BOUNDARY_TOKEN)
    keys = tokens[starts]
    for length in range(1, MAX_NGRAM_WORDS + 1):
        if not len(starts):
            return
        # A stable sort keeps each n-gram's occurrences in the order of their documents.
        order = np.argsort(keys, kind="stable")
        starts = starts[order]
        is_group_start = np.diff(keys[order], prepend=-1) != 0
        group_starts = np.flatnonzero(is_group_start)
        group = np.cumsum(is_group_start) - 1
        gtf = np.bincount(group)
        df = np.bincount(
            group[is_group_start | (np.diff(document_indexes[starts], prepend=0) != 0)]
        )
        following = tokens[starts + length]
        varies_left = _has_distinct_values(tokens[starts - 1], group_starts)
        kept = varies_left & _has_distinct_values(following, group_starts)
        for start, occurrences, document_count in np.c_[starts[group_starts], gtf, df][
            kept
        ].tolist():
            yield start, length, occurrences, document_count
        # An n-gram with a single left neighbour has no extension that is a maximal repeat.
        grows = varies_left[group] & (following != _BOUNDARY_TOKEN)
        starts = starts[grows]
        keys = group[grows] * len(tokens) + following[grows]


def _has_distinct_values(values: Integers, group_starts: Integers) -> Mask:
    """Whether each group of `values`, delimited by `group_starts`, has two distinct values."""
    return np.asarray(
        np.minimum.reduceat(values, group_starts) != np.maximum.reduceat(values, group_starts)
    )
