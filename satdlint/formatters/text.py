"""The human-readable formats: annotated source, and one line per finding."""

from collections.abc import Iterator

from satdlint.findings import CheckResult, Debt, ExcerptLine, Finding, format_count, normalize_text
from satdlint.formatters import messages
from satdlint.formatters.escaping import escape_for_logs
from satdlint.formatters.terminal import StyleFunction, apply_no_style, get_display_width

_GUTTER_STYLE = "bold blue"
_LEVEL_STYLES = {"warning": "bold yellow", "error": "bold red", "note": "bold green"}
_MAX_COME_DUE_ENTRIES = 20


def format_text(result: CheckResult, style: StyleFunction) -> str:
    blocks = ("\n".join(_iter_block_lines(result, finding, style)) for finding in result.findings)
    come_due = ["\n".join(_iter_come_due_lines(result, style))] if result.come_due else []
    return "".join(f"{block}\n\n" for block in (*blocks, *come_due))


def _iter_come_due_lines(result: CheckResult, style: StyleFunction) -> Iterator[str]:
    heading = f": this change meets the condition of {format_count(len(result.come_due), 'debt')}"
    yield style("note[come-due]", _LEVEL_STYLES["note"]) + style(heading, "bold")
    arrow, bullet = style("-->", _GUTTER_STYLE), style("=", _GUTTER_STYLE)
    for debt in result.come_due[:_MAX_COME_DUE_ENTRIES]:
        text = escape_for_logs(messages.truncate_text(debt.text))
        yield f" {arrow} {_format_location(result, debt)}: {text}"
        if debt.condition:
            yield f"     {bullet} {escape_for_logs(debt.condition.evidence)}"
    if omitted_count := len(result.come_due[_MAX_COME_DUE_ENTRIES:]):
        yield f" and {omitted_count:,} more; `satdlint report` lists them first"


def format_concise(result: CheckResult, style: StyleFunction) -> str:
    findings = [*result.findings, *(debt._replace(level="note") for debt in result.come_due)]
    return "".join(f"{format_concise_line(result, finding, style)}\n" for finding in findings)


def format_concise_line(
    result: CheckResult, finding: Finding, style: StyleFunction = apply_no_style
) -> str:
    description = escape_for_logs(messages.describe_with_impact(finding))
    return f"{_format_location(result, finding)}: {_format_label(finding, style)} {description}"


def _format_location(result: CheckResult, finding: Finding) -> str:
    path = messages.get_display_path(result.root, finding.path)
    return escape_for_logs(f"{path}:{finding.line}:{finding.column}")


def _format_label(finding: Finding, style: StyleFunction) -> str:
    return style(f"{finding.level}[{finding.rule}]", _LEVEL_STYLES[finding.level])


def _iter_block_lines(result: CheckResult, finding: Finding, style: StyleFunction) -> Iterator[str]:
    excerpt, level_style = finding.excerpt, _LEVEL_STYLES[finding.level]
    removed = () if isinstance(finding, Debt) else finding.removed_lines
    margin = " " * len(str(max((line.line_number for line in (*removed, *excerpt)), default=1)))
    bar, bullet = (f"{margin} {style(character, _GUTTER_STYLE)}" for character in "|=")
    symbol = f" in {escape_for_logs(finding.symbol)}" if finding.symbol else ""
    yield _format_label(finding, style) + style(f": {escape_for_logs(finding.message)}", "bold")
    yield f"{margin}{style('-->', _GUTTER_STYLE)} {_format_location(result, finding)}{symbol}"
    if excerpt or removed:
        yield bar
    texts = [line.text for line in (*removed, *excerpt) if line.text]
    indent = min((len(text) - len(text.lstrip(" \t")) for text in texts), default=0)
    separator = "+" if removed else "|"
    for line in removed:
        text, _ = _highlight_line(line, indent, level_style, style)
        number = style(f"{line.line_number:>{len(margin)}}", _GUTTER_STYLE)
        yield f"{number} {style(f'- {text}', 'red')}"
    for index, line in enumerate(excerpt):
        if index and line.line_number > excerpt[index - 1].line_number + 1:
            yield style("...", _GUTTER_STYLE)
        text, carets = _highlight_line(line, indent, level_style, style)
        gutter = style(f"{line.line_number:>{len(margin)}} {separator}", _GUTTER_STYLE)
        yield f"{gutter} {text}".rstrip()
        if carets:
            yield f"{bar} {style(carets, level_style)}"
    if isinstance(finding, Debt):
        impact = _format_impact(finding, style)
        yield f"{bullet} {impact}, {escape_for_logs(_format_debt_details(finding))}"
        condition = finding.condition
        if condition and (condition.status != "unknown" or condition.is_binding):
            yield f"{bullet} {escape_for_logs(messages.describe_condition(condition))}"
        return
    if finding.rewrites_fix:
        for sentence in messages.format_risk_advice(finding):
            yield f"{bullet} {escape_for_logs(sentence)}"
        return
    if excerpt:
        yield f"{bullet} the riskiest lines of this change: review and test them"
    if finding.fixes:
        yield f"{bullet} {messages.format_fixes_heading(finding.fixes)}:"
    for fix in finding.fixes:
        yield f"{margin}     {escape_for_logs(fix.label)}"


def _highlight_line(
    line: ExcerptLine, indent: int, style_name: str, style: StyleFunction
) -> tuple[str, str]:
    """Return the text of `line` from offset `indent`, and the carets that underline its spans."""

    def escape_prefix(end: int) -> str:
        # Escape from the start of the line, since a CI command may cross a span's boundary.
        return escape_for_logs(line.text[indent:end].replace("\t", "    "))

    escaped = escape_prefix(len(line.text))
    text, carets, offset = "", "", 0
    for span_start, span_end in line.highlight_spans:
        start, end = max(offset, len(escape_prefix(span_start))), len(escape_prefix(span_end))
        if end > start:
            gap, span = escaped[offset:start], escaped[start:end]
            text += gap + style(span, style_name)
            carets += " " * get_display_width(gap) + "^" * get_display_width(span)
            offset = end
    return text + escaped[offset:], carets


def _format_impact(debt: Debt, style: StyleFunction) -> str:
    """Quote the consequence only if the excerpt does not already show it."""
    label = f"{debt.impact} impact"
    label = style(label, "bold") if debt.impact == "high" else label
    shown_text = " ".join(line.text for line in debt.excerpt)
    if debt.consequence and normalize_text(debt.consequence) not in normalize_text(shown_text):
        return f'{label} ("{escape_for_logs(debt.consequence)}")'
    return label


def _format_debt_details(debt: Debt) -> str:
    details = {
        "confidence": f"{messages.to_percent(debt.confidence)}%",
        "ticket": debt.ticket,
        "due": debt.due_date,
        "due in release": debt.milestone,
    }
    return ", ".join(f"{label} {value}" for label, value in details.items() if value)
