"""The working tree as the target of a change."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress

from satdlint.findings import format_count
from satdlint.git.changes import FileChange, match_renames
from satdlint.git.repository import GitError
from satdlint.git.worktree import list_changes_on_disk, list_uncommitted_paths
from satdlint.pipeline.project import Project


def diff_worktree(project: Project, base: str | None, pathspecs: Sequence[str]) -> list[FileChange]:
    """Diff `base` against the working tree, and pair the renames that are not staged."""
    changes = list_changes_on_disk(project.require_repository("--worktree"), base, pathspecs)
    deleted = {c.path: c.old_blob for c in changes if c.old_blob and not (c.new_blob or c.is_link)}
    added = {c.path: c.new_blob for c in changes if c.new_blob and not c.old_blob}
    if not (deleted and added):
        return changes
    old_contents = project.read_blobs(list(deleted.values()))
    old_lines = dict(zip(deleted, map(_split_lines, old_contents), strict=True))

    def compute_similarities(path: str, old_paths: list[str]) -> Iterator[float]:
        new_lines = _split_lines(next(project.read_blobs([added[path]])))
        return (compute_line_similarity(old_lines[old], new_lines) for old in old_paths)

    renames = match_renames(deleted, list(added), compute_similarities)
    sources = {path: old_path for old_path, path in renames.items()}
    return [
        change._replace(old_path=old_path, old_blob=deleted[old_path])
        if (old_path := sources.get(change.path))
        else change
        for change in changes
        if change.path not in renames
    ]


def _split_lines(data: bytes | None) -> set[bytes]:
    return set(map(bytes.strip, (data or b"").splitlines()))


def compute_line_similarity[Line: (str, bytes)](old: Set[Line], new: Set[Line]) -> float:
    """Return the length of the common lines, as a fraction of the larger set's length."""
    return sum(map(len, old & new)) / max(1, sum(map(len, old)), sum(map(len, new)))


def describe_uncommitted_edits(project: Project, is_requested: Callable[[str], bool]) -> list[str]:
    """Return a note if a check of commits omits edits that `--worktree` would check."""
    paths = []
    with suppress(GitError):  # The commits were checked, even if the index is unreadable.
        paths = list_uncommitted_paths(project.require_repository("--since"))
    # An uncommitted settings file that is invalid must not fail the check.
    project = project._replace(overrides=project.overrides.copy_lenient())
    excluded = project.find_excluded_paths(paths)
    paths = [path for path in paths if path not in excluded and is_requested(path)]
    if not paths:
        return []
    others = f" and {format_count(len(paths) - 1, 'other file')}" if paths[1:] else ""
    return [f"uncommitted edits to {paths[0]}{others} were left out; add --worktree to check them"]
