"""The interface through which matching and policy analyze a file."""

from collections.abc import Sequence
from typing import Protocol

from satdlint.config import Settings
from satdlint.findings import Debt
from satdlint.syntax.base import Comment
from satdlint.syntax.document import Document


class DebtAnalyzer(Protocol):
    """The part of the pipeline's `Analyzer` that matching and policy use."""

    def get_settings(self, path: str) -> Settings: ...

    def pin_settings(self, path: str) -> DebtAnalyzer: ...

    def get_encoding(self, path: str, data: bytes | None, from_git: bool) -> str | None: ...

    def find_debts(
        self, document: Document, comments: Sequence[Comment] | None = None
    ) -> list[Debt]: ...

    def is_debt_text(self, text: str) -> bool: ...
