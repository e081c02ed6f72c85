"""The formats that CI services display: GitHub annotations, GitLab Code Quality and Checkstyle."""

from collections import Counter
from collections.abc import Iterator
lazy from xml.etree import ElementTree

from satdlint.findings import CheckResult, Finding, format_count
from satdlint.formatters.escaping import escape_control_characters, escape_for_logs
from satdlint.formatters.json_format import dump_json
from satdlint.formatters.messages import FILE_DIRECTIVE_EFFECT, describe_finding
from satdlint.formatters.severity import get_severity
from satdlint.formatters.sorting import get_impact_rank, sort_by_importance
from satdlint.formatters.text import format_concise_line

_MAX_ANNOTATIONS_PER_LEVEL = 10
"""GitHub drops a step's further annotations, so those findings become plain log lines."""


def format_github(result: CheckResult) -> str:
    lines, overflow = [], []
    level_counts: Counter[str] = Counter()
    for finding in sort_by_importance(result):
        level_counts[finding.level] += 1
        if level_counts[finding.level] <= _MAX_ANNOTATIONS_PER_LEVEL:
            lines.append(_format_annotation(finding, finding.level))
        else:
            overflow.append(format_concise_line(result, finding))
    free_count = max(0, _MAX_ANNOTATIONS_PER_LEVEL - level_counts["error"])
    lines += [
        format_workflow_command("error", f"Not checked: {message}", file=path, title="satdlint")
        for path, message in result.errors[:free_count]
    ]
    notices = list(_iter_notices(result))
    # The notice about the overflow needs a slot too.
    has_overflow = bool(overflow or notices[_MAX_ANNOTATIONS_PER_LEVEL:])
    notice_count = _MAX_ANNOTATIONS_PER_LEVEL - has_overflow
    lines += [annotation for annotation, _ in notices[:notice_count]]
    overflow += [log_line for _, log_line in notices[notice_count:]]
    if overflow:
        count = format_count(len(overflow), "more finding")
        notice = f"{count} did not fit as annotations; see the log."
        lines += [format_workflow_command("notice", notice, title="satdlint"), *overflow]
    return "".join(f"{line}\n" for line in lines)


def _iter_notices(result: CheckResult) -> Iterator[tuple[str, str]]:
    """Yield an annotation and a plain log line for each new dismissal and each debt come due."""
    for path, line in result.file_directives:
        message = f"Newly dismissed: `satdlint: ignore-file` {FILE_DIRECTIVE_EFFECT}"
        yield (
            format_workflow_command("notice", message, file=path, line=line, title="satdlint"),
            escape_for_logs(f"{path}:{line}: {message}"),
        )
    dismissed = sorted(result.suppressed_findings if result.is_change else (), key=get_impact_rank)
    findings = [each._replace(message=f"Newly dismissed: {each.message}") for each in dismissed]
    for finding in (*findings, *result.come_due):
        log_line = format_concise_line(result, finding._replace(level="note"))
        yield _format_annotation(finding, "notice"), log_line


def format_workflow_command(name: str, message: str, **properties: object) -> str:
    pairs = ",".join(f"{key}={_escape_property(str(value))}" for key, value in properties.items())
    return f"::{name} {pairs}::{escape_for_logs(message).replace('%', '%25')}"


def _format_annotation(finding: Finding, level: str) -> str:
    location: dict[str, object] = {"file": finding.path, "line": finding.line}
    if finding.line == finding.end_line:
        location |= {"col": finding.column, "endColumn": finding.end_column}
    else:
        location["endLine"] = finding.end_line
    title = f"satdlint {finding.rule}"
    return format_workflow_command(level, describe_finding(finding), **location, title=title)


def _escape_property(value: str) -> str:
    return escape_for_logs(value.translate({code: f"%{code:02X}" for code in b"%\r\n:,"}))


def format_gitlab(result: CheckResult) -> str:
    issues = [
        {
            "description": escape_for_logs(describe_finding(finding)),
            "check_name": finding.rule,
            "fingerprint": finding.fingerprint,
            "severity": get_severity(finding).gitlab,
            "location": {
                "path": finding.path,
                "lines": {"begin": finding.line, "end": finding.end_line},
            },
        }
        for finding in result.findings
    ]
    return dump_json(issues)


def format_checkstyle(result: CheckResult) -> str:
    root = ElementTree.Element("checkstyle", version="10.0")
    file_elements = {
        path: ElementTree.SubElement(root, "file", name=escape_control_characters(path))
        for path in dict.fromkeys([*result.file_risks, *(error.path for error in result.errors)])
    }
    rows = [
        (f.path, f.line, f.column, get_severity(f).checkstyle, describe_finding(f), f.rule)
        for f in result.findings
    ]
    rows += [(p, 1, 1, "error", f"Not checked: {text}", "not-checked") for p, text in result.errors]
    for path, line, column, level, message, rule in rows:
        attributes = {"line": str(line), "column": str(column), "severity": level}
        attributes |= {"message": escape_for_logs(message), "source": f"satdlint.{rule}"}
        ElementTree.SubElement(file_elements[path], "error", attributes)
    ElementTree.indent(root)
    # A character reference for `#` preserves a file name, and starts no command in a CI log.
    body = ElementTree.tostring(root, "us-ascii").decode().replace("##", "#&#35;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'
