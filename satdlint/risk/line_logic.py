"""Compares lines of code by their logic: calls, literals, variables and operators."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

type Tokens = tuple[str, ...]

_TOKEN = re.compile(
    r"""
    "(?:\\.|[^"\\])*+"? | '(?:\\.|[^'\\])'
  | [\w$]+ | && | \|\| | [<>=!]= | \?[.:] | [-=]>
  | (?<=\ )[<>](?=\ )                  # Without spaces, these enclose type arguments.
  | [^\s{};,<>]
    """,
    re.VERBOSE,
)
_NO_LOGIC = re.compile(
    r"""
    \s*+ (?:
        import\s | package\s | assert\s
      | @[\w.:]++ (?:\(|\s*$)                                             # an annotation
      | (?:\w+\.)? (?i:\w*logger(?:\(\))?|_?log|timber) \. \w+ \s* [({]   # a log statement
      | (?:@\w+\ )*+                                                      # a signature
        (?:public|protected|private|static|override|suspend|internal|fun|def|void|class)\b
        (?!.*\b(?:synchronized|volatile)\b) [^={]*+ =? \s*+ \{? \s*$
    )
    """,
    re.VERBOSE,
)
_STRUCTURAL_KEYWORDS = frozenset(
    str.split(
        "abstract case const def do else final for fun if in internal it lazy match new override "
        "private protected public static then this val var void when boolean byte char double "
        "float int long short"
    )
)
_KEYWORDS = _STRUCTURAL_KEYWORDS.union(
    str.split(
        "break catch continue false finally instanceof is null return synchronized throw true try "
        "volatile while"
    )
)
_TYPE_TESTS = frozenset(("catch", "instanceof", "is", "case"))
_CONDITIONS = frozenset(("if", "while", "&&", "||"))
_OPERATORS = frozenset(str.split("&& || ! + - * / % < <= > >= == !="))
_MESSAGE = re.compile(r'".*?[a-z] [a-z]{2}')
_MIN_SHARED_PAIR_RATIO = 1 / 3
_MAX_RENAME_CANDIDATES = 50


def tokenize_line(line: str) -> Tokens:
    """Omit the punctuation that a formatter may add or drop: braces, commas and semicolons."""
    return tuple(_TOKEN.findall(line))


def has_logic(line: str) -> bool:
    return not _NO_LOGIC.match(line)


def has_condition(line: str) -> bool:
    return not _CONDITIONS.isdisjoint(tokenize_line(line))


def extract_operands(line: Tokens, local_names: set[str]) -> set[str]:
    """Return the calls, literals, variables and control keywords of `line`.

    Messages are omitted. Types count only in a type test, and `local_names` only in a condition.
    """
    tests_type = not _TYPE_TESTS.isdisjoint(line)
    operands = {
        token
        for token, next_token in pairwise([*line, ""])
        if (token[0].isalnum() or token[0] in "_$\"'")
        and token not in _STRUCTURAL_KEYWORDS
        and not _MESSAGE.match(token)
        and (tests_type or not token[0].isupper() or token.isupper() or next_token == "(")
    }
    return operands - local_names if _CONDITIONS.isdisjoint(line) else operands


def find_declared_names(lines: Iterable[Tokens]) -> set[str]:
    return {
        name
        for line in lines
        for (before, name), (_, after) in pairwise(pairwise([*line, ""]))
        if before in ("val", "var")
        or (after == "=" and (before == "]" or before.isidentifier()) and before != "else")
    }


class CodeFragment:
    """The lines that one file gains or loses in a change, searchable regardless of line breaks."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = list(map(tokenize_line, lines))
        stream = list(chain.from_iterable(self.lines))
        self.tokens = set(stream)
        self._pairs = set(pairwise(stream))
        self._text = _join_tokens(stream)

    def contains_line(self, line: Tokens) -> bool:
        return _join_tokens(line) in self._text

    def contains_logic(self, line: Tokens, operands: set[str]) -> bool:
        """Return whether all `operands` are here, in code that resembles `line`."""
        pairs = set(pairwise(line))
        shared_count = len(pairs & self._pairs)
        return operands <= self.tokens and shared_count >= _MIN_SHARED_PAIR_RATIO * len(pairs)

    def alters_operators(self, line: Tokens) -> bool:
        """Return whether `line` is here, but only with other or additional operators."""
        others = Counter(token for token in line if token not in _OPERATORS)
        variants = [
            _extract_operators(variant)
            for variant in self.lines
            if variant[:1] == line[:1] and others <= Counter(variant)
        ]
        return bool(variants) and _extract_operators(line) not in variants


def find_renames(removed: Sequence[Tokens], added: Sequence[Tokens]) -> dict[str, str]:
    """Return the new name of each identifier that a change replaces everywhere.

    It must occur twice, and once as other than a member: `Math.max` to `Math.min` is no rename.
    If the new name was already in use, the change must also replace the old one's declaration.
    """
    old_counts, new_tokens = Counter(chain.from_iterable(removed)), set(chain.from_iterable(added))
    added_by_shape: dict[Tokens, list[Tokens]] = {}
    for line in added:
        added_by_shape.setdefault(_mask_names(line), []).append(line)
    renames: dict[str, str] = {}
    for line in removed:
        for counterpart in added_by_shape.get(_mask_names(line), [])[:_MAX_RENAME_CANDIDATES]:
            triples = zip(("", *line), line, counterpart, strict=False)
            differences = [(before, old, new) for before, old, new in triples if old != new]
            if any(old in new_tokens for _, old, _ in differences):
                continue
            for before, old, new in differences:
                is_declaration = _is_name(before) or before in _STRUCTURAL_KEYWORDS or "fun" in line
                is_new_name = before != "." and new not in old_counts
                if old_counts[old] > 1 and (is_declaration or is_new_name):
                    renames.setdefault(old, new)
    return renames


def _is_name(token: str) -> bool:
    return token.isidentifier() and token not in _KEYWORDS


def _mask_names(line: Tokens) -> Tokens:
    return tuple("" if _is_name(token) else token for token in line)


def _extract_operators(line: Tokens) -> list[str]:
    return [token for token in line if token in _OPERATORS]


def _join_tokens(tokens: Iterable[str]) -> str:
    return f"\n{'\n'.join(tokens)}\n"
