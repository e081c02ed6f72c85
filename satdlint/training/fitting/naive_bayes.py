"""Fits the thesis's naive Bayes filter (equations 2.1 to 2.7), and exports it."""

from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from satdlint.errors import SatdlintError
from satdlint.training.arrays import Floats, Integers, Sections


class FilterSettings(NamedTuple):
    """A filter's token class and event model."""

    token_class: str
    event_model: str = "bernoulli"


class TokenCounts(NamedTuple):
    """The filter's sufficient statistics. Row 0 is for clean files and row 1 for faulty ones."""

    file_counts: Integers
    token_counts: Integers
    """A column per token: its file count (Bernoulli), or its occurrences (multinomial)."""


class BayesWeights(NamedTuple):
    """A file's log-odds are the bias plus the weights of its tokens."""

    bias: float
    unseen_weight: float
    """The weight of a token that occurs in no training file."""
    token_weights: Floats


def count_tokens(files: Iterable[tuple[Collection[str], bool]]) -> tuple[list[str], TokenCounts]:
    """Return the sorted vocabulary and its counts, from a `(tokens, is_faulty)` pair per file."""
    file_counts = [0, 0]
    counters: list[Counter[str]] = [Counter(), Counter()]
    for tokens, faulty in files:
        file_counts[faulty] += 1
        counters[faulty].update(tokens)
    vocabulary = sorted(counters[0].keys() | counters[1].keys())
    counts = [[counter[token] for token in vocabulary] for counter in counters]
    return vocabulary, TokenCounts(np.array(file_counts, np.int64), np.array(counts, np.int64))


def fit_weights(counts: TokenCounts, event_model: str) -> BayesWeights:
    """Fit the filter. A column of `counts` that is all zero is treated as an unseen token."""
    seen = counts.token_counts.any(axis=0)
    bias = np.log(counts.file_counts[1] + 1) - np.log(counts.file_counts[0] + 1)
    if event_model == "bernoulli":
        totals = counts.file_counts + 2
    else:
        totals = np.maximum(counts.token_counts.sum(axis=1) + seen.sum(), 1)
    present = (counts.token_counts[:, seen] + 1) / totals[:, None]
    log_ratios = np.log(present[1] / present[0])
    if event_model == "bernoulli":
        absent = np.log1p(-present[1]) - np.log1p(-present[0])
        bias += absent.sum()
        log_ratios -= absent
    unseen_weight = float(np.log(totals[0] / totals[1]))
    weights = np.full(counts.token_counts.shape[1], unseen_weight)
    weights[seen] = log_ratios
    return BayesWeights(float(bias), unseen_weight, weights)


def export_filter(
    vocabulary: Sequence[str],
    weights: BayesWeights,
    token_class: str,
    event_model: str,
    typecode: str = "d",
) -> tuple[dict[str, Any], Sections]:
    """Return the metadata and sections that `BayesFilter` reads, for a model of any kind.

    `typecode="f"` halves the size of the weights.
    """
    settings = {
        "token_class": token_class,
        "bayes": event_model,
        "bias": weights.bias,
        "unseen_weight": weights.unseen_weight,
    }
    return {"filter": settings}, {
        "filter.tokens": vocabulary,
        "filter.weights": array(typecode, weights.token_weights.tolist()),
    }


def require_both_classes(bug_counts: Iterable[int]) -> None:
    classes = {count > 0 for count in bug_counts}
    if len(classes) < 2:
        missing_class = "clean" if True in classes else "faulty"
        raise SatdlintError(
            f"the corpus has no {missing_class} file; a fault model requires both classes"
        )
