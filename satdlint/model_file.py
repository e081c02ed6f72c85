"""The container of every model: plain data with a format version and a checksum.

    satdlint-model <format version> <CRC-32 of the payload, in hex>
    {"kind": ..., "meta": ..., "sections": {name: [type code, offset, size]}}
    <the sections' bytes>

A section is a little-endian array or a list of strings, and is decoded on demand.
"""

import json
import math
import sys
import zlib
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
lazy from mmap import mmap
lazy from typing import Any, NamedTuple

from satdlint.errors import SatdlintError

FORMAT_VERSION = 2
MODEL_MAGIC = b"satdlint-model"
_STRINGS_TYPE_CODE = "words"
_PARSE_ERRORS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)


def pack_model(
    kind: str, meta: Mapping[str, Any], sections: Mapping[str, array[Any] | Sequence[str]]
) -> bytes:
    """Serialize a model. A string in `sections` must not contain a line feed."""
    index, chunks, offset = {}, [], 0
    for name, values in sections.items():
        code: str
        if isinstance(values, array):
            code, data = values.typecode, _swap_if_big_endian(values).tobytes()
        else:
            code = _STRINGS_TYPE_CODE
            data = "\n".join([*values, ""]).encode("utf-8", "surrogatepass")
        index[name] = [code, offset, len(data)]
        chunks.append(data)
        offset += len(data)
    header = json.dumps({"kind": kind, "meta": meta, "sections": index}, sort_keys=True)
    chunks.insert(0, f"{header}\n".encode())
    checksum = reduce(lambda crc, chunk: zlib.crc32(chunk, crc), chunks, 0)
    return b"".join([b"%s %d %08x\n" % (MODEL_MAGIC, FORMAT_VERSION, checksum), *chunks])


def serialize_config(config: object, keys: Mapping[str, str]) -> dict[str, float]:
    """Return `config` as model metadata. `keys` maps each stored key to a field name."""
    return {key: getattr(config, field) for key, field in keys.items()}


class ModelFile:
    """An opened model file. `name` identifies it in error messages.

    With `is_bundled`, only the size is verified: the installer verified the content, and a checksum
    would read the sections that a commit does not use.
    """

    def __init__(self, data: bytes | mmap, name: str, is_bundled: bool = False) -> None:
        self.name = name
        with self.translate_errors():
            magic_end = data[:64].index(b"\n")
            magic, version, checksum = data[:magic_end].split()
            if magic != MODEL_MAGIC:
                raise ValueError("not a model file")
            self.version = int(version)
            if self.version > FORMAT_VERSION:
                raise SatdlintError(
                    f"{name} has model format {self.version}, and this satdlint reads up to "
                    f"{FORMAT_VERSION}; upgrade satdlint"
                )
            self.checksum = int(checksum, 16)
            if not is_bundled and zlib.crc32(memoryview(data)[magic_end + 1 :]) != self.checksum:
                raise ValueError("checksum mismatch")
            header_end = data.find(b"\n", magic_end + 1)
            if header_end < 0:
                raise ValueError("unterminated header")
            header = json.loads(data[magic_end + 1 : header_end])
            self.kind: str = header["kind"]
            self.meta: dict[str, Any] = header["meta"]
            self._sections: dict[str, tuple[str, int, int]] = header["sections"]
            self._body = memoryview(data)[header_end + 1 :]
            if is_bundled and len(self._body) != sum(size for *_, size in self._sections.values()):
                raise ValueError("size mismatch")

    def read_array(self, section: str) -> array[Any]:
        with self.translate_errors():
            values = array(self._sections[section][0])
            values.frombytes(self.read_bytes(section))
            return _swap_if_big_endian(values)

    def read_finite_array(self, section: str) -> array[Any]:
        values = self.read_array(section)
        with self.translate_errors():
            if not math.isfinite(sum(values)):
                raise ValueError("non-finite weight")
        return values

    def read_weights(self, names: str, values: str) -> dict[str, float]:
        """Map the strings of section `names` to the numbers of section `values`."""
        with self.translate_errors():
            return dict(zip(self.read_strings(names), self.read_finite_array(values), strict=True))

    def read_config[Config: NamedTuple](
        self, kind: str, config_type: type[Config], keys: Mapping[str, str]
    ) -> Config:
        """Build `config_type` from `meta`. `keys` maps each stored key to a field name."""
        with self.translate_errors():
            values = {
                field: float(self.meta[key]) for key, field in keys.items() if key in self.meta
            }
            if self.kind != kind or not all(map(math.isfinite, values.values())):
                raise ValueError("unexpected model kind or non-finite metadata")
            return config_type(**values)  # type: ignore[call-arg]

    def __contains__(self, section: str) -> bool:
        return section in self._sections

    def read_bytes(self, section: str) -> memoryview:
        with self.translate_errors():
            _, offset, size = self._sections[section]
            return self._body[offset : offset + size]

    def read_sections(self) -> dict[str, array[Any] | Sequence[str]]:
        """Return all sections, in the form that `pack_model` accepts."""
        with self.translate_errors():
            return {
                name: self.read_strings(name)
                if code == _STRINGS_TYPE_CODE
                else self.read_array(name)
                for name, (code, _, _) in self._sections.items()
            }

    def read_strings(self, section: str) -> list[str]:
        with self.translate_errors():
            return str(self.read_bytes(section), "utf-8", "surrogatepass").split("\n")[:-1]

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        """Convert the exceptions that malformed content raises into one `SatdlintError`."""
        try:
            yield
        except _PARSE_ERRORS as error:
            raise SatdlintError(
                f"{self.name} is damaged or is not a satdlint model; restore it, or train it again"
            ) from error


def _swap_if_big_endian(values: array[Any]) -> array[Any]:
    if sys.byteorder == "big":
        values = values[:]
        values.byteswap()
    return values
