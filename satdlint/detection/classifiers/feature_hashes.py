"""Tokenizes many texts at once with NumPy, and looks up linear weights by feature hash.

The hashes stand for the features of `extract_features`; no word or n-gram becomes a `str`.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from satdlint.detection.classifiers.features import CANONICAL_WORDS, CASE_FOLD_TABLE, STEM_LENGTH

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]

_PREFIX_LENGTH = 8
"""Longer words have the same hash if they have the same prefix and length."""
_SEPARATOR = "\x1e"
# A question mark is a word, so it is padded on both sides. No UTF-8 character starts with 0x80.
_QUESTION_MARK = b"\x80?\x80"
_DELIMITERS = f"{_SEPARATOR}.@".encode()
_FOLD_TABLE = bytes(
    byte in _DELIMITERS if folded == ord(" ") else folded
    for byte, folded in enumerate(CASE_FOLD_TABLE)
)
"""Folds case, and maps a delimiter to 1 and any other non-word byte to 0."""
_PREFIX_MASKS = np.array([256**length - 1 for length in range(_PREFIX_LENGTH + 1)], np.uint64)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_LENGTH_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_STEM_MULTIPLIER = np.uint64(0xC2B2AE3D27 * 256 ** (_PREFIX_LENGTH - STEM_LENGTH))
"""Its zero bytes shift the letters after the stem out of the product."""
_CANONICAL_SLOT_BITS = 10
_WEIGHT_SLOT_BITS = 19
_BOUNDARY_WORD = "_end_"
"""Replaces `^` and `$`."""
_STEM = rf"\w{{{STEM_LENGTH}}}\*"
_POSITIVE_FEATURE = re.compile(rf"(?a){_STEM}|(?>\w++|[?^$])(?> (?>\w++|[?^$])){{0,2}}")
_SHORT_WORD = rf"(?>[a-z0-9_]{{1,{_PREFIX_LENGTH}}}|\?)"
_NEGATIVE_FEATURE = re.compile(rf"(?a){_STEM}|{_SHORT_WORD}(?> {_SHORT_WORD}){{0,2}}")
"""A negative weight is used only if its words are short enough to have unambiguous hashes."""


def hash_phrase(prefix_hashes: Hashes, last_word_hashes: Hashes) -> Hashes:
    return prefix_hashes * _MULTIPLIER + last_word_hashes


def _get_slots(hashes: Hashes, bits: int = _WEIGHT_SLOT_BITS) -> Integers:
    """Return the index of each hash in a table of `2**bits` slots."""
    return (hashes >> np.uint64(64 - bits)).view(np.int64)


def _build_canonical_table() -> Hashes:
    """Return two rows, which hold each key of `CANONICAL_WORDS` and its value at the key's slot."""
    prefixes = np.array([*CANONICAL_WORDS.items()], "S8").view("<u8")
    table = np.zeros((2, 2**_CANONICAL_SLOT_BITS), np.uint64)
    table[:, _get_slots(prefixes[:, 0] * _MULTIPLIER, _CANONICAL_SLOT_BITS)] = prefixes.T
    return table


_CANONICAL_KEYS, _CANONICAL_VALUES = _build_canonical_table()


