"""Finds the debt whose version condition a change meets, also in files that it does not touch."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress

from satdlint.conditions import is_build_file
from satdlint.conditions.builds import Module, ProjectFiles
from satdlint.conditions.builds.changes import (
    VersionChange,
    iter_module_changes,
    iter_release_changes,
    may_wait_for,
)
from satdlint.conditions.versions import VersionResolver
from satdlint.errors import SatdlintError
from satdlint.findings import Debt
from satdlint.git.changes import WORKTREE, Comparison
from satdlint.git.repository import GitError, Repository, encode_lines
from satdlint.pipeline.project import Project
from satdlint.pipeline.resolve import create_version_resolver, open_target_files
from satdlint.syntax import is_source_file
lazy from satdlint.detection.code import get_code_debts


def find_come_due_debts(
    project: Project, comparison: Comparison, build_paths: Collection[str]
) -> list[Debt]:
    """Return the debts whose condition is met in the target of `comparison` and in no base.

    `build_paths` are the build files that the change edits.
    """
    repo = project.require_repository("this check")
    with ExitStack() as stack:
        sides = [comparison, *(Comparison((), base) for base in comparison.bases)]
        files = [stack.enter_context(open_target_files(project, side)) for side in sides]
        read_new, read_old = files[0].read_bytes, files[1].read_bytes
        files[1] = ProjectFiles(
            lambda p: read_new(p) if is_build_file(p) and p not in build_paths else read_old(p)
        )
        new, *old = (create_version_resolver(project, each) for each in files)
        scopes = {_get_affected_directory(files[0], path) for path in build_paths}
        changes = {
            (scope, change)
            for script in _list_build_scripts(repo, comparison.target, scopes)
            for path, scope in _iter_search_scopes(files[0], script)
            for change in _iter_version_changes(old[0], new, path)
            if scope != script or may_wait_for([change], files[0].read_text(script))
        }
        if not changes:
            return []
        directories, versions = map(set, zip(*changes, strict=True))
        paths = _search_files(repo, comparison.target, versions, directories)
        debts = list(_iter_conditional_debts(project, comparison.target, paths, versions))
        for resolver in old:
            # A module that the change adds or moves has no earlier version to raise.
            debts = [
                debt
                for debt, earlier in zip(debts, resolver.resolve_debts(debts), strict=True)
                if not earlier.is_come_due
                and _get_directory(resolver, debt.path) == _get_directory(new, debt.path)
            ]
        return [debt for debt in new.resolve_debts(debts) if debt.is_come_due]


def _get_directory(resolver: VersionResolver, path: str) -> str | None:
    module = resolver.find_module(path)
    return posixpath.dirname(module.path) if module else None


def _get_affected_directory(files: ProjectFiles, path: str) -> str:
    """Return the directory whose modules `path` can configure; the root for a shared file."""
    directory, name = posixpath.split(path)
    is_parent_pom = name == "pom.xml" and re.search(r"<packaging>\s*pom", files.read_text(path))
    is_local = name in ("pom.xml", "build.gradle", "build.gradle.kts", "gradle.properties")
    return directory if is_local and not is_parent_pom else ""


def _build_pathspecs(directories: Collection[str]) -> list[str]:
    """Return none, which means the whole tree, if they would not fit in a command line."""
    is_whole_tree = "" in directories or sum(map(len, directories)) > 4000
    return [] if is_whole_tree else [f":(literal){directory}" for directory in directories]


def _list_build_scripts(
    repo: Repository, target: str | None, directories: Collection[str]
) -> list[str]:
    """Return a path in each module under `directories`, and in each of `directories`."""
    commands = {None: ("ls-files",), WORKTREE: ("ls-files", "-co", "--exclude-standard")}
    command = commands.get(target, ("ls-tree", "-r", "--name-only", f"{target}"))
    output = repo.run_git(*command, "-z", "--", *_build_pathspecs(directories))
    names = ("/pom.xml", ".gradle", ".gradle.kts")
    scripts = [path for path in os.fsdecode(output).split("\0") if f"/{path}".endswith(names)]
    # A module without a script has a source directory, and an ancestor's script configures it.
    parents = set(re.findall(r"(?:^|\0)([^\0]+?)/src/[^\0]*+", os.fsdecode(output)))
    parents = (parents | set(directories)) - set(map(posixpath.dirname, scripts))
    return [*scripts, *(posixpath.join(directory, "src") for directory in parents)]


def _iter_search_scopes(files: ProjectFiles, script: str) -> Iterator[tuple[str, str]]:
    """Yield a path whose versions to compare, and the directory or file in which they apply."""
    directory, name = posixpath.split(script)
    yield posixpath.join(directory, "src") if name == "pom.xml" else script, directory
    # Only the POM's own comments can wait for a managed dependency that the module does not use.
    if name == "pom.xml" and "<!--" in files.read_text(script):
        yield script, script


def _iter_version_changes(
    old: VersionResolver, new: VersionResolver, path: str
) -> Iterator[VersionChange]:
    yield from iter_module_changes(*(each.find_module(path) or Module("") for each in (old, new)))
    # Both sides share the tags, which are slow to read.
    directory = posixpath.dirname(path)
    if len({each.project_versions.get_declared_version(directory) for each in (old, new)}) > 1:
        yield from iter_release_changes(old.get_release(path), new.get_release(path))


def _search_files(
    repo: Repository, target: str | None, changes: set[VersionChange], directories: Collection[str]
) -> list[str]:
    """Return the source files under `directories` that have the keyword of one of `changes`."""
    keywords = encode_lines({change.keyword for change in changes})
    options = ("-l", "-z", "-i", "-F", "-a", "--no-color", "--no-recurse-submodules", "-f", "-")
    source = "--untracked" if target == WORKTREE else target or "--cached"
    arguments = (*options, source, "--", *_build_pathspecs(directories))
    try:
        output = repo.run_git("grep", *arguments, stdin=keywords)
    except GitError:  # No file matches.
        return []
    paths = (name.removeprefix(f"{target}:") for name in os.fsdecode(output).split("\0"))
    return [path for path in paths if is_source_file(path) and "\n" not in path]


def _iter_conditional_debts(
    project: Project, target: str | None, paths: Sequence[str], changes: set[VersionChange]
) -> Iterator[Debt]:
    """Yield the enabled debts with a condition, from the comments that may match `changes`."""
    excluded = project.find_excluded_paths(paths)
    paths = [path for path in paths if path not in excluded]
    blobs = project.read_blobs([f"{target or ':0'}:{path}" for path in paths])
    for path, data in zip(paths, blobs, strict=True):
        if not may_wait_for(changes, (data or b"").decode("latin-1")):
            continue
        with suppress(SatdlintError):  # A check of whole files reports an unreadable one.
            document = project.decode_blob(path, data)
            if document.is_generated:
                continue
            comments = [each for each in document.comments if may_wait_for(changes, each.text)]
            reasons = (debt.reason for debt in get_code_debts(document))
            if not (comments or any(may_wait_for(changes, reason) for reason in reasons)):
                continue
            ignored_rules = project.get_settings(path).ignore
            for debt in project.analyzer.find_debts(document, comments):
                if debt.condition and not debt.is_suppressed and debt.rule not in ignored_rules:
                    yield debt
