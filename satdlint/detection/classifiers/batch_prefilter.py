"""Upper bounds on the linear score of thousands of comments at once, computed with NumPy.

A bound rejects no segment that the linear classifier would accept. `min_sum` is the minimum
score minus the bias, and must be positive.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby, islice
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from satdlint.detection.classifiers.feature_hashes import (
    Floats,
    Hashes,
    Integers,
    WeightTable,
    WordBatch,
    hash_phrase,
)
from satdlint.detection.classifiers.features import MAX_SENTENCE_WORDS, compute_length_scale
from satdlint.detection.segments import FULL_SPAN, Spans

_CHUNK_CHARACTERS = 250_000
_MAX_SPANS_PER_TEXT = 200
_ROUNDING_TOLERANCE = 1e-4
_KEY_MULTIPLIER = 40_499


class BatchPrefilter:
    def __init__(self, weights: Mapping[str, float]) -> None:
        self._table = WeightTable(weights)
        self._is_ascii = "".join(weights).isascii()
        # Freeing a large block raises glibc's mmap threshold. Otherwise each chunk's arrays are
        # unmapped, and the page faults of the next chunk take as long as its computation.
        np.empty(2**24, np.uint8)

    def find_candidate_spans(
        self, texts: Sequence[str], is_documentation: bool, min_sum: float, prefixes: Sequence[str]
    ) -> dict[int, Spans]:
        """Map indexes of `texts` to the spans that may reach `min_sum`, or `FULL_SPAN` if unknown.

        A text with a word that starts with one of `prefixes` is listed even if it has no span.
        """
        unsupported = {}
        if not self._is_ascii or max(map(len, texts)) > _CHUNK_CHARACTERS:
            unsupported = {i: FULL_SPAN for i, text in enumerate(texts) if not self._supports(text)}
            texts = ["" if index in unsupported else text for index, text in enumerate(texts)]
        candidates: dict[int, Spans] = {}
        find_spans = self._find_sentences if is_documentation else self._find_segment_ends
        for first, stop in _split_chunks(texts):
            words = WordBatch(texts[first:stop])
            if not len(words.starts):
                continue
            candidates |= {first + index: [] for index in words.find_texts_with_prefixes(prefixes)}
            positions = np.array(find_spans(words, min_sum))
            text_indexes = words.get_text_indexes(positions[1])
            offsets = words.get_text_offsets(positions, text_indexes).tolist()
            rows = zip(text_indexes.tolist(), *offsets, strict=True)
            for index, group in groupby(rows, itemgetter(0)):
                spans = [row[1:] for row in islice(group, _MAX_SPANS_PER_TEXT + 1)]
                candidates[first + index] = FULL_SPAN if len(spans) > _MAX_SPANS_PER_TEXT else spans
        return candidates | unsupported

    def _supports(self, text: str) -> bool:
        return len(text) <= _CHUNK_CHARACTERS and (self._is_ascii or text.isascii())

    def _find_segment_ends(self, words: WordBatch, min_sum: float) -> tuple[Integers, Integers]:
        """Return the span of the first letter of each word that may end a passing segment.

        Segments are not known yet, so every run of fragments in a block counts as one.
        """
        firsts, lasts, blocks = _split_fragments(words)
        sizes = lasts - firsts + 1
        # A run of n words needs a sum of `min_sum / scale(n)`. That curve is concave, so it lies
        # above its chord, and the best run relative to a line follows from prefix sums.
        block_sizes = np.bincount(blocks, sizes)[blocks]
        penalties = sizes * min_sum * (1 / compute_length_scale(block_sizes) - 1) / block_sizes
        gains = self._sum_fragment_weights(words, firsts, lasts, blocks) - penalties
        sums = gains.cumsum()
        start_gains, end_gains = self._get_boundary_gains(
            self._table.get_gains, words, firsts, lasts
        )
        start_gains -= sums - gains
        # With this offset for each block, no run gains by starting in an earlier block.
        offsets = blocks * np.ptp(start_gains)
        best_sums = np.maximum.accumulate(start_gains + offsets) - offsets + sums + end_gains
        positions = words.starts[lasts[best_sums >= min_sum - _ROUNDING_TOLERANCE]]
        return positions, positions + 1

    def _sum_fragment_weights(
        self, words: WordBatch, firsts: Integers, lasts: Integers, blocks: Integers
    ) -> Floats:
        """Count every positive weight, and a negative one once per block if within one fragment."""
        indexes, entries = self._table.find_features(np.concatenate(words.compute_feature_hashes()))
        rows, last_words = np.divmod(indexes, len(words.starts))
        fragments = np.arange(len(firsts)).repeat(lasts - firsts + 1)[last_words]
        is_within = last_words - (rows - 1) >= firsts[fragments]
        # Of the features with the same key, the last write wins. That is faster than sorting.
        keys = (blocks[fragments] * _KEY_MULTIPLIER + entries) & 0xFFFF
        numbers = np.arange(len(entries))
        last_numbers = np.empty(2**16, np.int64)
        last_numbers[keys] = numbers
        weights = self._table.weights[entries]
        is_counted = (weights > 0) | (is_within & (last_numbers[keys] == numbers))
        return np.asarray(np.bincount(fragments, weights * is_counted, len(firsts)), float)

    def _find_sentences(self, words: WordBatch, min_sum: float) -> tuple[Integers, Integers]:
        """Return each of `find_approximate_sentence_spans` that may pass, as byte positions."""
        table, dots, ats = self._table, words.find_delimiter("."), words.find_delimiter("@")
        full_stops, tags = dots[~words.word_mask[dots + 1]], ats[words.bytes[ats - 1] == ord(" ")]
        delimiters = np.sort(np.concatenate([words.separators, full_stops, tags]))
        bounds = words.starts.searchsorted(delimiters)
        sentences = np.flatnonzero(bounds[1:] > bounds[:-1])
        firsts, lasts = bounds[sentences], bounds[sentences + 1] - 1
        scales = compute_length_scale(np.minimum(lasts - firsts + 1, MAX_SENTENCE_WORDS))
        min_sums = (min_sum - _ROUNDING_TOLERANCE) / scales
        features = words.compute_feature_hashes()
        # The gains alone, repeats included, reject most sentences. The rest get negative weights.
        gains = np.asarray(sum(map(table.get_quantized_gains, features)), np.int64)
        boundary_gains = self._get_boundary_gains(table.get_quantized_gains, words, firsts, lasts)
        steps = np.add.reduceat(gains, firsts) + sum(boundary_gains)
        passed = np.flatnonzero(steps * table.quantization_step >= min_sums)
        firsts, lasts = firsts[passed], lasts[passed]
        sums = self._sum_distinct_weights(features, firsts, lasts - firsts + 1)
        sums += sum(self._get_boundary_gains(table.get_gains, words, firsts, lasts))
        sentences = sentences[passed[sums >= min_sums[passed]]]
        return delimiters[sentences] + 1, delimiters[sentences + 1]

    def _sum_distinct_weights(
        self, features: list[Hashes], firsts: Integers, sizes: Integers
    ) -> Floats:
        """Return the sum of the weights of the distinct features of each run of words."""
        table, runs = self._table, np.arange(len(firsts)).repeat(sizes)
        words = np.arange(len(runs)) + (firsts + sizes - sizes.cumsum())[runs]
        indexes, entries = table.find_features(np.concatenate([row[words] for row in features]))
        # An n-gram may span a delimiter or a non-ASCII word, so its negative weight is ignored.
        is_counted = (table.weights[entries] > 0) | (indexes < 2 * len(words))
        keys = np.sort((runs.take(indexes, mode="wrap") << 32 | entries)[is_counted])
        keys = keys[np.diff(keys, prepend=-1) > 0]
        weights = table.weights[keys & 0xFFFFFFFF]
        return np.asarray(np.bincount(keys >> 32, weights, len(firsts)), float)

    def _get_boundary_gains(
        self,
        get_gains: Callable[[Hashes], NDArray[np.uint16] | Floats],
        words: WordBatch,
        firsts: Integers,
        lasts: Integers,
    ) -> tuple[Floats, Floats]:
        """For each run `a b … y z`, return the gains of `^ a` and `^ a b`; of `z $` and `y z $`."""
        boundary, hashes = self._table.boundary_hash, words.hashes
        first_bigrams = hash_phrase(boundary, hashes[firsts])
        features = [
            first_bigrams,
            hash_phrase(first_bigrams, hashes.take(firsts + 1, mode="clip")),
            hash_phrase(first_bigrams, boundary),
            hash_phrase(hashes[lasts], boundary),
            hash_phrase(hash_phrase(hashes[lasts - 1], hashes[lasts]), boundary),
        ]
        gains = get_gains(np.concatenate(features)).reshape(len(features), -1).astype(float)
        return gains[0] + np.maximum(gains[1], gains[2]), gains[3] + gains[4]


def _split_fragments(words: WordBatch) -> tuple[Integers, Integers, Integers]:
    """Return the first word, last word and block number of each fragment.

    No segment boundary lies within a fragment, and each segment lies within one block.
    "Slow, but right. Keep it" has three fragments in two blocks.
    """
    # A segment never starts at a lower-case word that follows another word and one space.
    before, initials = words.starts - 1, words.bytes[words.starts]
    may_start = (words.bytes[before] != ord(" ")) | ~words.word_mask[before - 1]
    may_start |= (initials >= ord("A")) & (initials <= ord("Z"))
    firsts = np.flatnonzero(may_start)
    lasts = np.append(firsts[1:], len(words.starts)) - 1
    # It ends at a full stop, unless that may belong to "e.g." or "etc."
    after = words.starts[lasts] + words.lengths[lasts]
    ends_block = (words.bytes[after] == ord(".")) & (words.lengths[lasts] > len("etc"))
    ends_block &= (words.bytes[after + 1] == ord(" ")) | (words.bytes[after + 1] == ord("\n"))
    return firsts, lasts, words.get_text_indexes(after) + ends_block.cumsum() - ends_block


def _split_chunks(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield index ranges of `texts` with about `_CHUNK_CHARACTERS` characters each."""
    ends = list(accumulate(map(len, texts)))
    first = 0
    while first < len(texts):
        stop = bisect_left(ends, ends[first] + _CHUNK_CHARACTERS)
        yield first, stop
        first = stop
