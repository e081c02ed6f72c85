"""Compares the warned commits of a labelled corpus with other commits of the same size."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from satdlint.git.commits import HISTORY_SUFFIXES
from satdlint.git.repository import Repository, encode_lines
from satdlint.pipeline.fix_warnings import FixChecker
from satdlint.pipeline.model_loader import FIX_MODEL_FILE, RISK_MODEL_FILE
from satdlint.risk.rewrite_score import (
    BUG_WEIGHTS,
    RewriteFeatures,
    compute_bug_signals,
    score_rewrite,
)
from satdlint.syntax import get_language_for_path
from satdlint.training.corpora.commits import LabelledCommits
from satdlint.training.job import Cell, Job, Table
from satdlint.training.risk.replay import replay_commits
from satdlint.training.risk.subjects import read_fix_model
from satdlint.training.steps import run_steps

_DECILES = np.arange(1, 10) / 10


class _ReplayedCommit(NamedTuple):
    is_buggy: bool
    expected_buggy: float
    """The buggy share of its repository's commits in the same decile of lines added."""
    candidates: Sequence[RewriteFeatures]


def evaluate_commits(
    corpus: Sequence[LabelledCommits], models: Sequence[bytes], job: Job, note: str
) -> Table:
    """Replay each repository of `corpus` with the corresponding risk model of `models`."""
    calls = [
        (labelled, {RISK_MODEL_FILE: model, FIX_MODEL_FILE: read_fix_model(job)})
        for labelled, model in zip(corpus, models, strict=True)
    ]
    replayed = run_steps("Replaying commits", _replay_repository, calls, job)
    weights_by_rule: dict[str, Sequence[Sequence[float] | None]] = {}
    if len(corpus) > 1:
        weights_by_rule["fitted on the others"] = [
            _fit_bug_weights([*commits for commits in replayed if commits is not held_out])
            for held_out in replayed
        ]
    weights_by_rule["shipped"] = [BUG_WEIGHTS] * len(corpus)
    weights_by_rule["none dropped"] = [None] * len(corpus)
    all_commits = [*commits for commits in replayed]
    rows = []
    for rule, weights in weights_by_rule.items():
        warned = list(map(_select_warned_commits, replayed, weights, strict=True))
        for labelled, commits, subset in zip(corpus, replayed, warned, strict=True):
            rows.append([rule, labelled.repository.name, *_compute_metrics(commits, subset)])
        rows.append([rule, "all", *_compute_metrics(all_commits, [*each for each in warned])])
    fitted_weights = ", ".join(f"{weight:.3f}" for weight in _fit_bug_weights(all_commits))
    return Table(
        "risk-commits",
        "Commits that get a warning, against commits of the same size",
        [
            "weights",
            "repository",
            "commits",
            "buggy",
            "warned",
            "buggy_of_warned",
            "same_size",
            "gain",
        ],
        rows,
        "`same_size` is the buggy share of the repository's commits in the same deciles of lines "
        "added, in the languages that get a risk. The weights fitted on all repositories are "
        f"{fitted_weights}. {note}",
    )


def _fit_bug_weights(commits: Sequence[_ReplayedCommit]) -> list[float]:
    """Regress each candidate commit's excess bug rate on the maximum of each of its signals."""
    commits = [commit for commit in commits if commit.candidates]
    signals = [np.max(list(map(compute_bug_signals, c.candidates)), axis=0) for c in commits]
    excess = [commit.is_buggy - commit.expected_buggy for commit in commits]
    return list(np.linalg.lstsq(np.reshape(signals, (-1, len(BUG_WEIGHTS))), excess)[0].tolist())


def _select_warned_commits(
    commits: Sequence[_ReplayedCommit], weights: Sequence[float] | None
) -> list[_ReplayedCommit]:
    """With `weights` None, every candidate is a warning."""
    return [
        commit
        for commit in commits
        if any(weights is None or score_rewrite(each, weights) >= 0 for each in commit.candidates)
    ]


def _compute_metrics(
    commits: Sequence[_ReplayedCommit], warned: Sequence[_ReplayedCommit]
) -> list[Cell]:
    shares = fmean(commit.is_buggy for commit in commits), len(warned) / len(commits)
    if not warned:
        return [len(commits), *shares, None, None, None]
    precision = fmean(commit.is_buggy for commit in warned)
    expected = fmean(commit.expected_buggy for commit in warned)
    return [len(commits), *shares, precision, expected, precision - expected]


def _replay_repository(
    labelled: LabelledCommits, models: Mapping[str, bytes]
) -> list[_ReplayedCommit]:
    repo, commits = labelled.repository.git, list(labelled.is_buggy)
    added_lines = dict(_count_added_lines(repo, commits))
    sizes = np.array([added_lines.get(commit, 0) for commit in commits])
    deciles = np.searchsorted(np.quantile(sizes, _DECILES), sizes)
    is_buggy = np.array(list(labelled.is_buggy.values()))
    expected = {decile: float(is_buggy[deciles == decile].mean()) for decile in set(deciles)}
    found = replay_commits(
        repo, commits, models, partial(FixChecker.find_candidates, min_score=-math.inf)
    )
    return [
        _ReplayedCommit(
            labelled.is_buggy[commit],
            expected[decile],
            [features for pairs in found.get(commit, ()) for _, features in pairs],
        )
        for commit, decile in zip(commits, deciles, strict=True)
    ]


def _count_added_lines(repo: Repository, commits: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Yield each commit that changes source files, with the lines added to the ranked ones."""
    options = ("--root", "-r", "-z", "-M", "-l1000", "--numstat", "--format=%x01%H")
    pathspecs = (f"*{suffix}" for suffix in HISTORY_SUFFIXES)
    listing = repo.run_git(
        "diff-tree", "--stdin", *options, "--", *pathspecs, stdin=encode_lines(commits)
    )
    for record in os.fsdecode(listing).split("\1")[1:]:
        fields = iter(record.split("\0")[:-1])
        commit, line_count = next(fields), 0
        for field in fields:
            lines, _, path = field.lstrip("\n").split("\t", 2)
            if not path:
                _, path = next(fields), next(fields)
            if lines.isdigit() and get_language_for_path(path).supports_risk(path):
                line_count += int(lines)
        yield commit, line_count
