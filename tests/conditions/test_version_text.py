import random

import pytest

from satdlint.conditions import may_have_condition, may_name_version
from satdlint.conditions.version_text import (
    find_explicit_condition,
    find_prose_condition,
    iter_condition_spans,
)
from satdlint.detection.owners import find_owner
from satdlint.syntax import get_language

EXPLICIT_CONDITIONS = [
    ("TODO(java>=21): use a record pattern", "java", "21"),
    ("TODO(JDK >= 1.8) use a lambda", "java", "8"),
    ("TODO[minSdk>=26] use java.time", "minSdk", "26"),
    ("TODO(minSdkVersion>=26)", "minSdk", "26"),
    ("TODO(android>=6): drop the check", "minSdk", "23"),
    ("TODO(guava>=33.0): inline", "guava", "33.0"),
    ("TODO (guava >= 33.0-jre): inline", "guava", "33.0-jre"),
    ("TODO(com.google.guava:guava>=33.0)", "com.google.guava:guava", "33.0"),
    ("TODO: [spring-boot>=3.2] use RestClient", "spring-boot", "3.2"),
    ("TODO(#12, java>=21)", "java", "21"),
    ("TODO(#12) [java>=21]", "java", "21"),
    ("TODO(>=4.0): make final", None, "4.0"),
]
PROSE_CONDITIONS = [
    ("Use List.of once we require Java 17.", "java", "17"),
    ("Remove after we upgrade to JUnit 4.13", "junit", "4.13"),
    ("Can be simplified when we move to JDK 1.8.", "java", "8"),
    ("Switch to a record once we're on Java 17", "java", "17"),
    ("Once we are on Java 9+ we can delegate to Arrays", "java", "9"),
    ("This can go away after upgrading from Java 8 to Java 11", "java", "11"),
    ("Delete this when Shop moves to java11", "java", "11"),
    ("Remove when the minimum supported Java version is 21", "java", "21"),
    ("Remove once Java 11 is our baseline", "java", "11"),
    ("Remove as soon as our baseline is Java 11", "java", "11"),
    ("Remove when Java 17 becomes the minimum", "java", "17"),
    ("Remove once we drop Java 8", "java", "9"),
    ("Remove when we drop support for Java 8", "java", "9"),
    ("Not needed anymore once we no longer support JDK 11", "java", "12"),
    ("Remove once Java 8 support is dropped", "java", "9"),
    ("Keep this until we require Java 11", "java", "11"),
    ("We copy the array by hand until we move to Java 11", "java", "11"),
    ("A record will do here once we require Java 17", "java", "17"),
    ("Use java.time once minSdk is 26", "minSdk", "26"),
    ("Remove when minSdkVersion >= 21", "minSdk", "21"),
    ("Remove once we raise the min SDK to 24", "minSdk", "24"),
    ("Remove when our minimum API level is at least 23", "minSdk", "23"),
    ("Remove once minSdk > 25", "minSdk", "26"),
    ("Remove once minSdk is Oreo", "minSdk", "26"),
    ("Remove once we require Android 6", "minSdk", "23"),
    ("Remove once we require Android 8.1", "minSdk", "27"),
    ("Remove when we drop Android 5", "minSdk", "23"),
    ("Remove when we stop supporting API 21", "minSdk", "22"),
    ("Remove once we drop support for API < 26", "minSdk", "26"),
    ("Replace once we upgrade Guava to 33.0", "guava", "33.0"),
    ("Remove once Jackson is upgraded to 2.16", "jackson", "2.16"),
    ("Remove when we migrate to Spring Boot 3.x", "spring-boot", "3"),
    ("Remove after the upgrade to JUnit5", "junit", "5"),
    ("Once JUnit 4.13 is released, this class can be removed", "junit", "4.13"),
]


@pytest.mark.parametrize(("text", "subject", "required"), EXPLICIT_CONDITIONS)
def test_find_explicit_condition_returns_subject_and_version(text, subject, required):
    assert find_explicit_condition(text, "TODO")[1:3] == (subject, required)


