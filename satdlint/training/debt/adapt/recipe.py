"""Adapts both debt models, if cross-validation shows a gain."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.classifiers.cascade import CASCADE_KEYS, MODEL_KIND, CascadeClassifier
from satdlint.detection.classifiers.encoder import Encoder
from satdlint.detection.classifiers.label_overrides import (
    ADAPTATION_KEYS,
    build_override_sections,
    load_label_overrides,
    normalize_sentence,
)
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile, pack_model, serialize_config
from satdlint.training.arrays import Floats
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.debt.adapt.comparison import LogOdds, ModelComparison
from satdlint.training.debt.adapt.correction import Correction
from satdlint.training.debt.adapt.encoder_stage import EncoderStage
from satdlint.training.debt.adapt.examples import (
    AdaptationExamples,
    build_examples,
    compute_negative_weight,
)
from satdlint.training.debt.adapt.kinds import adapt_kind_weights
from satdlint.training.debt.adapt.ngram_stage import NgramScores, NgramStage
from satdlint.training.job import Table
from satdlint.training.metrics import compute_auc

# The gain that justifies a lower threshold, and the loss attributable to sampling noise.
_MIN_F1_GAIN = 0.02
_MAX_F1_LOSS = 0.05
# Random labels reach an AUC of 0.65 on a small sheet.
_MIN_AUC = 0.7
_LOW_AUC_MESSAGE = (
    "the adapted model is at best slightly better than chance on the held-out rows; check that "
    "each label is in its comment's row, and label comments that satdlint gets right as well"
)
_REGRESSION_MESSAGE = "adapting lowers F1 on the held-out rows; label more comments"


class AdaptationResult(NamedTuple):
    debt_model: bytes
    deep_model: bytes
    validation_table: Table
    notes: list[str]
    rejection_reason: str | None
    """Why the models failed cross-validation, or None if they passed."""


class _ValidatedCorrections(NamedTuple):
    ngrams: Correction
    encoder: Correction
    held_out: LogOdds
    """Each sentence's out-of-fold log odds."""
    ungated: Floats
    """The log odds with the encoder, as if the linear classifier rejected nothing."""


# BLAS threads slow down matrices this small, severely so on a loaded machine.
@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]
def adapt_models(
    comments: Sequence[LabelledComment], debt: ModelFile, deep: ModelFile
) -> AdaptationResult:
    if debt.kind != MODEL_KIND:
        raise SatdlintError(f"{debt.name} has no linear stage to adapt; start from a default model")
    examples, notes = build_examples(comments)
    cascade = CascadeClassifier(debt)
    examples = examples._replace(
        negative_weight=compute_negative_weight(examples, cascade.linear_classifier)
    )
    if examples.negative_weight > 1:
        notes.append(
            "debt is more common in these rows than in a project, so each row labelled none "
            f"counts {examples.negative_weight} times"
        )
    ngrams, encoder = NgramStage(cascade, examples), EncoderStage(Encoder(deep), examples)
    original_scores = ngrams.compute_scores(ngrams.identity_correction)
    comparison = ModelComparison(
        examples,
        [
            encoder.compute_log_odds(original_scores, encoder.identity_correction),
            original_scores.log_odds,
        ],
        cascade.threshold,
        load_classifier(debt).get_documentation_threshold(cascade.threshold),
    )
    corrections = _cross_validate_stages(examples, ngrams, encoder)
    rejection_reason, threshold = (
        _find_rejection_reason(corrections, comparison),
        _select_threshold(corrections, comparison),
    )
    if threshold is None:
        threshold = cascade.threshold
        if rejection_reason is None:
            notes.append("the rows held out gain nothing, so only the labelled sentences change")
            corrections = _ValidatedCorrections(
                ngrams.identity_correction,
                encoder.identity_correction,
                comparison.old_log_odds,
                corrections.ungated,
            )

    config = ngrams.build_config(corrections.ngrams)._replace(threshold=threshold)
    labels = load_label_overrides(debt) | _build_label_overrides(examples, corrections.ungated)
    sections = (
        debt.read_sections()
        | ngrams.build_sections(corrections.ngrams)
        | adapt_kind_weights(cascade, comments)
    )
    # Drop the unused word lists of model format 1.
    sections = {name: values for name, values in sections.items() if not name.startswith("cues.")}
    meta = debt.meta | serialize_config(config, CASCADE_KEYS)
    meta |= serialize_config(comparison.build_adaptation_config(threshold), ADAPTATION_KEYS)
    return AdaptationResult(
        pack_model(MODEL_KIND, meta, sections | build_override_sections(labels)),
        encoder.pack_adapted_model(corrections.encoder),
        comparison.build_table(corrections.held_out, threshold),
        notes,
        rejection_reason,
    )


