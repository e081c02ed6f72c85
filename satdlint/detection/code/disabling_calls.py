"""Finds tests that a call or a name disables: failing assumptions, and test DSLs."""

import re
from collections.abc import Iterator

from satdlint.detection.code.masked_code import CodeDebt, MaskedCode, find_statement_start
from satdlint.syntax.symbols import ARGUMENTS, pair_braces

_STRING = r'"[ ]*+"'
_ASSUMPTION = r"""
    (?<![\w.]) (?:throw\s++(?:new\s++)?)? (?:(?>[a-z]\w*+\.)*+(?:Assum\w++\.)?)
    (?P<name> assume(?:True|False|That)? | abort | cancel
            | (?:Skip|AssumptionViolated|TestAborted)Exception ) (?=[ ]*+\()
"""
_JUNIT_ABORT = r"Assumptions\.(?:abort|\*)"
_SPOCK_LABEL = r'\s*+(?:given|setup|expect|when|then|and):[ ]*+(?:"[ ]*+"\s*+)?'
_BRACELESS_BRANCH = rf"\b(?:if\s*+{ARGUMENTS}|else)\s*+\Z"
_ANNOTATED_TEST = rf"""
    @[\w.]*?(?:Test|TestFactory|TestTemplate|Theory|Before\w*+)\b
  | \b(?:void|def|fun)\s++ (?:test\w*+|setup|setUp|setupSpec|{_STRING}) \s*+\(
"""
_NAMED_TEST = rf"""(?m)
    (?: ^\s*+ (?:it|they|test|property|[sS]cenario) \s*+\(\s*+ \w*+(?P<argument>{_STRING})
      | (?P<operand>{_STRING}) [^"]*? \s(?:in|is)\b ) [^"]*+ \Z
"""

_KOTEST_FUNCTION = (
    "(?:test|it|describe|should|feature|scenario|expect|[cC]ontext|[gG]iven|[tT]hen|[aA]nd|When)"
)
# Masking turns the name `when`, in backticks, into a string.
_KOTEST_TEST = rf"""(?m)
    (?:^|(?<=[{{}};])) [ \t]*+
    (?P<head> (?P<function> (?P<prefix>x)(?:{_KOTEST_FUNCTION}|when)
                          | {_KOTEST_FUNCTION} | {_STRING} )
              [ ]*+ (?=\(\s*+(?:name\s*+=\s*+)?(?P<argument>{_STRING})) {ARGUMENTS}
            | (?P<receiver>{_STRING}) )
    (?: \s*+\.(?P<config>config{ARGUMENTS}) )? [ ]*+ (?:(?:-|should|[wW]hen|{_STRING})[ ]*+)? \{{
"""

_PENDING = r"(?<!\w)pending(?:UntilFixed\b|(?<!\.pending)(?=[ ]*+(?:[\n;})]|\Z)))"
_PENDING_BODY = rf"(?:\s(?:in|is)\s*+\(?|{_STRING}[^\n\"]*?\)\s*+\()\s*+\Z"
_PENDING_DECLARATION = r"(?m)^(?P<indent>[ \t]*+).*?(?:\b(?:va[lr]|def)[ ]++pending\b|\bpending:)"
_MUNIT_OPTION = rf"""
    \w\( \s*+ (?P<wrapper>TestOptions\()? \w*+(?P<name>{_STRING}) (?(wrapper)\))
    (?:\s*+\.tag{ARGUMENTS})*+ \s*+ (?P<option>\.(?:ignore|pending|only)) \b
  | \bmunitIgnore \s*+ (?::\s*+Boolean\s*+)? = \s*+ true [ ]*+ (?=[\n;}}])
"""
_ZIO_ASPECT = r"""
    (?: @@\s*+ | \baspects\b[^\n=]{0,200}+=\s*+\w++\((?:[\w.]++,\s*+)*? )
    (?P<aspect>(?:(?:zio\.test\.)?TestAspect\.)?ignore) \b(?![.(])
"""


def find_failing_assumptions(code: MaskedCode) -> Iterator[CodeDebt]:
    """Yield each statement that aborts its test on every run, such as `assumeTrue(false)`."""
    has_junit_abort = bool(re.search(_JUNIT_ABORT, code.text))
    for match in code.iter_matches(_ASSUMPTION):
        name = match["name"]
        end, arguments = code.parse_arguments(match.end())
        values = [code.text[slice(*span)].strip() for span in arguments]
        constant = "true" if name == "assumeFalse" else "false"
        if name == "assumeThat":
            is_failing = values == ["false"] and bool(code.match_pattern(r"\s*+\.isTrue\b", end))
        elif name.startswith("assume"):
            is_failing = constant in values
        elif name == "abort":
            is_failing = has_junit_abort
        elif name == "cancel":
            is_failing = code.language.name == "scala" and all('"' in value for value in values)
        else:
            is_failing = match[0].startswith("throw")
        if is_failing and _find_unconditional_test(code, match.start()) is not None:
            construct = f"{name}({constant})" if name.startswith("assume") else name
            messages = (code.get_string_value(*span) for span in arguments)
            debt = code.create_test_debt(match.start(), end, construct, "".join(messages))
            yield debt._replace(is_reason_name=False)


