"""Finds stubs. Those that their position shows to be permanent are excluded here.

The impact model judges what a stub's message and comments say.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from satdlint.detection.code.masked_code import CodeDebt, MaskedCode, find_declaration_start

_THROWN_TYPE = r"[ \t]*+ (?:new\s++)? (?>\w++\.)*+ (?P<type>\w*+)"
_STUB_TYPE = r"(?:Not(?:Yet)?Implemented|Unimplemented)(?:Yet)?(?:Exception|Error)"
_NOT_YET = r"""
    (?:\bnot|n't)[ ](?:\w++[ ])?yet[ ](?:been[ ]|fully[ ])?(?:implemented|supported)
  | (?:implemented|supported)\b [^.;]{0,60}? \byet\W*+(?:$|[.!:;(])   # Not supported yet.
  | not[ ]?(?:yet)?[ ]?implemented[ ]?yet
  | ^(?:todo|fixme|nyi)(?:\s*+$|\s*+[:(!-]|[ ](?:implement|auto|add|support|handle))
  | ^(?:yet[ ]|needs?[ ])?to[ ]be[ ]implemented(?![ ](?:by|in)\b)
  | ^(?:please[ ])?implement[ ](?:me|this)\W*+$
  | ^unimplemented[ ]method                                           # as VS Code writes it
"""
# Without "yet", only a short message is a stub. A longer one describes a limit or bad input.
_SHORT_MESSAGE = r"(?:[\w.#()]++:?[ ]){0,3}?(?:not[ ]|un)implemented[.!]*+"
# `f(???)`, `f(_ => ???)` and `exit(); ???` only satisfy the type checker.
_TYPE_CHECK_ONLY = r"(?:[(,]|\(\s*+\w++\s*+=>|\bexit\([^()]*+\);?)\s*+\Z"

_MAX_HEADER_CHARACTERS = 400
_BENCHMARK_IMPORT = r"import (?:org\.openjdk\.jmh|kotlinx\.benchmark|androidx\.benchmark)\."
_TEST_DOUBLE = r"(?:[fF]ake|[mM]ock|[dD]ummy|createTest)[A-Z]"
_NULL_OBJECT_NAME = rf"{_TEST_DOUBLE}|(?:Null|No[oO]p|Disabled|Unsupported|Unmodifiable)[A-Z]"
_DECLARATION = r"(?s).*\b(?:def|fun|va[lr]|given|default(?!\s*+[:-])|public|protected|private)\s"
# Declarations that the compiler rewrites or resolves by type, or that exist only for linking.
_NEVER_RUN = r"\b(?:implicit def|given|inline def|macro)\b|@(?:compileTimeOnly|[dD]eprecated)"
_DEFAULT_METHOD = r"\bdefault\b(?!\s*+[:-])"
_BRANCH = r"\b(?:if|else|case|default|when|catch)\b"
_DEFAULT_BRANCH = r"\b(?:default\s*+(?::|->)|else\s*+->|case\s++_\s*+=>)[\s{]*+\Z"
_INPUT_ERROR_TYPE = r"Argument|Parameter|Invalid|Format|Parse|Validation|BadRequest"
_OVERRIDE = r"@Override\b|\boverride\b"
# The braces of `@Tags({"a"})` end no member.
_EARLIER_MEMBERS = r"(?s).*(?:;|\}(?!\s*+[),]))"


def find_stubs(code: MaskedCode, path: str) -> list[CodeDebt]:
    if _is_non_production_file(code, path):
        return []
    stubs = [*_find_throws(code), *_find_placeholders(code)]
    return [stub for stub in stubs if not _is_in_test_double(code, stub)]


def _find_throws(code: MaskedCode) -> Iterator[CodeDebt]:
    for throw in (*_find_calls(code, keyword) for keyword in code.language.throw_patterns):
        thrown = code.match_pattern(_THROWN_TYPE, throw.end())
        assert thrown
        end, arguments = code.parse_arguments(thrown.end())
        message = " ".join(filter(None, (code.get_string_value(*span) for span in arguments)))
        stub_type = thrown["type"] if re.fullmatch(_STUB_TYPE, thrown["type"]) else ""
        has_yet = re.search(_NOT_YET, message.lower(), re.VERBOSE)
        if not (stub_type or has_yet or re.fullmatch(_SHORT_MESSAGE, message.lower())):
            continue
        stub = _build_stub(code, throw.start(), end, stub_type or throw[0], message)
        is_tagged = re.search(r"\b(?:TODO|FIXME)\b", code.raw_text[slice(*stub.extent)])
        if is_tagged or has_yet or _is_unfinished(code, stub, thrown["type"]):
            yield stub


def _is_unfinished(code: MaskedCode, stub: CodeDebt, thrown_type: str) -> bool:
    """Decide for a throw that says "not implemented", by its type or its message, but not "yet"."""
    header = _get_header(code, stub)
    # A switch's default, or a branch that throws for bad input, validates that input.
    branch = _BRANCH if re.search(_INPUT_ERROR_TYPE, thrown_type) else _DEFAULT_BRANCH
    is_input_check = not re.fullmatch(_STUB_TYPE, thrown_type) and re.search(branch, header)
    # The classes that need a default method override it.
    if is_input_check or re.search(_DEFAULT_METHOD, header):
        return False
    # In an override, the short message intentionally rejects an inherited method. So does an
    # explicit `NotImplementedError`, since `TODO()` or `???` would throw the same.
    return stub.construct.endswith("Exception") or not re.search(_OVERRIDE, header)


def _find_placeholders(code: MaskedCode) -> Iterator[CodeDebt]:
    pattern = code.language.placeholder_pattern
    if pattern is None or re.search(rf"(?:def|fun)[ ]{pattern}", code.text, re.VERBOSE):
        return
    for match in _find_calls(code, pattern):
        if _is_identifier(code, match.start()):
            continue
        end, arguments = code.parse_arguments(match.end())
        reason = code.get_string_value(*arguments[0]) if arguments else ""
        if not arguments and re.search(_TYPE_CHECK_ONLY, code.get_text_before(match.start())[-40:]):
            continue
        construct = f"{match[0]}()" if arguments else match[0]
        stub = _build_stub(code, match.start(), end, construct, reason)
        if reason or not re.search(_NEVER_RUN, _get_header(code, stub)):
            yield stub


def _find_calls(code: MaskedCode, pattern: str) -> Iterator[re.Match[str]]:
    """Yield the matches of `pattern` that are neither a member access nor a name's suffix."""
    for match in code.iter_matches(pattern):
        before = code.text[max(0, match.start() - 10) : match.start()]
        if not re.search(r"[\w$.]\Z", before) or before.endswith(("kotlin.", "Predef.")):
            yield match


def _is_identifier(code: MaskedCode, start: int) -> bool:
    """Return whether the placeholder at `start` is being declared, or is used as an operator."""
    before = code.get_text_before(start)
    word = re.search(r"(\w++)[ ]++\Z", before[-40:])
    if word and word[1] not in ("return", "else", "then", "yield", "try", "do", "to"):
        return True
    header, brace, entries = before.rpartition("{")
    is_entry = brace and entries.rstrip()[-1:] in ("", ",")
    return bool(is_entry and re.search(r"\benum class [^{}]*+\Z", header))


def _build_stub(code: MaskedCode, start: int, end: int, construct: str, reason: str) -> CodeDebt:
    first, last = code.find_line_start(start), code.find_line_end(end)
    # A stub that is a whole body is explained by any comment in that body, or above its header.
    before = code.get_text_before(start)
    opening = before.rstrip()
    closing = code.match_pattern(r"[\s;]*+\}", end)
    if opening.endswith("=") or (opening.endswith("{") and closing):
        first = start - len(before) + find_declaration_start(opening[:-1].rstrip())
        if closing and opening.endswith("{"):
            last = max(last, closing.end())
    return CodeDebt(start, end, "requirement", construct, reason, start, (first, last))


def _is_non_production_file(code: MaskedCode, path: str) -> bool:
    """Return whether this is a preview, a benchmark or a test double."""
    name = path.rpartition("/")[2]
    is_preview = "Preview" in name and "@Composable" in code.text
    is_benchmark = re.search(_BENCHMARK_IMPORT, code.text)
    return bool(is_preview or is_benchmark or re.match(_NULL_OBJECT_NAME, name))


def _is_in_test_double(code: MaskedCode, stub: CodeDebt) -> bool:
    """Return whether `stub` is inside a fake or a mock that this file declares."""
    before = code.get_text_before(stub.start)
    declared = list(re.finditer(rf"(?:class|object|def|fun|val) {_TEST_DOUBLE}", before))
    inside = before[declared[-1].end() :] if declared else ""
    is_open = min(_iter_brace_depths(inside), default=0) > 0
    return is_open and "\n\n" not in inside.partition("{")[0]


def _get_header(code: MaskedCode, stub: CodeDebt) -> str:
    """Return the code from the nearest declaration, with its annotations, to `stub`."""
    before = code.get_text_before(stub.start)[-_MAX_HEADER_CHARACTERS:]
    declaration = re.match(_DECLARATION, before)
    # A Java method with no modifier is not matched, so the matched one may have ended.
    if declaration and 0 not in _iter_brace_depths(before[declaration.end() :]):
        opening = declaration[0]
    else:
        opening = before.rpartition("{")[0] or before
    earlier = re.match(_EARLIER_MEMBERS, opening)
    return before[max(find_declaration_start(opening), earlier.end() if earlier else 0) :]


def _iter_brace_depths(code: str) -> Iterator[int]:
    """Yield the nesting depth after each brace."""
    return accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", code))
