import pytest
from change_helpers import ANALYZER, get_added_and_removed_texts

from satdlint.detection.code import get_code_debts
from satdlint.syntax.document import Document

ABORT = "import static org.junit.jupiter.api.Assumptions.abort;\n"
SUITE = "import org.junit.platform.suite.api.*;\n"
KOTEST = "import io.kotest.core.annotation.Ignored\n"
SPOCK = "import spock.lang.*\n"


def find_texts_and_reasons(suffix, source):
    debts = get_code_debts(Document(f"src/test/A.{suffix}", source))
    return [(source[debt.start : debt.end], debt.reason) for debt in debts]


def build_test_class(*names, extra=""):
    tests = "".join(f"  // @Test\n  // void {name}() {{\n  // }}\n\n" for name in names)
    return f"class ATest {{\n{extra}\n{tests}  @Test void runs() {{}}\n}}\n"


@pytest.mark.parametrize(
    ("suffix", "source", "reason"),
    [
        ("java", "class A { @Test void f() { «assumeTrue(false)»; } }", ""),
        ("java", '@Test void f() {\n  g();\n  «Assume.assumeTrue("slow", false)»;\n}', "slow"),
        ("java", '@Test void f()\n{\n  «Assumptions.assumeFalse(true, "a (b)")»;\n}', "a (b)"),
        ("java", "public void testF() { «org.junit.Assume.assumeTrue( false )»; }", ""),
        ("java", "@BeforeEach void f() { if (a) { g(); } «assumeThat(false)».isTrue(); }", ""),
        ("java", "@ParameterizedTest @A(b = {1, 2}) void f(int a) { «assumeTrue(false)»; }", ""),
        ("java", ABORT + '@Test void f() { «abort("hangs")»; }', "hangs"),
        ("java", '@Test void f() { «throw new SkipException("hangs")»; }', "hangs"),
        ("java", SUITE + '@Suite «@Disabled("slow")» @SelectPackages("a") class All {}', "slow"),
        ("kt", "@Test fun `a b`() {\n  «assumeTrue(false)»\n}", ""),
        ("kt", "import kotlin.test.*\nclass A { @[«Ignore» Test] fun f() {} }", ""),
        ("kt", 'class A { @[Test «Disabled("slow")»] @Tag("a") fun f() {} }', "slow"),
        ("kt", KOTEST + "«@Ignored» class A : FunSpec({})", ""),
        ("kt", KOTEST + '«@Ignored("slow")» class A(val b: B) : FunSpec({})', "slow"),
        ("kt", "«@Ignored»\nclass A : StringSpec() {}", ""),
        *(
            ("kt", f'class A : B({{\n  «{name}("pops")» {{ }} }})', "pops")
            for name in ("xtest", "xit", "xdescribe", "xcontext", "xshould", "xGiven", "xwhen")
        ),
        ("kt", 'class A : StringSpec({ «"!pops"» { } })', "pops"),
        ("kt", '«"!pops"» - { }', "pops"),
        ("kt", '«"!a stack"» should { }', "a stack"),
        ("kt", '«test("!pops")» { }', "pops"),
        ("kt", '«`when`("!pops")» { }', "pops"),
        ("kt", '«test("f:pops")» { }', "pops"),
        ("kt", '«"pops".config(enabled = false)» { }', "pops"),
        ("kt", '«it("pops")\n  .config(tags = setOf(A), enabled=false)» { }', "pops"),
        ("kt", '«xit("pops")».config(enabled = false) { }', "pops"),
        ("groovy", SPOCK + "class A { «@PendingFeature» def 'f'() {} }", ""),
        ("groovy", "«@PendingFeature(exceptions = [A, B], reason = 'a')» def 'f'() {}", "a"),
        ("groovy", SPOCK + "class A { «@IgnoreRest» def f() {} }", ""),
        ("groovy", "import groovy.test.NotYetImplemented\n«@NotYetImplemented» void f() {}", ""),
        ("groovy", "def 'f'() {\n  given:\n    «Assume.assumeTrue(false)»\n}", ""),
        ("scala", 'class A {\n  "pops" in {\n    f()\n    «pending»\n  }\n}', "pops"),
        ("scala", 'class A { test("pops") { «pending» } }', "pops"),
        ("scala", 'class A:\n  test("pops"):\n    «pending»\n', "pops"),
        ("scala", 'test("pops") («pending»)', "pops"),
        ("scala", 'it should "pop" in «pending»\n', "pop"),
        ("scala", 'it should "pop" is («pending»)', "pop"),
        ("scala", '"pops" in new Fixture {\n  «pending» // flaky\n}', "pops"),
        ("scala", '"pops" in {\n  «pendingUntilFixed» { f() }\n}', "pops"),
        ("scala", '"a" in {\n  val pending = 1\n}\n"pops" in {\n  «pending»\n}', "pops"),
        ("scala", 'test("pops") { «cancel("hangs")» }', "hangs"),
        ("scala", 'test("pops") { «assume(false)» }', ""),
        ("scala", 'test(«"pops".ignore») { }', "pops"),
        ("scala", 'test(«"pops".tag(Slow).pending»("a")) { }', "pops"),
        ("scala", 'test(«"pops".only») { }', "pops"),
        ("scala", "class A { override def «munitIgnore: Boolean = true»\n}", ""),
        ("scala", "«@munit.IgnoreSuite» class A extends FunSuite", ""),
        ("scala", '  test("pops") {\n    g("a")\n  } @@ «TestAspect.ignore»,', "pops"),
        ("scala", 'test("pops")(f) @@ flaky @@ «ignore»', "pops"),
        ("scala", "override def aspects = Chunk(«TestAspect.ignore»)", ""),
        ("scala", "import org.junit.*\n«@Ignore» class A:\n  val a = 1\n  @Test def f = 1", ""),
        ("scala", "import org.scalatest.*\n«@Ignore»\nclass A extends FunSuite:\n  val a = 1", ""),
    ],
)
def test_get_code_debts_reports_disabled_test(suffix, source, reason):
    expected_text = source[source.index("«") + 1 : source.index("»")]
    actual = find_texts_and_reasons(suffix, source.replace("«", "").replace("»", ""))
    assert actual == [(expected_text, reason)]


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("java", "@Test void f() { assumeTrue(isLinux()); assumeTrue(a == false); }"),
        ("java", "@Test void f() { assumeTrue(true); assumeFalse(false); assumeTrue(g(false)); }"),
        ("java", "@Test void f() { if (a) assumeTrue(false); }"),
        ("java", "@Test void f() {\n  if (a)\n    assumeTrue(false);\n}"),
        ("java", "@Test void f() {\n  if (a) {\n    assumeTrue(false);\n  }\n}"),
        ("java", "@Test void f() { try { g(); } catch (E e) { assumeTrue(false); } }"),
        ("java", "@Test void f() { if (a) { return; } assumeTrue(false); }"),
        ("java", "@Test void f() { g(() -> { assumeTrue(false); }); }"),
        ("java", "@Test void f() {} static void skip() { assumeTrue(false); }"),
        ("java", "@Test void f() { abort(); cancel(); new SkipException(); }"),
        ("kt", "@Test fun f() {}\nfun skip() {\n  assumeTrue(false)\n}"),
        ("kt", 'val a = "!"; f("!a") { }; if (b == "!c") { }; when (d) { "!e" -> { } }'),
        ("kt", 'when("!a") { }\n"!" { }\ntest("a!") { }'),
        ("kt", 'fun xtest(a: String) { }\nchart.xit("a") { }\nexit("a") { }'),
        ("kt", '"a".config(enabled = isLinux) { }\n"b".config(enabled = false || c) { }'),
        ("kt", "server.config(enabled = false) { }"),
        ("kt", "import com.acme.Ignored\n@Ignored class A : FunSpec({})"),
        ("kt", "class A { @[Inject Ignore] val a = 1\n @[] fun f() {} }"),
        ("groovy", SPOCK + "class A { @PendingFeatureIf({ a }) def 'f'() {} }"),
        ("java", "class A { @NotYetImplemented void f() {} }"),
        ("scala", '"pops" in {\n  if (a) pending\n}'),
        ("scala", '"pops" in {\n  if (a) {\n    pending\n  }\n}'),
        ("scala", 'test("pops"):\n  if a then\n    f()\n    pending\n'),
        ("scala", '"pops" in {\n  val pending = f()\n  pending\n}'),
        ("scala", 'class A {\n  var pending = 0\n  test("pops") {\n    pending\n  }\n}'),
        ("scala", '"pops" in {\n  pending += 1\n  f(pending)\n  a.pending\n}'),
        ("scala", "def f = {\n  pending\n}"),
        ("scala", 'test("pops") { assertEquals(f("a"), g(pending)) }'),
        ("scala", 'test(if (a) "b".ignore else "b") { Sink.ignore; f("c").ignore }'),
        ("scala", 'test("a")(f) @@ TestAspect.jvm(TestAspect.ignore)'),
        ("scala", "override def munitIgnore = true && isWindows\n"),
        ("java", "/**\n * <pre>\n * @Test\n * void f() {}\n * </pre>\n */\nclass A {}"),
        ("java", "/// @Test\n/// void f() {}\nclass A {}"),
        ("java", "// Example:\n// @Test\n// void f() {}\nclass A {}"),
        ("java", "// @Test methods run in order (by name).\nvoid f() {}"),
        ("java", "// Each @Test void f() {} runs once.\nclass A {}"),
        ("java", "// @Test(timeout = 5)\n@Test void f() {}"),
        ("java", "@ParameterizedTest\n@A(b = {1})\n// @Test\nvoid f(int a) {}"),
        ("java", "class A extends TestCase {\n// @Test\npublic void testF() {} }"),
        ("java", 'String a = """\n// @Test\n// void f() {}\n""";'),
    ],
)
def test_get_code_debts_ignores_conditional_test_and_lookalike(suffix, source):
    assert find_texts_and_reasons(suffix, source) == []


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("java", "// @Test\n// public void pops() throws E {\n// }"),
        ("java", "/*@Test(expected = E.class)\n  void pops()\n  {}*/"),
        ("java", '/*\n * @Ignore @Test // slow\n * @Tag(")")\n * void pops() {}\n */'),
        ("java", "//@Test\npublic void pops() {}"),
        ("java", "/* @Test */ void pops() {}"),
        ("java", "// @Test\n\n// void pops() {}"),
        ("java", "// @Test\n// @RepeatedTest(2)\n// void pops() {}"),
        ("java", "// @ParameterizedTest\n// @A(b = {1})\n// void pops(int a) {}"),
        ("kt", "// @Test fun `pops`() = runTest {}"),
        ("groovy", "// @Test\n// void 'pops'() {}"),
        ("scala", "// @Test def pops: Unit = {}"),
    ],
)
def test_get_code_debts_reports_commented_out_test(suffix, source):
    reasons = [reason for _, reason in find_texts_and_reasons(suffix, source)]
    assert reasons == ["1 commented-out test: pops"]


