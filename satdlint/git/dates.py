"""Reads the dates of commits, and divides recent history into calendar periods."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from satdlint.git.changes import Comparison
from satdlint.git.commits import SECONDS_PER_DAY, format_commits
from satdlint.git.repository import Repository

_MAX_PERIODS = 12


class CommitInfo(NamedTuple):
    commit: str
    author: str
    author_date: date


class HistoryPeriod(NamedTuple):
    label: str
    start: date
    comparison: Comparison | None
    """None for a period without commits."""


def read_commit_info(repo: Repository, commits: Collection[str]) -> dict[str, CommitInfo]:
    return {
        commit: CommitInfo(commit, author, _get_utc_date(int(timestamp or 0)))
        for commit, timestamp, author in format_commits(repo, commits, "%at %aN")
    }


def read_commit_dates(repo: Repository, commit: str, *options: str) -> dict[str, date]:
    """Map `commit` and its first-parent ancestors, newest first, to their committer dates."""
    output = repo.run_git("rev-list", "--first-parent", "--timestamp", *options, commit, "--")
    rows = map(str.split, output.decode().splitlines())
    return {commit_id: _get_utc_date(int(timestamp)) for timestamp, commit_id in rows}


def _get_utc_date(timestamp: int) -> date:
    """Clamp to `date.max`, since a commit can have any timestamp."""
    ordinal = date(1970, 1, 1).toordinal() + timestamp // SECONDS_PER_DAY
    return date.fromordinal(min(ordinal, date.max.toordinal()))


def split_recent_history(repo: Repository, head: str) -> tuple[str, list[HistoryPeriod]]:
    """Return the shortest unit that covers the history, or else `quarter`, and its periods."""
    dates = read_commit_dates(repo, head)
    # The boundary commit of a shallow clone would appear to add every file.
    boundary = (dates.popitem()[0],) if repo.is_shallow() else ()
    if not dates:
        return "day", []
    newest, oldest = next(iter(dates.values())), next(reversed(dates.values()))
    for unit in ("day", "week", "month", "quarter"):
        first, last = (_get_period_number(unit, day) for day in (min(newest, oldest), newest))
        if last - first < _MAX_PERIODS:
            break

    def find_last_commit(period: int) -> tuple[str, ...]:
        # The search is in history order, so clock skew cannot count a change twice.
        commits = (
            commit for commit, day in dates.items() if _get_period_number(unit, day) <= period
        )
        return next(((commit,) for commit in commits), boundary)

    periods = []
    for number in range(max(first, last - _MAX_PERIODS + 1), last + 1):
        before, after = find_last_commit(number - 1), find_last_commit(number)
        comparison = Comparison(before, after[0]) if after != before else None
        periods.append(HistoryPeriod(*_describe_period(unit, number), comparison))
    return unit, periods


def _get_period_number(unit: str, day: date) -> int:
    """Return a number that is consecutive for consecutive periods."""
    days, months = day.toordinal() - 1, day.year * 12 + day.month - 1
    return {"day": days, "week": days // 7, "month": months, "quarter": months // 3}[unit]


def _describe_period(unit: str, number: int) -> tuple[str, date]:
    """Return the label and the first day of the period `number`."""
    if unit in ("day", "week"):
        start = date.fromordinal(number * (7 if unit == "week" else 1) + 1)
        return f"{start.day} {start:%b}", start
    year, month = divmod(number * (3 if unit == "quarter" else 1), 12)
    start = date(year, month + 1, 1)
    return f"Q{month // 3 + 1} {year}" if unit == "quarter" else f"{start:%b %Y}", start
