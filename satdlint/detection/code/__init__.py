"""Finds debt in code: disabled tests and stubs.

Few files contain any, so a prefilter runs first, and the rules are imported only after a match.
"""

import re

from satdlint.syntax import source_paths
from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.document import Document
from satdlint.syntax.lexer import compile_pattern
lazy from satdlint.detection.code.commented_tests import find_commented_tests
lazy from satdlint.detection.code.disabled_tests import find_disabled_tests
lazy from satdlint.detection.code.disabling_calls import find_failing_assumptions
lazy from satdlint.detection.code.masked_code import CodeDebt, MaskedCode
lazy from satdlint.detection.code.script_tests import find_skipped_tests
lazy from satdlint.detection.code.stubs import find_stubs

# Each pattern starts with a literal, which `re` finds many times faster than an alternation.
_ASSUMPTION_PATTERNS = (
    r"""ssum(?: e(?:True|False|That)?\s*+\([\s\S]{0,2000}?\b(?:false|true)\s*+[,)]
              | ptions\.(?:abort|\*) | ptionViolated )""",
    "SkipException",
    "TestAborted",
)
_SCALA_ASSUMPTION_PATTERNS = (*_ASSUMPTION_PATTERNS, r"cancel(?<![\w.]cancel)\s*+\(")
# In Java, an annotation has no alias. In other languages, its name may be only in an import.
_JAVA_DISABLING_PATTERN = r"""
    @(?>\w++\.)*+ (?: Ignore | Disabled | PendingFeature | NotYetImplemented
                    | Test\s*+\([\s\S]{0,2000}?enabled\s*+=\s*+false )
"""
_ANNOTATION_PATTERNS = (
    r"Ignore(?<!\wIgnore)(?:d|Rest|Suite)?\b",
    r"Disabled\b(?<!\wDisabled)",
    r"enabled\s*+=\s*+false",
    r"PendingFeature",
    r"NotYetImplemented\b",
)
_DISABLING_PATTERNS = {
    "java": (_JAVA_DISABLING_PATTERN,),
    "kotlin": (*_ANNOTATION_PATTERNS, r"x(?<!\wx)[a-zA-Z]++\s*+\(", r'"\s*+(?:!|f:)'),
    "groovy": _ANNOTATION_PATTERNS,
    "scala": (*_ANNOTATION_PATTERNS, "pending", r"ignore\b", r"\.only\b", "munitIgnore"),
}
_TEST_ANNOTATION = r"@(?:[a-z]++\.)*+(?:Test|Theory|Parameterized|Repeated)"
_STRING_CONCATENATION = r'""*+\s*+\+\s*+"++'
# The comments by which documentation tools include a region of code in a manual.
_SNIPPET_MARKER = r"""(?mx)
    DELIMITER [ ]?(?: \#[a-zA-Z][\w-]*+$ | tag::\S+\[ | @start\b | \[START[ ] | Sample[sS]tart
                    | (?i:(?:start|begin)[ :-]*+snippet|snippet[ :-]*+(?:start|begin)) )
  | @Sampled\b
"""


def get_code_debts(document: Document) -> list[CodeDebt]:
    """Return the debts in source order. They are computed once for each `document`."""
    return document.get_derived_value(_find_code_debts)


def _find_code_debts(document: Document) -> list[CodeDebt]:
    language, path, text = document.language, document.path, document.text
    if language.skipped_test_pattern and re.search(language.skipped_test_pattern, text):
        return list(find_skipped_tests(MaskedCode(language, text)))
    if not language.throw_patterns:
        return []
    code_text = " ".join(document.segments[::2])
    is_test_file = language.is_test_file(path)
    has_disabled_test = _may_have_disabled_test(language, code_text)
    has_assumption = _may_have_failing_assumption(language, code_text)
    has_stub = not is_test_file and _may_have_stub(language, code_text)
    is_test_code = is_test_file or "/src/main/" not in f"/{path}"
    has_commented_test = is_test_code and _may_have_commented_test(document)
    if not (has_disabled_test or has_assumption or has_stub or has_commented_test):
        return []
    # Documentation snippets are intentionally incomplete or disabled.
    snippet_marker = _SNIPPET_MARKER.replace("DELIMITER", language.comments.line_start)
    if source_paths.is_sample_file(path) and re.search(snippet_marker, text):
        return []
    code = MaskedCode(language, text)
    debts = [*find_disabled_tests(code, is_test_file)] if has_disabled_test else []
    debts += find_failing_assumptions(code) if has_assumption else ()
    debts += find_stubs(code, path) if has_stub else ()
    debts += find_commented_tests(document) if has_commented_test else ()
    return sorted(debts)


def _may_have_commented_test(document: Document) -> bool:
    return bool(re.search(_TEST_ANNOTATION, "".join(document.segments[1::2])))


def _may_have_disabled_test(language: LanguageSpec, text: str) -> bool:
    return any(compile_pattern(each).search(text) for each in _DISABLING_PATTERNS[language.name])


def _may_have_failing_assumption(language: LanguageSpec, text: str) -> bool:
    patterns = _SCALA_ASSUMPTION_PATTERNS if language.name == "scala" else _ASSUMPTION_PATTERNS
    return any(compile_pattern(pattern).search(text) for pattern in patterns)


def _may_have_stub(language: LanguageSpec, text: str) -> bool:
    if language.placeholder_pattern and compile_pattern(language.placeholder_pattern).search(text):
        return True
    matches = (compile_pattern(pattern).search(text) for pattern in language.throw_patterns)
    if not (starts := [match.start() for match in matches if match]):
        return False
    code = re.sub(_STRING_CONCATENATION, "", text[min(starts) :].lower().replace("'", '"'))
    return (
        any(word in code for word in ("todo", "fixme", "nyi"))
        or ("yet" in code and "supported" in code)
        or bool(re.search("mplement(?![sa])", code))
    )
