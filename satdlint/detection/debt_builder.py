"""Builds a `Debt` for each debt span and code debt, with its symbol, fingerprint and excerpt.

A disabled test or a stub, and the comments that explain it, become one finding at the code.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter

from satdlint.detection.classifiers.placeholders import find_placeholder
from satdlint.detection.code import get_code_debts
from satdlint.detection.debt_span import DebtSpan
from satdlint.detection.impact.inputs import MAX_TEXT_CHARACTERS, ImpactInput, build_comment_input
from satdlint.detection.impact.model import ImpactModel
from satdlint.detection.owners import find_owner
from satdlint.findings import Debt, ExcerptLine, compute_fingerprint, normalize_text
from satdlint.records import NamedTuple
from satdlint.syntax.base import Comment
from satdlint.syntax.document import Document
lazy from satdlint.detection.code.masked_code import CodeDebt

type TrackingTextFinder = Callable[[Comment, list[tuple[int, int]]], Iterable[str]]
"""Gives the tracking text of each debt span of a comment."""

_MAX_EXCERPT_LINES = 4
_MAX_EXCERPT_COLUMNS = 240
_MAX_RELATED_COMMENTS = 8
_MAX_GAP_CHARACTERS = 400
_MAX_CODE_CHARACTERS = 300
"""Of the code beside a disabled test or a stub, for the impact model."""
_MESSAGES = {"test": "Test debt, switched off", "requirement": "Requirement debt, left as a stub"}


class _PartialFinding(NamedTuple):
    span: DebtSpan
    message: str
    tracking_text: str
    owner: str | None
    is_suppressed: bool
    symbol_offset: int
    """The offset whose enclosing symbol is reported. For debt in a comment, the comment's start."""
    fingerprint: str
    input: ImpactInput
    source: str = "comment"


def build_debts(
    document: Document,
    spans: Sequence[DebtSpan],
    find_tracking_texts: TrackingTextFinder,
    model: ImpactModel | None,
) -> Iterator[tuple[Debt, str]]:
    """Yield a `Debt` for each of `spans` and of the document's code debts, in source order.

    Each has its tracking text, from which the caller parses the ticket, due date and milestone.
    `model` is None if it failed to load; the debts then have the default impact.
    """
    comment_findings = _build_findings(document, spans, find_tracking_texts, model)
    findings = _merge_code_debts(document, comment_findings, model)
    source = document.source
    symbols = _find_symbols(document, {finding.symbol_offset for finding in findings})
    for finding in findings:
        span = finding.span
        debt = Debt(
            f"{span.kind}-debt",
            document.path,
            *source.get_position(span.start),
            *source.get_position(span.end),
            symbol=symbols[finding.symbol_offset],
            message=finding.message,
            text=span.text,
            confidence=round(span.confidence, 4),
            evidence=span.evidence,
            fingerprint=finding.fingerprint,
            tag=span.tag,
            owner=finding.owner,
            source=finding.source,
            is_suppressed=finding.is_suppressed,
            offset=span.start,
            excerpt=tuple(_build_excerpt(document, span)),
        )
        yield _add_impact(debt, finding.input, model) if model else debt, finding.tracking_text


def _find_symbols(document: Document, offsets: set[int]) -> dict[int, str | None]:
    ascending = sorted(offsets)
    names = document.language.find_enclosing_symbols(document.text, ascending) if offsets else []
    return dict(zip(ascending, names, strict=True))


def _add_impact(debt: Debt, item: ImpactInput, model: ImpactModel) -> Debt:
    assessment = model.assess_input(item)
    debt = debt._replace(impact=assessment.impact, impact_score=assessment.score)
    if debt.impact != "high":
        return debt
    consequence = model.find_consequence(item.text) or model.find_consequence(item.comments)
    return debt._replace(consequence=consequence)


def _build_findings(
    document: Document,
    spans: Sequence[DebtSpan],
    find_tracking_texts: TrackingTextFinder,
    model: ImpactModel | None,
) -> Iterator[_PartialFinding]:
    comments, is_test_file = document.comments, document.language.is_test_file(document.path)
    occurrences: Counter[str] = Counter()
    for end_index, group in groupby(
        spans, lambda span: bisect_right(comments, span.start, key=attrgetter("start"))
    ):
        comment, comment_spans = comments[end_index - 1], list(group)
        offsets = [(span.start, span.end) for span in comment_spans]
        for span, tracking_text, is_suppressed in zip(
            comment_spans,
            find_tracking_texts(comment, offsets),
            document.suppressions.get_suppression_flags(comment, offsets),
            strict=True,
        ):
            item = build_comment_input(span.text, span.tag, is_test_file)
            if model and model.decides_kinds and not _has_kind_by_rule(span):
                span = span._replace(kind=model.assess_input(item).kind)
            identity = normalize_text(span.text)
            occurrences[identity] += 1
            yield _PartialFinding(
                span,
                _format_message(span),
                tracking_text,
                find_owner(span.text, span.tag),
                is_suppressed,
                comment.start,
                compute_fingerprint(document.path, identity, occurrences[identity]),
                item,
            )


