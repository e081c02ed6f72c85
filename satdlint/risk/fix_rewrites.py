"""Finds the earlier bug fixes whose logic a change removes or alters."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import filterfalse

from satdlint.records import NamedTuple
from satdlint.risk.changed_lines import map_lines_to_methods
from satdlint.risk.line_diff import CodeLines, LineDiff, match_lines
from satdlint.risk.line_logic import (
    CodeFragment,
    Tokens,
    extract_operands,
    find_declared_names,
    find_renames,
    has_condition,
    has_logic,
    tokenize_line,
)
from satdlint.syntax.document import Document

MAX_FIX_LINES = 100
"""A commit that writes more lines in one file is mostly other work than its fix."""

_CONTEXT_LINES = 5
_MAX_NEARBY_DISTANCE = 5
_MAX_REVERT_DISTANCE = 2
_JAVA_PACKAGE_PATTERN = r"(?m)^package [\w.]+;"


class FixPatch(NamedTuple):
    """What a fix did to one file. It is plain data that no later commit changes."""

    excerpt: Sequence[str] = ()
    """The code lines that the fix wrote, with enough context to find them in a later version."""
    written_indexes: Sequence[int] = ()
    """Indexes in `excerpt`."""
    deleted_lines: Sequence[str] = ()


class FixRewrite(NamedTuple):
    old_indexes: Sequence[int]
    """The lines of the fix that the change deletes or alters."""
    new_index: int
    """The line that replaces them, or else follows them."""
    is_revert: bool
    """Whether code returns to its state before the fix."""
    is_deletion: bool
    """Whether no line replaces them."""
    lost_token_count: int
    """The fix's operands that the change's new code lacks, plus one for altered operators."""
    is_condition: bool


def build_fix_patch(diff: LineDiff) -> FixPatch:
    if max(len(diff.added), len(diff.removed)) > MAX_FIX_LINES:
        return FixPatch()
    lines = diff.new
    indexes = sorted(
        {
            index
            for center in (*diff.added, *map(diff.find_new_index, diff.removed))
            for index in range(max(0, center - _CONTEXT_LINES), center + _CONTEXT_LINES + 1)
            if index < len(lines.keys)
        }
    )
    # A line that is not unique in the file is appended again, so it is not unique here either.
    counts = Counter(lines.keys)
    repeated = {lines.keys[i]: i for i in indexes if counts[lines.keys[i]] > 1}
    excerpt = [lines.texts[index].strip() for index in (*indexes, *repeated.values())]
    return FixPatch(excerpt, list(map(indexes.index, diff.added)), diff.removed_texts)


class FileEdit(LineDiff):
    """One file of the change that is being checked."""

    def __init__(self, old: Document, new: Document) -> None:
        super().__init__(old.text, new.text, new.language)
        self.old_document, self.new_document = old, new

    @cached_property
    def added_code(self) -> CodeFragment:
        return CodeFragment(self.added_texts)

    @cached_property
    def changes_language(self) -> bool:
        """IntelliJ commits the rename to `.kt` before the conversion, so the text counts too."""
        old, new = self.old_document, self.new_document
        return old.language is not new.language or (
            not new.path.endswith(".java")
            and re.search(_JAVA_PACKAGE_PATTERN, old.text) is not None
            and re.search(_JAVA_PACKAGE_PATTERN, new.text) is None
        )

    def locate_patch(self, patch: FixPatch) -> dict[int, int]:
        """Map each index of `patch.excerpt` that the old version still has to its index there."""
        return match_lines(CodeLines(patch.excerpt), self.old)

    def count_nearby_patches(self, rewrite: FixRewrite, patches: Iterable[FixPatch]) -> int:
        centers = rewrite.old_indexes or [rewrite.new_index]
        offsets = range(-_MAX_NEARBY_DISTANCE, _MAX_NEARBY_DISTANCE + 1)
        nearby = {center + offset for center in centers for offset in offsets}
        return sum(not nearby.isdisjoint(self.locate_patch(patch).values()) for patch in patches)

    def find_methods(self, old_indexes: Sequence[int]) -> list[str]:
        """Return the names of the old version's methods that contain `old_indexes`."""
        numbers, document = [self.old.numbers[index] for index in old_indexes], self.old_document
        return sorted({*map_lines_to_methods(document.text, document.language, numbers).values()})

    def deletes_methods_of(self, old_indexes: Sequence[int]) -> bool:
        """Return whether all `old_indexes` lie in methods that are deleted whole."""
        document = self.old_document
        numbers = [self.old.numbers[index] for index in old_indexes]
        methods = map_lines_to_methods(document.text, document.language, numbers)
        new_words = set(re.findall(r"[\w$]+", "\n".join(self.new.texts)))
        names = {method.rpartition(".")[2] for method in methods.values()}
        if len(methods) < len(numbers) or not names.isdisjoint(new_words):
            return False
        # A method that is only renamed keeps some of its lines.
        kept = sorted(index for index in self.matches if self.old.keys[index] != "}")
        return set(methods.values()).isdisjoint(self.find_methods(kept))


