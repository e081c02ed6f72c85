"""Pairs old debts with new ones, by their location and their text.

The greater the distance between two debts, the more similar their texts must be. Each old debt
matches at most one new debt, so a second copy is new.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum
lazy from heapq import nlargest

from satdlint.matching.code_context import CONTEXT_WORD_COUNT, is_method_symbol
from satdlint.matching.entries import DebtEntry, find_misspelled_tag, is_worse
from satdlint.matching.similarity import (
    SimilarityLevel,
    TokenizedText,
)
from satdlint.risk.changed_lines import measure_common_prefix

# Bounds that keep the search for a match linear.
_MAX_NEIGHBORS = 6
_MAX_RARE_WORDS = 3
_MAX_ROUNDS = 5
_MAX_ROUND_COMPARISONS = 5_000
_MAX_UNLIMITED_ENTRIES = 100


class _Distance(IntEnum):
    SAME_LOCATION = 0
    """Between the same code, which may have moved."""
    LIKELY_SAME = 1
    """Beside code that was renamed or moved, and edited too."""
    SAME_METHOD = 2
    ELSEWHERE = 3


def _count_common_words(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the common prefix length. Equal lists count in full, even if truncated."""
    return CONTEXT_WORD_COUNT if first == second else measure_common_prefix(first, second)


def _measure_distance(old: DebtEntry, new: DebtEntry) -> tuple[_Distance, int]:
    """Return the distance between two entries, and the number of common context words.

    The number distinguishes a copy from its original.
    """
    old_context, new_context = old.context, new.context
    is_same_file = old.path == new.path
    if old_context is None or new_context is None:
        # A baseline stores no context, so symbols are compared. That of 0.1.0 has none.
        has_same_name = old.symbol is None or old.member_name == new.member_name
        may_be_renamed = is_same_file and (old.is_symbol_deleted or not old.is_code)
        is_near = has_same_name and (is_same_file or old.is_symbol_deleted)
        is_near = is_near or (may_be_renamed and old.text == new.text)
        return _Distance.LIKELY_SAME if is_near else _Distance.ELSEWHERE, old.symbol == new.symbol

    above, below = (
        _count_common_words(old_context.words_before, new_context.words_before),
        _count_common_words(old_context.words_after, new_context.words_after),
    )
    subject = (
        _count_common_words(old_context.subject_words, new_context.subject_words)
        if old_context.subject_words
        else 0
    )
    has_same_name = old.member_name == new.member_name
    name_changed = not (old_context.is_symbol_on_both_sides or new_context.is_symbol_on_both_sides)
    code_moved = not (old_context.is_code_on_both_sides or new_context.is_code_on_both_sides)
    if is_same_file and (old.symbol == new.symbol or (has_same_name and name_changed)):
        if above + below >= 2 or subject >= 2:
            return _Distance.SAME_LOCATION, above + below
        if is_method_symbol(new.symbol):
            return _Distance.SAME_METHOD, above + below
    if (is_same_file and min(above, below) >= 3) or (code_moved and subject >= 4):
        return _Distance.SAME_LOCATION, above + below
    shorter = min(len({*old_context.subject_words}), len({*new_context.subject_words}))
    shared = len({*old_context.subject_words} & {*new_context.subject_words})
    has_same_subject = subject >= min(2, shorter) > 0 or shared >= max(3, 0.7 * shorter)
    moved_with_code = code_moved and (
        has_same_subject or above >= 4 or (has_same_name and above > 0)
    )
    common = len(
        {*old_context.words_before, *old_context.words_after}
        & {*new_context.words_before, *new_context.words_after}
    )
    # The neighbouring methods may have been renamed too.
    masked_above = max(
        above, _count_common_words(old_context.masked_before, new_context.masked_before)
    )
    masked_below = max(
        below, _count_common_words(old_context.masked_after, new_context.masked_after)
    )
    was_renamed = is_same_file and (
        min(masked_above, masked_below) >= 3
        or (name_changed and (max(masked_above, masked_below) >= 3 or common > CONTEXT_WORD_COUNT))
    )
    is_translated = is_same_file and _get_suffix(old) != _get_suffix(new)
    is_near = moved_with_code or was_renamed or is_translated
    return _Distance.LIKELY_SAME if is_near else _Distance.ELSEWHERE, above + below


def _get_owner(entry: DebtEntry) -> str | None:
    """Return None when matching a baseline, which stores no owner; both texts then keep it."""
    return entry.debt.owner if entry.debt and entry.context else None


def _get_suffix(entry: DebtEntry) -> str:
    return entry.debt.path.rpartition(".")[2] if entry.debt else ""


