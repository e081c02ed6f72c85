"""Adapts the impact model to the impacts and types in a team's sheets."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, hstack

from satdlint.detection.classifiers.label_overrides import build_override_sections
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.detection.impact.model import (
    ACTIONABLE_OUTPUT,
    HIGH_OUTPUT,
    KIND_OUTPUTS,
    KINDS_CHECKSUM_KEY,
    MODEL_KIND,
    OUTPUT_COUNT,
    ImpactModel,
    compute_kinds_checksum,
    get_override_key,
)
from satdlint.model_file import ModelFile, pack_model
from satdlint.training.arrays import Floats, Mask
from satdlint.training.corpora.impact_sheets import Correction
from satdlint.training.fitting.logistic_regression import (
    fit_binary_regression,
    fit_multiclass_regression,
)
from satdlint.training.impact.linear import BIAS, build_feature_matrix, build_linear_sections
from satdlint.training.job import Table

_FOLD_COUNT = 5
_L2_STRENGTH = 1.0
# A sheet is no random sample, so its shares of the labels say little about other comments.
_BIAS_L2_STRENGTH = 30.0
_FROZEN_L2_STRENGTH = 1e6


class _Rows(NamedTuple):
    logits: Floats
    matrix: csr_matrix
    impacts: np.ndarray
    kinds: np.ndarray
    """Like `impacts`, with an empty string for a row without that label."""


def adapt_model(
    corrections: Sequence[Correction], model: ImpactModel, debt_model: ModelFile
) -> tuple[bytes, Table]:
    """Return the adapted model, to be used with `debt_model`, and its cross-validation."""
    matrix, features = build_feature_matrix([each.input for each in corrections])
    rows = _Rows(
        np.array([model.compute_logits(each.input) for each in corrections]),
        matrix,
        np.array([each.impact for each in corrections]),
        np.array([each.kind for each in corrections]),
    )
    folds = np.arange(len(corrections)) % _FOLD_COUNT
    held_out_logits = rows.logits.copy()
    for fold in np.unique(folds):
        held_out_logits[folds == fold] += matrix[folds == fold] @ _fit_changes(rows, folds != fold)
    changes = _fit_changes(rows, folds >= 0)
    table_rows = []
    for name, labels, outputs, get_label in (
        ("impact", rows.impacts, slice(KIND_OUTPUTS.start), lambda each: each.impact),
        ("type", rows.kinds, KIND_OUTPUTS, lambda each: each.kind),
    ):
        if any(labels):
            before, after = (
                _compute_agreement(model, logits, labels, get_label)
                for logits in (rows.logits, held_out_logits)
            )
            changes[:, outputs] *= after >= before
            table_rows.append((name, int((labels != "").sum()), before, max(before, after)))
    columns = ("Label", "Rows", "Agreement before", "Agreement after")
    table = Table("adapt-impact", "The impact model, on rows held out", columns, table_rows)
    return _pack_model(
        model, dict(zip(features, changes, strict=True)), corrections, debt_model
    ), table


def _compute_agreement(
    model: ImpactModel, logits: Floats, labels: np.ndarray, get_label: Callable[..., str]
) -> float:
    predictions = np.array([get_label(model.interpret_logits(row)) for row in logits.tolist()])
    return float((predictions == labels)[labels != ""].mean())


def _fit_changes(rows: _Rows, mask: Mask) -> Floats:
    """Return what to add to each feature's weights. The present outputs are frozen offsets."""
    feature_count = rows.matrix.shape[1]
    changes = np.zeros((feature_count, OUTPUT_COUNT))

    def build_problem(selected: Mask, outputs: slice) -> tuple[csr_matrix, Floats, Floats]:
        offsets = rows.logits[selected, outputs]
        count = offsets.shape[1]
        strengths = np.repeat(
            [_FROZEN_L2_STRENGTH, _BIAS_L2_STRENGTH, _L2_STRENGTH], [count, 1, feature_count - 1]
        )
        matrix = hstack([csr_matrix(offsets), rows.matrix[selected]], format="csr")
        return matrix, np.eye(count + feature_count, count), strengths

    selected = mask & (rows.impacts != "")
    impacts = rows.impacts[selected]
    for output, targets in (HIGH_OUTPUT, impacts == "high"), (ACTIONABLE_OUTPUT, impacts != "low"):
        matrix, prior, strengths = build_problem(selected, slice(output, output + 1))
        weights = fit_binary_regression(
            matrix, targets, np.ones(len(targets)), prior[:, 0], strengths
        )
        changes[:, output] = weights[1:]
    selected = mask & (rows.kinds != "")
    kinds = np.array([DEBT_KINDS.index(kind) for kind in rows.kinds[selected]], dtype=np.int64)
    matrix, prior, strengths = build_problem(selected, KIND_OUTPUTS)
    weights = fit_multiclass_regression(matrix, kinds, np.ones(len(kinds)), prior, strengths)
    changes[:, KIND_OUTPUTS] = weights[len(DEBT_KINDS) :]
    return changes


def _pack_model(
    model: ImpactModel,
    changes: dict[str, Floats],
    corrections: Sequence[Correction],
    debt_model: ModelFile,
) -> bytes:
    offsets, flat_weights = model.linear_table
    weights = dict(zip([BIAS, *offsets], np.reshape(flat_weights, (-1, OUTPUT_COUNT)), strict=True))
    weights |= {feature: weights.get(feature, 0) + change for feature, change in changes.items()}
    overrides = dict(model.overrides)
    for each in corrections:
        key = get_override_key(each.input.text)
        old_impact, _, old_kind = overrides.get(key, "").partition(" ")
        overrides[key] = f"{each.impact or old_impact} {each.kind or old_kind}"
    meta = dict(model.file.meta)
    if model.decides_kinds:
        meta[KINDS_CHECKSUM_KEY] = compute_kinds_checksum(debt_model)
    sections = build_linear_sections(weights) | build_override_sections(overrides)
    return pack_model(MODEL_KIND, meta, model.file.read_sections() | sections)
