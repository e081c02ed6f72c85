"""Connects pytest-lsp's client to a server process."""

import asyncio
import itertools
import sys

import pytest_asyncio
from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

TIMEOUT_SECONDS = 60
SEVERITIES = {types.DiagnosticSeverity.Warning: "warning", types.DiagnosticSeverity.Hint: "hint"}


class Editor:
    """Files are named by their paths, or by a URI. Columns are in UTF-16."""

    def __init__(self, client):
        self.client = client
        self.texts = {}
        self._published = {}
        self._versions = itertools.count(1)
        self._latest = {}

    def record_diagnostics(self, params):
        self._published[params.uri] = params

    @property
    def messages(self):
        return [message.message for message in self.client.messages]

    async def open_file(self, file, text=None, language="java"):
        self.texts[file] = file.read_bytes().decode() if text is None else text
        version = self._latest[file] = next(self._versions)
        item = types.TextDocumentItem(get_uri(file), language, version, self.texts[file])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self.wait_for_diagnostics(file)

    def send_change(self, file, text):
        self.texts[file], self._latest[file] = text, next(self._versions)
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self._latest[file], get_uri(file)),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    async def replace_text(self, file, text):
        self.send_change(file, text)
        return await self.wait_for_diagnostics(file)

    def save_file(self, file):
        file.write_bytes(self.texts[file].encode())
        self.client.text_document_did_save(
            types.DidSaveTextDocumentParams(build_document_identifier(file))
        )

    async def close_file(self, file):
        self._latest[file] = None
        self.client.text_document_did_close(
            types.DidCloseTextDocumentParams(build_document_identifier(file))
        )
        return await self.wait_for_diagnostics(file)

    def get_diagnostics(self, file):
        return list(self._published[get_uri(file)].diagnostics)

    async def wait_for_diagnostics(self, file, expected=None):
        """Wait for the latest version's diagnostics, and return each 1-based line and severity."""

        def get_current_diagnostics():
            published = self._published.get(get_uri(file))
            if published is None or published.version != self._latest[file]:
                return None
            return [(d.range.start.line + 1, SEVERITIES[d.severity]) for d in published.diagnostics]

        await self.wait_until(
            lambda: (
                get_current_diagnostics() is not None
                and expected in (None, get_current_diagnostics())
            ),
            get_current_diagnostics,
        )
        return get_current_diagnostics()

    async def wait_until(self, condition, get_state=lambda: None):
        for _ in range(TIMEOUT_SECONDS * 200):
            if condition():
                return
            await asyncio.sleep(0.005)
        raise AssertionError(f"still {get_state()}, with the messages {self.messages}")

    async def get_hover(self, file, position):
        hover = await self.client.text_document_hover_async(
            types.HoverParams(build_document_identifier(file), position)
        )
        return hover and hover.contents

    async def get_code_actions(self, file, selection):
        params = types.CodeActionParams(
            build_document_identifier(file), selection, types.CodeActionContext([])
        )
        return await self.client.text_document_code_action_async(params)

    async def apply_suppression(self, file, index=0):
        """Apply the code action of the diagnostic at `index`, and return the new text."""
        diagnostic = self.get_diagnostics(file)[index]
        actions = await self.get_code_actions(file, diagnostic.range)
        (action,) = (a for a in actions if a.diagnostics[0].range == diagnostic.range)
        (edit,) = action.edit.changes[get_uri(file)]
        start, end = (
            self._get_offset(file, position) for position in (edit.range.start, edit.range.end)
        )
        await self.replace_text(
            file, self.texts[file][:start] + edit.new_text + self.texts[file][end:]
        )
        return self.texts[file]

    def get_underlined_texts(self, file):
        spans = (d.range for d in self.get_diagnostics(file))
        text = self.texts[file]
        return [
            text[self._get_offset(file, s.start) : self._get_offset(file, s.end)] for s in spans
        ]

    def _get_offset(self, file, position):
        # Unlike a string, bytes break only at the protocol's three line ends.
        data = self.texts[file].encode(errors="surrogatepass")
        lines = [line.decode(errors="surrogatepass") for line in data.splitlines(keepends=True)]
        units = lines[position.line].encode("utf-16-le", "surrogatepass")[: 2 * position.character]
        before = units.decode("utf-16-le", "surrogatepass")
        return sum(map(len, lines[: position.line])) + len(before)


def get_uri(file):
    return file if isinstance(file, str) else file.as_uri()


def build_document_identifier(file):
    return types.TextDocumentIdentifier(get_uri(file))


@pytest_asyncio.fixture
async def start_editor(isolated_environment, tmp_path):
    """Yield a function that starts a server. Teardown asserts a clean shutdown."""
    clients = []

    async def start_session(*arguments, folders=(), capabilities=None):
        command = [sys.executable, "-m", "satdlint", "lsp", *arguments]
        client = await ClientServerConfig(command).start()
        clients.append(client)
        editor = Editor(client)
        client.protocol.fm.features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = (
            editor.record_diagnostics
        )
        await client.initialize_session(
            types.InitializeParams(
                capabilities or client_capabilities("visual-studio-code"),
                workspace_folders=[types.WorkspaceFolder(f.as_uri(), f.name) for f in folders],
            )
        )
        return editor

    yield start_session
    for client in clients:
        await client.shutdown_session()
        await client.stop()
        assert client._server.returncode == 0
        assert not [message for message in client.messages if "please report" in message.message]


@pytest_asyncio.fixture
async def editor(start_editor):
    """An editor without risk warnings, whose subprocess would slow the tests."""
    return await start_editor("--stdio", "--ignore=fault-prone")
