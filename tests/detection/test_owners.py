import random

import pytest

from satdlint.detection.owners import find_owner


@pytest.mark.parametrize(
    ("text", "owner"),
    [
        ("TODO(kim): evict", "kim"),
        ("todo (kim.lee) evict", "kim.lee"),
        ("TODO: (kim) evict", "kim"),
        ("TODO(@kim-lee): evict", "kim-lee"),
        ("TODO(kim@): evict", "kim"),
        ("TODO(Zoë Lee): evict", "Zoë Lee"),
        ("TODO(kim, lee): evict", "kim"),
        ("TODO(PROJ-12, kim): evict", "kim"),
        ("TODO(kim #12): evict", "kim"),
        ("TODO(kim@example.com): evict", "kim@example.com"),
        ("TODO @kim evict", "kim"),
        ("TODO: @Kim, evict", "Kim"),
        ("TODO @KimLee: evict", "KimLee"),
        ("TODO @acme/payments evict", "acme/payments"),
        ("Evict. TODO @kim.", "kim"),
        ("TODO: evict (later)", None),
        ("TODO: ask @kim", None),
        ("TODO(PROJ-12): evict", None),
        ("TODO(#12): evict", None),
        ("TODO(b/1234): evict", None),
        ("TODO(https://example.com/12): evict", None),
        ("TODO(2027-01-31): evict", None),
        ("TODO(4.0): evict", None),
        ("TODO(v2): evict", None),
        ("TODO(Java 21): evict", None),
        ("TODO(perf): evict", None),
        ("TODO (not needed yet) evict", None),
        ("TODO(?) evict", None),
        ('TODO("evict")', None),
        ("TODO @Nullable", None),
        ("TODO @NotThreadSafe once it compiles", None),
        ("TODO @Restricted(NoExternalUse.class)", None),
        ("TODO @deprecated", None),
    ],
)
def test_find_owner_returns_name_after_tag(text, owner):
    assert find_owner(text, "TODO") == owner


@pytest.fixture(scope="module")
def owners_by_text():
    tokens = ["(", ")", "@", " ", ":", ",", "kim", "Lee", "-", "/", ".", "1", "é", "#"]
    rng = random.Random(1)
    texts = ("TODO" + "".join(rng.choices(tokens, k=6)) for _ in range(3000))
    owners = {text: owner for text in texts if (owner := find_owner(text, "TODO"))}
    assert "kim" in owners.values()
    return owners


def test_find_owner_returns_substring_of_random_text(owners_by_text):
    assert [text for text, owner in owners_by_text.items() if owner.split()[0] not in text] == []


def test_find_owner_removes_at_sign_in_random_text(owners_by_text):
    assert [owner for owner in owners_by_text.values() if owner.startswith("@")] == []
