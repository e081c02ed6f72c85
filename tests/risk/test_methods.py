import random

import pytest

from satdlint.risk.changed_lines import find_changed_methods, map_lines_to_methods
from satdlint.syntax import JAVA

POOL = """\
class Pool {
    int limit = 3;
    Pool() {
        fill(limit);
    }
    /** Lends one. */
    Item borrow(int wait) {
        lock();
        return next();
    }
    int size() { return count; }
    static class Entry {
        int age;
        void close() {
            lock();
        }
    }
}
"""


def test_map_lines_to_methods_includes_signatures_and_omits_types():
    methods = map_lines_to_methods(POOL, JAVA, range(1, 20))
    assert [methods.get(line) for line in (1, 2, 3, 6, 7, 9, 11, 13, 15, 19)] == [
        *(None, None, "Pool", None, "borrow", "borrow", "size", None, "Entry.close", None)
    ]


@pytest.mark.parametrize(
    ("before", "after", "methods"),
    [
        ("int wait", "long wait", {"borrow"}),
        ("        lock();\n        return", "        return", {"borrow"}),
        ("            lock();\n", "", {"Entry.close"}),
        ("count;", "count - 1;", {"size"}),
        ("limit", "most", {"Pool"}),
        ("Lends one", "Lends an item", set()),
        ("    ", "\t", set()),
        ("", "", set()),
    ],
)
def test_find_changed_methods_returns_edited_methods(before, after, methods):
    assert find_changed_methods(POOL, POOL.replace(before, after), JAVA) == methods


def test_find_changed_methods_matches_random_edits():
    def build_source(bodies):
        methods = (f"void m{n}() {{\n{''.join(body)}}}\n" for n, body in enumerate(bodies))
        return f"class A {{\n{''.join(methods)}}}\n"

    rng = random.Random(0)
    for _ in range(200):
        bodies = [[f"step({m}, {n});\n" for n in range(4)] for m in range(6)]
        old, edited = build_source(bodies), rng.sample(range(6), rng.randrange(4))
        for method in edited:
            index = rng.randrange(4)
            bodies[method][index : index + 1] = rng.choice([[], [f"other({method});\n"]])
        assert find_changed_methods(old, build_source(bodies), JAVA) == {
            f"m{method}" for method in edited
        }
