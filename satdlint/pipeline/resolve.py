"""Resolves the conditions of debts. It runs after the cache, since they depend on other files."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from satdlint.findings import CheckResult, Condition, Debt, format_count
from satdlint.git.changes import WORKTREE, Comparison
from satdlint.pipeline.project import Project
from satdlint.syntax.document import MAX_FILE_BYTES, check_file_size
lazy from satdlint.conditions.builds import ProjectFiles
lazy from satdlint.conditions.repository_facts import resolve_doubtful_references
lazy from satdlint.conditions.resolvers import Resolver
lazy from satdlint.conditions.versions import VersionResolver
lazy from satdlint.pipeline.cache import Cache


def resolve_conditions(
    result: CheckResult, project: Project, comparison: Comparison | None = None
) -> CheckResult:
    """Pass the debts of `result` through each resolver, in order.

    Build files come from the target of `comparison`, or from disk if it is None.
    """
    return _resolve_tickets(_resolve_from_repository(result, project, comparison), project)


def _resolve_from_repository(
    result: CheckResult, project: Project, comparison: Comparison | None
) -> CheckResult:
    debts = result.debts
    if not any(debt.condition or debt.ticket_candidates for debt in debts):
        return result
    with open_target_files(project, comparison) as files:
        resolvers: list[Resolver] = [
            *([partial(resolve_doubtful_references, project.repo)] if project.repo else []),
            create_version_resolver(project, files).resolve_debts,
        ]
        for resolve_batch in resolvers:
            debts = resolve_batch(debts)
    notes = [*result.notes, *files.notes, *_describe_unknown_conditions(debts)]
    return result._replace(debts=debts, notes=notes)


def _resolve_tickets(result: CheckResult, project: Project) -> CheckResult:
    resolver = project.ticket_resolver
    if resolver is None or not any(debt.ticket for debt in result.debts):
        return result
    # An answer depends on the tracker's URL and on the token.
    cache = Cache(project, "tickets", resolver.trackers)
    entries = dict(cache.entries)
    debts, notes = resolver.resolve_debts(result.debts, entries)
    cache.save_entries(entries)
    return result._replace(debts=debts, notes=[*result.notes, *notes])


def create_version_resolver(project: Project, files: ProjectFiles) -> VersionResolver:
    return VersionResolver(files, project.repo, lambda path: project.get_settings(path).release)


def create_disk_files(project: Project) -> ProjectFiles:
    def read_bytes(path: str) -> bytes | None:
        exists = path in project.unsaved_contents or os.path.lexists(f"{project.root}/{path}")
        return project.read_content(path) if exists else None

    return ProjectFiles(read_bytes)


@contextmanager
def open_target_files(project: Project, comparison: Comparison | None) -> Iterator[ProjectFiles]:
    """Yield the files of the commit or the index that `comparison` checks, or those on disk."""
    if comparison is None or comparison.target == WORKTREE:
        yield create_disk_files(project)
        return
    names: list[str] = []
    # One git process serves all requests, and starts only on the first.
    blobs = project.require_repository("this check").read_blobs(
        iter(names.pop, None), MAX_FILE_BYTES + 1
    )

    def read_bytes(path: str) -> bytes | None:
        names.append(f"{comparison.target or ':0'}:{posixpath.normpath(path)}")
        data = next(blobs)
        check_file_size(len(data or b""))
        return data

    with closing(blobs):
        yield ProjectFiles(read_bytes)


def _describe_unknown_conditions(debts: Sequence[Debt]) -> Iterator[str]:
    """Yield a note for each explicit version condition that the build does not resolve."""
    locations: dict[Condition, list[str]] = defaultdict(list)
    for debt in debts:
        condition = debt.condition
        is_explicit = condition and condition.kind == "version" and condition.is_binding
        if condition and is_explicit and condition.status == "unknown" and not debt.is_suppressed:
            locations[condition].append(f"{debt.path}:{debt.line}")
    for condition, (first, *others) in locations.items():
        more = f" and {format_count(len(others), 'other line')}" if others else ""
        expression = f"{condition.subject or ''}{condition.operator}{condition.required}"
        yield f"{first}{more}: cannot check `{expression}`: {condition.evidence}"
