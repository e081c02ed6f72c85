import random
import sys

import pytest
from change_helpers import ANALYZER
from helpers import build_java_class, run_process

from satdlint.config import Settings
from satdlint.detection.impact.inputs import SOURCES, ImpactInput
from satdlint.findings import IMPACTS, MIN_GATE_CONFIDENCE
from satdlint.pipeline.analyze import Analyzer
from satdlint.pipeline.model_loader import ModelLoader
from satdlint.syntax.document import Document

JUNIT4 = "import org.junit.Ignore;\n"
JUNIT5 = "import org.junit.jupiter.api.*;\n"
UOE = "throw new UnsupportedOperationException"
MODEL = ANALYZER.models.impact_model


def find_debt(comment, path="A.java"):
    [debt] = ANALYZER.find_debts(Document(path, f"{comment}\n"))
    return debt


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("// FIXME: refunds round down a cent", "high"),
        ("// TODO: two writers can corrupt the index", "high"),
        ("// TODO: this loses the last row when the buffer is full", "high"),
        ("// TODO: merge these two parsers", "medium"),
        ("// TODO: add a test for empty carts", "medium"),
        ("// TODO", "low"),
        ("// TODO check if this works", "low"),
        ("// TODO: would a queue be nicer?", "low"),
        ("// TODO: drop once the vendor ships a fix", "low"),
    ],
)
def test_find_debts_gives_each_comment_its_impact(comment, expected):
    assert find_debt(comment).impact == expected


@pytest.mark.parametrize(
    ("path", "delimiter"),
    [("a.ts", "//"), ("a.py", "#"), ("a.sh", "#"), ("a.sql", "--"), ("a.yml", "#")],
)
def test_find_debts_gives_the_same_score_in_every_language(path, delimiter):
    text = "TODO: a second run deletes the backups"
    expected = find_debt(f"// {text}").impact_score
    assert find_debt(f"{delimiter} {text}", path).impact_score == expected


@pytest.mark.parametrize(
    "prefix", ["FIXME:", "XXX", "HACK:", "TODO(kim):", "FIXME(SHOP-7):", "TODO: SHOP-7", "TODO #12"]
)
def test_find_debts_ignores_tag_and_ticket_for_type_and_score(prefix):
    debt, expected = find_debt(f"// {prefix} unused param"), find_debt("// TODO: unused param")
    assert (debt.rule, debt.impact_score) == ("design-debt", expected.impact_score)


def test_find_debts_hides_custom_tag_from_impact_model():
    settings = Settings(tags=("BROKEN",))
    analyzer = Analyzer(settings, ModelLoader(settings))
    [debt] = analyzer.find_debts(Document("A.java", "// BROKEN: unused param\n"))
    assert debt.impact_score == find_debt("// TODO: unused param").impact_score


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TODO(kim): SHOP-7 this loses the last row", "this loses the last row"),
        (
            "FIXME: use a cursor, because the export loses the last row",
            "the export loses the last row",
        ),
        (
            "TODO: two writers can corrupt the index. Take the lock first.",
            "two writers can corrupt the index",
        ),
        (
            "FIXME: nothing closes the stream, so it leaks a handle - see SHOP-7",
            "it leaks a handle",
        ),
        ("FIXME: crashes on a, b and c", "crashes on a, b and c"),
        ("TODO: merge these two parsers", None),
    ],
)
def test_find_debts_quotes_the_clause_with_the_consequence(text, expected):
    assert find_debt(f"// {text}").consequence == expected


def test_find_consequence_returns_substring_of_random_text():
    rng = random.Random(0)
    words = ["TODO", "(kim)", ":", ".", ",", "so", "because", "-", "#1", "loses", "rows", "é", "\n"]
    texts = [" ".join(rng.choices(words, k=rng.randrange(12))) for _ in range(300)]
    assert [text for text in texts if (MODEL.find_consequence(text) or "") not in text] == []


def test_assess_input_orders_scores_by_impact():
    rng = random.Random(0)
    words = [
        "maybe",
        "remove",
        "this",
        "add",
        "a",
        "test",
        "loses",
        "corrupts",
        "data",
        "when",
        "fails",
        "?",
        "数据",
        "once",
        "fixed",
    ]
    inputs = [
        ImpactInput(rng.choice(SOURCES), False, " ".join(rng.choices(words, k=rng.randrange(8))))
        for _ in range(300)
    ]
    assessments = sorted(map(MODEL.assess_input, inputs), key=lambda each: -each.score)
    impacts = [each.impact for each in assessments]
    assert (impacts, set(impacts)) == (sorted(impacts, key=IMPACTS.index), set(IMPACTS))


