"""Loads fault corpora: a manifest with `labels/` and `line-labels/` beside it, or a public one."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from satdlint.errors import SatdlintError
from satdlint.training.corpora.public_faults import SETS_BY_CORPUS, load_public_faults
from satdlint.training.corpora.repositories import is_repository_name, open_repository
from satdlint.training.corpora.sheet import has_columns, read_sheet, require_whole_number
from satdlint.training.corpora.versions import LabelledVersion, VersionSource, get_version_sort_key

MANIFEST_COLUMNS = ("project", "version", "repo", "commit")


class _ManifestEntry(NamedTuple):
    """A version parsed from its manifest and label files, before any repository is opened."""

    rows: list[dict[str, str]]
    labels_path: Path
    unresolved_version: LabelledVersion
    """Its `sources` are still empty."""


def is_version_manifest(source: str) -> bool:
    return has_columns(source, MANIFEST_COLUMNS)


def load_versions(
    sources: Sequence[str], repos_directory: Path, preferred_set: str | None = None
) -> list[LabelledVersion]:
    """Return the versions of all `sources`, sorted by project and version, with files resolved.

    If a source has rows in `preferred_set`, only those rows are loaded.
    """
    sources = list(dict.fromkeys(sources))
    entries = [
        entry
        for source in sources
        if source not in SETS_BY_CORPUS
        for entry in _read_manifest(Path(source), preferred_set)
    ]
    versions = [_resolve_sources(entry, repos_directory) for entry in entries]
    for corpus in filter(SETS_BY_CORPUS.__contains__, sources):
        public = load_public_faults(corpus, repos_directory)
        versions += [version for version in public if version.dataset == preferred_set] or public
    for name, count in Counter(version.name for version in versions).items():
        if count > 1:
            raise SatdlintError(f"the corpus has {name} more than once")
    spellings: dict[str, str] = {}
    for project in (version.project for version in versions):
        # Otherwise one spelling would be trained on while the other is held out.
        if (first := spellings.setdefault(project.casefold(), project)) != project:
            raise SatdlintError(f"the corpus spells one project as {first} and as {project}")
    return sorted(versions, key=get_version_sort_key)


def _read_manifest(manifest: Path, preferred_set: str | None) -> list[_ManifestEntry]:
    rows = [
        _validate_row(row, f"{manifest}:{line}")
        for line, row in read_sheet(manifest, MANIFEST_COLUMNS)
    ]
    if not rows:
        raise SatdlintError(f"{manifest} has a header but no versions")
    by_version = defaultdict(list)
    for row in [row for row in rows if row["set"] == preferred_set] or rows:
        by_version[row["project"], row["version"]].append(row)
    entries = []
    for (project, version), version_rows in by_version.items():
        labels_path = manifest.parent / "labels" / f"{project}-{version}.csv"
        line_labels_path = manifest.parent / "line-labels" / labels_path.name
        bug_counts = _read_labels(labels_path)
        lines = _read_line_labels(line_labels_path) if line_labels_path.exists() else None
        unresolved_version = LabelledVersion(
            project, version, version_rows[0]["set"], (), bug_counts, lines
        )
        entries.append(_ManifestEntry(version_rows, labels_path, unresolved_version))
    return entries


def _validate_row(raw_row: dict[str, str], location: str) -> dict[str, str]:
    columns = (*MANIFEST_COLUMNS, "set", "archive", "prefix")
    row = {column: raw_row.get(column, "") for column in columns}
    for column in MANIFEST_COLUMNS:
        if not row[column]:
            raise SatdlintError(f"{location}: {column} is empty")
    for column in ("project", "version"):
        if re.search(r"[/\\:]", row[column]) or not row[column].isprintable():
            raise SatdlintError(f"{location}: {column} {row[column]!r} is not valid in a file name")
    if not is_repository_name(row["repo"]):
        raise SatdlintError(f"{location}: repo {row['repo']!r} is not of the form owner/name")
    return row


def _read_labels(labels_path: Path) -> dict[str, int]:
    bug_counts: dict[str, int] = {}
    for line, row in read_sheet(labels_path, ("path", "bugs")):
        location, path = f"{labels_path}:{line}", _normalize_path(row["path"])
        if not path:
            raise SatdlintError(f"{location}: path is empty")
        if path in bug_counts:
            raise SatdlintError(f"{location}: {path} is labelled twice")
        bug_counts[path] = require_whole_number(row, "bugs", location)
    if not bug_counts:
        raise SatdlintError(f"{labels_path} has a header but no files")
    return bug_counts


def _read_line_labels(labels_path: Path) -> dict[str, tuple[int, ...]]:
    lines = defaultdict(set)
    for line, row in read_sheet(labels_path, ("path", "line")):
        lines[_normalize_path(row["path"])].add(
            require_whole_number(row, "line", f"{labels_path}:{line}")
        )
    return {path: tuple(sorted(numbers)) for path, numbers in lines.items()}


def _normalize_path(raw_path: str) -> str:
    return raw_path.replace("\\", "/").removeprefix("./")


def _resolve_sources(entry: _ManifestEntry, repos_directory: Path) -> LabelledVersion:
    """Assign each labelled file to the first of `entry.rows` whose source contains it."""
    missing_paths = dict.fromkeys(entry.unresolved_version.bug_counts)
    sources = []
    for row in entry.rows:
        repository = open_repository(repos_directory, row["repo"], [row["commit"]])
        commit, archive, prefix = (
            repository.resolve_commit(row["commit"]),
            row["archive"],
            row["prefix"],
        )
        requested_paths = {
            path.removeprefix(prefix) for path in missing_paths if path.startswith(prefix)
        }
        found_paths = repository.list_paths(commit, archive, requested_paths.__contains__)
        paths = tuple(sorted(prefix + path for path in found_paths))
        for path in paths:
            del missing_paths[path]
        sources.append(VersionSource(repository, commit, archive, prefix, paths))
    if missing_paths:
        others = f", nor are {len(missing_paths) - 1} more" if len(missing_paths) > 1 else ""
        raise SatdlintError(
            f"{entry.labels_path}: {next(iter(missing_paths))} is not in the source of "
            f"{entry.unresolved_version.name}{others}; "
            "check the manifest's commit, archive and prefix"
        )
    return entry.unresolved_version._replace(sources=tuple(sources))
