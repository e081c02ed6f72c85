import json
import random
import textwrap
import zlib

import pytest
from helpers import PROJECT_ROOT, create_java_comment

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.classifiers.features import (
    extract_features,
    find_word_spans,
    locate_features,
    split_words,
)
from satdlint.detection.detector import DebtDetector
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile
from satdlint.syntax import JAVA

PROSE = (
    "Loads each account from the store and checks its balance. Accounts that are closed are "
    'skipped, as is any whose name is "TODO". This is an ugly workaround until the pool is '
    "thread-safe. The result is sorted by name, e.g. for display. TODO: drop the second pass, "
    "which is slow (PROJ-12)"
)


def find_spans(detector, source):
    return detector.find_debt_spans(JAVA.find_comments(source))


def find_texts(detector, source):
    return [span.text for span in find_spans(detector, source)]


@pytest.mark.parametrize(
    ("comment", "kind"),
    [
        ("// Horrible kludge, we should really use the event bus", "design"),
        ("// temporary workaround for the flaky proxy", "design"),
        ("/** Sends it. This is a hack and should be removed. */", "design"),
        ("// refunds are not implemented yet", "requirement"),
        ("// this is broken when the cart is empty", "defect"),
        ("// the retry logic needs more tests", "test"),
        ("// this option needs better documentation", "documentation"),
        ("// TODO: add tests", "test"),
        ("// TODO: implement paging", "requirement"),
        ("// FIXME: crashes on empty input", "defect"),
        ("// TODO: write the Javadoc", "documentation"),
    ],
)
def test_find_debt_spans_predicts_kind(detector, comment, kind):
    assert [span.kind for span in find_spans(detector, comment)] == [kind]


@pytest.mark.parametrize(
    "comment",
    [
        "// bail out if the queue is empty",
        "// the key must not be null",
        "// write it to a temporary file first",
        "// the task has not run yet",
        "/** Returns the value. This class is not thread-safe.\n * @param key never null */",
        "// uglyWorkaround(temporaryHack);\n// if (broken) {\n//   fixMe();\n// }",
        '// log.warn("this is an ugly workaround");',
        "/* Copyright (c) 2020 Acme.\n * This is a temporary solution, provided as is. */",
        "/**/",
        "//",
        "/*",
    ],
)
def test_find_debt_spans_ignores_ordinary_comment(detector, comment):
    assert find_spans(detector, f"class A {{}} {comment}") == []
    assert find_spans(detector, comment) == []


class TestUntaggedSpan:
    SOURCE = "int a;\n/**\n * Loads it.\n *\n * Keeps the order. Ugly\n * workaround for now.\n */"

    @pytest.fixture
    def span(self, detector):
        [span] = find_spans(detector, self.SOURCE)
        return span

    def test_offsets_cover_only_the_flagged_sentence(self, span):
        assert self.SOURCE[span.start : span.end] == "Ugly\n * workaround for now."

    def test_text_has_no_delimiters_or_tag(self, span):
        assert (span.text, span.tag) == ("Ugly workaround for now.", None)

    def test_confidence_is_between_threshold_and_one(self, detector, span):
        assert detector.threshold <= span.confidence < 1

    def test_evidence_contains_cue_word(self, span):
        assert any("workaround" in phrase for phrase in span.evidence)

    def test_highlight_spans_locate_evidence(self, span):
        highlights = [self.SOURCE[start:end] for start, end in span.highlight_spans]
        assert tuple(" ".join(h.replace("*", " ").split()) for h in highlights) == span.evidence


def test_find_debt_spans_splits_sentences_without_full_stop(detector):
    source = "// read the header\n// then the body\n// This is an ugly workaround"
    assert find_texts(detector, source) == ["This is an ugly workaround"]


def test_find_debt_spans_merges_consecutive_sentences(detector):
    both = "This is an ugly workaround. It should be refactored."
    assert find_texts(detector, f"// {both}") == [both]


def test_find_debt_spans_separates_paragraphs(detector):
    assert (
        len(find_texts(detector, "// This is an ugly workaround.\n//\n// Not implemented yet."))
        == 2
    )


