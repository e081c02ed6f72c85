"""Samples the encoder's training examples: all debt, and hard negatives."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satdlint.detection.classifiers.wordpiece import MAX_TOKENS, WordPieceTokenizer
from satdlint.training.arrays import Integers, Mask
from satdlint.training.corpora.references import UNLABELLED_PROJECT
from satdlint.training.debt.linear_classifier import LinearFitter
from satdlint.training.debt.rows import TrainingRows
from satdlint.training.job import SEED

PADDING_TOKEN_ID = -1
NO_KIND = -1

# A negative with at least this linear score is in every epoch; lower ones are sampled less.
_HARD_NEGATIVE_SCORE = -2.0
_MIN_LINE_LABELLED_PROBABILITY = 0.5
_TAGGED_PROBABILITY = 0.5
_UNCLEAR_WEIGHT = 0.25
# `TODO(kim): `, with the punctuation around it.
_TAG = re.compile(r"\W*\b(?:todo|fixme|xxx|hack)\b(?:\([^)]*\))?\W*", re.IGNORECASE)


class TrainingExamples(NamedTuple):
    """Segments in training order."""

    tokens: NDArray[np.int16]
    """One row per segment, padded with `PADDING_TOKEN_ID`."""
    debt_target: NDArray[np.float32]
    """1 for debt, 0 for none, 0.5 for unclear."""
    debt_weight: NDArray[np.float32]
    auxiliary_target: NDArray[np.float32]
    """1 for debt, unclear, or a tagged item with its tag removed."""
    kind: Integers
    corpus: Integers
    """2 for rows from an untyped corpus, 1 for other corpus rows, else 0; see `TrainingRows`."""


def select_examples(
    rows: TrainingRows, row_mask: Mask, epoch_count: int, tokenizer: WordPieceTokenizer
) -> TrainingExamples:
    """Sample `epoch_count` shuffled epochs. Only the rows in `row_mask` affect the result."""
    fitter = LinearFitter(rows, row_mask)
    hardness = np.exp(
        np.minimum(2 * (fitter.fit_weights(row_mask).score_rows(rows) - _HARD_NEGATIVE_SCORE), 0)
    )
    corpus = rows.is_from_corpus.astype(np.int64) + rows.is_from_untyped_corpus
    min_probability = _MIN_LINE_LABELLED_PROBABILITY * (
        (corpus == 0) & ~rows.select_projects(UNLABELLED_PROJECT)
    )
    probabilities = np.select(
        [fitter.is_debt | fitter.is_unclear, rows.is_tagged & rows.is_debt, fitter.is_negative],
        [1, _TAGGED_PROBABILITY, np.maximum(hardness, min_probability)],
    )
    candidates = np.flatnonzero(row_mask)
    rng = np.random.default_rng(SEED)
    draws = (rng.random(len(candidates)) < probabilities[row_mask] for _ in range(epoch_count))
    order = np.concatenate([rng.permutation(candidates[drawn]) for drawn in draws])
    unique_rows, inverse_indexes = np.unique(order, return_inverse=True)
    tokens = np.full((len(unique_rows), MAX_TOKENS), PADDING_TOKEN_ID, np.int16)
    for index, row in enumerate(unique_rows.tolist()):
        text = (
            _TAG.sub(" ", rows.masked_texts[row]) if rows.is_tagged[row] else rows.masked_texts[row]
        )
        token_ids = tokenizer.encode_text(text)
        tokens[index, : len(token_ids)] = token_ids
    return TrainingExamples(
        tokens[inverse_indexes],
        np.where(fitter.is_unclear, 0.5, fitter.is_debt)[order].astype(np.float32),
        np.where(fitter.is_unclear, _UNCLEAR_WEIGHT, ~rows.is_tagged)[order].astype(np.float32),
        (~fitter.is_negative)[order].astype(np.float32),
        rows.kind_indexes[order],
        corpus[order],
    )
