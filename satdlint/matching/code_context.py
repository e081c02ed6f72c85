"""Locates a debt by the code around it, independently of its line number."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, islice

from satdlint.detection.code import get_code_debts
from satdlint.findings import Debt
from satdlint.records import NamedTuple
from satdlint.syntax.document import Document

CONTEXT_WORD_COUNT = 8
"""The number of code words kept before and after a debt."""
_WINDOW_CHARACTERS = 1000
_JUNCTION_WORD_COUNT = 3
# A name before `(` that follows a type, `fun` or `def`, with or without a receiver.
_METHOD_DECLARATION = (
    r"[\w>\]](?=[ ])(?<!->)(?<!=>)(?<!\bnew)(?<!\breturn)(?<!\belse)(?<!\bthrow)[ ]++"
    r"(?:(?<=fun[ ])[\w<>?]++\.)?(\w++)[ ]?\("
)

# Keywords, and the names in what IDEs write for a stub or a catch block.
_COMMON_WORDS = """
    abstract boolean byte case catch char class def do double else false final finally float for
    fun if import int interface long new null object override package private protected public
    return static super this throw throws true try val var void while Boolean Int Object Override
    String Throwable Unit e e1 e2 ex t 0 1 printStackTrace Unimplemented method not Not yet
    implemented supported TODO Test Disabled Ignore
"""
_COMMON = frozenset(_COMMON_WORDS.split())


class CodeContext(NamedTuple):
    """Words are ordered nearest first. The two sides are the file's old and new versions."""

    words_before: tuple[str, ...]
    words_after: tuple[str, ...]
    subject_words: tuple[str, ...]
    """The code before a trailing comment on its line, or else the rest of its block."""
    is_code_on_both_sides: bool
    """The words before and after are adjacent on the other side too, so the code did not move."""
    is_symbol_on_both_sides: bool
    masked_before: tuple[str, ...]
    masked_after: tuple[str, ...]
    """Both word lists, with `?` for each method name that only this side declares."""


def compute_code_contexts(
    debts: Sequence[Debt], document: Document, other: Document
) -> list[CodeContext]:
    if not debts:
        return []
    code_segments = document.segments[::2]
    code, lengths = "".join(code_segments), list(accumulate(map(len, code_segments)))
    comments = document.raw_comments
    other_words = other.get_derived_value(_list_code_words)
    renamed = document.get_derived_value(_find_methods) - other.get_derived_value(_find_methods)
    other_names = {*other_words, *_COMMON} - renamed
    ends = {debt.start: debt.end for debt in get_code_debts(document)}

    @cache
    def get_other_ngrams(size: int) -> set[tuple[str, ...]]:
        return set(zip(*(other_words[shift:] for shift in range(size)), strict=False))

    def get_code_offset(offset: int) -> int:
        index = bisect_right(comments, offset, key=lambda comment: comment.start) - 1
        if index < 0:
            return offset
        return lengths[index] + max(0, offset - comments[index].start - len(comments[index].text))

    def compute_context(debt: Debt) -> CodeContext:
        start, end = (
            get_code_offset(debt.offset),
            get_code_offset(ends.get(debt.offset, debt.offset)),
        )
        above, below = (
            code[max(0, start - _WINDOW_CHARACTERS) : start],
            code[end : end + _WINDOW_CHARACTERS],
        )
        before, after = _extract_words(above, reverse=True), _extract_words(below)
        same_line_words = (
            _extract_words(above.rpartition("\n")[2]) if debt.source == "comment" else ()
        )
        junction = before[:_JUNCTION_WORD_COUNT][::-1] + after[:_JUNCTION_WORD_COUNT]
        return CodeContext(
            before,
            after,
            same_line_words or _extract_words(_truncate_at_block_end(below)),
            junction in get_other_ngrams(len(junction)) if junction else not other_words,
            other_names.issuperset(re.findall(r"\w+", debt.symbol or "")),
            tuple("?" if word in renamed else word for word in before),
            tuple("?" if word in renamed else word for word in after),
        )

    return list(map(compute_context, debts))


def _list_code_words(document: Document) -> list[str]:
    return list(_drop_common_words(re.findall(r"\w+", "".join(document.segments[::2]))))


def _find_methods(document: Document) -> set[str]:
    return set(re.findall(_METHOD_DECLARATION, "".join(document.segments[::2])))


def is_method_symbol(symbol: str | None) -> bool:
    """By the convention that types have capitals. A constructor repeats its type's name."""
    *outer, name = (symbol or "").split(".")
    return bool(name) and (not name[0].isupper() or outer[-1:] == [name])


def _extract_words(code: str, reverse: bool = False) -> tuple[str, ...]:
    """Return the first `CONTEXT_WORD_COUNT` words of `code`; with `reverse`, from its end."""
    step = -1 if reverse else 1
    words = (match[0][::step] for match in re.finditer(r"\w+", code[::step]))
    return tuple(islice(_drop_common_words(words), CONTEXT_WORD_COUNT))


def _drop_common_words(words: Iterable[str]) -> Iterator[str]:
    return (word for word in words if word not in _COMMON and not word.endswith("Exception"))


def _truncate_at_block_end(code: str) -> str:
    depth = 0
    for brace in re.finditer("[{}]", code):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return code[: brace.start()]
    return code