def test_find_debt_spans_includes_continuation_lines_in_tagged_item(detector):
    source = textwrap.dedent("""\
        /**
         * Loads it. TODO: cache it.
         *   See PROJ-1.
         * FIXME: XXX leaks
         * - todo(ann) remove this HACK
         *
         * The order is kept.
         * @todo sort
         * @param key the key
         */""")
    assert [
        (source.count("\n", 0, span.start), span.tag, span.evidence[0], span.text)
        for span in find_spans(detector, source)
    ] == [
        (1, "TODO", "TODO", "TODO: cache it. See PROJ-1."),
        (3, "FIXME", "FIXME", "FIXME: XXX leaks"),
        (4, "TODO", "todo", "todo(ann) remove this HACK"),
        (7, "TODO", "@todo", "@todo sort"),
    ]


def test_find_debt_spans_ends_item_before_commented_code(detector):
    assert find_texts(detector, "// TODO: enable\n// cache.put(key, value);") == ["TODO: enable"]


@pytest.mark.parametrize("width", range(14, 120, 3))
def test_find_debt_spans_ignores_wrapping_and_indentation(detector, width):
    def summarize_spans(source):
        return [(f.text, f.kind, f.confidence, f.evidence) for f in find_spans(detector, source)]

    lines = textwrap.wrap(PROSE, width, break_on_hyphens=False, break_long_words=False)
    indent = " " * (width % 9)
    assert len(summarize_spans(f"// {PROSE}")) == 2
    assert summarize_spans("".join(f"{indent}// {line}\n" for line in lines)) == summarize_spans(
        f"// {PROSE}"
    )
    starred = "".join(f"\n{indent} * {line}" for line in lines)
    assert summarize_spans(f"/**{starred}\n{indent} */") == summarize_spans(f"/** {PROSE} */")


@pytest.mark.parametrize(("margin", "span_count"), [(0, 1), (0.01, 0)])
def test_find_debt_spans_applies_min_confidence(debt_model, ngram_detector, margin, span_count):
    comment = create_java_comment("// not sure about the second pass")
    [explained] = ngram_detector.explain_comment(comment)
    assert 0 < explained.confidence < 0.99
    detector = DebtDetector(load_classifier(debt_model), (), explained.confidence + margin)
    assert len(detector.find_debt_spans([comment])) == span_count


class TestExplainComment:
    @pytest.fixture
    def segments(self, detector):
        comment = "// Loads it.\n// load(all);\n// Ugly workaround.\n// TODO: drop it"
        return detector.explain_comment(create_java_comment(comment, 10))

    def test_lists_flagged_and_unflagged_segments(self, segments):
        assert [segment.is_flagged for segment in segments] == [False, False, True, True]

    def test_returns_source_offset(self, segments):
        assert (segments[0].start, segments[0].text) == (13, "Loads it.")

    @pytest.mark.parametrize(("index", "stage"), [(1, "commented-out code"), (2, "encoder")])
    def test_names_deciding_stage(self, segments, index, stage):
        assert stage in segments[index].stage

    def test_gives_positive_weight_to_strongest_debt_phrase(self, segments):
        assert segments[2].phrases[0][1] > 0

    def test_gives_full_confidence_to_tagged_item(self, segments):
        assert (segments[3].tag, segments[3].confidence) == ("TODO", 1)


@pytest.fixture(scope="module")
def random_comments():
    tokens = [
        *("TODO", "todo:", "XXX", "FIXME(a)", "ugly", "workaround", "This", "not implemented yet"),
        *("{@code", "}", "{", '"', "'", "`", "<pre>", "</pre>", "<p>", "@param", "f(x);", "."),
        *("\n", "\n *", "\n//", " ", " ", " ", "*", "/", "-", "?", "\0", "\1", "\u0130", "\u4e2d"),
    ]
    rng = random.Random(0)
    sources = (
        rng.choice(["//", "/*", "/**", "x; //"]) + "".join(rng.choices(tokens, k=14))
        for _ in range(1000)
    )
    return [*JAVA.find_comments(source) for source in sources]


