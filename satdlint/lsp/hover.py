"""The details that a debt's hover adds to `explain`: its impact, condition, age and author."""

import asyncio
from collections import defaultdict
from datetime import UTC, date, datetime

from satdlint.errors import SatdlintError
from satdlint.findings import Debt, format_count
from satdlint.formatters.escaping import escape_control_characters
from satdlint.formatters.messages import describe_condition, describe_impact, truncate_text
from satdlint.git.changes import get_staged_comparison
from satdlint.git.repository import Repository
from satdlint.lsp.session import BufferResult
from satdlint.pipeline.sources import AttributeLookup
lazy from satdlint.git.dates import CommitInfo
lazy from satdlint.report.age import find_origins
lazy from satdlint.report.blame import OriginCache

_HISTORY_TIMEOUT_SECONDS = 3


class DebtDetails:
    """For one open file. The first hover after an edit finds the origins, in a thread."""

    def __init__(self) -> None:
        self._origin_caches: dict[str, OriginCache] = defaultdict(dict)
        """By the commit of HEAD."""
        self._traced: tuple[BufferResult, asyncio.Task[dict[int, CommitInfo | None]]] | None = None

    async def describe_debt(self, result: BufferResult, debt: Debt) -> str:
        fields = {
            "Impact": describe_impact(debt),
            "Condition": debt.condition and describe_condition(debt.condition),
            "Due": debt.due_date,
            "Added": result.repo and await self._describe_origin(result, result.repo, debt),
        }
        lines = (f"{label}: {value}" for label, value in fields.items() if value)
        return "\n".join(map(escape_control_characters, lines))

    async def _describe_origin(self, result: BufferResult, repo: Repository, debt: Debt) -> str:
        if self._traced is None or self._traced[0] is not result:
            thread = asyncio.to_thread(self._read_origins, result, repo)
            self._traced = result, asyncio.create_task(thread)
        _, task = self._traced
        if not (await asyncio.wait([task], timeout=_HISTORY_TIMEOUT_SECONDS))[0]:
            return "still reading the history; hover again"
        try:
            origins = task.result()
        except SatdlintError as error:
            return f"unknown ({error})"
        if origin := origins.get(debt.offset):
            return _format_origin(origin)
        return "before this clone's history" if debt.offset in origins else "not committed yet"

    def _read_origins(self, result: BufferResult, repo: Repository) -> dict[int, CommitInfo | None]:
        # Old versions have the file's own encoding, not that of the buffer.
        project = result.project._replace(repo=repo, attributes=AttributeLookup(repo))
        document, debts = result.document, result.debts
        origins: dict[int, CommitInfo | None] = {}
        # In a merge, the first parent that has a debt decides.
        for head in reversed(get_staged_comparison(repo).bases):
            origins |= find_origins(project, head, document, debts, self._origin_caches[head])
        return origins


def _format_origin(origin: CommitInfo) -> str:
    age = format_age(origin.author_date, datetime.now(UTC).date())
    return f"{age} by {truncate_text(origin.author)} ({origin.author_date}, {origin.commit[:8]})"


def format_age(start: date, today: date) -> str:
    """Return the whole years, months or days from `start` to `today`, as in `3 years ago`."""
    months = 12 * (today.year - start.year) + today.month - start.month - (today.day < start.day)
    counts = {"year": months // 12, "month": months, "day": (today - start).days}
    return next((f"{format_count(n, unit)} ago" for unit, n in counts.items() if n > 0), "today")
