import pytest
from helpers import build_java_class, get_finding_locations

from satdlint.config import Settings
from satdlint.pipeline.analyze import Analyzer
from satdlint.pipeline.model_loader import ModelLoader
from satdlint.syntax.document import Document

ANALYZER = Analyzer(Settings(), ModelLoader(Settings()))
STUB = 'throw new UnsupportedOperationException("Not implemented yet");'


def build_test_class(*lines):
    body = "\n  ".join(lines)
    return f"import org.junit.jupiter.api.*;\nclass ATest {{\n  {body}\n  void evicts() {{}}\n}}\n"


def find_debts(source, path="A.java"):
    return ANALYZER.find_debts(Document(path, source))


@pytest.fixture
def disabled_test(repo):
    repo.commit_all(
        files={
            "ATest.java": build_test_class("@Test", '@Disabled("SHOP-7 hangs, fix by 2020-01-31")')
        }
    )


def test_check_reports_disabled_test(repo, disabled_test):
    (finding,) = repo.get_check_json()["findings"]
    expected = {
        "rule": "test-debt",
        "source": "code",
        "line": 4,
        "column": 3,
        "symbol": "ATest.evicts",
        "text": "SHOP-7 hangs, fix by 2020-01-31",
        "ticket": "SHOP-7",
        "due": "2020-01-31",
        "tag": None,
    }
    assert {key: finding[key] for key in expected} == expected


def test_disabled_test_fires_matching_gates(repo, disabled_test):
    gates = ("debt", "test-debt", "overdue", "untracked", "requirement-debt")
    assert [repo.run_satdlint("check", "--fail-on", g).returncode for g in gates] == [1, 1, 1, 0, 0]


def test_explain_names_annotation_of_disabled_test(repo, disabled_test):
    assert "switched off by @Disabled" in repo.run_satdlint("explain", "ATest.java:4").stdout


ENABLED_TEST = ("// slow on CI", "@Test")
DISABLED_TEST = ("// slow on CI", '@Disabled("slow on CI")', "@Test")
REFORMATTED_TEST = ("int a;", '@Test @Disabled("slow on CI")')


@pytest.mark.parametrize(
    ("before", "after", "added", "paid_off_count"),
    [
        (ENABLED_TEST, DISABLED_TEST, [("ATest.java", 4)], 0),
        (DISABLED_TEST, REFORMATTED_TEST, [], 0),
        (REFORMATTED_TEST, ENABLED_TEST, [], 1),
    ],
)
def test_staged_check_counts_disabled_test_when_added_or_removed(
    repo, before, after, added, paid_off_count
):
    repo.commit_all(files={"ATest.java": build_test_class(*before)})
    repo.stage_files({"ATest.java": build_test_class(*after)})
    report = repo.get_check_json("--staged")
    assert (get_finding_locations(report), report["summary"]["paid_off"]) == (added, paid_off_count)


def test_staged_check_reports_stub_whose_suppression_is_removed(repo):
    repo.commit_all(files={"A.kt": "fun f() = TODO() // satdlint: ignore\n"})
    assert get_finding_locations(repo.get_check_json()) == []
    repo.stage_files({"A.kt": "fun f() = TODO()\n"})
    assert get_finding_locations(repo.get_check_json("--staged")) == [("A.kt", 1)]


def test_baseline_covers_only_existing_stubs(repo):
    repo.commit_all(files={"A.scala": "object A:\n  def f = ???\n"})
    repo.run_satdlint("check", "--write-baseline", "baseline.json")
    repo.commit_all(files={"A.scala": "object A:\n  def f = ???\n  def g = ???\n"})
    assert get_finding_locations(repo.get_check_json("--baseline", "baseline.json")) == [
        ("A.scala", 3)
    ]


