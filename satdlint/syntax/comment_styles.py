"""Masks the delimiters and the commented-out code of a comment."""

import re

from satdlint.syntax.lexer import NO_MATCH, compile_pattern

CODE_MASK = "\1"
"""Replaces each character of commented-out code."""
LINE_COMMENT_DELIMITER = "//"
C_DELIMITER_PATTERN = r"//++|/\*++/?|(?<!\*)\*++/|^[ \t]*+\*++/?"

_KEYWORDS = (
    "abstract|assert|boolean|break|byte|case|catch|char|class|continue|double|else|enum|extends|"
    "final|finally|float|implements|import|instanceof|int|interface|long|new|null|package|"
    "private|protected|public|return|static|synchronized|throw|throws|try|var|void"
)
_CODE_INDICATOR = rf"[=({{}}]|\+\+|^(?:{_KEYWORDS})\b|^[A-Z]\S*+ \w++;|^\S++$"
_PLAIN_WORD = rf"(?!(?:{_KEYWORDS})\b)[A-Za-z][a-z']*+"
_PLAIN_WORDS = rf"(?<!\S){_PLAIN_WORD}[,:]? {_PLAIN_WORD},? {_PLAIN_WORD}(?![\w(.])"
_XML_ELEMENTS = r"""(?mx)
    (?: ^[ \t]*+(?=<)                              # <module>a</module>
      | (?<!\S)(?=<[\w.-]++>[^<\n]*+</) )          # off for now <module>a</module>
    (</?\w.*+)
"""


def format_block_comment(body: str, is_documentation: bool) -> str:
    return f"/** {body} */" if is_documentation else f"/* {body} */"


def restore_delimiters(text: str) -> str:
    """Repair a data set's comment, which may lack delimiters or have its `//` lines joined."""
    if text.startswith(LINE_COMMENT_DELIMITER):
        return text if "\n" in text else re.sub(r"(?<=\s)(?=//)", "\n", text)
    return text if text.startswith("/*") else format_block_comment(text, is_documentation=False)


def strip_documentation(text: str) -> str:
    """Remove each multi-line Javadoc comment. For speed, delimiters in literals count too."""
    prefix, *remainders = re.split(r"/\*\*[ \t]*+\n", text)
    return " ".join([prefix, *(remainder.partition("*/")[2] for remainder in remainders)])


def is_javadoc(comment: str) -> bool:
    """Whether `comment` is Javadoc, in its HTML or Markdown form, and not a banner."""
    return comment.startswith(("/**", "///")) and comment[3:4] not in ("*", "/")


def blank_c_delimiters(comment: str) -> str:
    length = len(comment)
    if not comment.startswith("/*"):
        return _blank_margins(comment.lstrip("/").rjust(length), r"[ \t\f]*+/++")
    if length > 3 and comment.endswith("*/"):
        comment = comment[:-1].rstrip("*").ljust(length)
    body = comment[1:].lstrip("*").removeprefix("-").rjust(length)
    return _blank_margins(body, r"[ \t\f]*+(?:\*++|//++)")


def blank_hash_delimiters(comment: str) -> str:
    return _blank_margins(comment.lstrip("#").rjust(len(comment)), r"[ \t\f]*+\#++")


def blank_sql_delimiters(comment: str) -> str:
    if comment.startswith("/*"):
        return blank_c_delimiters(comment)
    return _blank_margins(comment.lstrip("-#").rjust(len(comment)), r"[ \t\f]*+(?:-++|\#++)")


def blank_xml_delimiters(comment: str) -> str:
    """IDEs start each continuation line with `~`, and authors with `|`, `!`, `*` or `#`."""
    body = comment[2:].lstrip("-").rjust(len(comment))
    if body.endswith("->"):
        body = body[:-1].rstrip("-").ljust(len(comment))
    return _blank_margins(body, r"[ \t]*+[~|!*#]++")


def _blank_margins(body: str, margin_pattern: str) -> str:
    if "\n" not in body:
        return body
    segments = compile_pattern(rf"(\n{margin_pattern})").split(body)
    segments[1::2] = map("\n".ljust, map(len, segments[1::2]))
    return "".join(segments)


def may_contain_statement(body: str) -> bool:
    return ";" in body or "{" in body or "}" in body


def mask_statements(
    body: str, statement_pattern: str = NO_MATCH, line_delimiter: str = LINE_COMMENT_DELIMITER
) -> str:
    """Mask each line that ends like a Java statement or matches `statement_pattern`.

    A comment that `line_delimiter` starts after the statement stays.
    """
    if statement_pattern == NO_MATCH and not may_contain_statement(body):
        return body
    lines = body.split("\n")
    return "\n".join(_mask_statement(line, statement_pattern, line_delimiter) for line in lines)


def _mask_statement(line: str, statement_pattern: str, line_delimiter: str) -> str:
    statement, delimiter, trailing_comment = line.partition(line_delimiter)
    code = statement.strip()
    is_terminated = code.endswith((";", "{", "}")) and re.search(_CODE_INDICATOR, code)
    is_statement = is_terminated or compile_pattern(statement_pattern).match(code)
    if not is_statement or re.search(_PLAIN_WORDS, code):
        return line
    mask = (CODE_MASK * len(code)).ljust(len(statement.lstrip()) + len(delimiter))
    return (mask + trailing_comment).rjust(len(line))


def mask_xml_elements(body: str) -> str:
    def mask_line(line: re.Match[str]) -> str:
        elements = line[1].rstrip()
        if not elements.endswith(">"):
            return line[0]
        return (CODE_MASK * len(elements)).ljust(len(line[1])).rjust(len(line[0]))

    return re.sub(_XML_ELEMENTS, mask_line, body) if ">" in body else body