def test_get_code_debts_reports_all_commented_out_tests_as_one_debt():
    actual = find_texts_and_reasons("java", build_test_class(*"abcdef"))
    assert actual == [("@Test", "6 commented-out tests: a, b, c, d, e, ...")]


@pytest.mark.parametrize(
    ("names", "expected"),
    [("", ("1 commented-out test: z", True)), ("a", ("1 commented-out test: a", False))],
)
def test_find_debts_counts_no_suppressed_commented_out_test(names, expected):
    source = build_test_class(*names, extra="// satdlint: ignore\n/* @Test void z() {} */\n")
    debts = ANALYZER.find_debts(Document("ATest.java", source))
    assert [(debt.text, debt.is_suppressed) for debt in debts] == [expected]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (build_test_class("a", "b", "c"), ["3 commented-out tests: a, b, c"]),
        (build_test_class("c", "a", "b"), ["3 commented-out tests: c, a, b"]),
        (build_test_class("a", "b", extra="int size; // in bytes"), []),
        (build_test_class("b", extra="@Test void a() { check(first, second); }"), []),
    ],
)
def test_change_adds_debt_only_if_commented_out_test_count_increases(after, expected):
    assert get_added_and_removed_texts(build_test_class("a", "b"), after)[0] == expected


@pytest.mark.parametrize(("names", "expected_count"), [("b", 0), ("ab", 0), ("abc", 1)])
def test_baseline_accepts_up_to_stored_commented_out_test_count(repo, names, expected_count):
    repo.commit_all(files={"ATest.java": build_test_class("a", "b")})
    repo.run_satdlint("check", "--write-baseline", "baseline.json")
    repo.write_file("ATest.java", build_test_class(*names))
    assert len(repo.get_check_json("--baseline", "baseline.json")["findings"]) == expected_count
