"""A small convolutional network over subword tokens.

Each filter responds to three consecutive tokens. A field is summarized by each filter's strongest
response and by its summed embeddings, and one hidden layer combines the fields. NumPy takes longer
to import than a commit takes to check, so the network also runs in plain Python.
"""

import sys
from collections.abc import Sequence
from functools import cache
from itertools import batched
from math import sumprod
from operator import add

lazy import numpy as np
lazy from numpy.typing import NDArray

from satdlint.detection.classifiers.wordpiece import CLS_TOKEN_ID, SEP_TOKEN_ID
from satdlint.detection.impact.inputs import CONTEXT_COUNT
from satdlint.model_file import ModelFile

WINDOW_SIZE = 3
_LANE_BYTES = 4
_LANE_SIGN_BIT = 1 << (8 * _LANE_BYTES - 1)


class ConvolutionalNetwork:
    """Reads the sections that `training.impact.network` exports.

    The responses of all filters are the 32-bit lanes of one integer, so that one multiplication
    serves every filter. That is about ten times as fast as a loop over the filters.
    """

    def __init__(self, model: ModelFile) -> None:
        self._embedding_scale, self._response_scale = model.read_finite_array("network.scales")
        self._embeddings = model.read_bytes("network.embeddings").cast("b")
        self._filter_biases = _split_rows(model, "network.filter_biases", CONTEXT_COUNT)
        self._hidden_biases = _split_rows(model, "network.hidden_biases", CONTEXT_COUNT)
        self._hidden_weights = model.read_array("network.hidden")
        hidden_width = len(self._hidden_biases[0])
        output_weights = model.read_finite_array("network.output")
        self._output_rows = list(batched(output_weights, hidden_width, strict=True))
        self._packed_bytes = _LANE_BYTES * len(self._filter_biases[0])
        self._sign_bits = sum(_LANE_SIGN_BIT << 8 * i for i in range(0, self._packed_bytes, 4))
        filter_bytes = model.read_array("network.filters").tobytes()
        rows = [
            self._pack_lanes(filter_bytes[start : start + self._packed_bytes])
            for start in range(0, len(filter_bytes), self._packed_bytes)
        ]
        self._width = len(rows) // WINDOW_SIZE
        self._filter_rows = list(batched(rows, self._width, strict=True))
        self._get_responses = cache(self._compute_responses)
        self._get_hidden_rows = cache(self._read_hidden_rows)

    def compute_logits(self, context_index: int, fields: Sequence[Sequence[int]]) -> list[float]:
        """`fields` holds the token ids of each field."""
        hidden: Sequence[float] = self._hidden_biases[context_index]
        for field_index, token_ids in enumerate(fields):
            if token_ids:
                summary = self._summarize_field(context_index, token_ids)
                terms = [sumprod(summary, row) for row in self._get_hidden_rows(field_index)]
                hidden = list(map(add, hidden, terms, strict=True))
        activations = [max(value, 0.0) for value in hidden]
        return [sumprod(activations, row) for row in self._output_rows]

    def _summarize_field(self, context_index: int, token_ids: Sequence[int]) -> list[float]:
        responses = list(map(self._get_responses, [CLS_TOKEN_ID, *token_ids, SEP_TOKEN_ID]))
        windows = [
            self._unpack_lanes(left[0] + center[1] + right[2])
            for left, center, right in zip(responses, responses[1:], responses[2:], strict=False)
        ]
        strongest = map(max, zip(*windows, strict=True))
        pairs = zip(strongest, self._filter_biases[context_index], strict=True)
        activations = [max(response * self._response_scale + bias, 0.0) for response, bias in pairs]
        sums = map(sum, zip(*map(self._get_embedding, token_ids), strict=True))
        sum_scale = self._embedding_scale * (len(token_ids) + 1) ** -0.5
        return activations + [total * sum_scale for total in sums]

    def _get_embedding(self, token_id: int) -> list[int]:
        return self._embeddings[token_id * self._width : (token_id + 1) * self._width].tolist()

    def _compute_responses(self, token_id: int) -> list[int]:
        """Return the packed filter responses to a token at each position of the window."""
        embedding = self._get_embedding(token_id)
        return [int(sumprod(embedding, rows)) for rows in self._filter_rows]

    def _read_hidden_rows(self, field_index: int) -> list[tuple[float, ...]]:
        row_length = len(self._filter_biases[0]) + self._width
        size = row_length * len(self._hidden_biases[0])
        weights = self._hidden_weights[field_index * size : (field_index + 1) * size]
        return list(batched(weights, row_length, strict=True))

    def _pack_lanes(self, data: bytes) -> int:
        unsigned = int.from_bytes(data, sys.byteorder)
        return unsigned - 2 * (unsigned & self._sign_bits)

    def _unpack_lanes(self, packed: int) -> list[int]:
        unsigned = (packed + self._sign_bits) ^ self._sign_bits
        return memoryview(unsigned.to_bytes(self._packed_bytes, sys.byteorder)).cast("i").tolist()


class NumpyNetwork:
    """Ten times as fast as `ConvolutionalNetwork`. The logits differ by less than 1e-12."""

    def __init__(self, model: ModelFile) -> None:
        def read_section(name: str, *shape: int) -> NDArray[np.float64]:
            return np.array(model.read_array(f"network.{name}"), np.float64).reshape(shape)

        self._embedding_scale, self._response_scale = read_section("scales", 2)
        self._filter_biases = read_section("filter_biases", CONTEXT_COUNT, -1)
        self._hidden_biases = read_section("hidden_biases", CONTEXT_COUNT, -1)
        filter_count, hidden_width = self._filter_biases.shape[1], self._hidden_biases.shape[1]
        # Sums of products of 8-bit integers are exact in 32-bit floats.
        self._filters = read_section("filters", -1, filter_count).astype(np.float32)
        width = len(self._filters) // WINDOW_SIZE
        embeddings = np.frombuffer(model.read_bytes("network.embeddings"), np.int8)
        self._embeddings = embeddings.reshape(-1, width)
        self._hidden_weights = read_section("hidden", -1, hidden_width, filter_count + width)
        self._output_weights = read_section("output", -1, hidden_width)

    def compute_logits(self, context_index: int, fields: Sequence[Sequence[int]]) -> list[float]:
        hidden = self._hidden_biases[context_index]
        for field_index, token_ids in enumerate(fields):
            if token_ids:
                rows = self._embeddings.take([CLS_TOKEN_ID, *token_ids, SEP_TOKEN_ID], axis=0)
                windows = np.concatenate([rows[:-2], rows[1:-1], rows[2:]], 1, dtype=np.float32)
                responses = (windows @ self._filters).max(axis=0)
                strongest = responses * self._response_scale + self._filter_biases[context_index]
                sum_scale = self._embedding_scale * (len(token_ids) + 1) ** -0.5
                summary = (np.maximum(strongest, 0), rows[1:-1].sum(axis=0) * sum_scale)
                hidden = hidden + self._hidden_weights[field_index] @ np.concatenate(summary)
        return list((self._output_weights @ np.maximum(hidden, 0)).tolist())


def _split_rows(model: ModelFile, section: str, row_count: int) -> list[tuple[float, ...]]:
    values = model.read_finite_array(section)
    return list(batched(values, len(values) // row_count, strict=True))
