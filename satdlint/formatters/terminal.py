"""Writes to the standard streams, with colour on a terminal."""

import io
import os
import sys
from collections.abc import Callable
lazy from typing import TextIO

lazy from rich.cells import cell_len
lazy from rich.style import Style

from satdlint.formatters.escaping import escape_for_logs

type StyleFunction = Callable[[str, str], str]
"""Takes text and the name of a rich style, and returns the styled text."""


def apply_no_style(text: str, style_name: str) -> str:
    return text


def _apply_ansi_style(text: str, style_name: str) -> str:
    # `Style` imports in a quarter of the time of rich's `Console`, and parses no markup.
    return Style.parse(style_name).render(text)


def get_style_function(stream: TextIO) -> StyleFunction:
    """Use colour if `stream` is a terminal or FORCE_COLOR is set, unless NO_COLOR is set."""
    is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
    is_forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    has_colour = (is_terminal or is_forced) and not os.environ.get("NO_COLOR")
    return _apply_ansi_style if has_colour else apply_no_style


def get_display_width(text: str) -> int:
    """Return the number of terminal cells that `text` occupies."""
    return len(text) if text.isascii() else cell_len(text)


def set_utf8_encoding(stream: TextIO) -> None:
    """For machine-readable output: a pipe on Windows defaults to the ANSI code page."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors=stream.errors)


def write_stdout(text: str) -> None:
    """Ignore a closed pipe, so that a reader such as `head` does not change the exit status."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        discard_output(sys.stdout)


def print_stderr(message: str) -> None:
    try:
        print(escape_for_logs(f"satdlint: {message}"), file=sys.stderr, flush=True)
    except OSError:
        discard_output(sys.stderr)


def discard_output(stream: TextIO) -> None:
    """Redirect the unwritable `stream` to the null device, or Python's flush at exit would fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