def _has_kind_by_rule(span: DebtSpan) -> bool:
    if span.tag:
        return span.tag == "BUG"
    texts = (span.text, *span.evidence)
    return span.kind == "requirement" and any(find_placeholder(text, False) for text in texts)


def iter_code_inputs(document: Document) -> Iterator[tuple[CodeDebt, ImpactInput]]:
    """A test is described by the code after its marker, and a stub by the code before it."""
    text, debts = document.text, get_code_debts(document)
    symbols = _find_symbols(document, {debt.symbol_offset for debt in debts})
    directory, _, file_name = document.path.rpartition("/")
    path_names = file_name.partition(".")[0], directory.rpartition("/")[2]
    for debt in debts:
        start, end, is_test = debt.start, debt.end, debt.kind == "test"
        # A remark says more about the debt than documentation does, so it survives truncation.
        comments = sorted(find_related_comments(document, debt), key=attrgetter("is_documentation"))
        if is_test:
            before = text[max(debt.extent[0], start - _MAX_CODE_CHARACTERS) : start]
            code = before + text[end : end + _MAX_CODE_CHARACTERS]
        else:
            code = f"{debt.construct} {text[max(0, start - _MAX_CODE_CHARACTERS // 2) : start]}"
        symbol_names = (symbols[debt.symbol_offset] or "").split(".")[:-3:-1]
        symbol_names[:0] = [debt.reason[:_MAX_CODE_CHARACTERS]] if debt.is_reason_name else []
        names = " ".join(dict.fromkeys([*symbol_names, *path_names]))
        remarks = " ".join(*comment.body[:MAX_TEXT_CHARACTERS].split() for comment in comments)
        source, reason = "test" if is_test else "stub", "" if debt.is_reason_name else debt.reason
        yield debt, ImpactInput(source, is_test, reason, remarks, names, code)


def _format_message(span: DebtSpan) -> str:
    title = f"{span.kind.capitalize()} debt"
    if span.tag:
        return f"{title}, tagged {span.tag}"
    phrases = ", ".join(f'"{phrase}"' for phrase in span.evidence[:3])
    return f"{title}, admitted by {phrases}" if phrases else title


def _merge_code_debts(
    document: Document, comment_findings: Iterable[_PartialFinding], model: ImpactModel | None
) -> list[_PartialFinding]:
    """Return the code debts and those of `comment_findings` that explain none, in source order."""
    unmerged: dict[int, list[_PartialFinding]] = defaultdict(list)
    for finding in comment_findings:
        unmerged[finding.symbol_offset].append(finding)
    suppressions = document.suppressions
    occurrences: Counter[str] = Counter()
    findings = []
    for debt, item in iter_code_inputs(document):
        comments = find_related_comments(document, debt)
        has_tag = any(f.span.tag for comment in comments for f in unmerged.get(comment.start, ()))
        confidence = model.assess_input(item).confidence if model and not has_tag else 1.0
        if model and confidence < model.config.min_code_confidence:
            continue
        merged = _pop_explanations(debt, comments, unmerged)
        unflagged = [comment for comment in comments if comment.start not in unmerged]
        span = _build_code_span(document, debt, [finding.span for finding in merged], unflagged)
        span = span._replace(confidence=confidence)
        # The reason is parsed as the text after a tag, where `SHOP-7 hangs` names a ticket.
        tracking_texts = [f"TODO: {debt.reason}", *(finding.tracking_text for finding in merged)]
        tracking_texts += [comment.body for comment in unflagged if not comment.is_documentation]
        # A comment's normalized text has no NUL, so its fingerprint cannot equal this one.
        identity = f"\0{normalize_text(span.text)}"
        occurrences[identity] += 1
        findings.append(
            _PartialFinding(
                span,
                f"{_MESSAGES[debt.kind]} by {debt.construct}",
                " ".join(" | ".join(tracking_texts).split()),
                next((finding.owner for finding in merged if finding.owner), None)
                or find_owner(debt.reason, "TODO"),
                suppressions.suppresses_file
                or debt.is_suppressed
                or any(finding.is_suppressed for finding in merged)
                or any(map(suppressions.has_directive, unflagged)),
                debt.symbol_offset,
                compute_fingerprint(document.path, identity, occurrences[identity]),
                item,
                "code",
            )
        )
    return sorted(chain(findings, *unmerged.values()))


