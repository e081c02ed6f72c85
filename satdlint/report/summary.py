"""The sentences that open both the page and the plan."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from satdlint.findings import format_count
from satdlint.report.priority import EscapeFunction, normalize_milestone
from satdlint.report.records import DebtItem, Inventory

_MAX_LISTED_MILESTONES = 3
_STALE_DAYS = 30


class InventorySummary(NamedTuple):
    total_text: str
    advice_text: str | None
    order_text: str
    growth_text: str | None
    waiting_text: str | None
    age_text: str | None
    trend_text: str | None
    """The totals of the trend chart, or None if the chart would show nothing."""
    net_change: int | None
    since_label: str | None


def summarize_inventory(inventory: Inventory, escape: EscapeFunction = str) -> InventorySummary:
    trend = inventory.trend
    # All debt is new in a history's first period, which says nothing of where it is heading.
    periods = trend.periods[trend.includes_first_commit :] if trend else ()
    added_count = sum(len(period.added_debts) for period in periods)
    removed_count = sum(len(period.removed_debts) for period in periods)
    net_change, since = added_count - removed_count, periods[0].start if periods else None
    totals = growth = None
    if added_count or removed_count:
        totals = f"{added_count:,} added and {removed_count:,} paid off since {since}."
        direction = "growing" if net_change > 0 else "shrinking" if net_change < 0 else "steady"
        growth = f"Debt is {direction}: {totals}"
    elif periods and inventory.debts:
        growth = f"Debt is steady: none was added or paid off since {since}."
    elif trend and inventory.debts:
        growth = "The history is too short to tell whether debt is growing."
    return InventorySummary(
        total_text=_describe_total(inventory, escape),
        advice_text=_describe_first_step(inventory.debts),
        order_text=_describe_order(inventory.debts),
        growth_text=growth,
        waiting_text=_describe_waiting(inventory, escape),
        age_text=_describe_ages(inventory),
        trend_text=totals if trend and trend.periods[1:] else None,
        net_change=net_change if periods else None,
        since_label=since.isoformat() if since else None,
    )


def _describe_total(inventory: Inventory, escape: EscapeFunction) -> str:
    debts = inventory.debts
    if not inventory.files:
        return "No source file was checked."
    if not debts:
        return f"No debt was found in {format_count(len(inventory.files), 'file')}."
    path, *other_paths = {debt.file.path for debt in debts}
    files_text = escape(path.rpartition("/")[2])
    if other_paths:
        files_text = format_count(1 + len(other_paths), "file")
    if len(debts) == 1:
        return f"The code admits to one debt, in {files_text}."
    return f"The code admits to {format_count(len(debts), 'debt')} in {files_text}."


def _describe_first_step(debts: Sequence[DebtItem]) -> str | None:
    urgent = [debt for debt in debts if debt.is_urgent]
    if not urgent or len(debts) == 1:
        return None
    subject, verb = (
        ("the one", "has") if len(urgent) == 1 else (f"the {len(urgent):,} debts", "have")
    )
    qualities = {
        f"{verb} come due": any(debt.is_due for debt in urgent),
        f"{verb} a high impact": any(not debt.is_due for debt in urgent),
    }
    return f"Start with {subject} that {' or '.join(filter(qualities.get, qualities))}."


def _describe_order(debts: Sequence[DebtItem]) -> str:
    if any(debt.is_due for debt in debts):
        return "Order: what has come due and high impact first, then the rest by impact."
    return "Order: by the impact that each admission states."


def get_milestone_names(debts: Sequence[DebtItem]) -> dict[str, str]:
    """Map each milestone to the most frequent spelling of its release, most frequent first."""
    counts = Counter(debt.finding.milestone for debt in debts if debt.finding.milestone)
    spellings: dict[str, str] = {}
    return {
        milestone: spellings.setdefault(normalize_milestone(milestone), milestone)
        for milestone in sorted(counts, key=lambda name: (-counts[name], name))
    }


def _describe_waiting(inventory: Inventory, escape: EscapeFunction) -> str | None:
    waiting = [debt for debt in inventory.debts if debt.is_waiting and debt.finding.milestone]
    if not waiting:
        return None
    total = len(waiting)
    names = list(dict.fromkeys(get_milestone_names(waiting).values()))
    if len(names) > _MAX_LISTED_MILESTONES:
        names[_MAX_LISTED_MILESTONES:] = ["others"]
    release = f"release {names[0]}" if len(names) == 1 else f"a release ({', '.join(names)})"
    waits = "One debt waits" if total == 1 else f"{total:,} debts wait"
    now = f"; the project is at {escape(inventory.release)}" if inventory.release else ""
    return f"{waits} for {release}{now}."


def _describe_ages(inventory: Inventory) -> str | None:
    if inventory.commit_date is None or not any(debt.origin for debt in inventory.debts):
        return None
    is_stale = (date.today() - inventory.commit_date).days > _STALE_DAYS
    return f"Ages count to the last commit ({inventory.commit_date}){', not to today' * is_stale}."
