import asyncio
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest
from pytest_lsp import ClientServerConfig


async def test_request_after_shutdown_gets_invalid_request():
    client = await ClientServerConfig([sys.executable, "-m", "satdlint", "lsp"]).start()
    await client.initialize_session(types.InitializeParams(types.ClientCapabilities()))
    await client.shutdown_async(None)
    params = types.HoverParams(types.TextDocumentIdentifier("untitled:a"), types.Position(0, 0))
    try:
        with pytest.raises(JsonRpcInvalidRequest):
            await asyncio.wait_for(client.text_document_hover_async(params), timeout=60)
    finally:
        client.exit(None)
        await client.stop()
