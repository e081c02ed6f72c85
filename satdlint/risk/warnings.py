"""Selects the files that get the `fault-prone` warning, and builds its message."""

# `NamedTuple` would evaluate the annotations, and so trigger the lazy import.
from __future__ import annotations

from collections.abc import Mapping, Sequence

from satdlint.config import Settings
from satdlint.findings import ExcerptLine, RiskWarning, compute_fingerprint, format_count
from satdlint.records import NamedTuple
from satdlint.syntax import get_language_for_path
from satdlint.syntax.source_paths import has_logic
lazy from satdlint.git.history import FileHistory
lazy from satdlint.syntax.document import Document

MAX_WARNINGS_PER_CHANGE = 3
MAX_REPORTED_FIXES = 3
MAX_EXCERPT_WIDTH = 240


class RiskAssessment(NamedTuple):
    rank: float
    population_label: str
    """The population that `rank` refers to, such as "this repository"."""
    line_count: int
    history: FileHistory | None
    is_flagged_by_thesis: bool | None = None
    """The thesis filter's prediction. None unless that filter is selected."""


def is_above_risk_threshold(rank: float, settings: Settings) -> bool:
    return rank >= 1 - settings.risk_top / 100


def select_warned_paths(
    risks: Mapping[str, RiskAssessment], main_file_count: int, settings: Settings
) -> list[str]:
    """Return the paths to warn about, in descending order of rank."""

    def is_risky(risk: RiskAssessment) -> bool:
        if risk.is_flagged_by_thesis is not None:
            return risk.is_flagged_by_thesis
        return is_above_risk_threshold(risk.rank, settings)

    risky_paths = [path for path, risk in risks.items() if is_risky(risk) and is_main_code(path)]
    risky_paths.sort(key=lambda path: -risks[path].rank)
    if any(risks[path].is_flagged_by_thesis for path in risky_paths):
        return risky_paths
    # Ranks come from a sample, so the threshold alone could exceed `risk_top` percent.
    return risky_paths[: int(main_file_count * settings.risk_top / 100)]


def format_risk_reasons(risk: RiskAssessment) -> list[str]:
    reasons = [format_count(risk.line_count, "line")]
    if (history := risk.history) is None:
        return [*reasons, "judged by its text alone"]
    if not history.commit_count:
        return reasons
    if history.recent_commit_count:
        reasons.append(f"{format_count(history.recent_commit_count, 'commit')} in six months")
        fix_count = history.recent_fix_count
    else:
        reasons.append(f"{format_count(history.commit_count, 'commit')} in all")
        fix_count = history.fix_count
    return (
        [*reasons, f"{fix_count:,} of them {'a fix' if fix_count == 1 else 'fixes'}"]
        if fix_count
        else reasons
    )


def describe_risk(risk: RiskAssessment) -> str:
    return (
        f"riskier than {min(99, int(risk.rank * 100))}% of {risk.population_label}: "
        f"{', '.join(format_risk_reasons(risk))}"
    )


def build_risk_warning(
    path: str,
    risk: RiskAssessment,
    location: tuple[int, int, int],
    symbol: str | None,
    excerpt: Sequence[ExcerptLine] = (),
) -> RiskWarning:
    """`location` is `(line, column, end_column)`."""
    line, column, end_column = location
    return RiskWarning(
        *(path, line, column, line, end_column),
        symbol=symbol,
        message=f"This file is {describe_risk(risk)}",
        confidence=round(risk.rank, 4),
        evidence=tuple(format_risk_reasons(risk)),
        fingerprint=compute_fingerprint(path, "", 0),
        excerpt=excerpt,
    )


def locate_line(document: Document, number: int) -> tuple[int, tuple[int, int, int]]:
    """Return the offset of the code on line `number`, and its `(line, column, end_column)`.

    `number` counts the lines of `document.text`, where a Unicode escape can end a line.
    """
    *earlier, text = document.text.split("\n", number)[:number]
    start = sum(map(len, earlier)) + len(earlier)
    offset = start + len(text) - len(text.lstrip())
    line, column = document.source.get_position(offset)
    _, end_column = document.source.get_position(max(offset, start + len(text.rstrip())))
    return offset, (line, column, end_column)


def is_main_code(path: str) -> bool:
    """Whether `path` belongs to the ranked population, and so can get the warning."""
    language = get_language_for_path(path)
    return language.supports_risk(path) and not language.is_test_file(path) and has_logic(path)
