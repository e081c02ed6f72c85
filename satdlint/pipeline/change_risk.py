"""Adds the default risk score's ranks and warnings to the result of a change."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from satdlint.findings import NO_HISTORY_NOTE, CheckResult, RiskWarning
from satdlint.git.changes import FileChange
from satdlint.pipeline.project import Project
from satdlint.risk.warnings import MAX_WARNINGS_PER_CHANGE, is_main_code
lazy from satdlint.git.history import History
lazy from satdlint.pipeline.assess_risk import create_ranker
lazy from satdlint.pipeline.fix_prefilter import select_touched_fixes
lazy from satdlint.pipeline.fix_warnings import FixChecker, find_rewriting_edits
lazy from satdlint.pipeline.history import load_project_history
lazy from satdlint.risk.fix_rewrites import FileEdit, RewriteFinder
lazy from satdlint.risk.model import TextMetrics


def add_change_risk(
    result: CheckResult,
    project: Project,
    base: str | None,
    changes: Collection[FileChange],
    metrics: Mapping[FileChange, TextMetrics],
) -> CheckResult:
    """Rank the files in `metrics`, and warn where the change rewrites a fix.

    `changes` are all readable files of the change, reported or not. Unless one of them has a recent
    fix, or `metrics` asks for ranks, only the history index is read.
    """
    edited = select_warnable_changes(project, changes)
    history = load_project_history(project, base) if edited or metrics else None
    if metrics and (model := project.models.risk_model):
        by_path = {change.path: metrics[change] for change in metrics}
        ranker = create_ranker(project, model, base, by_path, history=history)
        ranks = {
            change.path: ranker.assess_file(change.old_blob and change.old_path, file).rank
            for change, file in metrics.items()
        }
        result = result._replace(
            file_risks={**result.file_risks, **ranks}, is_risk_without_history=ranker.lacks_history
        )
    if not (edited and base and project.models.fix_classifier):
        return result
    if history is None or not history.has_blobs:
        return result._replace(
            notes=[*result.notes, NO_HISTORY_NOTE], is_risk_without_history=history is None
        )
    checks = iter_edit_checks(project, base, history, edited, list(changes))
    warnings = sort_warnings(checker.check_edit(edit, finder) for checker, edit, finder in checks)
    # The limit applies to the whole change, so that it does not depend on a hook's batches.
    return result._replace(
        risk_warnings=[w for w in warnings[:MAX_WARNINGS_PER_CHANGE] if w.path in result.file_risks]
    )


def sort_warnings(warnings: Iterable[RiskWarning | None]) -> list[RiskWarning]:
    """Return reverts first, then the others by their file's rank."""
    return sorted(filter(None, warnings), key=lambda each: (not each.is_revert, -each.confidence))


def select_warnable_changes(project: Project, changes: Iterable[FileChange]) -> list[FileChange]:
    return [
        change
        for change in changes
        if change.old_blob
        and change.new_blob
        and is_main_code(change.path)
        and project.analyzer.is_risk_enabled(change.path)
    ]


def iter_edit_checks(
    project: Project,
    base: str,
    history: History,
    edited: Sequence[FileChange],
    changes: Sequence[FileChange],
) -> Iterator[tuple[FixChecker, FileEdit, RewriteFinder]]:
    """Yield each of `edited` that rewrites a fix. Each stage is slower and rarer than the last."""
    fixes = {c: ids for c in edited if (ids := history.get_recent_fix_blob_ids(c.old_path))}
    if fixes and (touched_fixes := select_touched_fixes(project, fixes)):
        edits, finder = find_rewriting_edits(project, touched_fixes, changes)
        if paths := [edit.old_document.path for edit in edits]:
            checker = FixChecker(project, base, history, paths, changes)
            yield from ((checker, edit, finder) for edit in edits)