@pytest.mark.parametrize("text", [text for text, _, _ in EXPLICIT_CONDITIONS])
def test_find_owner_ignores_condition(text):
    assert find_owner(text, "TODO") is None


def test_find_owner_returns_name_beside_condition():
    assert find_owner("TODO(com.acme:shop>=2, kim): inline", "TODO") == "kim"


@pytest.mark.parametrize("text", ["TODO: handle (size>=21)", "TODO if (count >= 3) retry"])
def test_find_explicit_condition_ignores_comparison_in_text(text):
    assert find_explicit_condition(text, "TODO") is None


@pytest.mark.parametrize(("text", "subject", "required"), PROSE_CONDITIONS)
def test_find_prose_condition_returns_subject_and_version(text, subject, required):
    assert find_prose_condition(text, "com.shop").condition[1:3] == (subject, required)


@pytest.mark.parametrize(
    "text",
    ["TODO: replace with List.of in Java 9", "TODO(java9): use List.of", "TODO: until Java 9"],
)
def test_find_prose_condition_accepts_short_form_after_tag(text):
    assert find_prose_condition(text, is_tagged=True).condition[1:3] == ("java", "9")


@pytest.mark.parametrize(
    "text",
    [
        "TODO: use the method that was added in Java 8",
        "TODO: remove this workaround for a bug in Java 8",
        "TODO: remove the hack for Java 8",
        "FIXME: fails after upgrading to Java 17",
        "FIXME: this was removed after we upgraded to Guava 30",
        "TODO: skip the cache when running on Java 9",
        "TODO: remove the flag when you upgrade to Shop 2.0",
        "TODO: remove when Hadoop upgrades to Guava 30",
        "TODO: remove once we target API 33",
        "TODO: remove once targetSdk is 33",
        "TODO: remove once we bump compileSdk to 34",
        "TODO: remove once we move the toolchain to Java 21",
        "TODO: remove once we switch CI to JDK 17",
        "TODO: remove once we drop support for Thrift 0.9",
        "TODO: remove once we require Java 11 and API 26",
        "TODO: remove the lock after moving to step 2",
        "TODO: flush once we have 10 entries",
        "TODO: remove the entry when we have count 3",
    ],
)
def test_find_prose_condition_ignores_other_versions(text):
    assert find_prose_condition(text, "com.shop", is_tagged=True) is None


@pytest.mark.parametrize(
    "text",
    [
        "Use the fast path when Java 9 is available",
        "Data written after upgrading to Parquet 1.10",
        "Returns null until Java 9",
    ],
)
def test_find_prose_condition_ignores_untagged_documentation(text):
    assert find_prose_condition(text) is None


def generate_comments(count):
    """Yield conditions with words replaced, recased and wrapped at random."""
    rng = random.Random(1)
    sentences = [text.split() for text, _, _ in PROSE_CONDITIONS]
    vocabulary = [*words for words in sentences] + ["e.g.", "if we ever", "till", "`a. b`"]
    for _ in range(count):
        words = [
            rng.choice(vocabulary) if rng.random() < 0.1 else word for word in rng.choice(sentences)
        ]
        opening, line_break, closing = rng.choice(
            [("// ", "\n// ", ""), ("/** ", "\n\t * ", " */")]
        )
        text = "".join(rng.choice([" ", " ", "  ", line_break]) + word for word in words)
        yield opening + rng.choice([str, str.upper, str.title])(text) + closing


@pytest.mark.parametrize("prefilter", [may_have_condition, may_name_version])
def test_prefilter_accepts_every_comment_with_condition(prefilter):
    comments = [*get_language("java").find_comments(text) for text in generate_comments(1500)]
    texts = [each.text for each in comments if any(iter_condition_spans([each], [], "com.shop", 1))]
    assert len(texts) > 500 and [text for text in texts if not prefilter(text)] == []
