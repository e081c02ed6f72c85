"""Leave-one-project-out evaluation of the risk model's ranking of files and lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from satdlint.errors import SatdlintError
from satdlint.progress import show_progress
from satdlint.risk.model import DEFAULT_LINE_WEIGHTS, FeatureWeights
from satdlint.training.corpora.fixes import FixLabelledRepository
from satdlint.training.corpora.versions import LabelledVersion
from satdlint.training.job import Cell, ExperimentFunction, Job, Table
from satdlint.training.metrics import compute_auc, compute_difference, compute_mean
from satdlint.training.risk.filters import FilterFitter
from satdlint.training.risk.pairwise import fit_ranker, score_ranking
from satdlint.training.risk.recipe import (
    build_file_rankings,
    fit_file_weights,
    has_both_classes,
    load_training_releases,
)
from satdlint.training.risk.releases import Release, can_be_ranked

_SIZE_RANKING = "lines of code"
_TEXT_RANKING = "satdlint without history"
_HISTORY_RANKING = "satdlint with history"
_TOP_FRACTION = 0.1
_EFFORT_FRACTION = 0.2


class _RankingMetrics(NamedTuple):
    auc: float | None
    top_precision: float | None
    effort_recall: float | None


class _VersionResult(NamedTuple):
    """The metrics of one version, by ranking name."""

    project: str
    metrics: dict[str, _RankingMetrics]


def prepare_experiment(
    versions: Sequence[LabelledVersion], fix_repositories: Sequence[FixLabelledRepository], job: Job
) -> ExperimentFunction:
    if len({version.project for version in versions if has_both_classes(version)}) < 2:
        raise SatdlintError(
            "risk leaves each project out in turn, so it needs two projects "
            "with faulty and clean files outside their tests"
        )
    return partial(_run_experiment, versions, fix_repositories, job)


def _run_experiment(
    versions: Sequence[LabelledVersion], fix_repositories: Sequence[FixLabelledRepository], job: Job
) -> list[Table]:
    releases = load_training_releases(versions, fix_repositories, job)
    filters = FilterFitter(releases, job.bayes)
    results: list[_VersionResult] = []
    with show_progress("Leaving projects out", len(filters.projects)) as advance:
        for project in filters.projects:
            aliases = {
                name for each in versions if each.project == project for name in each.aliases
            }
            duplicate_repositories = {
                f.repository.name for f in fix_repositories if f.repository.project in aliases
            }
            results += _evaluate_held_out_project(
                project, duplicate_repositories, releases, filters
            )
            advance()
    subsets = {
        "all": results,
        "with history": [result for result in results if _HISTORY_RANKING in result.metrics],
    }
    return [
        _build_summary_table(subsets),
        _build_project_table(subsets),
        *_build_line_tables(releases),
    ]


def _evaluate_held_out_project(
    project: str,
    duplicate_repositories: set[str],
    releases: Sequence[Release],
    filters: FilterFitter,
) -> Iterator[_VersionResult]:
    """Yield results for `project`, fitting without it and its `duplicate_repositories`."""
    rankings = list(
        map(
            build_file_rankings,
            releases,
            filters.compute_held_out_log_odds(held_out_project=project),
            strict=True,
        )
    )
    thesis_log_odds = filters.compute_thesis_log_odds(project)
    training_rankings = [
        ranking
        for ranking in rankings
        if ranking.text.project not in {project, *duplicate_repositories}
    ]
    text_weights, history_weights = fit_file_weights(training_rankings, releases)
    for release, ranking in zip(releases, rankings, strict=True):
        if release.project != project or not can_be_ranked(release.is_faulty):
            continue
        scores: dict[str, NDArray[Any]] = {
            _SIZE_RANKING: release.code_line_counts,
            "lines, with comments and blanks": np.array(
                [file.line_count for file in release.metrics]
            ),
            "smallest files first": -release.code_line_counts,
            "the thesis's filter": thesis_log_odds[release.version],
            _TEXT_RANKING: score_ranking(ranking.text, text_weights),
        }
        if ranking.history and history_weights:
            scores[_HISTORY_RANKING] = score_ranking(ranking.history, history_weights)
        yield _VersionResult(
            project, {name: _compute_metrics(release, score) for name, score in scores.items()}
        )


def _compute_metrics(release: Release, score: NDArray[Any]) -> _RankingMetrics:
    order = np.argsort(-score, kind="stable")
    faulty, lines = release.is_faulty[order], release.code_line_counts[order]
    top = faulty[: max(1, round(_TOP_FRACTION * len(faulty)))]
    inspected = faulty[lines.cumsum() <= _EFFORT_FRACTION * lines.sum()]
    return _RankingMetrics(
        compute_auc(release.is_faulty, score),
        float(top.mean()),
        float(inspected.sum() / faulty.sum()),
    )


def _average_metrics(results: Iterable[_VersionResult], ranking: str) -> _RankingMetrics:
    """Average the metrics of `ranking` over each project's versions, then over projects."""
    by_project = defaultdict(list)
    for result in results:
        by_project[result.project].append(result.metrics[ranking])
    means = [map(compute_mean, zip(*metrics, strict=True)) for metrics in by_project.values()]
    return _RankingMetrics(*map(compute_mean, zip(*means, strict=True)))


