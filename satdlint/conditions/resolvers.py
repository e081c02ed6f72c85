"""Resolves the conditions that debts wait for, and defines when a debt is overdue."""

import time
from collections.abc import Callable, Sequence

from satdlint.conditions.milestones import is_milestone_reached
from satdlint.findings import Debt

type Resolver = Callable[[Sequence[Debt]], list[Debt]]
"""Returns a batch of debts in order, with what their text alone cannot determine filled in."""


def is_overdue(debt: Debt, release: str | None) -> bool:
    """Return whether the due date, the milestone (in `release`) or a binding condition is met."""
    is_met = debt.condition is not None and debt.condition.is_binding and debt.is_come_due
    return is_met or is_past_due(debt) or is_milestone_reached(debt.milestone, release)


def is_past_due(debt: Debt) -> bool:
    return debt.due_date is not None and debt.due_date < time.strftime("%Y-%m-%d")
