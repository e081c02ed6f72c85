"""The experiments of the debt detector."""

from collections.abc import Callable, Sequence
from functools import partial

from satdlint.errors import SatdlintError
from satdlint.pipeline.model_loader import DEBT_MODEL_FILE, DEEP_MODEL_FILE, get_model_path
from satdlint.pipeline.sources import read_required_file
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.corpora.references import (
    LINE_LABEL_PREFIX,
    MODERN_TEST_PATH,
    LabelReference,
    read_references,
)
from satdlint.training.corpora.repositories import open_repository
from satdlint.training.debt import folds, modern, recipe
from satdlint.training.debt.adapt import experiment as adapting
from satdlint.training.debt.encoder import recipe as encoder_recipe
from satdlint.training.job import Experiment, ExperimentFunction, Job, Table


def build_experiments(
    load_comments: Callable[[], list[LabelledComment]], job: Job
) -> dict[str, Experiment]:
    def prepare_modern(name: str, with_encoder: bool) -> ExperimentFunction:
        """Evaluate the models in `--models` if it is given, and otherwise fit them first."""
        comments = [] if job.model_directory else load_comments()
        trained_on = {comment.project.casefold() for comment in comments}
        labels = read_references(MODERN_TEST_PATH)
        for repo in sorted({label.repo for label in labels}):
            if (LINE_LABEL_PREFIX + repo).casefold() in trained_on:
                raise SatdlintError(f"{repo} is a test project; remove its labels from the corpus")
        _require_repositories(labels, job)

        def get_model(file: str, fit: Callable[[Sequence[LabelledComment], Job], bytes]) -> bytes:
            return fit(comments, job) if job.model_directory is None else _read_model(file, job)

        def run_experiment() -> list[Table]:
            encoder = get_model(DEEP_MODEL_FILE, encoder_recipe.fit_model) if with_encoder else None
            return modern.run_experiment(
                name,
                get_model(DEBT_MODEL_FILE, recipe.fit_model),
                encoder,
                labels,
                job.repos_directory,
            )

        return run_experiment

    def prepare_adapt() -> ExperimentFunction:
        debt, deep = _read_model(DEBT_MODEL_FILE, job), _read_model(DEEP_MODEL_FILE, job)
        labels = [
            each for each in read_references(MODERN_TEST_PATH) if each.sample in adapting.SAMPLES
        ]
        _require_repositories(labels, job)
        return partial(adapting.run_experiment, debt, deep, labels, job)

    return {
        "adapt": Experiment("Adapting to teams with other ideas of debt", prepare_adapt),
        "detector": Experiment(
            "The n-gram stages, each project left out",
            lambda: folds.prepare_experiment(load_comments(), False, job),
        ),
        "deep": Experiment(
            "All stages, each project left out",
            lambda: folds.prepare_experiment(load_comments(), True, job),
        ),
        "modern": Experiment(
            "The n-gram stages on current projects", partial(prepare_modern, "modern", False)
        ),
        "deep-modern": Experiment(
            "All stages on current projects", partial(prepare_modern, "deep-modern", True)
        ),
    }


def _read_model(file: str, job: Job) -> bytes:
    path = get_model_path(file, job.model_directory)
    return read_required_file(path, path)


def _require_repositories(labels: Sequence[LabelReference], job: Job) -> None:
    """Open the repositories of `labels`, so that a missing one fails before any fitting."""
    for repo, commit in sorted({(label.repo, label.commit) for label in labels}):
        open_repository(job.repos_directory, repo, [commit])
