"""`satdlint lsp`."""

import logging
import os
import sys
from collections.abc import Sequence

from satdlint.cli.options import CommandParser, add_analysis_options, get_settings_overrides
from satdlint.config import Settings
from satdlint.errors import EXIT_OK
from satdlint.formatters.terminal import print_stderr
from satdlint.pipeline.model_loader import ModelLoader
lazy from satdlint.lsp.server import Server

_EXIT_WITHOUT_SHUTDOWN = 1
"""The exit status that the protocol specifies."""


class _FirstLineHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_stderr(record.getMessage().partition("\n")[0])


def run_command(arguments: Sequence[str]) -> int:
    parser = CommandParser("lsp", "A language server for editors, on standard input and output.")
    parser.add_argument("--stdio", action="store_true", help="accepted, as some editors pass it")
    add_analysis_options(parser)
    flags = get_settings_overrides(parser.parse_arguments(arguments))
    ModelLoader(Settings(**flags))  # Fail early: --models cannot change while the server runs.
    if sys.stdin.isatty():
        print_stderr("waiting for an editor on standard input; see docs/editor.md, or press Ctrl-D")
    logging.getLogger("pygls").addHandler(_FirstLineHandler(logging.ERROR))
    server = Server(flags, [argument for argument in arguments if argument != "--stdio"])
    # pygls closes its stream at the end, and `sys.stdout` must stay open.
    server.start_io(stdout=os.fdopen(sys.stdout.fileno(), "wb", closefd=False))
    return EXIT_OK if server.was_shut_down else _EXIT_WITHOUT_SHUTDOWN
