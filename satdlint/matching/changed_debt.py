"""Finds the debt that a change adds and removes. Unchanged comments are not classified."""

# `NamedTuple` would evaluate the annotations.
from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from satdlint.detection.code import get_code_debts
from satdlint.detection.tags import TagFinder
from satdlint.findings import Debt, normalize_text
from satdlint.git.changes import match_renames
from satdlint.records import NamedTuple
from satdlint.syntax.base import Comment
from satdlint.syntax.document import Document
lazy from satdlint.conditions.resolvers import is_overdue
lazy from satdlint.detection.debt_builder import find_related_comments
lazy from satdlint.matching.analyzer import DebtAnalyzer
lazy from satdlint.matching.code_context import CodeContext, compute_code_contexts, is_method_symbol
lazy from satdlint.matching.entries import DebtEntry
lazy from satdlint.matching.matcher import match_debts

_MAX_MOVED_LENGTH = 200
_CONTEXT_LENGTH = 400
_LINE_LENGTH = 120
_MAX_SEARCHED_TEXTS = 50


class FileVersionDebt(NamedTuple):
    """The debts of one version of a changed file."""

    debts: Sequence[Debt]
    contexts: Sequence[CodeContext]
    unflagged_text: str
    """The normalized text of the changed comments, outside their debts."""


class ChangedFileDebt(NamedTuple):
    path: str
    old: FileVersionDebt
    new: FileVersionDebt
    is_added: bool = False
    is_deleted: bool = False


def find_changed_debt(
    analyzer: DebtAnalyzer, old: Document, new: Document
) -> ChangedFileDebt | None:
    """Return the debts that the edit from `old` to `new` can affect, or None if there are none."""
    sides, analyzer = (old, new), analyzer.pin_settings(new.path)
    changed_indexes = _find_changed_comments(
        old, new, TagFinder(analyzer.get_settings(new.path).tags)
    )
    if changed_indexes is None:
        return None
    debts_by_side = [
        analyzer.find_debts(side, _select_comments(side, selection))
        for side, selection in zip(sides, changed_indexes, strict=True)
    ]
    if not any(debts_by_side):
        return None
    # A fingerprint includes the occurrence index, so comments with a copy are classified too.
    texts = {normalize_text(debt.text) for debts in debts_by_side for debt in debts}
    for index, side in enumerate(sides):
        if copies := _find_comments_containing(texts, side) - changed_indexes[index]:
            debts_by_side[index] = analyzer.find_debts(
                side, _select_comments(side, changed_indexes[index] | copies)
            )
    old_debt, new_debt = (
        FileVersionDebt(
            debts,
            compute_code_contexts(debts, side, other),
            _join_unflagged_text(_select_comments(side, selection), debts),
        )
        for debts, side, other, selection in zip(
            debts_by_side, sides, sides[::-1], changed_indexes, strict=True
        )
    )
    return ChangedFileDebt(new.path, old_debt, new_debt, not old.text, not new.text)


def _select_comments(document: Document, indexes: Iterable[int]) -> list[Comment]:
    return [document.comments[index] for index in sorted(indexes)]


def _find_changed_comments(
    old: Document, new: Document, tags: TagFinder
) -> tuple[set[int], set[int]] | None:
    """Return the old and the new indexes of each changed comment and of its copies.

    Return None if no comment and no code debt changed.
    """
    sides = (old, new)
    if (
        old.suppressions.suppresses_file != new.suppressions.suppresses_file
        or old.language != new.language
    ):
        return set(range(len(old.comments))), set(range(len(new.comments)))
    texts = _find_count_differences(*(side.segments[1::2] for side in sides))
    texts |= _find_moved_comments(old, new, texts, tags)
    extents = (
        [_get_context(side, *debt.extent) for debt in get_code_debts(side)] for side in sides
    )
    if not (texts or _find_count_differences(*extents)):
        return None
    for side in sides:
        if get_code_debts(side):
            # A related comment is a separate finding only while its code is not a debt.
            starts = {
                c.start for debt in get_code_debts(side) for c in find_related_comments(side, debt)
            }
            texts.update(c.text for c in side.raw_comments if c.start in starts)
    old_indexes, new_indexes = (
        {index for index, comment in enumerate(side.raw_comments) if comment.text in texts}
        for side in sides
    )
    return old_indexes, new_indexes