@pytest.mark.parametrize(
    ("path", "source"),
    [
        (
            "CartTest.java",
            JUNIT4
            + "class CartTest { @Ignore @Test public void testSum() { assertEquals(2, sum()); } }",
        ),
        (
            "ATest.java",
            JUNIT5 + 'class ATest { @Disabled("SHOP-7 hangs on Windows") @Test void f() {} }',
        ),
        (
            "ATest.java",
            JUNIT5
            + 'class ATest { @Disabled("run by hand") // TODO: automate\n @Test void f() {} }',
        ),
        ("ATest.java", JUNIT5 + 'class ATest { @Disabled("flaky") @Test void f() {} }'),
        ("A.kt", "fun f() = TODO()"),
        ("Shop.kt", 'class Shop { fun pay() { TODO("Not yet implemented") } }'),
        ("Shop.java", f'class Shop {{ void pay() {{ {UOE}("Not implemented yet"); }} }}'),
    ],
)
def test_find_debts_is_confident_of_ordinary_code_debt(path, source):
    assert find_debt(source, path).confidence >= MIN_GATE_CONFIDENCE


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("ATest.java", JUNIT5 + "class ATest { @Disabled @Test void evictsOldest() {} }"),
        ("ATest.java", JUNIT5 + "class ATest { @Disabled @Test void draws() { show(map()); } }"),
        ("Shop.java", f'class Shop {{ void pay() {{ {UOE}("Not implemented"); }} }}'),
    ],
)
def test_find_debts_reports_doubtful_code_debt_below_gate_confidence(path, source):
    assert find_debt(source, path).confidence < MIN_GATE_CONFIDENCE


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("A.java", f'{UOE}("Intentionally not implemented");'),
        ("A.java", 'throw new NotImplementedException("Unknown length: " + length);'),
        ("A.java", f'{UOE}("Not supported yet."); // This class does not need it.'),
        ("A.kt", 'open fun f() { TODO("Subclasses should override this") }'),
        ("A.kt", 'fun f() { throw NotImplementedError("Use g instead.") }'),
        ("A.java", JUNIT4 + "class A { @Test @Ignore void benchmarkSearch() {} }"),
        ("A.scala", "def f = a match { case _ => ??? // cannot happen\n}"),
        ("A.java", 'throw new NotImplementedException("use parse instead");'),
        (
            "ATest.java",
            JUNIT5 + 'class ATest { @Disabled("manual, needs a GPU") @Test void f() {} }',
        ),
        ("ATest.java", JUNIT5 + 'class ATest { @Disabled("perf test") @Test void f() {} }'),
    ],
)
def test_find_debts_omits_code_that_is_meant_to_stay(path, source):
    assert [
        debt for debt in ANALYZER.find_debts(Document(path, source)) if debt.source == "code"
    ] == []


def test_find_debts_reads_no_consequence_in_the_name_of_a_test():
    assert find_debt('it.skip("crashes and loses data", () => {});', "a.test.ts").impact != "high"


def test_staged_check_reports_todo_without_importing_numpy(repo):
    repo.stage_files({"A.java": build_java_class("run(); // TODO: this corrupts the index")})
    command = sys.executable, "-X", "importtime", "-m", "satdlint", "check", "--staged"
    result = run_process(*command, cwd=repo.path)
    assert "corrupts the index" in result.stdout and "numpy" not in result.stderr


def test_explain_shows_impact_consequence_and_words(repo):
    repo.write_file("A.java", "// TODO: add a lock, because two writers corrupt the index\n")
    output = repo.run_satdlint("explain", "A.java:1").stdout
    expected = ("Impact high: ", 'Consequence: "two writers corrupt the index"', "+ corrupt")
    assert [part for part in expected if part not in " ".join(output.split())] == []


def test_explain_shows_why_disabled_test_is_not_flagged(repo):
    source = JUNIT5 + 'class ATest { @Disabled("benchmark") @Test void f() {} }'
    repo.write_file("ATest.java", source)
    output = repo.run_satdlint("explain", "ATest.java:2").stdout
    assert "not flagged" in output and "meant to stay" in output


def test_check_reports_debt_despite_damaged_impact_model(repo):
    repo.write_file("A.java", "// TODO: add paging\n")
    repo.write_file("models/impact.model", "damaged")
    result = repo.run_satdlint("check", "--models=models")
    assert (result.returncode, "add paging" in result.stdout) == (2, True)
