"""Stores which commits changed which files, in flat arrays that load without parsing.

Commits are appended in the order of `list_new_commits`. Each path has a slot, whose head is the
newest entry of a linked list of changes. Every update of a head is itself an entry, so the index
can be rewound to any commit on its first-parent chain and extended from there. A directory has a
slot too, which lists only the fixes to its files.

An index file is replaced atomically and has a checksum, so concurrent runs need no lock. An
unreadable index is rebuilt, and an unwritable one is used from memory.
"""

import os
import zlib
from array import array
from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
lazy from typing import Any

from satdlint.atomic_write import write_file_atomically
from satdlint.errors import SatdlintError
from satdlint.git.commit_subjects import FIX_FLAG, SubjectClassifier
from satdlint.git.commits import (
    HISTORY_SUFFIXES,
    Ancestry,
    Commit,
    get_short_id,
    read_commits,
)
from satdlint.git.repository import GitError, Repository
from satdlint.model_file import ModelFile, pack_model

FORMAT_VERSION = 5
MAX_COMMIT_FILES = 100
"""A commit with more source files is a reformatting or an import, and is not counted."""
MAX_FIX_FILES = 10
"""A fix with more source files does other work too, so no change is checked against it."""

_KIND = "history-index"
# Distant branches each keep an index, so that switching between them rebuilds nothing.
_INDEX_FILE_COUNT = 3
_MAX_DISCARDED_COMMITS = 200
# A head is an entry index, or _EMPTY, or _RENAMED minus the slot of the file's new path.
_EMPTY, _RENAMED = -1, -2


