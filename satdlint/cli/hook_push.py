"""Determines which commits a push hook checks."""

import os
import re
import select
import sys
from collections.abc import Sequence

from satdlint.errors import SatdlintError
from satdlint.git.bases import RefUpdate, is_unpushed, iter_push_comparisons, parse_ref_updates
from satdlint.git.changes import Comparison, require_commit
from satdlint.pipeline.project import Project
from satdlint.syntax import is_source_file
lazy from satdlint.cli.install import find_lefthook_jobs

_NO_REFS_MESSAGE = "cannot tell which commits are pushed"


def get_framework_push_comparisons(
    project: Project, start: str | None, end: str
) -> list[Comparison]:
    """Compare the one ref that pre-commit or prek passes. `start` is None on a first push."""
    repo = project.require_repository("a push hook")
    ref = os.environ.get("PRE_COMMIT_REMOTE_BRANCH", "")
    update = RefUpdate(ref, require_commit(repo, end), start and require_commit(repo, start))
    return list(iter_push_comparisons(repo, os.environ.get("PRE_COMMIT_REMOTE_NAME"), [update]))


def parse_git_push(
    project: Project, arguments: Sequence[str], has_push_flag: bool
) -> tuple[Sequence[str], list[Comparison]] | None:
    """Return the source files in `arguments` and the pushed ranges; None outside a push."""
    # Git passes the remote's name and URL.
    has_remote = len(arguments) == 2 and not (
        is_source_file(arguments[0]) or os.path.isfile(arguments[0])
    )
    remote, files = (arguments[0], []) if has_remote else (None, arguments)
    is_under_git = "GIT_PREFIX" in os.environ
    # With file names and no sign of a push, standard input may belong to a shell loop.
    is_expected = has_push_flag or is_under_git
    updates = parse_ref_updates(_read_stdin(is_expected)) if is_expected or not files else []
    if not (updates or has_push_flag or (is_under_git and not files)):
        return None
    repo = project.require_repository("a push hook")
    # No refs: either the remote is up to date, or the hook runner did not forward them.
    if not updates and _is_lefthook_stdin_disabled(repo.root):
        raise SatdlintError(f"{_NO_REFS_MESSAGE}; give lefthook's pre-push job `use_stdin: true`")
    head = None if updates or has_push_flag else project.resolve_head()
    if head and is_unpushed(repo, head):
        raise SatdlintError(
            f"{_NO_REFS_MESSAGE}, since standard input lists none; in a pre-push hook, pass "
            "Git's list on to `satdlint hook --push`"
        )
    # Any other argument, such as half of a URL with a space, would filter every finding out.
    return list(filter(is_source_file, files)), list(iter_push_comparisons(repo, remote, updates))


def _read_stdin(may_block: bool) -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    # Outside a hook, the input may be a pipe that is never written or closed.
    if not may_block and (os.name == "nt" or not select.select([sys.stdin], [], [], 0)[0]):
        return ""
    return os.fsdecode(sys.stdin.buffer.read())


def _is_lefthook_stdin_disabled(root: str) -> bool:
    jobs = find_lefthook_jobs(root, "pre-push")
    return bool(jobs) and not any(re.search(r"use_stdin\W+true", job) for job in jobs)
