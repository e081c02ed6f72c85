"""Turns a file's bytes into a `Document`, and a `Document` into debts and metrics."""

# `NamedTuple` would evaluate the annotations, and so trigger the lazy imports.
from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import batched, islice
lazy from typing import Any

from satdlint.conditions import may_have_condition, may_name_version
from satdlint.config import Settings
from satdlint.decoding import decode_with_encoding, find_declared_encoding
from satdlint.detection.code import get_code_debts
from satdlint.findings import FAULT_PRONE, Debt
from satdlint.git.changes import FileChange
from satdlint.pipeline.sources import AttributeLookup, BlobCache
from satdlint.records import NamedTuple
from satdlint.syntax import create_plain_comment, get_language_for_path
from satdlint.syntax.base import Comment, LanguageSpec
from satdlint.syntax.document import (
    MAX_AUXILIARY_FILE_BYTES,
    Document,
    LimitError,
    UnreadableFileError,
    check_file_size,
)
lazy from satdlint.conditions.due_dates import find_due_date
lazy from satdlint.conditions.milestones import find_milestone
lazy from satdlint.conditions.tickets import find_ticket, find_ticket_candidates
lazy from satdlint.conditions.tracking_text import iter_tracking_texts
lazy from satdlint.conditions.version_text import find_condition, iter_condition_spans
lazy from satdlint.detection.comment_cache import CommentCache, CommentCacheEntries
lazy from satdlint.detection.debt_builder import build_debts
lazy from satdlint.detection.debt_span import DebtSpan
lazy from satdlint.detection.detector import DebtDetector
lazy from satdlint.detection.impact.model import ImpactModel
lazy from satdlint.matching.changed_debt import ChangedFileDebt
lazy from satdlint.pipeline.model_provider import ModelProvider
lazy from satdlint.risk.model import TextMetrics
lazy from satdlint.syntax import third_party

BlobPair = tuple[bytes | None, bytes | None]

MAX_FINDINGS = 10_000
MAX_UNTAGGED_FINDINGS = 500
"""Distinct texts in one file. Each costs the encoder several milliseconds."""
_COMMENT_BATCH_SIZE = 200
_PROSE_CONDITION_CONFIDENCE = 0.85
"""Below `MIN_GATE_CONFIDENCE`, so that a condition in prose alone fires no gate."""


class FileAnalysis(NamedTuple):
    """The result for one file of a tree or of a change, before risk and policy."""

    blob_id: str = ""
    is_generated: bool = False
    is_suppressed: bool = False
    debts: Sequence[Debt] = ()
    """In a tree, all debts of the file."""
    metrics: TextMetrics | None = None
    type_declaration: Sequence[Any] = ()
    """`Document.type_declaration`, the location of a risk warning on the whole file."""
    comment_cache_entries: CommentCacheEntries | None = None
    changed_debt: ChangedFileDebt | None = None
    """In a change, the debts of both versions that the edit can affect."""
    new_line_count: int = 0
    """In a change, an upper bound on the new lines of main code."""
    file_directive_line: int | None = None
    """In a change, the line of the `ignore-file` directive that it adds."""


