"""`train --recipe deep`: fine-tunes, prunes and quantizes the encoder, and calibrates it.

Given enough other labels, Maldonado's do not improve the encoder, even on those ten projects. They
are then excluded, so the final model and every fold that tests on them share one fine-tuning run.
"""

from collections.abc import Callable, Sequence

import numpy as np

from satdlint.detection.classifiers.cascade import CascadeClassifier
from satdlint.detection.classifiers.encoder import Encoder, EnsembleWeights
from satdlint.detection.classifiers.wordpiece import WordPieceTokenizer
from satdlint.model_file import ModelFile
from satdlint.training.arrays import Mask
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.corpora.public_comments import MALDONADO_PROJECTS
from satdlint.training.debt.calibration import (
    assign_folds,
    fit_calibration,
    select_calibration_rows,
)
from satdlint.training.debt.encoder import pretrained
from satdlint.training.debt.encoder.examples import TrainingExamples, select_examples
from satdlint.training.debt.encoder.export import export_encoder
from satdlint.training.debt.encoder.pretrained import EncoderWeights
from satdlint.training.debt.recipe import fit_rows, require_minimum_rows
from satdlint.training.debt.rows import TrainingRows, build_rows, deduplicate_comments
from satdlint.training.job import Job
from satdlint.training.steps import run_steps
lazy from satdlint.training.debt.encoder.network import fine_tune_encoder
lazy from satdlint.training.debt.encoder.pruning import prune_encoder

_EPOCH_COUNT = 3
_PRUNED_EPOCH_COUNT = 2
_MIN_OTHER_DEBT_ROWS = 5000
_HOLDOUT_FOLD_COUNT = 16
_ENCODER_KIND_WEIGHT = 0.5


def fit_model(comments: Sequence[LabelledComment], job: Job) -> bytes:
    [rows] = run_steps("Splitting comments", build_rows, [(deduplicate_comments(comments),)], job)
    [model] = fit_models_for_masks(rows, [np.ones(len(rows.comment_indexes), dtype=bool)], job)
    return model


def fit_models_for_masks(rows: TrainingRows, masks: Sequence[Mask], job: Job) -> list[bytes]:
    """Return one encoder model file for each of `masks`, fitted on its rows only."""
    held_out = _select_held_out_rows(rows)
    is_eligible = ~rows.broadcast_comment_values(
        c.project in MALDONADO_PROJECTS for c in rows.comments
    )
    if (is_eligible & rows.is_debt & ~rows.is_in_tagged_comment).sum() < _MIN_OTHER_DEBT_ROWS:
        is_eligible[:] = True
    training_masks = [row_mask & is_eligible & ~held_out for row_mask in masks]
    unique_masks = {mask.tobytes(): mask for mask in training_masks}
    for mask in unique_masks.values():
        require_minimum_rows(rows, mask, "the training comments")
    vocabulary, initial_weights = pretrained.download_encoder()
    tokenizer = WordPieceTokenizer(vocabulary)

    def fit_weights(
        title: str,
        function: Callable[[EncoderWeights, TrainingExamples], EncoderWeights],
        starts: Sequence[EncoderWeights],
        epoch_count: int,
    ) -> list[EncoderWeights]:
        examples = {
            key: select_examples(rows, mask, epoch_count, tokenizer)
            for key, mask in unique_masks.items()
        }
        inputs = (examples[mask.tobytes()] for mask in training_masks)
        return run_steps(title, function, zip(starts, inputs, strict=True), job)

    tuned = [initial_weights] * len(masks)
    tuned = fit_weights("Fine-tuning", fine_tune_encoder, tuned, _EPOCH_COUNT)
    tuned = fit_weights("Pruning", _prune_and_fine_tune, tuned, _PRUNED_EPOCH_COUNT)
    calls = [
        (weights, vocabulary, rows, mask, row_mask & held_out)
        for weights, mask, row_mask in zip(tuned, training_masks, masks, strict=True)
    ]
    return run_steps("Rounding and calibrating", _quantize_and_calibrate, calls, job)


def _prune_and_fine_tune(weights: EncoderWeights, examples: TrainingExamples) -> EncoderWeights:
    return fine_tune_encoder(prune_encoder(weights, examples), examples)


def _select_held_out_rows(rows: TrainingRows) -> Mask:
    return np.asarray(
        select_calibration_rows(rows) & (assign_folds(rows, _HOLDOUT_FOLD_COUNT) == 0)
    )


def _quantize_and_calibrate(
    weights: EncoderWeights,
    vocabulary: Sequence[str],
    rows: TrainingRows,
    training_mask: Mask,
    held_out: Mask,
) -> bytes:
    """Return the model file, with ensemble weights fitted on the `held_out` rows."""
    encoder = Encoder(
        ModelFile(export_encoder(weights, vocabulary, EnsembleWeights(0, 0, 0)), "the encoder")
    )
    cascade = CascadeClassifier(ModelFile(fit_rows(rows, training_mask), "the n-gram stages"))
    min_score = cascade.config.min_encoder_score
    best_scores: dict[int, tuple[float, float]] = {}
    for row in np.flatnonzero(held_out & ~rows.is_in_tagged_comment & ~rows.is_unclear).tolist():
        score = cascade.score_words(
            rows.words[row].split(), bool(rows.is_documentation[row]), min_score
        )
        if score is not None:
            scores = (score, encoder.encode_text(rows.masked_texts[row]).debt_log_odds)
            best_scores[rows.comment_indexes[row]] = max(
                scores, best_scores.get(rows.comment_indexes[row], scores), key=sum
            )
    is_debt = np.array([rows.comments[comment].is_debt for comment in best_scores], dtype=bool)
    pairs = np.reshape(list(best_scores.values()), (-1, 2))
    ngram_weight, debt_weight, intercept = fit_calibration(pairs, is_debt, np.array([0.4, 0.6]))
    return export_encoder(
        weights,
        vocabulary,
        EnsembleWeights(ngram_weight, intercept, _ENCODER_KIND_WEIGHT),
        debt_weight,
    )
