"""Reads a project's version from its Maven or Gradle files, or else from its tags."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property

from satdlint.conditions.builds import ProjectFiles
from satdlint.conditions.builds.gradle import read_gradle_properties
from satdlint.conditions.builds.maven import MavenProject
from satdlint.findings import parse_version
from satdlint.git.repository import Repository

_VERSION_KEYS = ("version", "VERSION_NAME", "projectVersion", "VERSION", "versionName")
# Inside any other block, `version` is mostly that of a plugin or a tool.
_SCRIPT_VERSION = r"""(?mx)
    ^(?: (?:all|sub)projects \s*+ \{ (?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}){0,4000}? (?<![^\s{;]) )?
    version [ \t=]++ ["']([^"'\n]++)["']
"""
_PLACEHOLDER = r"9{3,}\b|0(?:\.0)*+(?![.\d])"  # 999-SNAPSHOT, 0-SNAPSHOT, 0.0.0
# Any other prefix may name a component with its own versions, and four digits are a date.
_RELEASE_TAG = r"(?m)^(?:rel(?:ease)?s?[-/])?v?(\d{1,3}(?:\.\d{1,9}){1,3})(?:\.Final|\.RELEASE)?$"
_MAX_PROPERTY_DEPTH = 6
_MAX_VERSION_LENGTH = 100


class ProjectVersions:
    def __init__(
        self, files: ProjectFiles, release: str | None, repo: Repository | None = None
    ) -> None:
        """`release` is the setting of that name, which overrides the files and the tags."""
        self._files = files
        self._release = release
        self._repo = repo
        self._versions: dict[str, str | None] = {}

    def get_version(self, directory: str = "") -> str | None:
        """Return `release`, the version in the nearest build file, or the latest tag."""
        return self._release or self.get_declared_version(directory) or self._tagged_release

    def get_declared_version(self, directory: str) -> str | None:
        """Return the version in the nearest build file."""
        if directory not in self._versions:
            version = self._read_maven_version(directory) or self._read_gradle_version(directory)
            if version is None and directory:
                version = self.get_declared_version(posixpath.dirname(directory))
            self._versions[directory] = version
        return self._versions[directory]

    @cached_property
    def _tagged_release(self) -> str | None:
        """The highest version among the release tags that are reachable from HEAD."""
        if not (self._repo and self._repo.resolve_commit("HEAD")):
            return None
        tags = self._repo.run_git("tag", "--no-column", "--merged", "HEAD").decode(errors="replace")
        versions: list[str] = re.findall(_RELEASE_TAG, tags)
        return max(versions, key=lambda version: parse_version(version) or (), default=None)

    def _read_maven_version(self, directory: str) -> str | None:
        project = MavenProject(self._files, posixpath.join(directory, "pom.xml"))
        return (
            _interpolate_version("${project.version}", project.properties) if project.poms else None
        )

    def _read_gradle_version(self, directory: str) -> str | None:
        properties = read_gradle_properties(self._files, directory)
        candidates: list[str] = []
        for script in ("build.gradle.kts", "build.gradle"):
            candidates += re.findall(
                _SCRIPT_VERSION, self._files.read_text(posixpath.join(directory, script))
            )
        # The build script runs after gradle.properties is loaded, so its version overrides.
        candidates += [properties.get(key, "") for key in _VERSION_KEYS]
        return next(
            filter(None, (_interpolate_version(version, properties) for version in candidates)),
            None,
        )


def _interpolate_version(version: str, properties: Mapping[str, str]) -> str | None:
    """Substitute `properties` in `version`. Return None if the result is not a version."""
    for _ in range(_MAX_PROPERTY_DEPTH):
        version = re.sub(
            r"\$\{([\w.-]+)\}|\$(\w+)", lambda name: properties.get(name[1] or name[2], ""), version
        )
        version = version.strip()[:_MAX_VERSION_LENGTH]
    is_incomplete = re.match(r"[\d.]*\.(?!\w)", version)  # 3..0, from an undefined property
    is_valid = parse_version(version) and not (is_incomplete or re.match(_PLACEHOLDER, version))
    return version if is_valid else None
