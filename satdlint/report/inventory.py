"""Gathers all that the report shows."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby

from satdlint.findings import CheckResult, Debt, format_count
from satdlint.git.dates import read_commit_dates
from satdlint.git.remote import find_web_host
from satdlint.pipeline.check_tree import check_tree
from satdlint.pipeline.executor import run_in_background
from satdlint.pipeline.model_loader import ModelLoader
from satdlint.pipeline.project import Project
from satdlint.pipeline.resolve import create_disk_files, create_version_resolver
from satdlint.policy.apply import apply_policy
from satdlint.report.codeowners import CodeOwners, read_codeowners
from satdlint.report.excerpts import ExcerptBuilder
from satdlint.report.priority import find_first_duplicate_indexes, sort_by_priority
from satdlint.report.records import DebtItem, FileRisk, Inventory
from satdlint.report.trend import assign_periods, compute_trend
from satdlint.risk.warnings import RiskAssessment, describe_risk
from satdlint.syntax import get_language_for_path

# GitPython cannot be imported where git is not installed.
lazy from satdlint.report.age import add_commit_info


def build_inventory(project: Project, paths: Sequence[str]) -> tuple[CheckResult, Inventory]:
    """Check `paths` without a baseline, and return the result and its inventory."""
    result, risk = check_tree(project, paths)
    ranked = (path for path, rank in result.file_risks.items() if rank is not None)
    risks = {path: risk.risks_by_path(path) for path in ranked} if risk else {}
    result = apply_policy(result, project, baseline=None)
    host = find_web_host(project.repo) if project.repo else None
    project_files = create_disk_files(project)
    owners = read_codeowners(project_files, host.kind if host else None)
    files = dict(_iter_file_risks(result, risks, owners))
    versions = create_version_resolver(project, project_files)
    inventory = Inventory(
        project_name=os.path.basename(project.root),
        paths=[project.get_relative_path(path) for path in paths],
        commit=project.resolve_head(),
        commit_date=None,
        debts=list(_iter_debt_items(project, result.debts, files)),
        files=list(files.values()),
        trend=None,
        notes=[],
        errors=result.errors,
        skip_reasons=result.skip_reasons,
        suppressed_count=result.suppressed_count,
        release=versions.get_release(""),
        host=host,
    )
    if project.repo is None:
        notes = ["This folder is in no Git repository, so there are no ages, trend or links."]
    elif inventory.commit is None:
        notes = ["Nothing is committed yet, so there are no ages, trend or links."]
        uncommitted = [debt._replace(is_uncommitted=True, age_days=0) for debt in inventory.debts]
        inventory = inventory._replace(debts=uncommitted)
    else:
        inventory = _add_history(project, inventory.commit, inventory)
        inventory = inventory._replace(removed_debts=list(_iter_removed_items(inventory, owners)))
        notes = list(inventory.notes)
    if result.is_risk_without_history:
        notes.append("Without Git history, risk rests on each file's text alone.")
    if not risks and any(
        get_language_for_path(path).supports_risk(path) for path in result.file_risks
    ):
        notes.append("Risk was not scored: `fault-prone` is ignored, or its model is unreadable.")
    waiting_paths = {
        debt.file.path for debt in inventory.debts if debt.is_waiting and debt.finding.milestone
    }
    if not all(map(versions.get_release, waiting_paths)):
        notes.append("The project's version is unknown; set `release` to see which debt is due.")
    debts = sort_by_priority(inventory.debts)
    first_indexes = find_first_duplicate_indexes([debt.finding for debt in debts])
    debts = [
        debt._replace(group_priority=first + 1)
        for debt, first in zip(debts, first_indexes, strict=True)
    ]
    return result, inventory._replace(
        debts=debts, notes=list(dict.fromkeys([*notes, *project_files.notes, *result.notes]))
    )


def _iter_file_risks(
    result: CheckResult, risks: Mapping[str, RiskAssessment], owners: CodeOwners
) -> Iterator[tuple[str, FileRisk]]:
    fixes = {warning.path: warning.fixes for warning in result.risk_warnings}
    for path, rank in result.file_risks.items():
        description = describe_risk(risks[path]) if path in risks else None
        is_test, teams = get_language_for_path(path).is_test_file(path), owners.get_teams(path)
        file = FileRisk(path, is_test, path in fixes, rank, description, fixes.get(path, ()), teams)
        yield path, file


def _iter_debt_items(
    project: Project, findings: Sequence[Debt], files: Mapping[str, FileRisk]
) -> Iterator[DebtItem]:
    for path, file_findings in groupby(findings, lambda finding: finding.path):
        document = project.read_document_or_empty(path)
        excerpts, package = ExcerptBuilder(document), document.language.find_package(document.text)
        for finding in file_findings:
            yield DebtItem(finding, files[path], package, excerpts.build_excerpt(finding))


def _iter_removed_items(inventory: Inventory, owners: CodeOwners) -> Iterator[DebtItem]:
    for period in inventory.trend.periods if inventory.trend else ():
        for debt in period.removed_debts:
            is_test = get_language_for_path(debt.path).is_test_file(debt.path)
            file = FileRisk(debt.path, is_test, teams=owners.get_teams(debt.path))
            finding = debt._replace(condition=None)
            yield DebtItem(finding, file, "", debt.excerpt, removed_period_start=period.start)


def _add_history(project: Project, head: str, inventory: Inventory) -> Inventory:
    repo = project.require_repository("the history")
    head_date = read_commit_dates(repo, head, "--max-count=1")[head]
    can_detect = project.models.detector is not None
    # Dating needs no model, so none is sent to its worker.
    project_without_models = project._replace(models=ModelLoader(project.settings))
    date_debts = partial(
        add_commit_info, project_without_models, head, head_date, inventory.host, inventory.debts
    )
    with run_in_background(date_debts, len(inventory.files)) as wait_for_dated_debts:
        trend = compute_trend(project, head, inventory.paths) if can_detect else None
        debts = assign_periods(wait_for_dated_debts(), trend.periods if trend else ())
    notes = []
    undated_count = sum(debt.age_days is None for debt in debts)
    if repo.is_shallow():
        notes.append("This is a shallow clone; `git fetch --unshallow` gives it all its history.")
    if undated_count:
        notes.append(f"This clone lacks the history to date {format_count(undated_count, 'debt')}.")
    if trend is None and can_detect:
        notes.append("This clone lacks the history for a trend.")
    if trend and trend.unreadable_count:
        changes = format_count(trend.unreadable_count, "change")
        notes.append(f"The trend leaves out {changes} to unreadable files.")
    if uncommitted := sum(debt.is_uncommitted for debt in debts):
        count = format_count(uncommitted, "debt")
        notes.append(f"Not committed yet, so not in the trend: {count}.")
    if debts and inventory.host is None:
        notes.append("No remote is known to be GitHub, GitLab or Bitbucket, so there are no links.")
    return inventory._replace(commit_date=head_date, debts=debts, trend=trend, notes=notes)