def _list_common_rankings(results: Sequence[_VersionResult]) -> list[str]:
    return list(min((result.metrics for result in results), key=len, default=()))


def _build_summary_table(subsets: dict[str, list[_VersionResult]]) -> Table:
    rows: list[list[Cell]] = []
    for subset, results in subsets.items():
        project_count = len({result.project for result in results})
        for ranking in _list_common_rankings(results):
            model_metrics, size_metrics = (
                _average_metrics(results, ranking),
                _average_metrics(results, _SIZE_RANKING),
            )
            gains = list(map(compute_difference, model_metrics, size_metrics, strict=True))[:2]
            rows.append([subset, project_count, len(results), ranking, *model_metrics, *gains])
    return Table(
        "risk-summary",
        "Ranking of files, mean over projects",
        [
            *("subset", "projects", "versions", "ranking"),
            *("auc", "precision_top_10%", "recall_at_20%_lines"),
            *("auc_over_size", "precision_over_size"),
        ],
        rows,
        "Each project is left out in turn, of the filter too. Test files are left out, and a "
        "version's history ends at its own commit. Lines of code are neither blank nor comment.",
    )


def _build_project_table(subsets: dict[str, list[_VersionResult]]) -> Table:
    rows: list[list[Cell]] = []
    for (subset, results), ranking in zip(
        subsets.items(), (_TEXT_RANKING, _HISTORY_RANKING), strict=True
    ):
        for project in sorted({result.project for result in results}):
            project_results = [result for result in results if result.project == project]
            size_metrics, model_metrics = (
                _average_metrics(project_results, _SIZE_RANKING),
                _average_metrics(project_results, ranking),
            )
            pairs = (
                size_metrics.auc,
                model_metrics.auc,
                size_metrics.top_precision,
                model_metrics.top_precision,
            )
            rows.append([subset, project, len(project_results), ranking, *pairs])
    columns = "subset project versions ranking size_auc auc size_precision precision"
    return Table("risk-projects", "Ranking of files, by project", columns.split(), rows)


def _build_line_tables(releases: Sequence[Release]) -> list[Table]:
    """Return the table of line rankings, or no table unless two projects have line labels."""
    projects = sorted({release.project for release in releases if release.line_rankings})
    if len(projects) < 2:
        return []
    files = [file for release in releases for file in release.line_rankings]
    rows: list[list[Cell]] = []
    by_length, by_model = [], []
    for project in projects:
        weights = fit_ranker([file for file in files if file.project != project])
        project_releases = [
            release for release in releases if release.project == project and release.line_rankings
        ]
        by_length.append(
            compute_mean(
                _compute_line_auc(release, DEFAULT_LINE_WEIGHTS) for release in project_releases
            )
        )
        by_model.append(
            compute_mean(_compute_line_auc(release, weights) for release in project_releases)
        )
        rows.append(
            [
                project,
                sum(len(r.line_rankings) for r in project_releases),
                by_length[-1],
                by_model[-1],
            ]
        )
    rows.append(["mean", len(files), compute_mean(by_length), compute_mean(by_model)])
    note = (
        "AUC within each faulty file; the mean over files, then versions. Comment, brace and "
        "import lines are left out, and so is each project in turn."
    )
    columns = ["project", "files", "line_length_auc", "auc"]
    return [Table("risk-lines", "Ranking of lines within faulty files", columns, rows, note)]


def _compute_line_auc(release: Release, weights: FeatureWeights) -> float | None:
    return compute_mean(
        compute_auc(file.is_faulty, score_ranking(file, weights)) for file in release.line_rankings
    )
