"""Quantizes a fine-tuned encoder into the format of `detection.classifiers.encoder`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satdlint.detection.classifiers.encoder import (
    ENSEMBLE_KEYS,
    LAYER_NORM_EPSILON,
    MODEL_KIND,
    EnsembleWeights,
    Floats,
)
from satdlint.detection.classifiers.encoder_format import build_encoder_sections
from satdlint.model_file import pack_model, serialize_config
from satdlint.training.debt.encoder.pretrained import LAYER_COUNT, EncoderWeights

# The 16 levels of the Lloyd-Max quantizer for a standard normal distribution.
_UPPER_LEVELS = np.array([0.128, 0.388, 0.657, 0.942, 1.256, 1.618, 2.069, 2.733], np.float32)
_LEVELS = np.r_[-_UPPER_LEVELS[::-1], _UPPER_LEVELS]


def _quantize_embeddings(embeddings: Floats) -> tuple[NDArray[np.uint8], Floats]:
    """Return each value's index in `_LEVELS`, and each token's scale."""
    # The following layer normalization removes the mean, so it need not be stored.
    embeddings = embeddings - embeddings.mean(axis=1, keepdims=True)
    scales = embeddings.std(axis=1, keepdims=True)
    midpoints = (_LEVELS[1:] + _LEVELS[:-1]) / 2
    return np.searchsorted(midpoints, embeddings / scales).astype(np.uint8), scales


def export_encoder(
    weights: EncoderWeights,
    vocabulary: Sequence[str],
    ensemble_weights: EnsembleWeights,
    debt_weight: float = 1.0,
) -> bytes:
    """Return the model file, with 4-bit embeddings and 8-bit layer weights."""
    codes, scales = _quantize_embeddings(weights["words"])
    factors = np.r_[debt_weight, np.ones(len(weights["head.bias"]) - 2)]
    arrays: dict[str, NDArray[Any]] = {
        "words.codes": codes[:, ::2] * 16 + codes[:, 1::2],
        "words.levels": _LEVELS,
        "words.scales": scales,
        "pool.weight": weights["head.pool"],
        "pool.by_position": np.zeros(len(weights["positions"])),
        "head.weight": weights["head.weight"][:-1].T * factors,
        "head.bias": weights["head.bias"][:-1] * factors,
    }
    for name, values in weights.items():
        if name[0].isdigit() and values.ndim == 2:
            layer_scales = np.abs(values).max(axis=1) / 127 + LAYER_NORM_EPSILON
            arrays[name] = np.rint(values.T / layer_scales).astype(np.int8)
            arrays[name.replace("weight", "scales")] = layer_scales
        elif not name.startswith(("words", "head")):
            arrays[name] = values
    meta = {**serialize_config(ensemble_weights, ENSEMBLE_KEYS), "layers": LAYER_COUNT}
    return pack_model(
        MODEL_KIND, meta, {"vocabulary": vocabulary, **build_encoder_sections(arrays)}
    )
