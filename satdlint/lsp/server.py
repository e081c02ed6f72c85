"""Handles the protocol's messages, and schedules the checks of open files."""

import asyncio
import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage, RPCRequest
from pygls.uris import to_fs_path, uri_scheme

from satdlint import __version__
from satdlint.findings import Debt, FileError, SkippedFile
from satdlint.formatters.escaping import escape_control_characters
from satdlint.formatters.explanation import explain_line
from satdlint.formatters.terminal import apply_no_style
from satdlint.lsp import risk
from satdlint.lsp.diagnostics import DIAGNOSTIC_SOURCE, DocumentView, build_hover_content
from satdlint.lsp.hover import DebtDetails
from satdlint.lsp.session import BufferResult, Session
from satdlint.pipeline.executor import catch_file_error
from satdlint.syntax import SUFFIXES_BY_LANGUAGE, is_source_file

_LANGUAGE_ALIASES = {"javascriptreact": "javascript", "shellscript": "shell", "sh": "shell"}
"""By the `languageId` of the Language Server Protocol."""
_POLL_SECONDS = 0.5
_DEBOUNCE_SECONDS = 0.001
"""Queued edits are read during this delay, and only the last one is checked."""


@dataclass
class _Buffer:
    file: str
    details: DebtDetails
    view: DocumentView | None = None
    risk_message: str | None = None
    fixes: risk.FileFixes | None = None
    reported_reason: str | None = None
    """The skip reason or error that was last reported, so that it is not repeated."""


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: RPCMessage) -> None:
        """pygls drops a request after `shutdown`, where the protocol requires an error."""
        if self._shutdown and isinstance(message, RPCRequest):
            error = JsonRpcInvalidRequest(f"{message.method} was requested after shutdown")
            self._send_response(message.id, error=error.to_response_error())
        else:
            super().handle_message(message)


