"""The default recipe for comments: fits the linear classifier and the forest."""

import warnings
from array import array
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from satdlint.detection.classifiers.cascade import (
    CASCADE_KEYS,
    MODEL_KIND,
    CascadeConfig,
    compute_smoothed_log_odds,
)
from satdlint.detection.classifiers.forest import NgramCounter
from satdlint.errors import SatdlintError
from satdlint.model_file import pack_model, serialize_config
from satdlint.training.arrays import Floats, Mask, Sections
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.debt.calibration import (
    assign_folds,
    fit_calibration,
    select_calibration_rows,
)
from satdlint.training.debt.kinds import build_kind_sections, fit_kind_weights
from satdlint.training.debt.linear_classifier import LinearFitter, select_significant_weights
from satdlint.training.debt.rows import TrainingRows, build_rows, deduplicate_comments
from satdlint.training.fitting.forest_export import build_forest_sections
from satdlint.training.fitting.ngram_idf import (
    build_count_matrix,
    build_dictionary,
    select_top_phrases,
)
from satdlint.training.job import SEED, Job
from satdlint.training.steps import run_steps

_MIN_ROWS_PER_CLASS = 10
_THRESHOLD = 0.65
# In log odds. Without it, the n-gram stages alone are less precise than with the encoder.
_INTERCEPT_MARGIN = 0.2
# The minimum linear scores at which the forest and the encoder run.
_MIN_FOREST_SCORE, _MIN_ENCODER_SCORE = -0.4, -1.5
# The forest is also trained on rows this far below its minimum score.
_FOREST_MARGIN = 1.3
_TREE_COUNT = 32
_DICTIONARY_FRACTION = 0.2
_FOLD_COUNT = 5
_CALIBRATION_ROW_TARGET = 5000


def fit_model(comments: Sequence[LabelledComment], job: Job) -> bytes:
    [model] = run_steps(
        "Fitting the debt detector", _fit_comments, [(deduplicate_comments(comments),)], job
    )
    return model


def _fit_comments(comments: Sequence[LabelledComment]) -> bytes:
    rows = build_rows(comments)
    return fit_rows(rows, np.ones(len(rows.comment_indexes), dtype=bool))


def require_minimum_rows(rows: TrainingRows, row_mask: Mask, description: str) -> None:
    untagged = row_mask & ~rows.is_in_tagged_comment & ~rows.is_unclear
    debt_count, negative_count = (
        len(set(rows.comment_indexes[untagged & class_mask]))
        for class_mask in (rows.is_debt, ~rows.is_debt)
    )
    if min(debt_count, negative_count) < _MIN_ROWS_PER_CLASS:
        raise SatdlintError(
            f"too few rows in {description}: {debt_count} distinct untagged comments are debt and "
            f"{negative_count} are not; at least {_MIN_ROWS_PER_CLASS} of each are required "
            "(tagged comments do not count)"
        )


def fit_rows(rows: TrainingRows, row_mask: Mask) -> bytes:
    """Return the model file fitted on `row_mask`. No other row affects it."""
    require_minimum_rows(rows, row_mask, "the training comments")
    fitter = LinearFitter(rows, row_mask)
    linear = fitter.fit_weights(row_mask)
    unambiguous = fitter.is_debt | fitter.is_negative
    forest_mask = (
        unambiguous
        & ~rows.is_from_untyped_corpus
        & (linear.score_rows(rows) >= _MIN_FOREST_SCORE - _FOREST_MARGIN)
    )
    if (
        min((forest_mask & fitter.is_debt).sum(), (forest_mask & fitter.is_negative).sum())
        < _MIN_ROWS_PER_CLASS
    ):
        forest_mask = unambiguous
    forest, forest_scores = _fit_forest(rows, forest_mask, fitter.is_debt)

    held_out = _compute_held_out_scores(
        rows, fitter, row_mask, unambiguous & select_calibration_rows(rows)
    )
    calibration_mask = forest_mask & (held_out >= _MIN_FOREST_SCORE)
    stage_scores = np.c_[held_out, forest_scores][calibration_mask]
    linear_weight, forest_weight, intercept = fit_calibration(
        stage_scores, fitter.is_debt[calibration_mask], np.array([0.7, 0.3])
    )
    config = CascadeConfig(
        bias=linear.bias,
        javadoc_bias=linear.documentation_bias,
        min_forest_score=_MIN_FOREST_SCORE,
        forest_weight=forest_weight / (linear_weight + forest_weight),
        slope=linear_weight + forest_weight,
        intercept=intercept - _INTERCEPT_MARGIN,
        threshold=_THRESHOLD,
        min_encoder_score=_MIN_ENCODER_SCORE,
    )
    features = rows.features.tolist()
    kind_weights = fit_kind_weights(rows, fitter.is_debt | (row_mask & rows.is_tagged))
    sections = build_linear_sections(select_significant_weights(features, linear.weights))
    meta = serialize_config(config, CASCADE_KEYS)
    return pack_model(
        MODEL_KIND, meta, sections | build_kind_sections(features, kind_weights) | forest
    )


def build_linear_sections(weights: Mapping[str, float]) -> Sections:
    return {
        "screen.features": list(weights),
        "screen.weights": array("f", weights.values()),
    }


def _compute_held_out_scores(
    rows: TrainingRows, fitter: LinearFitter, row_mask: Mask, candidate_mask: Mask
) -> Floats:
    """Return out-of-fold linear scores for `candidate_mask`, and -inf for other rows.

    Stops after the fold that reaches `_CALIBRATION_ROW_TARGET` scores.
    """
    scores = np.full(len(row_mask), -np.inf)
    folds = assign_folds(rows, _FOLD_COUNT)
    for fold in range(_FOLD_COUNT):
        held_out = candidate_mask & (folds == fold)
        training_mask = row_mask & ~held_out
        if np.isfinite(scores).sum() < _CALIBRATION_ROW_TARGET and fitter.has_both_classes(
            training_mask
        ):
            scores[held_out] = fitter.fit_weights(training_mask).score_rows(rows)[held_out]
    return scores


def _fit_forest(rows: TrainingRows, forest_mask: Mask, is_debt: Mask) -> tuple[Sections, Floats]:
    """Return the forest's sections, and the out-of-bag log odds of the rows in `forest_mask`."""
    documents = [rows.words[row].split() for row in np.flatnonzero(forest_mask).tolist()]
    phrases = select_top_phrases(build_dictionary(documents), _DICTIONARY_FRACTION)
    if not phrases:
        raise SatdlintError("no phrase recurs in the training comments; add more comments")
    counter = NgramCounter(phrases)
    forest = RandomForestClassifier(
        _TREE_COUNT, min_samples_split=10, oob_score=True, random_state=SEED
    )
    with warnings.catch_warnings():
        # A row can be in every tree's bootstrap sample; it then gets probability 0.
        warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
        forest.fit(build_count_matrix(counter, documents), is_debt[forest_mask])
    scores = np.zeros(len(forest_mask))
    scores[forest_mask] = [
        compute_smoothed_log_odds(probability)
        for probability in forest.oob_decision_function_[:, 1]
    ]
    return {**counter.to_sections(), **build_forest_sections(forest, ("none", "debt"))}, scores
