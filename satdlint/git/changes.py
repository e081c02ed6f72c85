"""Lists the files that differ between two trees, and pairs those that were renamed."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache

from satdlint.errors import SatdlintError
from satdlint.git.repository import GitError, Repository
from satdlint.records import NamedTuple
from satdlint.syntax import PATHSPECS, is_source_file

WORKTREE = "<worktree>"
"""The target that is the files on disk. `Project.read_blobs` reads `WORKTREE:path` from there."""
_SYMLINK_MODE = b"120000"
_MIN_SIMILARITY = 0.5
_MIN_SAME_STEM_SIMILARITY = 0.2


class Comparison(NamedTuple):
    bases: tuple[str, ...]
    """Commit ids: none before the initial commit, and several in a merge."""
    target: str | None
    """A commit id, `WORKTREE`, or None for the index."""


class FileChange(NamedTuple):
    path: str
    old_path: str
    old_blob: str | None
    new_blob: str | None
    is_link: bool = False
    has_conflict: bool = False


class DiffEntry(NamedTuple):
    """A record of Git's raw diff format."""

    fields: list[bytes]
    """A mode for each side, then a blob id for each side, then the status."""
    old_path: str
    path: str

    @property
    def status(self) -> str:
        return chr(self.fields[-1][0])

    @property
    def blobs(self) -> list[str | None]:
        """The blob id in each parent and then in the result; None if it is not a regular file."""
        sides = zip(self.fields, self.fields[len(self.fields) // 2 : -1], strict=False)
        return [blob.decode() if mode.startswith(b"100") else None for mode, blob in sides]


def get_staged_comparison(repo: Repository) -> Comparison:
    head = repo.resolve_commit("HEAD")
    if head is None:
        return Comparison((), None)
    # A clean merge runs its hook before it writes MERGE_HEAD, but it sets these variables.
    merge_heads = [name.partition("_")[2] for name in os.environ if name.startswith("GITHEAD_")]
    with suppress(FileNotFoundError), open(f"{repo.git_dir}/MERGE_HEAD", encoding="ascii") as file:
        merge_heads = file.read().split()
    return Comparison((head, *merge_heads), None)


def get_merge_base_comparison(repo: Repository, reference: str, target: str = "HEAD") -> Comparison:
    """Compare `target` with its merge base with `reference`."""
    start, end = repo.resolve_commit(reference), require_commit(repo, target)
    base = find_merge_base(repo, start, end) if start else None
    if base is not None:
        return Comparison((base,), end)
    fetch = "git fetch --unshallow origin" if repo.is_shallow() else "git fetch origin"
    if start is None and reference.startswith("origin/"):
        fetch += f" {reference.removeprefix('origin/')}:refs/remotes/{reference}"
    elif start is None and repo.is_shallow() and not reference.startswith("HEAD"):
        fetch += f" {reference}:{reference}"
    if repo.is_shallow():
        raise SatdlintError(
            f"this shallow clone lacks the merge base with {reference}; run `{fetch}`, or clone "
            "in full (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"
        )
    if start is None:
        raise SatdlintError(f"{reference} names no commit here; correct it, or run `{fetch}`")
    raise SatdlintError(f"{reference} and {target} have no commit in common")


def require_commit(repo: Repository, revision: str) -> str:
    commit = repo.resolve_commit(revision)
    if commit is None:
        raise SatdlintError(f"{revision} names no commit in this repository")
    return commit


def find_merge_base(repo: Repository, first: str, second: str) -> str | None:
    try:
        return repo.run_git("merge-base", first, second).decode().strip()
    except GitError:
        return None


def list_changed_files(
    repo: Repository, base: str | None, target: str | None, pathspecs: Sequence[str] = PATHSPECS
) -> list[FileChange]:
    """Diff `base` (None: the empty tree) against `target` (None: the index)."""
    base = base or repo.run_git("hash-object", "-t", "tree", "--stdin").decode().strip()
    changes = _run_diff(repo, build_diff_command(base, target, pathspecs))
    return [change for change in changes if pathspecs != PATHSPECS or is_source_file(change.path)]


def build_diff_command(base: str, target: str | None, pathspecs: Sequence[str]) -> tuple[str, ...]:
    """Return a plumbing command, since those ignore the user's diff settings."""
    command = ("diff-tree", "-r", base, target) if target else ("diff-index", "--cached", base)
    return *command, "--find-renames", "-l1000", "--raw", "-z", "--", *pathspecs


def list_worktree_changes(repo: Repository, base: str) -> list[FileChange]:
    """List the files of `base` that are deleted or may differ on disk. `new_blob` is None."""
    changes = _run_diff(repo, ("diff-index", base, "--raw", "-z", "--", *PATHSPECS))
    return [c._replace(new_blob=None) for c in changes if c.old_blob and is_source_file(c.path)]


def _run_diff(repo: Repository, command: Sequence[str]) -> list[FileChange]:
    [(_, entries)] = parse_raw_diff(repo.run_git(*command))
    changes = []
    for entry in entries:
        old_blob, new_blob = entry.blobs
        is_link, has_conflict = entry.fields[1] == _SYMLINK_MODE, entry.status == "U"
        changes.append(
            FileChange(entry.path, entry.old_path, old_blob, new_blob, is_link, has_conflict)
        )
    return changes


def parse_raw_diff(output: bytes) -> list[tuple[bytes, list[DiffEntry]]]:
    """Parse `--raw -z` output into `(commit header, entries)`. The first header is always empty."""
    sections: list[tuple[bytes, list[DiffEntry]]] = [(b"", [])]
    records = iter(output.split(b"\0")[:-1])
    for record in records:
        if record.startswith((b":", b"\n:")):
            fields, old_path = record.lstrip(b"\n:").split(), os.fsdecode(next(records))
            path = os.fsdecode(next(records)) if fields[-1].startswith(b"R") else old_path
            sections[-1][1].append(DiffEntry(fields, old_path, path))
        else:
            sections.append((record.removeprefix(b"\n"), []))
    return sections


def match_renames(
    deleted_paths: Iterable[str],
    added_paths: Sequence[str],
    compute_similarities: Callable[[str, list[str]], Iterable[float]] | None = None,
    max_candidates: int = 20,
) -> dict[str, str]:
    """Map each deleted path to the added path that replaces it, for renames that Git misses.

    Files pair by their path without its suffix (`Cache.java` to `Cache.kt`), then by their stem,
    then by content. `compute_similarities(added_path, deleted_paths)` scores each pair from 0
    to 1; without it, only names count. An added file is compared with the `max_candidates`
    deleted files whose paths share the most words with its own.
    """
    get_words = cache(lambda path: set(re.findall("[A-Z]?[a-z]+", path)))
    unmatched = dict.fromkeys(deleted_paths)
    sources: dict[str, str] = {}
    passes = [(_strip_suffix, _MIN_SAME_STEM_SIMILARITY), (_get_stem, _MIN_SAME_STEM_SIMILARITY)]
    if compute_similarities:
        passes.append((lambda path: "", _MIN_SIMILARITY))
    for get_key, min_similarity in passes:
        groups = defaultdict(list)
        for path in unmatched:
            groups[get_key(path)].append(path)
        for path in added_paths:
            group = groups[get_key(path)]
            if path in sources or not group:
                continue
            overlaps = {old: len(get_words(old) & get_words(path)) for old in group}
            candidates = sorted(group, key=overlaps.__getitem__, reverse=True)[:max_candidates]
            scores = list(compute_similarities(path, candidates)) if compute_similarities else [1.0]
            if max(scores) >= min_similarity:
                sources[path] = candidates[scores.index(max(scores))]
                group.remove(sources[path])
                del unmatched[sources[path]]
    return {old_path: path for path, old_path in sources.items()}


def _strip_suffix(path: str) -> str:
    return posixpath.splitext(path)[0]


def _get_stem(path: str) -> str:
    return posixpath.basename(_strip_suffix(path))
