"""Fits the model that recognizes a bug fix by its commit subject, and evaluates it."""

import re
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GroupKFold

from satdlint.errors import SatdlintError
from satdlint.git.commit_subjects import (
    BIAS_FEATURE,
    COSMETIC_WORDS,
    FIX_FLAG,
    MODEL_KIND,
    SubjectClassifier,
    extract_subject_features,
)
from satdlint.model_file import ModelFile, pack_model
from satdlint.pipeline.model_loader import FIX_MODEL_FILE, get_model_path
from satdlint.training.corpora.subjects import LabelledSubject
from satdlint.training.fitting.logistic_regression import fit_scaled_regression
from satdlint.training.job import Cell, ExperimentFunction, Job, Table
from satdlint.training.metrics import compute_binary_scores

_INVERSE_PENALTY = 0.3
_MIN_FEATURE_COUNT = 2
_MAX_FOLDS = 9
_BASELINE_WORDS = frozenset(
    str.split(
        "bug bugfix bugfixes bugs bugzilla crash crashes deadlock defect fix fixed fixes fixing "
        "hotfix leak npe regression"
    )
)


def fit_model(subjects: Sequence[LabelledSubject]) -> bytes:
    vectorizer = CountVectorizer(analyzer=extract_subject_features, min_df=_MIN_FEATURE_COUNT)
    matrix = csr_matrix(vectorizer.fit_transform([each.subject for each in subjects]))
    matrix.sort_indices()
    labels = np.array([each.is_fix for each in subjects])
    weights, bias = fit_scaled_regression(matrix, labels, np.ones(len(labels)), _INVERSE_PENALTY, 0)
    weights[vectorizer.vocabulary_[BIAS_FEATURE]] += bias
    features = list(vectorizer.get_feature_names_out())
    return pack_model(MODEL_KIND, {}, {"features": features, "weights": array("f", weights)})


def read_fix_model(job: Job) -> bytes:
    """Return the model of `--models`, or the bundled one, in a form that workers can receive."""
    return Path(get_model_path(FIX_MODEL_FILE, job.model_directory)).read_bytes()


def open_classifier(model: bytes) -> SubjectClassifier:
    return SubjectClassifier(ModelFile(model, FIX_MODEL_FILE))


def prepare_experiment(subjects: Sequence[LabelledSubject]) -> ExperimentFunction:
    repositories = [each.repository for each in subjects]
    if len({each.repository for each in subjects if each.is_fix}) < 2:
        raise SatdlintError("fix-subjects needs labelled fixes from at least two repositories")
    folds = GroupKFold(min(_MAX_FOLDS, len(set(repositories))))

    def run_experiment() -> list[Table]:
        by_model = np.zeros(len(subjects), dtype=bool)
        for training, held_out in folds.split(subjects, groups=repositories):
            classifier = open_classifier(fit_model([subjects[index] for index in training]))
            for index in held_out:
                by_model[index] = classifier.classify_subject(subjects[index].subject) & FIX_FLAG
        by_words = np.array([_has_fix_word(each.subject) for each in subjects])
        labels = np.array([each.is_fix for each in subjects])
        rows: list[list[Cell]] = []
        for name, predictions in (("word list", by_words), ("linear model", by_model)):
            scores = compute_binary_scores(labels, predictions)
            rows.append([name, len(labels), scores.precision, scores.recall, scores.f1])
        columns = ["method", "subjects", "precision", "recall", "f1"]
        note = "No subject is scored by a model that was fitted on its repository."
        return [Table("fix-subjects", "Bug fixes told by their subjects", columns, rows, note)]

    return run_experiment


def _has_fix_word(subject: str) -> bool:
    words = re.findall("[a-z]+", subject.lower())
    return COSMETIC_WORDS.isdisjoint(words) and not _BASELINE_WORDS.isdisjoint(words)