class Analyzer(NamedTuple):
    settings: Settings
    models: ModelProvider
    attributes: AttributeLookup = AttributeLookup()
    resolve_settings: Callable[[str], Settings] | None = None
    """Returns a path's settings. If None, `settings` apply to every path."""
    blob_cache: BlobCache = BlobCache()
    read_project_licence: Callable[[], str] = str

    def get_settings(self, path: str) -> Settings:
        return self.resolve_settings(path) if self.resolve_settings else self.settings

    def pin_settings(self, path: str) -> Analyzer:
        """Apply the settings of `path` to every file, so that a move alone changes no finding."""
        settings = self.get_settings(path)
        return self._replace(resolve_settings=lambda _: settings)

    def get_detector(self, path: str) -> DebtDetector | None:
        settings = self.get_settings(path)
        is_root = settings is self.settings
        return self.models.detector if is_root else self.models.get_detector(settings)

    def is_risk_enabled(self, path: str) -> bool:
        return FAULT_PRONE not in self.get_settings(path).ignore

    def get_encoding(self, path: str, data: bytes | None, from_git: bool) -> str | None:
        """Return the encoding of `data`, or None if it must be detected."""
        worktree_encoding = self.attributes.get_attributes(path).encoding
        # Git stores UTF-8, except in a blob that predates the attribute.
        is_converted = (
            worktree_encoding
            and from_git
            and data
            and decode_with_encoding(data).encoding == "utf-8"
        )
        if is_converted:
            return "utf-8"
        return (
            worktree_encoding
            or find_declared_encoding(data or b"")
            or self.get_settings(path).encoding
        )

    def decode_document(self, path: str, data: bytes | None, from_git: bool = False) -> Document:
        encoding = self.get_encoding(path, data, from_git)
        return self.blob_cache.get_or_decode(self._create_document, path, data, encoding)

    def _create_document(self, path: str, data: bytes | None, encoding: str | None) -> Document:
        attributes = self.attributes.get_attributes(path)
        may_be_third_party = get_language_for_path(path).is_auxiliary and not attributes.is_own_code
        if may_be_third_party:
            check_file_size(len(data or b""), MAX_AUXILIARY_FILE_BYTES)
        document = Document.from_bytes(path, data, encoding)
        if may_be_third_party and (
            reason := third_party.classify_content(document, self.read_project_licence)
        ):
            raise UnreadableFileError(f"checks skip this file: it is {reason}", reason)
        if attributes.is_generated is not None:
            document.is_generated = attributes.is_generated
        document.check_limits()
        return document

    def decode_document_pair(
        self, change: FileChange, blobs: BlobPair
    ) -> tuple[Document, Document]:
        """Return the old and the new document. An unreadable old version is treated as empty."""
        old_data, new_data = blobs
        try:
            old = self.pin_settings(change.path).decode_document(
                change.old_path, old_data, from_git=True
            )
        except UnreadableFileError:
            if old_data is None:
                raise
            old, old_data = Document(change.old_path), b""
        new = self.decode_document(change.path, new_data, from_git=True)
        # An edit can change the detected encoding, and so the text of an untouched comment.
        # A non-ASCII word common to both versions shows that the file was not converted.
        if old_data and new_data and old.encoding != new.encoding:
            common_words = set(old_data.split()).intersection(new_data.split())
            if not all(map(bytes.isascii, common_words)):
                old = self.blob_cache.get_or_decode(
                    self._create_document, change.old_path, old_data, new.encoding
                )
        return old, new

    def find_debts(
        self,
        document: Document,
        comments: Sequence[Comment] | None = None,
        comment_cache: CommentCache | None = None,
    ) -> list[Debt]:
        """Return the debts in `comments` (default: all) and in code, suppressed or not."""
        selected = document.comments if comments is None else comments
        detector = self.get_detector(document.path) if selected else None
        spans = _find_spans_within_limits(detector, selected, comment_cache) if detector else []
        min_confidence = self.get_settings(document.path).min_confidence or 0
        if detector and min_confidence <= _PROSE_CONDITION_CONFIDENCE:
            spans = _add_condition_spans(document, selected, spans)
        if not (spans or get_code_debts(document)):
            return []
        ticket_pattern = self.get_settings(document.path).ticket_pattern
        return _build_tracked_debts(document, spans, ticket_pattern, self.models.impact_model)

    def select_candidate_comments(
        self, documents: Sequence[Document]
    ) -> dict[Document, list[Comment]]:
        """Prefilter `documents` together, and return the comments to pass to `find_debts`."""
        candidates: dict[Document, list[Comment]] = {document: [] for document in documents}
        groups: dict[tuple[LanguageSpec, Settings], dict[Document, list[str]]] = {}
        for document in documents:
            key = (document.language, self.get_settings(document.path))
            groups.setdefault(key, {})[document] = document.comment_texts
        for (language, _), files in groups.items():
            if any(files.values()) and (detector := self.get_detector(next(iter(files)).path)):
                candidate_texts = detector.candidate_filter.select_candidate_texts(
                    files.values(), language, may_have_condition
                )
                for document, texts in files.items():
                    if not candidate_texts.isdisjoint(texts):
                        candidates[document] = [
                            c for c in document.comments if c.text in candidate_texts
                        ]
        return candidates

    def is_debt_text(self, text: str) -> bool:
        """Whether a comment that consists of `text` would be a finding."""
        detector = self.models.detector
        return bool(detector and detector.find_debt_spans([create_plain_comment(text)]))

    def compute_metrics(self, document: Document) -> TextMetrics | None:
        """Return None if risk does not apply to `document`."""
        path = document.path
        has_risk = document.language.supports_risk(path) and self.is_risk_enabled(path)
        model = self.models.risk_model if has_risk else None
        return model.compute_metrics(document.text) if model else None


def _find_spans_within_limits(
    detector: DebtDetector, comments: Sequence[Comment], comment_cache: CommentCache | None
) -> list[DebtSpan]:
    """Classify `comments` in batches, so that a file above a limit is refused early."""
    spans: list[DebtSpan] = []
    untagged_texts: set[str] = set()
    for batch in batched(comments, _COMMENT_BATCH_SIZE, strict=False):
        batch_spans = detector.find_debt_spans(batch, comment_cache)
        spans += batch_spans
        untagged_texts.update(span.text for span in batch_spans if span.tag is None)
        if len(spans) > MAX_FINDINGS:
            raise LimitError(f"{MAX_FINDINGS:,} findings")
        if len(untagged_texts) > MAX_UNTAGGED_FINDINGS:
            raise LimitError(f"{MAX_UNTAGGED_FINDINGS:,} untagged findings")
    return spans


def _add_condition_spans(
    document: Document, comments: Sequence[Comment], spans: list[DebtSpan]
) -> list[DebtSpan]:
    """Add to `spans` the sentences of `comments` that have a condition and were not flagged."""
    candidates = [comment for comment in comments if may_have_condition(comment.text)]
    if not candidates:
        return spans
    package = document.language.find_package(document.text)
    found = iter_condition_spans(candidates, spans, package, _PROSE_CONDITION_CONFIDENCE)
    spans = sorted([*spans, *islice(found, MAX_FINDINGS + 1)])
    if len(spans) > MAX_FINDINGS:
        raise LimitError(f"{MAX_FINDINGS:,} findings")
    return spans


def _build_tracked_debts(
    document: Document,
    spans: Sequence[DebtSpan],
    ticket_pattern: str | None,
    model: ImpactModel | None,
) -> list[Debt]:
    """Return the debts for `spans` and for the code debts of `document`, in source order."""
    package = document.language.find_package(document.text)
    debts = []
    for debt, text in build_debts(document, spans, iter_tracking_texts, model):
        ticket = find_ticket(text, ticket_pattern)
        debt = debt._replace(
            ticket=ticket,
            ticket_candidates=() if ticket_pattern else find_ticket_candidates(text, ticket),
            due_date=find_due_date(text),
            milestone=find_milestone(text, package),
        )
        if may_name_version(text):
            debt = debt._replace(condition=find_condition(debt, text, package))
        debts.append(debt)
    return debts
