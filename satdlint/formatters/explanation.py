"""The output of `satdlint explain`, which the language server also shows on hover."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from satdlint.detection.debt_builder import iter_code_inputs
from satdlint.detection.debt_span import SegmentExplanation
from satdlint.detection.impact.inputs import ImpactInput, build_comment_input
from satdlint.detection.impact.model import ACTIONABLE_OUTPUT, DEBT_OUTPUT, HIGH_OUTPUT, ImpactModel
from satdlint.errors import SatdlintError
from satdlint.findings import MIN_GATE_CONFIDENCE, CochangedTest, Debt, FixCommit
from satdlint.formatters.escaping import escape_for_logs
from satdlint.formatters.messages import (
    format_cochanged_test,
    to_percent,
    truncate_text,
)
from satdlint.formatters.terminal import StyleFunction
from satdlint.pipeline.project import Project
from satdlint.risk.warnings import MAX_REPORTED_FIXES, RiskAssessment, describe_risk
from satdlint.syntax.document import Document

_MAX_PHRASES = 10
_MAX_WORDS = 5
_MAX_METHODS = 5
_MAX_BAR_WIDTH = 20


def explain_line(
    project: Project, display_path: str, document: Document, line: int, style: StyleFunction
) -> Iterator[str]:
    """Yield the explanation of each comment and each debt in code on `line` of `document`."""
    detector, source = project.analyzer.get_detector(document.path), document.source
    if detector is None:
        raise SatdlintError(": ".join(project.models.errors[0]))

    def covers_line(start: int, end: int) -> bool:
        return source.get_position(start)[0] <= line <= source.get_position(max(start, end - 1))[0]

    def format_heading(position: tuple[int, int], rule: str | None, is_suppressed: bool) -> str:
        location = escape_for_logs(f"{display_path}:{position[0]}:{position[1]}")
        outcome = f"flagged as {rule}" if rule else "not flagged"
        outcome += ", and dismissed" if is_suppressed else ""
        return f"{location}: {style(outcome, 'bold yellow' if rule else 'bold')}"

    comments = [c for c in document.comments if covers_line(c.start, c.start + len(c.text))]
    debts = project.analyzer.find_debts(document)
    model = project.models.impact_model
    code_inputs = [pair for pair in iter_code_inputs(document) if covers_line(*pair[0][:2])]
    if not (comments or code_inputs):
        raise SatdlintError(
            f"{display_path} has no comment on line {line}; omit the line to see the file's risk"
        )
    for code, item in code_inputs:
        debt = next((d for d in debts if d.offset == code.start and d.source == "code"), None)
        position = source.get_position(code.start)
        yield format_heading(position, debt and debt.rule, bool(debt and debt.is_suppressed))
        yield _quote_text(debt.text if debt else code.reason or code.construct)
        if debt:
            yield f"  {escape_for_logs(debt.message)}."
        if model:
            yield from _explain_code_confidence(model, item, debt, style)
            yield from _explain_impact(model, item, debt, style) if debt else ()
        yield ""
    for comment in comments:
        segments = detector.explain_comment(comment)
        spans = [(segment.start, segment.end) for segment in segments if segment.is_flagged]
        flags = document.suppressions.get_suppression_flags(comment, spans)
        suppressed_spans = {span for span, flag in zip(spans, flags, strict=True) if flag}
        if not segments:
            yield escape_for_logs(f"{display_path}:{line}: not flagged: the comment holds no words")
        for segment in [s for s in segments if covers_line(s.start, s.end)] or segments:
            # Consecutive flagged sentences are one finding, unless they explain debt in code.
            position = source.get_position(segment.start)
            debt = next((d for d in debts if _contains_position(d, position)), None)
            if debt:
                yield format_heading(position, debt.rule, debt.is_suppressed)
            else:
                rule = f"{segment.kind}-debt" if segment.is_flagged else None
                yield format_heading(
                    position, rule, (segment.start, segment.end) in suppressed_spans
                )
            yield _quote_text(segment.text)
            if debt and not segment.is_flagged:
                yield "  It waits for a version. That always makes a finding."
            else:
                yield from _explain_prediction(segment, style)
            if model and debt:
                is_test_file = document.language.is_test_file(document.path)
                item = build_comment_input(debt.text, debt.tag, is_test_file)
                yield from _explain_impact(model, item, debt, style)
            yield ""


def _contains_position(debt: Debt, position: tuple[int, int]) -> bool:
    start, end = (debt.line, debt.column), (debt.end_line, debt.end_column)
    return debt.source == "comment" and start <= position < end


def _explain_code_confidence(
    model: ImpactModel, item: ImpactInput, debt: Debt | None, style: StyleFunction
) -> Iterator[str]:
    if debt and debt.tag:
        yield f"  The tag {escape_for_logs(debt.tag)} always makes a finding."
        return
    confidence = to_percent(model.assess_input(item).confidence) / 100
    yield (
        f"  Confidence {confidence:.2f}; under {model.config.min_code_confidence:.2f} it is meant "
        f"to stay, and under {MIN_GATE_CONFIDENCE:.2f} it fails no gate."
    )
    if confidence < MIN_GATE_CONFIDENCE:
        yield "  Words (above zero speaks for debt):"
        yield from _format_weights(
            model.compute_word_weights(item, DEBT_OUTPUT)[:_MAX_WORDS], style
        )


def _explain_impact(
    model: ImpactModel, item: ImpactInput, debt: Debt, style: StyleFunction
) -> Iterator[str]:
    if debt.impact in model.get_override(item):
        yield f"  Impact {debt.impact}: the label that this model was taught for these words."
        return
    assessment = model.assess_input(item)
    high, actionable = map(
        to_percent, (assessment.high_probability, assessment.actionable_probability)
    )
    yield (
        f"  Impact {debt.impact}: {high}% likely to state a consequence, "
        f"and {actionable}% to be work that can start now."
    )
    if debt.consequence:
        yield f"  Consequence: {_quote_text(debt.consequence).lstrip()}"
    is_high = debt.impact == "high"
    if weights := model.compute_word_weights(item, HIGH_OUTPUT if is_high else ACTIONABLE_OUTPUT):
        yield f"  Words (above zero speaks for {'high' if is_high else 'medium'}):"
        yield from _format_weights(weights[:_MAX_WORDS], style)


def _quote_text(text: str) -> str:
    return f'  "{escape_for_logs(truncate_text(text, 400))}"'


def _explain_prediction(segment: SegmentExplanation, style: StyleFunction) -> Iterator[str]:
    if segment.tag:
        yield f"  The tag {escape_for_logs(segment.tag)} always makes a finding."
        return
    confidence = to_percent(segment.confidence) / 100
    yield f"  Confidence {confidence:.2f}; the threshold is {segment.threshold:.2f}."
    yield f"  Decided by: {segment.stage}."
    if segment.phrases:
        yield "  Phrases (above zero speaks for debt):"
        yield from _format_weights(segment.phrases[:_MAX_PHRASES], style)


def explain_risk(
    display_path: str,
    risk: RiskAssessment,
    contributions: Mapping[str, float],
    token_weights: Sequence[tuple[str, float]],
    history_lines: Iterable[str],
    style: StyleFunction,
) -> Iterator[str]:
    heading = escape_for_logs(f"{display_path} is {describe_risk(risk)}")
    yield from (style(heading, "bold"), "", *history_lines)
    yield "Each part's share of the score (zero is a typical file; above it is riskier):"
    yield from _format_weights(sorted(contributions.items(), key=lambda item: -item[1]), style)
    if token_weights:
        yield from ("", "The tokens that weigh most in the naive Bayes filter:")
        yield from _format_weights(token_weights, style)
    yield ""


def explain_history(
    fixes: Sequence[FixCommit], fix_counts: Sequence[tuple[str, int]], test: CochangedTest | None
) -> Iterator[str]:
    """`fix_counts` gives each method's number of `fixes`, in descending order."""
    if fixes:
        yield from ("Its latest fixes:", *_format_fixes(fixes, "  "), "")
    if fix_counts:
        scope = f"last {len(fixes)} fixes" if len(fixes) > 1 else "only fix"
        yield f"Its most-fixed methods, by its {scope}:"
        for method, count in fix_counts[:_MAX_METHODS]:
            yield f"  {escape_for_logs(method)}: {count} {'fix' if count == 1 else 'fixes'}"
            yield from _format_fixes([fix for fix in fixes if method in fix.methods], "    ")
        yield ""
    if test:
        yield from (escape_for_logs(f"{format_cochanged_test(test)} ({test.path})."), "")


def _format_fixes(fixes: Sequence[FixCommit], indent: str) -> list[str]:
    return [indent + escape_for_logs(fix.label) for fix in fixes[:MAX_REPORTED_FIXES]]


def _format_weights(weights: Sequence[tuple[str, float]], style: StyleFunction) -> Iterator[str]:
    max_weight = max((abs(weight) for _, weight in weights), default=0) or 1
    for name, weight in weights:
        bar = ("+" if weight > 0 else "-") * round(_MAX_BAR_WIDTH * abs(weight) / max_weight)
        bar = style(bar.ljust(_MAX_BAR_WIDTH), "red" if weight > 0 else "green")
        yield f"  {weight:+7.2f} {bar} {escape_for_logs(truncate_text(name, 60))}"
