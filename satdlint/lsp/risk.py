"""The `fault-prone` findings of an open file: its rank, and an edit that rewrites a fix.

The first ranking reads the whole Git history, so it runs in a subprocess. The file's fixes are then
loaded in a thread, and each edit is checked against them in memory.
"""

import asyncio
import json
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import Any, NamedTuple

from satdlint.errors import SatdlintError
from satdlint.findings import FAULT_PRONE, RiskWarning
from satdlint.formatters.escaping import escape_control_characters
from satdlint.git.changes import get_staged_comparison
from satdlint.lsp.session import BufferResult
from satdlint.pipeline.fix_warnings import FixChecker
from satdlint.pipeline.history import load_project_history
from satdlint.pipeline.project import open_project
from satdlint.pipeline.worktree import diff_worktree
from satdlint.risk.fix_rewrites import FileEdit, RewriteFinder
from satdlint.risk.warnings import is_main_code
from satdlint.syntax import PATHSPECS
from satdlint.syntax.document import Document, UnreadableFileError

_MAX_OTHER_EDITS = 200


class FileFixes(NamedTuple):
    """What is needed to check a file's edits against its fixes, without calling Git."""

    checker: FixChecker
    base_document: Document
    other_edits: Sequence[FileEdit]
    """The other files that are edited on disk, to which code may have moved."""

    def check_document(self, document: Document) -> RiskWarning | None:
        if document.text == self.base_document.text:
            return None
        edit = FileEdit(self.base_document, document)
        return self.checker.check_edit(edit, RewriteFinder([edit, *self.other_edits]))


def load_file_fixes(file: str, flags: Mapping[str, Any]) -> FileFixes | None:
    """Return None if `file` has no recent fix, or on an error, which the server reports itself."""
    with suppress(SatdlintError):
        project = open_project([file], flags)
        path = project.get_relative_path(file)
        if not (project.repo and is_main_code(path)) or project.settings.risk_score == "thesis":
            return None
        base, *merged = get_staged_comparison(project.repo).bases or (None,)
        if merged or not base or not (history := load_project_history(project, base)):
            return None
        all_changes = diff_worktree(project, base, PATHSPECS)
        changes = [change for change in all_changes if is_main_code(change.path)]
        old_path = next((change.old_path for change in changes if change.path == path), path)
        if not history.select_recent_fix_ids(old_path):
            return None
        other_edits = []
        for change in [change for change in changes if change.path != path][:_MAX_OTHER_EDITS]:
            with suppress(UnreadableFileError):
                other_edits += [FileEdit(*pair) for pair in project.read_document_pairs([change])]
        checker = FixChecker(project, base, history, [old_path], all_changes)
        checker.preload_inputs()
        [content] = project.read_blobs([f"{base}:{old_path}"])
        return FileFixes(checker, project.decode_blob(old_path, content), other_edits)
    return None


def is_risk_enabled(result: BufferResult) -> bool:
    path = result.document.path
    is_enabled = not result.skip_reason and result.project.analyzer.is_risk_enabled(path)
    return is_enabled and result.document.language.supports_risk(path)


async def fetch_risk_message(file: str, arguments: Sequence[str]) -> str | None:
    """Return None if `file` has no warning or the check fails; the server reports errors."""
    output = await run_satdlint("check", "--format=json", *arguments, "--", file)
    findings = json.loads(output)["findings"] if output else []
    return next((each["message"] for each in findings if each["rule"] == FAULT_PRONE), None)


def build_risk_warnings(
    message: str | None, fixes: FileFixes | None, result: BufferResult
) -> list[RiskWarning]:
    """Return the warning for a rewritten fix, and that for `message` at the type declaration."""
    document = result.document
    if not (message or fixes) or not is_risk_enabled(result):
        return []
    warnings = [warning] if fixes and (warning := fixes.check_document(document)) else []
    if message and not document.suppressions.suppresses_file:
        line, column, name = document.type_declaration
        location = (line, column, line, column + len(name))
        warnings.append(RiskWarning(document.path, *location, name or None, message, 0, (), ""))
    return warnings


def describe_removed_lines(warning: RiskWarning) -> str:
    lines = (
        f"- {escape_control_characters(line.text.expandtabs(4))}" for line in warning.removed_lines
    )
    return "\n".join([escape_control_characters(warning.message), *lines])


async def run_satdlint(*arguments: str) -> str:
    # -P keeps the working directory, the user's repository, off the import path.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "satdlint", *arguments),
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=DEVNULL,
        env={**os.environ, "NO_COLOR": "1", "PYTHONIOENCODING": "utf-8"},
    )
    try:
        output, _ = await process.communicate()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
        raise
    return output.decode()
