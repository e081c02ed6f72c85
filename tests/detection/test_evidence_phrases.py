import pytest
from helpers import create_java_comment

from satdlint.detection.classifiers.base import WeightedPhrase
from satdlint.detection.evidence import select_evidence


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Ugly workaround until the pool is thread-safe.", "Ugly workaround"),
        ("This is an ugly hack, but it works.", "ugly hack"),
        ("This is really ugly, but it is fast.", "really ugly"),
        ("To be removed before 2.0", "To be removed before 2.0"),
        ("Workaround for https://example.org/issues/12", "Workaround"),
        ("They aren't handled yet.", "aren't handled yet"),
        ("For now, handle empty arguments only", "For now, handle empty arguments"),
        (
            "Temporarily disabled due to high load (see the log)",
            "Temporarily disabled due to high load",
        ),
    ],
)
def test_find_debt_spans_quotes_the_admission(detector, sentence, expected):
    [span] = detector.find_debt_spans([create_java_comment(f"// {sentence}")])
    assert span.evidence == (expected,)


def test_select_evidence_skips_stronger_phrase_of_function_words():
    text = "This is an odd case, ugly hack"
    [phrase] = select_evidence(text, [WeightedPhrase(0, 10, 3.0), WeightedPhrase(26, 30, 1.0)])
    assert text[phrase.start : phrase.end] == "ugly hack"


def test_select_evidence_returns_nothing_without_positive_weight():
    assert select_evidence("Loads it", [WeightedPhrase(0, 5, -1.0)]) == []


@pytest.mark.parametrize("token", ["hack ", "for, ", "is ", "a.", "'x' "])
def test_find_debt_spans_bounds_evidence_of_long_sentence(detector, token):
    comment = create_java_comment(f"// {token * 400} this is an ugly hack {token * 400}")
    spans = detector.find_debt_spans([comment])
    assert all(len(phrase) < 700 for span in spans for phrase in span.evidence)
