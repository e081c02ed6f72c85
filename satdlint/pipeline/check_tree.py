"""Checks whole files as they are on disk."""

# `NamedTuple` would evaluate the annotations.
from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
lazy from typing import Any

from satdlint.detection.code import get_code_debts
from satdlint.detection.comment_cache import CommentCache, CommentCacheEntries
from satdlint.errors import SatdlintError
from satdlint.findings import (
    FAULT_PRONE,
    CheckResult,
    Condition,
    Debt,
    ExcerptLine,
    FileError,
    SkippedFile,
)
from satdlint.git.files import find_repository, is_ignored, list_unignored_files
from satdlint.pipeline.analyze import Analyzer, FileAnalysis
from satdlint.pipeline.cache import Cache, compute_blob_id, iter_stat_signatures
from satdlint.pipeline.executor import MIN_PARALLEL_FILES, catch_file_error, map_batches
from satdlint.pipeline.project import SKIP_REASON_GENERATED, Project
from satdlint.pipeline.resolve import resolve_conditions
from satdlint.pipeline.sources import read_source_file
from satdlint.records import NamedTuple
from satdlint.syntax import is_source_file
from satdlint.syntax.base import Comment
from satdlint.syntax.document import Document, UnreadableFileError
lazy from satdlint.pipeline.assess_risk import TreeRisk
lazy from satdlint.risk.model import TextMetrics

_GROUP_CHARACTERS = 5_000_000
"""How much source is prefiltered together, so that each stage's tables stay in the CPU cache."""
SKIP_REASON_NOT_SOURCE = "not a source file"


class TreeResult(NamedTuple):
    result: CheckResult
    """Every finding, before any policy."""
    risk: TreeRisk | None = None


class _DecodedFile(NamedTuple):
    document: Document
    analysis: FileAnalysis
    """Without the debts, which are found for a group of files."""
    cached_comments: CommentCacheEntries | None
    """None in a run without a cache."""


def check_tree(project: Project, arguments: Sequence[str]) -> TreeResult:
    """Check the files and directories that `arguments` name."""
    paths, skip_reasons, errors = list_source_files(project, arguments)
    analyses = {}
    for path, analysis in _analyze_paths(project, paths).items():
        if isinstance(analysis, SkippedFile):
            skip_reasons[path] = analysis.message
        elif isinstance(analysis, FileError):
            errors += [] if is_deleted(project, path) else [analysis]
        elif analysis.is_generated:
            skip_reasons[path] = SKIP_REASON_GENERATED
        else:
            analyses[path] = analysis
    models = project.models
    debts = [*analysis.debts for analysis in analyses.values()]
    result = CheckResult(
        project.root, debts, dict.fromkeys(analyses), [*models.errors, *errors], skip_reasons
    )
    result = resolve_conditions(result, project)
    if not (any(analysis.metrics for analysis in analyses.values()) and models.risk_model):
        return TreeResult(result)
    risk = TreeRisk(project, models.risk_model, analyses)
    return TreeResult(risk.add_to_result(result), risk)


def _analyze_paths(project: Project, paths: list[str]) -> dict[str, FileAnalysis | FileError]:
    analyze_batch = partial(_analyze_batch, project)
    if len(paths) < MIN_PARALLEL_FILES:
        results = map_batches(analyze_batch, [(path, None) for path in paths])
        return dict(zip(paths, results, strict=True))
    cache, no_cache = _open_cache(project, paths), project.settings.no_cache
    # Taken before any file is read, so that the next run detects an edit made during this one.
    signatures = {} if no_cache else dict(iter_stat_signatures(project.root, paths))
    rows, stale = {}, {}
    for path in paths:
        signature, row = cache.entries.get(path, (None, None))
        cached = FileAnalysis(*row or ())
        if row and (signature == signatures.get(path, "") or _has_blob_id(project, path, cached)):
            rows[path] = row
        else:
            stale[path] = None if no_cache else cached.comment_cache_entries or {}
    if len(stale) >= MIN_PARALLEL_FILES and project.models.detector:
        project.models.detector.candidate_filter.enable_batch_mode()
    fresh = dict(zip(stale, map_batches(analyze_batch, list(stale.items())), strict=True))
    rows |= {path: row for path, row in fresh.items() if isinstance(row, FileAnalysis)}
    cache.save_entries({path: [signatures.get(path), row] for path, row in rows.items()})
    return {path: fresh.get(path) or _deserialize_analysis(rows[path]) for path in paths}


def _open_cache(project: Project, paths: list[str]) -> Cache:
    """Also loads the models, so that forked workers inherit them and an error is reported once."""
    settings, model_keys = project.settings, project.load_models(paths)
    overrides = {
        path.rpartition("/")[0]: sorted(values.items())
        for path in paths
        if (values := project.overrides.get_scope(path).values)
    }
    inputs = (
        model_keys,
        settings.tags,
        settings.min_confidence,
        settings.ticket_pattern,
        settings.encoding,
        FAULT_PRONE in settings.ignore,
        overrides,
        project.analyzer.read_project_licence(),
        sorted(project.attributes.read_batch(paths).items()),
    )
    return Cache(project, "debt" if model_keys[1] is None else "files", inputs)


def _has_blob_id(project: Project, path: str, cached: FileAnalysis) -> bool:
    """A checkout changes a file's stat signature, and usually not its content."""
    try:
        return compute_blob_id(read_source_file(project.root, path)) == cached.blob_id
    except UnreadableFileError:
        return False


