"""Dispatches the command, and converts every error to a message and an exit status."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from satdlint import __version__
from satdlint.errors import EXIT_ERROR, EXIT_INTERRUPTED, EXIT_OK, SatdlintError
lazy from satdlint.config import suggest_choice
lazy from satdlint.formatters.terminal import discard_output, print_stderr
lazy from satdlint.pipeline.prefetch import prefetch_staged_change

COMMANDS = {
    "check": "check files, the staged change, or a branch",
    "hook": "the same, as a Git hook or under pre-commit",
    "install": "set up the plain Git hook in this repository",
    "explain": "show why a comment or a file scored as it did",
    "report": "write an HTML page on the repository's debt and risk",
    "lsp": "a language server, which shows debt in an editor",
    "label": "write the comments most worth labelling, for `train --adapt`",
    "train": "fit models, or run experiments",
    "action": "the step that the GitHub Action runs",
}


def script() -> int:
    """The entry point of the `satdlint` executable."""
    status = main()
    if sys.argv[1:2] in (["check"], ["hook"]):
        # These commands leave nothing to close, and interpreter shutdown takes up to 10 ms.
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    # A check allocates many small objects and few reference cycles.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch_command(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except Exception as error:
        if os.environ.get("SATDLINT_DEBUG"):
            raise
        _print_error(error)
        return EXIT_ERROR
    return status


def _dispatch_command(arguments: list[str]) -> int:
    name = arguments[0] if arguments else None
    if name == "hook" and "GIT_INDEX_FILE" in os.environ:  # Git sets it for a commit.
        with prefetch_staged_change():
            return _run_command(name, arguments[1:])
    if name in COMMANDS:
        return _run_command(name, arguments[1:])
    if name in ("--version", "-V"):
        print(f"satdlint {__version__}")
    elif name in ("--help", "-h", "help"):
        print(_format_usage())
    elif name is None:
        print(_format_usage(), file=sys.stderr)
        return EXIT_ERROR
    else:
        raise SatdlintError(f"unknown command {name!r}; {suggest_choice(name, COMMANDS)}")
    return EXIT_OK


def _run_command(name: str, arguments: list[str]) -> int:
    status: int = import_module(f"satdlint.cli.{name}").run_command(arguments)
    return status


def _format_usage() -> str:
    commands = "".join(f"  {name:9}{purpose}\n" for name, purpose in COMMANDS.items())
    return (
        "usage: satdlint COMMAND [OPTIONS]\n\n"
        "Finds the technical debt that a JVM project's code, scripts and build files admit to,\n"
        "and the fault-prone files.\n\n"
        f"commands:\n{commands}\n"
        "`satdlint COMMAND --help` lists a command's options; `--version` prints the version."
    )


def _print_error(error: Exception) -> None:
    try:
        sys.stdout.flush()
    except OSError:
        discard_output(sys.stdout)
    if isinstance(error, SatdlintError):
        message = str(error)
    elif isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    elif isinstance(error, MemoryError):
        message = "out of memory"
    else:
        message = f"unexpected {error!r}; please report it, with SATDLINT_DEBUG=1 set"
    if not isinstance(error, BrokenPipeError):
        print_stderr(f"error: {message}")
