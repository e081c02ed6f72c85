"""Reads the versions that Maven and Gradle files declare, without running them."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
lazy from typing import Any

from satdlint.decoding import decode_text
from satdlint.errors import SatdlintError
from satdlint.records import NamedTuple

MAX_VALUE_LENGTH = 200
MAX_REFERENCE_DEPTH = 10


class Library(NamedTuple):
    group: str
    artifact: str
    version: str | None
    """None if the build files do not determine it."""


class Module(NamedTuple):
    """The versions in effect for one module. None means unknown."""

    path: str
    """The module's build file."""
    java_level: str | None = None
    min_sdk: str | None = None
    libraries: Sequence[Library] = ()


class ProjectFiles:
    """Reads each file once with `read_bytes`, which returns None for a missing file."""

    def __init__(self, read_bytes: Callable[[str], bytes | None]) -> None:
        self.notes: list[str] = []
        self.read_bytes = cache(read_bytes)
        self._texts: dict[str, str | None] = {}
        self._derived_values: dict[object, Any] = {}

    def get_derived_value[T](self, compute: Callable[[ProjectFiles, str], T], path: str) -> T:
        """Memoize `compute(self, path)`, since the modules of a build share most of their files."""
        if (compute, path) not in self._derived_values:
            self._derived_values[compute, path] = compute(self, path)
        value: T = self._derived_values[compute, path]
        return value

    def has_file(self, path: str) -> bool:
        self.read_text(path)
        return self._texts[path] is not None

    def read_text(self, path: str) -> str:
        """Return an empty string if `path` is missing, outside the project or unreadable."""
        if path not in self._texts:
            try:
                is_outside = re.search(r"^(?:\.\./|/)|[\\:\0\r\n]", path)
                data = None if is_outside else self.read_bytes(path)
                self._texts[path] = None if data is None else decode_text(data)
            except SatdlintError as error:
                self.notes.append(f"{path} was not read: {error}.")
                self._texts[path] = ""
        return (self._texts[path] or "").removeprefix("\ufeff")


def parse_java_level(value: str | None) -> int | None:
    """Return 8 for `1.8` or `8`, and None for a `value` that is not a Java level."""
    level = re.fullmatch(r"(?:1\.)?([1-9][0-9]?)(?:\.0)?", value or "")
    return int(level[1]) if level else None


def get_lowest_level(values: Iterable[str | None]) -> str | None:
    """Return the lowest Java or API level in `values`, or None if any of them is unresolved."""
    levels = list(map(parse_java_level, values))
    return str(min(filter(None, levels))) if levels and all(levels) else None


@lru_cache(4096)
def create_library(group: str, artifact: str, version: str | None) -> Library:
    """Treat a range or a dynamic version, such as `[1,2)` or `1.+`, as unknown."""
    is_fixed = re.fullmatch(r"[0-9](?:[\w.-]|\+(?=\w)){0,60}", version or "", re.ASCII)
    return Library(group, artifact, version if is_fixed else None)
