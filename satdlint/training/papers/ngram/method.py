"""The paper's method: its dictionary, under-sampling, forest and metrics."""

from collections.abc import Sequence
from itertools import accumulate, islice
from statistics import fmean

import numpy as np
from imblearn.under_sampling import InstanceHardnessThreshold
from scipy.sparse import csr_matrix
from scipy.stats import wilcoxon
from sklearn.ensemble import RandomForestClassifier

from satdlint.detection.classifiers.forest import NgramCounter
from satdlint.detection.classifiers.paper_model import CLASSES
from satdlint.errors import SatdlintError
from satdlint.training.arrays import Floats, Integers, Mask
from satdlint.training.fitting.ngram_idf import build_dictionary, select_top_phrases
from satdlint.training.job import SEED
from satdlint.training.metrics import compute_binary_scores
from satdlint.training.papers.ngram.dataset import CROSS_VALIDATION_FOLDS, NONE

METRIC_NAMES = ("precision", "recall", "f1", "mmce")
TREE_COUNT_STEP = 50
MAX_TREES = 350
_UNDERSAMPLING_TREE_COUNT = 50


def fit_counter(documents: Sequence[Sequence[str]]) -> NgramCounter:
    phrases = select_top_phrases(build_dictionary(documents))
    if not phrases:
        raise SatdlintError("no phrase recurs in the training comments; add more comments")
    return NgramCounter(phrases)


def fit_forest(
    features: csr_matrix, labels: Integers, tree_count: int, undersample: bool = True
) -> RandomForestClassifier:
    if undersample:
        sampler = InstanceHardnessThreshold(
            estimator=RandomForestClassifier(_UNDERSAMPLING_TREE_COUNT),
            cv=CROSS_VALIDATION_FOLDS,
            random_state=SEED,
        )
        features, labels = sampler.fit_resample(features, labels)
    return RandomForestClassifier(tree_count, random_state=SEED).fit(features, labels)


def select_tree_count(
    forest: RandomForestClassifier, features: csr_matrix, labels: Integers
) -> int:
    """Return the smallest number of leading trees that maximizes F1."""
    votes = accumulate(tree.predict_proba(features) for tree in forest.estimators_)
    stages = islice(votes, TREE_COUNT_STEP - 1, None, TREE_COUNT_STEP)
    scores = [compute_binary_scores(labels != NONE, is_debt(stage)).f1 for stage in stages]
    return TREE_COUNT_STEP * (1 + int(np.argmax(scores)))


def is_debt(probabilities: Floats) -> Mask:
    """Whether the debt types together are more probable than `none` (the paper's equation 1)."""
    debt_probabilities = np.delete(probabilities, NONE, axis=1).sum(axis=1)
    return np.asarray(debt_probabilities > probabilities[:, NONE])


def compute_scores(labels: Integers, probabilities: Floats) -> dict[str, float]:
    """Return binary debt metrics, and MMCE if `probabilities` has a column for each class."""
    binary = compute_binary_scores(labels != NONE, is_debt(probabilities))
    metrics = {"precision": binary.precision, "recall": binary.recall, "f1": binary.f1}
    if probabilities.shape[1] == len(CLASSES):
        errors = compute_cost_errors(labels, probabilities)
        metrics["mmce"] = fmean(errors[labels == label].mean() for label in np.unique(labels))
    return metrics


def compute_cost_errors(labels: Integers, probabilities: Floats) -> Floats:
    """Return 1 minus the probability of the true class, for each comment."""
    # Rounded, so that equal vote fractions from two forests compare equal.
    return np.round(1 - probabilities[np.arange(len(labels)), labels], 12)


def compute_wilcoxon_p_value(errors: Floats, baseline_errors: Floats) -> float:
    """Return the p-value of the two-sided signed-rank test, which discards ties."""
    differences = np.round(errors - baseline_errors, 12)
    return float(wilcoxon(differences).pvalue) if differences.any() else 1.0


def compute_effect_size(errors: Floats, baseline_errors: Floats) -> float:
    """Return Vargha and Delaney's A for paired samples: above 0.5 if `errors` is mostly lower."""
    return float(np.mean(errors < baseline_errors) + np.mean(errors == baseline_errors) / 2)
