"""Formats a check's result, and writes it to standard output or a file."""

import sys

from satdlint.findings import CheckResult
lazy from satdlint.atomic_write import write_file_atomically
lazy from satdlint.formatters.ci_reports import format_checkstyle, format_github, format_gitlab
lazy from satdlint.formatters.json_format import format_json
lazy from satdlint.formatters.markdown import format_markdown
lazy from satdlint.formatters.messages import format_file_error, format_gate_help, format_summary
lazy from satdlint.formatters.sarif import format_sarif
lazy from satdlint.formatters.terminal import (
    StyleFunction,
    apply_no_style,
    get_style_function,
    print_stderr,
    set_utf8_encoding,
    write_stdout,
)
lazy from satdlint.formatters.text import format_concise, format_text

HUMAN_READABLE_FORMATS = ("text", "concise")


def format_result(result: CheckResult, format_name: str, style: StyleFunction | None = None) -> str:
    if format_name in HUMAN_READABLE_FORMATS:
        return (format_text if format_name == "text" else format_concise)(
            result, style or apply_no_style
        )
    if format_name == "json":
        return format_json(result)
    # Building this table resolves the lazy imports, so the common formats come first.
    formatters = {
        "github": format_github,
        "gitlab": format_gitlab,
        "checkstyle": format_checkstyle,
        "sarif": format_sarif,
        "markdown": format_markdown,
    }
    return formatters[format_name](result)


def write_result(
    result: CheckResult, format_name: str, output_path: str | None, quiet: bool = False
) -> None:
    """With `quiet`, omit the summary if `result` has no finding, removed debt or debt come due."""
    summary = []
    if not quiet or result.findings or result.removed_debts or result.come_due:
        summary = [format_summary(result)]
        if result.fired_gates:
            summary.append(format_gate_help(result))
    if format_name in HUMAN_READABLE_FORMATS and output_path is None:
        if result.findings or result.come_due:
            write_stdout(format_result(result, format_name, get_style_function(sys.stdout)))
        print_errors_and_notes(result)
        for line in summary:
            write_stdout(f"satdlint: {line}\n")
    else:
        write_document(format_result(result, format_name), output_path)
        print_errors_and_notes(result)
        for line in summary:  # Standard output must hold nothing but the document.
            print_stderr(line)


def print_errors_and_notes(result: CheckResult) -> None:
    for error in result.errors:
        print_stderr(f"error: {format_file_error(result, error)}")
    for note in result.notes:
        print_stderr(f"note: {note}")


def write_document(text: str, output_path: str | None) -> None:
    """Write `text` as UTF-8 to `output_path`, or to standard output if that is None."""
    if output_path is None:
        set_utf8_encoding(sys.stdout)
        write_stdout(text)
    else:
        write_file_atomically(output_path, text.encode())
