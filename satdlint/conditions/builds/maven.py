"""Reads a Maven module from its POM and the parents in the same project. Profiles are ignored."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import accumulate, starmap
lazy from xml.etree.ElementTree import Element, ParseError, fromstring

from satdlint.conditions.builds import (
    MAX_REFERENCE_DEPTH,
    MAX_VALUE_LENGTH,
    Library,
    Module,
    ProjectFiles,
    create_library,
    get_lowest_level,
)
from satdlint.records import NamedTuple

_DEFINE = r"(?:-D|--define[=\s])\s*+([\w.-]++)=(\S*+)"
_REFERENCE = re.compile(r"\$\{([\w.-]++)\}")
_COMPILER = "plugins/plugin[artifactId='maven-compiler-plugin']"
_COMPILER_CONFIGURATIONS = [
    f"{section}/{_COMPILER}/{execution}configuration"
    for execution in ("executions/execution[id='default-compile']/", "")
    for section in ("build", "build/pluginManagement")
]
"""In order of precedence."""

type _Coordinates = tuple[str, str, str]
"""`groupId`, `artifactId` and `version` before interpolation; empty where one is missing."""


class _Pom(NamedTuple):
    coordinates: _Coordinates
    parent: _Coordinates
    parent_path: str
    """Empty if there is no parent to read."""
    properties: dict[str, str]
    compiler_options: list[dict[str, str]]
    """One for each of `_COMPILER_CONFIGURATIONS`."""
    dependencies: list[_Coordinates]
    managed: list[_Coordinates]


class MavenProject:
    def __init__(self, files: ProjectFiles, path: str) -> None:
        self._files = files
        self._path = path
        self.poms = dict(self._iter_poms())
        """The POM at `path` and then its parents, by path. Empty if it is missing or invalid."""

    @cached_property
    def properties(self) -> dict[str, str]:
        """A POM's properties override its parents', and maven.config overrides both."""
        properties: dict[str, str] = {}
        defines: dict[str, str] = {}
        for path, pom in reversed(self.poms.items()):
            properties |= pom.properties
            defines |= self._files.get_derived_value(_read_defines, path)
        (group, _, version), (parent_group, _, parent_version), *_ = self.poms[self._path]
        model = {
            "project.groupId": group or parent_group,
            "project.version": version or parent_version,
            "project.parent.version": parent_version,
        }
        return properties | defines | model

    def read_module(self, includes_managed: bool) -> Module:
        """With `includes_managed`, the entries of `dependencyManagement` count as declared."""
        libraries = list(self._iter_libraries(includes_managed))
        return Module(self._path, self._read_java_level(), None, libraries)

    def _iter_poms(self) -> Iterator[tuple[str, _Pom]]:
        path, expected_id = self._path, ""
        for _ in range(MAX_REFERENCE_DEPTH):
            pom = self._files.get_derived_value(_read_pom, path)
            # Maven takes the parent from a repository if the file is a different artifact.
            if pom is None or (expected_id and pom.coordinates[1] not in ("", expected_id)):
                return
            yield path, pom
            if not pom.parent_path:
                return
            expected_id = pom.parent[1]
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), pom.parent_path))

    def _interpolate_value(self, value: str) -> str:
        """Substitute the properties in `value`. An undefined reference stays as it is."""
        for _ in range(MAX_REFERENCE_DEPTH):
            if "$" not in value:
                break
            value = _REFERENCE.sub(
                lambda name: self.properties.get(name[1], name[0]), value[:MAX_VALUE_LENGTH]
            )
        return value[:MAX_VALUE_LENGTH]

    def _read_java_level(self) -> str | None:
        options = zip(*(pom.compiler_options for pom in self.poms.values()), strict=True)
        configured = {**each for each in reversed([*by_pom for by_pom in options])}

        def read_option(name: str) -> str:
            default = self.properties.get(f"maven.compiler.{name}", "")
            return self._interpolate_value(configured.get(name, default))

        levels = [read_option("release")]
        if not levels[0]:
            levels = list(filter(None, map(read_option, ("source", "target"))))
        if not levels and self._external_parent.artifact == "spring-boot-starter-parent":
            levels = [self._interpolate_value("${java.version}")]
        return get_lowest_level(levels)

    @cached_property
    def _external_parent(self) -> Library:
        return create_library(*map(self._interpolate_value, list(self.poms.values())[-1].parent))

    def _index_versions(self, entries: Iterable[_Coordinates]) -> dict[tuple[str, str], str]:
        """Map `(group, artifact)` to the last version in `entries`, which is not interpolated."""
        interpolate = self._interpolate_value
        return {
            (interpolate(group), interpolate(name)) if "$" in group + name else (group, name): value
            for group, name, value in entries
        }

    def _iter_libraries(self, includes_managed: bool) -> Iterator[Library]:
        poms = list(reversed(self.poms.values()))
        declared = self._index_versions(*pom.dependencies for pom in poms)
        managed = self._index_versions(*pom.managed for pom in poms)

        interpolate = cache(self._interpolate_value)

        def resolve_library(key: tuple[str, str], version: str) -> Library:
            return create_library(*key, interpolate(version or managed.get(key, "")))

        yield from starmap(resolve_library, declared.items())
        # A BOM or an external parent gives the version of its family, as `junit-bom` does.
        families = {*accumulate(f"{part}." for part in group.split(".")) for group, _ in declared}
        for key in managed:
            if key[1].endswith(("-bom", "-dependencies")) and f"{key[0]}." in families:
                yield resolve_library(key, "")
        if self._external_parent.artifact and f"{self._external_parent.group}." in families:
            yield self._external_parent
        if includes_managed:
            yield from (resolve_library(key, "") for key in managed if key not in declared)


def _read_defines(files: ProjectFiles, pom_path: str) -> dict[str, str]:
    text = files.read_text(posixpath.join(posixpath.dirname(pom_path), ".mvn/maven.config"))
    return dict(re.findall(_DEFINE, re.sub(r"(?m)(?<!\S)#.*", "", text))) if text else {}


def _read_pom(files: ProjectFiles, path: str) -> _Pom | None:
    """Return None if `path` is missing or invalid. An invalid file adds a note."""
    if not (text := files.read_text(path).strip()):
        return None
    try:
        return _parse_pom(text)
    except (ParseError, ValueError) as error:
        files.notes.append(f"{path} gives no version, as it is not valid XML: {error}.")
        return None


@lru_cache(64)
def _parse_pom(text: str) -> _Pom:
    root = fromstring(text)
    for element in root.iter():
        element.tag, element.text = element.tag.rpartition("}")[2], (element.text or "").strip()
    parent = root.find("parent")
    parent_path = "" if parent is None else parent.findtext("relativePath", "..")
    if parent_path and not parent_path.endswith(".xml"):
        parent_path += "/pom.xml"
    return _Pom(
        _parse_coordinates(root),
        ("", "", "") if parent is None else _parse_coordinates(parent),
        parent_path,
        {each.tag: each.text or "" for each in root.iterfind("properties/*")},
        [
            {each.tag: each.text for each in root.iterfind(f"{query}/*") if each.text}
            for query in _COMPILER_CONFIGURATIONS
        ],
        list(map(_parse_coordinates, root.iterfind("dependencies/dependency"))),
        list(map(_parse_coordinates, root.iterfind("dependencyManagement/*/dependency"))),
    )


def _parse_coordinates(element: Element) -> _Coordinates:
    find_text = element.findtext
    return find_text("groupId", ""), find_text("artifactId", ""), find_text("version", "")
