"""`satdlint action`: the GitHub Action's step. Its inputs are environment variables."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
lazy from typing import Any

from satdlint.atomic_write import write_file_atomically
from satdlint.cli.options import CommandParser, validate_output_path
from satdlint.config import validate_settings
from satdlint.errors import SatdlintError
from satdlint.findings import NO_HISTORY_NOTE, CheckResult
from satdlint.formatters import write_result
from satdlint.formatters.ci_reports import format_workflow_command
from satdlint.formatters.markdown import format_markdown
from satdlint.formatters.sarif import format_sarif
from satdlint.formatters.terminal import set_utf8_encoding
from satdlint.git import bases
from satdlint.git.changes import Comparison
from satdlint.pipeline.project import Project, open_project
from satdlint.pipeline.review import add_review_details
from satdlint.pipeline.run import check_comparison, check_paths, get_exit_status
from satdlint.pipeline.sources import read_required_file

_LIST_INPUTS = ("fail-on", "ignore", "exclude", "languages")
_STRING_INPUTS = ("baseline", "models", "release")
_EVENTS_WITH_OWN_REF = ("pull_request", "pull_request_review", "merge_group")
"""The SARIF upload of these events replaces no branch's alerts."""


def run_command(arguments: Sequence[str]) -> int:
    parser = CommandParser("action", "Check the change of a GitHub event. action.yml runs this.")
    parser.parse_arguments(arguments)
    set_utf8_encoding(sys.stdout)
    set_utf8_encoding(sys.stderr)
    _trust_checkout()
    try:
        return _run_check()
    except SatdlintError as error:
        print(format_workflow_command("error", str(error), title="satdlint"))
        raise


def _run_check() -> int:
    checks_tickets = _get_input("check-tickets").lower() or "false"
    if checks_tickets not in ("true", "false"):
        raise SatdlintError(f"input check-tickets: expected true or false, not {checks_tickets!r}")
    if checks_tickets == "true" and not os.environ.get("GITHUB_TOKEN"):
        os.environ["GITHUB_TOKEN"] = _get_input("github-token")
    project = open_project([], _parse_settings_inputs(), checks_tickets == "true")
    if (comparison := _resolve_comparison(project)) is None:
        result = check_paths(project, [project.root])
    else:
        result = check_comparison(project, comparison)
    write_result(result, "github", None)
    if NO_HISTORY_NOTE in result.notes:
        print(format_workflow_command("notice", _describe_checkout_fix(project), title="satdlint"))
    summary = format_markdown(add_review_details(result, project, comparison))
    _append_to_runner_file("GITHUB_STEP_SUMMARY", summary)
    _append_to_runner_file("GITHUB_OUTPUT", _format_outputs(result))
    # Validated last, so that an invalid path costs no annotation or summary.
    if sarif_file := _get_output_path("sarif"):
        write_file_atomically(sarif_file, format_sarif(_get_sarif_result(project, result)).encode())
    return get_exit_status(result)


def _describe_checkout_fix(project: Project) -> str:
    """The action does not fetch the history itself: that can take minutes in a large project."""
    is_shallow = project.repo and project.repo.is_shallow()
    inputs = "`fetch-depth: 0`" if is_shallow else "no `filter` or `sparse-checkout`"
    return (
        f"Fault warnings were skipped, as the checkout lacks the history. Give actions/checkout "
        f"{inputs}, or ignore the rule `fault-prone`."
    )


def _trust_checkout() -> None:
    """In a container job the checkout belongs to another user, and Git would refuse it."""
    cwd = Path.cwd()
    workspace_root = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or cwd)
    for directory in (cwd, *cwd.parents):
        if directory.is_relative_to(workspace_root):
            index = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
            os.environ[f"GIT_CONFIG_KEY_{index}"] = "safe.directory"
            os.environ[f"GIT_CONFIG_VALUE_{index}"] = directory.as_posix()
            os.environ["GIT_CONFIG_COUNT"] = str(index + 1)


def _get_sarif_result(project: Project, result: CheckResult) -> CheckResult:
    """On a branch, check the whole tree: GitHub closes the alerts that an upload omits."""
    is_branch = os.environ.get("GITHUB_EVENT_NAME") not in _EVENTS_WITH_OWN_REF
    return check_paths(project, [project.root]) if result.is_change and is_branch else result


def _get_input(name: str) -> str:
    return os.environ.get(f"SATDLINT_{name.upper().replace('-', '_')}", "").strip()


def _get_output_path(name: str) -> str:
    try:
        return _get_input(name) and validate_output_path(_get_input(name))
    except argparse.ArgumentTypeError as error:
        raise SatdlintError(f"input {name}: {error}") from error


def _parse_settings_inputs() -> dict[str, Any]:
    values: dict[str, object] = {
        name: _get_input(name) for name in filter(_get_input, _STRING_INPUTS)
    }
    for name in filter(_get_input, _LIST_INPUTS):
        values[name] = [line.strip() for line in _get_input(name).splitlines() if line.strip()]
    if confidence := _get_input("min-confidence"):
        try:
            values["min-confidence"] = float(confidence)
        except ValueError:
            values["min-confidence"] = confidence  # `validate_settings` reports the error.
    if deep := _get_input("deep"):
        values["deep"] = {"true": True, "false": False}.get(deep.lower(), deep)
    return validate_settings(values, "input ") | {"format": "github"}


def _resolve_comparison(project: Project) -> Comparison | None:
    repo = project.require_repository("the action, which runs after actions/checkout,")
    if base := _get_input("base"):
        return None if base == "none" else bases.get_reference_comparison(repo, base)
    name, path = os.environ.get("GITHUB_EVENT_NAME"), os.environ.get("GITHUB_EVENT_PATH")
    if not name or not path:
        raise SatdlintError("no GitHub event is set; outside GitHub Actions, use `check --since`")
    try:
        return bases.get_event_comparison(repo, name, json.loads(read_required_file(path, path)))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise SatdlintError(f"{path} is not a valid {name} event ({error!r})") from error


def _format_outputs(result: CheckResult) -> str:
    counts = {
        "findings": len(result.findings),
        "added": len(result.debts),
        "paid-off": len(result.removed_debts),
        "fault-prone": len(result.risk_warnings),
        "failing": sum(finding.level == "error" for finding in result.findings),
    }
    return "".join(f"{name}={count}\n" for name, count in counts.items())


def _append_to_runner_file(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", newline="\n") as file:
            file.write(text)
