"""Finds the lines and methods whose code a change adds or edits."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, compress, count, pairwise
from operator import ne

from satdlint.risk.code_lines import is_import_or_package, is_significant_line, strip_comments
from satdlint.syntax.base import LanguageSpec

MIN_SUBSTANTIAL_LINES = 30
"""The changed lines that cause a warning in a risky file."""
MIN_LARGE_CHANGE_LINES = 80
MIN_CHANGED_LINES = 5
"""The same threshold, in a change of `MIN_LARGE_CHANGE_LINES` across all main code."""

# A brace ends a statement as a semicolon does.
_COMPACT_TABLE = str.maketrans("{}", ";;", " \t\f")


def find_changed_lines(old_text: str, new_text: str, language: LanguageSpec) -> list[int]:
    """Return the ascending numbers of the lines of `new_text` whose code is new.

    Both are `SourceText.text`. Comments, imports, white space and moved code are no change.
    """
    old_lines, new_lines = (_compact_lines(text, language) for text in (old_text, new_text))
    old_statements, _ = _split_statements(old_lines)
    new_statements, spans = _split_statements(new_lines)
    in_new_statements = {
        number
        for index in find_unmatched_indexes(old_statements, new_statements)
        for number in spans[index]
    }
    numbers = list(new_lines)
    indexes = find_unmatched_indexes(list(old_lines.values()), list(new_lines.values()))
    changed = (numbers[index] for index in indexes if numbers[index] in in_new_statements)
    return [number for number in changed if is_significant_line(new_lines[number])]


def count_new_lines(old_text: str, new_text: str) -> int:
    """Return a cheap upper bound on the length of `find_changed_lines`."""
    _, old_lines, new_lines = _trim_common_lines(old_text, new_text)
    return (Counter(new_lines) - Counter(old_lines)).total()


def _trim_common_lines(old_text: str, new_text: str) -> tuple[int, list[str], list[str]]:
    """Return the common prefix's line count, and each text's lines without prefix and suffix."""
    old, new = old_text.split("\n"), new_text.split("\n")
    start = measure_common_prefix(old, new)
    end = measure_common_prefix(old[start:][::-1], new[start:][::-1])
    return start, old[start : len(old) - end], new[start : len(new) - end]


def measure_common_prefix(old: Sequence[str], new: Sequence[str]) -> int:
    """Return the length of the common prefix of `old` and `new`."""
    return next(compress(count(), map(ne, old, new, strict=False)), min(len(old), len(new)))


def _compact_lines(text: str, language: LanguageSpec) -> dict[int, str]:
    code = strip_comments(text, language)
    lines = enumerate(
        zip(code.split("\n"), code.translate(_COMPACT_TABLE).split("\n"), strict=True), 1
    )
    return {
        number: compacted
        for number, (line, compacted) in lines
        if compacted and not is_import_or_package(line)
    }


def _split_statements(lines: dict[int, str]) -> tuple[list[str], list[list[int]]]:
    """Return the statements between semicolons and braces, and the line numbers of each."""
    statements: list[list[str]] = [[]]
    spans: list[list[int]] = [[]]
    for number, line in lines.items():
        for fragment in re.findall("[^;]+|;", line):
            if fragment != ";":
                statements[-1].append(fragment)
                spans[-1].append(number)
            elif statements[-1]:
                statements.append([])
                spans.append([])
    return list(map("".join, statements)), spans


def find_unmatched_indexes(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """Return the indexes of the items in `new` that match no item at any position of `old`."""
    unused = Counter(old)
    unused_pairs = Counter(pairwise(["", *old]))
    # Among equal items, those with an unchanged predecessor are matched first.
    displaced = []
    for index, pair in enumerate(pairwise(["", *new])):
        if unused_pairs[pair]:
            unused_pairs[pair] -= 1
            unused[new[index]] -= 1
        else:
            displaced.append(index)
    indexes = []
    for index in displaced:
        if unused[new[index]]:
            unused[new[index]] -= 1
        else:
            indexes.append(index)
    return indexes


def map_lines_to_methods(
    text: str, language: LanguageSpec, numbers: Sequence[int]
) -> dict[int, str]:
    """Map each of the ascending line `numbers` that lies in a method to that method's name.

    Names are relative to the first type (`borrow`, `Entry.close`), so they survive its renaming.
    """
    if not numbers:
        return {}
    lines = text.split("\n", numbers[-1])
    starts = [0, *accumulate(map(len, lines))]
    # Near its end, a method's first line is inside that method, and so is a one-line method.
    offsets = [starts[n - 1] + n - 1 + len(lines[n - 1].rstrip("} \t")) for n in numbers]
    _, first_type = language.find_first_type(text) or (0, "")
    names = zip(numbers, language.find_enclosing_symbols(text, offsets), strict=True)
    return {
        number: name.removeprefix(f"{first_type}.")
        for number, name in names
        if name and name != first_type and not _is_nested_type(name)
    }


def find_changed_methods(old_text: str, new_text: str, language: LanguageSpec) -> set[str]:
    """Return the methods with an added, edited or deleted line, ignoring indentation."""
    start, *versions = _trim_common_lines(old_text, new_text)
    old, new = ([line.strip() for line in lines] for lines in versions)
    changed_methods: set[str] = set()
    for text, lines, others in ((old_text, old, new), (new_text, new, old)):
        numbers = [
            start + n + 1
            for n in find_unmatched_indexes(others, lines)
            if is_significant_line(lines[n])
        ]
        changed_methods.update(map_lines_to_methods(text, language, numbers).values())
    return changed_methods


def _is_nested_type(name: str) -> bool:
    """`Pool.Entry` is one; the constructor `Pool.Pool` is not."""
    *outer, last = name.split(".")
    return bool(outer) and last[:1].isupper() and last != outer[-1]
