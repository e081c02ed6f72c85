"""Finds tests that are disabled unconditionally."""

import re
from collections.abc import Iterable, Iterator

from satdlint.detection.code.disabling_calls import (
    find_disabled_kotest_tests,
    find_disabled_scala_tests,
)
from satdlint.detection.code.masked_code import CodeDebt, MaskedCode
from satdlint.detection.tag_words import parse_word_set
from satdlint.records import NamedTuple

_DISABLING_ANNOTATIONS = parse_word_set("""
    org.junit.Ignore org.junit.jupiter.api.Disabled org.junit.platform.suite.api.Disabled
    org.testng.annotations.Ignore net.jqwik.api.Disabled kotlin.test.Ignore
    io.kotest.core.annotation.Ignored io.kotest.core.spec.Ignored
    io.kotest.core.spec.style.AnnotationSpec.Ignore
    spock.lang.Ignore spock.lang.IgnoreRest spock.lang.PendingFeature
    groovy.test.NotYetImplemented groovy.transform.NotYetImplemented
    org.scalatest.Ignore munit.IgnoreSuite
""")
_DISABLING_NAMES = sorted({name.rpartition(".")[2] for name in _DISABLING_ANNOTATIONS})
_TEST_FRAMEWORK = r"scalatest|munit|zio\.test|kotest|(?::|extends)\s*+[\w.]+(?:Spec|Suite)"
_TESTNG_TEST = "org.testng.annotations.Test"
_HEADER = r"[^(){};=]*+"
_SCALA_HEADER = r"(?:[^(){};=:]++|:(?![ ]*+\n))*+"
_TYPE = r"\b(?:class|object|trait|interface|record)\s++([\w$]*+)"
_NON_TEST_DECLARATION = r"\b(?:va[lr]|enum|annotation)\s|@interface|\babstract\b"
_TEST_ANNOTATION = r"(?:Test|TestFactory|TestTemplate|Theory|Unroll|Nested|Suite)$"
_MAX_HELPER_CHARACTERS = 20_000
_TEST_CLASS = r"(?:Tests?|TestCase|IT|Spec|Suite)$"
_HELPER_CLASS = r"^(?:Abstract|Base)|(?:Base|Helper|Support|Utils?)$"
_BENCHMARK_NAME = r"[bB]enchmark|(?:\bp|P)erf(?:ormance)?(?![a-z])"
_TEST_NAME_AFTER_CALL = r'\s*+ (?:\(\s*+|(?:should|must|can)\s++) \w*+ ("[ ]*+")'
_TEST_DECLARATION = r'@[\w.]*?(?:Test|Theory|Suite)|\b(?:def|void)\s++(?:"|test)'

_IMPORT = r"""
    import\s++ (?:static\s++)? (?P<package>(?>\w++\.)++)
    (?: \{(?P<group>[^{}]*+)\}                   # a.{B, C => D}
      | (?P<one>[\w*]++(?:[ ]++as[ ]++\w++)?) )  # a.B as C, a.*
"""
_ANNOTATION_DECLARATIONS = (r"@interface\s++(\w++)", r"annotation class\s++(\w++)")
_ANNOTATION = r"@(?!interface\b)([\w.:]++|\[)"
_BRACKETED_ANNOTATION = r"\s*+([\w.]++)"
_TO_NEXT_ANNOTATION = (
    r"(?>[\s\]]++|(?:public|protected|private|internal|final|static|open)\b)*+(?=@)"
)


def find_disabled_tests(code: MaskedCode, is_test_file: bool) -> Iterator[CodeDebt]:
    file = _TestFile(code)
    for annotations in _find_annotation_groups(code, file.disabling_name_pattern):
        if debt := file.find_debt(annotations):
            yield debt
    if not (is_test_file or re.search(_TEST_FRAMEWORK, code.text)):
        return
    if code.language.ignored_test_pattern:
        yield from _find_ignore_calls(code, code.language.ignored_test_pattern)
    if code.language.name == "scala":
        yield from find_disabled_scala_tests(code)
    elif code.language.name == "kotlin":
        yield from find_disabled_kotest_tests(code)


