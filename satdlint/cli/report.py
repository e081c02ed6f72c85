"""`satdlint report`."""

import os
from collections.abc import Sequence

from satdlint.cli.options import (
    CommandParser,
    add_analysis_options,
    add_ticket_option,
    get_settings_overrides,
    require_existing_paths,
    validate_output_path,
)
from satdlint.formatters import print_errors_and_notes, write_document
from satdlint.formatters.messages import format_summary
from satdlint.formatters.terminal import print_stderr
from satdlint.pipeline.project import open_project
from satdlint.pipeline.run import get_exit_status
from satdlint.report import export, page, plan
from satdlint.report.inventory import build_inventory

_RENDERERS = {
    "html": page.render_page,
    "markdown": plan.render_plan,
    "json": export.format_json,
    "csv": export.format_csv,
}


def run_command(arguments: Sequence[str]) -> int:
    parser = CommandParser(
        "report", "Write a page on a project's debt and risk, a plan, or the data."
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files and folders (.)")
    add(
        "--output",
        type=validate_output_path,
        metavar="FILE",
        help="the file to write (standard output)",
    )
    add(
        "--format",
        dest="format_name",
        type=str.lower,
        choices=_RENDERERS,
        metavar="NAME",
        help="html, markdown, json or csv (by the file's extension, or else html)",
    )
    add_ticket_option(parser)
    add_analysis_options(parser)
    options = parser.parse_arguments(arguments)
    if options.output is None and options.format_name in (None, "html"):
        parser.error("the page needs a file, such as --output debt.html")
    require_existing_paths(options.paths)
    extension = os.path.splitext(options.output or "")[1][1:].lower()
    format_name = options.format_name or ("markdown" if extension == "md" else extension)
    render = _RENDERERS.get(format_name, page.render_page)
    flags = get_settings_overrides(options) | {"fail_on": ()}
    project = open_project(options.paths, flags, options.check_tickets)
    # A partial clone would otherwise fetch its history, one file at a time.
    os.environ["GIT_ALLOW_PROTOCOL"] = "none"

    result, inventory = build_inventory(project, options.paths or ["."])
    write_document(render(inventory), options.output)
    print_errors_and_notes(result._replace(notes=[*result.notes, *inventory.notes]))
    summary = format_summary(result._replace(is_risk_without_history=False))
    print_stderr(f"wrote {options.output}: {summary}" if options.output else summary)
    return get_exit_status(result)
