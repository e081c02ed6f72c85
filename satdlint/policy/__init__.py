"""Applies suppressions, the baseline and gates to findings."""

from collections.abc import Iterator, Sequence
from typing import Protocol

lazy from satdlint.config import Settings
lazy from satdlint.git.repository import Repository
lazy from satdlint.matching.analyzer import DebtAnalyzer
lazy from satdlint.syntax.document import Document


class ProjectView(Protocol):
    """The part of the pipeline's `Project` that policy uses."""

    @property
    def repo(self) -> Repository | None: ...

    @property
    def root(self) -> str: ...

    @property
    def settings(self) -> Settings: ...

    @property
    def analyzer(self) -> DebtAnalyzer: ...

    def has_model_errors(self) -> bool: ...

    def get_settings(self, path: str) -> Settings: ...

    def get_relative_path(self, path: str) -> str: ...

    def read_content(self, path: str) -> bytes: ...

    def read_document_or_empty(self, path: str) -> Document: ...

    def read_blobs(self, names: Sequence[str]) -> Iterator[bytes | None]: ...

    def decode_blob(self, path: str, data: bytes | None) -> Document: ...
