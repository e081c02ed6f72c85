"""A small BERT encoder in NumPy.

It encodes one segment at a time, so no score depends on the other inputs. Batches would save some
time, but change the order of floating-point sums.
"""

import math

import numpy as np
from numpy.typing import NDArray

from satdlint.detection.classifiers.wordpiece import WordPieceTokenizer
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.model_file import ModelFile
from satdlint.records import NamedTuple
lazy from satdlint.detection.classifiers.encoder_format import migrate_encoder_model

MODEL_KIND = "deep"
ENSEMBLE_KEYS = frozendict(
    ngram_weight="ngram_weight", intercept="intercept", kind_share="kind_weight"
)
"""Maps each metadata key of the model file to a field of `EnsembleWeights`."""
ATTENTION_HEAD_COUNT = 12
"""Before pruning. A head's size is the width of the state divided by this."""
LAYER_NORM_EPSILON = 1e-12
MAX_LAYERS = 24
_ROW_MULTIPLE = 4
"""BLAS multiplies 12 rows in two thirds of the time of 11, so the input is padded."""

Floats = NDArray[np.float32]


class EnsembleWeights(NamedTuple):
    ngram_weight: float
    intercept: float
    kind_weight: float
    """The encoder's weight in the kind scores; the linear model has the remainder."""


class EncoderOutput(NamedTuple):
    debt_log_odds: float
    """The encoder's additive term in the ensemble's log odds."""
    kind_scores: list[float]
    contributions: list[tuple[int, float]]
    """The offset of each subword token, and its part of `debt_log_odds`."""
    pooled_embedding: Floats
    """The input of `Encoder.head`."""


class _Affine(NamedTuple):
    weight: Floats
    bias: Floats

    def __call__(self, values: Floats) -> Floats:
        result: Floats = values @ self.weight
        result += self.bias
        return result

    def normalize_rows(self, values: Floats) -> Floats:
        """Apply layer normalization in place."""
        width = np.float32(values.shape[1])  # `mean` would take twice as long as `sum`.
        values -= values.sum(axis=1, keepdims=True) / width
        variance = (values * values).sum(axis=1, keepdims=True) / width
        values /= np.sqrt(variance + np.float32(LAYER_NORM_EPSILON))
        values *= self.weight
        values += self.bias
        return values


class _Layer(NamedTuple):
    qkv: _Affine
    attention: _Affine
    attention_norm: _Affine
    up: _Affine
    down: _Affine
    output_norm: _Affine

    def __call__(self, state: Floats, count: int) -> Floats:
        """The rows after the first `count` are padding, to which no row attends."""
        row_count, head_size = len(state), state.shape[1] // ATTENTION_HEAD_COUNT
        qkv = self.qkv(state).reshape(row_count, 3, -1, head_size)
        query, key, value = qkv.transpose(1, 2, 0, 3)
        key, value = key[:, :count], value[:, :count]
        logits = query @ key.transpose(0, 2, 1) * np.float32(head_size**-0.5)
        attended = (_apply_softmax(logits) @ value).transpose(1, 0, 2).reshape(row_count, -1)
        state = self.attention_norm.normalize_rows(state + self.attention(attended))
        return self.output_norm.normalize_rows(state + self.down(_apply_gelu(self.up(state))))


_LAYER_SECTIONS = ("qkv", "attention", "attention_norm", "up", "down", "output_norm")
"""The section name of each field of `_Layer`, in field order."""


class Encoder:
    """Reads the sections that `training.debt.encoder.export` writes."""

    def __init__(self, model: ModelFile) -> None:
        if "onnx" in model:
            model = migrate_encoder_model(model)
        self.model = model
        self.ensemble_weights = model.read_config(MODEL_KIND, EnsembleWeights, ENSEMBLE_KEYS)
        with model.translate_errors(), np.errstate(all="ignore"):
            self._tokenizer = WordPieceTokenizer(model.read_strings("vocabulary"))
            self._norm = self._read_affine("norm")
            width = len(self._norm.bias)
            codes = np.frombuffer(model.read_bytes("words.codes"), np.uint8)
            self._codes = codes.reshape(-1, width // 2)
            levels = self._read_floats("words.levels")
            # Each byte of a code holds two 4-bit indexes into `levels`.
            self._level_pairs = np.stack([levels.repeat(16), np.tile(levels, 16)], axis=1)
            self._scales = self._read_floats("words.scales")
            self._positions = self._read_floats("positions").reshape(-1, width)
            self._layers = [
                _Layer(*(self._read_affine(f"{number}.{part}") for part in _LAYER_SECTIONS))
                for number in range(min(model.meta["layers"], MAX_LAYERS))
            ]
            self._pool = self._read_floats("pool.weight")
            self._pool_by_position = self._read_floats("pool.by_position")
            head_weight = self._read_floats("head.weight").reshape(width, 1 + len(DEBT_KINDS))
            self.head = _Affine(head_weight, self._read_floats("head.bias"))

    def _read_floats(self, section: str) -> Floats:
        return np.frombuffer(self.model.read_bytes(section), "<f4").astype(np.float32)

    def _read_affine(self, name: str) -> _Affine:
        bias = self._read_floats(f"{name}.bias")
        if name.endswith("norm"):
            return _Affine(self._read_floats(f"{name}.weight"), bias)
        quantized = np.frombuffer(self.model.read_bytes(f"{name}.weight"), np.int8)
        return _Affine(quantized.reshape(-1, len(bias)) * self._read_floats(f"{name}.scales"), bias)

    def decode_embeddings(self, token_ids: list[int]) -> Floats:
        levels = self._level_pairs[self._codes[token_ids]].reshape(len(token_ids), -1)
        embeddings: Floats = levels * self._scales[token_ids, None]
        return embeddings

    def encode_text(self, text: str) -> EncoderOutput:
        tokens, offsets = self._tokenizer.encode_with_offsets(text)
        count = len(tokens)
        with self.model.translate_errors(), np.errstate(all="ignore"):
            words = self.decode_embeddings(tokens)
            state = self._norm.normalize_rows(words + self._positions[:count])
            state = np.concatenate([state, state[[0] * (-count % _ROW_MULTIPLE)]])
            for layer in self._layers:
                state = layer(state, count)
            state = state[:count]
            # The scores are a weighted mean over the tokens, so each contribution is exact.
            attention = _apply_softmax(state @ self._pool + self._pool_by_position[:count])
            pooled = attention @ state
            debt, *kinds = self.head(pooled).tolist()
            token_scores = (attention * (state @ self.head.weight[:, 0])).tolist()[1:-1]
            if not math.isfinite(debt + sum(kinds)):
                raise ValueError(f"non-finite encoder scores: {debt}, {kinds}")
        return EncoderOutput(debt, kinds, list(zip(offsets, token_scores, strict=True)), pooled)


def _apply_softmax(values: Floats) -> Floats:
    powers: Floats = np.exp(values - values.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def _apply_gelu(values: Floats) -> Floats:
    """Use the tanh approximation, because NumPy has no erf."""
    inner = values * values
    inner *= np.float32(0.044715 * math.sqrt(2 / math.pi))
    inner += np.float32(math.sqrt(2 / math.pi))
    inner *= values
    np.tanh(inner, out=inner)
    inner += 1
    inner *= values
    inner *= np.float32(0.5)
    return inner