class HistoryIndex:
    def __init__(self, stored: ModelFile | None = None) -> None:
        self._columns: dict[str, array[Any]] = {}

        def load_column(section: str, type_code: str) -> array[int]:
            self._columns[section] = stored.read_array(section) if stored else array(type_code)
            return self._columns[section]

        # One element per commit.
        self.ids = load_column("ids", "Q")
        self.timestamps = load_column("times", "q")
        self.authors = load_column("authors", "I")
        self.file_counts = load_column("sizes", "B")
        self.subject_flags = load_column("purposes", "B")
        self._is_on_chain = load_column("on_line", "B")
        self._commit_columns = list(self._columns.values())
        # One element per entry.
        self._entry_slots = load_column("entry_slots", "i")
        self._entry_previous = load_column("entry_previous", "i")
        self._entry_commits = load_column("entry_commits", "i")
        # For each entry of a small fix: its index, and its old and new blob ids as bytes.
        self._fix_entries = load_column("fix_entries", "i")
        self._fix_blobs = load_column("fix_blobs", "B")
        # One element per slot.
        self._keys = load_column("keys", "Q")
        self._heads = load_column("heads", "i")
        self._slots_by_key = load_column("slots_by_key", "i")
        self._slot_cache: dict[str, int] = {}
        names = stored.read_strings("names") if stored else ()
        self.author_numbers = {name: number for number, name in enumerate(names)}
        """Each `Name <address>` as commits spell it, with its value in `authors`."""

    def __len__(self) -> int:
        return len(self.ids)

    def to_bytes(self, metadata: dict[str, Any]) -> bytes:
        return pack_model(_KIND, metadata, self._columns | {"names": [*self.author_numbers]})

    def get_short_ids(self) -> set[int]:
        return set(self.ids)

    def can_rewind_to(self, commit: str) -> bool:
        commit_index = self._find_commit_index(commit)
        return commit_index >= 0 and bool(self._is_on_chain[commit_index])

    def rewind_to(self, commit: str) -> None:
        commit_count = self._find_commit_index(commit) + 1
        assert commit_count
        if commit_count == len(self):
            return
        while self._entry_commits and self._entry_commits[-1] >= commit_count:
            self._entry_commits.pop()
            self._heads[self._entry_slots.pop()] = self._entry_previous.pop()
        fix_count = bisect_left(self._fix_entries, len(self._entry_slots))
        del self._fix_blobs[fix_count * self._blob_pair_size :], self._fix_entries[fix_count:]
        for column in self._commit_columns:
            del column[commit_count:]
        for name in list(self.author_numbers)[max(self.authors) + 1 :]:
            del self.author_numbers[name]

    def append_commit(self, commit: Commit, is_on_chain: bool, flags: int) -> None:
        """`is_on_chain`: `commit` is on the first-parent chain of the indexed revision."""
        file_count = commit.file_count
        self.ids.append(get_short_id(commit.id))
        self.timestamps.append(commit.timestamp)
        self.authors.append(self.author_numbers.setdefault(commit.author, len(self.author_numbers)))
        self.file_counts.append(min(file_count, MAX_COMMIT_FILES + 1))
        self.subject_flags.append(flags if file_count else 0)
        self._is_on_chain.append(is_on_chain)
        for old_path, path in commit.renamed.items():
            source, target = self._follow_renames(self._add_slot(old_path)), self._add_slot(path)
            if source != target:
                self._set_head(target, self._heads[source])
                self._set_head(source, _RENAMED - target)
            self._record_change(target)
        for slot in map(self._add_slot, commit.added):
            if self._heads[slot] <= _RENAMED:
                self._set_head(slot, _EMPTY)
            self._record_change(slot)
        if file_count <= MAX_COMMIT_FILES:
            for slot in map(self._add_slot, commit.modified):
                # A branch that is merged after a rename still edits the old path.
                self._record_change(self._follow_renames(slot))
            if self.subject_flags[-1] & FIX_FLAG:
                for directory in dict.fromkeys(map(get_parent_directory, commit.modified)):
                    self._record_change(self._add_slot(directory))
        if self.subject_flags[-1] & FIX_FLAG and file_count <= MAX_FIX_FILES:
            self._record_fix_blobs(commit)

    def _record_fix_blobs(self, commit: Commit) -> None:
        blob_ids = commit.get_blob_ids()
        paths = blob_ids.keys() & {*commit.modified, *commit.renamed.values()}
        entries = {self._heads[self._follow_renames(self._add_slot(p))]: p for p in sorted(paths)}
        for entry in sorted(entries):
            self._fix_entries.append(entry)
            self._fix_blobs.frombytes(bytes.fromhex("".join(blob_ids[entries[entry]])))

    @property
    def _blob_pair_size(self) -> int:
        """It depends on the repository's hash function."""
        return len(self._fix_blobs) // max(1, len(self._fix_entries))

    def get_fix_blob_ids(self, path: str) -> dict[int, tuple[str, str]]:
        """Map the short id of each small fix that modified `path` to its old and new blob."""
        blob_ids, size = {}, self._blob_pair_size
        for entry in self._iter_file_entries(path):
            row = bisect_left(self._fix_entries, entry)
            if row < len(self._fix_entries) and self._fix_entries[row] == entry:
                pair = self._fix_blobs[row * size : (row + 1) * size].tobytes().hex()
                blob_ids[self.ids[self._entry_commits[entry]]] = pair[:size], pair[size:]
        return blob_ids

    def get_file_id(self, path: str) -> int | None:
        """Return an id that all past and present paths of one file share."""
        slot = self._find_slot(_hash_path(path))
        return None if slot is None else self._follow_renames(slot)

    def get_commit_file_ids(self, commit_index: int) -> set[int]:
        start = bisect_left(self._entry_commits, commit_index)
        end = bisect_left(self._entry_commits, commit_index + 1)
        return set(map(self._follow_renames, self._entry_slots[start:end]))

    def select_latest_paths(self, file_ids: Collection[int], paths: Iterable[str]) -> list[str]:
        """Return each of `paths` that is the latest path of one of `file_ids`."""
        keys = {self._keys[slot] for slot in file_ids}
        return [path for path in paths if _hash_path(path) in keys]

    def iter_file_commits(self, path: str) -> Iterator[int]:
        """Yield the index of each commit that changed `path`, across renames, last first."""
        return map(self._entry_commits.__getitem__, self._iter_file_entries(path))

    def _iter_file_entries(self, path: str) -> Iterator[int]:
        slot = self.get_file_id(path)
        entry = _EMPTY if slot is None else self._heads[slot]
        while entry >= 0:
            yield entry
            entry = self._entry_previous[entry]

    def _find_commit_index(self, commit: str) -> int:
        """Return -1 if `commit` is missing. `bytes.rfind` is much faster than `array.index`."""
        offset = self.ids.tobytes().rfind(array("Q", [get_short_id(commit)]).tobytes())
        return offset // self.ids.itemsize

    def _find_slot(self, key: int) -> int | None:
        index = bisect_left(self._slots_by_key, key, key=self._keys.__getitem__)
        if index < len(self._keys) and self._keys[self._slots_by_key[index]] == key:
            return self._slots_by_key[index]
        return None

    def _add_slot(self, path: str) -> int:
        """Return the slot of `path`, which is created if necessary."""
        if path not in self._slot_cache:
            key = _hash_path(path)
            slot = self._find_slot(key)
            if slot is None:
                slot = len(self._keys)
                self._keys.append(key)
                self._heads.append(_EMPTY)
                insort(self._slots_by_key, slot, key=self._keys.__getitem__)
            self._slot_cache[path] = slot
        return self._slot_cache[path]

    def _follow_renames(self, slot: int) -> int:
        while self._heads[slot] <= _RENAMED:
            slot = _RENAMED - self._heads[slot]
        return slot

    def _record_change(self, slot: int) -> None:
        self._set_head(slot, len(self._entry_slots))

    def _set_head(self, slot: int, head: int) -> None:
        self._entry_slots.append(slot)
        self._entry_previous.append(self._heads[slot])
        self._entry_commits.append(len(self.ids) - 1)
        self._heads[slot] = head


