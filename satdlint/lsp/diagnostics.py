"""Converts findings to diagnostics, hovers and the code actions that suppress them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

from satdlint.findings import Debt, Finding, RiskWarning
from satdlint.formatters.escaping import escape_control_characters
from satdlint.formatters.messages import describe_with_impact, truncate_text
from satdlint.lsp.session import BufferResult
from satdlint.pipeline.analyze import Analyzer
from satdlint.syntax.document import Document

DIAGNOSTIC_SOURCE = "satdlint"
_MAX_TITLE_LENGTH = 40
_MAX_ACTIONS = 10
"""Each action analyzes the whole file again, and a selection may have hundreds of findings."""


class DocumentView:
    """One version of a file, with positions in the client's encoding (by default UTF-16)."""

    def __init__(
        self, result: BufferResult, warnings: Sequence[RiskWarning], text: str, codec: PositionCodec
    ) -> None:
        self.result = result
        self._codec = codec
        self._bom_width = codec.client_num_units("\ufeff") if text.startswith("\ufeff") else 0
        findings: list[Finding] = [*warnings, *result.debts]
        self._entries = [(finding, self._build_diagnostic(finding)) for finding in findings]
        self.diagnostics = [diagnostic for _, diagnostic in self._entries]

    def get_finding_at(self, position: types.Position) -> tuple[Finding, types.Range] | None:
        for finding, diagnostic in self._entries:
            if diagnostic.range.start <= position <= diagnostic.range.end:
                return finding, diagnostic.range
        return None

    def get_code_actions(self, uri: str, first_line: int, last_line: int) -> list[types.CodeAction]:
        analyzer, actions = self.result.project.analyzer, []
        selected = [
            (finding, diagnostic)
            for finding, diagnostic in self._entries
            if diagnostic.range.start.line <= last_line and first_line <= diagnostic.range.end.line
        ]
        for finding, diagnostic in selected[:_MAX_ACTIONS]:
            if insertion := find_suppression_insertion(analyzer, self.result.document, finding):
                position = self._convert_position(insertion.line, insertion.column)
                edit = types.TextEdit(types.Range(position, position), insertion.text)
                action = types.CodeAction(
                    _format_title(finding), types.CodeActionKind.QuickFix, [diagnostic]
                )
                action.edit = types.WorkspaceEdit(changes={uri: [edit]})
                actions.append(action)
        return actions

    def _build_diagnostic(self, finding: Finding) -> types.Diagnostic:
        if isinstance(finding, Debt):
            is_new = finding.offset in self.result.new_debt_offsets
        else:
            is_new = finding.rewrites_fix
        severity = types.DiagnosticSeverity
        return types.Diagnostic(
            range=types.Range(
                self._convert_position(finding.line, finding.column),
                self._convert_position(finding.end_line, finding.end_column),
            ),
            message=escape_control_characters(describe_with_impact(finding)),
            severity=severity.Warning if is_new else severity.Hint,
            code=finding.rule,
            source=DIAGNOSTIC_SOURCE,
        )

    def _convert_position(self, line: int, column: int) -> types.Position:
        prefix = self.result.document.source.lines[line - 1][: column - 1]
        units = len(prefix) if prefix.isascii() else self._codec.client_num_units(prefix)
        return types.Position(line - 1, units + (self._bom_width if line == 1 else 0))


def build_hover_content(
    text: str, formats: Sequence[types.MarkupKind] | None
) -> types.MarkupContent:
    """In Markdown, enclose `text` in a fence that is longer than any of its backtick runs."""
    text = text.rstrip()
    if types.MarkupKind.Markdown not in (formats or ()):
        return types.MarkupContent(types.MarkupKind.PlainText, text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return types.MarkupContent(types.MarkupKind.Markdown, f"{fence}text\n{text}\n{fence}")


def _format_title(finding: Finding) -> str:
    if isinstance(finding, Debt):
        subject = f'"{escape_control_characters(truncate_text(finding.text, _MAX_TITLE_LENGTH))}"'
    else:
        subject = "every finding in this file"
    return f"Dismiss {subject} ({get_suppression_directive(finding)})"


class TextInsertion(NamedTuple):
    """`line` and `column` start at 1, and `column` counts code points."""

    line: int
    column: int
    text: str


def get_suppression_directive(finding: Finding) -> str:
    return "satdlint: ignore" if isinstance(finding, Debt) else "satdlint: ignore-file"


def find_suppression_insertion(
    analyzer: Analyzer, document: Document, finding: Finding
) -> TextInsertion | None:
    """Return the insertion that suppresses `finding`, the fewest other debts, and changes no code.

    Each candidate is applied and analyzed, since a line may end inside a comment or a string.
    """
    code = _strip_comments(document)
    positions = _find_unsuppressed_positions(analyzer, document)
    suppressed_counts = {}
    for insertion in _iter_candidate_insertions(document, finding):
        edited = _apply_insertion(document, insertion)
        if _strip_comments(edited) != code:
            continue
        if not isinstance(finding, Debt):
            if edited.suppressions.suppresses_file:
                return insertion
        elif (finding.line, finding.column) not in (
            remaining := _find_unsuppressed_positions(analyzer, edited)
        ):
            suppressed_counts[insertion] = abs(len(positions) - len(remaining))
            if suppressed_counts[insertion] == 1:
                break
    return min(suppressed_counts, key=suppressed_counts.__getitem__, default=None)


def _iter_candidate_insertions(document: Document, finding: Finding) -> Iterator[TextInsertion]:
    directive = get_suppression_directive(finding)
    comments = [template.format(directive) for template in document.language.comment_templates]
    line = document.source.lines[finding.end_line - 1]
    finding_end, line_end = finding.end_column, len(line.rstrip()) + 1
    if isinstance(finding, Debt) and finding.source == "comment":
        choices = [(finding_end, directive)]
    else:
        # The bare directive extends a comment that already ends the line.
        choices = [(line_end, text) for text in (directive, *comments)]
        choices += [(finding_end, text) for text in comments]
    for column, text in choices:
        # Without a space, `ignore-->` would not parse as the directive.
        gap = " " if line[column - 1 : column].strip() else ""
        yield TextInsertion(finding.end_line, column, f" {text}{gap}")


def _apply_insertion(document: Document, insertion: TextInsertion) -> Document:
    lines = list(document.source.lines)
    line, index = lines[insertion.line - 1], insertion.column - 1
    lines[insertion.line - 1] = line[:index] + insertion.text + line[index:]
    return Document(document.path, "\n".join(lines))


def _strip_comments(document: Document) -> str:
    """Return the text of `document` without comments and whitespace."""
    return "".join("".join(document.segments[::2]).split())


def _find_unsuppressed_positions(analyzer: Analyzer, document: Document) -> list[tuple[int, int]]:
    return [
        (debt.line, debt.column) for debt in analyzer.find_debts(document) if not debt.is_suppressed
    ]