def find_disabled_kotest_tests(code: MaskedCode) -> Iterator[CodeDebt]:
    """These forms take no reason, so the test's name is used as the reason."""
    for match in code.iter_matches(_KOTEST_TEST):
        name = code.get_string_value(*match.span("argument" if match["argument"] else "receiver"))
        start, end = match.span("head")
        if match["prefix"]:
            yield code.create_test_debt(start, end, match["function"], name)
        elif prefix := re.match(r"(!|f:)\s*+(?=.*\w)", name):
            construct = f'the prefix "{prefix[1]}"'
            yield code.create_test_debt(start, end, construct, name[prefix.end() :])
        elif re.search(r"[(,]\s*+enabled\s*+=\s*+false\s*+[,)]", match["config"] or ""):
            yield code.create_test_debt(start, match.end("config"), "enabled = false", name)


def find_disabled_scala_tests(code: MaskedCode) -> Iterator[CodeDebt]:
    yield from _find_pending_tests(code)
    for match in code.iter_matches(_MUNIT_OPTION):
        if match["name"]:
            name = code.get_string_value(*match.span("name"))
            yield code.create_test_debt(match.start("name"), match.end(), match["option"], name)
        else:
            yield code.create_test_debt(match.start(), match.end(), "munitIgnore", "")
    for match in code.iter_matches(_ZIO_ASPECT):
        start, end = match.span("aspect")
        name = _find_zio_test_name(code, start)
        yield code.create_test_debt(start, end, "TestAspect.ignore", name)


def _find_pending_tests(code: MaskedCode) -> Iterator[CodeDebt]:
    declarations = re.finditer(_PENDING_DECLARATION, code.text)
    member_indent = min((len(match["indent"]) for match in declarations), default=None)
    for match in re.finditer(_PENDING, code.text):
        start, end = match.span()
        before = code.get_text_before(start)
        line = before.rpartition("\n")[2]
        if re.search(_PENDING_BODY, line):
            header: tuple[int, int] | None = (start - len(line), start)
        else:
            header = _find_unconditional_test(code, start)
        if header is None or not (name := _find_test_name(code, *header)):
            continue
        # A variable is in scope if this test declares it, or a less indented line does.
        is_variable = member_indent is not None and (
            member_indent < _measure_indent(line)
            or re.search(r"\bpending\b", code.text[header[0] : start])
        )
        if match[0] != "pending" or not is_variable:
            yield code.create_test_debt(start, end, match[0], name)


def _find_unconditional_test(code: MaskedCode, offset: int) -> tuple[int, int] | None:
    """Return the span of the header of the test that always runs the statement at `offset`."""
    before = code.get_text_before(offset)
    line = before.rpartition("\n")[2]
    starts_statement = line.rstrip()[-1:] in ("", "{", "}", ";") or re.fullmatch(_SPOCK_LABEL, line)
    if not starts_statement or re.search(_BRACELESS_BRANCH, before, re.VERBOSE):
        return None
    end = max((start for start, closing in pair_braces(before).items() if not closing), default=-1)
    span = (find_statement_start(before[:end]), end)
    if not line.strip():
        # A less indented line in the block opens a branch, or a test in Scala 3's syntax.
        for outer in re.compile(r"(?m)^[ \t]*+\S.*+").finditer(before, end + 1):
            if _measure_indent(outer[0]) < len(line) and not re.fullmatch(_SPOCK_LABEL, outer[0]):
                span = outer.span()
    if span[1] < 0 or re.search(r"\breturn\b", before[span[1] :]):
        return None
    header = (offset - len(before) + span[0], offset - len(before) + span[1])
    is_annotated = re.search(_ANNOTATED_TEST, code.text[slice(*header)], re.VERBOSE)
    return header if is_annotated or _find_test_name(code, *header) else None


def _find_test_name(code: MaskedCode, start: int, end: int) -> str:
    """Return the name in a last line such as `test("pops")` or `"pops" in`, or an empty string."""
    header = code.text[start:end].rstrip()
    line = header.rpartition("\n")[2]
    line = re.split(r"[;{}]", line)[-1]
    match = re.search(_NAMED_TEST, line, re.VERBOSE)
    if match is None or re.search(r"\b(?:if|else|case|catch)\b", line):
        return ""
    shift = start + len(header) - len(line)
    first, last = match.span("argument" if match["argument"] else "operand")
    return code.get_string_value(shift + first, shift + last)


def _find_zio_test_name(code: MaskedCode, offset: int) -> str:
    """An aspect follows its test, which starts on this line or on the last one indented alike."""
    before = code.get_text_before(offset)
    line = before.rpartition("\n")[2]
    pattern = rf"(?m)^[ \t]{{{_measure_indent(line)}}}\w++\(\s*+\w*+({_STRING})"
    matches = list(re.finditer(pattern, before))
    shift = offset - len(before)
    return code.get_string_value(*(shift + i for i in matches[-1].span(1))) if matches else ""


def _measure_indent(line: str) -> int:
    return len(line) - len(line.lstrip())
