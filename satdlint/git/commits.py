"""Reads commits: their order, dates, authors, subjects and changed files.

Only plumbing commands run, with explicit options, so no Git setting changes a result.
"""

import os
import re
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from itertools import batched
lazy from concurrent.futures import ThreadPoolExecutor

from satdlint.findings import FixCommit
from satdlint.git.changes import DiffEntry, match_renames, parse_raw_diff
from satdlint.git.repository import GitError, Repository, encode_lines
from satdlint.records import NamedTuple

HISTORY_SUFFIXES = (".java", ".kt", ".groovy", ".scala")
"""The files that count as history. The risk model was fitted on this set, so it is frozen."""
SECONDS_PER_DAY = 86_400

_BATCH_SIZE = 1000
_MAX_GIT_PROCESSES = 4
_MAX_SINGLE_READS = 50
"""Up to this many commits are read one by one in less time than `rev-list` takes to start."""
# Without these, a partial clone would fetch the objects that it lacks.
_PROTOCOLS = ("", "file.", "git.", "http.", "https.", "ssh.")
_GIT_OPTIONS = (
    "--no-replace-objects",
    "--no-literal-pathspecs",
    *(*("-c", f"protocol.{name}allow=never") for name in _PROTOCOLS),
)
_DIFF_TREE = (
    *_GIT_OPTIONS,
    *("diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "-l1000"),
    *("--encoding=UTF-8", "--format=%H%n%P%n%ct%n%an <%ae>%n%s"),
)
COMMIT_DIFF_COMMAND = (*_DIFF_TREE, "--no-renames")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    timestamp: int
    author: str
    """`Name <address>`"""
    subject: bytes
    added: list[str]
    modified: list[str]
    deleted: list[str]
    renamed: dict[str, str]
    """New paths by old path. A merge has no files at all."""
    entries: Sequence[DiffEntry] = ()

    @property
    def file_count(self) -> int:
        return len(self.added + self.modified + self.deleted) + len(self.renamed)

    def get_blob_ids(self) -> dict[str, tuple[str, str]]:
        """Return the old and the new blob of each modified or renamed file, by its new path."""
        pairs = {entry.path: entry.blobs for entry in self.entries}
        return {path: (old, new) for path, (old, new) in pairs.items() if old and new}


def get_short_id(commit: str) -> int:
    return int(commit[:16], 16)


def map_commit_batches[T](
    read_batch: Callable[[Sequence[str]], list[T]], ids: Sequence[str]
) -> Iterator[T]:
    """Yield the results of `read_batch` over batches of `ids`, in order, using threads."""
    if len(ids) <= _BATCH_SIZE:
        yield from read_batch(ids) if ids else ()
        return
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_GIT_PROCESSES))
    try:
        for results in pool.map(read_batch, batched(ids, _BATCH_SIZE, strict=False)):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)


def read_commits(repo: Repository, ids: Sequence[str], has_blobs: bool) -> Iterator[Commit]:
    """Yield the commits `ids` in order. Without blobs, inexact renames are matched by name."""
    pathspecs = [f"*{suffix}" for suffix in HISTORY_SUFFIXES]

    def diff_commits(batch: Sequence[str], *arguments: str) -> dict[str, Commit]:
        sections = parse_raw_diff(repo.run_git(*arguments, stdin=encode_lines(batch)))[1:]
        commits = (_parse_commit(header, entries) for header, entries in sections)
        return {commit.id: commit for commit in commits}

    def read_batch(batch: Sequence[str]) -> list[Commit]:
        # Packs store old trees as deltas of new ones, so newest first is fastest.
        commits = diff_commits(batch[::-1], *COMMIT_DIFF_COMMAND)
        # Pathspecs slow git down, so only commits that may contain a rename use them.
        if ambiguous := [
            commit.id for commit in commits.values() if commit.added and commit.deleted
        ]:
            similarity = "-M50%" if has_blobs else "-M100%"
            commits |= diff_commits(ambiguous, *_DIFF_TREE, similarity, "--", *pathspecs)
        return list(reversed(commits.values()))

    commits = map_commit_batches(read_batch, ids)
    return commits if has_blobs else map(_add_renames_by_name, commits)


