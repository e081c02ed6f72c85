"""The inventory as a short task list in Markdown, for an issue or a wiki."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from satdlint.findings import format_count
from satdlint.formatters.markdown import format_code_span
from satdlint.formatters.messages import truncate_text
from satdlint.report.priority import get_priority_reasons
from satdlint.report.records import DebtItem, Inventory
from satdlint.report.summary import summarize_inventory

_MAX_TASKS = 20
_MAX_LOCATIONS = 5
_MAX_NAMES = 5
_MAX_QUOTE_LENGTH = 160
_LOW_TIER = 2

type Task = list[DebtItem]
"""One team's debts that share a ticket or are duplicates, in priority order."""
type TasksByTeam = dict[tuple[str, ...], list[Task]]


def render_plan(inventory: Inventory) -> str:
    return "\n".join(_iter_plan_lines(inventory)) + "\n"


def render_plan_parts(inventory: Inventory) -> list[str]:
    """Return the plan's title, then one task for each debt, for the page's filtered export."""
    tasks = ("\n".join(_format_task([debt])) + "\n" for debt in inventory.debts)
    return [f"{_format_title(inventory)}\n\n", *tasks]


def _format_title(inventory: Inventory) -> str:
    return f"# Debt to pay off in {format_code_span(inventory.project_name)}"


def _iter_plan_lines(inventory: Inventory) -> Iterator[str]:
    summary = summarize_inventory(inventory, format_code_span)
    teams = _group_tasks_by_team([debt for debt in inventory.debts if not debt.is_waiting])
    selected = _select_tasks(teams)
    yield from (_format_title(inventory), "")
    yield " ".join(filter(None, (summary.total_text, summary.advice_text, summary.growth_text)))
    if inventory.errors:
        error_count = format_count(len(inventory.errors), "file")
        yield from ("", f"**Incomplete: {error_count} could not be read.**")
    for team, tasks in selected.items():
        names = _format_names(team) or ("No team" if len(teams) > 1 else "Pay off first")
        yield from ("", f"## {names}", "")
        for task in tasks:
            yield from _format_task(task)
        omitted_count = sum(map(len, teams[team])) - sum(map(len, tasks))
        if omitted_count and len(teams) > 1:
            yield from ("", f"And {format_count(omitted_count, 'more debt')}.")
    if inventory.debts:
        omissions = _describe_omissions(inventory, teams, selected)
        yield from ("", "## Left out", "")
        yield " ".join(filter(None, (omissions, summary.waiting_text)))
    if selected:
        yield from ("", summary.order_text)
    yield from ("", _describe_source(inventory))


def _group_tasks_by_team(debts: Sequence[DebtItem]) -> TasksByTeam:
    """Group `debts` by team, in priority order. Joint owners count as one team."""
    teams: dict[tuple[str, ...], dict[str | int, Task]] = defaultdict(lambda: defaultdict(list))
    for debt in debts:
        ticket = debt.finding.ticket
        key = _normalize_ticket(ticket) if ticket else debt.group_priority
        teams[tuple(sorted(debt.file.teams))][key].append(debt)
    return {team: list(tasks.values()) for team, tasks in teams.items()}


def _normalize_ticket(ticket: str) -> str:
    """Return `SHOP-7` for `shop-7` and for a link to it."""
    key = re.search(r"(?:^|[/=])([A-Za-z]\w*-\d+)/?$", ticket)
    return key[1].upper() if key else ticket


def _get_tier(task: Task) -> int:
    """Return 0 for an urgent task, 1 for one of medium impact and `_LOW_TIER` for the rest."""
    return 0 if task[0].is_urgent else 1 if task[0].finding.impact == "medium" else _LOW_TIER


def _select_tasks(teams: TasksByTeam) -> TasksByTeam:
    """Select up to `_MAX_TASKS` tasks, tier by tier, and within a tier round-robin over `teams`."""
    slots = sorted(
        (tier, turn, team_index, team, task)
        for team_index, (team, tasks) in enumerate(teams.items())
        for tier, tier_tasks in groupby(tasks, _get_tier)
        for turn, task in enumerate(tier_tasks)
    )
    slots = [slot for slot in slots if slot[0] != _LOW_TIER] or slots
    selected = defaultdict(list)
    for *_, team, task in slots[:_MAX_TASKS]:
        selected[team].append(task)
    return selected


def _format_task(task: Task) -> Iterator[str]:
    first = task[0]
    reasons = get_priority_reasons(first, format_code_span)
    if first.finding.source == "code":
        reasons.append(f"found as {format_code_span(first.finding.message)}")
    if first.finding.ticket and len(task) > 1:
        reasons.append(f"all under {format_code_span(first.finding.ticket)}")
    owners = list(dict.fromkeys(debt.finding.owner for debt in task if debt.finding.owner))
    if owners:
        reasons.append(f"for {_format_names(owners)}")
    locations = ", ".join(map(_format_link, task[:_MAX_LOCATIONS]))
    if len(task) > _MAX_LOCATIONS:
        locations += f" and {len(task) - _MAX_LOCATIONS:,} more"
    texts: dict[int, str] = {}
    for debt in task:
        text = format_code_span(truncate_text(debt.finding.text, _MAX_QUOTE_LENGTH))
        texts.setdefault(debt.group_priority, text)
    title, *other_texts = texts.values()
    yield f"- [ ] {title}"
    yield f"  - {f'{len(task):,} places: ' if len(task) > 1 else ''}{locations}"
    yield from (f"  - Also: {text}" for text in other_texts[: _MAX_LOCATIONS - 1])
    yield f"  - Why: {', '.join(reasons)}"


def _format_link(debt: DebtItem) -> str:
    path, line = debt.finding.path, debt.finding.line
    if debt.url is None:
        return format_code_span(f"{path}:{line}")
    name = format_code_span(f"{path.rpartition('/')[2]}:{line}")
    return f"[{name}]({debt.url})"


def _format_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMES:,} more" if len(names) > _MAX_NAMES else ""
    return ", ".join(map(format_code_span, names[:_MAX_NAMES])) + more


def _describe_omissions(inventory: Inventory, teams: TasksByTeam, selected: TasksByTeam) -> str:
    total = len(inventory.debts)
    listed = sum(len(task) for tasks in selected.values() for task in tasks)
    if listed == total:
        return "Nothing: this plan covers all the debt."
    unlisted = len(teams) - len(selected)
    whole_teams = f", with all that of {format_count(unlisted, 'team')}" if unlisted else ""
    return (
        f"This plan covers {listed:,} of {format_count(total, 'debt')} and leaves out "
        f"{total - listed:,}{whole_teams}. `satdlint report --output debt.html` lists every one."
    )


def _describe_source(inventory: Inventory) -> str:
    paths = "" if "." in inventory.paths else f" for {_format_names(inventory.paths)}"
    commit = f" at commit `{inventory.commit[:10]}`" if inventory.commit else ""
    return f"Made by satdlint{paths}{commit}."
