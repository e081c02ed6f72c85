"""Which edits count as rewriting a fix."""

import random
import re

import pytest
from fix_helpers import BEFORE_FIX, FIXED, GUARD

from satdlint.risk.fix_rewrites import FileEdit, RewriteFinder, build_fix_patch
from satdlint.risk.line_diff import LineDiff
from satdlint.syntax import get_language
from satdlint.syntax.document import Document

WAIT, RELEASE = "        waitForEntry(timeout);\n", "        idle.addLast(entry);\n"


def find_rewrite(new, base=None, fix=(BEFORE_FIX, FIXED), other_file="", path="Pool.java"):
    old_document = Document(path, base or fix[1])
    edit = FileEdit(old_document, Document(path, new))
    other = FileEdit(Document("Other.java"), Document("Other.java", other_file))
    patch = build_fix_patch(LineDiff(*fix, old_document.language))
    return RewriteFinder([edit, other]).find_rewrite(edit, patch)


def replace_wait(statement):
    return BEFORE_FIX.replace("waitForEntry(timeout);", statement)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (BEFORE_FIX, 3),
        (FIXED.replace(GUARD, f"/*\n{GUARD}*/\n"), 3),
        (FIXED.replace("if (closed)", "if (!closed)"), 1),
        (FIXED.replace("if (closed)", "if (closed && strict)"), 1),
        (FIXED.replace("if (closed)", "if (idle.isEmpty())"), 1),
        (re.sub("throw .*", "return null;", FIXED), 1),
        (BEFORE_FIX.replace("borrow", "acquire"), 3),
    ],
)
def test_find_rewrite_counts_deleted_and_altered_lines(new, expected):
    assert len(find_rewrite(new).old_indexes) == expected


@pytest.mark.parametrize(
    "new",
    [
        FIXED.replace("    ", "\t"),
        FIXED.replace(" {\n", "\n{\n"),
        FIXED.replace('("pool', '(\n"pool'),
        FIXED.replace(GUARD, 'if (closed) throw new IllegalStateException("pool is closed");\n'),
        FIXED.replace("closed;", "isClosed;").replace("(closed)", "(isClosed)"),
        FIXED.replace("(closed)", "(this.closed)"),
        FIXED.replace("pool is closed", "the pool was closed"),
        FIXED.replace("(closed) {", "(closed) { // See close()."),
        FIXED.replace("waitForEntry", "await"),
        replace_wait("check();").replace("    void rel", f"void check() {{\n{GUARD}}}\nvoid rel"),
    ],
)
def test_find_rewrite_ignores_edit_that_keeps_logic(new):
    assert find_rewrite(new) is None


def test_find_rewrite_ignores_move_to_other_file():
    assert find_rewrite(BEFORE_FIX, other_file=f"class Other {{ void f() {{\n{GUARD}}} }}") is None


@pytest.mark.parametrize(("line", "expected"), [(WAIT, True), (RELEASE, False)])
def test_find_rewrite_tells_fix_from_identical_older_guard(line, expected):
    before = BEFORE_FIX.replace(RELEASE, GUARD + RELEASE)
    fixed = before.replace(WAIT, GUARD + WAIT)
    assert bool(find_rewrite(fixed.replace(GUARD + line, line), fix=(before, fixed))) == expected


def test_find_rewrite_follows_fix_through_reformatting():
    base, new = (
        text.replace("    ", "\t").replace(" {\n", "\n{\n") for text in (FIXED, BEFORE_FIX)
    )
    assert find_rewrite(new, base).is_revert


@pytest.mark.parametrize(
    ("before", "fixed"),
    [
        ("wait(size <= limit);", "wait(size < limit);"),
        ("copy(a, b);", "copy(b, a);"),
        ("f(a);", ""),
    ],
)
def test_find_rewrite_marks_restored_line_as_revert(before, fixed):
    before, fixed = replace_wait(before), replace_wait(fixed)
    assert find_rewrite(before, fix=(before, fixed)).is_revert


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("await(Math.min(timeout, 0));", True),
        ("await(Math.max(timeout, 1));", True),
        ("await(Math.max(timeout, 0), unit);", False),
        ("block(Math.max(timeout, 0));", False),
    ],
)
def test_find_rewrite_considers_only_tokens_that_fix_introduced(statement, expected):
    fix = replace_wait("await(timeout);"), replace_wait("await(Math.max(timeout, 0));")
    assert bool(find_rewrite(replace_wait(statement), fix=fix)) == expected


