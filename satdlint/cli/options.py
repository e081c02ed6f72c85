"""The argument parser, and the options that several commands share."""

import argparse
import os
import re
from collections.abc import Iterable, Sequence
from functools import partial
lazy from typing import Any, NoReturn

from satdlint.config import FORMATS, LANGUAGES, SETTINGS_BY_KEY, SETTINGS_FILE, validate_settings
from satdlint.errors import SatdlintError
from satdlint.syntax import is_source_file
lazy from satdlint.decoding import decode_text
lazy from satdlint.model_file import MODEL_MAGIC
lazy from satdlint.training.corpora.sheet import WORKBOOK_SIGNATURES
lazy from satdlint.training.labelling.label_sheet import has_labels


class CommandParser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str) -> None:
        # A fixed width avoids importing shutil on every run.
        formatter = partial(argparse.HelpFormatter, width=100, max_help_position=30)
        super().__init__(f"satdlint {command}", None, description, formatter_class=formatter)
        self.allow_abbrev = False

    def error(self, message: str) -> NoReturn:
        raise SatdlintError(f"{message}; see `{self.prog} --help`")

    def parse_arguments(self, arguments: Sequence[str]) -> argparse.Namespace:
        argv = [
            f"./{argument}" if _is_dashed_file(argument) else argument for argument in arguments
        ]
        return self.parse_args(argv) if "--" in argv else self.parse_intermixed_args(argv)


def _is_dashed_file(argument: str) -> bool:
    """Whether `argument` is a path that starts with a dash. pre-commit passes no `--`."""
    if not (argument.startswith("-") and is_source_file(argument)):
        return False
    return not argument.startswith("--") or "=" not in argument or os.path.lexists(argument)


def validate_output_path(path: str, replaces_baseline: bool = False) -> str:
    """Return `path` if it may be written, so that a command fails before its analysis."""
    if os.path.isdir(path) or not os.path.basename(path):
        raise argparse.ArgumentTypeError(f"{path!r} is not a file name")
    if kind := _classify_protected_file(path, replaces_baseline):
        raise argparse.ArgumentTypeError(f"will not write over {kind}, {path}; give another name")
    ancestor = os.path.realpath(path)
    while not os.path.exists(ancestor) and ancestor != os.path.dirname(ancestor):
        ancestor = os.path.dirname(ancestor)
    if not (os.path.exists(path) or (os.path.isdir(ancestor) and os.access(ancestor, os.W_OK))):
        raise argparse.ArgumentTypeError(
            f"cannot write {path}: {ancestor} is not a writable directory"
        )
    return path


def _classify_protected_file(path: str, replaces_baseline: bool) -> str | None:
    names = os.path.basename(os.path.realpath(path)), os.path.basename(path)
    if SETTINGS_FILE in names:
        return "satdlint's settings"
    # `--output *.java` would overwrite the first file that the shell puts there.
    if any(map(is_source_file, names)):
        return "a source file"
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith(MODEL_MAGIC):
        return "a model"
    if data.startswith(WORKBOOK_SIGNATURES):
        return "a workbook"
    text = decode_text(data)
    # Search for the keys: a baseline with merge conflict markers is not valid JSON.
    if all(re.search(rf'"{key}"\s*:\s*\[', text) for key in ("debt", "fault_prone")):
        return None if replaces_baseline else "a baseline"
    return "someone's labels" if has_labels(path) else None


def require_existing_paths(paths: Iterable[str]) -> None:
    for path in paths:
        if not os.path.lexists(path):
            raise SatdlintError(f"{path}: no such file or directory")


def add_analysis_options(parser: CommandParser) -> None:
    """Add the options that select the files and configure the models."""
    add = parser.add_argument_group("what counts (also settings in .satdlint.toml)").add_argument
    add("--languages", action="append", metavar="NAME", help=f"{', '.join(LANGUAGES)} (all)")
    add("--ignore", action="append", metavar="RULE", help="report nothing of this rule")
    add("--exclude", action="append", metavar="PATTERN", help="leave out paths, as .gitignore does")
    add(
        "--tags", action="append", metavar="TAG", help="a tag of your own, beside TODO and the rest"
    )
    add("--min-confidence", type=float, metavar="P", help="hide untagged debt below this, 0 to 1")
    add("--ticket-pattern", metavar="REGEX", help="what a ticket looks like")
    add("--release", metavar="VERSION", help="the project's version, for debt that waits for one")
    add("--risk-top", type=float, metavar="PERCENT", help="the share of files to warn on (5)")
    add("--risk-score", metavar="NAME", help="`default`, or `thesis` for naive Bayes alone")
    add("--deep", action=argparse.BooleanOptionalAction, help="ask the encoder where in doubt (on)")
    add("--models", metavar="DIR", help="use the models that DIR holds")
    add("--encoding", metavar="NAME", help="the source files' encoding (detected by default)")
    add("--no-cache", action="store_true", default=None, help="read and write no cache")


def add_ticket_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--check-tickets",
        action="store_true",
        help="ask the trackers that the environment names whether each ticket is fixed",
    )


def add_check_options(parser: CommandParser) -> None:
    add = parser.add_argument
    add("--format", metavar="NAME", help=f"{', '.join(FORMATS)} (text)")
    add("--output", type=validate_output_path, metavar="FILE", help="write the findings there")
    add(
        "--fail-on",
        action="append",
        metavar="WHAT",
        help="exit 1 on `debt`, `high-impact`, `untracked` (no ticket), `overdue`, or a rule",
    )
    add("--baseline", metavar="FILE", help="report only what it does not cover; or `none`")
    add_analysis_options(parser)


def get_settings_overrides(options: argparse.Namespace) -> dict[str, Any]:
    """Return the validated settings among `options`, by field of `Settings`."""
    values = {
        name: value
        for name, value in vars(options).items()
        if name.replace("_", "-") in SETTINGS_BY_KEY and value is not None
    }
    return validate_settings(values, "--")
