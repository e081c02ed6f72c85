import random
from collections import Counter

import pytest

from satdlint.risk.changed_lines import count_new_lines, find_changed_lines
from satdlint.syntax import get_language


def get_changed_lines(old, new, language="java"):
    return find_changed_lines(old, new, get_language(language))


OLD = """\
import java.util.List;
class A {
    int first(int a, int b) {
        log(a);
        return add(a, b);
    }
    int second() {
        log(0);
        return 2;
    }
}
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import java.util.List;", "import java.util.Map;\nimport static a.B.c;"),
        ("log(a);", "/* why\n not(); */ log(a); // because();"),
        ("    ", "\t"),
        ("add(a, b);", "add(\n a,\n b\n);"),
        (" {\n", "\n{\n"),
        ("log(a);\n        return add(a, b);", "return add(a, b); log(a);"),
        ("log(0);", ""),
    ],
)
def test_find_changed_lines_ignores_edit_without_new_code(before, after):
    assert before in OLD
    assert get_changed_lines(OLD, OLD.replace(before, after)) == []


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        ("return 2;", "return 3;", [9]),
        ("log(0);", 'log("// text");', [8]),
        ("log(a);", "log(a);\nif (a > b) {\nlog(0);\n}", [5, 6]),
    ],
)
def test_find_changed_lines_returns_lines_with_new_code(before, after, lines):
    assert get_changed_lines(OLD, OLD.replace(before, after)) == lines


def test_find_changed_lines_returns_only_edited_line_of_statement():
    table = "int[] a = {\n" + "".join(f"{number},\n" for number in range(100)) + "};"
    assert get_changed_lines(table, table.replace("\n50,", "\n-50,")) == [52]


def test_find_changed_lines_returns_inserted_lines_after_shuffle():
    rng = random.Random(0)
    for _ in range(50):
        old = [f"call{rng.randrange(9)}();" for _ in range(30)]
        new = rng.sample([*old, "fresh();", "newer();"], 32)
        expected = [number for number, line in enumerate(new, 1) if line not in old]
        assert get_changed_lines("\n".join(old), "\n".join(new)) == expected


def test_find_changed_lines_uses_comment_syntax_of_language():
    new = "/* outer /* inner */\nstill a comment\n*/\nval size = 1\n"
    assert get_changed_lines("", new, "kotlin") == [4]


def test_count_new_lines_equals_untrimmed_count():
    rng = random.Random(0)
    for _ in range(3000):
        old, new = ("".join(rng.choices("ab\n\n", k=rng.randrange(12))) for _ in range(2))
        old, new = (f"{edge}{text}{edge}" for edge in [old[:4]] for text in (old, new))
        expected = (Counter(new.split("\n")) - Counter(old.split("\n"))).total()
        assert count_new_lines(old, new) == expected, (old, new)
