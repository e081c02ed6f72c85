"""The interface through which an `Analyzer` gets its models."""

from typing import Protocol

from satdlint.config import Settings
from satdlint.detection.detector import DebtDetector
from satdlint.detection.impact.model import ImpactModel
from satdlint.risk.model import RiskModel


class ModelProvider(Protocol):
    """Loads a model when a file first needs it. A model that is None produces no findings."""

    @property
    def detector(self) -> DebtDetector | None: ...

    def get_detector(self, settings: Settings) -> DebtDetector | None: ...

    @property
    def impact_model(self) -> ImpactModel | None: ...

    @property
    def risk_model(self) -> RiskModel | None: ...
