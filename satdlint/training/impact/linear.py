"""Fits the linear term of the impact model, which is also the baseline of its experiment."""

from array import array
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from satdlint.detection.classifiers.cascade import CascadeClassifier
from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.detection.impact.inputs import CODE_SOURCES, ImpactInput, extract_linear_features
from satdlint.detection.impact.model import (
    ACTIONABLE_OUTPUT,
    DEBT_OUTPUT,
    HIGH_OUTPUT,
    KIND_OUTPUTS,
    OUTPUT_COUNT,
)
from satdlint.model_file import ModelFile
from satdlint.training.arrays import Floats, Mask, Sections
from satdlint.training.fitting.logistic_regression import (
    fit_multiclass_regression,
)
from satdlint.training.job import SEED

type LinearWeights = dict[str, Floats]
"""Each feature's weight for every output. The feature `BIAS` is in every input."""

BIAS = ""
_MIN_FEATURE_COUNT = 3
_INVERSE_PENALTY = 4.0
_TYPICAL_IDF = 6.0
_MIN_SCALE = 0.2
_PHRASE_SCALE = 0.6
_PRIOR_SCALE = 4.0
"""The debt model's features have about this many times the value of those here."""
_KIND_L2_STRENGTH = 0.25
_KIND_BALANCE = 0.5
"""1 would weight all types equally; 0 weights them by frequency, which suppresses the rare ones."""


def build_feature_matrix(inputs: Sequence[ImpactInput]) -> tuple[csr_matrix, list[str]]:
    """Return a row for each of `inputs`, and the feature of each column. Column 0 is `BIAS`."""
    vectorizer = DictVectorizer()
    rows = (dict(sorted(extract_linear_features(item).items())) | {BIAS: 1} for item in inputs)
    matrix = vectorizer.fit_transform(rows)
    return csr_matrix(matrix), vectorizer.feature_names_


def fit_linear_weights(
    inputs: Sequence[ImpactInput], targets: Floats, debt_model: ModelFile
) -> LinearWeights:
    """The types are refitted from the weights of `debt_model`, which saw more comments."""
    matrix, features = build_feature_matrix(inputs)
    columns = np.flatnonzero(matrix.getnnz(axis=0) >= _MIN_FEATURE_COUNT)
    matrix, features = matrix[:, columns], [features[column] for column in columns]
    weights = np.zeros((len(features), OUTPUT_COUNT))
    is_code = np.array([item.source in CODE_SOURCES for item in inputs])
    for output in (HIGH_OUTPUT, ACTIONABLE_OUTPUT, DEBT_OUTPUT):
        rows = is_code | (output != DEBT_OUTPUT)
        weights[:, output] = _fit_output(matrix[rows], targets[rows, output] > 0.5, features)
    offsets, flat_weights = CascadeClassifier(debt_model).kind_weight_table
    prior = np.zeros((len(features), len(DEBT_KINDS)))
    for row, feature in enumerate(features):
        if offset := offsets.get(feature):
            prior[row] = flat_weights[offset : offset + len(DEBT_KINDS)]
    # The type of debt in code follows from its construct.
    rows = ~is_code
    kinds = targets[rows, KIND_OUTPUTS].argmax(axis=1)
    counts = np.bincount(kinds)
    weights[:, KIND_OUTPUTS] = fit_multiclass_regression(
        matrix[rows],
        kinds,
        (counts.max() / counts[kinds]) ** _KIND_BALANCE,
        prior * _PRIOR_SCALE,
        np.full(len(features), _KIND_L2_STRENGTH),
    )
    return dict(zip(features, weights, strict=True))


def _fit_output(matrix: csr_matrix, targets: Mask, features: Sequence[str]) -> Floats:
    """A rare feature is penalized less, and a phrase more than a word."""
    scales = np.log(len(targets) / matrix.getnnz(axis=0).clip(1)) / _TYPICAL_IDF + _MIN_SCALE
    scales *= [_PHRASE_SCALE ** feature.count(" ") for feature in features]
    model = LogisticRegression(C=_INVERSE_PENALTY, solver="liblinear", random_state=SEED)
    weights: Floats = model.fit(csr_matrix(matrix.multiply(scales)), targets).coef_[0] * scales
    weights[0] += model.intercept_[0]
    return weights


def build_linear_sections(weights: Mapping[str, Floats]) -> Sections:
    features = [feature for feature in weights if feature != BIAS]
    rows = np.array([weights[feature] for feature in (BIAS, *features)])
    return {"linear.features": features, "linear.weights": array("f", rows.ravel().tolist())}
