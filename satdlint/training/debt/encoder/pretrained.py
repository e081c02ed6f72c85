"""Downloads and converts the pretrained checkpoint."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from huggingface_hub import hf_hub_download
lazy from safetensors.numpy import load_file

from satdlint.detection.classifiers.encoder import Floats
from satdlint.detection.classifiers.wordpiece import MAX_TOKENS, SPECIAL_TOKENS
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.errors import SatdlintError

CHECKPOINT_NAME = "sentence-transformers/all-MiniLM-L6-v2"
CHECKPOINT_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
LAYER_COUNT = 3

_CHECKPOINT_MODULES = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
    "output_norm": ("output.LayerNorm",),
}

EncoderWeights = dict[str, Floats]
"""Arrays by model file section name. A matrix has one row per output."""


class PretrainedEncoder(NamedTuple):
    vocabulary: list[str]
    weights: EncoderWeights


def download_encoder() -> PretrainedEncoder:
    try:
        vocabulary, checkpoint = (
            hf_hub_download(CHECKPOINT_NAME, file, revision=CHECKPOINT_REVISION)
            for file in ("vocab.txt", "model.safetensors")
        )
    except OSError as error:
        cause = str(error).partition("\n")[0]
        raise SatdlintError(
            f"cannot download {CHECKPOINT_NAME} from Hugging Face: {cause}"
        ) from error
    return convert_checkpoint(
        Path(vocabulary).read_text("utf-8").split("\n")[:-1], load_file(checkpoint)
    )


def convert_checkpoint(vocabulary: list[str], checkpoint: EncoderWeights) -> PretrainedEncoder:
    """Keep the ASCII tokens and the first `LAYER_COUNT` layers, and add a zero head."""
    token_ids = [*map(vocabulary.index, SPECIAL_TOKENS)]
    token_ids += [
        token_id
        for token_id, token in enumerate(vocabulary)
        if token.isascii() and not (token.startswith("[") and token.endswith("]"))
    ]
    word_embeddings = checkpoint["embeddings.word_embeddings.weight"][token_ids]
    positions = checkpoint["embeddings.position_embeddings.weight"][:MAX_TOKENS]
    # Head outputs: debt, each kind, and an auxiliary target that only training uses.
    output_count, hidden_size = len(DEBT_KINDS) + 2, word_embeddings.shape[1]
    weights = {
        "words": word_embeddings,
        "positions": positions + checkpoint["embeddings.token_type_embeddings.weight"][0],
        "head.weight": np.zeros((output_count, hidden_size), np.float32),
        "head.bias": np.zeros(output_count, np.float32),
        "head.pool": np.zeros(hidden_size, np.float32),
        "head.corpus_shift": np.array([0, -0.5, -2], np.float32),
    }
    for key in ("weight", "bias"):
        weights[f"norm.{key}"] = checkpoint[f"embeddings.LayerNorm.{key}"]
        for layer in range(LAYER_COUNT):
            for name, modules in _CHECKPOINT_MODULES.items():
                stacked = [
                    checkpoint[f"encoder.layer.{layer}.{module}.{key}"] for module in modules
                ]
                weights[f"{layer}.{name}.{key}"] = np.concatenate(stacked)
    return PretrainedEncoder([vocabulary[token_id] for token_id in token_ids], weights)
