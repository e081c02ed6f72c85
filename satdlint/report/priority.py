"""Orders debts by priority, and groups the duplicates."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence

from satdlint.detection.tag_words import parse_word_set
from satdlint.findings import IMPACTS, Debt
from satdlint.formatters.messages import truncate_text
from satdlint.report.records import DebtItem

_MAX_LEADING_DEADLINES = 3
"""One release can make dozens of clean-ups due, which must not hide the high-impact debt."""
_MAX_CONSEQUENCE_LENGTH = 100
_MEDIUM_REASONS = {
    "design-debt": "a concrete clean-up",
    "requirement-debt": "a missing case",
    "defect-debt": "admits a defect",
    "test-debt": "a test to repair or add",
    "documentation-debt": "documentation to write",
}
_STOP_WORDS = parse_word_set("a an the this that it we please here also should to")
# "TODO: undo" and "TODO: add undo support" ask for the same.
_IMPLIED_WORDS = parse_word_set("add implement provide support need for of")
_VAGUE_WORDS = _IMPLIED_WORDS | parse_word_set("remove delete fix check use do be handle me hack")

type EscapeFunction = Callable[[str], str]
"""Makes text from the repository safe for the output format."""


def sort_by_priority(debts: Iterable[DebtItem]) -> list[DebtItem]:
    """Order `debts`: what has come due and high impact first, what still waits last."""
    by_impact = sorted(
        debts,
        key=lambda debt: (
            IMPACTS.index(debt.finding.impact),
            -debt.finding.impact_score,
            debt.file.is_test,
            -(debt.file.risk or 0),
            debt.finding.path,
            debt.finding.line,
        ),
    )
    leading = {id(debt) for debt in [d for d in by_impact if d.is_due][:_MAX_LEADING_DEADLINES]}
    return sorted(
        by_impact,
        key=lambda debt: (
            debt.is_waiting,
            not (debt.is_condition_met or id(debt) in leading),
            debt.finding.impact != "high",
            not debt.is_due,
        ),
    )


def get_priority_reasons(debt: DebtItem, quote: EscapeFunction = '"{}"'.format) -> list[str]:
    """Return the reasons for the priority of `debt`, most significant first."""
    finding, condition = debt.finding, debt.finding.condition
    if debt.is_waiting and condition and not finding.milestone:
        return [f"waits for {quote(f'{condition.subject or "release"} {condition.required}')}"]
    if debt.is_waiting:
        return [f"waits for release {finding.milestone}"]
    reasons = []
    if condition and debt.is_condition_met:
        reasons.append(f"has come due: {quote(condition.evidence)}")
    if debt.is_milestone_reached:
        reasons.append(f"was due in release {finding.milestone}")
    if debt.is_past_due:
        reasons.append(f"was due on {finding.due_date}")
    if finding.impact == "high" and finding.consequence:
        consequence = truncate_text(finding.consequence, _MAX_CONSEQUENCE_LENGTH)
        reasons.append(f"high impact: {quote(consequence)}")
    elif finding.impact == "medium" and not reasons:
        reasons.append(_MEDIUM_REASONS[finding.rule])
    elif finding.impact == "high" or not reasons:
        reasons.append(f"{finding.impact} impact")
    return reasons


def normalize_milestone(milestone: str) -> str:
    """Return `4` for `4`, `4.0`, `4.0.0` and `4.x`, which name one release."""
    return re.sub(r"(\.[0x])+$", "", milestone)


def find_first_duplicate_indexes(debts: Sequence[Debt]) -> list[int]:
    """Return, for each of `debts`, the index of the first debt with equivalent text.

    Case, punctuation, tag, owner and stop words do not count. Any other word does, since it may
    admit something worse.
    """
    first_indexes: dict[Hashable, int] = {}
    indexes = []
    for index, debt in enumerate(debts):
        words = _tokenize_debt(debt)
        subject = tuple(word for word in words if word not in _IMPLIED_WORDS)
        # A bare TODO, or "fix this", means something else in each file.
        scope = debt.path if _VAGUE_WORDS.issuperset(subject) else None
        release = normalize_milestone(debt.milestone or "")
        status = debt.condition and debt.condition.status
        key = (subject or words, scope, debt.ticket, debt.due_date, release, status)
        indexes.append(first_indexes.setdefault(key, index))
    return indexes


def _tokenize_debt(debt: Debt) -> tuple[str, ...]:
    text = debt.text.casefold()
    for label in filter(None, (debt.tag, debt.owner, debt.milestone)):
        text = re.sub(rf"(?<!\w){re.escape(label.casefold())}(?!\w)", " ", text, count=1)
    words = (word for word in re.findall(r"\w+", text) if word not in _STOP_WORDS)
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)
