"""Reads and caches what recent fixes did to a file, and warns if a change rewrites one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
lazy from typing import Any

from satdlint.findings import FixCommit, RiskWarning
from satdlint.git.changes import FileChange
from satdlint.git.commit_subjects import extract_subject_features
from satdlint.git.history import History
from satdlint.pipeline.project import Project
from satdlint.risk.fix_rewrites import FileEdit, FixPatch, RewriteFinder, build_fix_patch
from satdlint.risk.line_diff import LineDiff
from satdlint.risk.warnings import is_main_code
from satdlint.syntax import get_language_for_path
from satdlint.syntax.document import UnreadableFileError
lazy from satdlint.git.merged_commits import select_merged_commits
lazy from satdlint.pipeline.assess_risk import create_ranker
lazy from satdlint.pipeline.cache import Cache
lazy from satdlint.risk.fix_warning import build_fix_warning
lazy from satdlint.risk.ranker import RiskRanker
lazy from satdlint.risk.rewrite_score import RECENT_COMMIT_COUNT, RewriteFeatures, score_rewrite

_CACHE_SIZE = 300

type _Patches = list[tuple[FixCommit, FixPatch]]


def find_rewriting_edits(
    project: Project,
    fixes: Mapping[FileChange, Sequence[tuple[bytes, bytes]]],
    changes: Sequence[FileChange],
) -> tuple[list[FileEdit], RewriteFinder]:
    """Return the edits that rewrite one of their `fixes`, and a finder for `changes`."""
    edits = list(_read_edits(project, list(fixes)))
    others = [c for c in changes if c not in fixes and is_main_code(c.path)]
    finder = RewriteFinder(chain(edits, _read_edits(project, others)))
    contents = {change.old_path: pairs for change, pairs in fixes.items()}

    def rewrites_fix(edit: FileEdit) -> bool:
        path = edit.old_document.path
        patches = (_build_patch(project, path, pair) for pair in contents[path])
        return any(finder.find_rewrite(edit, patch) for patch in patches)

    return list(filter(rewrites_fix, edits)), finder


class FixChecker:
    """Checks edits of `paths`, as committed in `base`. `changes` are all files of the change."""

    def __init__(
        self,
        project: Project,
        base: str,
        history: History,
        paths: Sequence[str],
        changes: Sequence[FileChange],
    ) -> None:
        self._project, self._base, self._history = project, base, history
        fix_ids = {path: history.select_recent_fix_ids(path) for path in paths}
        self._patches = _load_patches(project, history, fix_ids)
        self._changes_test = any(
            get_language_for_path(c.path).is_test_file(c.path) for c in changes
        )

    @cached_property
    def _merged_commits(self) -> set[str]:
        commits = {fix.commit for fix, _ in chain.from_iterable(self._patches.values())}
        return select_merged_commits(self._project.require_repository("this check"), commits)

    @cached_property
    def _ranker(self) -> RiskRanker | None:
        if (model := self._project.models.risk_model) is None:
            return None
        return create_ranker(self._project, model, self._base, {}, history=self._history)

    def preload_inputs(self) -> None:
        """Make the Git calls that the first rewrite would otherwise cause."""
        _ = self._merged_commits, self._ranker

    def check_edit(self, edit: FileEdit, finder: RewriteFinder) -> RiskWarning | None:
        candidates = self.find_candidates(edit, finder)
        if not (candidates and self._ranker):
            return None
        rewrites = {fix: features.rewrite for fix, features in candidates}
        return build_fix_warning(
            edit, rewrites, candidates[0][1].rank, self._ranker.committed_paths
        )

    def find_candidates(
        self, edit: FileEdit, finder: RewriteFinder, min_score: float = 0
    ) -> list[tuple[FixCommit, RewriteFeatures]]:
        """Return the rewrites of merged fixes that reach `min_score`.

        Ranking is slow, so it waits until a rewrite would pass with the highest rank.
        """
        candidates = [
            (fix, features)
            for fix, features in self._iter_unranked_candidates(edit, finder)
            if score_rewrite(features) >= min_score and fix.commit in self._merged_commits
        ]
        if not candidates or edit.new_document.suppressions.suppresses_file:
            return []
        if not ((model := self._project.models.risk_model) and self._ranker):
            return []
        metrics = model.compute_metrics(edit.new_document.text)
        rank = self._ranker.assess_file(edit.old_document.path, metrics).rank
        return [
            (fix, ranked)
            for fix, features in candidates
            if score_rewrite(ranked := features._replace(rank=rank)) >= min_score
        ]

    def _iter_unranked_candidates(
        self, edit: FileEdit, finder: RewriteFinder
    ) -> Iterator[tuple[FixCommit, RewriteFeatures]]:
        patches = self._patches[edit.old_document.path]
        classifier = self._project.models.fix_classifier
        for fix, patch in patches:
            if classifier and (rewrite := finder.find_rewrite(edit, patch)):
                other_patches = (other for _, other in patches if other is not patch)
                features = RewriteFeatures(
                    rewrite,
                    classifier.compute_log_odds(extract_subject_features(fix.subject)),
                    file_count=len(finder.edits),
                    added_line_count=sum(len(each.added) for each in finder.edits),
                    removed_line_count=sum(len(each.removed) for each in finder.edits),
                    changes_test=self._changes_test,
                    nearby_fix_count=edit.count_nearby_patches(rewrite, other_patches),
                    recent_fix_count=self._history.count_fixes(RECENT_COMMIT_COUNT),
                    rank=1,
                )
                yield fix, features


def _read_edits(project: Project, changes: Sequence[FileChange]) -> Iterator[FileEdit]:
    for old, new in project.read_document_pairs(changes):
        if not (old.is_generated or new.is_generated):
            yield FileEdit(old, new)


def _load_patches(
    project: Project, history: History, fix_ids: Mapping[str, Sequence[int]]
) -> dict[str, _Patches]:
    """Return the patches of each path's `fix_ids`, in order. Uncached ones are read."""
    keys = {
        (path, fix_id): ascii((fix_id, path, project.get_settings(path).encoding))
        for path, ids in fix_ids.items()
        for fix_id in ids
    }
    cache = Cache(project, "fixes", ())
    missing = [request for request, key in keys.items() if key not in cache.entries]
    entries = cache.entries
    if missing:
        entries = dict(list(entries.items())[-_CACHE_SIZE:])
        entries |= {key: cache.entries[key] for key in keys.values() if key in cache.entries}
        entries |= {keys[request]: e for request, e in _read_patches(project, history, missing)}
        cache.save_entries(entries)
    patches: dict[str, _Patches] = {path: [] for path in fix_ids}
    for (path, _), key in keys.items():
        if entry := entries.get(key):
            commit, day, subject, test, patch = entry
            fix = FixCommit(commit, day, subject, test=test)
            patches[path].append((fix, FixPatch(*patch)))
    return patches


def _read_patches(
    project: Project, history: History, requests: Sequence[tuple[str, int]]
) -> Iterator[tuple[tuple[str, int], list[Any]]]:
    """Yield a cache entry for each `(path, fix id)`; an empty one if there is no patch to read."""
    revisions = history.read_fix_revisions(requests)
    yield from ((request, []) for request in requests if request not in revisions)
    blobs = project.read_blobs([*revision.blob_ids for revision in revisions.values()])
    for ((path, fix_id), revision), *contents in zip(revisions.items(), blobs, blobs, strict=True):
        if None in contents:
            continue  # Not cached, since a later fetch may supply the blob.
        fix, patch = revision.fix, _build_patch(project, path, contents)
        yield (path, fix_id), [fix.commit, fix.date, fix.subject, fix.test, patch]


def _build_patch(project: Project, path: str, contents: Sequence[bytes | None]) -> FixPatch:
    """`contents` are the file before and after the fix. An unreadable one gives no lines."""
    with suppress(UnreadableFileError):
        old, new = (project.decode_blob(path, data) for data in contents)
        return build_fix_patch(LineDiff(old.text, new.text, new.language))
    return FixPatch()
