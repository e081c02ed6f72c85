"""Finds packages, types and the declarations that enclose an offset, without a parser.

A full parse takes about twenty times as long, and fails on half-written code. Each `code` is a
result of `LanguageSpec.mask_non_code`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.lexer import (
    C_BLOCK_COMMENT,
    compile_pattern,
    match_pattern,
)

NAME = r'[^\W\d][\w$]*+|"[ ]*+"'
"""A name in masked code, where one in backticks or quotes is blank."""
ARGUMENTS = r"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"
ANNOTATION = rf"@[\w.:]++(?:{ARGUMENTS})?"
_MAX_DEPTH = 32
_MAX_NAME_CHARACTERS = 200
_MAX_SIGNATURE_CHARACTERS = 4000
_FIRST_TYPE_SEARCH_CHARACTERS = 200

# A pattern that starts with letters is much faster to search for than one with a lookbehind.
_JAVA_KEYWORDS = "|".join(rf"{word}(?<![\w$.]{word})" for word in ("class", "interface", "enum"))
_JAVA_TYPE = rf"(?:{_JAVA_KEYWORDS}|record(?<![\w$.]record)(?=\s++[\w$]++\s*+[(<]))\s++([\w$]++)"
_JAVA_PREAMBLE = rf"""
    (?> \s++ | {C_BLOCK_COMMENT} | //.*+
      | (?:package|import(?:[ ]static)?)[ ][\w.*]++; )*+
