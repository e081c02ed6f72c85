"""The view of a debt that matching uses, and whether an edit makes that debt worse."""

import re

from satdlint.findings import Debt, normalize_text
from satdlint.matching.code_context import CodeContext
from satdlint.matching.similarity import (
    TokenizedText,
)
from satdlint.records import NamedTuple


class DebtEntry(NamedTuple):
    """The matcher's view of one debt."""

    path: str
    text: str
    """Normalized with `normalize_text`."""
    tag: str | None = None
    ticket: str | None = None
    symbol: str | None = None
    source: str | None = None
    """`code`, or None for a comment."""
    debt: Debt | None = None
    context: CodeContext | None = None
    is_overdue: bool = False
    is_symbol_deleted: bool = False
    """For a baseline entry: its file or its method was deleted."""

    @classmethod
    def from_debt(
        cls, debt: Debt, context: CodeContext | None = None, is_overdue: bool = False
    ) -> DebtEntry:
        source = None if debt.source == "comment" else debt.source
        stored = (debt.path, normalize_text(debt.text), debt.tag, debt.ticket, debt.symbol, source)
        return cls(*stored, debt, context, is_overdue)

    @property
    def baseline_fields(self) -> tuple[str | None, ...]:
        """The fields that a baseline stores."""
        return self.path, self.text, self.tag, self.ticket, self.symbol, self.source

    @property
    def is_code(self) -> bool:
        return self.source == "code"

    @property
    def commented_test_count(self) -> int:
        """The number of tests that a file's one finding for commented-out tests stands for."""
        match = self.is_code and re.match(r"([\d ]{1,9}) commented out test", self.text)
        return int(match[1].replace(" ", "") or 0) if match else 0

    @property
    def member_name(self) -> str:
        return (self.symbol or "").rpartition(".")[2]


def is_worse(old: DebtEntry, new: DebtEntry) -> bool:
    """Whether `new` lost its ticket, changed suppression, or became tagged, code or overdue."""
    if old.debt is None and old.symbol is None and old.text == new.text:
        # A baseline of 0.1.0 has no symbols, and used other rules for tags and tickets.
        return False
    if new.commented_test_count > old.commented_test_count:
        return True
    if old.ticket and not new.ticket:
        is_in_text = f" {normalize_text(old.ticket)} " in f" {new.text} "
        # A baseline may have been written with another `ticket_pattern`.
        if old.debt is not None or not is_in_text:
            return True
    if not old.is_code and new.is_code:
        # A baseline of 0.1.0, which has no symbols, stored only the comment of a code debt.
        return old.debt is not None or old.symbol is not None
    if not old.is_code and new.tag and not (old.tag or find_misspelled_tag(old, new)):
        return True
    if old.debt is None:
        # A baseline stores no due date, so a changed one is visible only in the text.
        return new.is_overdue and _extract_numbers(old) != _extract_numbers(new)
    # Newly suppressed debt is reported to the review as a dismissal.
    changes_suppression = old.debt.is_suppressed != bool(new.debt and new.debt.is_suppressed)
    return changes_suppression or (new.is_overdue and not old.is_overdue)


def find_misspelled_tag(old: DebtEntry, new: DebtEntry) -> str | None:
    """Return the first word of `old` if it is an anagram of the tag of `new`, such as `tood`."""
    word, tag = old.text.partition(" ")[0], normalize_text(new.tag or "")
    return word if not old.tag and word != tag and sorted(word) == sorted(tag) else None


def _extract_numbers(entry: DebtEntry) -> list[str]:
    return re.findall(r"\d+", TokenizedText(entry.text, entry.ticket).text)