def _deserialize_analysis(row: list[Any]) -> FileAnalysis:
    blob_id, is_generated, is_suppressed, debts, metrics, *other_fields = row
    debts = [
        debt._replace(
            condition=debt.condition and Condition._make(debt.condition),
            excerpt=list(map(ExcerptLine._make, debt.excerpt)),
        )
        for debt in map(Debt._make, debts)
    ]
    metrics = metrics and TextMetrics._make(metrics)
    return FileAnalysis(blob_id, is_generated, is_suppressed, debts, metrics, *other_fields)


def _analyze_batch(
    project: Project, files: Sequence[tuple[str, CommentCacheEntries | None]]
) -> Iterator[FileAnalysis | FileError]:
    group, size = [], 0
    for path, cached_comments in files:
        file = catch_file_error(path, partial(_decode_file, project, path, cached_comments))
        group.append(file)
        size += len(file.document.text) if isinstance(file, _DecodedFile) else 0
        if size >= _GROUP_CHARACTERS or path == files[-1][0]:
            yield from _analyze_group(project.analyzer, group)
            group, size = [], 0


def _decode_file(
    project: Project, path: str, cached_comments: CommentCacheEntries | None
) -> _DecodedFile:
    data, analyzer = project.read_content(path), project.analyzer
    needs_blob_id = analyzer.is_risk_enabled(path) or cached_comments is not None
    document = analyzer.decode_document(path, data)
    analysis = FileAnalysis(compute_blob_id(data) if needs_blob_id else "", document.is_generated)
    if not document.is_generated:
        # These are computed while the text is still in the CPU cache.
        get_code_debts(document)
        metrics = analyzer.compute_metrics(document)
        analysis = analysis._replace(
            is_suppressed=document.suppressions.suppresses_file,
            metrics=metrics,
            type_declaration=document.type_declaration if metrics else (),
        )
    return _DecodedFile(document, analysis, cached_comments)


def _analyze_group(
    analyzer: Analyzer, group: Sequence[_DecodedFile | FileError]
) -> Iterator[FileAnalysis | FileError]:
    documents = [file.document for file in group if isinstance(file, _DecodedFile)]
    checked = [document for document in documents if not document.is_generated]
    selection = catch_file_error("", partial(analyzer.select_candidate_comments, checked))
    # After a failure, all comments are classified, and each affected file reports its own error.
    candidates = {} if isinstance(selection, FileError) else selection
    for file in group:
        if isinstance(file, FileError):
            yield file
        else:
            analyze = partial(_analyze_file, analyzer, file, candidates.get(file.document))
            yield catch_file_error(file.document.path, analyze)


def _analyze_file(
    analyzer: Analyzer, file: _DecodedFile, candidates: Sequence[Comment] | None
) -> FileAnalysis:
    document, analysis, cached_comments = file
    if document.is_generated:
        return analysis
    cache = None if cached_comments is None else CommentCache(cached_comments)
    debts = analyzer.find_debts(document, candidates, cache)
    return analysis._replace(debts=debts, comment_cache_entries=cache.entries if cache else None)


class FileListing(NamedTuple):
    paths: list[str]
    """Includes tracked files that were deleted. Test a read error with `is_deleted`."""
    skipped: dict[str, str]
    errors: list[FileError]


def list_source_files(project: Project, arguments: Sequence[str]) -> FileListing:
    listing = FileListing([], {}, [])
    for argument in arguments:
        path = project.get_relative_path(argument)
        if not (os.path.lexists(argument) or path in project.unsaved_contents):
            listing.errors.append(FileError(path, "no such file or directory"))
        elif os.path.isdir(argument):
            _add_directory(project, path, listing)
        elif is_source_file(path):
            listing.paths.append(path)
        else:
            listing.skipped[path] = SKIP_REASON_NOT_SOURCE
    paths = set(listing.paths)
    excluded = project.find_excluded_paths(paths)
    skipped = {path: reason for path, reason in excluded.items() if not is_deleted(project, path)}
    return FileListing(sorted(paths - excluded.keys()), listing.skipped | skipped, listing.errors)


def _add_directory(project: Project, directory: str, listing: FileListing) -> None:
    if project.repo is not None:
        files, nested = list_unignored_files(project.repo, directory)
        listing.paths.extend(files)
        listing.skipped.update(dict.fromkeys(nested, "nested repository"))
        # An ignored directory is checked if an argument names it.
        if files or not is_ignored(project.repo, directory):
            return
    _walk_directory(project.root, "" if directory == "." else f"{directory}/", listing)


def _walk_directory(root: str, start_prefix: str, listing: FileListing) -> None:
    pending = [start_prefix]
    while pending:
        prefix = pending.pop()
        directory = os.path.join(root, prefix)
        try:
            with os.scandir(directory) as scan:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
        except OSError as error:
            listing.errors.append(FileError(prefix or ".", str(error.strerror).lower()))
            continue
        if entries.pop(".git", None) is not None:
            with suppress(SatdlintError):
                if repo := find_repository(directory):
                    files = list_unignored_files(repo, ".").files
                    listing.paths.extend(prefix + path for path in files)
                    continue
        for name, is_directory in entries.items():
            if is_directory:
                pending.append(f"{prefix}{name}/")
            elif is_source_file(name):
                listing.paths.append(prefix + name)


def is_deleted(project: Project, path: str) -> bool:
    try:
        os.lstat(os.path.join(project.root, path))
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError | NotADirectoryError)
        return is_missing and path not in project.unsaved_contents
    return False
