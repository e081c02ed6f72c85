"""Finds test methods that are commented out, whole or only their `@Test`."""

import re
from collections.abc import Iterator

from satdlint.detection.code.masked_code import MAX_SCAN_CHARACTERS, CodeDebt, find_statement_start
from satdlint.findings import format_count
from satdlint.records import NamedTuple
from satdlint.syntax.base import Comment
from satdlint.syntax.document import Document
from satdlint.syntax.symbols import ARGUMENTS

_MAX_LISTED_NAMES = 5
_TEST_ANNOTATION = (
    r"@(?:[a-z]++\.)*+(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory)\b"
)
_LEADING_TEST_ANNOTATION = rf"(?m)^[ \t]*+(?:@\w++ ++){{0,4}}?({_TEST_ANNOTATION})"
_ANNOTATIONS = rf"(?:@[\w.]++(?:[ ]?{ARGUMENTS})?\s*+)"
_METHOD = rf"""
    (?: {_ANNOTATIONS} | (?:public|protected|private|internal|final|override|open|suspend)\s++ )*+
    (?:void|fun|def|[A-Z]\w*+(?:<[^(){{}}\n]*>)?) \s++ (?P<name>[\w$]++|"[ ]*+")
    (?: \s*+ {ARGUMENTS} \s*+ (?:[{{=:]|throws\b) | (?<=\w) [ ]*+ [:=] )
"""
_SAMPLE_INTRODUCTION = (
    r"(?i)<pre>|<code>|\{@code|```|\b(?:examples?|usage|e\.g\.|like[ ](?:this|so)|template):"
)
# JUnit 3 runs a method by its name, and TestNG each public method of an annotated class.
_IMPLICIT_TESTS = rf"\bextends\s++TestCase\b|{_TEST_ANNOTATION}[^;{{}}]{{0,400}}?\sclass\s"


class _CommentedTest(NamedTuple):
    start: int
    end: int
    name: str
    is_suppressed: bool


def find_commented_tests(document: Document) -> list[CodeDebt]:
    """Return one debt for all of them, at the first. Its reason starts with their number."""
    tests = list(_iter_commented_tests(document))
    tests = [test for test in tests if not test.is_suppressed] or tests
    if not tests:
        return []
    names = [test.name for test in tests[:_MAX_LISTED_NAMES]]
    ellipsis = ", ..." if len(tests) > len(names) else ""
    reason = f"{format_count(len(tests), 'commented-out test')}: {', '.join(names)}{ellipsis}"
    start, end, _, is_suppressed = tests[0]
    debt = CodeDebt(start, end, "test", "commenting out", reason, start, (start, end))
    return [debt._replace(is_in_comment=True, is_reason_name=True, is_suppressed=is_suppressed)]


def _iter_commented_tests(document: Document) -> Iterator[_CommentedTest]:
    language, comments = document.language, document.raw_comments
    live_code = language.mask_non_code(document.text)
    has_implicit_tests = bool(re.search(_IMPLICIT_TESTS, live_code))
    for index, comment in enumerate(comments):
        if comment.is_documentation or not re.search(_TEST_ANNOTATION, comment.text):
            continue
        body = comment.body
        sample = re.search(_SAMPLE_INTRODUCTION, body)
        is_suppressed = _is_suppressed(document, comments[max(0, index - 1)], comment)
        position = 0
        for match in re.finditer(_LEADING_TEST_ANNOTATION, body):
            if match.start() < position or (sample and sample.start() < match.start()):
                continue
            start, end = (comment.start + offset for offset in match.span(1))
            source = _uncomment_source(document, index, body, match.start(1))
            method = re.match(_METHOD, language.mask_non_code(source), re.VERBOSE)
            if method is None:
                continue
            position = match.start(1) + method.end()
            name_start = start + method.start("name")
            is_live = bool(live_code[name_start].strip())
            if is_live and (has_implicit_tests or _has_test_annotation(live_code, name_start)):
                continue
            name = source[slice(*method.span("name"))].strip("`\"'")
            yield _CommentedTest(start, end, name, is_suppressed)


def _uncomment_source(document: Document, index: int, body: str, offset: int) -> str:
    """Return the source from `offset` in `body`, that of the comment at `index`, as code."""
    comments = document.raw_comments
    source = body[offset : offset + MAX_SCAN_CHARACTERS]
    start = comments[index].start + offset
    # The method can continue in the next comment.
    for following in comments[index + 1 : index + 2]:
        is_near = following.start < start + MAX_SCAN_CHARACTERS
        if is_near and (gap := document.text[start + len(source) : following.start]).isspace():
            source += gap + following.body[:MAX_SCAN_CHARACTERS]
    return source + document.text[start + len(source) : start + MAX_SCAN_CHARACTERS]


def _has_test_annotation(live_code: str, name_offset: int) -> bool:
    before = live_code[max(0, name_offset - MAX_SCAN_CHARACTERS) : name_offset]
    header = before[find_statement_start(before) :]
    return bool(re.search(r"@[\w.]*?(?:Test|Theory|Property)", header))


def _is_suppressed(document: Document, previous: Comment, comment: Comment) -> bool:
    """Whether `comment` has a directive, or follows directly on a comment that has one."""
    gap = document.text[previous.start + len(previous.text) : comment.start]
    is_adjacent = not gap.strip() and gap.count("\n") <= 1
    has_directive = document.suppressions.has_directive
    return has_directive(comment) or (is_adjacent and has_directive(previous))
