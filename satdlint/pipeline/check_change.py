"""Checks what a commit, a branch, the index or the working tree adds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from satdlint.conditions import is_build_file
from satdlint.errors import SatdlintError
from satdlint.findings import CheckResult, Debt, FileError, SkippedFile, format_count
from satdlint.git.changes import WORKTREE, Comparison, FileChange, list_changed_files
from satdlint.matching.changed_debt import find_changed_debt
from satdlint.pipeline.analyze import BlobPair, FileAnalysis
from satdlint.pipeline.change_risk import add_change_risk
from satdlint.pipeline.executor import MIN_PARALLEL_FILES, catch_file_error, map_batches
from satdlint.pipeline.prefetch import CHANGE_PATHSPECS
from satdlint.pipeline.project import SKIP_REASON_GENERATED, Project
from satdlint.pipeline.sources import BlobCache
from satdlint.risk.warnings import is_main_code
from satdlint.syntax import is_source_file
from satdlint.syntax.document import MAX_COMMENT_CHARACTERS, Document, LimitError
lazy from satdlint.matching.changed_debt import find_added_and_removed_debts
lazy from satdlint.pipeline.assess_risk import create_ranker
lazy from satdlint.pipeline.come_due import find_come_due_debts
lazy from satdlint.pipeline.worktree import diff_worktree
lazy from satdlint.policy.baseline import Baseline, apply_added_baseline_entries
lazy from satdlint.risk.changed_lines import MIN_SUBSTANTIAL_LINES, count_new_lines
lazy from satdlint.risk.thesis_warnings import ChangeSummary, add_thesis_risk

_BLOB_CACHE_BYTES = 32 * 2**20

type _Outcomes = dict[FileChange, FileAnalysis | FileError]


def check_change(
    project: Project,
    comparison: Comparison,
    is_reported: Callable[[FileChange], bool],
    rank_all: bool,
    baseline: Baseline | None = None,
    finds_come_due: bool = False,
) -> CheckResult:
    """Analyze the whole change, so that moves are detected; `is_reported` filters the result.

    Without `rank_all`, a file's risk is computed only if it could cause a warning.
    """
    project = project._replace(blob_cache=BlobCache(_BLOB_CACHE_BYTES))
    first_base, *other_bases = comparison.bases or (None,)
    changes = list_target_changes(project, first_base, comparison.target)
    outcomes, skipped = _analyze_changes(project, changes, rank_all)
    added, removed = _match_debts(project, outcomes.values())
    for base in other_bases:
        other_changes = list_target_changes(project, base, comparison.target)
        if added or removed:
            other_outcomes, _ = _analyze_changes(project, other_changes, False)
            also_added, also_removed = _match_debts(project, other_outcomes.values())
            added = _intersect_debts(added, also_added)
            removed = _intersect_debts(removed, also_removed)
        # A file taken unchanged from another base is not part of this change, even if unreadable.
        differing = _collect_paths(other_changes)
        outcomes = {c: outcomes[c] for c in outcomes if differing & {c.path, c.old_path}}

    # The code that a merge brings was warned about in its own commits.
    own_files = _select_handwritten_files(outcomes) if not other_bases else {}
    outcomes = {change: outcome for change, outcome in outcomes.items() if is_reported(change)}
    reported_paths = _collect_paths(outcomes)
    analyses = {c: outcome for c, outcome in outcomes.items() if isinstance(outcome, FileAnalysis)}
    skipped |= {c: SKIP_REASON_GENERATED for c, file in analyses.items() if file.is_generated}
    checked = {c: file for c, file in analyses.items() if c.new_blob and c not in skipped}
    result = CheckResult(
        project.root,
        [debt for debt in added if debt.path in reported_paths],
        {change.path: None for change in checked},
        [outcome for outcome in outcomes.values() if isinstance(outcome, FileError)],
        dict(sorted((c.path, reason) for c, reason in skipped.items() if is_reported(c))),
        is_change=True,
        removed_debts=[debt for debt in removed if debt.path in reported_paths],
        file_directives=[
            (c.path, line) for c, file in checked.items() if (line := file.file_directive_line)
        ],
        notes=_describe_generated_debt(project, analyses.values()),
    )
    build_paths = list(filter(is_build_file, _collect_paths(changes)))
    if finds_come_due and first_base and build_paths:
        added_locations = {(debt.path, debt.offset) for debt in added}
        debts = find_come_due_debts(project, comparison, build_paths)
        come_due = [debt for debt in debts if (debt.path, debt.offset) not in added_locations]
        result = result._replace(come_due=come_due)
    models = project.models
    metrics = {change: file.metrics for change, file in checked.items() if file.metrics}
    new_line_counts = _get_new_line_counts(own_files)
    if project.settings.risk_score != "thesis":
        result = add_change_risk(result, project, first_base, own_files, metrics)
    elif (metrics or new_line_counts) and (model := models.risk_model):
        summary = ChangeSummary(new_line_counts, metrics)
        ranker_factory = partial(create_ranker, project, model, first_base)
        result = add_thesis_risk(result, project, model, summary, ranker_factory)
    if baseline is not None and result.debts:
        blob_ids = {change.path: change.new_blob for change in checked if change.new_blob}
        result = apply_added_baseline_entries(result, project, baseline, comparison, blob_ids)
    return result._replace(errors=[*models.errors, *result.errors])


def list_target_changes(project: Project, base: str | None, target: str | None) -> list[FileChange]:
    """Return the source and build files that differ between `base` and a `Comparison.target`."""
    if target == WORKTREE:
        return diff_worktree(project, base, CHANGE_PATHSPECS)
    return list_changed_files(
        project.require_repository("this check"), base, target, CHANGE_PATHSPECS
    )


def _collect_paths(changes: Iterable[FileChange]) -> set[str]:
    return {*(change.path, change.old_path) for change in changes}


def _match_debts(
    project: Project, outcomes: Iterable[FileAnalysis | FileError], is_generated: bool = False
) -> tuple[list[Debt], list[Debt]]:
    """Return the added and the removed debts of the files with this value of `is_generated`."""
    analyses = (outcome for outcome in outcomes if isinstance(outcome, FileAnalysis))
    files = [a.changed_debt for a in analyses if a.changed_debt and a.is_generated == is_generated]
    return find_added_and_removed_debts(project.analyzer, files) if files else ([], [])


def _intersect_debts(debts: list[Debt], other_debts: list[Debt]) -> list[Debt]:
    fingerprints = {debt.fingerprint for debt in other_debts}
    return [debt for debt in debts if debt.fingerprint in fingerprints]


def _describe_generated_debt(project: Project, analyses: Iterable[FileAnalysis]) -> list[str]:
    """Return a note if the change adds debt to files whose header marks them as generated."""
    added, _ = _match_debts(project, analyses, is_generated=True)
    paths = sorted({debt.path for debt in added if not debt.is_suppressed})
    if not paths:
        return []
    others = f" and {format_count(len(paths) - 1, 'other file')}" if paths[1:] else ""
    return [
        f"skipped {paths[0]}{others} as generated, with the debt that this change adds there; "
        "to check such a file, mark it `linguist-generated=false` in .gitattributes"
    ]


def _select_handwritten_files(outcomes: _Outcomes) -> dict[FileChange, FileAnalysis]:
    analyses = {c: file for c, file in outcomes.items() if isinstance(file, FileAnalysis)}
    return {change: file for change, file in analyses.items() if not file.is_generated}


def _get_new_line_counts(files: dict[FileChange, FileAnalysis]) -> dict[FileChange, int]:
    """Empty unless a file reaches `MIN_SUBSTANTIAL_LINES`, so that most commits skip ranking."""
    counts = {change: file.new_line_count for change, file in files.items() if file.new_line_count}
    return counts if counts and max(counts.values()) >= MIN_SUBSTANTIAL_LINES else {}


def _analyze_changes(
    project: Project, changes: Sequence[FileChange], rank_all: bool
) -> tuple[_Outcomes, dict[FileChange, str]]:
    """Return the outcome of each analyzed file, and the skip reason of each other file."""
    changes = [change for change in changes if is_source_file(change.path)]
    excluded = project.find_excluded_paths(_collect_paths(changes))
    excluded |= {change.path: "link" for change in changes if change.is_link}
    skipped = {change: excluded[change.path] for change in changes if change.path in excluded}
    # A file moved out of an excluded directory counts as added: its debt was never checked.
    changes = [
        change._replace(old_blob=None) if change.old_path in excluded else change
        for change in changes
        if change not in skipped
    ]
    if len(changes) >= MIN_PARALLEL_FILES:
        # A model error inside a worker would not reach this process.
        project.load_models(change.path for change in changes)
        project = project._replace(blob_cache=BlobCache())  # A worker's copy would be discarded.
    results = map_batches(partial(_analyze_batch, project, rank_all), changes)
    outcomes = dict(zip(changes, results, strict=True))
    skipped |= {c: file.message for c, file in outcomes.items() if isinstance(file, SkippedFile)}
    return {c: outcome for c, outcome in outcomes.items() if c not in skipped}, skipped


def _analyze_batch(
    project: Project, rank_all: bool, changes: Sequence[FileChange]
) -> Iterator[FileAnalysis | FileError]:
    for change, blobs in zip(changes, project.read_blob_pairs(changes), strict=True):
        analyze = partial(_analyze_file, project, rank_all, change, blobs)
        yield catch_file_error(change.path, analyze)


def _analyze_file(
    project: Project, rank_all: bool, change: FileChange, blobs: BlobPair
) -> FileAnalysis:
    if change.has_conflict:
        raise SatdlintError("has an unresolved conflict; resolve it and stage the file")
    if blobs[1] is None and change.new_blob == f"{WORKTREE}:{change.path}":
        project.read_document(change.path)  # Raises the reason why the file is unreadable.
    analyzer = project.analyzer
    old, new = analyzer.decode_document_pair(change, blobs)
    if (new if change.new_blob else old).is_generated:
        changed_debt = None
        # Its debt causes only a note, so a large file is not analyzed.
        if change.new_blob and max(len(old.text), len(new.text)) <= MAX_COMMENT_CHARACTERS:
            with suppress(LimitError):
                changed_debt = find_changed_debt(analyzer, old, new)
        return FileAnalysis(is_generated=True, changed_debt=changed_debt)
    if old.is_generated:
        old = Document(change.old_path)
    new_line_count, is_substantial = 0, False
    is_thesis = analyzer.settings.risk_score == "thesis" and analyzer.is_risk_enabled(new.path)
    if is_thesis and change.new_blob and is_main_code(new.path):
        new_line_count = count_new_lines(old.text, new.text)
        is_substantial = new_line_count >= MIN_SUBSTANTIAL_LINES
    needs_metrics = change.new_blob and (rank_all or is_substantial)
    metrics = analyzer.compute_metrics(new) if needs_metrics else None
    try:
        changed_debt = find_changed_debt(analyzer, old, new)
    except LimitError:
        # If only the old version exceeds the limit, the file is checked as added.
        changed_debt = find_changed_debt(analyzer, Document(change.old_path), new)
    return FileAnalysis(
        metrics=metrics,
        changed_debt=changed_debt,
        new_line_count=new_line_count,
        file_directive_line=_find_added_file_directive(old, new),
    )


def _find_added_file_directive(old: Document, new: Document) -> int | None:
    """Return the line of the `ignore-file` directive in `new`, unless `old` has one too."""
    if old.suppressions.suppresses_file or not new.suppressions.suppresses_file:
        return None
    return new.source.get_position(new.suppressions.file_directive_offset)[0]
