import pytest

from satdlint.detection.code import get_code_debts
from satdlint.syntax.document import Document

JUNIT4 = "import org.junit.Ignore;\n"
JUNIT5 = "import org.junit.jupiter.api.*;\n"
TESTNG = "import org.testng.annotations.*;\n"
OVERRIDE = "@Override public void f() {} "
IAE = "throw new IllegalArgumentException"
UOE = "throw new UnsupportedOperationException"


def find_code_debt_texts(path, source):
    """Return the source text and the reason of each code debt."""
    document = Document(path, source)
    debts = get_code_debts(document)
    return [(source[debt.start : debt.end], debt.reason) for debt in debts]


@pytest.mark.parametrize(
    ("path", "source", "reason"),
    [
        ("A.java", JUNIT4 + "class A { «@Ignore» @Test public void f() {} }", ""),
        ("A.java", JUNIT4 + 'class A { @Test «@Ignore (value = "slow")» void f() {} }', "slow"),
        ("A.java", JUNIT5 + 'class A { «@Disabled("a " +\n "\\"b\\"")» void f() {} }', 'a "b"'),
        ("A.java", JUNIT5 + 'class A { «@Disabled("see " + BUG)» void f() {} }', "see {BUG}"),
        ("A.java", JUNIT5 + "class A { «@Disabled(Bugs.SLOW)» void f() {} }", "Bugs.SLOW"),
        ("A.java", JUNIT5 + 'class A { «@Disabled("""\n  a,\n  b)""")» void f() {} }', "a, b)"),
        ("A.java", JUNIT5 + "«@Disabled» class A { @Test void f() {} }", ""),
        ("A.java", JUNIT5 + "«@Disabled» class A extends BaseTest {}", ""),
        ("A.java", JUNIT5 + "«@Disabled» class ShopTest {}", ""),
        ("A.java", f'@Override void f() {{ «{UOE}("unimplemented")»; }} // TODO', "unimplemented"),
        ("A.java", JUNIT5 + "class A { «@Disabled» @ValueSource(ints = {1}) void f(int", ""),
        ("A.java", JUNIT5 + 'class A { «@Disabled("half"»\n', "half"),
        ("A.java", 'class A { «@org.junit.jupiter.api.Disabled("a")» void f() {} }', "a"),
        ("A.java", 'class A { @Test\n «@Disabled("no import")» void f() {} }', "no import"),
        ("A.java", TESTNG + "class A { «@Ignore» public void f() {} }", ""),
        ("A.java", TESTNG + '«@Test(groups = {"a", "b"}, enabled=false)» class A {}', ""),
        ("A.java", 'class A { «@Test(enabled = false, description = "a")» void f() {} }', "a"),
        ("A.kt", "import kotlin.test.*\nclass A { «@Ignore» fun `a b`() = run {} }", ""),
        ("A.kt", 'import org.junit.Ignore as Skip\nclass A { «@Skip("a")» fun f() {} }', "a"),
        ("A.groovy", "import spock.lang.*\nclass A { «@Ignore('a')» def 'f'() {} }", "a"),
        ("A.groovy", '«@Ignore» class A extends Specification { def "f"() {} }', ""),
        (
            "A.scala",
            "import org.scalatest.{Tag, Ignore}\n«@Ignore» class A extends AnyFlatSpec",
            "",
        ),
        ("A.scala", "import org.junit._\nclass A { «@Ignore» def f = 1 }", ""),
        ("ASpec.scala", 'class A { «ignore("pops", Slow)» { f() } }', "pops"),
        ("ASpec.scala", 'class A:\n  «ignore("pops")»:\n    f()', "pops"),
        ("ASpec.scala", 'class A {\n  «ignore should "pop"» in { f() } }', "pop"),
        ("ASpec.scala", 'class A { it should "pop" «ignore» { f() } }', "pop"),
        ("ASpec.scala", 'class A { "pop" taggedAs (Slow) «ignore» new Fixture {} }', "pop"),
        ("A.java", f'class A {{ void f() {{ «{UOE}("Not supported yet.")»; }} }}', None),
        ("A.java", f"«{UOE}(\"Unimplemented method 'f'\")»;", "Unimplemented method 'f'"),
        ("A.java", f'«{UOE}(kind + " is not yet " + "implemented")»;', None),
        ("A.java", '«throw new IllegalStateException(format("%s not implemented yet", a))»;', None),
        ("A.java", '«throw new RuntimeException("TODO")»;', "TODO"),
        ("A.java", f'«{UOE}("Not implemented")»;', "Not implemented"),
        (
            "A.java",
            f'class A {{ public void f() {{ «{UOE}("unimplemented")»; }} }}',
            "unimplemented",
        ),
        ("A.java", OVERRIDE + f'\nvoid g() {{\n «{UOE}("unimplemented")»; }}', "unimplemented"),
        ("A.java", OVERRIDE + f'public void g() {{ «{UOE}("unimplemented")»; }}', "unimplemented"),
        ("A.kt", "public open fun f(): Int = «throw NotImplementedError()»", ""),
        ("A.kt", "override fun f() {}\nfun g(): Int = «throw NotImplementedError()»", ""),
        ("A.scala", "protected def f: Int = «throw new NotImplementedError()»", ""),
        ("A.java", "«throw new org.apache.commons.lang3.NotImplementedException()»;", ""),
        ("A.java", '«throw new NotImplementedException("paging")»;', "paging"),
        ("A.java", "«throw new NotImplementedException(»\n}", ""),
        ("A.java", '«@Test(description = "kim@a.com", enabled = false)» void f() {}', "kim@a.com"),
        ("A.kt", "import org.junit.jupiter.api.Disabled as Off\n«@Off» fun f() {}", ""),
        ("A.kt", "import org.testng.annotations.Test as T\n«@T(enabled = false)» fun f() {}", ""),
        ("A.scala", "import org.junit.{Ignore => Off}\nclass A { «@Off» def f = 1 }", ""),
        ("google-docs/src/test/java/A.java", JUNIT5 + "«@Disabled» @Test void f() {}", ""),
        ("samples/src/main/kotlin/A.kt", "fun f() = «TODO()»", ""),
        ("light-fixtures/src/main/kotlin/A.kt", "fun f() = «TODO()»", ""),
        ("A.java", f'public void f() {{ «{IAE}("Not implemented")»; }}', "Not implemented"),
        ("A.java", f'switch (a) {{ default: «{IAE}("Not implemented yet")»; }}', None),
        ("A.kt", "fun f(): Int = «TODO()»", ""),
        ("A.kt", 'fun f() = «TODO("drop unused keys")»', "drop unused keys"),
        ("A.kt", "class A { class FakeB {}\n  fun f(unused: Int) = «TODO()» }", ""),
        ("A.kt", 'val a = b ?: «TODO("no $c")»', "no $c"),
        ("A.kt", "fun f() { return kotlin.«TODO()» }", ""),
        ("A.kt", "fun f() { «throw NotImplementedError()» }", ""),
        ("A.kt", 'fun f() = «error("Not yet implemented")»', "Not yet implemented"),
        ("A.kt", "enum class A { B; fun f() { «TODO()» } }", ""),
        ("A.groovy", f"def f() {{ «{UOE}('implement me')» }}", "implement me"),
        ("A.scala", "def f: Int = «???»", ""),
        ("A.scala", "def f = if a then 1 else «???» // b", ""),
        ("A.scala", "def f = «throw new NotImplementedError»", ""),
    ],
)
def test_get_code_debts_reports_marked_span_and_reason(path, source, reason):
    expected_text = source[source.index("«") + 1 : source.index("»")]
    [(text, actual_reason)] = find_code_debt_texts(path, source.replace("«", "").replace("»", ""))
    # A `reason` of None stands for any reason that contains "yet".
    if reason is None and "yet" in actual_reason:
        actual_reason = None
    assert (text, actual_reason) == (expected_text, reason)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("A.java", JUNIT5 + "class A { @DisabledOnOs(MAC) @Test void f() {} }"),
        ("A.java", JUNIT5 + 'class A { // @Disabled\n @Test void f() { g("@Disabled"); } }'),
        ("A.java", JUNIT5 + "@Disabled @Test public @interface Slow {}"),
        ("A.java", JUNIT4 + "class A { @Test void f() {} @Ignore static class Helper {} }"),
        ("A.java", JUNIT4 + "@Ignore public abstract class BaseTest { @Test void f() {} }"),
        ("ATest.java", "import androidx.room.Ignore; class A { @Ignore A() {} @Test void f() {} }"),
        ("A.java", "import androidx.room.*; class A { @Ignore int size() {} }"),
        ("A.java", "import androidx.room.*; import org.junit.*; class A { @Ignore int size; }"),
        ("A.java", "import org.junit.*; class A { @io.realm.Ignore @Test void f() {} }"),
        ("A.java", "class A { @interface Ignore {} @Ignore @Test void f() {} }"),
        ("A.java", TESTNG + "class A { @BeforeMethod(enabled = false) void f() {} } // Test"),
        ("A.java", TESTNG + "class A { @Test(enabled = ON) void f() { enabled = false; } }"),
        ("A.kt", "import androidx.room.Ignore\nclass A(@Ignore val a: Int) { @Ignore fun f() {} }"),
        ("A.groovy", "import spock.lang.*\nclass A { @IgnoreIf({ a }) def 'f'() {} }"),
        ("ASpec.scala", 'class A { a.runWith(Sink.ignore); ignore("a"); val ignore = 1 }'),
        ("A.scala", 'object A { ignore("a") { f() } }'),
        ("A.java", f"{UOE}();"),
        ("A.java", f'{UOE}("remove is not supported"); // not yet'),
        ("A.java", f'{UOE}("Must be implemented by subclasses");'),
        ("A.java", f'{UOE}("Not implemented by this driver");'),
        ("A.java", f'interface A {{ default void f() {{ {UOE}("Not implemented"); }} }}'),
        ("NullCache.java", "throw new NotImplementedException();"),
        ("A.java", f'@Override\npublic void remove() {{ {UOE}("Not implemented"); }}'),
        (
            "A.java",
            f'@Override @A({{1}})\nvoid f() {{ if (a) {{}} {UOE}("unimplemented"); }}',
        ),
        ("A.scala", "override def f: Int = throw new NotImplementedError"),
        ("A.java", f'{UOE}("The server does not require this to be implemented");'),
        ("A.scala", "val a = new Settings(_ => ???)\ndef f: Nothing = { sys.exit(0); ??? }"),
        ("A.java", JUNIT4 + "@Ignore @RunWith(B.class) class AbstractShopTest { int a; }"),
        ("A.java", JUNIT4 + "class A {\n @Ignore\n class B extends C {\n }\n @Test void f() {} }"),
        ("A.java", JUNIT4 + "class A { @Ignore public static class B { @Test void f() {} } }"),
        ("A.java", JUNIT4 + "@Ignore class TestShop extends Shop { int a; }"),
        ("samples/A.java", JUNIT4 + "// tag::a[]\nclass A { @Ignore @Test void f() {} }"),
        ("A.java", f'switch (mode) {{ default: {IAE}("Mode not implemented"); }}'),
        ("A.java", f'public void f() {{ if (a > 1) {{ {IAE}("Mode not implemented"); }} }}'),
        ("A.java", f'switch (mode) {{ default -> {UOE}("Mode not implemented"); }}'),
        ("A.kt", 'fun f() = when (mode) { A -> 1\n else -> error("Mode not implemented") }'),
        ("A.kt", "import org.openjdk.jmh.annotations.*\nfun f() = TODO()"),
        ("A.java", "interface A { default void f() { throw new NotImplementedException(); } }"),
        ("A.kt", "override fun write(a: A) = throw NotImplementedError()"),
        ("A.java", JUNIT4 + "@Ignore class ShopHelper extends TestCase { int a; }"),
        ("A.java", 'throw new IllegalStateException("Not started yet");'),
        ("A.java", 'throw new IllegalArgumentException("Todo not found");'),
        ("A.java", "try { f(); } catch (NotImplementedException e) { throw e; }"),
        ("A.java", 'log("not implemented yet"); TODO();'),
        ("src/test/java/A.java", "throw new NotImplementedException();"),
        ("src/test/kotlin/A.kt", "fun f() = TODO()"),
        ("A.kt", 'enum class State(val a: String) { NEW("a"), TODO("b"), DONE("c") }'),
        ("A.kt", 'fun f() = State.TODO(); val a = "TODO()"; log.error("not implemented")'),
        ("A.scala", 'val f = a ??? b; val c = "???"; d ???! e'),
        ("A.scala", "implicit def ambiguous1(\n  a: A\n): A = ???"),
        ("A.scala", '@compileTimeOnly("a")\ndef value: A =\n  _ => ???'),
        ("A.scala", "def ??? = fail()\ndef f = ???"),
        ("A.kt", '@Deprecated("a", level = HIDDEN)\nval a: Int\n  get() = TODO()'),
        ("A.kt", 'val fakeShop = object : Shop {\n  fun f() = TODO("Not yet implemented")\n}'),
        ("FakeShop.kt", "fun f() = TODO()"),
        ("docs/src/main/scala/A.scala", "//#setup\nval a: A = ???"),
        ("pom.xml", "<a>@Disabled @Test throw new NotImplementedException()</a>"),
    ],
)
def test_get_code_debts_ignores_conditional_or_intentional_code(path, source):
    assert find_code_debt_texts(path, source) == []


@pytest.mark.parametrize(
    "directory",
    [
        "",
        "src/",
        "example/",
        "com/example/",
        "io/shop/examples/",
        "src/shop/docs/",
        "src/main/kotlin/com/example/",
        "src/main/kotlin/shop/samples/",
    ],
)
def test_get_code_debts_does_not_treat_package_as_sample_directory(directory):
    assert find_code_debt_texts(f"{directory}A.kt", "//#setup\nfun f() = TODO()") == [
        ("TODO()", "")
    ]
