from array import array

import pytest
from helpers import PROJECT_ROOT

from satdlint.errors import SatdlintError
from satdlint.git.history import FileHistory
from satdlint.model_file import ModelFile, pack_model
from satdlint.risk import bayes
from satdlint.risk.model import MODEL_KIND, RiskModel
from satdlint.syntax import JAVA

SOURCE = """\
package a;
import java.util.List;
/** Holds things (and more things). */
class Pool {
    int size;
    Object take(int place) {
        if (place > size) {
            return new Slot(place, lookUp(place, size));
        }
    }
}
"""
QUIET_HISTORY = FileHistory(commit_count=3, author_count=1, activity=1.0, age_days=900)
FILTER = {"token_class": "ALL", "bayes": "bernoulli", "bias": -1.0, "unseen_weight": 0.25}


@pytest.fixture(scope="module")
def model():
    return RiskModel(
        ModelFile((PROJECT_ROOT / "bundled_models/risk.model").read_bytes(), "risk.model")
    )


def create_model(kind, filter_only=False, **meta):
    sections = {"filter.tokens": ["a", "b"], "filter.weights": array("d", [3.0, -0.5])}
    data = pack_model(kind, {"filter": FILTER, **meta}, sections)
    return RiskModel(ModelFile(data, "my.model"), filter_only)


@pytest.mark.parametrize(("text", "lines"), [("", 0), ("a", 1), ("a\n", 1), ("a\n\nb", 3)])
def test_compute_metrics_counts_lines(model, text, lines):
    assert model.compute_metrics(text).line_count == lines


def test_score_file_increases_with_size(model):
    small, large = model.compute_metrics(SOURCE), model.compute_metrics(SOURCE * 20)
    assert (
        model.score_file(large, None)
        > model.score_file(small, None)
        > model.score_file(model.compute_metrics(""), None)
    )
    assert model.score_file(large, QUIET_HISTORY) > model.score_file(small, QUIET_HISTORY)


@pytest.mark.parametrize(
    "field", ["recent_commit_count", "fix_count", "author_count", "ticket_commit_count", "activity"]
)
def test_score_file_increases_with_history(model, field):
    metrics = model.compute_metrics(SOURCE)
    assert model.score_file(metrics, QUIET_HISTORY._replace(**{field: 5})) > model.score_file(
        metrics, QUIET_HISTORY
    )


def test_compute_contributions_uses_history_only_if_given(model):
    metrics = model.compute_metrics(SOURCE)
    assert (
        "authors"
        in model.compute_contributions(metrics, QUIET_HISTORY).keys()
        - model.compute_contributions(metrics, None).keys()
    )


def test_reference_scores_span_small_and_large_files(model):
    small = model.score_file(model.compute_metrics(SOURCE), None)
    large = model.score_file(
        model.compute_metrics("".join(f"\nimport a.B{n};" for n in range(3000))), None
    )
    assert small < model.reference_scores[50] < model.reference_scores[-1] < large


def test_find_riskiest_lines_returns_requested_code_lines(model):
    lines = model.find_riskiest_lines(SOURCE, JAVA, None, 99)
    assert (lines[0], sorted(lines)) == (8, [4, 5, 6, 7, 8])
    assert model.find_riskiest_lines(SOURCE, JAVA, {2, 3, 5, 7, 9, 500}, 3) == [7, 5]
    assert (
        model.find_riskiest_lines(SOURCE, JAVA, [], 3)
        == model.find_riskiest_lines("", JAVA, None, 3)
        == []
    )


def test_compute_metrics_ignores_javadoc():
    metrics = create_model(MODEL_KIND, text={"lines": [1, 0]}).compute_metrics(
        "/**\n * b\n */ if (a) c.d(); // a"
    )
    assert (metrics.branch_count, metrics.token_count, metrics.token_log_odds) == (1, 3, 3.5)


@pytest.mark.parametrize(("kind", "filter_only"), [(bayes.MODEL_KIND, False), (MODEL_KIND, True)])
def test_filter_only_model_scores_all_tokens(kind, filter_only):
    model = create_model(kind, filter_only, text={"lines": [1, 0]})
    metrics = model.compute_metrics("a b ; a")
    assert model.filter_only
    assert model.score_file(metrics, QUIET_HISTORY) == model.score_file(metrics, None) == 1.75
    assert model.compute_thesis_probability(metrics) == pytest.approx(0.852, abs=0.001)
    assert model.find_top_tokens("a b c", 5) == [("a", 3.0)]
    assert model.find_riskiest_lines("int a;\nint longest;\n", JAVA, None, 1) == [2]


@pytest.mark.parametrize(
    "meta",
    [
        {},
        {"text": []},
        {"text": {"lines": [1]}},
        {"text": {"lines": [float("nan"), 0]}},
        {"text": {"lines": [1, 0]}, "line": {"calls": [1e300, 0]}},
        {"text": {"lines": [1, 0]}, "reference_scores": [None]},
    ],
)
def test_risk_model_rejects_malformed_weights(meta):
    with pytest.raises(SatdlintError, match=r"my\.model is damaged"):
        create_model(MODEL_KIND, **meta)


def test_risk_model_rejects_other_model_kind():
    with pytest.raises(SatdlintError, match="not a risk model"):
        create_model("ngram-idf")


def test_risk_model_of_0_1_0_keeps_scores():
    data = (PROJECT_ROOT / "tests/released/risk.model").read_bytes()
    model = RiskModel(ModelFile(data, "risk.model"))
    text = "class A {\n    int plain = 1;\n    Object made = new Hazard();\n}\n"
    full_history = FileHistory(
        5,
        3,
        1,
        2,
        2,
        1,
        2.5,
        400,
        size_weighted_activity=1.5,
        idle_days=9,
        directory_fix_activity=3,
    )
    scores = [
        model.score_file(model.compute_metrics(text), history) for history in (None, full_history)
    ]
    assert scores == pytest.approx([3.7978746, 4.6497830])
    assert model.find_riskiest_lines(text, JAVA, None, 2) == [3, 2]


def test_thesis_filter_of_0_1_0_keeps_scores():
    data = (PROJECT_ROOT / "tests/released/paper-risk.model").read_bytes()
    model = RiskModel(ModelFile(data, "risk.model"))
    texts = ["void f() { flush(); }", "synchronized (lock) { lock.wait(); }"]
    scores = [model.score_file(model.compute_metrics(text), None) for text in texts]
    assert scores == pytest.approx([-11.0070584, 3.2851596])