class Pairing:
    """Pairs the entries on construction. `old` and `new` hold the unpaired ones, by index."""

    def __init__(self, old: Sequence[DebtEntry], new: Sequence[DebtEntry]) -> None:
        self.old, self.new = dict(enumerate(old)), dict(enumerate(new))
        self.pairs: list[tuple[int, int]] = []
        self._pair_unchanged_entries()
        self._tokenized = {
            id(entry): TokenizedText(entry.text, entry.tag, entry.ticket, _get_owner(entry))
            for entry in (*self.old.values(), *self.new.values())
        }
        for _ in range(_MAX_ROUNDS):
            if not self._pair_best_candidates():
                break

    def _add_pair(self, before: int, after: int) -> None:
        del self.old[before], self.new[after]
        self.pairs.append((before, after))

    def _pair_unchanged_entries(self) -> None:
        indexes_by_key = defaultdict(list)
        for before, entry in reversed(self.old.items()):
            indexes_by_key[entry.baseline_fields, entry.context].append(before)
        for after, entry in list(self.new.items()):
            if equals := indexes_by_key.get((entry.baseline_fields, entry.context)):
                self._add_pair(equals.pop(), after)

    def _pair_best_candidates(self) -> bool:
        ranked = [
            (rank, after, before)
            for before, after in self._iter_candidate_pairs()
            if (rank := self._rank_pair(self.old[before], self.new[after])) is not None
        ]
        # Candidates are limited, so a loose pair waits while most entries still find a close one.
        close = [(rank, after, before) for rank, after, before in ranked if not rank[1]]
        is_limited = len(self.new) > _MAX_UNLIMITED_ENTRIES
        if is_limited and 2 * len({after for _, after, _ in close}) > len(self.new):
            ranked = close
        for _, after, before in sorted(ranked):
            if before in self.old and after in self.new:
                self._add_pair(before, after)
        return bool(ranked)

    def _iter_candidate_pairs(self) -> Iterator[tuple[int, int]]:
        """Yield index pairs of entries that share a key; in a large group, at similar positions.

        In a large change, each new entry gets only the old ones that share its rarest keys.
        """
        stem_counts = Counter(
            w for e in self.old.values() for w in self._tokenized[id(e)].topic_stems
        )
        old_stems, new_stems = (
            {*self._tokenized[id(entry)].stems for entry in side.values()}
            for side in (self.old, self.new)
        )
        shared_stems = old_stems & new_stems

        def iter_keys(entry: DebtEntry) -> Iterator[Hashable]:
            tokenized, context = self._tokenized[id(entry)], entry.context
            yield from (None, entry.path, (entry.path, entry.text), (entry.path, entry.member_name))
            if entry.commented_test_count:
                yield entry.path, True
            yield from (
                tokenized.stems & shared_stems,
                tokenized.stems,
                (entry.member_name, tokenized.stems),
            )
            if context:
                yield from (
                    (0, context.words_before[:3]),
                    (1, context.words_after[:3]),
                    (2, context.subject_words[:2]),
                )
            known = sorted(
                (stem_counts[word], word) for word in tokenized.topic_stems if word in stem_counts
            )
            yield from known[:_MAX_RARE_WORDS]

        groups = defaultdict(list)
        for before, entry in self.old.items():
            for key in iter_keys(entry):
                groups[key].append(before)
        seen: Counter[Hashable] = Counter()
        for after, entry in self.new.items():
            scores: dict[int, float] = defaultdict(float)
            for key in filter(groups.__contains__, iter_keys(entry)):
                group, position = groups[key], seen[key]
                first = max(0, min(position - _MAX_NEIGHBORS, len(group) - 2 * _MAX_NEIGHBORS))
                seen[key] += 1
                # The key None groups all entries, and is used only if they are few.
                if key is not None or len(group) <= 2 * _MAX_NEIGHBORS:
                    for index, before in enumerate(
                        group[first : first + 2 * _MAX_NEIGHBORS], first
                    ):
                        scores[before] += 1 / (len(group) + abs(index - position))
            limit = max(2, _MAX_ROUND_COMPARISONS // len(self.new))
            yield from ((before, after) for before in nlargest(limit, scores, scores.__getitem__))

    def _rank_pair(self, old: DebtEntry, new: DebtEntry) -> tuple[float, ...] | None:
        """Return a sort key that is lower for a better pair, or None for different debts."""
        distance, common_word_count = _measure_distance(old, new)
        before, after = self._tokenized[id(old)], self._tokenized[id(new)]
        if old.ticket != new.ticket:
            # A ticket of one entry may be plain text in the other.
            before, after = (
                TokenizedText(side.text, old.ticket, new.ticket) for side in (before, after)
            )
        if typo := find_misspelled_tag(old, new):
            before = TokenizedText(before.text, typo)
        similarity = (
            SimilarityLevel.EQUAL if old.text == new.text else before.get_similarity_level(after)
        )
        if old.commented_test_count or new.commented_test_count:
            # The finding is at the first of the tests, so its location in the file is irrelevant.
            is_match = bool(old.commented_test_count and new.commented_test_count) and (
                old.path == new.path or distance is not _Distance.ELSEWHERE
            )
        elif old.is_code and new.is_code:
            # The test or stub itself is the debt, regardless of its reason text.
            is_match = distance is not _Distance.ELSEWHERE
        elif distance is _Distance.SAME_LOCATION:
            is_match = similarity >= SimilarityLevel.LOOSE
        elif distance is not _Distance.ELSEWHERE and before.is_distinctive:
            is_match = similarity >= SimilarityLevel.CLOSE
        elif distance is _Distance.LIKELY_SAME:
            is_continued = after.text.startswith(before.text)
            is_match = old.tag == new.tag and (similarity >= SimilarityLevel.CLOSE or is_continued)
        elif distance is _Distance.SAME_METHOD:
            is_match = old.tag == new.tag and similarity >= SimilarityLevel.NEARLY_EQUAL
        else:
            is_continued = len(before.topic_stems) > 2 and after.text.startswith(before.text)
            is_distinctive = before.is_distinctive or bool(old.ticket and old.ticket == new.ticket)
            is_match = is_distinctive and (
                similarity >= SimilarityLevel.NEARLY_EQUAL or is_continued
            )
        if not is_match:
            return None
        is_reworded = similarity < SimilarityLevel.NEARLY_EQUAL
        tiebreakers = (old.path != new.path, -common_word_count, -before.compute_similarity(after))
        # When comments join or split, a tagged entry prefers a tagged match.
        changes_kind = bool(old.tag) != bool(new.tag)
        return changes_kind, is_reworded, distance, -similarity, is_worse(old, new), *tiebreakers
