"""Compares two revisions of a module, to select the few comments that can wait for the change."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from satdlint.conditions.builds import Library, Module
from satdlint.findings import parse_version
from satdlint.records import NamedTuple

_MAX_MAJOR_VERSIONS = 10

type _Numbers = tuple[int, ...]


class VersionChange(NamedTuple):
    """A comment that waits for it has `keyword`, and a number from `lowest` to `highest`."""

    keyword: str
    """In lower case."""
    lowest: _Numbers = ()
    highest: _Numbers | None = None
    """None if the comment needs no such number."""


def may_wait_for(changes: Iterable[VersionChange], text: str) -> bool:
    """Return false only if no condition in `text`, a comment or a file, waits for `changes`."""
    text = text.lower()
    changes = [change for change in changes if change.keyword in text]
    numbers = set(re.findall(r"[0-9]++(?:\.[0-9]++)*+", text)) if changes else ()
    versions = list(map(_parse_numbers, numbers))
    return any(
        highest is None or any(lowest <= version <= highest for version in versions)
        for _, lowest, highest in changes
    )


def iter_module_changes(old: Module, new: Module) -> Iterator[VersionChange]:
    if new.java_level and new.java_level != old.java_level:
        lowest, highest = int(old.java_level or 0), int(new.java_level)
        for keyword in ("java", "jdk", "jre", "jvm"):
            yield VersionChange(keyword, (lowest,), (highest, 1))
            yield VersionChange(keyword, (1, lowest), (1, highest, 1))  # Java 1.8
    if new.min_sdk and new.min_sdk != old.min_sdk:
        # A comment can name an API level by its Android version or its code name.
        yield from map(VersionChange, ("sdk", "api", "android"))
    removed = set(old.libraries).difference(new.libraries)
    added = set(new.libraries).difference(old.libraries)
    for keyword in {_get_keyword(library.artifact) for library in removed | added} - {""}:
        before, after, family = (
            [each for each in libraries if _get_keyword(each.artifact) == keyword]
            for libraries in (removed, added, new.libraries)
        )
        if _get_majors(before) == _get_majors(after):
            versions = [_parse_numbers(each.version) for each in (*before, *after)]
            yield VersionChange(keyword, min(versions), max(versions))
        elif versions := [_parse_numbers(each.version) for each in family if each.version]:
            # The family's version may have been unknown, so that no earlier condition was met.
            yield VersionChange(keyword, (), max(versions))


def iter_release_changes(old: str | None, new: str | None) -> Iterator[VersionChange]:
    """`old` and `new` are versions of the project itself."""
    lowest, highest = parse_version(old or ""), parse_version(new or "")
    if lowest and highest and lowest < highest:
        for major in range(lowest[0], highest[0] + 1)[-_MAX_MAJOR_VERSIONS:]:
            yield VersionChange(str(major), _parse_numbers(old), highest)


def _get_majors(libraries: Iterable[Library]) -> set[tuple[str, str, str]]:
    return {(group, name, (version or "").partition(".")[0]) for group, name, version in libraries}


@lru_cache(4096)
def _get_keyword(artifact: str) -> str:
    return re.split("[^a-z0-9]", artifact.lower())[0]


def _parse_numbers(version: str | None) -> _Numbers:
    """Return the leading numbers without trailing zeros, so that 4.0 equals 4."""
    numbers = parse_version(version or "") or ()
    while numbers[-1:] == (0,):
        numbers = numbers[:-1]
    return numbers
