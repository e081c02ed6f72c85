"""The token counts of a version's files, for each filter that the experiments use."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from satdlint.risk.bayes import extract_filter_tokens
from satdlint.syntax.java_tokens import TOKEN_CLASSES
from satdlint.training.arrays import Integers, Mask
from satdlint.training.corpora.versions import LabelledVersion
from satdlint.training.fitting.naive_bayes import FilterSettings

FILTERS = (*map(FilterSettings, TOKEN_CLASSES), FilterSettings("ALL", "multinomial"))


class TokenMatrix(NamedTuple):
    vocabulary: list[str]
    counts: csr_array
    """A row per file and a column per token."""


class VersionFeatures(NamedTuple):
    is_faulty: Mask
    line_counts: Integers
    """Each file's number of non-blank lines."""
    matrices: dict[FilterSettings, TokenMatrix]


class _MatrixBuilder:
    """Builds a `TokenMatrix`, in a third of the time of scikit-learn's `DictVectorizer`."""

    def __init__(self) -> None:
        self._column_indexes: dict[str, int] = defaultdict(count().__next__)
        self._columns, self._counts, self._row_starts = array("i"), array("i"), array("i", [0])

    def add_row(self, tokens: Collection[str]) -> None:
        counts = Counter(tokens)
        # Sorted, so that sums are taken in the same order in every run.
        distinct = sorted(counts)
        self._columns.extend(map(self._column_indexes.__getitem__, distinct))
        self._counts.extend(map(counts.__getitem__, distinct))
        self._row_starts.append(len(self._columns))

    def build_matrix(self) -> TokenMatrix:
        arrays = tuple(map(np.array, (self._counts, self._columns, self._row_starts)))
        shape = len(self._row_starts) - 1, len(self._column_indexes)
        return TokenMatrix(list(self._column_indexes), csr_array(arrays, shape))


def extract_features(version: LabelledVersion) -> VersionFeatures:
    faulty, line_counts = [], []
    builders = {settings: _MatrixBuilder() for settings in FILTERS}
    for file in version.read_files():
        faulty.append(file.bug_count > 0)
        line_counts.append(sum(1 for line in file.text.split("\n") if line.strip()))
        for settings in FILTERS:
            builders[settings].add_row(extract_filter_tokens(file.text, *settings))
    matrices = {settings: builders[settings].build_matrix() for settings in FILTERS}
    return VersionFeatures(np.array(faulty), np.array(line_counts), matrices)
