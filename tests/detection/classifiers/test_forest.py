import random
from array import array
from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from satdlint.detection.classifiers.forest import Forest, NgramCounter
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile, pack_model
from satdlint.training.fitting.forest_export import build_forest_sections

RNG = np.random.default_rng(0)
COUNTS = RNG.integers(1, 4, (900, 200)) * (RNG.random((900, 200)) < 0.015)
LABELS = RNG.choice(["none", "design", "test", "defect"], 700, p=[0.7, 0.1, 0.1, 0.1])
TRAINING_COUNTS = csr_matrix(COUNTS[:700])


def load_forest(sections):
    return Forest(ModelFile(pack_model("test", {}, sections), "test.model"))


def build_counts(row):
    return {feature: int(count) for feature, count in enumerate(row) if count}


@pytest.fixture(scope="module")
def fitted():
    return RandomForestClassifier(8, random_state=0).fit(TRAINING_COUNTS, LABELS)


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(8, random_state=0),
        RandomForestClassifier(8, min_samples_leaf=3, class_weight="balanced", random_state=0),
        RandomForestClassifier(2, min_samples_split=10_000, random_state=0),
        ExtraTreesClassifier(8, random_state=0),
    ],
)
def test_predict_probabilities_matches_scikit_learn(forest):
    loaded = load_forest(build_forest_sections(forest.fit(TRAINING_COUNTS, LABELS)))
    assert loaded.classes == list(forest.classes_)
    probabilities = [loaded.predict_probabilities(build_counts(row)) for row in COUNTS]
    np.testing.assert_allclose(probabilities, forest.predict_proba(COUNTS), atol=1e-12)


def test_build_forest_sections_marks_long_runs_as_skippable(fitted):
    assert np.mean(build_forest_sections(fitted)["forest.stops"]) < 0.7


def test_compute_contributions_equals_change_without_feature(fitted):
    loaded = load_forest(build_forest_sections(fitted))
    for counts in map(build_counts, COUNTS[-100:]):
        contributions = loaded.compute_contributions(counts)
        assert contributions.keys() <= counts.keys()
        for feature in counts:
            ablated = loaded.predict_probabilities({**counts, feature: 0})
            change = np.subtract(loaded.predict_probabilities(counts), ablated)
            np.testing.assert_allclose(contributions.get(feature, 0), change, atol=1e-12)


def test_predict_probabilities_raises_error_for_cyclic_tree(fitted):
    sections = build_forest_sections(fitted)
    sections["forest.jumps"] = array("i", [0] * len(sections["forest.jumps"]))
    with pytest.raises(SatdlintError, match=r"test\.model is damaged"):
        load_forest(sections).predict_probabilities({})


def test_predict_probabilities_on_corrupt_section_raises_error_or_stays_in_range(fitted):
    rng = random.Random(0)
    sections = build_forest_sections(fitted)
    error_count = 0
    for name in rng.choices(sorted(sections.keys() - {"forest.classes"}), k=200):
        size = rng.choice([0, 1, len(sections[name])])
        noise = array(rng.choice("bid"), rng.choices(range(-3, 100), k=size))
        try:
            probabilities = load_forest({**sections, name: noise}).predict_probabilities(
                build_counts(COUNTS[0])
            )
        except SatdlintError:
            error_count += 1
        else:
            assert all(0 <= probability <= 1 for probability in probabilities)
    assert error_count > 100


def test_count_ngrams_matches_exhaustive_search():
    rng = random.Random(0)
    for _ in range(200):
        samples = (rng.choices("ab", k=rng.randint(1, 10)) for _ in range(20))
        phrases = sorted({" ".join(words) for words in samples})
        words = rng.choices("abc", (9, 9, 1), k=rng.randrange(40))
        spans = Counter(
            " ".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)
        )
        expected = {index: spans[phrase] for index, phrase in enumerate(phrases) if spans[phrase]}
        counter = NgramCounter(phrases)
        loaded = NgramCounter.from_model(
            ModelFile(pack_model("test", {}, counter.to_sections()), "test")
        )
        assert counter.count_ngrams(words) == loaded.count_ngrams(words) == expected
