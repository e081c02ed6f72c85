import random

import pytest

from satdlint.findings import normalize_text
from satdlint.matching.entries import DebtEntry
from satdlint.matching.matcher import match_debts
from satdlint.matching.similarity import TokenizedText


def create_entry(text, path="A.java", ticket=None):
    return DebtEntry(path, normalize_text(f"TODO {text}"), "TODO", ticket)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("handle the null case", "Handle the null case!"),
        ("remove this once the pool is thread-safe", "remove this when the pool is threadsafe"),
        ("recieve the mesage", "receive the message"),
        ("cache the result", "cache this result"),
        ("handle overflow", "handle overflow Add both sums, and round the total up to a cent"),
        ("以后修复这个临时方案", "以后修复 这个临时方案"),
    ],
)
def test_match_debts_pairs_light_rewording(old, new):
    assert match_debts([create_entry(old)], [create_entry(new)]) == ([], [], [])


def test_match_debts_pairs_debt_that_gains_ticket():
    untracked, tracked = (
        create_entry("fix"),
        create_entry("(LONGNAME-12345) fix", ticket="LONGNAME-12345"),
    )
    assert match_debts([untracked], [tracked]) == ([], [], [])


def test_match_debts_reports_removed_ticket_as_worsened():
    untracked = create_entry("fix")
    tracked = create_entry("(LONGNAME-12345) fix", ticket="LONGNAME-12345")
    assert match_debts([tracked], [untracked]) == ([], [0], [])


def test_match_debts_prefers_most_similar_text():
    old = [create_entry("validate the customer address")]
    new = [
        create_entry("validate the customer id"),
        create_entry("validate the customer addresses"),
    ]
    assert match_debts(old, new).added == [0]


def test_match_debts_reports_only_extra_copies_after_shuffle():
    rng = random.Random(3)
    words = ["fix", "cache", "parser", "remove", "slow", "null", "lock", "index"]
    for _ in range(100):
        texts = [" ".join(rng.sample(words, 3)) for _ in range(rng.randrange(1, 12))]
        copies = rng.choices(texts, k=rng.randrange(3))
        old = [create_entry(text, rng.choice("ABC")) for text in texts]
        new = [create_entry(text, rng.choice("ABC")) for text in texts + copies]
        rng.shuffle(new)
        added, worsened, removed = match_debts(old, new)
        assert (len(added), worsened, removed) == (len(copies), [], [])


def test_match_debts_pairs_thousands_of_similar_rewordings():
    old = [create_entry(f"handle the case number {n} in the parser") for n in range(2000)]
    new = [create_entry(f"handle case number {n} in this parser") for n in reversed(range(2001))]
    added, _, removed = match_debts(old, new)
    assert (len(added), removed) == (1, [])


def test_match_debts_pairs_reordered_rewordings_with_few_comparisons(monkeypatch):
    rng = random.Random(0)
    nouns = "cache parser socket buffer index thread queue token stream header cursor schema"
    topics = [rng.sample(nouns.split(), 4) for _ in range(2000)]
    old = [create_entry("fix the {} of the {} when {} {} fails".format(*topic)) for topic in topics]
    rng.shuffle(topics)
    new = [create_entry("fix {} of {} if the {} {} fails badly".format(*topic)) for topic in topics]
    comparisons = []
    compare = TokenizedText.get_similarity_level
    monkeypatch.setattr(
        TokenizedText, "get_similarity_level", lambda *pair: comparisons.append(1) or compare(*pair)
    )
    assert match_debts(old, new) == ([], [], []) and len(comparisons) < 10 * len(new)
