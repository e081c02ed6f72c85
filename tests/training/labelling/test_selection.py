from collections import Counter
from itertools import product

from satdlint.training.labelling.selection import select_sentences
from satdlint.training.labelling.sentences import Sentence

NAMES = ["".join(letters) for letters in product("abcdefghij", repeat=2)]


def build_sentences(group, confidence, linear_score, path=None):
    predicted_label = "design" if confidence > 0.75 else "none"
    return [
        Sentence(
            path or name, 1, f"{group} {name}", False, "", confidence, predicted_label, linear_score
        )
        for name in NAMES
    ]


def test_select_sentences_keeps_group_ratios_in_every_ten_rows():
    pool = [
        *build_sentences("plain", 0, -9),
        *build_sentences("screened", 0, -1),
        *build_sentences("close", 0.5, -2),
        *build_sentences("flagged", 0.9, 3),
    ]
    groups = [sentence.text.split()[0] for sentence in select_sentences(pool, 200, ())]
    for start in range(0, 200, 10):
        group_counts = Counter(groups[start : start + 10])
        assert group_counts == {"flagged": 4, "close": 3, "screened": 2, "plain": 1}


def test_select_sentences_limits_sentences_per_file():
    pool = build_sentences("alike", 0.9, 3, "Big.java") + build_sentences("other", 0.9, 3)
    assert [sentence.path for sentence in select_sentences(pool, 50, ())].count("Big.java") == 5
