"""Starts a commit's Git processes, so that they run while the other modules are imported."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from satdlint.conditions import BUILD_FILE_SUFFIXES
from satdlint.errors import SatdlintError
from satdlint.git.changes import build_diff_command
from satdlint.git.files import ATTRIBUTES_COMMAND, LOCATION_COMMAND
from satdlint.git.repository import (
    OBJECT_COMMAND,
    Repository,
    prestart_git,
    stop_prestarted_git,
)
from satdlint.syntax import PATHSPECS
lazy from satdlint.git.commits import COMMIT_DIFF_COMMAND

CHANGE_PATHSPECS = (*PATHSPECS, *(f"*{suffix.lstrip('/')}" for suffix in BUILD_FILE_SUFFIXES))
"""The source and build files."""


@contextmanager
def prefetch_staged_change() -> Iterator[None]:
    """The block checks the staged change. Processes that it does not use are stopped on exit."""
    try:
        # The check repeats a failed command, and reports its error.
        with suppress(OSError, SatdlintError):
            _prestart_commands(os.path.realpath(os.curdir))  # Git runs a hook in the root.
        yield
    finally:
        stop_prestarted_git()


def _prestart_commands(root: str) -> None:
    prestart_git(root, OBJECT_COMMAND)
    prestart_git(root, LOCATION_COMMAND)
    if head := Repository(root, "").resolve_commit("HEAD"):
        prestart_git(root, build_diff_command(head, None, CHANGE_PATHSPECS))
    prestart_git(root, ATTRIBUTES_COMMAND)
    prestart_git(root, COMMIT_DIFF_COMMAND)