class WordBatch:
    """The canonical ASCII words of `texts`. A position is an index into `bytes`."""

    def __init__(self, texts: Sequence[str]) -> None:
        if _SEPARATOR in "".join(texts):
            texts = [text.replace(_SEPARATOR, "\0") for text in texts]
        joined = _SEPARATOR.join(["", *texts, ""])
        data = joined.encode(errors="surrogatepass").replace(b"?", _QUESTION_MARK) + bytes(8)
        self.bytes = np.frombuffer(data, np.uint8)
        folded = np.frombuffer(data.translate(_FOLD_TABLE), np.uint8)
        self.word_mask = folded > 1
        self._delimiters = np.flatnonzero(folded == 1)
        self.separators = self.find_delimiter(_SEPARATOR)
        """The position before each text, and the one after the last text."""
        edges = np.flatnonzero(self.word_mask[1:] != self.word_mask[:-1])
        self.starts, self.lengths = edges[::2] + 1, edges[1::2] - edges[::2]
        windows: Hashes = np.ndarray(len(folded) - 7, "<u8", folded, strides=(1,))
        self.prefixes = windows[self.starts] & _PREFIX_MASKS.take(self.lengths, mode="clip")
        """The first eight bytes of each word, as one integer."""
        slots = _get_slots(self.prefixes * _MULTIPLIER, _CANONICAL_SLOT_BITS)
        contractions = np.flatnonzero(_CANONICAL_KEYS.take(slots) == self.prefixes)
        self.prefixes[contractions] = _CANONICAL_VALUES[slots[contractions]]
        lengths = np.maximum(self.lengths, _PREFIX_LENGTH).view(np.uint64)
        self.hashes = hash_phrase(self.prefixes, lengths * _LENGTH_MULTIPLIER)

    def find_delimiter(self, delimiter: str) -> Integers:
        """Return the positions of `delimiter`, which must be in `_DELIMITERS`."""
        return self._delimiters.compress(self.bytes[self._delimiters] == ord(delimiter))

    def compute_feature_hashes(self) -> list[Hashes]:
        """Return four rows: the stem, word, bigram and trigram that end at each word."""
        rows = [self.prefixes * _STEM_MULTIPLIER, self.hashes]
        for _ in ("bigram", "trigram"):
            rows.append(self.hashes.copy())
            rows[-1][1:] += rows[-2][:-1] * _MULTIPLIER
        return rows

    def find_texts_with_prefixes(self, prefixes: Sequence[str]) -> list[int]:
        """Return the index of the text of each word whose first three letters are in `prefixes`."""
        letters = self.prefixes.astype(np.uint32) & 0xFFFFFF
        mask = np.zeros(len(letters), bool)
        for prefix in prefixes:
            mask |= letters == int.from_bytes(prefix.encode(), "little")
        return list(self.get_text_indexes(self.starts[mask]).tolist())

    def get_text_indexes(self, positions: Integers) -> Integers:
        """Return the index of the text at each position. A separator ends the text before it."""
        return self.separators.searchsorted(positions) - 1

    def get_text_offsets(self, positions: Integers, text_indexes: Integers) -> Integers:
        """Convert byte `positions` to character offsets in their texts."""
        count_extra_bytes = np.flatnonzero(self.bytes.view(np.int8) < -0x40).searchsorted
        starts = self.separators[text_indexes] + 1
        return positions - count_extra_bytes(positions) - starts + count_extra_bytes(starts)


class WeightTable:
    """No lookup returns less than the true weight. A gain is a weight, or 0 if that is negative."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        usable = {
            name: weight
            for name, weight in weights.items()
            if (_POSITIVE_FEATURE if weight > 0 else _NEGATIVE_FEATURE).fullmatch(name)
        }
        self.boundary_hash = WordBatch([_BOUNDARY_WORD]).hashes
        names = WordBatch(
            [n.replace("^", _BOUNDARY_WORD).replace("$", _BOUNDARY_WORD) for n in usable]
        )
        bounds = names.starts.searchsorted(names.separators)
        is_stem = names.bytes[names.separators[1:] - 1] == ord("*")
        rows = np.where(is_stem, 0, np.diff(bounds))
        hashes = np.array(names.compute_feature_hashes())[rows, bounds[1:] - 1]
        self._hashes, entries = np.unique(hashes, return_inverse=True)
        self.weights = np.bincount(entries, list(usable.values()))
        slots, slot_indexes = np.unique(_get_slots(self._hashes), return_inverse=True)
        self._entries = np.full(2**_WEIGHT_SLOT_BITS, -1, np.min_scalar_type(-len(usable) - 1))
        self._entries[slots[slot_indexes]] = np.arange(len(slot_indexes))
        gains = np.bincount(slot_indexes, self.weights.clip(min=0))
        self.quantization_step = float(gains.max(initial=1)) / 254
        self._quantized_gains = np.zeros(2**_WEIGHT_SLOT_BITS, np.uint8)
        self._quantized_gains[slots] = np.ceil(gains / self.quantization_step)

    def get_quantized_gains(self, features: Hashes) -> NDArray[np.uint16]:
        """Return gains in steps, rounded up. 1% of unknown features collide with a known one."""
        return self._quantized_gains.take(_get_slots(features)).astype(np.uint16)

    def find_features(self, features: Hashes) -> tuple[Integers, Integers]:
        """Return, for the `features` that have a weight, their indexes there and in `weights`."""
        slot_entries = self._entries.take(_get_slots(features))
        indexes = np.flatnonzero(slot_entries >= 0)
        entries, hashes = slot_entries[indexes].astype(np.int64), features[indexes]
        # A slot stores one entry, so a collision falls back to binary search.
        collisions = np.flatnonzero(self._hashes[entries] != hashes)
        entries[collisions] = self._hashes[:-1].searchsorted(hashes[collisions])
        is_match = self._hashes[entries] == hashes
        return indexes[is_match], entries[is_match]

    def get_gains(self, features: Hashes) -> Floats:
        indexes, entries = self.find_features(features)
        gains = np.zeros(len(features))
        gains[indexes] = self.weights[entries].clip(min=0)
        return gains
