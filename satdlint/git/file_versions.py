"""Indexes each version of each source file, with its predecessors, in one pass over the history.

`git blame` would walk the whole history again for each file.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryFile

from git import Git, GitCommandError

from satdlint.git.changes import DiffEntry, parse_raw_diff
from satdlint.git.commits import map_commit_batches
from satdlint.git.repository import (
    DISABLE_FSMONITOR_CONFIG,
    Repository,
    encode_lines,
    require_recent_git,
)
from satdlint.records import NamedTuple
from satdlint.syntax import is_source_file

# With -c, a merge lists only the files that differ from all its parents.
_DIFF_OPTIONS = ("-r", "-z", "--raw", "-c", "--root", "--no-renames", "--no-abbrev", "--stdin")


class FileVersion(NamedTuple):
    path: str
    blob: str
    next_change_index: int = -1
    """The index, counted from the newest commit, of the commit that changed it next."""


class FileEdit(NamedTuple):
    """The commit that created a `FileVersion`."""

    commit_index: int
    commit: str
    old_blobs: Sequence[str | None]
    """The file's blob in each parent of the commit, or None if that parent lacks the path."""


class FileVersionIndex:
    def __init__(self, repo: Repository, head: str, is_lazy: bool = False) -> None:
        """With `is_lazy`, diff only the commits of each requested path: faster for one file."""
        require_recent_git()
        self._head, self._is_lazy = head, is_lazy
        self._indexed_paths: set[str] = set()
        self._pending_indexes: dict[str, int] = {}
        """The index of each commit that has not been diffed."""
        self._git = Git(repo.root)
        self._git.set_persistent_git_options(c=DISABLE_FSMONITOR_CONFIG)
        self._git.update_environment(GIT_FLUSH="0")
        self._edits: dict[tuple[str, str], list[FileEdit]] = defaultdict(list)
        self._deleted: dict[str, list[FileVersion]] = defaultdict(list)
        self._first_parent_chain = {head}
        with suppress(GitCommandError):  # A treeless clone has no old versions.
            self._read_history(head, repo.is_shallow())

    def find_edit(self, version: FileVersion) -> FileEdit | None:
        """Return the edit that created `version`.

        If several did, return the latest when all are on the first-parent chain. Otherwise return
        the earliest, since the others are copies such as cherry-picks.
        """
        if self._is_lazy and version.path not in self._indexed_paths:
            self._index_path(version.path)
        candidates = self._edits.get((version.path, version.blob), ())
        edits = sorted(edit for edit in candidates if edit.commit_index > version.next_change_index)
        if not edits:
            return None
        return edits[0 if all(edit.commit in self._first_parent_chain for edit in edits) else -1]

    def list_deleted_versions(self, edit: FileEdit, parent_index: int) -> list[FileVersion]:
        """Return the files of the zero-based `parent_index` that `edit`'s commit deleted."""
        if len(edit.old_blobs) == 1:
            return self._deleted.get(edit.commit, [])
        parent = f"{edit.commit}^{parent_index + 1}"
        if parent not in self._deleted:
            # diff-tree treats the second commit on a line as the parent of the first.
            line = f"{edit.commit} {self._git.rev_parse(parent)}"
            self._deleted[parent] = [
                FileVersion(entry.path, blob, edit.commit_index)
                for _, entry in self._diff_commits([line], "--diff-filter=D")
                if (blob := entry.blobs[0])
            ]
        return self._deleted[parent]

    def _read_history(self, head: str, is_shallow: bool) -> None:
        indexes = self._pending_indexes
        for line in self._git.rev_list("--author-date-order", "--parents", head, "--").splitlines():
            commit, *parents = line.split()
            if commit in self._first_parent_chain:
                self._first_parent_chain.update(parents[:1])
            # The boundary commits of a shallow clone would appear to add every file.
            if parents or not is_shallow:
                indexes[commit] = len(indexes)
        if not self._is_lazy:
            self._index_commits(list(indexes))

    def _index_path(self, path: str) -> None:
        self._indexed_paths.add(path)
        with suppress(GitCommandError):
            output = self._git.rev_list("--full-history", self._head, "--", f":(literal){path}")
            self._index_commits([each for each in output.split() if each in self._pending_indexes])

    def _index_commits(self, commits: Sequence[str]) -> None:
        indexes = {commit: self._pending_indexes.pop(commit) for commit in commits}
        for commit, entry in map_commit_batches(self._diff_commits, list(indexes)):
            *old_blobs, blob = entry.blobs
            if blob:
                self._edits[entry.path, blob].append(FileEdit(indexes[commit], commit, old_blobs))
            elif old_blobs[0]:
                self._deleted[commit].append(FileVersion(entry.path, old_blobs[0], indexes[commit]))

    def _diff_commits(self, commits: Sequence[str], *options: str) -> list[tuple[str, DiffEntry]]:
        """Return `(commit, entry)` for each source file that `commits` change."""
        with TemporaryFile() as stdin:
            stdin.write(encode_lines(commits))
            stdin.seek(0)
            arguments = (*_DIFF_OPTIONS, *options)
            output = self._git.diff_tree(*arguments, istream=stdin, stdout_as_string=False)
        return [
            (header.decode(), entry)
            for header, entries in parse_raw_diff(output)
            for entry in entries
            if is_source_file(entry.path)
        ]
