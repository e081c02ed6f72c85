import pytest

from satdlint.syntax import JAVA


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/*!*/ package a; class A {}", None),
        ("class A { /*!*/ void f() {} }", "A"),
        ('class A { /**!*/ @Deprecated(since = "1") void f() {} }', "A.f"),
        ("class A { /**!*/ int x; void f() {} }", "A"),
        ("/**!*/ public final class A<T> extends B<T> {}", "A"),
        ("class A { A(int x) throws X, Y { /*!*/ } }", "A.A"),
        ("class A { <T> List<T>[] f(@B(1) T t) { if (t == g()) { /*!*/ } } }", "A.f"),
        (
            "class A { void f() { for (int i = 0; g(i); h()) { try (B b = c()) { /*!*/ } } } }",
            "A.f",
        ),
        ("class A { void f() { run(new Task<>(1) { public void go() { /*!*/ } }); } }", "A.f.go"),
        ("class A { void f() { run((a) -> { /*!*/ }); } }", "A.f"),
        ("class A { void f() { if (x == B.class) { /*!*/ } } }", "A.f"),
        ("class A { void f() { g(\"}\", '}'); /* } */ /*!*/ } }", "A.f"),
        ("class A { void f() {} static { /*!*/ } }", "A"),
        ("class A { record R(int x) { int f() { /*!*/ } } }", "A.R.f"),
        ("class A { void record(Record record) { /*!*/ } }", "A.record"),
        ("enum E { X { int f() { /*!*/ } } }", "E.f"),
        ("@interface N { /*!*/ }", "N"),
        ("class Größe { void größer() { int x = /*!*/", "Größe.größer"),
        ("} } /*!*/", None),
    ],
)
def test_find_enclosing_symbols_names_java_types_and_methods(text, expected):
    offset = text.rindex("/", 0, text.index("!"))
    assert JAVA.find_enclosing_symbols(text, [offset]) == [expected]


def test_find_first_type_skips_comments_and_annotations():
    text = '/* class No */ @A({"class Nor"}) public class Yes {}'
    assert JAVA.find_first_type(text) == (text.index("Yes"), "Yes")


def test_find_first_type_skips_imports_and_licence():
    text = "/* class No */ package a; import static a.*; // enum No\nimport b.No; record Yes() {}"
    assert JAVA.find_first_type(text) == (text.index("Yes"), "Yes")


def test_find_first_type_returns_none_without_declaration():
    assert JAVA.find_first_type("package a;") is None
