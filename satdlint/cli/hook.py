"""`satdlint hook`: checks a commit, a push or files, depending on its environment."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, reduce
lazy from typing import Any

from satdlint.errors import EXIT_OK, SatdlintError
from satdlint.findings import NO_HISTORY_NOTE, CheckResult
from satdlint.formatters import format_result, write_document, write_result
from satdlint.git.changes import (
    Comparison,
    FileChange,
    get_merge_base_comparison,
    get_staged_comparison,
)
from satdlint.pipeline.project import Project, open_project
from satdlint.pipeline.run import check_comparison, check_paths, get_hook_status
lazy from satdlint.cli.hook_batches import record_batch
lazy from satdlint.cli.hook_push import get_framework_push_comparisons, parse_git_push
lazy from satdlint.cli.options import (
    CommandParser,
    add_check_options,
    add_ticket_option,
    get_settings_overrides,
)
lazy from satdlint.formatters.terminal import print_stderr
lazy from satdlint.pipeline.history import drop_repeated_history_note


class _HookOptions:
    """The defaults are those of a hook without flags, which needs no argument parser."""

    files: Sequence[str] = ()
    push = False
    check_tickets = False
    output: str | None = None


def run_command(arguments: Sequence[str]) -> int:
    options, overrides = _HookOptions(), {}
    if any(argument.startswith("-") for argument in arguments):
        parser = CommandParser(
            "hook", "Check a commit, a push or files, as Git or pre-commit asks."
        )
        add = parser.add_argument
        add("files", nargs="*", metavar="FILE", help="report only on these")
        add("--push", action="store_true", help="standard input lists the pushed refs, maybe none")
        add_ticket_option(parser)
        add_check_options(parser)
        parsed = parser.parse_arguments(arguments)
        vars(options).update(vars(parsed))
        overrides = get_settings_overrides(parsed)
    else:
        options.files = arguments
    project = open_project([], overrides, options.check_tickets)
    try:
        result = _check_batch(project, options)
    except SatdlintError as error:
        # A ref range outside a push is a CI step, which must fail if nothing was checked.
        is_ci = "PRE_COMMIT_FROM_REF" in os.environ and "PRE_COMMIT_REMOTE_NAME" not in os.environ
        if is_ci or project.has_gate():
            raise
        print_stderr(f"error: {error}")
        return EXIT_OK
    return get_hook_status(project, result)


def _check_batch(project: Project, options: _HookOptions) -> CheckResult:
    """Check this batch's files. `--output` also includes the run's earlier batches."""
    files, comparisons = _detect_hook_mode(project, options)
    format_name = project.settings.format
    with ExitStack() as stack:

        @cache
        def get_earlier_files() -> list[str]:
            if not (files and project.repo and "PRE_COMMIT" in os.environ):
                return []
            hook_key = (vars(options) | {"files": None}, comparisons)
            return stack.enter_context(record_batch(project.repo, hook_key, files))

        result = _check_files(project, files, comparisons, lambda: not get_earlier_files())
        earlier_files = get_earlier_files() if options.output else []
        if "PRE_COMMIT" in os.environ and (ref := os.environ.get("PRE_COMMIT_REMOTE_BRANCH")):
            note = f"checked only {ref}; `satdlint install pre-push` checks every ref of a push"
            result = result._replace(notes=[*result.notes, note])
        if NO_HISTORY_NOTE in result.notes:
            result = drop_repeated_history_note(project, result)
        is_quiet = result.is_change or not (result.file_risks or result.skip_reasons)
        write_result(result, format_name, options.output, is_quiet)
        if earlier_files:
            total = _check_files(project, [*earlier_files, *files], comparisons, lambda: True)
            write_document(format_result(total, format_name), options.output)
    return result


def _check_files(
    project: Project,
    files: Sequence[str],
    comparisons: Sequence[Comparison] | None,
    is_first_batch: Callable[[], bool],
) -> CheckResult:
    if comparisons is None:
        return check_paths(project, files)
    is_unfiltered = _is_unfiltered(files)
    names = set(map(project.get_relative_path, files))

    def is_reported(change: FileChange) -> bool:
        if is_unfiltered or change.path in names:
            return True
        # The framework passes only files that are on disk: no deleted one, and none that only
        # the pushed branch has.
        is_on_disk = change.new_blob and os.path.lexists(os.path.join(project.root, change.path))
        return not is_on_disk and is_first_batch()

    results = [check_comparison(project, comparison, is_reported) for comparison in comparisons]
    result = reduce(
        _merge_results, results or [CheckResult(project.root, [], {}, [], {}, is_change=True)]
    )
    # Debt comes due in files that no batch receives.
    return result._replace(come_due=()) if result.come_due and not is_first_batch() else result


def _is_unfiltered(files: Sequence[str]) -> bool:
    """Git passes no `files`. From the framework, none means that its filter matched none."""
    return not files and "PRE_COMMIT" not in os.environ


def _detect_hook_mode(
    project: Project, options: _HookOptions
) -> tuple[Sequence[str], list[Comparison] | None]:
    """Return the files to report on and the comparisons, which are None for whole files."""
    files, environment = options.files, os.environ
    start = environment.get("PRE_COMMIT_FROM_REF")
    end = environment.get("PRE_COMMIT_TO_REF") or environment.get("PRE_COMMIT_LOCAL_BRANCH")
    if start and end and "PRE_COMMIT_REMOTE_NAME" not in environment:
        repo = project.require_repository("a range of commits")
        return files, [get_merge_base_comparison(repo, start, end)]
    if end:
        return files, get_framework_push_comparisons(project, start, end)
    is_commit = "GIT_INDEX_FILE" in environment
    may_be_git_push = (options.push or not is_commit) and "PRE_COMMIT" not in environment
    if may_be_git_push and (push := parse_git_push(project, files, options.push)):
        return push
    if is_commit or _is_unfiltered(files) or _is_staged_run(project, files):
        return files, [get_staged_comparison(project.require_repository("a commit hook"))]
    return files, None


def _is_staged_run(project: Project, files: Sequence[str]) -> bool:
    """Distinguish a plain `pre-commit run` from `--all-files` and `--files`, which set no variable.

    It passes only files that have staged changes, and stashes their unstaged ones.
    """
    repo = project.repo
    if repo is None or "PRE_COMMIT" not in os.environ:
        return False

    def list_changed_paths(*arguments: str) -> set[str]:
        listing = repo.run_git("diff", "--name-only", "-z", *arguments, "--")
        return set(os.fsdecode(listing).split("\0"))

    names = set(map(project.get_relative_path, files))
    staged_names = list_changed_paths("--cached")
    for merged_commit in get_staged_comparison(repo).bases[1:]:
        staged_names |= list_changed_paths("--cached", merged_commit)
    return names <= staged_names and names.isdisjoint(list_changed_paths())


def _merge_results(first: CheckResult, second: CheckResult) -> CheckResult:
    """Merge the results of two refs of a push, deduplicating findings by fingerprint."""

    def merge_field(left: Any, right: Any) -> Any:
        if isinstance(left, str | bool):
            return left or right
        if isinstance(left, int):
            return left + right
        if isinstance(left, Mapping):
            return {**left, **right}
        return list({getattr(item, "fingerprint", item): item for item in (*left, *right)}.values())

    return CheckResult._make(map(merge_field, first, second, strict=True))
