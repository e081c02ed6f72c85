import random

import pytest

from satdlint.conditions.milestones import find_milestone, is_milestone_reached


@pytest.mark.parametrize(
    ("text", "milestone"),
    [
        ("TODO Make private in 4.0.", "4.0"),
        ("TODO: remove in v4.1.2", "4.1.2"),
        ("TODO: remove in version 5", "5"),
        ("TODO: drop this for the 4.0 release", "4.0"),
        ("TODO: remove this by 4.0", "4.0"),
        ("TODO: remove in 4.0.0-SNAPSHOT", "4.0.0"),
        ("TODO: remove after 2023.1 release", "2023.1"),
        ("TODO 3.0", "3.0"),
        ("TODO(4.0): rename", "4.0"),
        ("TODO(4.0): one constructor is enough", "4.0"),
        ("TODO(kim): [4.0] rename", "4.0"),
        ("TODO for 4.0: Replace with a stream", "4.0"),
        ("TODO in 12.1.x reimplement this class", "12.1.x"),
        ("In 4.0, this should be final", "4.0"),
        ("Deprecated since 2.7, remove in 2.10", "2.10"),
        ("Will be removed in 4.x", "4.x"),
        ("to be removed before 2.0; see the list", "2.0"),
        ("TODO: delete once 4.0 is released", "4.0"),
        ("TODO: inline when we release 4.0", "4.0"),
        ("Temporary hack until 4.0", "4.0"),
        ("TODO: remove in 4.0, when we require Java 17", "4.0"),
        ("TODO: use Guava 33.0's builder in 4.0", "4.0"),
        ("TODO: remove in Shop 4.0", "4.0"),
        ("TODO: remove in Acme Shop 4", "4"),
    ],
)
def test_find_milestone_returns_awaited_release(text, milestone):
    assert find_milestone(text, "com.acme.shop.cache") == milestone


@pytest.mark.parametrize(
    "text",
    [
        "TODO: remove in Java 21",
        "TODO: remove in JDK 1.8",
        "TODO: remove in Spring 6.0",
        "TODO: remove in Frobnicator version 6.0",
        "TODO: remove once Guava 33.0 is released",
        "TODO: copied from Frobnicator 3.3. Remove once 3.3 is released",
        "This should not be called (was until 2.12)",
        "Makes no sense; removed from 2.13.0.",
        "TODO: revisit the counts in V2",
        "TODO: we will extend this until 1.3",
        "TODO Acme 3945 Should adapt to Postgres",
        "TODO: Acme 10 no longer has the name",
        "TODO: could be optimized in 2.9 and later",
        "FIXME: this test fails, so disable it for 1.1.4 release",
        "Workaround: we can't use isPacked() in 3.1.5",
        "TODO: delete what was deprecated back in 0.7.0",
        "TODO: should lock; it used to extend Hashtable before 2.13",
        "hack for 2.3.9",
        "TODO: 5.6 changed how errors propagate",
        "TODO: 4.2.1 - this method is broken as of now",
        "It would have been nice to add in 2.12",
        "Workaround for issue 999 (should be fixed in 2.8.x)",
        "TODO: remove when we upgrade to 5.2",
        "TODO: remove in 2.16 of Jackson",
        "Workaround for a Jackson bug, remove in 2.16",
        "Workaround for a bug that will be fixed in 2.16 of the driver",
        "TODO: this was removed in 2.0",
        "TODO: remove, deprecated in 2.0",
        "TODO: remove the field added in 1.3",
        "TODO: remove support for 1.0",
        "TODO: remove once 3.x is not supported anymore",
        "FIXME: broken in 1.3",
        "TODO: should finish in 1.5 seconds",
        "TODO: should multiply by 1.5",
        "TODO: replace with 0.5",
        "TODO: 0.75 is a guess",
        "TODO: implement the rule in 3.2.4 of the spec",
        "TODO: use a name for 127.0.0.1",
        "TODO: remove in 3 places",
        "TODO: remove by 2027.3.1",
        "TODO: remove before 2027-03-01",
        "TODO 26.12.18 jf: add row states",
        "TODO: 1. parse 2. check",
    ],
)
def test_find_milestone_returns_none_for_other_numbers(text):
    assert find_milestone(text, "com.acme.spring") is None


@pytest.mark.parametrize(
    ("text", "package", "expected"),
    [
        ("TODO: remove in Apache Kafka 5.0", "org.apache.kafka.clients", "5.0"),
        ("TODO: remove in Apache Kafka 5.0", "org.apache.camel.kafka", None),
        ("TODO: remove in UML 2.x", "org.modeller.uml", None),
    ],
)
def test_find_milestone_accepts_only_own_project_name(text, package, expected):
    assert find_milestone(text, package) == expected


@pytest.mark.parametrize(
    ("milestone", "release", "reached"),
    [
        ("4.0", "4", True),
        ("4.0.0", "v4.0-SNAPSHOT", True),
        ("4.x", "4.0.1", True),
        ("4.9", "4.10", True),
        ("4.10", "4.9", False),
        ("4.0.1", "4.0", False),
        ("4.0", None, False),
        (None, "4.0", False),
    ],
)
def test_is_milestone_reached_compares_numerically(milestone, release, reached):
    assert is_milestone_reached(milestone, release) == reached


def test_find_milestone_returns_valid_version_from_random_text():
    tokens = ["TODO", " remove", " in", " ", "v", "4", ".0", ".x", "(", ")", " release", "٤", ":"]
    rng = random.Random(1)
    texts = ["".join(rng.choices(tokens, k=7)) for _ in range(5000)]
    milestones = {text: milestone for text in texts if (milestone := find_milestone(text))}
    assert milestones
    assert all(m in text and is_milestone_reached(m, m) for text, m in milestones.items())