class _TestFile:
    def __init__(self, code: MaskedCode) -> None:
        self._code = code
        self._imports = _ImportTable(code)
        self._next_test_offset = -1

    @property
    def disabling_name_pattern(self) -> str:
        full_names = {*_DISABLING_ANNOTATIONS, _TESTNG_TEST}
        aliases = [
            name
            for name, full_name in self._imports.by_name.items()
            if full_name in full_names and not full_name.endswith(f".{name}")
        ]
        return "|".join([r"\[|Test\s*+\(", *_DISABLING_NAMES, *map(re.escape, aliases)])

    def _contains_tests(self, header: re.Match[str], group: list[_Annotation]) -> bool:
        """Return whether the class has a test. It ends at a brace with the indent of its header."""
        start = group[0].start
        if self._next_test_offset < start:
            test = re.compile(_TEST_DECLARATION).search(self._code.text, start)
            self._next_test_offset = test.start() if test else len(self._code.text)
        if self._next_test_offset == len(self._code.text):
            return False
        indent = self._code.text[self._code.find_line_start(start) : start]
        end = min(self._next_test_offset, start + _MAX_HELPER_CHARACTERS)
        return f"\n{indent}}}" not in self._code.text[header.end() : end]

    def find_debt(self, group: list[_Annotation]) -> CodeDebt | None:
        pattern = _SCALA_HEADER if self._code.language.name == "scala" else _HEADER
        header = self._code.match_pattern(rf"\]?{pattern}", group[-1].end)
        assert header
        is_test = self._looks_like_test(header, group)
        for annotation in group:
            if self._is_disabled_in_testng(annotation):
                construct, reason = "enabled = false", self._get_reason(annotation, "description")
            elif self._is_disabling(annotation, is_test):
                construct = f"@{annotation.name.rpartition('.')[2]}"
                reason = self._get_reason(annotation, "value|reason")
            else:
                continue
            if re.search(_BENCHMARK_NAME, header[0]):
                return None
            # Tests of a runner or a rule keep their fixtures in ignored static classes.
            is_fixture = not reason and re.search(r"\bstatic\s++(?:final\s++)?class", header[0])
            if is_fixture or not self._declares_test(header, group):
                return None
            name_line = header.end() - len(header[0].lstrip())
            # A comment after the opening brace relates to the body, unless on the annotation line.
            last = max(name_line, self._code.find_line_end(group[-1].end))
            extent = (self._code.find_line_start(group[0].start), last)
            return CodeDebt(
                annotation.start, annotation.end, "test", construct, reason, header.end(), extent
            )
        return None

    def _is_disabled_in_testng(self, annotation: _Annotation) -> bool:
        is_test = self._imports.resolve_name(annotation.name, ()) in (_TESTNG_TEST, "Test")
        arguments = (self._code.text[start:end].split() for start, end in annotation.arguments)
        return is_test and "enabled=false" in map("".join, arguments)

    def _is_disabling(self, annotation: _Annotation, is_test: bool) -> bool:
        name = self._imports.resolve_name(annotation.name, _DISABLING_ANNOTATIONS)
        return name in _DISABLING_ANNOTATIONS or (name in _DISABLING_NAMES and is_test)

    def _looks_like_test(self, header: re.Match[str], group: list[_Annotation]) -> bool:
        """Used when no import identifies the package of an annotation such as `@Ignore`."""
        if re.search(_TYPE, header[0]):
            is_specification = bool(re.search(r"extends\s++Spec|:\s*+\w+Spec$", header[0]))
            return self._contains_tests(header, group) or is_specification
        return _has_test_annotation(group) or bool(re.search(r'\b(?:def|void)\s++"', header[0]))

    def _declares_test(self, header: re.Match[str], group: list[_Annotation]) -> bool:
        """`@Ignore` is also used on helpers and base classes, which are not tests."""
        if re.search(_NON_TEST_DECLARATION, header[0]):
            return False
        if declared := re.search(_TYPE, header[0]):
            if self._contains_tests(header, group) or _has_test_annotation(group):
                return True
            # The supertypes of a Kotlin or Scala class follow its constructor.
            constructor_end = self._code.parse_arguments(header.end())[0]
            supertypes = self._code.match_pattern(r"\s*+(?::|extends)[^(){]*+", constructor_end)
            signature = header[0] + (supertypes[0] if supertypes else "")
            name, parent = declared[1], "".join(re.split(r"\bextends\s|:", signature)[1:])
            if re.search(_HELPER_CLASS, name) or not (parent or self._is_empty(header)):
                return False
            return bool(re.search(_TEST_CLASS, name) or re.search("Test|Spec|Suite", parent))
        is_field = self._code.text.startswith((";", "="), header.end())
        return not is_field or "def " in header[0]

    def _is_empty(self, header: re.Match[str]) -> bool:
        return bool(self._code.match_pattern(r"\{?\s*+(?:\}|\Z)", header.end()))

    def _get_reason(self, annotation: _Annotation, names: str) -> str:
        """Return the unnamed argument or one that matches `names`: its string, or its source."""
        for start, end in annotation.arguments:
            named = re.compile(r"\s*+(\w++)\s*+=").match(self._code.text, start, end)
            if named is None or re.fullmatch(names, named[1]):
                start = named.end() if named else start
                source = self._code.text[start:end].strip()
                return self._code.get_string_value(start, end) if '"' in source else source
        return ""


