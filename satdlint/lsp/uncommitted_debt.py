"""Finds the debt that a commit of all edited files, saved or not, would add."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from satdlint.git.changes import list_worktree_changes, match_renames
from satdlint.matching.changed_debt import (
    ChangedFileDebt,
    find_added_and_removed_debts,
    find_changed_debt,
)
from satdlint.pipeline.project import Project
from satdlint.pipeline.sources import get_stat_signature
from satdlint.pipeline.worktree import compute_line_similarity
from satdlint.syntax.document import MAX_FILE_BYTES, Document, UnreadableFileError

_MAX_EDITED_FILES = 200
"""With more edited files on disk, moved debt is matched only between open files."""
_MAX_DELETED_FILES = 1000


class UncommittedDebtTracker:
    """Valid for one base commit, `head`, and one set of settings."""

    def __init__(self, project: Project, head: str) -> None:
        self._project, self._head = project, head
        self._repo = project.require_repository("the editor")
        self._edited_path_cache: list[str] | None = None
        self._base_documents: dict[str, Document] = {}
        self._changes: dict[str, tuple[object, ChangedFileDebt | None]] = {}

    def invalidate_file(self, path: str) -> None:
        """Drop the cached change of `path`, and what is known of renames and edits on disk."""
        self._changes.pop(path, None)
        self._edited_path_cache = None
        self._base_documents.clear()

    def find_added_offsets(self, path: str, documents: Mapping[str, Document]) -> set[int]:
        """Return the offsets of the new debts in `path`, one of the open `documents`."""
        change = self._compare_buffer(documents[path])
        if change is None:
            return set()
        analyzer = self._project.analyzer
        added, _ = find_added_and_removed_debts(analyzer, [change])
        if added and (others := list(filter(None, self._compare_other_files(path, documents)))):
            # The debt may have moved from another file.
            added, _ = find_added_and_removed_debts(analyzer, [change, *others])
        return {debt.offset for debt in added if debt.path == path}

    def _compare_other_files(
        self, path: str, documents: Mapping[str, Document]
    ) -> Iterator[ChangedFileDebt | None]:
        yield from (self._compare_buffer(each) for each in documents.values() if each.path != path)
        open_paths = {self._get_base_document(each).path for each in documents.values()}
        if len(edited := self._list_edited_paths()) <= _MAX_EDITED_FILES:
            yield from (
                self._compare_saved_file(other) for other in edited if other not in open_paths
            )

    def _compare_buffer(self, new: Document) -> ChangedFileDebt | None:
        old, analyzer = self._get_base_document(new), self._project.analyzer
        return self._get_cached_change(
            new.path, (old.path, new.text), lambda: find_changed_debt(analyzer, old, new)
        )

    def _compare_saved_file(self, path: str) -> ChangedFileDebt | None:
        project = self._project

        def compute_change() -> ChangedFileDebt | None:
            (old,) = self._read_base_documents([path])
            new = project.read_document_or_empty(path)
            return find_changed_debt(project.analyzer, old, new) if old else None

        signature = get_stat_signature(os.path.join(project.root, path))
        return self._get_cached_change(path, signature, compute_change)

    def _get_cached_change(
        self, path: str, version: object, compute_change: Callable[[], ChangedFileDebt | None]
    ) -> ChangedFileDebt | None:
        cached_version, change = self._changes.get(path, (None, None))
        if path not in self._changes or cached_version != version:
            change = compute_change()
            self._changes[path] = version, change
        return change

    def _get_base_document(self, document: Document) -> Document:
        """Return the base version of `document`, following a rename; empty for a new file."""
        path = document.path
        if path not in self._base_documents:
            (old,) = self._read_base_documents([path])
            self._base_documents[path] = old or self._find_rename_source(document) or Document(path)
        return self._base_documents[path]

    def _find_rename_source(self, document: Document) -> Document | None:
        """Compare `document` with the deleted files, since Git detects only staged renames."""
        root = self._project.root
        deleted = [
            p for p in self._list_edited_paths() if not os.path.lexists(os.path.join(root, p))
        ]
        lines = _get_line_set(document)

        def compute_similarities(_: str, old_paths: list[str]) -> Iterator[float]:
            for old in self._read_base_documents(old_paths):
                yield compute_line_similarity(_get_line_set(old) if old else set(), lines)

        renames = match_renames(deleted, [document.path], compute_similarities, _MAX_DELETED_FILES)
        return next(self._read_base_documents(list(renames)), None)

    def _read_base_documents(self, paths: list[str]) -> Iterator[Document | None]:
        """Yield each path's base version, or None if it is absent, unreadable or generated."""
        names = [f"{self._head}:{path}" for path in paths]
        for path, data in zip(paths, self._repo.read_blobs(names, MAX_FILE_BYTES + 1), strict=True):
            document = None
            with suppress(UnreadableFileError):
                document = self._project.decode_blob(path, data)
            yield document if document and not document.is_generated else None

    def _list_edited_paths(self) -> list[str]:
        if self._edited_path_cache is None:
            paths = [change.path for change in list_worktree_changes(self._repo, self._head)]
            excluded = self._project.find_excluded_paths(paths)
            self._edited_path_cache = [path for path in paths if path not in excluded]
        return self._edited_path_cache


def _get_line_set(document: Document) -> set[str]:
    return set(map(str.strip, document.source.lines))
