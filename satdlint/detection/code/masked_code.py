"""Minimal parsing for the code rules, on source whose comments and literals are masked."""

import re
from collections.abc import Iterator

from satdlint.records import NamedTuple
from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.lexer import compile_pattern
from satdlint.syntax.symbols import ARGUMENTS

MAX_SCAN_CHARACTERS = 2000
"""Limits each lookahead and lookbehind, which keeps the total time linear."""
_DELIMITER = r"[(),{}\[\]]"
_ESCAPES = dict.fromkeys("nrt\n", " ")


class CodeDebt(NamedTuple):
    """A disabled test or a stub. Offsets are in the source text, ends exclusive."""

    start: int
    end: int
    kind: str
    construct: str
    """The construct that admits the debt, such as `@Disabled` or `TODO()`."""
    reason: str
    """Empty if the code gives none."""
    symbol_offset: int
    """An offset whose enclosing symbol is the test or the function."""
    extent: tuple[int, int]
    """Comments within this span, and directly above it, relate to this debt."""
    is_in_comment: bool = False
    """Whether this stands for a file's commented-out tests, to which no comment relates."""
    is_suppressed: bool = False
    is_reason_name: bool = False
    """Whether `reason` is the name of the test, which does not say why it is disabled."""


class MaskedCode:
    def __init__(self, language: LanguageSpec, text: str) -> None:
        self.language = language
        self.raw_text = text
        self.text = language.mask_non_code(text)

    def get_text_before(self, offset: int) -> str:
        return self.text[max(0, offset - MAX_SCAN_CHARACTERS) : offset]

    def match_pattern(self, pattern: str, offset: int) -> re.Match[str] | None:
        return compile_pattern(pattern).match(self.text, offset, offset + MAX_SCAN_CHARACTERS)

    def iter_matches(self, pattern: str) -> Iterator[re.Match[str]]:
        return compile_pattern(pattern).finditer(self.text)

    def find_line_start(self, offset: int) -> int:
        return offset - len(self.get_text_before(offset).rpartition("\n")[2])

    def find_line_end(self, offset: int) -> int:
        return offset + len(self.text[offset : offset + MAX_SCAN_CHARACTERS].partition("\n")[0])

    def create_test_debt(self, start: int, end: int, construct: str, reason: str) -> CodeDebt:
        """Return a disabled test whose extent is its lines, and whose `reason` is its name."""
        extent = (self.find_line_start(start), self.find_line_end(end))
        return CodeDebt(start, end, "test", construct, reason, start, extent, is_reason_name=True)

    def parse_arguments(self, offset: int) -> tuple[int, list[tuple[int, int]]]:
        """Return the end offset of the argument list at `offset`, and each argument's span.

        Without a list, the end is `offset`. An unclosed list ends with its line.
        """
        paren = self.match_pattern(r"[ \t]*+\(", offset)
        if paren is None:
            return offset, []
        spans, start, depth = [], paren.end(), 0
        for token in re.compile(_DELIMITER).finditer(self.text, start, start + MAX_SCAN_CHARACTERS):
            if token[0] in "({[":
                depth += 1
            elif depth:
                depth -= token[0] != ","
            elif token[0] == "}":
                break
            else:
                spans.append((start, token.start()))
                start = token.end()
                if token[0] == ")":
                    return start, spans
        line = self.text[paren.end() : self.find_line_end(paren.end())]
        end = paren.end() + len(line.rstrip())
        return end, [(paren.end(), end)]

    def get_string_value(self, start: int, end: int) -> str:
        """Join an expression's literals: `"no " + kind + " yet"` gives `no {kind} yet`."""
        parts = []
        for index, literal in enumerate(re.compile(r'" *+"').finditer(self.text, start, end)):
            between = " ".join(self.text[start : literal.start()].split())
            operand_pattern = r"\+ ?(.+?) ?\+" if index else r"([^(]+?(?:\(\))?) ?\+"
            if operand := re.fullmatch(operand_pattern, between):
                parts.append(f"{{{operand[1]}}}")
            elif between != "+":
                parts.append(" ")
            parts.append(_unquote_literal(self.raw_text[literal.start() : literal.end()]))
            start = literal.end()
        if parts and (operand := re.fullmatch(r"\+ ?([\w.()]++)", self.text[start:end].strip())):
            parts.append(f"{{{operand[1]}}}")
        return " ".join("".join(parts).split())


def _unquote_literal(literal: str) -> str:
    quote = literal[:3] if literal[:3] in ('"""', "'''") else literal[0]
    content = literal.removeprefix(quote).removesuffix(quote)
    return re.sub(r"""\\([nrt\n"'\\$])""", lambda match: _ESCAPES.get(match[1], match[1]), content)


def find_statement_start(code: str) -> int:
    """Return the offset after the last semicolon or brace of `code` that is in no argument list."""
    code = re.sub(ARGUMENTS, lambda match: " " * len(match[0]), code)
    return max(map(code.rfind, ";{}")) + 1


def find_declaration_start(code: str) -> int:
    """Return the offset of the last line of `code`, or of the annotations above that line."""
    lines = code.split("\n")
    first = len(lines) - 1
    while first and lines[first - 1].lstrip().startswith("@"):
        first -= 1
    return sum(len(line) + 1 for line in lines[:first])
