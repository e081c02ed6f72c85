"""The eight token classes of fault-prone filtering (Hirata, 2012), over `SourceText.text`.

Code, strings and comments are all split into identifiers (dots included), numbers, escape
sequences, operators and character literals. A double quote is only a separator.
"""

import re

from satdlint.syntax.languages.jvm import CHARACTER, JAVA, JAVA_STRING
from satdlint.syntax.lexer import compile_pattern

TOKEN_CLASSES = ("ALL", "CODE", "EOL", "CODE+EOL", "COM", "BLK", "DOC", "LINE")

_SEGMENT_KINDS = {
    "CODE": {"code"},
    "EOL": {"eol"},
    "CODE+EOL": {"code", "eol"},
    "COM": {"eol", "block", "doc"},
    "BLK": {"block"},
    "DOC": {"doc"},
}

_IDENTIFIER = r"(?!\d)[\w$][\w$.]*+"
_NUMBER = (
    r"0[xX][\da-fA-F_.]++(?:[pP][+-]?\d++[fFdD]?|[lL])?|0[bB][01_]++[lL]?"
    r"|(?:\d[\d_]*+\.?[\d_]*+|\.\d[\d_]*+)(?:[eE][+-]?\d++)?[lLfFdD]?"
)
_OPERATOR = r"\+\+|--|&&|\|\||->|::|\.\.\.|(?:>>>?|<<|[-+*/%&|^<>=!])=?|[~?:.@(){}\[\];,]"
_TOKEN = f"{_IDENTIFIER}|{_NUMBER}|{_OPERATOR}"
_CHARACTER = f"({CHARACTER})"
_ESCAPE = r"""\\(?:u++[0-9a-fA-F]{4}|[0-7]{1,3}|[btnfrs"'\\])"""

_OPERATOR_CHARACTERS = "+-*/%&|^<>=!:"
_SINGLE_CHARACTER_TOKENS = "~?@(){}[];,"
_OPERATOR_TABLE = bytes(byte if chr(byte) in _OPERATOR_CHARACTERS else 32 for byte in range(256))
_WORD_TABLE = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"_$." else 32 for byte in range(256)
)

_LINE_TOKEN = f"({JAVA_STRING})|({CHARACTER})|{_IDENTIFIER}|{_NUMBER}"
_KEYWORDS = (
    "abstract assert boolean break byte case catch char class const continue default do double "
    "else enum extends final finally float for goto if implements import instanceof int "
    "interface long native new package private protected public return short static strictfp "
    "super switch synchronized this throw throws transient try void volatile while"
)
_KEYWORD_SET = frozenset(_KEYWORDS.split())


def tokenize_source(text: str, token_class: str) -> list[str]:
    """Return the tokens of `token_class`, in order."""
    if token_class == "LINE":
        return _extract_line_structures(text)
    tokens: list[str] = []
    for index, segment in enumerate(
        compile_pattern(_CHARACTER).split(_select_segments(text, token_class))
    ):
        tokens += (
            [segment] if index % 2 else compile_pattern(f"{_TOKEN}|{_ESCAPE}").findall(segment)
        )
    return tokens


def extract_token_set(text: str, token_class: str) -> set[str]:
    """Return `set(tokenize_source(text, token_class))`, several times as fast.

    Words and operator runs are split and deduplicated first. A pattern splits only the few that
    may contain several tokens.
    """
    if token_class == "LINE":
        return set(_extract_line_structures(text))
    remainder = _select_segments(text, token_class)
    tokens: set[str] = set()
    for pattern in (_CHARACTER, f"({_ESCAPE})"):
        segments = compile_pattern(pattern).split(remainder)
        tokens.update(segments[1::2])
        remainder = " ".join(segments[::2])
    tokens.update(filter(remainder.__contains__, _SINGLE_CHARACTER_TOKENS))
    # `str.translate` is many times slower than `bytes.translate` on non-ASCII text.
    data = remainder.encode("utf-8", "surrogatepass")
    if _has_signed_exponent(remainder):
        words: set[str] = set()
        unsplit_text = b" ".join(set(data.split())).decode("utf-8", "surrogatepass")
    else:
        words = set(data.translate(_WORD_TABLE).decode("utf-8", "surrogatepass").split())
        # A word that starts with a digit or a dot sorts before "A".
        ambiguous_words = [word for word in words if word < "A" or not word.isascii()]
        words.difference_update(ambiguous_words)
        operators = b" ".join(set(data.translate(_OPERATOR_TABLE).split())).decode()
        unsplit_text = " ".join([operators, *ambiguous_words])
    words.update(tokens, compile_pattern(_TOKEN).findall(unsplit_text))
    return words


def _has_signed_exponent(text: str) -> bool:
    """Whether `text` may contain a number such as `1e-9`, which mixes word and operator."""
    return any(
        compile_pattern(rf"\{sign}(?<=[\d._][eE].|[\da-fA-F._][pP].)\d").search(text)
        for sign in "+-"
    )


def _select_segments(text: str, token_class: str) -> str:
    """Return the parts of `text` in `token_class`. A removed multi-line comment ends a line."""
    if token_class == "ALL":
        return text
    kinds = _SEGMENT_KINDS[token_class]
    segments = JAVA.split_segments(text)
    if "code" not in kinds:
        return "".join(f"{each}\n" for each in segments[1::2] if _get_comment_kind(each) in kinds)
    for index in range(1, len(segments), 2):
        comment = segments[index]
        gap = "\n" if "\n" in comment else " "
        segments[index] = f"{comment}\n" if _get_comment_kind(comment) in kinds else gap
    return "".join(segments)


def _get_comment_kind(comment: str) -> str:
    if comment.startswith("//"):
        return "eol"
    return "doc" if comment.startswith("/**") and comment != "/**/" else "block"


def _extract_line_structures(text: str) -> list[str]:
    """Return each code line without braces or spaces, with names and literals as I, S and C."""
    structures = compile_pattern(_LINE_TOKEN).sub(_get_placeholder, _select_segments(text, "CODE"))
    return compile_pattern(r"(?>[^\S\n]|[{}])++").sub("", structures).split()


def _get_placeholder(token: re.Match[str]) -> str:
    if token.lastindex:
        return "S" if token.lastindex == 1 else "C"
    return token[0] if token[0] in _KEYWORD_SET else "I"
