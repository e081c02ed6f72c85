"""Escapes users' text for a terminal, a CI log or a spreadsheet."""

import re

# Control characters, line separators, bidi overrides, surrogates and noncharacters.
_UNSAFE_CHARACTER = (
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# Where a decimal comma is usual, a spreadsheet starts a new cell at a semicolon.
_CELL_START = r"(^|;)"
_FORMULA = r"""(?=[\s'"]*+[-=+@])"""


def escape_control_characters(text: str) -> str:
    """Replace control characters, line breaks included, with backslash escapes."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE_CHARACTER, lambda match: ascii(match[0])[1:-1], text)


def escape_for_logs(text: str) -> str:
    """Escape the control characters and the CI logging commands in `text`."""
    text = escape_control_characters(text)
    # GitHub obeys `##[command]` anywhere and `::command` at a line's start; Azure, `##vso[`.
    if "##" in text:
        text = re.sub(r"(?i)##(?=(?:vso|teamcity)?\[)", "## ", text)
    if text.lstrip().startswith("::"):
        text = text.replace("::", "\\::", 1)
    return text


def escape_spreadsheet_cell(text: str) -> str:
    """Insert an apostrophe wherever a spreadsheet could parse `text` as a formula."""
    return re.sub(_CELL_START + _FORMULA, r"\1'", escape_for_logs(text))


def unescape_cell(cell: str) -> str:
    """Remove the apostrophes that `escape_spreadsheet_cell` inserted."""
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", cell)