"""
_JAVA_STATEMENTS = frozenset(("catch", "for", "if", "switch", "synchronized", "try", "while"))
_SCRIPT_BLOCK = r"""
    (?!(?:if|else|for|while|do|try|catch|finally|switch|when)\b)
    (?P<call>[a-z][\w.]*+) (?:<[\w.]++>)?
    (?:\( (?P<label>"[ ]*+")? [^()\n]*+ \))? [ ]*+ \{          # android {    stage('Build') {
"""
_OPENING_BRACKETS = {")": "(", "]": "[", "}": "{"}
_XML_TAG = r"<(?P<closing>/)?(?P<name>[\w:.-]++)[^<>]*+>(?P<content>[^<]*+)"


def find_java_package(language: LanguageSpec, text: str) -> str:
    declaration = re.search(r"(?m)^[ \t]*+package\s++([\w$.]++)\s*+;", text)
    return declaration[1] if declaration else ""


def join_package_clauses(language: LanguageSpec, text: str) -> str:
    # A segment that is a keyword stands in backticks, which the lexer would mask.
    header = language.mask_non_code(
        re.sub(r"`(\w+)`", r"\1", text[: language.find_header_end(text)])
    )
    return ".".join(re.findall(r"(?m)^[ \t]*+package[ \t]++(?!object\b)([\w$.]++)", header))


def find_first_java_type(language: LanguageSpec, text: str) -> tuple[int, str] | None:
    for brace in language.lexer.iter_braces(text, match_pattern(_JAVA_PREAMBLE, text).end()):
        if declaration := re.search(_JAVA_TYPE, language.mask_non_code(brace[0])):
            return brace.start() + declaration.start(1), declaration[1]
    return None


def find_first_declared_type(language: LanguageSpec, text: str) -> tuple[int, str] | None:
    # The type usually follows the header, and masking the whole text takes far longer.
    end = text.find("\n", language.find_header_end(text) + _FIRST_TYPE_SEARCH_CHARACTERS)
    pattern = compile_pattern(_build_declaration_pattern(language))
    for prefix in (text[:end], text) if end > 0 else (text,):
        for declaration in pattern.finditer(language.mask_non_code(prefix)):
            if declaration["type"]:
                return declaration.start("type"), text[slice(*declaration.span("type"))].strip("`")
    return None


def _build_declaration_pattern(language: LanguageSpec) -> str:
    return rf"(?<![\w$.])(?:{language.declaration_pattern})"


def iter_java_symbols(
    language: LanguageSpec, text: str, offsets: Sequence[int]
) -> Iterator[str | None]:
    """Javadoc, and a bracket in a signature, belong to the declaration that follows."""

    @cache
    def parse_block(brace: re.Match[str]) -> tuple[str | None, int]:
        """Return the name that the block declares, and the offset of its signature."""
        code = language.mask_non_code(brace[0][:-1])
        start = code.rfind(";") + 1
        return _parse_java_signature(code[start:].strip()), brace.start() + start

    braces = language.lexer.iter_braces(text)
    next_brace = next(braces)
    open_blocks: list[re.Match[str]] = []
    depth = 0
    for offset in offsets:
        while next_brace.start(1) < offset:
            depth = max(0, depth + (1 if next_brace[1] == "{" else -1))
            del open_blocks[depth:]
            if next_brace[1] == "{" and depth <= _MAX_DEPTH:
                open_blocks.append(next_brace)
            next_brace = next(braces)
        blocks = open_blocks[:]
        may_be_in_signature = text.startswith(("/**", "///", "(", "{"), offset)
        if may_be_in_signature and next_brace[1] == "{" and parse_block(next_brace)[1] <= offset:
            blocks.append(next_brace)
        yield ".".join(filter(None, (parse_block(block)[0] for block in blocks))) or None


def _parse_java_signature(signature: str) -> str | None:
    signature = signature[-_MAX_SIGNATURE_CHARACTERS:]
    if declaration := re.search(_JAVA_TYPE, signature):
        return declaration[1]
    prefix, closing, suffix = signature.rpartition(")")
    if not closing or not re.fullmatch(r"[\s\[\]]*+(?:throws\s[^=(]*+)?", suffix):
        return None
    depth = 1
    for parenthesis in reversed(list(re.finditer(r"[()]", prefix))):
        depth += 1 if parenthesis[0] == ")" else -1
        if depth == 0:
            words: list[str] = re.findall(r"[\w$]+", prefix[: parenthesis.start()])
            is_method = words and words[-1] not in _JAVA_STATEMENTS and "new" not in words
            return words[-1] if is_method else None
    return None


def find_pom_symbols(language: LanguageSpec, text: str, offsets: Sequence[int]) -> list[str | None]:
    """Name the section and the ids in it: `build.maven-jar-plugin`, `profiles.release`."""
    # An element's id may follow the comment, so each element holds its name in a mutable list.
    elements: list[list[str]] = []
    paths: list[list[list[str]]] = []
    for tag in re.finditer(_XML_TAG, language.mask_non_code(text).replace('"', " ")):
        while len(paths) < len(offsets) and offsets[len(paths)] < tag.start():
            paths.append(elements[1:_MAX_DEPTH])
        if tag["closing"]:
            del elements[-1:]
        elif not text.endswith("/>", 0, tag.start("content")):
            if tag["name"] in ("artifactId", "id") and len(elements) > 2:
                elements[-1][:] = tag["content"][:_MAX_NAME_CHARACTERS].split()[:1]
            elements.append([tag["name"][:_MAX_NAME_CHARACTERS]] if len(elements) == 1 else [])
    paths += [elements[1:_MAX_DEPTH]] * (len(offsets) - len(paths))
    return [".".join(name for names in path for name in names) or None for path in paths]


def find_scoped_symbols(
    language: LanguageSpec, text: str, offsets: Sequence[int]
) -> list[str | None]:
    """Documentation belongs to the declaration that follows it."""
    code = language.mask_non_code(text)
    declaration = _build_declaration_pattern(language)
    pattern = rf"(?:\s++|{ANNOTATION})*+ (?:[\w \t.<>\[\],?]{{0,200}}?({declaration}))?"
    targets = []
    signature = None
    for offset in offsets:
        if not text.startswith(("/**", "///"), offset):
            targets.append(offset)
            continue
        if signature is None or signature.end() <= offset:
            signature = match_pattern(pattern, code, offset)
        targets.append(signature.end() if signature[1] else offset)
    names = dict(_ScopeScanner(language, text, code).iter_symbols(sorted(targets)))
    return [names[target] for target in targets]


class _Scope:
    def __init__(self, name: str, depth: int, indent: int, is_script_block: bool) -> None:
        """`depth` is the number of brackets that are open around the signature."""
        self.name, self.depth, self.indent = name, depth, indent
        self.is_script_block = is_script_block
        self.ends_with_brace = True


class _ScopeScanner:
    """Tracks declarations whose bodies may lack braces, as in `fun f() = 1` and Scala 3.

    A scope ends at its closing brace, or at a line that is indented no further than its own.
    """

    def __init__(self, language: LanguageSpec, text: str, code: str) -> None:
        self._language = language
        self._text = text
        self._code = code
        self._continuation = compile_pattern(language.continuation_pattern)
        self._brackets: list[str] = []
        self._bracket_counts: Counter[str] = Counter()
        self._scopes: list[_Scope] = []
        self._indent = 0

    def iter_symbols(self, offsets: Sequence[int]) -> Iterator[tuple[int, str | None]]:
        """Yield each of the ascending `offsets` with its enclosing symbol."""
        declaration = _build_declaration_pattern(self._language)
        pattern = compile_pattern(rf"\n\s*+ | [(){{}}\[\];=] | :(?=[ ]*+\n) | {declaration}")
        self._start_line(0, 0)
        closing_offsets = pair_braces(self._code)
        token = pattern.search(self._code)
        for offset in offsets:
            while token and token.end() <= offset:
                self._consume_token(token)
                # Skip a body that ends before `offset`, as most do.
                closing = closing_offsets.get(token.start()) or offset
                token = pattern.search(self._code, closing if closing < offset else token.end())
            scopes = self._scopes
            if token and token.start() < offset and token[0][0] == "\n":
                # An unindented comment does not end a body that continues below it.
                indent = max(self._get_indent(offset), self._get_indent(token.end()))
                scopes = scopes[: self._count_open_scopes(indent, token.end())]
            yield offset, ".".join(scope.name for scope in scopes) or None

    def _consume_token(self, token: re.Match[str]) -> None:
        if token.lastgroup:
            self._open_scope(token, token.lastgroup)
        elif token[0][0] == "\n":
            self._start_line(token.end(), self._get_indent(token.end()))
        elif token[0] in "({[":
            self._brackets.append(token[0])
            self._bracket_counts[token[0]] += 1
        elif token[0] in _OPENING_BRACKETS:
            self._close_bracket(_OPENING_BRACKETS[token[0]])
        elif scope := self._get_current_scope():
            if token[0] != ";":
                scope.ends_with_brace = False
            elif scope.indent >= self._indent:
                self._scopes.pop()

    def _start_line(self, offset: int, indent: int) -> None:
        self._indent = indent
        scopes = self._scopes
        del scopes[self._count_open_scopes(indent, offset) :]
        is_script_level = scopes[-1].is_script_block if scopes else not indent
        if self._language.has_script_blocks and is_script_level:
            block = compile_pattern(_SCRIPT_BLOCK).match(self._code, offset)
            if block and len(self._brackets) == len(scopes):
                self._open_scope(block, "label" if block["label"] else "call")

    def _open_scope(self, match: re.Match[str], group: str) -> None:
        while (scope := self._get_current_scope()) and scope.indent >= self._indent:
            self._scopes.pop()
        if len(self._scopes) < _MAX_DEPTH:
            raw_name = self._text[slice(*match.span(group))][:_MAX_NAME_CHARACTERS]
            name = " ".join(raw_name.strip("`\"'").split())
            is_script_block = group in ("label", "call")
            self._scopes.append(_Scope(name, len(self._brackets), self._indent, is_script_block))

    def _close_bracket(self, opening: str) -> None:
        """In half-written code, a brace also closes the parentheses left open inside it."""
        brackets, scopes = self._brackets, self._scopes
        if not self._bracket_counts[opening] or (opening != "{" and brackets[-1] != opening):
            return
        while (bracket := brackets.pop()) != opening:
            self._bracket_counts[bracket] -= 1
        self._bracket_counts[opening] -= 1
        while scopes and scopes[-1].depth > len(brackets):
            scopes.pop()
        if opening == "{" and (scope := self._get_current_scope()) and scope.ends_with_brace:
            scopes.pop()

    def _get_current_scope(self) -> _Scope | None:
        """Return the innermost scope, unless a bracket has opened since its signature."""
        scopes = self._scopes
        return scopes[-1] if scopes and scopes[-1].depth == len(self._brackets) else None

    def _count_open_scopes(self, indent: int, offset: int) -> int:
        """Count the scopes that continue on the line whose code starts at `offset`."""
        count = len(self._scopes)
        for scope in reversed(self._scopes):
            if scope.depth != len(self._brackets) or scope.indent < indent:
                break
            if scope.indent == indent and self._continuation.match(self._code, offset):
                break
            count -= 1
        return count

    def _get_indent(self, offset: int) -> int:
        line = self._text[max(0, offset - _MAX_NAME_CHARACTERS) : offset].rpartition("\n")[2]
        return len(line) - len(line.lstrip())


def pair_braces(code: str) -> dict[int, int | None]:
    """Map the offset of each opening brace, in order, to that of its closing brace or to None."""
    closing_offsets: dict[int, int | None] = {}
    opening_offsets = []
    for brace in re.finditer(r"[{}]", code):
        if brace[0] == "{":
            opening_offsets.append(brace.start())
            closing_offsets[brace.start()] = None
        elif opening_offsets:
            closing_offsets[opening_offsets.pop()] = brace.start()
    return closing_offsets
