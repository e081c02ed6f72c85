"""Lists what the working tree changes, without writing to the index or the object database."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from satdlint.git.changes import (
    WORKTREE,
    Comparison,
    FileChange,
    get_merge_base_comparison,
    get_staged_comparison,
    list_changed_files,
)
from satdlint.git.repository import GitError, Repository
from satdlint.syntax import PATHSPECS, is_source_file

_STATUS_COMMAND = ("status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=all")
_PATH_FIELD_INDEXES = {"1": 8, "u": 10, "?": 1}
"""By the type of a status record: changed, unmerged or untracked."""


def get_worktree_comparison(repo: Repository, reference: str | None) -> Comparison:
    """Compare the working tree with HEAD, or with the merge base of HEAD and `reference`."""
    parents = get_staged_comparison(repo).bases
    if reference is None:
        return Comparison(parents, WORKTREE)
    bases = get_merge_base_comparison(repo, reference).bases
    if parents[1:]:
        # During a merge, this is the merge base that the merge commit will have.
        bases = (repo.run_git("merge-base", reference, *parents).decode().strip(),)
    return Comparison(bases, WORKTREE)


def list_uncommitted_paths(repo: Repository) -> list[str]:
    """Return the source files that are staged, edited, deleted or untracked."""
    paths = (fields[-1] for fields in _iter_status_records(repo, PATHSPECS))
    return list(dict.fromkeys(filter(is_source_file, paths)))


def list_changes_on_disk(
    repo: Repository, base: str | None, pathspecs: Sequence[str]
) -> list[FileChange]:
    """Diff `base` against the working tree. Only a staged rename is paired.

    A file that differs from the index has the `new_blob` `WORKTREE:path`.
    """
    changes = {change.path: change for change in list_changed_files(repo, base, None, pathspecs)}
    for fields in _iter_status_records(repo, pathspecs):
        record_type, path = fields[0], fields[-1]
        if record_type == "u" or (record_type == "1" and fields[1].endswith(".")):
            continue  # The index describes the file.
        # Without a staged change, the blob in the index is that of `base`.
        index_blob = fields[7] if record_type == "1" and fields[4].startswith("100") else None
        change = changes.pop(path, FileChange(path, path, index_blob, None))
        file = os.path.join(repo.root, path)
        if record_type == "1" and fields[1].endswith("D"):
            if change.old_blob:
                old_path = change.old_path
                deletion = FileChange(old_path, old_path, change.old_blob, None)
                # The source of a rename may exist again, as a new file.
                changes[old_path] = changes.get(old_path, deletion)._replace(
                    old_blob=change.old_blob
                )
        elif os.path.islink(file):
            changes[path] = change._replace(new_blob=None, is_link=True)
        else:
            changes[path] = change._replace(new_blob=f"{WORKTREE}:{path}", is_link=False)
    return [changes[path] for path in sorted(changes)]


def _iter_status_records(repo: Repository, pathspecs: Sequence[str]) -> Iterator[list[str]]:
    """Yield the fields of each file's status record. The last one is the path."""
    command = (*_get_filter_overrides(repo), *_STATUS_COMMAND, "--untracked-files=all")
    output = repo.run_git(*command, "--", *pathspecs)
    for record in os.fsdecode(output).split("\0"):
        # A path that ends with a slash is a nested repository.
        if record[:1] in _PATH_FIELD_INDEXES and not record.endswith("/"):
            yield record.split(" ", _PATH_FIELD_INDEXES[record[0]])


def _get_filter_overrides(repo: Repository) -> list[str]:
    """Return the options that disable each clean filter, a program that `git status` would run."""
    output = b""
    with suppress(GitError):  # No filter is configured.
        output = repo.run_git("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
    sections = {key.rpartition(".")[0] for key in os.fsdecode(output).split("\0")[:-1]}
    if any("=" in section for section in sections):
        raise GitError("cannot disable a Git filter with `=` in its name; rename the filter")
    settings = ("clean=", "process=", "required=false")
    return [*("-c", f"{section}.{setting}") for section in sections for setting in settings]
