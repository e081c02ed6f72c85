import pytest
from helpers import PROJECT_ROOT

from satdlint.detection.impact.model import FeatureIndex, ImpactModel
from satdlint.model_file import ModelFile


def test_find_row_returns_row_of_every_bundled_feature():
    file = ModelFile((PROJECT_ROOT / "bundled_models/impact.model").read_bytes(), "impact.model")
    features = file.read_strings("linear.features")
    index, _ = ImpactModel(file).linear_table
    assert list(map(index.find_row, features)) == list(range(1, len(features) + 1))


@pytest.mark.parametrize("feature", ["", "a", "b\nc", "bb", "z"])
def test_find_row_returns_none_for_unknown_feature(feature):
    assert FeatureIndex("b\nc\n", is_sorted=True).find_row(feature) is None


def test_find_row_returns_row_in_unsorted_features():
    features = [f"word {number}" for number in range(1000, 0, -1)]
    index = FeatureIndex("".join(f"{feature}\n" for feature in features), is_sorted=False)
    assert list(map(index.find_row, features)) == list(range(1, 1001))
