"""Trains the filter on some versions and evaluates it on another, against two baselines."""

import math
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import resources
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from satdlint.progress import show_progress
from satdlint.risk.bayes import FAULT_PROBABILITY_THRESHOLD
from satdlint.training.arrays import Floats, Mask
from satdlint.training.corpora.versions import LabelledVersion
from satdlint.training.fitting.naive_bayes import (
    BayesWeights,
    FilterSettings,
    TokenCounts,
    fit_weights,
)
from satdlint.training.job import Job
from satdlint.training.metrics import Scores, compute_auc, compute_binary_scores
from satdlint.training.papers.thesis.features import VersionFeatures, extract_features
from satdlint.training.papers.thesis.trials import Trial
from satdlint.training.steps import run_steps

LARGEST_FILES_BASELINE = "flag the largest files"
ALL_FILES_BASELINE = "flag every file"

_THRESHOLD_LOG_ODDS = math.log(FAULT_PROBABILITY_THRESHOLD / (1 - FAULT_PROBABILITY_THRESHOLD))


class TrialOutcome(NamedTuple):
    trial: Trial
    filter: FilterSettings | None
    """None for a baseline."""
    scores: Scores
    auc: float | None
    pfr: float
    """Precision minus the fraction of faulty files, which is the precision of random flagging."""
    flagged_fraction: float
    """The fraction of files that are flagged."""


class Study:
    """Caches the features and predictions that the experiments on one corpus share."""

    def __init__(self, versions: Sequence[LabelledVersion], job: Job) -> None:
        self.versions = versions
        self._job = job
        self._matrices: dict[FilterSettings, dict[str, csr_array]] = {}
        self._outcomes: dict[tuple[FilterSettings, Trial], TrialOutcome] = {}

    @cached_property
    def _features(self) -> dict[str, VersionFeatures]:
        # Schedule the largest versions first, so that the workers finish together.
        versions = sorted(self.versions, key=lambda version: -len(version.bug_counts))
        calls = [(version,) for version in versions]
        features = run_steps("Tokenizing versions", extract_features, calls, self._job)
        return dict(zip((version.name for version in versions), features, strict=True))

    def get_vocabulary(self, version: LabelledVersion, settings: FilterSettings) -> list[str]:
        return self._features[version.name].matrices[settings].vocabulary

    def run_trials(self, trials: Sequence[Trial], settings: FilterSettings) -> list[TrialOutcome]:
        by_training = defaultdict(list)
        for trial in trials:
            if (settings, trial) not in self._outcomes:
                by_training[trial.versions].append(trial)
        matrices = self._get_aligned_matrices(settings)
        with show_progress(f"Predicting with {settings.token_class}", len(by_training)) as advance:
            for versions, group_trials in by_training.items():
                weights = self._fit_filter(versions, settings)
                for trial in group_trials:
                    log_odds = weights.bias + matrices[trial.target] @ weights.token_weights
                    flagged = log_odds > _THRESHOLD_LOG_ODDS
                    self._outcomes[settings, trial] = self._score_predictions(
                        trial, settings, flagged, log_odds
                    )
                advance()
        return [self._outcomes[settings, trial] for trial in trials]

    def compute_baselines(self, outcomes: Sequence[TrialOutcome]) -> dict[str, list[TrialOutcome]]:
        """Return two baselines per outcome: as many largest files as it flagged, and all files."""
        largest_files, all_files = [], []
        for outcome in outcomes:
            line_counts = self._features[outcome.trial.target].line_counts
            rank = np.argsort(np.argsort(-line_counts, kind="stable"))
            flagged = rank < round(outcome.flagged_fraction * len(line_counts))
            largest_files.append(
                self._score_predictions(outcome.trial, None, flagged, line_counts.astype(float))
            )
            constant_scores = np.ones(len(line_counts))
            all_files.append(
                self._score_predictions(outcome.trial, None, constant_scores > 0, constant_scores)
            )
        return {LARGEST_FILES_BASELINE: largest_files, ALL_FILES_BASELINE: all_files}

    def _fit_filter(self, versions: Iterable[str], settings: FilterSettings) -> BayesWeights:
        matrices = self._get_aligned_matrices(settings)
        file_counts, token_counts = np.zeros(2, np.int64), np.zeros((2, 1), np.int64)
        for name in versions:
            faulty = self._features[name].is_faulty
            classes = np.array([~faulty, faulty], np.int64)
            file_counts += classes.sum(axis=1)
            token_counts = token_counts + classes @ matrices[name]
        return fit_weights(TokenCounts(file_counts, token_counts), settings.event_model)

    def _get_aligned_matrices(self, settings: FilterSettings) -> dict[str, csr_array]:
        """Return each version's count matrix over a shared vocabulary."""
        if settings not in self._matrices:
            version_matrices = {
                name: features.matrices[settings] for name, features in self._features.items()
            }
            column_indexes: dict[str, int] = defaultdict(count().__next__)
            columns = {
                name: np.fromiter(map(column_indexes.__getitem__, matrix.vocabulary), np.int32)
                for name, matrix in version_matrices.items()
            }
            self._matrices[settings] = {
                name: csr_array(
                    (counts.data, columns[name][counts.indices], counts.indptr),
                    (counts.shape[0], len(column_indexes)),
                )
                for name, (_, counts) in version_matrices.items()
            }
        return self._matrices[settings]

    def _score_predictions(
        self,
        trial: Trial,
        settings: FilterSettings | None,
        flagged: Mask,
        ranking: Floats,
    ) -> TrialOutcome:
        faulty = self._features[trial.target].is_faulty
        scores = compute_binary_scores(faulty, flagged)
        pfr = scores.precision - float(faulty.mean())
        return TrialOutcome(
            trial, settings, scores, compute_auc(faulty, ranking), pfr, float(flagged.mean())
        )


class PublishedResults:
    """The thesis's results. Empty unless the corpus is its 28 versions."""

    def __init__(self, versions: Sequence[LabelledVersion]) -> None:
        text = resources.files(__package__).joinpath("published.toml").read_text("utf-8")
        results = tomllib.loads(text)
        self.is_applicable = {version.name for version in versions} == set(results["files"])
        self._results = results if self.is_applicable else {}

    def get_value(self, *keys: str) -> Any:
        """Return the value at the path `keys` in published.toml, or None."""
        value: Any = self._results
        for key in keys:
            value = value.get(key)
            if value is None:
                break
        return value

    def get_scores(self, outcome: TrialOutcome) -> Scores | None:
        if outcome.filter is None or outcome.filter.event_model != "bernoulli":
            return None
        trial = outcome.trial
        value = self.get_value(
            "scores", outcome.filter.token_class, trial.target, trial.training_label
        )
        return Scores(*value) if value else None
