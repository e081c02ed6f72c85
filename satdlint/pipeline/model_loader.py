"""Loads each model when it is first needed, from `--models` or from the package."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
lazy import mmap

from satdlint.config import Settings
from satdlint.errors import SatdlintError
from satdlint.findings import FAULT_PRONE, FileError
from satdlint.model_file import ModelFile
from satdlint.pipeline.sources import read_required_file
lazy from satdlint.detection.classifiers import load_classifier
lazy from satdlint.detection.classifiers.base import Classifier
lazy from satdlint.detection.classifiers.cascade import ScoreCache
lazy from satdlint.detection.detector import DebtDetector
lazy from satdlint.detection.impact.model import ImpactModel
lazy from satdlint.git.commit_subjects import SubjectClassifier
lazy from satdlint.risk.model import RiskModel

DEBT_MODEL_FILE = "debt.model"
DEEP_MODEL_FILE = "deep.model"
IMPACT_MODEL_FILE = "impact.model"
RISK_MODEL_FILE = "risk.model"
FIX_MODEL_FILE = "fix.model"
ENCODER_KEY = "encoder_checksum"
"""In a debt model's `meta`: the encoder that it was fitted with, or null. Absent up to 0.2.0."""
MODEL_FILES = (
    DEBT_MODEL_FILE,
    DEEP_MODEL_FILE,
    IMPACT_MODEL_FILE,
    RISK_MODEL_FILE,
    FIX_MODEL_FILE,
)


def get_model_path(name: str, directory: str | None) -> str:
    if directory is not None:
        present = [n for n in MODEL_FILES if os.path.lexists(os.path.join(directory, n))]
        if not present:
            raise SatdlintError(f"models: {directory} holds none of {', '.join(MODEL_FILES)}")
        if name in present:
            return os.path.join(directory, name)
    return os.path.join(import_module("satdlint.bundled_models").__path__[0], name)


def open_model(path: str) -> ModelFile:
    # A custom model is copied, since it may be overwritten while in use.
    if path == get_model_path(os.path.basename(path), None):
        with suppress(OSError, ValueError), open(path, "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return ModelFile(data, path, is_bundled=True)
    return ModelFile(read_required_file(path, path), path)


def get_encoder_path(debt: ModelFile, directory: str | None) -> str:
    """Return the encoder's path: the bundled one if the model `debt` was fitted without any."""
    is_fitted_alone = debt.meta.get(ENCODER_KEY, 0) is None
    return get_model_path(DEEP_MODEL_FILE, None if is_fitted_alone else directory)


def _validate_encoder(debt: ModelFile, file: ModelFile) -> Callable[[], ModelFile]:
    if file.kind != "deep":
        raise ValueError("another kind of model")
    if debt.meta.get(ENCODER_KEY, file.checksum) != file.checksum:
        raise SatdlintError(
            f"{file.name} was not fitted with {debt.name}; use the two files of one `train` run"
        )
    return lambda: file


class ModelLoader:
    """A model that fails to load is None, with an entry in `errors`. The others still work."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.errors: list[FileError] = []
        self.score_cache: ScoreCache | None = None
        self._checksums: dict[str, int] = {}
        self._detectors: dict[object, DebtDetector] = {}
        if settings.models is not None:
            # Report an invalid directory or model now, and not in the first commit that needs it.
            self.get_cache_keys(FAULT_PRONE not in settings.ignore)

    def __reduce__(self) -> tuple[type, tuple[Settings]]:
        # A spawned worker loads its own models.
        return ModelLoader, (self._settings,)

    @cached_property
    def detector(self) -> DebtDetector | None:
        """The detector for the root directory's settings."""
        return self.get_detector(self._settings)

    def get_detector(self, settings: Settings) -> DebtDetector | None:
        key = (settings.tags, settings.min_confidence)
        if key not in self._detectors and self._classifier:
            self._detectors[key] = DebtDetector(self._classifier, *key)
        return self._detectors.get(key)

    @cached_property
    def _classifier(self) -> Classifier | None:
        return self._load_model(
            DEBT_MODEL_FILE,
            lambda file: load_classifier(file, self._find_encoder(file), lambda: self.score_cache),
        )

    def _find_encoder(self, debt: ModelFile) -> Callable[[], ModelFile] | None:
        """Unless `deep` is set, the bundled encoder does not overrule a team's own debt model."""
        path, deep = get_encoder_path(debt, self._settings.models), self._settings.deep
        if deep is False:
            return None
        if path != get_model_path(DEEP_MODEL_FILE, None):
            # If a custom encoder is unusable, the n-gram stages still run.
            return self._load_model(DEEP_MODEL_FILE, partial(_validate_encoder, debt))
        if not deep and debt.name != get_model_path(DEBT_MODEL_FILE, None):
            return None
        # The encoder is large and seldom loaded, so its size and mtime identify it.
        with suppress(OSError):
            status = os.stat(path)
            self._checksums[DEEP_MODEL_FILE] = hash((status.st_size, status.st_mtime_ns))
        return partial(open_model, path)

    @cached_property
    def impact_model(self) -> ImpactModel | None:
        debt_path = get_model_path(DEBT_MODEL_FILE, self._settings.models)
        has_custom_debt_model = debt_path != get_model_path(DEBT_MODEL_FILE, None)
        debt = open_model(debt_path) if has_custom_debt_model and self.detector else None
        return self._load_model(IMPACT_MODEL_FILE, lambda file: ImpactModel(file, debt))

    @cached_property
    def risk_model(self) -> RiskModel | None:
        filter_only = self._settings.risk_score == "thesis"
        return self._load_model(RISK_MODEL_FILE, lambda file: RiskModel(file, filter_only))

    @cached_property
    def fix_classifier(self) -> SubjectClassifier | None:
        return self._load_model(FIX_MODEL_FILE, SubjectClassifier)

    def get_cache_keys(self, with_risk: bool = True) -> tuple[object, object]:
        """Load the models, and return the cache keys of the debt models and of the risk model."""
        names = (DEBT_MODEL_FILE, DEEP_MODEL_FILE, IMPACT_MODEL_FILE)
        debt = self.detector and self.impact_model and list(map(self._checksums.get, names))
        return debt, self.get_risk_cache_key() if with_risk else None

    def get_encoder_cache_key(self) -> object:
        """Valid once a detector is loaded."""
        return self._checksums.get(DEEP_MODEL_FILE)

    def get_risk_cache_key(self) -> object:
        model = self.risk_model
        fix_checksum = self.fix_classifier and self.fix_classifier.checksum
        return model and (self._checksums[RISK_MODEL_FILE], model.filter_only, fix_checksum)

    def _load_model[Model](self, name: str, build: Callable[[ModelFile], Model]) -> Model | None:
        path = get_model_path(name, self._settings.models)
        try:
            file = open_model(path)
            self._checksums[name] = file.checksum
            with file.translate_errors():
                return build(file)
        except SatdlintError as error:
            cause = str(error).removeprefix(f"{path} ")
            self.errors.append(FileError(os.path.abspath(path), cause))
            return None
