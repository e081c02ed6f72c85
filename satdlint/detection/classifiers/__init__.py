"""The models that classify a comment segment."""

import os
from collections.abc import Callable

from satdlint.detection.classifiers.base import Classifier
from satdlint.detection.classifiers.cascade import CascadeClassifier, EnsembleClassifier, ScoreCache
from satdlint.detection.classifiers.placeholders import PlaceholderClassifier
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile
lazy from satdlint.detection.classifiers.label_overrides import LabelOverrideClassifier
lazy from satdlint.detection.classifiers.paper_model import PaperClassifier


def load_classifier(
    model: ModelFile,
    open_encoder: Callable[[], ModelFile] | None = None,
    get_score_cache: Callable[[], ScoreCache | None] = lambda: None,
) -> Classifier:
    # NumPy reads this on import. One sentence is too small to benefit from threads, and a large
    # run already has one process per core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if model.kind == "ngram-idf":
        if open_encoder:
            raise SatdlintError(f"{model.name} is of the paper's recipe, which --deep can't use")
        return PaperClassifier(model)
    cascade = CascadeClassifier(model)
    stages = EnsembleClassifier(cascade, open_encoder, get_score_cache) if open_encoder else cascade
    classifier = PlaceholderClassifier(stages)
    return LabelOverrideClassifier(classifier, model) if "taught.sentences" in model else classifier
