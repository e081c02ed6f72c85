import random

import pytest
from helpers import create_java_comment

from satdlint.detection.classifiers.cascade import CascadeClassifier
from satdlint.detection.classifiers.features import (
    compute_length_scale,
    extract_features,
    split_words,
)


@pytest.fixture(scope="module")
def classifier(debt_model):
    return CascadeClassifier(debt_model).linear_classifier


def test_score_words_sums_weights_of_extracted_features(classifier):
    phrases = [feature.strip("^$ ").replace("*", "ing") for feature in classifier.weights]
    rng = random.Random(0)
    for _ in range(3000):
        parts = rng.choices(rng.sample(phrases, 4), k=rng.randint(1, 5))
        words = split_words(" ".join(parts).replace("does not", "doesn't"))
        total = sum(classifier.weights.get(feature, 0) for feature in extract_features(words))
        assert classifier.score_words(words, False) == pytest.approx(
            classifier.score_words(["0"], False) + compute_length_scale(len(words)) * total
        ), words


def test_compute_contributions_sums_to_score_minus_bias(classifier):
    words = split_words("This doesn't work for now, and for now it is an ugly workaround")
    assert sum(classifier.compute_contributions(words)) == pytest.approx(
        classifier.score_words(words, False) - classifier.score_words(["0"], False)
    )


def test_extract_features_returns_words_stems_bigrams_and_trigrams():
    assert extract_features(split_words("Isn't implemented")) == {
        *("is", "not", "implemented", "imple*"),
        *("^ is", "is not", "not implemented", "implemented $"),
        *("^ is not", "is not implemented", "not implemented $"),
    }


@pytest.mark.parametrize(
    "text",
    ["It would be cleaner to pass the clock in.", "Known bug: the total is off by one cent."],
)
def test_find_debt_spans_reports_documentation_without_cue_word(detector, text):
    [span] = detector.find_debt_spans(
        [create_java_comment(f"/**\n * Adds it up. {text}\n * @return the sum\n */")]
    )
    assert span.text == text