def test_find_debt_spans_agrees_with_explain_comment(detector, random_comments):
    for comment in random_comments:
        spans = detector.find_debt_spans([comment])
        flagged = [item for item in detector.explain_comment(comment) if item.is_flagged]
        assert {span.start for span in spans} <= {item.start for item in flagged}, comment.text
        assert [span.end for span in spans[-1:]] == [i.end for i in flagged[-1:]], comment.text


def test_find_debt_spans_returns_ordered_spans_within_comment(detector, random_comments):
    for comment in random_comments:
        previous_end, comment_end = comment.start + 2, comment.start + len(comment.text)
        for span in detector.find_debt_spans([comment]):
            assert previous_end <= span.start < span.end <= comment_end, comment.text
            previous_end = span.end


def test_find_debt_spans_returns_highlights_within_span(detector, random_comments):
    for span in detector.find_debt_spans(random_comments):
        assert all(span.start <= a < b <= span.end for a, b in span.highlight_spans), span.text


def test_find_word_spans_locates_each_of_split_words(random_comments):
    for text in (comment.text for comment in random_comments):
        assert [text[a:b].lower() for a, b in find_word_spans(text)] == split_words(text)


def test_locate_features_returns_each_of_extract_features(random_comments):
    for words in (split_words(comment.text) for comment in random_comments):
        assert locate_features(words).keys() == extract_features(words)


@pytest.mark.parametrize(
    "token",
    ["*", '"', "'", "`", "{", "{@code ", "<pre>", "<code><b>", " ", "\n", "\n *", "a;", ". "],
)
def test_find_debt_spans_terminates_on_repeated_token(detector, token):
    assert len(find_spans(detector, f"/* TODO: a {token * 60_000} b */")) == 1


@pytest.mark.parametrize("part", ["bias", "screen.weights", "kinds.weights"])
def test_find_debt_spans_raises_error_for_malformed_model(part):
    first, header, body = (PROJECT_ROOT / "bundled_models/debt.model").read_bytes().split(b"\n", 2)
    content = json.loads(header)
    if part in content["meta"]:
        content["meta"][part] = "many"
    else:
        content["sections"][part][2] -= 8
    rest = json.dumps(content).encode() + b"\n" + body
    model = ModelFile(b"%s%08x\n%s" % (first[:-8], zlib.crc32(rest), rest), "theirs")
    with pytest.raises(SatdlintError, match="theirs is damaged"):
        find_spans(DebtDetector(load_classifier(model)), "/** Ugly workaround */")


def test_find_debt_spans_reports_short_sentence_in_javadoc(detector):
    source = "/**\n * Returns the sum.\n * Not implemented yet.\n * @return x\n */"
    assert find_texts(detector, source) == ["Not implemented yet."]


def test_explain_comment_shows_higher_threshold_for_javadoc(detector):
    thresholds = [
        detector.explain_comment(create_java_comment(f"/*{star} A hack. */"))[0].threshold
        for star in ("", "*")
    ]
    assert thresholds == pytest.approx([0.65, 0.823], abs=0.001)


@pytest.mark.parametrize("space", ["\t", "\xa0", "\u3000", "\x1d"])
def test_find_debt_spans_accepts_any_whitespace_around_tag(detector, space):
    assert find_texts(detector, f"//{space}todo{space}retry") == ["todo retry"]


@pytest.mark.parametrize(
    "end_marker",
    ["HACK END", "END HACK", "--- END OF HACK ---", "HACK-END", "end of ugly hack", "HACK: end"],
)
def test_find_debt_spans_reports_marked_region_once(detector, end_marker):
    assert find_texts(detector, f"// HACK START\nf();\n// {end_marker}") == ["HACK START"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Seats licensed to the tenant are counted twice.",
        "Seats licensed under the old plan are counted twice.",
        "Licensed to the wrong tenant otherwise.",
        'The footer says "Copyright 2020. All rights reserved".',
        "A refund is subject to the terms of the license.",
        "The parser is free software.",
    ],
)
def test_find_debt_spans_reports_debt_in_comment_that_mentions_licence(detector, sentence):
    actual = find_texts(detector, f"// This is an ugly workaround. {sentence}")
    assert actual[0].startswith("This is an ugly workaround.")
