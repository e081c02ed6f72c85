"""Resolves version conditions against the build files of each debt's own module."""

import posixpath
import re
from collections.abc import Callable, Sequence

lazy from univers.maven import Version as MavenVersion

from satdlint.conditions.builds import Library, Module, ProjectFiles
from satdlint.conditions.builds.gradle import find_script, read_gradle_module
from satdlint.conditions.builds.maven import MavenProject
from satdlint.conditions.milestones import is_milestone_reached
from satdlint.conditions.project_versions import ProjectVersions
from satdlint.findings import JAVA_SUBJECT, MIN_SDK_SUBJECT, Condition, Debt
from satdlint.git.repository import Repository

_MAIN_ARTIFACT_SUFFIX = r"-(?:core|api|bom|all|clients?|common|library|stdlib|jupiter(?:-api)?)"


class VersionResolver:
    """`get_release_setting` returns the `release` setting of a path, which overrides the build."""

    def __init__(
        self,
        files: ProjectFiles,
        repo: Repository | None,
        get_release_setting: Callable[[str], str | None],
    ) -> None:
        self._files = files
        self.project_versions = ProjectVersions(files, None, repo)
        self._get_release_setting = get_release_setting
        self._modules: dict[tuple[str, str], Module | None] = {}

    def resolve_debts(self, debts: Sequence[Debt]) -> list[Debt]:
        return list(map(self._resolve_debt, debts))

    def _resolve_debt(self, debt: Debt) -> Debt:
        condition = debt.condition
        if condition is None or condition.kind != "version":
            return debt
        if condition.subject is None:
            condition = _resolve_project_version(condition, self.get_release(debt.path))
        else:
            condition = _resolve_module_version(condition, self.find_module(debt.path))
        return debt._replace(condition=condition)

    def get_release(self, path: str) -> str | None:
        """Return the project's own version for the file `path`."""
        directory = posixpath.dirname(path)
        return self._get_release_setting(path) or self.project_versions.get_version(directory)

    def find_module(self, path: str) -> Module | None:
        """Return the nearest module that contains the file `path`."""
        directory, name = posixpath.split(path)
        tool = "maven" if name == "pom.xml" else "gradle" if ".gradle" in name else ""
        while True:
            if (directory, tool) not in self._modules:
                self._modules[directory, tool] = self._read_module(directory, tool)
            if self._modules[directory, tool] or not directory:
                return self._modules[directory, tool]
            directory = posixpath.dirname(directory)

    def _read_module(self, directory: str, tool: str) -> Module | None:
        """`tool` is `maven` or `gradle` for a comment in a build file, and otherwise empty."""
        pom_path = posixpath.join(directory, "pom.xml")
        if tool != "gradle" and self._files.has_file(pom_path):
            project = MavenProject(self._files, pom_path)
            return project.read_module(tool == "maven") if project.poms else Module(pom_path)
        if find_script(self._files, directory) or self._is_included_project(directory):
            return read_gradle_module(self._files, directory)
        return None

    def _is_included_project(self, directory: str) -> bool:
        """Return whether the root's Gradle settings include `directory`, which has no script."""
        settings = find_script(self._files, "", "settings")
        name = re.escape(directory.replace("/", ":"))
        text = self._files.read_text(settings) if settings and directory else ""
        return bool(text and re.search(f"""["']:?{name}["']""", text))


def _resolve_project_version(condition: Condition, release: str | None) -> Condition:
    """Compare `condition` with `release`. A snapshot of the required version has reached it."""
    if release is None:
        return condition._replace(evidence="the project's version is unknown; set `release`")
    is_met = is_milestone_reached(condition.required, release)
    if condition.operator == ">":
        is_met = not is_milestone_reached(release, condition.required)
    return _set_status(condition, release, is_met, f"the project is at version {release}")


def _resolve_module_version(condition: Condition, module: Module | None) -> Condition:
    """Compare `condition` with the Java level, the `minSdk` or a library of `module`."""
    subject = condition.subject or ""
    if module is None:
        return condition._replace(evidence="no Maven or Gradle build contains this file")
    if subject == JAVA_SUBJECT:
        actual, evidence = module.java_level, f"builds for Java {module.java_level}"
        reason = "has no constant `release`, source or target level for Java"
    elif subject == MIN_SDK_SUBJECT:
        actual, evidence = module.min_sdk, f"has minSdk {module.min_sdk}"
        reason = "has no constant minSdk"
    elif libraries := _select_libraries(subject.lower(), module.libraries):
        library = _select_oldest_library(libraries)
        actual, evidence = library.version, f"depends on {library.artifact} {library.version}"
        reason = f"does not determine a single version of {subject}"
    else:
        actual, evidence, reason = None, "", f"declares no library named {subject}"
    if actual is None:
        return condition._replace(evidence=f"{module.path} {reason}")
    current, required = map(MavenVersion, (actual, condition.required.removesuffix(".x")))
    is_met = current >= required
    if condition.operator == ">":
        # `33.0-jre` sorts after `33.0`, but is the same release.
        is_met = is_met and not is_milestone_reached(actual, condition.required)
    return _set_status(condition, actual, is_met, f"{module.path} {evidence}")


def _set_status(condition: Condition, actual: str, is_met: bool, evidence: str) -> Condition:
    return condition._replace(actual=actual, status="met" if is_met else "unmet", evidence=evidence)


def _select_libraries(name: str, libraries: Sequence[Library]) -> list[Library]:
    """Return the libraries that `name` denotes: coordinates, an artifact, or a family of them."""
    group, _, artifact = name.rpartition(":")
    pattern = re.escape(artifact) + r"(?:_[23][.0-9]*)?"  # Scala's artifacts: kafka_2.13
    exact = [
        library
        for library in libraries
        if re.fullmatch(pattern, library.artifact.lower()) and group in ("", library.group.lower())
    ]
    if exact or group:
        return exact

    def is_member(library: Library) -> bool:
        # A third party's `kafka-junit` has its own versions, and so has Spring Boot.
        segments = library.group.lower().split(".")
        is_own_group = name in segments or segments[-1] == f"{name}framework" or "-" in name
        return is_own_group and library.artifact.lower().startswith(f"{name}-")

    family = [library for library in libraries if is_member(library) and library.version]
    main_pattern = re.escape(name) + _MAIN_ARTIFACT_SUFFIX
    main = [library for library in family if re.fullmatch(main_pattern, library.artifact)]
    return main or family or list(filter(is_member, libraries))


def _select_oldest_library(libraries: Sequence[Library]) -> Library:
    """The result has no version if one is unknown, or if the major versions differ."""
    majors = {library.version and library.version.partition(".")[0] for library in libraries}
    if None in majors or len(majors) > 1:
        return libraries[0]._replace(version=None)
    return min(libraries, key=lambda library: MavenVersion(library.version))
