"""Masks the quotations in a comment and preserves all offsets."""

import re

QUOTATION_MASK = "\0"
"""Replaces each character of a quotation."""
# Every quantifier is bounded or runs to the end, so unclosed quotations cost linear time.
_QUOTATION = (
    r"\{@(?:code|literal|link|linkplain|snippet|value)\b"
    r"|<(code|tt|pre|samp)>[^<]*+(?><(?!/?\1>)[^<]*+)*+</\1>"
    r"|```[^`]*+```"
    r"|`(?>[^`\s]|\s++){1,120}+`"
    r'|"(?<![\w\']")(?>[^"\s;]|;(?![ \t]*+\n)|\s++){0,160}+"(?!\w)'
    r"|'(?<!\w')(?>[^'\s]|\s++){1,40}+'(?!\w)"
    r"|\u201c[^\u201c\u201d]*+\u201d"
    r"|:(?:(?<=http:)|(?<=https:))//\S*[^\s.,;:)]"
)


def may_have_quotation(text: str) -> bool:
    """A prefilter with no false negatives. Single characters go first, as the fastest searches."""
    return (
        ("'" in text and text.count("'") > 1)
        or '"' in text
        or ("<" in text and "</" in text)
        or "`" in text
        or "\u201c" in text
        or ("{" in text and "{@" in text)
        or (":" in text and "://" in text)
    )


def mask_quotations(body: str) -> str:
    """Replace quoted text, `{@code}`, code samples and URLs in `body` with `QUOTATION_MASK`."""
    if not may_have_quotation(body):
        return body
    search = re.compile(_QUOTATION).search
    parts = []
    copied_end = position = 0
    are_braces_balanced = True
    while match := search(body, position):
        start, position = match.span()
        if body[start] == ":":
            # A URL is matched by its colon, which is far rarer than its first letter.
            start = body.rindex("http", 0, start)
        elif body[start] == "{":
            end = _find_closing_brace(body, position) if are_braces_balanced else None
            if end is None:
                are_braces_balanced = False
                continue
            position = end
        parts += [body[copied_end:start], QUOTATION_MASK * (position - start)]
        copied_end = position
    return "".join([*parts, body[copied_end:]])


def _find_closing_brace(body: str, position: int) -> int | None:
    depth = 1
    for brace in re.compile("[{}]").finditer(body, position):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return None
