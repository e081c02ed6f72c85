"""The experiments on the risk score."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile
from satdlint.pipeline.model_loader import RISK_MODEL_FILE, get_model_path, open_model
from satdlint.risk.model import RiskModel
from satdlint.training.corpora.corpus import Corpus
from satdlint.training.corpora.repositories import CorpusRepository
from satdlint.training.job import Experiment, ExperimentFunction, Job, Table
from satdlint.training.risk import buggy_commits, leave_one_out, next_year, recipe, subjects


class _ModelProvider(NamedTuple):
    get_model: Callable[[Sequence[CorpusRepository]], bytes]
    """Returns the model to evaluate on the given repositories."""
    note: str
    """A table note that says whether the model may have been trained on them."""


def build_experiments(corpus: Corpus, job: Job) -> dict[str, Experiment]:
    return {
        "fix-subjects": Experiment(
            "The fix model against a word list",
            lambda: subjects.prepare_experiment(corpus.load_subjects()),
        ),
        "risk": Experiment(
            "The risk score against file size",
            lambda: leave_one_out.prepare_experiment(
                corpus.load_versions(), corpus.load_fixed_repositories(), job
            ),
        ),
        "risk-fixes": Experiment(
            "The risk score against a year of fixes", partial(_prepare_fixes, corpus, job)
        ),
        "risk-commits": Experiment(
            "The warning against buggy commits", partial(_prepare_commits, corpus, job)
        ),
    }


def _prepare_fixes(corpus: Corpus, job: Job) -> ExperimentFunction:
    held_out = [
        fix_repository
        for fix_repository in corpus.load_fixed_repositories()
        if fix_repository.is_held_out
    ]
    if not held_out:
        raise SatdlintError("risk-fixes needs repositories whose role is `score`: --corpus fixes")
    get_model, note = _create_model_provider(corpus, job)

    def run_experiment() -> list[Table]:
        model = get_model([fix_repository.repository for fix_repository in held_out])
        return [next_year.evaluate_model(ModelFile(model, RISK_MODEL_FILE), held_out, job, note)]

    return run_experiment


def _prepare_commits(corpus: Corpus, job: Job) -> ExperimentFunction:
    commits = corpus.load_commits()
    get_model, note = _create_model_provider(corpus, job)

    def run_experiment() -> list[Table]:
        models = [get_model([labelled.repository]) for labelled in commits]
        return [buggy_commits.evaluate_commits(commits, models, job, note)]

    return run_experiment


def _create_model_provider(corpus: Corpus, job: Job) -> _ModelProvider:
    if not corpus.has_versions:
        path = get_model_path(RISK_MODEL_FILE, job.model_directory)
        RiskModel(open_model(path))
        note = "The model was not fitted for this run, so it may have seen these repositories."
        return _ModelProvider(lambda _: Path(path).read_bytes(), note)
    versions, fix_repositories = corpus.load_versions(), corpus.load_fixed_repositories()

    def fit_excluding(held_out: Sequence[CorpusRepository]) -> bytes:
        held_out_projects = {repository.project for repository in held_out}
        excluded_projects = {
            version.project for version in versions if version.aliases & held_out_projects
        }
        training_versions = [
            version for version in versions if version.project not in excluded_projects
        ]
        if not training_versions:
            names = ", ".join(repository.name for repository in held_out)
            raise SatdlintError(f"the corpus has no project to fit on except {names}")
        return recipe.fit_model(
            training_versions,
            job,
            [f for f in fix_repositories if f.repository.project not in held_out_projects],
        )

    return _ModelProvider(
        fit_excluding, "No repository is scored by a model that was fitted on it."
    )
