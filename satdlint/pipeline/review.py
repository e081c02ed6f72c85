"""Adds what only the review summary shows: links, and existing debt in the edited methods."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from satdlint.findings import CheckResult, Debt, FileError, Finding
from satdlint.git.changes import WORKTREE, Comparison, FileChange
from satdlint.git.files import list_committed_files
from satdlint.git.remote import WebHost, find_ci_web_host, find_web_host
from satdlint.git.repository import GitError
from satdlint.git.worktree import list_uncommitted_paths
from satdlint.pipeline.analyze import BlobPair
from satdlint.pipeline.check_change import list_target_changes
from satdlint.pipeline.executor import catch_file_error, map_batches
from satdlint.pipeline.project import Project
from satdlint.risk.changed_lines import find_changed_methods


def add_review_details(
    result: CheckResult, project: Project, comparison: Comparison | None = None
) -> CheckResult:
    """`comparison` is None for a check of whole files."""
    if project.repo is None:
        return result
    if comparison and comparison.bases:
        result = result._replace(nearby_debts=_find_nearby_debts(result, project, comparison))
    host = find_web_host(project.repo) or find_ci_web_host()
    return _add_links(result, project, comparison, host) if host else result


def _find_nearby_debts(result: CheckResult, project: Project, comparison: Comparison) -> list[Debt]:
    changes = [
        change
        for change in list_target_changes(project, comparison.bases[0], comparison.target)
        if change.old_blob and change.path in result.file_risks
    ]
    listed = {debt.fingerprint for debt in (*result.debts, *result.come_due)}
    # `result` has the errors of the check. Here an error only omits the file's existing debt.
    debts_by_file = map_batches(partial(_analyze_batch, project), changes)
    return [
        debt
        for debts in debts_by_file
        if not isinstance(debts, FileError)
        for debt in debts
        if debt.fingerprint not in listed
    ]


def _analyze_batch(
    project: Project, changes: Sequence[FileChange]
) -> Iterator[list[Debt] | FileError]:
    for change, blobs in zip(changes, project.read_blob_pairs(changes), strict=True):
        yield catch_file_error(change.path, partial(_find_file_debts, project, change, blobs))


def _find_file_debts(project: Project, change: FileChange, blobs: BlobPair) -> list[Debt]:
    """Return the reportable high-impact debts in the methods that `change` edits."""
    old, new = project.analyzer.decode_document_pair(change, blobs)
    methods = find_changed_methods(old.text, new.text, new.language)
    if not methods:
        return []
    _, first_type = new.language.find_first_type(new.text) or (0, "")
    ignored_rules = project.get_settings(new.path).ignore
    return [
        debt
        for debt in project.analyzer.find_debts(new)
        if debt.impact == "high"
        and (debt.symbol or "").removeprefix(f"{first_type}.") in methods
        and not (debt.is_suppressed or debt.rule in ignored_rules)
    ]


def _add_links(
    result: CheckResult, project: Project, comparison: Comparison | None, host: WebHost
) -> CheckResult:
    """A file with uncommitted edits gets no link: no commit has its line numbers."""
    findings = (*result.findings, *result.suppressed_findings, *result.come_due)
    locations = [*_get_locations([*findings, *result.nearby_debts]), *result.file_directives]
    commit = comparison.target if comparison else None
    if commit in (None, WORKTREE):
        commit = project.resolve_head()
        unchanged_paths = _list_unchanged_paths(project, commit) if commit else set()
        locations = [(path, line) for path, line in locations if path in unchanged_paths]
    base = comparison.bases[0] if comparison and comparison.bases else None
    return result._replace(
        line_urls=_build_urls(host, commit, locations),
        base_line_urls=_build_urls(host, base, _get_locations(result.removed_debts)),
        commit_url_prefix=host.commit_url_prefix,
    )


def _list_unchanged_paths(project: Project, head: str) -> set[str]:
    repo = project.require_repository("the links")
    try:
        edited_paths = {*list_uncommitted_paths(repo), *project.unsaved_contents}
        return list_committed_files(repo, head).keys() - edited_paths
    except GitError:  # The findings are still reported, without links.
        return set()


def _get_locations(findings: Iterable[Finding]) -> list[tuple[str, int]]:
    return [(finding.path, finding.line) for finding in findings]


def _build_urls(
    host: WebHost, commit: str | None, locations: Iterable[tuple[str, int]]
) -> dict[tuple[str, int], str]:
    return {each: host.build_line_url(commit, *each) for each in locations} if commit else {}