def _parse_commit(header: bytes, entries: list[DiffEntry]) -> Commit:
    commit_id, parents, timestamp, author, subject = header.split(b"\n", 4)
    seconds = int(timestamp[:18]) if timestamp.isdigit() else 0
    metadata = commit_id.decode(), parents.decode().split(), seconds
    commit = Commit(*metadata, author.decode(errors="replace"), subject, [], [], [], {}, entries)
    paths_by_status = {"A": commit.added, "D": commit.deleted}
    for entry in entries:
        if entry.old_path != entry.path:
            commit.renamed[entry.old_path] = entry.path
        elif entry.path.endswith(HISTORY_SUFFIXES):
            paths_by_status.get(entry.status, commit.modified).append(entry.path)
    return commit


def _add_renames_by_name(commit: Commit) -> Commit:
    renamed = match_renames(commit.deleted, commit.added)
    new_paths = set(renamed.values())
    added = [path for path in commit.added if path not in new_paths]
    deleted = [path for path in commit.deleted if path not in renamed]
    return commit._replace(added=added, deleted=deleted, renamed=commit.renamed | renamed)


def read_fixes(repo: Repository, short_ids: Collection[int]) -> list[FixCommit]:
    """Return the full id, date and subject for each of the distinct `short_ids`, in order."""
    rows = format_commits(repo, [f"{short_id:016x}" for short_id in short_ids], "%cs %s")
    return [FixCommit(commit, day, subject) for commit, day, subject in rows]


def format_commits(repo: Repository, ids: Collection[str], fields: str) -> list[tuple[str, ...]]:
    """Return `(commit, first field, second field)` for two space-separated placeholders."""
    if not ids:
        return []
    options = ("--stdin", "--no-walk=unsorted", "--encoding=UTF-8", f"--format={fields}%x00")
    output = repo.run_git(*_GIT_OPTIONS, "rev-list", *options, stdin=encode_lines(ids))
    return re.findall(r"commit (\w+)\n(\S*) ([^\0]*)\0", output.decode(errors="replace"))


class Ancestry:
    """The commit graph of the full commit id `revision`, read only as far as it is queried."""

    def __init__(self, repo: Repository, revision: str) -> None:
        self._revision = revision
        self._parents: dict[str, list[str]] = {}
        self._requests: list[str] = []
        # Each generator starts git on first use. In a commit hook, that of `_objects` is running.
        self._objects = repo.read_blobs(iter(self._requests.pop, None))
        self._lines = repo.stream_lines(*_GIT_OPTIONS, "rev-list", "--parents", revision, "--")

    def close(self) -> None:
        self._objects.close()
        self._lines.close()

    def get_parents(self, commit: str) -> list[str]:
        if commit not in self._parents and len(self._parents) < _MAX_SINGLE_READS:
            self._requests.append(commit)
            if data := next(self._objects):
                header = data.partition(b"\nauthor ")[0].decode("latin-1")
                self._parents[commit] = header.split("\nparent ")[1:]
        while commit not in self._parents:
            if not (line := next(self._lines, None)):
                raise GitError(f"{commit} is not a commit")
            commit_id, *self._parents[commit_id] = line.split()
        return self._parents[commit]

    def iter_first_parents(self) -> Iterator[str]:
        """Yield `revision` and its first-parent ancestors."""
        parents = [self._revision]
        while parents:
            yield parents[0]
            parents = self.get_parents(parents[0])

    def list_new_commits(self, known_short_ids: Container[int]) -> dict[str, bool]:
        """Map each unknown commit to whether it is on the first-parent chain.

        The order is a post-order walk that visits first parents first and ignores dates. So the
        order of any commit's ancestry starts with the order of its first parent's ancestry.
        """
        commits, visited = {}, set()
        stack = [(self._revision, True, False)]
        while stack:
            commit, is_on_chain, is_expanded = stack.pop()
            if is_expanded:
                commits[commit] = is_on_chain
            elif commit not in visited and get_short_id(commit) not in known_short_ids:
                visited.add(commit)
                stack.append((commit, is_on_chain, True))
                for index, parent in reversed(list(enumerate(self.get_parents(commit)))):
                    stack.append((parent, is_on_chain and index == 0, False))
        return commits