@pytest.mark.parametrize(
    ("lines", "line", "text"),
    [
        (["// TODO: flaky, SHOP-7", "@Test", "@Disabled"], 5, "TODO: flaky, SHOP-7"),
        (["/** FIXME SHOP-7 */", '@Disabled("flaky")', "@Test"], 4, "flaky"),
        (["@Disabled // hangs, SHOP-7", "@Test"], 3, "hangs, SHOP-7"),
        (["@Test", "// TODO SHOP-7", '@Disabled("flaky")'], 5, "flaky"),
        (["@Disabled", "@Test", "// TODO SHOP-7"], 3, "TODO SHOP-7"),
        (["// See SHOP-7", "@Disabled @ValueSource(ints = {1})"], 4, "@Disabled"),
    ],
)
def test_find_debts_merges_comment_with_annotation(lines, line, text):
    (debt,) = find_debts(build_test_class(*lines))
    assert (debt.source, debt.rule, debt.line, debt.text) == ("code", "test-debt", line, text)
    assert (debt.ticket, debt.symbol) == ("SHOP-7", "ATest.evicts")


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("A.java", build_java_class("// TODO(kim): paging", STUB)),
        ("A.java", build_java_class("f();", f"{STUB} // TODO(kim): paging")),
        ("A.java", f"class A {{\n// TODO(kim): paging\n@Override\nvoid work() {{\n{STUB}\n}} }}"),
        ("A.java", f"class A {{ void work() {{ // TODO(kim): paging\n\n{STUB}\n}} }}"),
        ("A.kt", "class A {\n  // TODO(kim): paging\n  fun work() =\n    TODO()\n}"),
        ("A.scala", "class A:\n  /** TODO(kim): paging */\n  def work = ???"),
    ],
)
def test_find_debts_merges_comment_with_stub(path, source):
    (debt,) = find_debts(source, path)
    assert (debt.source, debt.rule, debt.symbol) == ("code", "requirement-debt", "A.work")
    assert (debt.tag, debt.owner) == ("TODO", "kim") and "paging" in debt.text


@pytest.mark.parametrize(
    "lines",
    [
        ["// TODO: split this class", "", "@Disabled @Test"],
        ["int a; // TODO: rename", "@Disabled @Test"],
        ["// TODO: split this class", "// TODO: flaky", "@Disabled @Test"],
    ],
)
def test_find_debts_keeps_unrelated_comment_separate(lines):
    first, second = find_debts(build_test_class(*lines))
    assert (first.source, first.line, second.source) == ("comment", 3, "code")


@pytest.mark.parametrize(
    "lines",
    [
        ["@Disabled // satdlint: ignore", "@Test"],
        ["// satdlint: ignore", "@Test", "@Disabled"],
        ["// TODO: flaky satdlint: ignore", "@Disabled @Test"],
        ["// TODO: flaky", '@Disabled("a" +', '"b") // satdlint: ignore'],
        ["// satdlint: ignore-file", "int a;", "@Disabled @Test"],
    ],
)
def test_find_debts_suppresses_disabled_test(lines):
    assert [debt.is_suppressed for debt in find_debts(build_test_class(*lines))] == [True]


def test_find_debts_keeps_fingerprints_of_other_comments():
    before, after = (
        find_debts(build_java_class("// TODO", code, "", "// TODO")) for code in ("f();", STUB)
    )
    assert after[0].source == "code" and after[1].fingerprint == before[1].fingerprint


def test_staged_check_reports_annotation_moved_to_another_test(repo):
    tests = (
        "import org.junit.*;\nclass ATest {{\n{} @Test void a() {{}}\n{} @Test void b() {{}}\n}}"
    )
    repo.commit_all(files={"ATest.java": tests.format("@Ignore", "")})
    repo.stage_files({"ATest.java": tests.format("", "@Ignore")})
    assert get_finding_locations(repo.get_check_json("--staged")) == [("ATest.java", 4)]


def test_staged_check_reports_test_disabled_under_old_comment(repo):
    repo.commit_all(files={"ATest.java": build_test_class("// TODO: flaky", "@Test")})
    repo.stage_files({"ATest.java": build_test_class("// TODO: flaky", "@Disabled", "@Test")})
    assert get_finding_locations(repo.get_check_json("--staged")) == [("ATest.java", 4)]


def test_staged_check_matches_disabled_test_ported_to_kotlin(repo):
    repo.commit_all(files={"ATest.java": build_test_class("@Disabled", "@Test")})
    repo.run_git("rm", "-q", "ATest.java")
    repo.stage_files(
        {"ATest.kt": build_test_class("@Disabled", "@Test").replace("void", "fun").replace(";", "")}
    )
    result = repo.run_satdlint("check", "--staged", "--fail-on=debt")
    assert result.returncode == 0 and "paid off" not in result.stdout


def test_hook_checks_named_kotlin_and_maven_files(repo):
    repo.commit_all()
    repo.stage_files(
        {"A.kt": "fun f() = TODO()\n", "pom.xml": "<project><!-- TODO a --></project>"}
    )
    result = repo.run_satdlint("hook", "--fail-on=untracked", "A.kt", "pom.xml")
    assert (
        result.returncode == 1 and "A.kt:1:11" in result.stdout and "pom.xml:1:15" in result.stdout
    )
