"""Adapts the debt type model to the rows labelled with a type, tagged or not."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import hstack

from satdlint.detection.classifiers.cascade import CascadeClassifier
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.training.arrays import Sections
from satdlint.training.corpora.comments import LabelledComment, parse_corpus_comment
from satdlint.training.debt.kinds import build_kind_sections
from satdlint.training.debt.rows import build_feature_matrix
from satdlint.training.fitting.logistic_regression import fit_multiclass_regression

_L2_STRENGTH = 4.0
# A sheet's type distribution is not representative of the project's.
_BIAS_L2_STRENGTH = 100.0


def adapt_kind_weights(cascade: CascadeClassifier, comments: Sequence[LabelledComment]) -> Sections:
    """Return the updated model sections, which are empty if no comment has a type."""
    typed = [comment for comment in comments if comment.label in DEBT_KINDS]
    if not typed:
        return {}
    matrix, features = build_feature_matrix(
        [parse_corpus_comment(comment.text).body for comment in typed]
    )
    starts, weights = cascade.kind_weight_table
    biases, *prior_weights = np.reshape(weights, (-1, len(DEBT_KINDS)))
    rows = dict(zip(starts, prior_weights, strict=True))
    biases, *fitted = fit_multiclass_regression(
        hstack([np.ones((len(typed), 1)), matrix], format="csr"),
        np.array([DEBT_KINDS.index(comment.label) for comment in typed]),
        np.ones(len(typed)),
        np.array([biases, *(rows.get(feature, np.zeros(len(DEBT_KINDS))) for feature in features)]),
        np.r_[_BIAS_L2_STRENGTH, np.full(len(features), _L2_STRENGTH)],
    )
    rows.update(zip(features, fitted, strict=True))
    return build_kind_sections(list(rows), np.array([biases, *rows.values()]))
