import random

import pytest
from helpers import PROJECT_ROOT

from satdlint.detection.impact.inputs import CONTEXT_COUNT
from satdlint.detection.impact.network import ConvolutionalNetwork, NumpyNetwork
from satdlint.model_file import ModelFile


def test_numpy_compute_logits_equals_pure_python_network():
    model = ModelFile((PROJECT_ROOT / "bundled_models/impact.model").read_bytes(), "impact.model")
    token_ids, rng = range(len(model.read_strings("vocabulary"))), random.Random(0)
    expected, actual = ConvolutionalNetwork(model), NumpyNetwork(model)
    for _ in range(200):
        fields = [rng.choices(token_ids, k=rng.choice([0, 1, 5, 40])) for _ in range(4)]
        arguments = (rng.randrange(CONTEXT_COUNT), fields)
        assert actual.compute_logits(*arguments) == pytest.approx(
            expected.compute_logits(*arguments), abs=1e-12, rel=0
        )
