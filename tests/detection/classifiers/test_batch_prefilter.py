"""The batch prefilter only saves time: findings are equal with and without it."""

import random

import pytest
from helpers import create_java_comment

from satdlint.detection.classifiers.batch_prefilter import BatchPrefilter
from satdlint.detection.classifiers.cascade import CascadeClassifier
from satdlint.detection.classifiers.feature_hashes import WordBatch
from satdlint.detection.classifiers.features import (
    CANONICAL_WORDS,
    compute_length_scale,
    extract_features,
    find_approximate_sentence_spans,
    split_words,
)
from satdlint.detection.classifiers.linear import LinearPrefilter
from satdlint.detection.detector import DebtDetector
from satdlint.detection.segments import FULL_SPAN, overlaps_spans, split_segments
from satdlint.detection.tags import TAG_PREFIXES

GAPS = [
    *[" "] * 8,
    *(". ", ".", ", ", "? ", "??", "! ", "  ", "\t", " - ", "-", " (", ".) ", "... ", " e.g. "),
    *(" etc. ", " vs. ", " The ", " Maybe ", "\n// ", ".\n// ", "\n//\n// ", "\n// - "),
    *(' "a. b" ', " 'x' ", " {@code x. y} ", " <p>", " https://a.b/c ", " @param ", "@"),
    *("\n// f(x);\n// ", " é ", "\u2019", " 待办 ", " \U0001f600 ", "\x1e", "\ud800", " ___ "),
]
TAGS = ["TODO", "todo:", "@fixme", "XXX", "HACK", "BUG:", "To do:", "fix-me:", "TODO1", "toDouble"]


@pytest.fixture(scope="module")
def classifier(debt_model):
    return CascadeClassifier(debt_model).linear_classifier


def generate_texts(rng, weights, count):
    """Yield `count` texts built from the features in `weights`, with repeats and contractions."""
    phrases = [name.strip("^$ ").replace("*", "ing") for name in weights]
    contractions = {word: short for short, word in CANONICAL_WORDS.items()}
    for _ in range(count):
        chosen = rng.choices(rng.sample(phrases, 5), k=rng.randint(1, 7))
        words = "".join(phrase + rng.choice(GAPS) for phrase in chosen).split(" ")
        yield " ".join(
            contractions.get(word, word) if rng.random() < 0.2 else word for word in words
        )


def build_comments(texts):
    for text in texts:
        yield create_java_comment(f"// {text}")
        yield create_java_comment("/** " + text.replace("\n//", "\n *") + " */")


def test_word_batch_matches_split_words(classifier):
    texts = list(generate_texts(random.Random(0), classifier.weights, 500))
    plain = [CANONICAL_WORDS.get(word, word) for text in texts for word in split_words(text)]
    expected = [word.encode()[:8] for word in plain if word.isascii()]
    assert WordBatch(texts).prefixes.astype("<u8").view("S8").tolist() == expected


@pytest.mark.parametrize("min_score", [-3, -1.5, -0.4, 2])
def test_find_candidate_spans_keeps_each_segment_that_reaches_min_score(classifier, min_score):
    prefilter = LinearPrefilter(classifier, min_score, min_score)
    prefilter.enable_batch_mode()
    prose = generate_texts(random.Random(min_score), classifier.weights, 3000)
    comments = [create_java_comment(f"// {text}") for text in prose]
    candidates = prefilter.find_candidate_spans(
        [c.text for c in comments], comments[0].language, ()
    )
    passing = [
        (comment, segment)
        for comment in comments
        for segment in split_segments(comment, None)
        if classifier.score_words(split_words(segment.masked_text), False) >= min_score
    ]
    assert len(passing) > 300 and FULL_SPAN not in candidates.values()
    for comment, segment in passing:
        assert overlaps_spans(candidates.get(comment.text, ()), segment.start, segment.end), (
            comment.text
        )


@pytest.mark.parametrize("min_sum", [1, 3.5, 6])
def test_find_candidate_spans_keeps_each_documentation_sentence_that_reaches_min_sum(
    classifier, min_sum
):
    texts = list(generate_texts(random.Random(min_sum), classifier.weights, 3000))
    candidates = BatchPrefilter(classifier.weights).find_candidate_spans(texts, True, min_sum, ())
    passing = 0
    for index, text in enumerate(texts):
        for start, end in find_approximate_sentence_spans(text):
            words = split_words(text[start:end])
            total = sum(classifier.weights.get(feature, 0) for feature in extract_features(words))
            if compute_length_scale(min(len(words), 16)) * total >= min_sum:
                passing += 1
                assert (start, end) in candidates[index], text
    assert passing > 300


@pytest.mark.parametrize("custom_tags", [(), ("NB", "待办")])
def test_batch_mode_changes_no_finding(debt_model, classifier, custom_tags):
    rng = random.Random(0)
    texts = [
        text.replace(" ", f" {rng.choice([*TAGS, *custom_tags])} ", 1)
        if rng.random() < 0.3
        else text
        for text in generate_texts(rng, classifier.weights, 400)
    ]
    comments = list(build_comments(texts))
    unbatched, batched = (
        DebtDetector(CascadeClassifier(debt_model), custom_tags) for _ in range(2)
    )
    batched.candidate_filter.enable_batch_mode()
    expected = [*unbatched.find_debt_spans([comment]) for comment in comments]
    assert 100 < sum(span.tag is None for span in expected) < len(expected) - 100
    assert batched.find_debt_spans(comments) == expected


def test_find_candidate_spans_rejects_ordinary_text_and_lists_possible_tags(classifier):
    texts = ["Loads the rows.", "", "?", "Counts the TODOs.", "An ugly workaround for now."]
    for is_documentation in (False, True):
        candidates = BatchPrefilter(classifier.weights).find_candidate_spans(
            texts, is_documentation, 4, TAG_PREFIXES
        )
        assert {index: bool(spans) for index, spans in candidates.items()} == {3: False, 4: True}


def test_find_candidate_spans_returns_full_span_for_text_with_too_many_spans():
    actual = BatchPrefilter({"hack": 9.0}).find_candidate_spans(["hack. " * 1000], True, 4, ())
    assert actual == {0: FULL_SPAN}


@pytest.mark.parametrize(("feature", "indexes"), [("hack", [0]), ("костыль", [0, 1])])
def test_find_candidate_spans_returns_full_span_for_unsupported_text(feature, indexes):
    texts = ["a " * 200_000, "это костыль", "plain words"]
    actual = BatchPrefilter({feature: 9.0}).find_candidate_spans(texts, False, 4, ())
    assert actual == dict.fromkeys(indexes, FULL_SPAN)


@pytest.mark.parametrize("weights", [{}, {"hack": -1.0}, {"": 1.0, "a b c d": 9.0, "A-B": 9.0}])
def test_find_candidate_spans_rejects_all_without_usable_positive_weight(weights):
    assert BatchPrefilter(weights).find_candidate_spans(["a hack"], False, 4, ()) == {}