def _has_test_annotation(group: list[_Annotation]) -> bool:
    return any(re.search(_TEST_ANNOTATION, annotation.name) for annotation in group)


def _find_ignore_calls(code: MaskedCode, pattern: str) -> Iterator[CodeDebt]:
    """ScalaTest's `ignore` takes no reason, so the test's name is used as the reason."""
    for match in code.iter_matches(pattern):
        start, end = match.span()
        line_start = code.find_line_start(start)
        name = re.search(r'" *+"(?=\s*+(?:taggedAs\b[^"]*+)?$)', code.get_text_before(start))
        if name:
            first, last = (start - len(name.string) + offset for offset in name.span())
        elif code.text[line_start:start].rstrip()[-1:] in ("", "{", ";") and (
            name := code.match_pattern(_TEST_NAME_AFTER_CALL, end)
        ):
            first, last = name.span(1)
            end = code.parse_arguments(end)[0] if name[0].lstrip()[0] == "(" else last
            if not code.match_pattern(r"\s*+(?:[{(:]|in\b|taggedAs\b)", end):
                continue
        else:
            continue
        extent = (min(line_start, code.find_line_start(first)), code.find_line_end(end))
        test_name = code.get_string_value(first, last)
        yield CodeDebt(start, end, "test", "ignore", test_name, start, extent, is_reason_name=True)


class _Annotation(NamedTuple):
    name: str
    start: int
    end: int
    arguments: list[tuple[int, int]]


def _find_annotation_groups(code: MaskedCode, names: str) -> Iterator[list[_Annotation]]:
    """Yield all annotations of each declaration that has one matching the pattern `names`."""
    search = re.compile(_ANNOTATION).search
    position = 0
    for target in re.finditer(rf"@(?>\w++\.)*+(?:{names})", code.text):
        if target.start() < position:
            continue
        statement_end = max(code.text.rfind(end, position, target.start()) for end in (";", "}\n"))
        position = max(position, statement_end)
        group: list[_Annotation] = []
        while (group or position <= target.start()) and (match := search(code.text, position)):
            position = match.end()
            if match[1] != "[":
                position, arguments = code.parse_arguments(position)
                group.append(_Annotation(match[1], match.start(), position, arguments))
            # Kotlin's `@[Ignore Test]`
            while match[1] == "[" and (item := code.match_pattern(_BRACKETED_ANNOTATION, position)):
                position, arguments = code.parse_arguments(item.end())
                group.append(_Annotation(item[1], item.start(1), position, arguments))
            gap = code.match_pattern(_TO_NEXT_ANNOTATION, position)
            if group and not (gap and code.match_pattern(_ANNOTATION, gap.end())):
                yield group
                group = []


class _ImportTable:
    def __init__(self, code: MaskedCode) -> None:
        declared = [*re.findall(pattern, code.text) for pattern in _ANNOTATION_DECLARATIONS]
        self.by_name: dict[str, str] = {name: f"this file.{name}" for name in declared}
        self._wildcards: set[str] = set()
        for match in code.iter_matches(_IMPORT):
            for item in (match["one"] or match["group"]).split(","):
                words = item.split()
                if words in (["*"], ["_"]):
                    self._wildcards.add(match["package"])
                elif words:
                    self.by_name[words[-1]] = match["package"] + words[0]

    def resolve_name(self, name: str, known: Iterable[str]) -> str:
        """Return the qualified name, or else `name`. Wildcard imports resolve only to `known`."""
        if name in self.by_name:
            return self.by_name[name]
        for full_name in known:
            if full_name.endswith(f".{name}") and full_name.removesuffix(name) in self._wildcards:
                return full_name
        return name
