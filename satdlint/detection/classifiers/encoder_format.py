"""Writes an encoder's arrays as model sections, and migrates a `deep.model` of format 1.

Format 1 stores its weights in an ONNX graph, which is never executed. Its structure is fixed, so
each constant is identified by the operator that consumes it and by its index in their order.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
lazy from typing import Any

import numpy as np
from numpy.typing import NDArray

from satdlint.model_file import ModelFile, pack_model

# Field numbers and data types of onnx.proto.
_GRAPH, _NODE, _INITIALIZER = 7, 1, 5
_INPUT, _OUTPUT, _OPERATOR = 1, 2, 4
_DIMENSION, _DATA_TYPE, _NAME, _DATA = 1, 2, 8, 9
_TYPES = {1: "<f4", 2: "u1", 3: "i1", 7: "<i8"}
_VARINT, _BYTES, _FLOAT = 0, 2, 5
_MAX_FIELDS = 5000

Array = NDArray[Any]


def build_encoder_sections(arrays: Mapping[str, Array]) -> dict[str, array[Any] | Sequence[str]]:
    """Keep 8-bit integer arrays, and convert all others to single precision."""
    codes = {np.dtype(np.int8): "b", np.dtype(np.uint8): "B"}
    return {
        name: array(code := codes.get(values.dtype, "f"), values.astype(code).tobytes())
        for name, values in arrays.items()
    }


def migrate_encoder_model(model: ModelFile) -> ModelFile:
    with model.translate_errors(), np.errstate(all="ignore"):
        meta = model.meta
        by_operator, linears = _read_constants(model.read_bytes("onnx"))
        (codes,), (pairs,), (scales,) = by_operator[b"Gather"]
        positions = by_operator[b"Slice"][0][0]
        first_norm, *norms = by_operator[b"LayerNormalization"]
        arrays = {
            "words.codes": codes,
            "words.levels": pairs[:16, 1],
            "words.scales": scales,
            "positions": positions,
            **_name_arrays("norm", first_norm),
        }
        layer_count = len(norms) // 2
        for number in range(layer_count):
            query, key, value, *others = linears[6 * number : 6 * number + 6]
            qkv = [np.hstack(parts) for parts in zip(query, key, value, strict=True)]
            parts = [qkv, *others, *norms[2 * number : 2 * number + 2]]
            names = ("qkv", "attention", "up", "down", "attention_norm", "output_norm")
            for name, part in zip(names, parts, strict=True):
                arrays |= _name_arrays(f"{number}.{name}", part)
        quantized, head_scales, bias = linears[-1]
        # Format 1's head has two debt scores, which are summed, and pools only the first token.
        projection = np.eye(len(bias))[:, 1:]
        projection[:2, 0] = meta["debt_weight"], meta["debt_or_tag_weight"]
        arrays |= {
            "head.weight": quantized * head_scales @ projection,
            "head.bias": bias @ projection,
            "pool.weight": np.zeros(len(quantized)),
            "pool.by_position": np.where(np.arange(len(positions)), -np.inf, 0),
        }
        new_meta = {key: meta[key] for key in ("intercept", "kind_share")}
        new_meta |= {"ngram_weight": meta["cheap_weight"], "layers": layer_count}
        vocabulary = model.read_strings("vocabulary")
        sections = {"vocabulary": vocabulary, **build_encoder_sections(arrays)}
        return ModelFile(pack_model(model.kind, new_meta, sections), model.name)


def _name_arrays(name: str, parts: Sequence[Array]) -> dict[str, Array]:
    keys = ("weight", "scales", "bias") if len(parts) == 3 else ("weight", "bias")
    return {f"{name}.{key}": part for key, part in zip(keys, parts, strict=True)}


def _read_constants(onnx: memoryview) -> tuple[dict[bytes, list[list[Array]]], list[list[Array]]]:
    """Return each node's constants by operator, and each linear layer's weight, scales and bias."""
    graph = _parse_message(_parse_message(onnx)[_GRAPH][0])
    constants = {}
    for tensor in map(_parse_message, graph[_INITIALIZER]):
        values = np.frombuffer(tensor[_DATA][0], _TYPES[tensor[_DATA_TYPE][0]])
        constants[bytes(tensor[_NAME][0])] = values.reshape(tensor[_DIMENSION])
    nodes = [
        (
            bytes(node[_OPERATOR][0]),
            [constants[name] for name in map(bytes, node[_INPUT]) if name in constants],
        )
        for node in map(_parse_message, graph[_NODE])
    ]
    by_operator = defaultdict(list)
    for operator, inputs in nodes:
        by_operator[operator].append(inputs)
    # A product is followed by a cast, the token scales, the weight scales and the bias.
    linears = [
        [inputs[0], *nodes[index + 3][1], *nodes[index + 4][1]]
        for index, (operator, inputs) in enumerate(nodes)
        if operator == b"MatMulInteger"
    ]
    return by_operator, linears


def _parse_message(data: memoryview) -> dict[int, list[Any]]:
    fields = defaultdict(list)
    for count, (number, value) in enumerate(_iter_fields(data)):
        if count > _MAX_FIELDS:
            raise ValueError(f"message has more than {_MAX_FIELDS} fields")
        fields[number].append(value)
    return fields


def _iter_fields(data: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    """Parse the Protocol Buffers wire format. The protobuf package would need ONNX's schema."""
    start = 0
    while start < len(data):
        key, start = _read_varint(data, start)
        value, start = (4, start) if key & 7 == _FLOAT else _read_varint(data, start)
        if key & 7 == _VARINT:
            yield key >> 3, value
        elif key & 7 in (_BYTES, _FLOAT) and start + value <= len(data):
            yield key >> 3, data[start : start + value]
            start += value
        else:
            raise ValueError(f"truncated or unsupported field at offset {start}")


def _read_varint(data: memoryview, start: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        byte = data[start + index]
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, start + index + 1
    raise ValueError(f"varint at offset {start} exceeds 10 bytes")