def find_related_comments(document: Document, debt: CodeDebt) -> list[Comment]:
    """Return the comments within `debt.extent` and on the lines directly above it."""
    if debt.is_in_comment:
        return []
    text, comments = document.text, document.comments
    start, end = debt.extent
    index = bisect_left(comments, start, key=attrgetter("start"))
    following = comments[index : index + _MAX_RELATED_COMMENTS]
    related = [comment for comment in following if comment.start <= end]
    for comment in reversed(comments[max(0, index - _MAX_RELATED_COMMENTS) : index]):
        comment_end = comment.start + len(comment.text)
        gap = text[comment_end : min(start, comment_end + _MAX_GAP_CHARACTERS + 1)]
        if len(gap) > _MAX_GAP_CHARACTERS or gap.strip() or gap.count("\n") > 1:
            break
        text_before = text[max(0, comment.start - _MAX_GAP_CHARACTERS) : comment.start]
        if text_before.rpartition("\n")[2].strip():
            break
        related.insert(0, comment)
        start = comment.start
    return related


def _pop_explanations(
    debt: CodeDebt, comments: Sequence[Comment], unmerged: dict[int, list[_PartialFinding]]
) -> list[_PartialFinding]:
    """Remove from `unmerged`, and return, the findings of `comments` that explain `debt`.

    These are all untagged ones and the nearest tagged one; other tagged items are separate debts.
    """
    findings = [finding for comment in comments for finding in unmerged.get(comment.start, ())]
    nearest = min(
        (finding for finding in findings if finding.span.tag),
        key=lambda finding: max(finding.span.start - debt.end, debt.start - finding.span.end),
        default=None,
    )
    explanations = [finding for finding in findings if finding is nearest or not finding.span.tag]
    for offset in {finding.symbol_offset for finding in explanations}:
        unmerged[offset] = [f for f in unmerged[offset] if f.span.tag and f is not nearest]
    return explanations


def _build_code_span(
    document: Document, debt: CodeDebt, merged: Sequence[DebtSpan], unflagged: Sequence[Comment]
) -> DebtSpan:
    """A test's text is its reason. A stub's message is mostly boilerplate, so comments go first."""
    comment_text = " ".join(span.text for span in merged)
    text = debt.reason if debt.kind == "test" else f"{comment_text} {debt.reason}".strip()
    trailing_text = " ".join(
        comment.body
        for comment in unflagged
        if comment.start >= debt.end and "\n" not in document.text[debt.end : comment.start]
    )
    fallback_text = trailing_text.strip() or document.text[debt.start : debt.end]
    return DebtSpan(
        debt.start,
        debt.end,
        debt.kind,
        text or comment_text or " ".join(fallback_text.split()),
        next((span.tag for span in merged if span.tag), None),
        1.0,
        (debt.construct, *(*span.evidence for span in merged)),
        ((debt.start, debt.end), *(*span.highlight_spans for span in merged)),
    )


def _build_excerpt(document: Document, span: DebtSpan) -> Iterator[ExcerptLine]:
    """Yield the first lines of `span` and the lines that contain its evidence."""
    source, margin = document.source, document.language.margin_characters
    highlights = sorted(
        (source.get_position(start), source.get_position(end))
        for start, end in span.highlight_spans or ((span.start, span.end),)
    )
    first_line, column = source.get_position(span.start)
    span_lines = range(first_line, source.get_position(span.end)[0] + 1)[:_MAX_EXCERPT_LINES]
    numbers = dict.fromkeys([first_line, *(start[0] for start, _ in highlights), *span_lines])
    for number in sorted(list(numbers)[:_MAX_EXCERPT_LINES]):
        line = source.get_line(number)
        underlines = [
            (
                start[1] - 1 if start[0] == number else len(line) - len(line.lstrip(margin)),
                end[1] - 1 if end[0] == number else len(line),
            )
            for start, end in highlights
            if start[0] <= number <= end[0]
        ]
        focus = underlines[0][0] if underlines else column if number == first_line else 0
        shift = max(0, focus - _MAX_EXCERPT_COLUMNS // 4) if len(line) > _MAX_EXCERPT_COLUMNS else 0
        yield ExcerptLine(
            number,
            line[shift : shift + _MAX_EXCERPT_COLUMNS].rstrip(),
            tuple((start - shift, end - shift) for start, end in underlines),
        )
