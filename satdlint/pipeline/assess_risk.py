"""Supplies the risk ranker with a project's files, and caches its sample and ranks."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial

from satdlint.findings import CheckResult, RiskWarning
from satdlint.git.history import History
from satdlint.pipeline.analyze import FileAnalysis
from satdlint.pipeline.cache import Cache
from satdlint.pipeline.executor import MIN_PARALLEL_FILES
from satdlint.pipeline.history import load_project_history
from satdlint.pipeline.project import Project
from satdlint.risk.model import RiskModel, TextMetrics
from satdlint.risk.ranker import RiskRanker
from satdlint.risk.warnings import (
    MAX_REPORTED_FIXES,
    build_risk_warning,
    is_above_risk_threshold,
    select_warned_paths,
)
from satdlint.syntax.document import UnreadableFileError


def create_ranker(
    project: Project,
    model: RiskModel,
    commit: str | None,
    metrics_by_path: Mapping[str, TextMetrics],
    metrics_by_blob: Mapping[str, TextMetrics] = {},
    history: History | None = None,
) -> RiskRanker:
    """Return a ranker for `commit`. Both mappings hold the metrics that this run has computed.

    `history` is that of `commit`, if it is already loaded.
    """
    # An invalid settings file above a sampled file must not fail a check of other files.
    project = project._replace(overrides=project.overrides.copy_lenient())
    measure_sample = partial(_measure_sample, project, model, metrics_by_blob)
    if history is None and model.uses_history:
        history = load_project_history(project, commit)
    return RiskRanker(
        model, project.settings, project.repo, commit, history, metrics_by_path, measure_sample
    )


def _measure_sample(
    project: Project,
    model: RiskModel,
    metrics_by_blob: Mapping[str, TextMetrics],
    blob_ids: Mapping[str, str],
) -> dict[str, TextMetrics]:
    """Return the metrics of each path in `blob_ids` that is neither excluded nor unreadable."""
    excluded = project.find_excluded_paths(blob_ids)
    blob_ids = {path: blob for path, blob in blob_ids.items() if path not in excluded}
    encodings = sorted((path, project.get_settings(path).encoding) for path in blob_ids)
    inputs = (
        project.models.get_risk_cache_key(),
        [(path, encoding) for path, encoding in encodings if encoding],
        sorted(project.attributes.read_batch(blob_ids).items()),
    )
    sample_cache = Cache(project, "sample", inputs)
    available = {**sample_cache.entries, **metrics_by_blob}
    rows = {blob: available[blob] for blob in blob_ids.values() if blob in available}
    missing = {blob: path for path, blob in blob_ids.items() if blob not in rows}
    for (blob, path), data in zip(missing.items(), project.read_blobs(list(missing)), strict=True):
        if data is None:
            continue  # Not cached, since a later fetch may supply the blob.
        rows[blob] = None
        with suppress(UnreadableFileError):
            document = project.decode_blob(path, data)
            if document.language.supports_risk(path) and not document.is_generated:
                rows[blob] = model.compute_metrics(document.text)
    if rows.keys() - sample_cache.entries.keys():
        sample_cache.save_entries(rows)
    return {path: TextMetrics(*rows[blob]) for path, blob in blob_ids.items() if rows.get(blob)}


class TreeRisk:
    """The ranks and warnings of files that are checked whole."""

    def __init__(
        self, project: Project, model: RiskModel, analyses: Mapping[str, FileAnalysis]
    ) -> None:
        self._project, self._model, self._analyses = project, model, analyses
        self._metrics = {path: file.metrics for path, file in analyses.items() if file.metrics}
        by_blob = {analyses[path].blob_id: metrics for path, metrics in self._metrics.items()}
        self._ranker = create_ranker(project, model, project.resolve_head(), self._metrics, by_blob)
        # The rank, the warning and the report each request a file's assessment.
        self.risks_by_path = cache(lambda path: self._ranker.assess_file(path, self._metrics[path]))

    def add_to_result(self, result: CheckResult) -> CheckResult:
        ranks = self._compute_ranks()
        return result._replace(
            file_risks={path: ranks.get(path) for path in result.file_risks},
            risk_warnings=self._build_warnings(ranks),
            is_risk_without_history=self._ranker.lacks_history,
        )

    def _compute_ranks(self) -> dict[str, float]:
        """Ranks are cached, since computing them takes a quarter of a repeated run."""
        if len(self._metrics) < MIN_PARALLEL_FILES:
            return {path: self.risks_by_path(path).rank for path in self._metrics}
        inputs = (self._project.models.get_risk_cache_key(), self._ranker.cache_key)
        rank_cache = Cache(self._project, "ranks", inputs)
        entries = {}
        for path, metrics in self._metrics.items():
            cached_hash, rank = rank_cache.entries.get(path, (None, None))
            is_current = cached_hash == hash(metrics)
            entries[path] = [hash(metrics), rank if is_current else self.risks_by_path(path).rank]
        rank_cache.save_entries(entries)
        return {path: rank for path, (_, rank) in entries.items()}

    def _build_warnings(self, ranks: Mapping[str, float]) -> list[RiskWarning]:
        settings, history = self._project.settings, self._ranker.history
        risks = {
            path: self.risks_by_path(path)
            for path, rank in ranks.items()
            if self._model.filter_only or is_above_risk_threshold(rank, settings)
        }
        warned_paths = select_warned_paths(risks, self._ranker.main_file_count, settings)
        fixes = history.get_recent_fixes(warned_paths, MAX_REPORTED_FIXES) if history else {}
        warnings = []
        for path in warned_paths:
            analysis = self._analyses[path]
            line, column, name = analysis.type_declaration
            location = (line, column, column + len(name))
            warning = build_risk_warning(path, risks[path], location, name or None)
            warnings.append(
                warning._replace(fixes=fixes.get(path, ()), is_suppressed=analysis.is_suppressed)
            )
        return warnings
