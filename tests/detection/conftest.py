import pytest
from helpers import PROJECT_ROOT

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.detector import DebtDetector
from satdlint.model_file import ModelFile


@pytest.fixture(scope="session")
def debt_model():
    return ModelFile((PROJECT_ROOT / "bundled_models" / "debt.model").read_bytes(), "debt.model")


@pytest.fixture(scope="session")
def deep_model():
    return ModelFile((PROJECT_ROOT / "bundled_models" / "deep.model").read_bytes(), "deep.model")


@pytest.fixture(scope="session")
def detector(debt_model, deep_model):
    return DebtDetector(load_classifier(debt_model, lambda: deep_model))


@pytest.fixture(scope="session")
def ngram_detector(debt_model):
    return DebtDetector(load_classifier(debt_model))
