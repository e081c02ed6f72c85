"""The debt that each recent period added and paid off, as the hook would count it."""

from collections.abc import Sequence

from satdlint.findings import FAULT_PRONE
from satdlint.git.changes import FileChange
from satdlint.git.dates import split_recent_history
from satdlint.git.repository import GitError
from satdlint.matching.entries import DebtEntry
from satdlint.matching.matcher import match_debts
from satdlint.pipeline.check_change import check_change
from satdlint.pipeline.project import Project, create_project
from satdlint.pipeline.sources import is_under_path
from satdlint.policy.apply import apply_policy
from satdlint.report.records import DebtItem, Trend, TrendPeriod
from satdlint.syntax.document import MISSING_BLOB_MESSAGE


def compute_trend(project: Project, head: str, paths: Sequence[str]) -> Trend | None:
    """Return None if the clone lacks the history. `paths` are relative to the root."""
    # As with `--ignore fault-prone`. The policy then applies the rules that `project` ignores.
    settings = project.settings._replace(ignore=(FAULT_PRONE,))
    flag_fields = {*project.overrides.flag_fields, "ignore"}
    without_risk = create_project(project.root, project.repo, settings, flag_fields, project.models)

    def is_reported(change: FileChange) -> bool:
        return any(is_under_path(change.path, name) for name in paths)

    repo = project.require_repository("the trend")
    periods, unreadable_count = [], 0
    try:
        unit, steps = split_recent_history(repo, head)
        for label, start, comparison in steps:
            if comparison is None:
                periods.append(TrendPeriod(label, start))
                continue
            result = check_change(without_risk, comparison, is_reported, rank_all=False)
            if any(error.message == MISSING_BLOB_MESSAGE for error in result.errors):
                return None
            result = apply_policy(result, project, baseline=None)
            unreadable_count += len(result.errors) - len(project.models.errors)
            bounds = [comparison.target or head, *(f"^{base}" for base in comparison.bases)]
            commits = set(repo.run_git("rev-list", *bounds, "--").decode().split())
            periods.append(TrendPeriod(label, start, result.debts, result.removed_debts, commits))
    except GitError:
        return None
    if not periods:
        return None
    starts_history = steps[0].comparison is not None and not steps[0].comparison.bases
    return Trend(unit, periods, unreadable_count, starts_history)


def assign_periods(debts: Sequence[DebtItem], periods: Sequence[TrendPeriod]) -> list[DebtItem]:
    """Set each debt's period: its commit's, or an earlier one if that commit only edited it."""
    debts = list(debts)
    unclaimed: list[int] = []
    for _, start, added, _, commits in reversed(periods):
        indexes_in_period = [
            n for n, debt in enumerate(debts) if debt.origin and debt.origin.commit in commits
        ]
        entries = list(map(DebtEntry.from_debt, added))
        unassigned = []
        for candidates in (indexes_in_period, unclaimed):
            matching = match_debts(
                entries, [DebtEntry.from_debt(debts[n].finding) for n in candidates]
            )
            entries = [entries[index] for index in matching.removed]
            unmatched = [candidates[index] for index in matching.added]
            for n in set(candidates).difference(unmatched):
                debts[n] = debts[n]._replace(added_period_start=start)
            unassigned += unmatched
        unclaimed = unassigned
    return debts