def _find_moved_comments(
    old: Document, new: Document, changed_texts: set[str], tags: TagFinder
) -> set[str]:
    """Return the texts of comments that were removed from one method and added to another."""
    # A long comment is distinctive, so it matches at any location.
    texts = {text for text in new.segments[1::2] if len(text) < _MAX_MOVED_LENGTH} - changed_texts
    sides = [(side, [c for c in side.raw_comments if c.text in texts]) for side in (old, new)]

    def find_edited(before: int, after: int) -> set[str]:
        """Return the texts whose context, of `before` and `after` characters, differs."""
        contexts = (
            [
                (text, side.text[max(0, start - before) : start + len(text) + after])
                for start, text, _ in selection
            ]
            for side, selection in sides
        )
        return {text for text, _ in _find_count_differences(*contexts)}

    # Most comments have no tag, so those count only if the code on both sides of them differs.
    texts = find_edited(_CONTEXT_LENGTH, _CONTEXT_LENGTH)
    if texts:
        texts = {
            *filter(tags.may_have_tag, texts),
            *(find_edited(_LINE_LENGTH, 0) & find_edited(0, _LINE_LENGTH)),
        }
    if not texts:
        return set()
    sides = [(side, [c for c in selection if c.text in texts]) for side, selection in sides]

    def iter_locations(
        side: Document, selection: Sequence[Comment]
    ) -> Iterator[tuple[str, object]]:
        names = side.language.find_enclosing_symbols(
            side.text, [comment.start for comment in selection]
        )
        for (start, text, _), name in zip(selection, names, strict=True):
            following = side.text[start + len(text) : start + len(text) + _CONTEXT_LENGTH].split()[
                :6
            ]
            yield text, name if is_method_symbol(name) else (name, *following)

    return {text for text, _ in _find_count_differences(*(iter_locations(*side) for side in sides))}


def _get_context(document: Document, start: int, end: int) -> str:
    return document.text[max(0, start - _CONTEXT_LENGTH) : end + _CONTEXT_LENGTH]


def _find_count_differences[Item](old: Iterable[Item], new: Iterable[Item]) -> set[Item]:
    """Return the items whose counts in `old` and `new` differ."""
    surplus = Counter(new)
    surplus.subtract(old)
    return {item for item, copies in surplus.items() if copies}


def _find_comments_containing(texts: set[str], document: Document) -> set[int]:
    """Return the indexes of the comments that contain one of the normalized `texts`."""
    if len(texts) > _MAX_SEARCHED_TEXTS:
        return set(range(len(document.comments)))
    # Normalizing is slow, and most comments lack even the longest word of each text.
    words = {max(text.split(), key=len, default="") for text in texts}
    return {
        index
        for index, comment in enumerate(document.comments)
        if any(map(comment.text.casefold().__contains__, words))
        and any(map(normalize_text(comment.text).__contains__, texts))
    }


def _join_unflagged_text(comments: Sequence[Comment], debts: Sequence[Debt]) -> str:
    segments = []
    remaining = list(reversed(debts))
    for comment in comments:
        text = normalize_text(comment.text)
        while remaining and remaining[-1].offset < comment.start + len(comment.text):
            if (debt := remaining.pop()).offset >= comment.start:
                before, separator, after = text.partition(normalize_text(debt.text) or "|")
                if separator:
                    segments.append(before)
                    text = after
        segments.append(text)
    return " | ".join(segments)


def find_added_and_removed_debts(
    analyzer: DebtAnalyzer, files: Sequence[ChangedFileDebt]
) -> tuple[list[Debt], list[Debt]]:
    successors = match_renames(
        [file.path for file in files if file.is_deleted],
        [file.path for file in files if file.is_added],
    )

    def iter_entries(side: FileVersionDebt, path: str) -> Iterator[DebtEntry]:
        for debt, context in zip(side.debts, side.contexts, strict=True):
            yield DebtEntry.from_debt(
                debt, context, is_overdue(debt, analyzer.get_settings(path).release)
            )._replace(path=path)

    # Old debts take their file's new path, so that a rename is not a move.
    old_versions = [(successors.get(file.path, file.path), file.old) for file in files]
    matching = match_debts(
        [entry for path, side in old_versions for entry in iter_entries(side, path)],
        [entry for file in files for entry in iter_entries(file.new, file.path)],
        analyzer.is_debt_text,
        old_unflagged={
            path: side.unflagged_text for path, side in old_versions if side.unflagged_text
        },
        new_unflagged={file.path: file.new.unflagged_text for file in files},
    )
    old = [debt for file in files for debt in file.old.debts]
    new = [debt for file in files for debt in file.new.debts]
    added = sorted(matching.added + matching.worsened)
    return [new[index] for index in added], [old[index] for index in matching.removed]
