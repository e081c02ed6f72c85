import csv
import random
import statistics
import sys
from pathlib import Path

import pytest
from helpers import PROJECT_ROOT, build_java_class, create_java_comment, run_process

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.classifiers.cascade import CascadeClassifier
from satdlint.detection.classifiers.encoder import Encoder
from satdlint.detection.detector import DebtDetector
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile, pack_model

WORDS = "this is a ugly fix for the cache we should not need it yet returns list of tests"
DEBT_COMMENT = "// This is an ugly workaround for the broken parser."
with Path(__file__).with_name("examples.csv").open(encoding="utf-8") as examples:
    EXAMPLES = list(csv.DictReader(examples))
DEBT = [row for row in EXAMPLES if row["label"] != "none"]


def modify_model(model, meta=(), **sections):
    packed = pack_model(model.kind, model.meta | dict(meta), model.read_sections() | sections)
    return ModelFile(packed, "theirs.model")


@pytest.mark.parametrize(
    ("stages", "min_recall", "max_false_positive_rate"),
    [("detector", 0.8, 0.04), ("ngram_detector", 0.6, 0.04)],
)
def test_bundled_models_reach_minimum_accuracy_on_examples(
    request, stages, min_recall, max_false_positive_rate
):
    """The examples were written for this test, and no model was fitted on them."""
    detector = request.getfixturevalue(stages)
    actual = [
        (row["label"], detector.find_debt_spans([create_java_comment(row["comment"])]))
        for row in EXAMPLES
    ]
    hits = [(label, each[0].kind) for label, each in actual if each and label != "none"]
    assert len(hits) >= min_recall * len(DEBT)
    assert (
        statistics.mean(bool(each) for label, each in actual if label == "none")
        <= max_false_positive_rate
    )
    assert statistics.mean(label == kind for label, kind in hits) >= 0.7


def test_removing_evidence_lowers_confidence_below_threshold(detector):
    def get_confidence(words):
        return max(each.confidence for each in detector.explain_comment(create_java_comment(words)))

    unflagged = total = 0
    for row in DEBT:
        for actual in detector.find_debt_spans([create_java_comment(row["comment"])]):
            rest = row["comment"]
            for start, end in sorted(actual.highlight_spans, reverse=True):
                rest = f"{rest[:start]} it {rest[end:]}"
            total += 1
            unflagged += get_confidence(rest) < detector.threshold
    assert unflagged >= 0.8 * total > 0


def test_encode_text_attributes_largest_contribution_to_cue_words(deep_model):
    output = Encoder(deep_model).encode_text("The cache is filled by a horrible kludge")
    offset, _ = max(output.contributions, key=lambda pair: pair[1])
    assert offset >= len("The cache is filled by a ")


def test_encode_text_returns_embedding_that_gives_log_odds(deep_model):
    encoder = Encoder(deep_model)
    output = encoder.encode_text("The cache is filled by a horrible kludge")
    assert output.debt_log_odds == pytest.approx(encoder.head(output.pooled_embedding)[0])


def test_find_debt_spans_is_independent_of_other_comments(debt_model, deep_model):
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS.split(), k=rng.choice([1, 4, 9, 70]))) for _ in range(40)]
    comments = [create_java_comment(f"// {text}", 1000 * n) for n, text in enumerate(texts)]
    together, single = (
        DebtDetector(load_classifier(debt_model, lambda: deep_model), (), 0.1) for _ in range(2)
    )
    actual = together.find_debt_spans(comments)
    assert len(actual) > 5
    assert actual == sorted(
        item for comment in comments[::-1] for item in single.find_debt_spans([comment])
    )


def test_explain_comment_matches_confidence_and_evidence_of_finding(detector):
    [actual], [explained] = (
        detector.find_debt_spans([create_java_comment(DEBT_COMMENT)]),
        detector.explain_comment(create_java_comment(DEBT_COMMENT)),
    )
    assert "workaround" in " ".join(actual.evidence)
    assert detector.threshold <= actual.confidence == explained.confidence <= 1
    assert explained.phrases[0][0] in actual.evidence[0]


@pytest.mark.parametrize(
    ("comment", "flags", "is_imported"),
    [
        ("// Count the rows. TODO: this is an ugly workaround", (), False),
        (DEBT_COMMENT, (), True),
        (DEBT_COMMENT, ("--no-deep",), False),
    ],
)
def test_check_imports_numpy_only_for_encoder(repo, comment, flags, is_imported):
    script = "import sys; from satdlint.cli import main; main(); print('numpy' in sys.modules)"
    repo.write_file("A.java", build_java_class(comment))
    result = run_process(sys.executable, "-c", script, "check", *flags, cwd=repo.path)
    assert "1 debt" in result.stdout and result.stdout.endswith(f"{is_imported}\n"), result.stderr


def test_encoder_raises_error_for_corrupt_model(debt_model, deep_model):
    nan = deep_model.read_array("head.bias")
    nan[0] = float("nan")
    for model in (
        debt_model,
        modify_model(deep_model, {"intercept": float("nan")}),
        modify_model(deep_model, {"layers": 10**9}),
        modify_model(deep_model, **{"head.bias": nan}),
        modify_model(deep_model, **{"1.up.weight": deep_model.read_array("1.up.weight")[:-1]}),
        modify_model(deep_model, vocabulary=[*map(str, range(40_000)), "ugly"]),
    ):
        with pytest.raises(SatdlintError, match=r"\.model is damaged"):
            Encoder(model).encode_text("ugly")


@pytest.mark.parametrize("damage", ["truncated", "wrong kind"])
def test_check_reports_corrupt_encoder_and_keeps_other_findings(repo, damage):
    debt = (PROJECT_ROOT / "bundled_models/debt.model").read_bytes()
    repo.write_file("models/deep.model", debt[:999] if damage == "truncated" else debt)
    repo.write_file("A.java", build_java_class(DEBT_COMMENT, "f();", "// TODO one"))
    report = repo.get_check_json("--models=models")
    assert len(report["findings"]) == 2
    assert [error["path"].endswith("deep.model") for error in report["errors"]] == [True]


@pytest.mark.parametrize(("min_confidence", "is_scored"), [(None, False), (0.5, True)])
def test_explain_comment_scores_weak_documentation_only_below_default_threshold(
    debt_model, deep_model, min_confidence, is_scored
):
    comment = create_java_comment("/** Ugly workaround */")
    linear = CascadeClassifier(debt_model).linear_classifier
    score = linear.score_words(["ugly", "workaround"], True)
    model = modify_model(debt_model, {"encoder_floor": score - 0.1})
    detector = DebtDetector(load_classifier(model, lambda: deep_model), (), min_confidence)
    [explained] = detector.explain_comment(comment)
    assert (explained.confidence > 0) == is_scored
