"""Decides which debt is new, for commits, branches and baselines alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from satdlint.findings import normalize_text
from satdlint.matching.entries import DebtEntry, is_worse
from satdlint.matching.pairing import Pairing
from satdlint.matching.similarity import (
    UnflaggedText,
    find_added_phrases,
)
from satdlint.records import NamedTuple


class MatchResult(NamedTuple):
    added: list[int]
    """Indexes of the new entries without a match."""
    worsened: list[int]
    """Indexes of matched new entries that add debt, lost a ticket, or changed suppression."""
    removed: list[int]
    """Indexes of the old entries without a match."""


def match_debts(
    old: Sequence[DebtEntry],
    new: Sequence[DebtEntry],
    is_debt_text: Callable[[str], bool] = lambda text: False,
    old_unflagged: Mapping[str, str] = {},
    new_unflagged: Mapping[str, str] = {},
) -> MatchResult:
    """Pair `old` with `new`. `is_debt_text` classifies a phrase that was added to a debt.

    The unflagged mappings hold each path's comment text outside findings. Words that move
    between it and a finding, as comments join, split or cross the threshold, are not a change.
    """
    pairing = Pairing(old, new)
    pairs = {after: (old[before], new[after]) for before, after in pairing.pairs}
    edited = [(before, after) for before, after in pairs.values() if before.text != after.text]
    dropped = _join_by_path(
        (after.path, _get_added_words(after, before)) for before, after in edited
    )
    gained = _join_by_path(
        (before.path, _get_added_words(before, after)) for before, after in edited
    )
    unpaired = _join_by_path((entry.path, entry.text) for entry in pairing.old.values())
    old_text = _index_unflagged_text(old_unflagged, dropped)
    nearby_old_text = _index_unflagged_text(old_unflagged, dropped, unpaired)
    new_text = _index_unflagged_text(new_unflagged, gained)

    def has_added_debt(before: DebtEntry, after: DebtEntry) -> bool:
        if before.text == after.text or after.debt is None or after.is_code:
            return False
        known = f"{normalize_text(after.tag or '')} {normalize_text(after.ticket or '')}".split()
        for addition in find_added_phrases(before.text, after.debt.text):
            words = normalize_text(addition)
            is_new = not (
                set(words.split()) <= set(known) or nearby_old_text[after.path].contains_text(words)
            )
            if is_new and (is_debt_text(addition) or (after.tag and after.tag != before.tag)):
                return True
        return False

    return MatchResult(
        [
            index
            for index, entry in pairing.new.items()
            if not _is_in_unflagged_text(old_text, entry)
        ],
        sorted(index for index, pair in pairs.items() if is_worse(*pair) or has_added_debt(*pair)),
        [
            index
            for index, entry in pairing.old.items()
            if not _is_in_unflagged_text(new_text, entry)
        ],
    )


def _get_added_words(first: DebtEntry, second: DebtEntry) -> str:
    return " ".join(find_added_phrases(first.text, second.text))


def _join_by_path(texts: Iterable[tuple[str, str]]) -> dict[str, str]:
    grouped = defaultdict(list)
    for path, text in texts:
        grouped[path].append(text)
    return {path: " | ".join(group) for path, group in grouped.items()}


def _index_unflagged_text(*sources: Mapping[str, str]) -> Mapping[str, UnflaggedText]:
    joined = _join_by_path(item for source in sources for item in source.items())
    return defaultdict(
        lambda: UnflaggedText(""), {path: UnflaggedText(text) for path, text in joined.items()}
    )


def _is_in_unflagged_text(unflagged: Mapping[str, UnflaggedText], entry: DebtEntry) -> bool:
    evidence = normalize_text(" ".join(entry.debt.evidence)) if entry.debt else ""
    return not (entry.tag or entry.is_code) and unflagged[entry.path].contains_text(
        entry.text, evidence
    )
