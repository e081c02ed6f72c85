"""The review summary in Markdown, for a pull request's comment or a GitHub job's step summary."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count

from satdlint.findings import IMPACTS, CheckResult, Debt, RiskWarning
from satdlint.formatters import messages
from satdlint.formatters.escaping import escape_for_logs
from satdlint.formatters.sorting import get_impact_rank
from satdlint.records import NamedTuple

MAX_SUMMARY_BYTES = 65_000
"""A GitHub comment holds 65,536 characters, and a step summary 1 MiB."""
_MAX_ITEMS = 1000
_MAX_EXPANDED_ITEMS = 10
_MAX_URL_LENGTH = 1000


class _Section(NamedTuple):
    title: str
    item_count: int
    items: Sequence[str]
    """The Markdown of the first `_MAX_ITEMS` list items."""
    is_collapsed: bool = False


def format_markdown(result: CheckResult) -> str:
    """Above `MAX_SUMMARY_BYTES`, shorten the longest lists, so that none displaces another."""
    summary = messages.format_summary(result)
    header = ["## satdlint", f"{summary[0].upper()}{summary[1:]}."]
    if result.fired_gates:
        header.append(f"**{messages.format_gate_help(result)}**")
    sections = [section for section in _iter_sections(result) if section.item_count]

    def format_document(max_items: int) -> str:
        blocks = [*header, *(*_iter_blocks(section, max_items) for section in sections)]
        return "\n\n".join(blocks) + "\n"

    max_items = bisect_left(
        range(1, _MAX_ITEMS + 1),
        True,
        key=lambda limit: len(format_document(limit).encode()) > MAX_SUMMARY_BYTES,
    )
    return format_document(max_items)


def _iter_sections(result: CheckResult) -> Iterator[_Section]:
    def format_current(debt: Debt) -> str:
        return _format_debt(debt, result.line_urls)

    def format_dismissed(debt: Debt) -> str:
        return _format_debt(debt, result.line_urls, shows_impact=True)

    yield _build_section(
        "Not checked", result.errors, lambda error: ": ".join(map(format_code_span, error))
    )
    debts = sorted(result.debts, key=lambda debt: (debt.level != "error", debt.path, debt.line))
    for impact in IMPACTS:
        title = f"{'Added debt' if result.is_change else 'Debt'}, {impact} impact"
        yield _build_section(title, [d for d in debts if d.impact == impact], format_current)
    if result.is_change:
        dismissed = [each for each in result.suppressed_findings if isinstance(each, Debt)]
        dismissed.sort(key=get_impact_rank)
        yield _build_section("Newly dismissed", dismissed, format_dismissed)
    yield _build_section(
        "Newly dismissed files",
        result.file_directives,
        lambda location: (
            f"`satdlint: ignore-file` at {_format_location(*location, result.line_urls)}"
            f" {messages.FILE_DIRECTIVE_EFFECT}"
        ),
    )
    yield _build_section(
        "Paid off", result.removed_debts, lambda debt: _format_debt(debt, result.base_line_urls)
    )
    yield _build_section("Come due", result.come_due, format_current)
    yield _build_section(
        "Fault warnings", result.risk_warnings, lambda warning: _format_warning(warning, result)
    )
    yield _build_section(
        "Existing high-impact debt in the edited methods", result.nearby_debts, format_current
    )._replace(is_collapsed=True)
    yield _build_section("Notes", result.notes, format_code_span)


def _build_section[Item](
    title: str, items: Sequence[Item], format_item: Callable[[Item], str]
) -> _Section:
    return _Section(title, len(items), [f"- {format_item(item)}" for item in items[:_MAX_ITEMS]])


def _iter_blocks(section: _Section, max_items: int) -> Iterator[str]:
    title, items = f"{section.title} ({section.item_count:,})", list(section.items[:max_items])
    if omitted_count := section.item_count - len(items):
        items.append(f"- {omitted_count:,} more do not fit; `--format json` has no size limit")
    if section.is_collapsed:
        yield _format_details(title, items)
        return
    yield from (f"### {title}", "\n".join(items[:_MAX_EXPANDED_ITEMS]))
    if items[_MAX_EXPANDED_ITEMS:]:
        label = f"{section.item_count - _MAX_EXPANDED_ITEMS:,} more"
        yield _format_details(label, items[_MAX_EXPANDED_ITEMS:])


def _format_details(label: str, items: Sequence[str]) -> str:
    return "\n".join([f"<details><summary>{label}</summary>", "", *items, "", "</details>"])


def _format_debt(
    debt: Debt, urls: Mapping[tuple[str, int], str], shows_impact: bool = False
) -> str:
    has_description = messages.has_description(debt)
    text = format_code_span(debt.text if has_description else debt.message)
    if debt.symbol and not has_description:
        text += f" in {format_code_span(debt.symbol)}"
    details = [debt.rule, *([f"{debt.impact} impact"] if shows_impact else [])]
    if debt.level == "error":
        details.append("**fails the check**")
    item = f"{text} at {_format_location(debt.path, debt.line, urls)} ({', '.join(details)})"
    if debt.condition and debt.is_come_due:
        item += f"\n  - {format_code_span(messages.describe_condition(debt.condition))}"
    return item


def _format_warning(warning: RiskWarning, result: CheckResult) -> str:
    location = _format_location(warning.path, warning.line, result.line_urls)
    failure = " (**fails the check**)" if warning.level == "error" else ""
    lines = [f"{format_code_span(warning.message)} at {location}{failure}"]
    for fix in warning.fixes:
        url = result.commit_url_prefix and result.commit_url_prefix + fix.commit
        link = _format_link(fix.short_commit, url)
        methods = f" in {format_code_span(', '.join(fix.methods))}" if fix.methods else ""
        lines.append(f"Fixed{methods} on {fix.date} by {link}: {format_code_span(fix.subject)}")
        if fix.test:
            lines.append(f"Run {format_code_span(fix.test)}")
    for line in warning.removed_lines:
        lines.append(f"Old line {line.line_number}: {format_code_span(line.text.strip())}")
    return "\n  - ".join(lines)


def _format_location(path: str, line: int, urls: Mapping[tuple[str, int], str]) -> str:
    """A link shows only the file's name, since its URL has the path."""
    url = urls.get((path, line), "")
    if 0 < len(url) <= _MAX_URL_LENGTH:
        return _format_link(f"{path.rpartition('/')[2]}:{line}", url)
    return format_code_span(f"{path}:{line}")


def _format_link(label: str, url: str) -> str:
    return f"[{format_code_span(label)}]({url})" if url else format_code_span(label)


def format_code_span(text: str) -> str:
    """Quote `text` as code, where GitHub and GitLab render no markup, link, mention or emoji."""
    escaped = escape_for_logs(messages.truncate_text(text, 300))
    run_lengths = set(map(len, re.findall("`+", escaped)))
    # The shortest unused length, since GitHub accepts no delimiter above 80 backticks.
    delimiter = "`" * next(length for length in count(1) if length not in run_lengths)
    padding = " " if run_lengths or not escaped else ""
    return f"{delimiter}{padding}{escaped}{padding}{delimiter}"
