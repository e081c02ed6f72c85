"""Replays commits through the check's search for rewritten fixes, in one pass over the history."""

import os
import tempfile
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache
from itertools import starmap
from pathlib import Path

from satdlint.config import Settings
from satdlint.errors import SatdlintError
from satdlint.git.changes import FileChange
from satdlint.git.commit_subjects import SubjectClassifier
from satdlint.git.commits import Ancestry, Commit, read_commits
from satdlint.git.history import History
from satdlint.git.history_index import HistoryIndex
from satdlint.git.repository import (
    OBJECT_COMMAND,
    Repository,
    encode_lines,
    prestart_git,
    run_git,
    stop_prestarted_git,
)
from satdlint.pipeline.change_risk import iter_edit_checks, select_warnable_changes
from satdlint.pipeline.fix_warnings import FixChecker
from satdlint.pipeline.project import create_project
from satdlint.pipeline.sources import BlobCache
from satdlint.risk.fix_rewrites import FileEdit, RewriteFinder
from satdlint.syntax import is_source_file
from satdlint.syntax.document import UnreadableFileError

_BLOB_CACHE_BYTES = 32 * 2**20


def replay_commits[Result](
    source: Repository,
    commit_ids: Sequence[str],
    models: Mapping[str, bytes],
    check_edit: Callable[[FixChecker, FileEdit, RewriteFinder], Result],
) -> dict[str, list[Result]]:
    """Return, by commit, the result of `check_edit` for each file that rewrites a fix.

    `models` replace the bundled files by name.
    """
    results = {}
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        # A check writes its caches into the repository, so use a temporary clone.
        clone = os.path.join(directory, "clone")
        run_git(directory, "clone", "--quiet", "--bare", "--shared", source.root, clone)
        for name, model in models.items():
            Path(directory, name).write_bytes(model)
        repo, settings = (
            Repository(clone, clone, clone),
            Settings(models=directory if models else None),
        )
        project = create_project(clone, repo, settings, Settings._fields)
        if (classifier := project.models.fix_classifier) is None:
            raise SatdlintError("cannot replay commits without a valid fix model")
        stack.callback(stop_prestarted_git)
        prestart_git(clone, OBJECT_COMMAND)
        commits = _read_ancestors(repo, commit_ids)
        changes_by_commit = {commit: _list_changes(commits[commit]) for commit in commit_ids}
        project.attributes.read_batch(
            {*(c.path, c.old_path) for changes in changes_by_commit.values() for c in changes}
        )
        for commit, history in _iter_histories(repo, commits, changes_by_commit, classifier):
            project = project._replace(blob_cache=BlobCache(_BLOB_CACHE_BYTES))
            changes = changes_by_commit[commit.id]
            edited = select_warnable_changes(project, changes)
            checks = iter_edit_checks(project, commit.parents[0], history, edited, changes)
            with suppress(UnreadableFileError):
                results[commit.id] = list(starmap(check_edit, checks))
    return results


def _read_ancestors(repo: Repository, commit_ids: Sequence[str]) -> dict[str, Commit]:
    """Return `commit_ids` and their ancestors, parents first."""
    options = ("--stdin", "--topo-order", "--reverse")
    ancestors = repo.run_git("rev-list", *options, stdin=encode_lines(commit_ids)).decode().split()
    return {commit.id: commit for commit in read_commits(repo, ancestors, has_blobs=True)}


def _list_changes(commit: Commit) -> list[FileChange]:
    entries = [entry for entry in commit.entries if is_source_file(entry.path)]
    return [
        FileChange(entry.path, entry.old_path, entry.blobs[0], entry.blobs[1]) for entry in entries
    ]


def _iter_histories(
    repo: Repository,
    commits: Mapping[str, Commit],
    requested_ids: Container[str],
    classifier: SubjectClassifier,
) -> Iterator[tuple[Commit, History]]:
    """Yield each requested commit that has one parent, with that parent's history.

    All histories share one index, so each is valid only until the next is yielded.
    """
    classify_subject = cache(
        lambda text: classifier.classify_subject(text.decode(errors="replace"))
    )
    index = HistoryIndex()
    for commit in commits.values():
        if commit.id not in requested_ids or len(commit.parents) != 1:
            continue
        [parent] = commit.parents
        chain: list[Commit] = []
        base: str | None = parent
        while base and not index.can_rewind_to(base):
            chain.append(commits[base])
            base = next(iter(commits[base].parents), None)
        if base:
            index.rewind_to(base)
        else:
            index = HistoryIndex()
        is_on_chain = {ancestor.id: True for ancestor in reversed(chain)}
        if any(len(ancestor.parents) > 1 for ancestor in chain):
            with closing(Ancestry(repo, parent)) as ancestry:
                is_on_chain = ancestry.list_new_commits(index.get_short_ids())
        for ancestor in map(commits.__getitem__, is_on_chain):
            flags = classify_subject(ancestor.subject)
            index.append_commit(ancestor, is_on_chain[ancestor.id], flags)
        yield commit, History(repo, parent, index, has_blobs=True)