class IndexStore:
    """The index files in the Git directory. With `store` false, none is read or written."""

    def __init__(self, repo: Repository, classifier: SubjectClassifier, store: bool) -> None:
        self._repo, self._classifier = repo, classifier
        self.has_blobs = not _is_partial_clone(repo)
        # An index that was built with other metadata is rebuilt.
        self._metadata = {
            "format": FORMAT_VERSION,
            "has_blobs": self.has_blobs,
            "fix_model": classifier.checksum,
            "suffixes": list(HISTORY_SUFFIXES),
        }
        names = (f"history-{number}" for number in range(_INDEX_FILE_COUNT if store else 0))
        self._paths = [os.path.join(repo.common_dir, "satdlint", name) for name in names]
        self._indexes: dict[str, HistoryIndex] = {}
        for path in self._paths:
            with suppress(OSError, SatdlintError), open(path, "rb") as file:
                stored = ModelFile(file.read(), _KIND)
                if (stored.kind, stored.meta) == (_KIND, self._metadata):
                    self._indexes[path] = HistoryIndex(stored)

    def load_index(self, revision: str, report_progress: Callable[[], None]) -> HistoryIndex:
        """Return the index at `revision`, calling `report_progress` for each commit read."""
        if self._find_index_path(revision):
            return self._rewind_index(revision)[0]
        with closing(Ancestry(self._repo, revision)) as ancestry:
            base = next(filter(self._find_index_path, ancestry.iter_first_parents()), None)
            index, output_path = self._rewind_index(base)
            # After a plain commit, the walk meets no other known commit than `base`.
            is_child = base and ancestry.get_parents(revision) == [base]
            known_ids = index.ids[-1:] if is_child else index.get_short_ids()
            is_on_chain = ancestry.list_new_commits(known_ids)
        for commit in read_commits(self._repo, list(is_on_chain), self.has_blobs):
            subject = commit.subject.decode(errors="replace")
            flags = self._classifier.classify_subject(subject) if commit.file_count else 0
            index.append_commit(commit, is_on_chain[commit.id], flags)
            report_progress()
        if output_path:
            with suppress(SatdlintError):
                write_file_atomically(output_path, index.to_bytes(self._metadata), is_cache=True)
        return index

    def _find_index_path(self, commit: str) -> str | None:
        """Return the file of the shortest index that can be rewound to `commit`."""
        paths = [path for path, index in self._indexes.items() if index.can_rewind_to(commit)]
        return min(paths, key=lambda path: len(self._indexes[path]), default=None)

    def _rewind_index(self, commit: str | None) -> tuple[HistoryIndex, str | None]:
        """Return the index at `commit` (None: an empty index), and the file to save it in."""
        index = HistoryIndex()
        if commit and (path := self._find_index_path(commit)):
            index = self._indexes[path]
            commit_count = len(index)
            index.rewind_to(commit)
            if commit_count - len(index) < _MAX_DISCARDED_COMMITS:
                return index, path
        return index, min(self._paths, key=self._get_write_time, default=None)

    def _get_write_time(self, path: str) -> float:
        """Return 0 for a file without a valid index, so that it is overwritten first."""
        with suppress(OSError):
            return os.path.getmtime(path) if path in self._indexes else 0
        return 0


def get_parent_directory(path: str) -> str:
    return path.rpartition("/")[0] + "/"


def _hash_path(path: str) -> int:
    """Return a 64-bit hash. Importing hashlib would slow down a commit."""
    data = os.fsencode(path)
    return zlib.crc32(data) << 32 | zlib.crc32(data[::-1])


def _is_partial_clone(repo: Repository) -> bool:
    with suppress(OSError, GitError):
        # Listing the packs first saves a git process in a full clone.
        packs = os.listdir(os.path.join(repo.common_dir, "objects", "pack"))
        if any(name.endswith(".promisor") for name in packs):
            keys = r"^(remote\..*\.promisor|extensions\.partialclone)$"
            return bool(repo.run_git("config", "--get-regexp", keys))
    return False