@pytest.mark.parametrize(
    ("new", "other_file", "expected"),
    [
        (FIXED.replace("(closed)", "(closed && strict)"), "", 1),
        (FIXED.replace("(closed)", "(isDone())"), "", 1),
        (FIXED.replace("(closed)", "(isDone())"), "boolean isDone() { return closed; }", 0),
        (BEFORE_FIX, "", 3),
    ],
)
def test_find_rewrite_counts_tokens_that_change_loses(new, other_file, expected):
    assert find_rewrite(new, other_file=other_file).lost_token_count == expected


@pytest.mark.parametrize(("distance", "expected"), [(3, 1), (30, 0)])
def test_count_nearby_patches_counts_only_fix_near_rewrite(distance, expected):
    base = FIXED.replace(WAIT, "".join(f"f({n});\n" for n in range(distance)) + "unlock();\n")
    new = base.replace(GUARD, "")
    edit = FileEdit(Document("Pool.java", base), Document("Pool.java", new))
    other_patch = build_fix_patch(
        LineDiff(base.replace("unlock();", ""), base, get_language("java"))
    )
    rewrite = find_rewrite(new, fix=(new, base))
    assert edit.count_nearby_patches(rewrite, [other_patch]) == expected


def test_find_rewrite_ignores_deleted_method():
    fixed = replace_wait("waitForEntry(Math.max(timeout, 0));")
    new = re.sub(r"(?s)    Entry borrow.*?\n\n", "", fixed)
    assert find_rewrite(new, fix=(BEFORE_FIX, fixed)) is None


@pytest.mark.parametrize(("path", "keyword"), [("Pool.kt", "fun"), ("Pool.scala", "def")])
def test_find_rewrite_supports_kotlin_and_scala(path, keyword):
    fix = [
        re.sub("Entry(?= b)|void", keyword, text).replace(";", "") for text in (BEFORE_FIX, FIXED)
    ]
    assert len(find_rewrite(fix[0], fix=fix, path=path).old_indexes) == 3


@pytest.mark.parametrize(
    ("old_path", "old_package", "new_path", "expected"),
    [
        ("Pool.java", "", "Pool.kt", False),
        ("Pool.kt", "package app;\n", "Pool.kt", False),
        ("Pool.kt", "package app\n", "Pool.kt", True),
        ("Pool.java", "package app;\n", "Queue.java", True),
    ],
)
def test_find_rewrite_ignores_only_language_conversion(old_path, old_package, new_path, expected):
    old = Document(old_path, old_package + FIXED)
    edit = FileEdit(old, Document(new_path, BEFORE_FIX.replace(";", "")))
    patch = build_fix_patch(LineDiff(BEFORE_FIX, FIXED, old.language))
    assert bool(RewriteFinder([edit]).find_rewrite(edit, patch)) == expected


def test_line_diff_matches_only_equal_lines_once():
    rng, java = random.Random(0), get_language("java")
    for _ in range(300):
        old, new = ("\n".join(rng.choices(["a;", "b;", "c;", "}", ""], k=12)) for _ in range(2))
        diff = LineDiff(old, new, java)
        rebuilt = {index: diff.new.keys[index] for index in diff.added}
        rebuilt |= {new_index: diff.old.keys[index] for index, new_index in diff.matches.items()}
        assert (len(diff.added) + len(diff.matches), rebuilt) == (
            len(diff.new.keys),
            dict(enumerate(diff.new.keys)),
        )


@pytest.mark.parametrize("name", ["maxWait", "limit"])
def test_find_rewrite_ignores_renamed_parameter(name):
    fixed = replace_wait("this.limit = Math.max(timeout, 0);")
    assert find_rewrite(fixed.replace("timeout", name), fix=(replace_wait(""), fixed)) is None
