"""Fits the naive Bayes filter with groups of the corpus held out.

The filter is nearly perfect on its training files, so a model fitted on those scores would
overweight it. Each file is scored by a filter fitted without its project. A release whose
`trains_filter` is false belongs to no group, and is only scored.
"""

import zlib
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from satdlint.training.arrays import Floats, Integers
from satdlint.training.fitting.naive_bayes import BayesWeights, TokenCounts, fit_weights
from satdlint.training.risk.releases import Release

VOCABULARY_SIZE = 15_000
"""The number of tokens, most widespread first, that keep a weight; the rest count as unseen."""

_SINGLE_PROJECT_FOLD_COUNT = 5


def sum_token_weights(
    release: Release, weights: Mapping[str, float], unseen_weight: float
) -> Floats:
    """Return the sum of token `weights` for each file of `release`."""
    by_column = np.array([weights.get(word, unseen_weight) for word in release.vocabulary])
    log_odds: Floats = release.scored_tokens @ by_column
    return log_odds


class FilterFitter:
    """Groups the corpus by project, or by a hash of the file name if there is one project."""

    def __init__(self, releases: Sequence[Release], event_model: str) -> None:
        self._all_releases = releases
        self._releases = releases = [release for release in releases if release.trains_filter]
        self._event_model = event_model
        self._vocabulary = sorted({word for release in releases for word in release.vocabulary})
        get_column = {word: column for column, word in enumerate(self._vocabulary)}.__getitem__
        self._columns = [np.fromiter(map(get_column, r.vocabulary), np.int64) for r in releases]
        self.projects = sorted({release.project for release in releases})
        self._groups = [self._assign_groups(release) for release in releases]
        group_count = max(int(groups.max()) for groups in self._groups) + 1
        self._file_counts = np.zeros((group_count, 2), np.int64)
        self._token_counts = np.zeros((group_count, 2, len(self._vocabulary)), np.int32)
        for release, columns, groups in zip(releases, self._columns, self._groups, strict=True):
            for group in np.unique(groups):
                for faulty in (0, 1):
                    file_mask = (groups == group) & (release.is_faulty == faulty)
                    self._file_counts[group, faulty] += file_mask.sum()
                    self._token_counts[group, faulty, columns] += file_mask @ release.tokens
        self._present = np.asarray(self._token_counts.any(axis=1))
        self._total_token_counts = self._token_counts.sum(axis=0, dtype=np.int64)
        self._group_frequencies = self._present.sum(axis=0)

    def export_filter(self, held_out_project: str | None = None) -> tuple[list[str], BayesWeights]:
        """Return the vocabulary and weights of the filter fitted without `held_out_project`."""
        weights, kept_columns = self._fit_excluding(self._get_project_groups(held_out_project))
        vocabulary = [self._vocabulary[column] for column in kept_columns]
        return vocabulary, weights._replace(token_weights=weights.token_weights[kept_columns])

    def compute_held_out_log_odds(self, held_out_project: str | None = None) -> list[Floats]:
        """Score each release's files with a filter that excludes their group and the project."""
        held_out_groups = self._get_project_groups(held_out_project)
        log_odds_by_release = [np.zeros(len(release.paths)) for release in self._releases]
        for group in range(len(self._file_counts)):
            weights, _ = self._fit_excluding({group, *held_out_groups})
            for index, release in enumerate(self._releases):
                if (in_group := self._groups[index] == group).any():
                    sums = release.scored_tokens @ weights.token_weights[self._columns[index]]
                    log_odds_by_release[index][in_group] = sums[in_group]
        vocabulary, weights = self.export_filter(held_out_project)
        by_token = dict(zip(vocabulary, weights.token_weights.tolist(), strict=True))
        training_log_odds = iter(log_odds_by_release)
        return [
            next(training_log_odds)
            if r.trains_filter
            else sum_token_weights(r, by_token, weights.unseen_weight)
            for r in self._all_releases
        ]

    def compute_thesis_log_odds(self, held_out_project: str) -> dict[str, Floats]:
        """Return log odds by version of `held_out_project`, from all of each file's tokens."""
        weights, _ = self._fit_excluding(self._get_project_groups(held_out_project))
        return {
            release.version: release.tokens @ weights.token_weights[columns]
            for release, columns in zip(self._releases, self._columns, strict=True)
            if release.project == held_out_project
        }

    def _get_project_groups(self, project: str | None) -> list[int]:
        return [] if project is None else [self.projects.index(project)]

    def _assign_groups(self, release: Release) -> Integers:
        if len(self.projects) > 1:
            return np.full(len(release.paths), self.projects.index(release.project))
        names = (path.rpartition("/")[2].encode("utf-8", "replace") for path in release.paths)
        return np.array([zlib.crc32(name) % _SINGLE_PROJECT_FOLD_COUNT for name in names])

    def _fit_excluding(
        self, excluded_groups: Collection[int]
    ) -> tuple[BayesWeights, NDArray[np.intp]]:
        """Return the weights without `excluded_groups`, and the columns kept in the vocabulary."""
        groups = list(excluded_groups)
        file_counts = self._file_counts.sum(axis=0) - self._file_counts[groups].sum(axis=0)
        token_counts = self._total_token_counts - self._token_counts[groups].sum(axis=0)
        weights = fit_weights(TokenCounts(file_counts, token_counts), self._event_model)
        group_frequencies = self._group_frequencies - self._present[groups].sum(axis=0)
        # Rank by the number of groups that contain a token, and then by its count.
        rank = group_frequencies << 40 | token_counts.sum(axis=0)
        # Drop all tokens tied at the cutoff, so that the result is independent of order.
        cutoff = 0
        if len(rank) > VOCABULARY_SIZE:
            cutoff = np.partition(rank, -VOCABULARY_SIZE - 1)[-VOCABULARY_SIZE - 1]
        weights.token_weights[rank <= cutoff] = weights.unseen_weight
        return weights, np.flatnonzero(rank > cutoff)