def _select_threshold(
    corrections: _ValidatedCorrections, comparison: ModelComparison
) -> float | None:
    """Return the best threshold that improves held-out F1 and lowers it in no mode, or None."""
    for threshold in comparison.list_candidate_thresholds(corrections.held_out):
        gains = comparison.compute_f1_gains(corrections.held_out, threshold)
        is_lower = threshold < comparison.old_threshold
        if min(gains) >= 0 and (gains[0] >= _MIN_F1_GAIN if is_lower else max(gains) > 0):
            return threshold
    return None


def _find_rejection_reason(
    corrections: _ValidatedCorrections, comparison: ModelComparison
) -> str | None:
    examples = comparison.examples
    if (
        compute_auc(examples.is_debt, examples.compute_comment_maxima(corrections.ungated)) or 0
    ) < _MIN_AUC:
        return _LOW_AUC_MESSAGE
    gains = (
        comparison.compute_f1_gains(corrections.held_out, threshold)
        for threshold in comparison.list_candidate_thresholds(corrections.held_out)
    )
    return _REGRESSION_MESSAGE if max(map(max, gains)) < -_MAX_F1_LOSS else None


def _cross_validate_stages(
    examples: AdaptationExamples, ngrams: NgramStage, encoder: EncoderStage
) -> _ValidatedCorrections:
    folds = examples.folds[examples.comment_indexes]
    ngram_fit = ngrams.regression.cross_validate()
    # The encoder is fitted on out-of-fold n-gram scores, which are like those of new comments.
    fields = zip(*map(ngrams.compute_scores, ngram_fit.fold_corrections), strict=True)
    held_out = NgramScores(*(np.choose(folds, field) for field in fields))
    regression = encoder.build_regression(held_out)
    encoder_fit = regression.cross_validate()
    ensemble_log_odds = np.choose(
        folds, [encoder.compute_log_odds(held_out, fit) for fit in encoder_fit.fold_corrections]
    )
    ungated = np.choose(folds, list(map(regression.apply_correction, encoder_fit.fold_corrections)))
    return _ValidatedCorrections(
        ngram_fit.final, encoder_fit.final, [ensemble_log_odds, held_out.log_odds], ungated
    )


def _build_label_overrides(examples: AdaptationExamples, scores: Floats) -> dict[str, str]:
    """Return labels by normalized sentence.

    `none` applies to all of a comment's sentences, and a debt label to its highest-scoring one.
    """
    keys = list(map(normalize_sentence, examples.masked_texts))
    sentences = map(range, examples.starts, [*examples.starts[1:], len(keys)], strict=True)
    untagged = list(compress(zip(examples.labels, sentences, strict=True), ~examples.is_tagged))
    labels = {
        keys[index]: label for label, indexes in untagged if label == "none" for index in indexes
    }
    for label, indexes in untagged:
        if label != "none":
            best = max(
                indexes, key=lambda index: (labels.get(keys[index]) != "none", scores[index])
            )
            labels[keys[best]] = label
    return labels
