"""The records of `satdlint report`: all of a project's debt, with its age, location and risk."""

from collections.abc import Mapping, Sequence, Set
from datetime import date
from typing import NamedTuple

from satdlint.conditions.milestones import is_milestone_reached
from satdlint.conditions.resolvers import is_overdue, is_past_due
from satdlint.findings import Debt, ExcerptLine, FileError, FixCommit
from satdlint.git.dates import CommitInfo
from satdlint.git.remote import WebHost

AGE_BANDS = {
    "Under 3 months": 0,
    "3 to 12 months": 91,
    "1 to 2 years": 365,
    "2 to 5 years": 2 * 365,
    "5 to 10 years": 5 * 365,
    "Over 10 years": 10 * 365,
}
"""The age in days at which each band starts."""


class FileRisk(NamedTuple):
    path: str
    is_test: bool
    is_fault_prone: bool = False
    risk: float | None = None
    risk_description: str | None = None
    """`risk` as a sentence."""
    fixes: Sequence[FixCommit] = ()
    teams: Sequence[str] = ()


class DebtItem(NamedTuple):
    finding: Debt
    file: FileRisk
    package: str
    excerpt: Sequence[ExcerptLine]
    is_uncommitted: bool = False
    origin: CommitInfo | None = None
    age_days: int | None = None
    url: str | None = None
    added_period_start: date | None = None
    """The start of the trend's period that added it."""
    removed_period_start: date | None = None
    """For a debt that was paid off, the start of that period."""
    group_priority: int = 0
    """The highest priority among its duplicates."""

    @property
    def is_overdue(self) -> bool:
        return is_overdue(self.finding, self._release)

    @property
    def _release(self) -> str | None:
        """The project's version, which unlike a gate the report also takes from the build."""
        condition = self.finding.condition
        return condition.actual if condition and condition.subject is None else None

    @property
    def is_past_due(self) -> bool:
        return is_past_due(self.finding)

    @property
    def is_milestone_reached(self) -> bool:
        return is_milestone_reached(self.finding.milestone, self._release)

    @property
    def is_condition_met(self) -> bool:
        """Whether the Java level, library version or ticket that it waits for has come."""
        condition = self.finding.condition
        return self.finding.is_come_due and bool(condition and condition.subject)

    @property
    def is_due(self) -> bool:
        return self.is_overdue or self.is_condition_met

    @property
    def is_waiting(self) -> bool:
        condition = self.finding.condition
        needs_version = condition and condition.kind == "version" and condition.status == "unmet"
        return bool(self.finding.milestone or needs_version) and not self.is_due

    @property
    def is_urgent(self) -> bool:
        return self.is_due or (self.finding.impact == "high" and not self.is_waiting)


class TrendPeriod(NamedTuple):
    label: str
    start: date
    added_debts: Sequence[Debt] = ()
    removed_debts: Sequence[Debt] = ()
    commits: Set[str] = frozenset()
    """Those that reached the main line in it, whatever their author dates."""


class Trend(NamedTuple):
    unit: str
    periods: Sequence[TrendPeriod]
    unreadable_count: int
    """The versions of files that could not be compared."""
    includes_first_commit: bool
    """Whether the first period holds the first commit."""


class Inventory(NamedTuple):
    project_name: str
    paths: Sequence[str]
    commit: str | None
    commit_date: date | None
    """HEAD's date, from which ages count."""
    debts: Sequence[DebtItem]
    """In priority order."""
    files: Sequence[FileRisk]
    trend: Trend | None
    notes: Sequence[str]
    """Explanations of missing data."""
    errors: Sequence[FileError]
    skip_reasons: Mapping[str, str]
    suppressed_count: int
    release: str | None = None
    host: WebHost | None = None
    removed_debts: Sequence[DebtItem] = ()
    """Those that the trend's periods paid off."""
