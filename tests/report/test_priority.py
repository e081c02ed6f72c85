import random

import pytest

from satdlint.findings import Condition, Debt
from satdlint.report.priority import get_priority_reasons, sort_by_priority
from satdlint.report.records import DebtItem, FileRisk

PAST_DATE = "2020-01-31"
MET_CONDITION = Condition("version", "java", "17", "21", "met", "pom.xml builds for Java 21")


def build_debt(impact="medium", score=0.0, is_test=False, risk=0.5, **fields):
    finding = Debt("design-debt", "A.java", 1, 1, 1, 2, None, "", "", 1.0, (), "")
    finding = finding._replace(impact=impact, impact_score=score, **fields)
    return DebtItem(finding, FileRisk("A.java", is_test, risk > 0.95, risk), "", ())


def test_sort_by_priority_applies_keys_in_order():
    expected = [
        build_debt(due_date=PAST_DATE),
        build_debt("low", condition=MET_CONDITION),
        build_debt("high", 0.9, is_test=True),
        build_debt("high", 0.8),
        build_debt(score=0.5),
        build_debt(risk=0.99),
        build_debt(),
        build_debt(is_test=True, risk=0.99),
        build_debt("low", risk=0.99),
        build_debt("high", condition=MET_CONDITION._replace(status="unmet")),
    ]
    for seed in range(20):
        assert sort_by_priority(random.Random(seed).sample(expected, len(expected))) == expected


def test_sort_by_priority_keeps_high_impact_above_most_overdue_debts():
    high = build_debt("high")
    overdue = [build_debt(due_date=PAST_DATE, line=line) for line in range(30)]
    medium = build_debt(score=0.5)
    assert sort_by_priority([medium, *overdue, high]) == [*overdue[:3], high, *overdue[3:], medium]


@pytest.mark.parametrize(
    ("debt", "expected"),
    [
        (
            build_debt("high", consequence="loses the last row", due_date=PAST_DATE, risk=0.99),
            ["was due on 2020-01-31", 'high impact: "loses the last row"'],
        ),
        (build_debt(risk=0.99), ["a concrete clean-up"]),
        (build_debt(condition=MET_CONDITION), ['has come due: "pom.xml builds for Java 21"']),
        (build_debt(condition=MET_CONDITION._replace(status="unmet")), ['waits for "java 17"']),
    ],
)
def test_get_priority_reasons_lists_applicable_reasons(debt, expected):
    assert get_priority_reasons(debt) == expected
