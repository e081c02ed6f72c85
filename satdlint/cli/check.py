"""`satdlint check`."""

import argparse
import os
import sys
from collections.abc import Sequence
from functools import partial

from satdlint.atomic_write import write_file_atomically
from satdlint.cli.options import (
    CommandParser,
    add_check_options,
    add_ticket_option,
    get_settings_overrides,
    require_existing_paths,
    validate_output_path,
)
from satdlint.errors import SatdlintError
from satdlint.findings import CheckResult, format_count
from satdlint.formatters import write_result
from satdlint.formatters.terminal import print_stderr
from satdlint.git import changes
from satdlint.pipeline.project import Project, find_existing_parent, open_project
from satdlint.pipeline.run import (
    build_baseline,
    check_comparison,
    check_paths,
    get_exit_status,
    load_baseline,
)
from satdlint.pipeline.sources import is_under_path
from satdlint.policy.apply import apply_policy
from satdlint.syntax.document import MAX_FILE_BYTES
lazy from satdlint.git.worktree import get_worktree_comparison
lazy from satdlint.pipeline.check_tree import check_tree
lazy from satdlint.pipeline.worktree import describe_uncommitted_edits
lazy from satdlint.policy.baseline import Baseline


def run_command(arguments: Sequence[str]) -> int:
    parser = CommandParser("check", "Report admitted debt and fault-prone files.")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders (.)")
    add_mode = parser.add_mutually_exclusive_group().add_argument
    add_mode("--staged", action="store_true", help="only what the index adds")
    add_mode("--since", metavar="REF", help="only what HEAD adds to its merge base with REF")
    validate_baseline_path = partial(validate_output_path, replaces_baseline=True)
    add_mode(
        "--write-baseline",
        type=validate_baseline_path,
        metavar="FILE",
        help="accept all findings, in FILE",
    )
    add_mode("--stdin-filename", metavar="PATH", help="check standard input as that file")
    parser.add_argument(
        "--worktree",
        action="store_true",
        help="only what the files on disk add to HEAD, or to the merge base of --since",
    )
    add_ticket_option(parser)
    add_check_options(parser)
    options = parser.parse_arguments(arguments)
    if options.worktree and (options.staged or options.write_baseline or options.stdin_filename):
        parser.error("--worktree combines with --since, and with no other mode")
    outputs = [os.path.realpath(path) for path in (options.output, options.write_baseline) if path]
    if len(set(outputs)) < len(outputs):
        parser.error("--output and --write-baseline name the same file")
    stdin_path = options.stdin_filename
    project_paths = options.paths if stdin_path is None else [find_existing_parent(stdin_path)]
    project = open_project(project_paths, get_settings_overrides(options), options.check_tickets)
    if stdin_path is not None:
        result = _check_stdin(project, stdin_path, options.paths)
    elif options.staged or options.worktree or options.since is not None:
        result = _check_change(project, options)
    elif options.write_baseline is not None:
        result = _write_baseline(project, options.paths or ["."], options.write_baseline)
    else:
        result = check_paths(project, options.paths or ["."])
    write_result(result, project.settings.format, options.output, quiet=options.staged)
    return get_exit_status(result)


def _check_stdin(project: Project, file: str, paths: Sequence[str]) -> CheckResult:
    relative_path = project.get_relative_path(file)
    # Editor plug-ins often pass `-`, which other linters require.
    if any(path != "-" and project.get_relative_path(path) != relative_path for path in paths):
        raise SatdlintError("--stdin-filename checks standard input alone; name no other path")
    if not os.path.basename(file) or os.path.isdir(file):
        raise SatdlintError(f"--stdin-filename needs a file name, not {file!r}")
    if sys.stdin is None:
        raise SatdlintError("standard input is closed; pipe the file's text in")
    contents = {relative_path: sys.stdin.buffer.read(MAX_FILE_BYTES + 1)}
    return check_paths(project._replace(unsaved_contents=contents), [file])


def _get_comparison(project: Project, options: argparse.Namespace) -> changes.Comparison:
    if options.staged:
        return changes.get_staged_comparison(project.require_repository("--staged"))
    if options.worktree:
        return get_worktree_comparison(project.require_repository("--worktree"), options.since)
    return changes.get_merge_base_comparison(project.require_repository("--since"), options.since)


def _check_change(project: Project, options: argparse.Namespace) -> CheckResult:
    comparison = _get_comparison(project, options)
    requested_paths = {project.get_relative_path(path): path for path in options.paths}
    matched_paths = set()

    def is_reported(change: changes.FileChange) -> bool:
        matches = {name for name in requested_paths if is_under_path(change.path, name)}
        matched_paths.update(matches)
        return bool(matches) or not requested_paths

    def is_requested(path: str) -> bool:
        return any(is_under_path(path, name) for name in requested_paths or ["."])

    result = check_comparison(project, comparison, is_reported)
    result = result._replace(come_due=[d for d in result.come_due if is_requested(d.path)])
    if not (options.staged or options.worktree):
        notes = describe_uncommitted_edits(project, is_requested)
        result = result._replace(notes=[*result.notes, *notes])
    require_existing_paths(
        path for name, path in requested_paths.items() if name not in matched_paths
    )
    return result


def _write_baseline(project: Project, paths: Sequence[str], file: str) -> CheckResult:
    previous = load_baseline(file if os.path.isfile(file) and os.path.getsize(file) else None)
    result, _ = check_tree(project, paths)
    if project.models.errors:
        # Keep the file: the baseline would lose the findings of the model that failed to load.
        return apply_policy(result, project, None)
    baseline = build_baseline(result, project, previous or Baseline(), paths)
    text = baseline.to_json()
    write_file_atomically(file, text.encode())
    entry_count = len(baseline.debt_entries) + len(baseline.fault_prone_paths)
    print_stderr(f"wrote {format_count(entry_count, 'finding')} to {file}")
    # Apply the serialized baseline, so that the result equals that of later runs.
    return apply_policy(result, project, Baseline.from_json(text, file))
