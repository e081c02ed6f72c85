"""The user-facing text that several formats share."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import cache

from satdlint.findings import (
    FAULT_PRONE,
    JAVA_SUBJECT,
    MIN_COMMENT_GATE_CONFIDENCE,
    MIN_GATE_CONFIDENCE,
    CheckResult,
    CochangedTest,
    Condition,
    Debt,
    FileError,
    Finding,
    FixCommit,
    RiskWarning,
    format_count,
)
from satdlint.records import NamedTuple

FILE_DIRECTIVE_EFFECT = "hides every finding in this file, later ones too"


class RuleHelp(NamedTuple):
    title: str
    description: str
    remedy: str


_TRACKING_ADVICE = (
    " If it has to wait, name a ticket in the comment; `satdlint: ignore` dismisses it."
)

RULE_HELP = {
    "design-debt": RuleHelp(
        "Design debt",
        "A comment admits to a workaround, a hack, or code that is misplaced, duplicated or "
        "slow. Other code comes to depend on it, so it gets dearer to remove.",
        f"Restructure the code while its reasons are fresh.{_TRACKING_ADVICE}",
    ),
    "requirement-debt": RuleHelp(
        "Requirement debt",
        "A comment admits that a feature or a case is missing or only partly implemented, or the "
        "code is a stub. Callers cannot see that from the outside.",
        f"Implement it, or make the unsupported case fail clearly.{_TRACKING_ADVICE}",
    ),
    "defect-debt": RuleHelp(
        "Defect debt",
        "A comment admits that the code is wrong or may misbehave: a known bug that ships.",
        f"Write a failing test, then fix the bug.{_TRACKING_ADVICE}",
    ),
    "test-debt": RuleHelp(
        "Test debt",
        "A test is switched off, or a comment admits that one is missing, weak or flaky, so a "
        "regression here can pass unnoticed.",
        f"Add or repair the test.{_TRACKING_ADVICE}",
    ),
    "documentation-debt": RuleHelp(
        "Documentation debt",
        "A comment admits that documentation is missing or out of date.",
        f"Write or correct it.{_TRACKING_ADVICE}",
    ),
    "fault-prone": RuleHelp(
        "Fault-prone file",
        "A change removes or alters the lines of an earlier bug fix. In a check of whole files: "
        "by its size, text and history, this file is among the most likely to hold a fault.",
        "Read the fixes that the warning names, and check that their bugs stay fixed; "
        "`satdlint explain FILE` shows the file's risk.",
    ),
}


def truncate_text(text: str, max_length: int = 200) -> str:
    return text if len(text) <= max_length else f"{text[: max_length - 3]}..."


def has_description(debt: Debt) -> bool:
    """False for a bare `TODO`, `???` or `@Disabled`, which the message already quotes."""
    return not debt.message.endswith(f" {debt.text}")


def describe_finding(finding: Finding) -> str:
    """Return one line for formats that show no source excerpt."""
    if isinstance(finding, Debt):
        condition = finding.condition if finding.is_come_due else None
        suffix = f" ({describe_condition(condition)})" if condition else ""
        if has_description(finding):
            return f"{finding.message}: {truncate_text(finding.text)}{suffix}"
        return finding.message + (f" in {finding.symbol}" if finding.symbol else "") + suffix
    return ". ".join([finding.message, *format_risk_advice(finding)]).replace(".... ", "... ")


def describe_with_impact(finding: Finding) -> str:
    """`describe_finding` for a log or an editor, where the severity does not show the impact."""
    prefix = f"({finding.impact} impact) " if isinstance(finding, Debt) else ""
    return prefix + describe_finding(finding)


def describe_impact(debt: Debt) -> str:
    """Return a phrase such as `high ("loses the last row")`."""
    return f'{debt.impact} ("{debt.consequence}")' if debt.consequence else debt.impact


def describe_condition(condition: Condition) -> str:
    """Return a clause such as `come due: waited for Java 21, and pom.xml builds for Java 25`."""
    if condition.kind == "version":
        subject = "Java" if condition.subject == JAVA_SUBJECT else condition.subject or "release"
        event = f"{subject} {'above ' if condition.operator == '>' else ''}{condition.required}"
    else:
        event = condition.subject or condition.required
    if condition.status == "met":
        return f"come due: waited for {event}, and {condition.evidence}"
    return (
        f"waits for {event}; {condition.evidence}" if condition.evidence else f"waits for {event}"
    )


@cache
def get_display_path(root: str, path: str) -> str:
    """Convert the root-relative `path` to one that is valid in the working directory."""
    cwd = os.getcwd()
    if cwd == root and not os.path.isabs(path):
        return os.path.normpath(path)  # Same result as `relpath`, which is slow.
    absolute_path = os.path.normpath(os.path.join(root, path))
    is_relative = absolute_path.startswith(os.path.join(cwd, "")) or (
        is_cwd_inside(root) and not os.path.isabs(path)
    )
    return os.path.relpath(absolute_path, cwd) if is_relative else absolute_path


def is_cwd_inside(root: str) -> bool:
    """Whether the working directory is `root` or one of its descendants."""
    return os.path.join(os.getcwd(), "").startswith(os.path.join(root, ""))


def to_percent(confidence: float) -> int:
    """Round down, so that a displayed 90% always reaches a threshold of 0.9."""
    return round(confidence * 10_000) // 100


def format_file_error(result: CheckResult, error: FileError) -> str:
    return f"{get_display_path(result.root, error.path)}: {error.message}"


def format_summary(result: CheckResult) -> str:
    debts = format_count(len(result.debts), "debt") if result.debts else "no debt"
    if result.is_change:
        parts = [f"{debts} added, {len(result.removed_debts):,} paid off"]
    elif result.file_risks:
        parts = [f"{debts} in {format_count(len(result.file_risks), 'file')}"]
    else:
        parts = ["no source file was checked"]
    if result.come_due:
        parts.append(f"{len(result.come_due):,} come due")
    if result.risk_warnings:
        count = len(result.risk_warnings)
        if result.risk_warnings[0].rewrites_fix:
            parts.append(f"a fix rewritten in {format_count(count, 'file')}")
        else:
            parts.append(format_count(count, "fault-prone file"))
    if result.baselined_count:
        parts.append(f"{result.baselined_count:,} in the baseline")
    if result.stale_entry_count:
        noun = "entry" if result.stale_entry_count == 1 else "entries"
        parts.append(
            f"{result.stale_entry_count:,} stale baseline {noun} (drop with --write-baseline)"
        )
    if result.suppressed_count:
        parts.append(f"{result.suppressed_count:,} dismissed")
    for reason, count in sorted(Counter(result.skip_reasons.values()).items()):
        parts.append(f"{count:,} skipped ({reason})")
    if result.errors:
        parts.append(f"{len(result.errors):,} could not be read")
    if result.low_confidence_count and not result.fired_gates:
        threshold = f"{MIN_COMMENT_GATE_CONFIDENCE:.0%} confidence"
        threshold += f" ({MIN_GATE_CONFIDENCE:.0%} in code)"
        parts.append(f"passes, as untagged debt below {threshold} fires no gate")
    if result.is_risk_without_history and not result.is_change:
        parts.append("risk rests on the text alone (no Git history)")
    return "; ".join(parts)


def format_gate_help(result: CheckResult) -> str:
    """Name the gates that fired, and the remedies."""
    failed_findings = [finding for finding in result.findings if finding.level == "error"]
    remedies = []
    if any(finding.rule != FAULT_PRONE for finding in failed_findings):
        remedies.append("fix the debt")
        if "untracked" in result.fired_gates:
            remedies.append("add a ticket to its comment (`PROJ-123`, `#123` or an issue's URL)")
        if "overdue" in result.fired_gates:
            remedies.append("move its date, release or version")
        remedies.append("dismiss it with `satdlint: ignore` in the comment")
    if FAULT_PRONE in result.fired_gates:
        is_rewrite = any(warning.rewrites_fix for warning in result.risk_warnings)
        remedies.append("keep the fix" if is_rewrite else "simplify the fault-prone file")
        remedies.append("dismiss it with `satdlint: ignore-file`")
    count, gates = format_count(len(failed_findings), "finding"), ",".join(result.fired_gates)
    advice = f"{', '.join(remedies[:-1])}, or {remedies[-1]}"
    return f"{count} failed --fail-on {gates}. To pass, {advice}."


def format_fixes_heading(fixes: Sequence[FixCommit]) -> str:
    return f"{'Earlier fixes' if fixes[1:] else 'An earlier fix'} to this file"


def format_cochanged_test(test: CochangedTest) -> str:
    name = _get_file_stem(test.path)
    return (
        f"{name} changed in {test.cochange_count} of this file's last {test.commit_count} commits"
    )


def format_risk_advice(warning: RiskWarning) -> list[str]:
    """Return the sentences that follow the message of `warning`."""
    fixes = warning.fixes
    if not warning.rewrites_fix:
        labels = "; ".join(fix.label for fix in fixes)
        return [f"{format_fixes_heading(fixes)}: {labels}"] if fixes else []
    tests = dict.fromkeys(_get_file_stem(fix.test) for fix in fixes if fix.test)
    advice = f"Check that {'the bugs stay' if fixes[1:] else 'the bug stays'} fixed"
    return [
        *(f"It also rewrites the fix {fix.label}" for fix in fixes[1:]),
        f"{advice}: run {', '.join(tests)}" if tests else advice,
    ]


def _get_file_stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]
