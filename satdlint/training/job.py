"""The options of `satdlint train`, and the result types of experiments."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

SEED = 0


class Job(NamedTuple):
    output_directory: Path
    repos_directory: Path
    """Contains source repositories as `owner/name`."""
    jobs: int = -1
    """The number of worker processes, as joblib's `n_jobs`."""
    token_class: str = "ALL"
    bayes: str = "bernoulli"
    model_directory: str | None = None
    """The directory of the models to adapt or evaluate; None for the bundled models."""


Cell = str | int | float | None


class Table(NamedTuple):
    """Printed, written as `<name>.csv` and shown on the results page."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


class Plot(NamedTuple):
    name: str
    title: str
    svg: str


ExperimentFunction = Callable[[], Sequence[Table | Plot]]


class Experiment(NamedTuple):
    title: str
    prepare: Callable[[], ExperimentFunction]
    """Validates the corpus quickly, and returns the function that runs the experiment."""
