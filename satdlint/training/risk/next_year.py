"""Evaluates how well a ranking from a year earlier predicts the files fixed since."""

from collections.abc import Sequence

import numpy as np

from satdlint.model_file import ModelFile
from satdlint.risk.bayes import BayesFilter
from satdlint.risk.model import RiskModel
from satdlint.training.corpora.fixes import FixLabelledRepository
from satdlint.training.fitting.naive_bayes import FilterSettings
from satdlint.training.job import Cell, Job, Table
from satdlint.training.metrics import compute_auc, compute_difference, compute_mean
from satdlint.training.risk.filters import sum_token_weights
from satdlint.training.risk.releases import Release
from satdlint.training.risk.years import read_yearly_releases

_TOP_FRACTION = 0.05


def evaluate_model(
    file: ModelFile, repositories: Sequence[FixLabelledRepository], job: Job, note: str
) -> Table:
    model, bayes = RiskModel(file), BayesFilter(file)
    years = read_yearly_releases(
        repositories, 1, FilterSettings(bayes.token_class, bayes.event_model), job
    )
    results = [
        (fix_repository.language, release, _compute_metrics(release, model, bayes))
        for fix_repository, releases in zip(repositories, years, strict=True)
        for release in releases
    ]
    rows: list[list[Cell]] = []
    for title, is_java in (("java", True), ("kotlin and scala", False)):
        group = [result for result in results if (result[0] == "java") == is_java]
        for language, release, metric_values in group:
            counts = len(release.paths), int(release.is_faulty.sum())
            rows.append([release.project, language, *counts, *metric_values])
        if group:
            columns = zip(*(metric_values for _, _, metric_values in group), strict=True)
            rows.append(["mean", title, None, None, *map(compute_mean, columns)])
    return Table(
        "risk-fixes",
        "Files ranked a year back, against the fixes that followed",
        [
            "repository",
            "language",
            "files",
            "fixed",
            "size_auc",
            "auc",
            "auc_over_size",
            "fixed_in_top_5%",
        ],
        rows,
        f"Size is lines of code. Tests and generated files are left out. {note}",
    )


def _compute_metrics(release: Release, model: RiskModel, bayes: BayesFilter) -> list[float | None]:
    assert release.histories is not None
    token_log_odds = sum_token_weights(release, bayes.weights, bayes.unseen_weight).tolist()
    files = zip(release.metrics, token_log_odds, release.histories, strict=True)
    scores = np.array(
        [
            model.score_file(metrics._replace(token_log_odds=log_odds), history)
            for metrics, log_odds, history in files
        ]
    )
    size_auc, model_auc = (
        compute_auc(release.is_faulty, release.code_line_counts),
        compute_auc(release.is_faulty, scores),
    )
    top = release.is_faulty[np.argsort(-scores, kind="stable")[: int(_TOP_FRACTION * len(scores))]]
    top_recall = float(top.sum() / release.is_faulty.sum()) if release.is_faulty.any() else None
    return [size_auc, model_auc, compute_difference(model_auc, size_auc), top_recall]
