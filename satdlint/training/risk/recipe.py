"""The default risk model: combines the filter, size and history, and ranks lines."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from satdlint.errors import SatdlintError
from satdlint.model_file import pack_model
from satdlint.risk.model import MODEL_KIND, FeatureWeights, compute_features
from satdlint.risk.ranker import SAMPLE_SIZE
from satdlint.training.arrays import Floats
from satdlint.training.corpora.fixes import FixLabelledRepository
from satdlint.training.corpora.versions import LabelledVersion
from satdlint.training.fitting.naive_bayes import (
    FilterSettings,
    export_filter,
    require_both_classes,
)
from satdlint.training.job import Job
from satdlint.training.risk.filters import FilterFitter
from satdlint.training.risk.pairwise import fit_ranker, score_ranking
from satdlint.training.risk.releases import Ranking, Release, is_test_file, read_releases
from satdlint.training.risk.years import read_yearly_releases

_TRAINING_YEAR_COUNT = 3


class FileRankings(NamedTuple):
    text: Ranking
    history: Ranking | None


def fit_model(
    versions: Sequence[LabelledVersion],
    job: Job,
    fix_repositories: Sequence[FixLabelledRepository] = (),
) -> bytes:
    """Return the model file. It has no history or line weights if the corpus lacks that data."""
    require_both_classes(
        bug_count for version in versions for bug_count in version.bug_counts.values()
    )
    if not any(map(has_both_classes, versions)):
        raise SatdlintError(
            "no version of the corpus has both a faulty and a clean file outside its tests; "
            "the risk model learns by comparing the two"
        )
    releases = load_training_releases(versions, fix_repositories, job)
    filters = FilterFitter(releases, job.bayes)
    rankings = list(
        map(build_file_rankings, releases, filters.compute_held_out_log_odds(), strict=True)
    )
    meta, sections = export_filter(*filters.export_filter(), job.token_class, job.bayes, "f")
    meta["text"], meta["history"] = fit_file_weights(rankings, releases)
    meta["line"] = fit_ranker(
        [ranking for release in releases for ranking in release.line_rankings]
    )
    scores = np.concatenate([score_ranking(ranking.text, meta["text"]) for ranking in rankings])
    quantiles = (np.arange(SAMPLE_SIZE) + 0.5) / SAMPLE_SIZE
    meta["reference_scores"] = np.quantile(scores, quantiles).round(4).tolist()
    meta["trained_on"] = [f"{release.project}-{release.version}" for release in releases]
    return pack_model(MODEL_KIND, meta, sections)


def fit_file_weights(
    rankings: Sequence[FileRankings], releases: Sequence[Release]
) -> tuple[FeatureWeights, FeatureWeights]:
    """Return the weights without and with history. `rankings` cover a subset of `releases`."""
    heuristic_projects = {release.project for release in releases if not release.trains_filter}
    return (
        fit_ranker([ranking.text for ranking in rankings], heuristic_projects),
        fit_ranker(
            [ranking.history for ranking in rankings if ranking.history], heuristic_projects
        ),
    )


def load_training_releases(
    versions: Sequence[LabelledVersion], fix_repositories: Sequence[FixLabelledRepository], job: Job
) -> list[Release]:
    """Return the releases of `versions`, and recent years of the repositories not held out."""
    training_repositories = [
        repository for repository in fix_repositories if not repository.is_held_out
    ]
    years = read_yearly_releases(
        training_repositories, _TRAINING_YEAR_COUNT, FilterSettings(job.token_class, job.bayes), job
    )
    return [*read_releases(versions, job), *chain.from_iterable(years)]


def has_both_classes(version: LabelledVersion) -> bool:
    return (
        len(
            {
                bug_count > 0
                for path, bug_count in version.bug_counts.items()
                if not is_test_file(path)
            }
        )
        == 2
    )


def build_file_rankings(release: Release, token_log_odds: Floats) -> FileRankings:
    """Return the file features of `release` without history and, if available, with it."""

    def build_ranking(rows: list[dict[str, float]]) -> Ranking:
        values = np.array([list(row.values()) for row in rows])
        return Ranking(release.project, release.version, list(rows[0]), values, release.is_faulty)

    metrics = [
        file._replace(token_log_odds=log_odds)
        for file, log_odds in zip(release.metrics, token_log_odds.tolist(), strict=True)
    ]
    with_history = release.histories and build_ranking(
        list(map(compute_features, metrics, release.histories, strict=True))
    )
    return FileRankings(
        build_ranking([compute_features(file, None) for file in metrics]), with_history or None
    )