class Server(LanguageServer):
    """`arguments` are the options on the command line, and `flags` the settings that they give."""

    def __init__(self, flags: Mapping[str, Any], arguments: Sequence[str]) -> None:
        # pygls applies partial edits by `splitlines`, which also breaks at a form feed.
        super().__init__(
            DIAGNOSTIC_SOURCE, __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Protocol
        )
        self.was_shut_down = False
        self._flags, self._arguments = flags, arguments
        self._session = Session(flags, self._show_error)
        self._buffers: dict[str, _Buffer] = {}
        self._edited_uris: set[str] = set()
        self._risk_queue: dict[str, None] = {}
        self._needs_recheck = False
        """Whether one file's edit may have moved debt to or from another."""
        self._tasks: list[asyncio.Task[None]] = []
        self._risk_requested = asyncio.Event()
        quick_fixes = types.CodeActionOptions([types.CodeActionKind.QuickFix])
        # pygls sets attributes on a handler, which a bound method does not allow.
        self.feature(types.INITIALIZED)(partial(self._handle_initialized))
        self.feature(types.SHUTDOWN)(partial(self._handle_shutdown))
        self.feature(types.TEXT_DOCUMENT_DID_OPEN)(partial(self._handle_open))
        self.feature(types.TEXT_DOCUMENT_DID_CHANGE)(partial(self._handle_change))
        self.feature(types.TEXT_DOCUMENT_DID_SAVE)(partial(self._handle_save))
        self.feature(types.TEXT_DOCUMENT_DID_CLOSE)(partial(self._handle_close))
        self.feature(types.TEXT_DOCUMENT_HOVER)(partial(self._handle_hover))
        self.feature(types.TEXT_DOCUMENT_CODE_ACTION, quick_fixes)(partial(self._handle_actions))

    def _handle_initialized(self, params: types.InitializedParams) -> None:
        self._tasks = [*map(asyncio.create_task, (self._poll_projects(), self._assess_risks()))]

    def _handle_shutdown(self, params: None) -> None:
        self.was_shut_down = True
        self._edited_uris.clear()
        for task in self._tasks:
            task.cancel()

    def _handle_open(self, params: types.DidOpenTextDocumentParams) -> None:
        uri = params.text_document.uri
        if file := self._resolve_uri(uri, params.text_document.language_id):
            self._buffers[uri] = _Buffer(file, DebtDetails())
            self._refresh_projects()
            self._check_and_enqueue_risk(uri)

    def _handle_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if (uri := params.text_document.uri) in self._buffers:
            self._edited_uris.add(uri)
            asyncio.get_running_loop().call_later(_DEBOUNCE_SECONDS, self._check_if_edited, uri)

    def _handle_save(self, params: types.DidSaveTextDocumentParams) -> None:
        if buffer := self._buffers.get(uri := params.text_document.uri):
            self._refresh_projects()
            self._session.invalidate_file(buffer.file)
            # A fix's lines may have moved from another open file to this one.
            for other_uri in [key for key, other in self._buffers.items() if other.fixes]:
                self._enqueue_risk_check(other_uri)
            self._check_and_enqueue_risk(uri)

    def _handle_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if buffer := self._buffers.pop(uri := params.text_document.uri, None):
            self._edited_uris.discard(uri)
            self._session.invalidate_file(buffer.file)
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
            self._needs_recheck = True

    async def _handle_hover(self, params: types.HoverParams) -> types.Hover | None:
        uri, position = params.text_document.uri, params.position
        view = self._get_current_view(uri)
        if view is None or (match := view.get_finding_at(position)) is None:
            return None
        finding, finding_range = match
        project, document = view.result.project, view.result.document
        name = posixpath.basename(document.path)
        if not isinstance(finding, Debt) and finding.rewrites_fix:
            text = risk.describe_removed_lines(finding)
        elif not isinstance(finding, Debt):
            file = self._buffers[uri].file
            text = await risk.run_satdlint("explain", *self._arguments, "--", file)
            text = text.replace(file, name, 1)
        elif project.models.detector:
            lines = explain_line(project, name, document, position.line + 1, apply_no_style)
            details = await self._buffers[uri].details.describe_debt(view.result, finding)
            text = "\n".join([*lines, details])
        else:
            text = ""
        capabilities = self.client_capabilities.text_document
        formats = capabilities.hover.content_format if capabilities and capabilities.hover else None
        return types.Hover(build_hover_content(text, formats), finding_range) if text else None

    def _handle_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, kinds = params.text_document.uri, params.context.only
        view = self._get_current_view(uri)
        if view is None or (kinds and types.CodeActionKind.QuickFix not in kinds):
            return []
        start, end = params.range.start, params.range.end
        # A selection of whole lines ends at the start of the next.
        last_line = end.line - (end.character == 0 and end.line > start.line)
        return view.get_code_actions(uri, start.line, last_line)

    def _resolve_uri(self, uri: str, language: str) -> str | None:
        """Return the path of `uri`. An untitled buffer is a file in the first workspace folder."""
        language = _LANGUAGE_ALIASES.get(language, language)
        if uri_scheme(uri) == "untitled" and language in SUFFIXES_BY_LANGUAGE:
            roots = [to_fs_path(each.uri) for each in self.workspace.folders.values()]
            root = next(filter(None, [*roots, self.workspace.root_path]), ".")
            name = "".join(filter(str.isalnum, uri))
            return os.path.realpath(os.path.join(root, name + SUFFIXES_BY_LANGUAGE[language][0]))
        path = to_fs_path(uri)
        if not (path and "\0" not in path and is_source_file(path.replace(os.sep, "/"))):
            return None
        return os.path.realpath(path)

    def _get_current_view(self, uri: str) -> DocumentView | None:
        self._check_if_edited(uri)
        return self._buffers[uri].view if uri in self._buffers else None

    def _check_if_edited(self, uri: str) -> None:
        if uri in self._edited_uris:
            self._refresh_projects(self._buffers[uri].file)
        if uri in self._edited_uris:
            self._check_buffer(uri)

    def _check_and_enqueue_risk(self, uri: str) -> None:
        self._check_buffer(uri, force_publish=True)
        self._enqueue_risk_check(uri)
        self._needs_recheck = True

    def _refresh_projects(self, file: str | None = None) -> None:
        stale = catch_file_error("", partial(self._session.refresh_projects, file))
        if isinstance(stale, FileError):
            self._show_error(stale.message)
            return
        for uri in [uri for uri, buffer in self._buffers.items() if buffer.file in stale]:
            self._check_buffer(uri)
            self._enqueue_risk_check(uri)

    def _check_buffer(self, uri: str, force_publish: bool = False) -> None:
        """Publish the diagnostics if they changed, after an edit, or with `force_publish`."""
        buffer, document = self._buffers[uri], self.workspace.get_text_document(uri)
        was_edited, previous_view = uri in self._edited_uris, buffer.view
        self._edited_uris.discard(uri)
        self._needs_recheck |= was_edited
        result = catch_file_error(
            buffer.file, partial(self._session.check_buffer, buffer.file, document.source)
        )
        self._report_skip_reason(buffer, result)
        buffer.view = None
        if isinstance(result, BufferResult):
            warnings = risk.build_risk_warnings(buffer.risk_message, buffer.fixes, result)
            buffer.view = DocumentView(result, warnings, document.source, document.position_codec)
        old, new = (view.diagnostics if view else [] for view in (previous_view, buffer.view))
        if force_publish or was_edited or new != old:
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, new, document.version)
            )

    def _report_skip_reason(self, buffer: _Buffer, result: BufferResult | FileError) -> None:
        reason = result.message if isinstance(result, FileError) else result.skip_reason
        if reason and reason != buffer.reported_reason:
            if isinstance(result, FileError) and not isinstance(result, SkippedFile):
                self._show_error(f"{buffer.file}: {reason}")
            else:
                note = escape_control_characters(f"skipped {buffer.file} ({reason})")
                self.window_log_message(types.LogMessageParams(types.MessageType.Info, note))
        buffer.reported_reason = reason

    def _show_error(self, message: str) -> None:
        text = escape_control_characters(f"satdlint: {message}")
        self.window_show_message(types.ShowMessageParams(types.MessageType.Error, text))

    async def _poll_projects(self) -> None:
        while True:
            self._needs_recheck, was_needed = False, self._needs_recheck
            await asyncio.sleep(_POLL_SECONDS)
            self._drop_finished_handlers()
            self._refresh_projects()
            if was_needed and not self._needs_recheck:
                await self._recheck_open_files()
            else:
                self._needs_recheck |= was_needed

    def _drop_finished_handlers(self) -> None:
        """pygls 3.0 keeps a future of 2 KB for each notification, and so for each keystroke."""
        futures = self.protocol._request_futures
        for key in [key for key, future in futures.items() if future.done()]:
            del futures[key]

    async def _recheck_open_files(self) -> None:
        """Run after edits pause or a file is closed, since debt may have moved between files."""
        for uri in list(self._buffers):
            if (view := self._get_current_view(uri)) and view.result.debts:
                self._check_buffer(uri)
                await asyncio.sleep(_DEBOUNCE_SECONDS)

    def _enqueue_risk_check(self, uri: str) -> None:
        self._risk_queue[uri] = None
        self._risk_requested.set()

    async def _assess_risks(self) -> None:
        """Assess one file at a time, the most recently queued first."""
        while await self._risk_requested.wait():
            uri, _ = self._risk_queue.popitem()
            if not self._risk_queue:
                self._risk_requested.clear()
            buffer = self._buffers.get(uri)
            if not (buffer and buffer.view and os.path.exists(buffer.file)):
                continue
            if risk.is_risk_enabled(buffer.view.result):
                message = await risk.fetch_risk_message(buffer.file, self._arguments)
                fixes = await asyncio.to_thread(risk.load_file_fixes, buffer.file, self._flags)
                is_changed = message != buffer.risk_message or fixes or buffer.fixes
                if is_changed and self._buffers.get(uri) is buffer:
                    buffer.risk_message, buffer.fixes = message, fixes
                    self._check_buffer(uri)
