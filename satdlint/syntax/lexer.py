"""The lexer of every language: finds comments and literals in linear time.

One compiled pattern consumes code and flat literals. It stops at literals that may nest, such
as `"${name /* why */}"`, which a stack then tracks. Every repeat is possessive, and every token
may be unclosed: a one-line string then ends with its line, any other token with the file.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import batched, pairwise

from satdlint.records import NamedTuple

NO_MATCH = "(?!)"
_BRACKET_PAIRS = {"{": "{}", "(": "()"}


class CommentSyntax(NamedTuple):
    first_characters: str
    """The characters with which a comment can start."""
    line_start: str = NO_MATCH
    """A pattern for the delimiter of a line comment."""
    block_delimiters: tuple[str, str] | None = None
    blocks_nest: bool = False


type LiteralStart = tuple[int, str]
"""The end offset of the opening delimiter of a literal that may nest, and its body pattern.

The pattern matches from that offset to the literal's end, or to one of these groups:

- `code` ends with the brace or parenthesis that opens embedded code.
- `nested` opens another literal of this kind.
- `push_NAME` opens, and `goto_NAME` continues with, `LiteralSyntax.named_bodies[NAME]`.
- `comment` is a comment. The literal continues after it, unless the group `end` follows.
- `unclosed` matches at the end of a line that lacks the closing delimiter.
"""


class LiteralSyntax(NamedTuple):
    first_characters: str
    """The characters with which a literal can start."""
    flat_pattern: str
    """Matches a whole literal in which nothing nests."""
    nested_start: str = NO_MATCH
    """Where `flat_pattern` fails and this pattern matches, the lexer calls `open_literal`."""
    open_literal: Callable[[str, int], LiteralStart | None] = lambda text, offset: None
    named_bodies: frozendict[str, str] = frozendict()
    closed_code_pattern: str | None = None
    """Matches code in which no literal is open at a NUL. It enables `_split_at_delimiters`."""


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile `pattern` in verbose mode, on first use."""
    return re.compile(pattern, re.VERBOSE)


def match_pattern(pattern: str, text: str, offset: int = 0) -> re.Match[str]:
    """Match `pattern`, which must also accept the empty string, at `offset`."""
    match = compile_pattern(pattern).match(text, offset)
    assert match
    return match


def build_block_pattern(opening: str, closing: str) -> str:
    """Return a pattern for a delimited block. It scans for the last character of `closing`."""
    last = re.escape(closing[-1])
    # The delimiters cannot overlap: the last slash of `/*/` closes nothing.
    prefix = rf"{re.escape(opening)} [\s\S]{{0,{len(closing) - 1}}}+"
    return rf"{prefix} [^{last}]*+ (?:{last}(?<!{re.escape(closing)})[^{last}]*+)*+ {last}?"


C_BLOCK_COMMENT = build_block_pattern("/*", "*/")


def _build_run_pattern(stop_characters: str) -> str:
    """Match Latin-1 text up to one of `stop_characters`, a third faster than `[^...]*+`."""
    codes = pairwise([-1, *sorted(set(map(ord, stop_characters))), 256])
    return "[" + "".join(rf"\x{a + 1:02x}-\x{b - 1:02x}" for a, b in codes if a + 1 < b) + "]*+"


