"""Fits a linear score on pairs of a faulty and a clean item of the same ranking.

Pairs never cross versions, so a project's fault rate, age and commit frequency have no effect.
"""

from collections import Counter
from collections.abc import Container, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from satdlint.risk.model import FeatureWeights
from satdlint.training.arrays import Floats
from satdlint.training.job import SEED
from satdlint.training.risk.releases import Ranking, can_be_ranked

_PAIRS_PER_PROJECT = 20_000
_L2_STRENGTH = 0.2
_HEURISTIC_LABEL_WEIGHT = 0.2
# In standard deviations. Positive, so that an additional fix always raises a file's score.
_MIN_WEIGHT = 0.02


def fit_ranker(
    rankings: Sequence[Ranking], heuristic_projects: Container[str] = ()
) -> FeatureWeights:
    """Fit logistic regression on feature differences; empty if no ranking has both classes.

    `heuristic_projects` get a lower weight, since their labels come from commit subjects only.
    """
    rankings = [ranking for ranking in rankings if can_be_ranked(ranking.is_faulty)]
    if not rankings:
        return {}
    sample_weights = [
        sample_weight * (_HEURISTIC_LABEL_WEIGHT if ranking.project in heuristic_projects else 1)
        for ranking, sample_weight in zip(rankings, _compute_sample_weights(rankings), strict=True)
    ]
    rng = np.random.default_rng(SEED)

    def sample_rows(rows: Floats, sample_weight: float) -> Floats:
        return rows[rng.integers(len(rows), size=int(np.ceil(sample_weight * _PAIRS_PER_PROJECT)))]

    differences = np.concatenate(
        [
            sample_rows(ranking.features[ranking.is_faulty], sample_weight)
            - sample_rows(ranking.features[~ranking.is_faulty], sample_weight)
            for ranking, sample_weight in zip(rankings, sample_weights, strict=True)
        ]
    )
    # The standard deviation of single items: a difference of two has twice their variance.
    deviations = np.sqrt((differences**2).mean(axis=0) / 2)
    scale = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 1e-9)
    differences *= scale

    def compute_loss(weights: Floats) -> tuple[float, Floats]:
        margins = differences @ weights
        value = np.logaddexp(0, -margins).mean() + _L2_STRENGTH / 2 * weights @ weights
        return value, _L2_STRENGTH * weights - expit(-margins) @ differences / len(differences)

    start = np.full(len(scale), _MIN_WEIGHT)
    fitted = (
        minimize(compute_loss, start, jac=True, bounds=[(_MIN_WEIGHT, None)] * len(scale)).x * scale
    )
    means = np.average([ranking.features.mean(axis=0) for ranking in rankings], 0, sample_weights)
    return {
        name: (round(float(weight), 6), round(float(value), 6))
        for name, weight, value in zip(rankings[0].feature_names, fitted, means, strict=True)
    }


def score_ranking(ranking: Ranking, weights: FeatureWeights) -> Floats:
    weight, means = np.array([weights.get(name, (0, 0)) for name in ranking.feature_names]).T
    scores: Floats = (ranking.features - means) @ weight
    return scores


def _compute_sample_weights(rankings: Sequence[Ranking]) -> list[float]:
    """Give each project weight 1, split evenly over its versions and then their rankings."""
    ranking_counts = Counter((ranking.project, ranking.version) for ranking in rankings)
    version_counts = Counter(project for project, _ in ranking_counts)
    return [1 / version_counts[r.project] / ranking_counts[r.project, r.version] for r in rankings]