class RewriteFinder:
    """`edits` are all files of the change, since code may move between them.

    They are read only once some line of a fix is found to be removed.
    """

    def __init__(self, edits: Iterable[FileEdit]) -> None:
        self._unread_edits = edits

    @cached_property
    def edits(self) -> list[FileEdit]:
        return list(self._unread_edits)

    @cached_property
    def _renames(self) -> dict[str, str]:
        return find_renames(
            [tokenize_line(line) for edit in self.edits for line in edit.removed_texts],
            [line for edit in self.edits for line in edit.added_code.lines],
        )

    def find_rewrite(self, edit: FileEdit, patch: FixPatch) -> FixRewrite | None:
        """Return None unless `edit` loses logic that `patch` introduced."""
        located = edit.locate_patch(patch)
        written = sorted(located[index] for index in patch.written_indexes if index in located)
        removed = [index for index in written if index not in edit.matches]
        restored = _find_restored_lines(edit, patch)
        if not (removed or restored) or edit.changes_language:
            return None
        rewritten = self._drop_moved_lines(edit, removed)
        lost, lost_token_count = self._find_lost_logic(edit, patch, rewritten)
        loss = lost_token_count, any(has_condition(edit.old.texts[index]) for index in lost)
        context = {edit.matches.get(index) for index in located.values()}
        # A restored line counts where it replaces a line of the fix, or refills a bare deletion.
        starts = [edit.find_new_index(index) for index in rewritten]
        for index in restored:
            is_replacement = any(abs(index - start) <= _MAX_REVERT_DISTANCE for start in starts)
            if is_replacement or (not patch.written_indexes and index - 1 in context):
                return FixRewrite(rewritten, index, True, False, *loss)
        if not lost:
            return None
        new_index = edit.find_new_index(lost[0])
        is_deletion = new_index not in edit.added
        is_revert = (
            is_deletion
            and all(index in rewritten for index in written if has_logic(edit.old.texts[index]))
            and not any(map(has_logic, patch.deleted_lines))
        )
        if not is_revert and edit.deletes_methods_of(lost):
            return None
        return FixRewrite(rewritten, new_index, is_revert, is_deletion, *loss)

    def _apply_renames(self, tokens: Iterable[str]) -> Tokens:
        return tuple(self._renames.get(token, token) for token in tokens)

    def _drop_moved_lines(self, edit: FileEdit, removed: Sequence[int]) -> list[int]:
        """Return `removed` without the lines that are only moved, reformatted or renamed."""
        rewritten: list[int] = []
        for index in removed:
            line = self._apply_renames(tokenize_line(edit.old.texts[index]))
            if not line:  # A closing brace counts with the line before it.
                rewritten += [index] if index - 1 in rewritten else []
            elif not any(other.added_code.contains_line(line) for other in self.edits):
                rewritten.append(index)
        return rewritten

    def _find_lost_logic(
        self, edit: FileEdit, patch: FixPatch, indexes: Sequence[int]
    ) -> tuple[list[int], int]:
        """Return those of `indexes` whose logic is lost, and the `lost_token_count`."""
        before_fix = CodeFragment(patch.deleted_lines)
        local_names = find_declared_names(
            tokenize_line(patch.excerpt[index]) for index in patch.written_indexes
        )
        lost, lost_operands, alters_operators = [], set[str](), False
        for index in indexes:
            line = tokenize_line(edit.old.texts[index])
            if not (line and has_logic(edit.old.texts[index])) or before_fix.contains_line(line):
                continue
            introduced = extract_operands(line, local_names) - before_fix.tokens
            line, introduced = self._apply_renames(line), set(self._apply_renames(introduced))
            is_kept = not introduced or any(
                other.added_code.contains_logic(line, introduced) for other in self.edits
            )
            is_altered = edit.added_code.alters_operators(line)
            if is_altered or not is_kept:
                lost.append(index)
                lost_operands |= introduced
                alters_operators |= is_altered
        # A name that is deleted with its declaration is usually inlined or renamed.
        lost_operands -= find_declared_names(map(tokenize_line, edit.removed_texts))
        lost_operands.difference_update(
            *map(tokenize_line, filterfalse(has_logic, edit.removed_texts)),
            *(other.added_code.tokens for other in self.edits),
        )
        return lost, len(lost_operands) + alters_operators


def _find_restored_lines(edit: FileEdit, patch: FixPatch) -> list[int]:
    """Return the added lines that the fix deleted."""
    deleted = Counter(CodeLines(patch.deleted_lines).keys)
    deleted -= Counter(CodeLines([patch.excerpt[index] for index in patch.written_indexes]).keys)
    moved = {edit.old.keys[index] for index in edit.removed}
    return [
        index
        for index in edit.added
        if edit.new.keys[index] in deleted
        and edit.new.keys[index] not in moved
        and has_logic(edit.new.texts[index])
        and extract_operands(tokenize_line(edit.new.texts[index]), set()) - {"return"}
    ]