class Lexer:
    """`boundaries` is a flat list of the start and end offsets of the comments found so far."""

    def __init__(self, comments: CommentSyntax, literals: LiteralSyntax) -> None:
        self._comments = comments
        self._literals = literals
        literal, line = f"(?:{literals.flat_pattern}\n)", f"(?:{comments.line_start}).*+"
        delimiters = comments.block_delimiters
        self._block_start = re.escape(delimiters[0]) if delimiters else NO_MATCH
        block = build_block_pattern(*delimiters) if delimiters else NO_MATCH
        comment = f"(?P<comment>{block}|{line})"
        lines = rf"{line} (?:(?P<gap>\n[ \t\f]*+){line} (?:\n[ \t\f]*+{line})*+)?"
        self._first_characters = comments.first_characters + literals.first_characters
        # Each of these patterns is compiled on first use.
        self._joined_comment = f"(?P<comment>{block}|{lines})"
        self._next_comment = f"{self._build_code_pattern(literal)} {self._joined_comment}?"
        run = _build_run_pattern(self._first_characters)
        self._next_token = rf"{run} (?:{comment}|(?P<literal>{literal}))?"
        self._next_embedded_token = {
            brackets: f"{self._build_code_pattern(literal, brackets)} {comment}?"
            for brackets in _BRACKET_PAIRS.values()
        }
        up_to_brace = self._build_code_pattern(f"{block}|{line}|{literal}", "{}")
        self._next_brace = rf"{up_to_brace} ([{{}}]|\Z)"

    def _build_code_pattern(self, skipped_token: str, brackets: str = "") -> str:
        """Match up to the next comment, nested literal or one of `brackets`."""
        run = _build_run_pattern(self._first_characters + brackets)
        stops = [self._block_start, self._comments.line_start, self._literals.nested_start]
        stop = "|".join([*stops, *map(re.escape, brackets)])
        return rf"{run} (?:(?>{skipped_token}|(?!{stop})[\s\S]) {run})*+"

    def split_segments(self, text: str) -> list[str]:
        """Split `text` into alternating code and comments: `["a ", "/* b */", ""]`.

        Consecutive line comments are one comment, except that one after code stands alone.
        """
        return self._split_at_delimiters(text) or self._scan_segments(text)

    def _split_at_delimiters(self, text: str) -> list[str] | None:
        """Ignore literals, which is twice as fast. Return None if that may have cut one."""
        if (closed_code := self._literals.closed_code_pattern) is None or _skip_shebang(text):
            return None
        parts = compile_pattern(self._joined_comment).split(text)
        if not compile_pattern(closed_code).fullmatch("\0".join(parts[::3])):
            return None
        segments: list[str] = []
        for code, comment, gap in batched(parts[:-1], 3, strict=True):
            # Without a line break in `code`, the previous comment ends on this line.
            if gap and (code.rpartition("\n")[2].strip() or (segments and "\n" not in code)):
                segments += code, *comment.partition(gap)
            else:
                segments += code, comment
        return [*segments, parts[-1]]

    def _scan_segments(self, text: str) -> list[str]:
        boundaries = [0]
        match_next = compile_pattern(self._next_comment).match
        offset, length = _skip_shebang(text), len(text)
        while offset < length and (match := match_next(text, offset)):
            if match.lastgroup:
                start, offset = self._get_comment_span(match)
                if match["gap"] and not _starts_line(text, start):
                    boundaries += start, match.start("gap")
                    start = match.end("gap")
                boundaries += start, offset
            elif (offset := match.end()) < length:
                offset = self._scan_literal(text, offset, boundaries) or offset + 1
        return [text[start:end] for start, end in pairwise([*boundaries, length])]

    def mask_non_code(self, text: str) -> str:
        """Replace each comment with spaces and each literal with `"   "`, keeping offsets."""
        masked_end = offset = _skip_shebang(text)
        segments = [" " * offset]
        match_next = compile_pattern(self._next_token).match
        while offset < len(text) and (match := match_next(text, offset)):
            if match.lastgroup == "comment":
                start, end = self._get_comment_span(match)
            elif match.lastgroup:
                start, end = match.span("literal")
            else:
                start = match.end()
                end = self._scan_literal(text, start, []) or start
            offset = max(end, start + 1)
            if end > start:
                is_quoted = match.lastgroup != "comment" and end - start > 1
                mask = '"'.ljust(end - start - 1) + '"' if is_quoted else " " * (end - start)
                segments += text[masked_end:start], mask
                masked_end = end
        return "".join([*segments, text[masked_end:]])

    def iter_braces(self, text: str, offset: int = 0) -> Iterator[re.Match[str]]:
        """Yield the text up to each brace, which is group 1. Literals must all be flat."""
        return compile_pattern(self._next_brace).finditer(text, offset)

    def _get_comment_span(self, match: re.Match[str]) -> tuple[int, int]:
        """Return the span of the group `comment`, extended over nested block comments."""
        start, end = match.span("comment")
        text = match.string
        may_nest = self._comments.blocks_nest and text.startswith("/*", start)
        if not may_nest or text.find("/*", start + 2, end + 1) < 0:
            return start, end
        depth = 0
        for delimiter in compile_pattern(r"/\*|\*/").finditer(text, start):
            depth += 1 if delimiter[0] == "/*" else -1
            if not depth:
                return start, delimiter.end()
        return start, len(text)

    def _scan_literal(self, text: str, offset: int, boundaries: list[int]) -> int | None:
        """Return the end of the nested literal at `offset`, or None if none starts there."""
        may_start = compile_pattern(self._literals.nested_start).match(text, offset)
        if not (may_start and (literal := self._literals.open_literal(text, offset))):
            return None
        offset, body_pattern = literal
        # The body pattern of each open literal, and the bracket pair of each level of code.
        stack = [body_pattern]
        while stack and offset < len(text):
            is_code = stack[-1] in self._next_embedded_token
            scan_token = self._scan_embedded_token if is_code else self._scan_literal_body
            offset = scan_token(text, offset, stack, boundaries)
        return offset

    def _scan_literal_body(
        self, text: str, offset: int, stack: list[str], boundaries: list[int]
    ) -> int:
        """Match the innermost literal's body pattern, and update `stack` by its last group."""
        body_pattern = stack[-1]
        match = match_pattern(body_pattern, text, offset)
        if "comment" in match.re.groupindex and match["comment"]:
            self._append_comment(match, boundaries)
        action, _, body_name = (match.lastgroup or "end").partition("_")
        if action in ("end", "unclosed", "goto"):
            stack.pop()
        if body_name:
            stack.append(self._literals.named_bodies[body_name])
        elif action == "code":
            stack.append(_BRACKET_PAIRS[match["code"][-1]])
        elif action == "nested":
            stack.append(body_pattern)
        # In `"${name"`, the quote that should close the string opens another.
        elif action == "unclosed" and stack[-2:] == [body_pattern, "{}"]:
            del stack[-2:]
        return match.end()

    def _scan_embedded_token(
        self, text: str, offset: int, stack: list[str], boundaries: list[int]
    ) -> int:
        """Consume embedded code through its next bracket, comment or opening delimiter."""
        brackets = stack[-1]
        match = match_pattern(self._next_embedded_token[brackets], text, offset)
        offset = match.end()
        if match.lastgroup:
            self._append_comment(match, boundaries)
            return boundaries[-1]
        if offset == len(text):
            return offset
        if text[offset] == brackets[0]:
            stack.append(brackets)
        elif text[offset] == brackets[1]:
            stack.pop()
        elif literal := self._literals.open_literal(text, offset):
            stack.append(literal[1])
            return literal[0]
        return offset + 1

    def _append_comment(self, match: re.Match[str], boundaries: list[int]) -> None:
        """Append a comment inside a literal, joining line comments as `split_segments` does."""
        start, end = self._get_comment_span(match)
        text, match_line_start = match.string, compile_pattern(self._comments.line_start).match
        if len(boundaries) > 1 and match_line_start(text, start):
            previous_start, previous_end = boundaries[-2:]
            is_adjacent = compile_pattern(r"\n[ \t\f]*+").fullmatch(text, previous_end, start)
            if (
                is_adjacent
                and match_line_start(text, previous_start)
                and _starts_line(text, previous_start)
            ):
                boundaries[-1] = end
                return
        boundaries += start, end


def _starts_line(text: str, offset: int) -> bool:
    return not text[text.rfind("\n", 0, offset) + 1 : offset].strip()


def _skip_shebang(text: str) -> int:
    return len(text.partition("\n")[0]) if text.startswith("#!") else 0
