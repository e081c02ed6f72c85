"""Reads each labelled version once, and extracts the risk model's features."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from satdlint.git.history import FileHistory, load_history
from satdlint.risk.bayes import extract_filter_tokens
from satdlint.risk.code_lines import strip_comments
from satdlint.risk.line_features import compute_line_features
from satdlint.risk.model import TextMetrics, compute_text_metrics, extract_scored_tokens
from satdlint.syntax import get_language_for_path
from satdlint.training.arrays import Floats, Integers, Mask
from satdlint.training.corpora.versions import LabelledFile, LabelledVersion
from satdlint.training.fitting.naive_bayes import FilterSettings
from satdlint.training.job import Job
from satdlint.training.risk.subjects import open_classifier, read_fix_model
from satdlint.training.steps import run_steps


class Ranking(NamedTuple):
    """The files of one version, or the lines of one file, with features and fault labels."""

    project: str
    version: str
    feature_names: Sequence[str]
    features: Floats
    """A row for each item, and a column for each name."""
    is_faulty: Mask


class Release(NamedTuple):
    """A version without its test files. Lists and matrix rows have one item per file."""

    project: str
    version: str
    paths: list[str]
    is_faulty: Mask
    metrics: list[TextMetrics]
    """`token_log_odds` is 0 here, since it depends on the filter's training data."""
    code_line_counts: Integers
    """Lines that are neither blank nor only comment."""
    vocabulary: list[str]
    tokens: csr_array
    """The count of each word per file, as the thesis's filter tokenizes it."""
    scored_tokens: csr_array
    """The count of each word per file, as the combined score tokenizes it."""
    histories: list[FileHistory] | None
    line_rankings: list[Ranking]
    """One for each file that has both faulty and clean code lines."""
    trains_filter: bool
    """False if the labels are inferred from commit subjects. `tokens` is then empty."""


def read_releases(versions: Sequence[LabelledVersion], job: Job) -> list[Release]:
    settings, fix_model = FilterSettings(job.token_class, job.bayes), read_fix_model(job)
    calls = [(version, settings, fix_model) for version in versions]
    releases = run_steps("Reading versions", _read_release, calls, job)
    return [release for release in releases if release.paths]


def is_test_file(path: str) -> bool:
    return get_language_for_path(path).is_test_file(path)


def can_be_ranked(faulty: Mask) -> bool:
    return bool(faulty.any() and not faulty.all())


def build_release(
    version: LabelledVersion,
    files: Iterable[LabelledFile],
    histories: Mapping[str, FileHistory] | None,
    settings: FilterSettings,
    trains_filter: bool,
) -> Release:
    paths, faulty, metrics, code_line_counts, line_rankings = [], [], [], [], []
    tokens, scored = [], []
    for path, text, bug_count in files:
        language = get_language_for_path(path)
        tokens.append(Counter(extract_filter_tokens(text, *settings) if trains_filter else ()))
        words = extract_scored_tokens(text, *settings)
        scored.append(Counter(words))
        paths.append(path)
        faulty.append(bug_count > 0)
        metrics.append(compute_text_metrics(text, words, 0.0))
        code = strip_comments(text, language).split("\n")
        code_line_counts.append(sum(1 for line in code if line.strip()))
        if faulty_lines := (version.faulty_lines or {}).get(path):
            line_numbers, columns = compute_line_features(text, language)
            features = np.array(list(columns.values()), np.float64).T
            labels = np.isin(line_numbers, faulty_lines)
            line_rankings.append(
                Ranking(version.project, version.version, list(columns), features, labels)
            )
    vocabulary = sorted(set().union(*tokens, *scored))
    return Release(
        project=version.project,
        version=version.version,
        paths=paths,
        is_faulty=np.array(faulty, bool),
        metrics=metrics,
        code_line_counts=np.array(code_line_counts, np.int64),
        vocabulary=vocabulary,
        tokens=_build_count_matrix(tokens, vocabulary),
        scored_tokens=_build_count_matrix(scored, vocabulary),
        histories=[histories[path] for path in paths] if histories else None,
        line_rankings=[ranking for ranking in line_rankings if can_be_ranked(ranking.is_faulty)],
        trains_filter=trains_filter,
    )


def _read_release(version: LabelledVersion, settings: FilterSettings, fix_model: bytes) -> Release:
    files = (file for file in version.read_files() if not is_test_file(file.path))
    return build_release(
        version, files, _load_histories(version, fix_model), settings, trains_filter=True
    )


def _build_count_matrix(files: list[Counter[str]], vocabulary: list[str]) -> csr_array:
    """Return a sparse row per file. scikit-learn's `DictVectorizer` takes 3.5 times as long."""
    get_column = {word: column for column, word in enumerate(vocabulary)}.__getitem__
    columns = np.fromiter(map(get_column, chain.from_iterable(files)), np.int32)
    counts = np.fromiter(chain.from_iterable(file.values() for file in files), np.int32)
    row_starts = np.cumsum([0, *map(len, files)], dtype=np.int32)
    matrix = csr_array((counts, columns, row_starts), (len(files), len(vocabulary)))
    # Set order differs between runs, and would change floating-point sums.
    matrix.sort_indices()
    return matrix


def _load_histories(version: LabelledVersion, fix_model: bytes) -> dict[str, FileHistory] | None:
    """Return file histories at the release commit; None for an archive or a single import."""
    histories: dict[str, FileHistory] = {}
    for source in version.sources:
        if source.archive:
            return None
        history = load_history(
            source.repository.git, source.commit, open_classifier(fix_model), False, lambda: None
        )
        if history is None:
            return None
        histories |= {
            path: history.get_file_history(path.removeprefix(source.prefix))
            for path in source.paths
        }
    return histories if any(history.commit_count > 1 for history in histories.values()) else None
