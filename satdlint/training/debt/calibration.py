"""Calibrates scores on held-out rows into probabilities."""

import zlib

import numpy as np

from satdlint.training.arrays import Floats, Integers, Mask
from satdlint.training.corpora.references import (
    LINE_LABEL_PREFIX,
    SYNTHETIC_PROJECT,
    UNLABELLED_PROJECT,
)
from satdlint.training.debt.rows import TrainingRows
from satdlint.training.fitting.logistic_regression import fit_binary_regression

_MIN_LINE_LABELLED_ROWS = 500


def assign_folds(rows: TrainingRows, fold_count: int) -> Integers:
    """Return each row's fold, grouped by project if there are enough, else by comment."""
    by_project = len({comment.project for comment in rows.comments}) >= 4 * fold_count
    keys = (comment.project if by_project else comment.text for comment in rows.comments)
    return rows.broadcast_comment_values(
        zlib.crc32(key.encode("utf-8", "replace")) % fold_count for key in keys
    )


def select_calibration_rows(rows: TrainingRows) -> Mask:
    """Return the line-labelled rows if there are enough, else all rows with real labels."""
    is_line_labelled = rows.select_projects(LINE_LABEL_PREFIX)
    return (
        is_line_labelled
        if is_line_labelled.sum() >= _MIN_LINE_LABELLED_ROWS
        else ~rows.select_projects(SYNTHETIC_PROJECT, UNLABELLED_PROJECT)
    )


def fit_calibration(scores: Floats, is_debt: Mask, prior: Floats) -> list[float]:
    """Return a weight per column of `scores`, then an intercept, regularized towards `prior`."""
    matrix = np.c_[scores, np.ones(len(scores))]
    l2_strength = np.r_[np.full(len(prior), 50.0), 2.0]
    weights = fit_binary_regression(
        matrix, is_debt, np.ones(len(is_debt)), np.r_[prior, 0.0], l2_strength
    )
    return list(map(float, weights))
