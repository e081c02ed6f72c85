"""Finds the tests that JavaScript, TypeScript and Python skip unconditionally."""

import re
from collections.abc import Iterator

from satdlint.detection.code.masked_code import CodeDebt, MaskedCode
from satdlint.syntax.symbols import ARGUMENTS

_JAVASCRIPT_TEST = r"(?:describe|it|test|context|specify|suite)"
# A name is the first argument. Playwright's `test.skip(isMobile, "why")` is conditional.
_JAVASCRIPT_SKIP = rf"""
    (?<![\w$.])
    (?P<construct> x{_JAVASCRIPT_TEST}
      | (?:{_JAVASCRIPT_TEST}|QUnit) (?:\.(?:describe|concurrent|serial))*+ \.(?:skip|todo|fixme) )
    (?: \.each (?:{ARGUMENTS}|"[ ]*+") )? \( \s*+ (?P<name>"[ ]*+")
  | (?<![\w$.]) {_JAVASCRIPT_TEST} \( \s*+ (?P<title>"[ ]*+") \s*+,\s*+ \{{ [^{{}}]{{0,200}}?
    (?P<option>\b(?:skip|todo)) : \s*+ (?:true|(?P<reason>"[ ]*+")) \s*+[,}}]
"""
_BRANCH_START = r"(?:\bif\s*+\(.*\)\s*+\{?|\belse\s*+\{?|[?:]|&&|\|\|)\s*+\Z"
_MAX_BRANCH_CHARACTERS = 200
_PYTHON_SKIP = r"""(?m)
    ^[ \t]*+
    (?: (?P<decorator> @(?:pytest\.)?mark\.(?:skip|xfail)
                     | @(?:unittest\.)?(?:skip|expectedFailure) )
      | (?<![ \t])pytestmark [ ]*+=[ \[]*+ (?P<mark>pytest\.mark\.skip)
      | (?P<call>self\.skipTest|pytest\.skip|raise[ ](?:unittest\.)?SkipTest) ) (?![\w.])
"""
_DECORATED_NAME = rf"(?:\s*+@[\w.]++(?:{ARGUMENTS})?)*+ \s*+ (?:async[ ]++)?(?:def|class)[ ]++\w++"
_CONDITION_ARGUMENT = r"condition\s*+=|(?!\w++\s*+=)\S"
_TEST_SIGNATURE = rf'\bdef[ ]++test\w*+{ARGUMENTS}[^:\n]*+:\s*+(?:"[ ]*+"\s*+)?\Z'


def find_skipped_tests(code: MaskedCode) -> Iterator[CodeDebt]:
    is_python = code.language.name == "python"
    return _find_python_skips(code) if is_python else _find_javascript_skips(code)


def _find_javascript_skips(code: MaskedCode) -> Iterator[CodeDebt]:
    """Most forms take no reason, so the test's name is used as the reason."""
    for match in code.iter_matches(_JAVASCRIPT_SKIP):
        if re.search(_BRANCH_START, code.get_text_before(match.start())[-_MAX_BRANCH_CHARACTERS:]):
            continue
        start, end = match.span("construct" if match["construct"] else "option")
        literal = next(group for group in ("reason", "name", "title") if match[group])
        reason = code.get_string_value(*match.span(literal))
        extent = (code.find_line_start(match.start()), code.find_line_end(match.end()))
        debt = CodeDebt(start, end, "test", code.text[start:end], reason, match.end(), extent)
        yield debt._replace(is_reason_name=literal != "reason")


def _find_python_skips(code: MaskedCode) -> Iterator[CodeDebt]:
    for match in code.iter_matches(_PYTHON_SKIP):
        assert match.lastgroup
        start, construct = match.start(match.lastgroup), match[match.lastgroup]
        end, arguments = code.parse_arguments(match.end())
        sources = {span: code.text[slice(*span)].strip() for span in arguments}
        # `xfail` takes a condition as its first argument.
        has_condition = any(re.match(_CONDITION_ARGUMENT, text) for text in sources.values())
        if construct.endswith("xfail") and has_condition:
            continue
        # A call is unconditional only as the first statement of a test.
        if match["call"] and not re.search(_TEST_SIGNATURE, code.get_text_before(start)):
            continue
        reasons = (code.get_string_value(*span) for span, text in sources.items() if '"' in text)
        declaration = code.match_pattern(_DECORATED_NAME, end) if match["decorator"] else None
        # Other libraries also export a decorator named `skip`.
        if construct == "@skip" and not (declaration and "test" in declaration[0].lower()):
            continue
        symbol_offset = declaration.end() if declaration else start
        extent = (code.find_line_start(start), code.find_line_end(end))
        yield CodeDebt(start, end, "test", construct, next(reasons, ""), symbol_offset, extent)
