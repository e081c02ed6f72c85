import pytest
from syntax_helpers import assert_enclosing_symbols, get_comment_texts

from satdlint.syntax import get_language

SCALA = get_language("scala")
Q = '"""'


@pytest.mark.parametrize(
    "code",
    [
        '"a // ${ b"',
        f"{Q}a\n// ${{ b \\{Q}",
        f'{Q}"// a"{Q}',
        's"${f("// a")} // b"',
        's"$${ // a"',
        's"$" // a"',
        r's"\" // a \\"',
        r'raw"\${f("//")}"',
        f'sql{Q}${{a.map {{ b => s"${{b}}//" }}}} /* c{Q}',
        f"s{Q}a$${Q}",
        "'\"'",
        "f('a, '\"', 'b)",
        "'{ f('{', \"//\") }",
        "val `it's // a` = 1",
        '<a href="//b">it\'s "http://c/* <br/>{f("//")}<!-- // --></a>',
        "a < b && c<d && e <- f",
    ],
)
def test_lexer_finds_no_comment_in_literals(code):
    assert get_comment_texts("A.scala", f" {code} // end\nf() /* next */") == [
        "// end",
        "/* next */",
    ]


def test_lexer_finds_nested_and_embedded_comments():
    source = '/* a /* b */ c */ s"${d /* e */}" ++// f\n  <p>{g /* h */}</p>'
    assert get_comment_texts("A.scala", source) == [
        "/* a /* b */ c */",
        "/* e */",
        "// f",
        "/* h */",
    ]


@pytest.mark.parametrize("line", ['f("a', 'f(s"a', 'f(s"${a")', "f('", "if (a <b)"])
def test_lexer_finds_comments_after_unclosed_token(line):
    assert get_comment_texts("A.scala", f"{line}\n// a\nf() // b") == ["// a", "// b"]


def test_find_enclosing_symbols_follows_braces():
    assert_enclosing_symbols(
        "A.scala",
        """// in nothing
final class A(size: Int)
extends B {
  /** in A.++ */
  @inline override def ++(other: A): A = { /* in A.++ */ }
  def abstractOne: Int
  // in A
  def size_=(n: Int): Unit =
    // in A.size_=
    f(n)
  def long(
    a: Int
  ): Int = a match {
    case 1 => // in A.long
  }
  case object Empty
  val x = { /* in A */ }
}
""",
    )


def test_find_enclosing_symbols_follows_indentation():
    assert_enclosing_symbols(
        "A.scala",
        """object A:
  // in A
  def f(x: Int): Int =
    def g =
      1 // in A.f.g
// in A.f
    g
    // in A.f
  end f
  // in A
  /** in A.Colour */
  enum Colour:
    case Red // in A.Colour
  given order: Ordering[A] with
    def compare(a: A, b: A) = 0 // in A.order.compare

// in nothing
@main def run() =
  f() // in run
""",
    )


def test_find_package_joins_clauses():
    assert SCALA.find_package("package a.b\npackage c\n\npackage object d {}") == "a.b.c"


@pytest.mark.parametrize("path", ["ASpec.scala", "ASuite.scala", "a.test.scala"])
def test_is_test_file_accepts_test_paths(path):
    assert SCALA.is_test_file(path)


@pytest.mark.parametrize("path", ["src/main/scala/ASpec.scala", "build.sbt"])
def test_is_test_file_rejects_production_paths(path):
    assert not SCALA.is_test_file(path)
