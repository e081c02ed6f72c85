"""The three modes of `train`: fit, adapt and evaluate."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from satdlint.atomic_write import write_file_atomically
from satdlint.config import suggest_choice
from satdlint.detection.impact.model import ImpactModel
from satdlint.errors import SatdlintError
from satdlint.formatters.escaping import escape_for_logs
from satdlint.formatters.terminal import print_stderr
from satdlint.model_file import ModelFile, pack_model
from satdlint.pipeline.model_loader import (
    DEBT_MODEL_FILE,
    DEEP_MODEL_FILE,
    ENCODER_KEY,
    FIX_MODEL_FILE,
    IMPACT_MODEL_FILE,
    RISK_MODEL_FILE,
    get_encoder_path,
    get_model_path,
    open_model,
)
from satdlint.training import evaluate as runner
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.corpora.corpus import Corpus
from satdlint.training.corpora.versions import THESIS_SET
from satdlint.training.debt import experiments as detector_experiments
from satdlint.training.debt import recipe as detector_recipe
from satdlint.training.debt.adapt import recipe as adaptation
from satdlint.training.debt.encoder import recipe as deep_recipe
from satdlint.training.impact import adapt as impact_adaptation
from satdlint.training.impact import experiment as impact_experiment
from satdlint.training.impact import recipe as impact_recipe
from satdlint.training.job import Experiment, Job
from satdlint.training.papers.ngram import experiments as paper_experiments
from satdlint.training.papers.ngram import recipe as paper_recipe
from satdlint.training.papers.thesis import experiments as thesis_experiments
from satdlint.training.papers.thesis import recipe as thesis_recipe
from satdlint.training.risk import experiments as ranking_experiments
from satdlint.training.risk import recipe as ranking_recipe
from satdlint.training.risk import subjects as subject_recipe


def fit_models(corpus: Corpus, recipe: str | None, job: Job) -> None:
    # Load the whole corpus first, so that an invalid one fails before any fitting.
    comments = corpus.load_comments() if corpus.has_comments or recipe == "deep" else None
    fix_repositories = corpus.load_fixed_repositories()
    subjects = corpus.load_subjects() if corpus.has_subjects else None
    findings = impact_recipe.load_findings("fit", job) if corpus.has_findings else None
    versions = (
        corpus.load_versions()
        if corpus.has_versions or fix_repositories or not (comments or subjects or findings)
        else None
    )
    runner.require_writable_directory(job.output_directory)
    if comments is not None:
        fit_debt = paper_recipe.fit_model if recipe == "paper" else detector_recipe.fit_model
        debt = fit_debt(comments, job)
        deep = deep_recipe.fit_model(comments, job) if recipe == "deep" else None
        _save_model(job.output_directory / DEBT_MODEL_FILE, _record_encoder(debt, deep))
        if deep:
            _save_model(job.output_directory / DEEP_MODEL_FILE, deep)
    if findings is not None:
        base_job = job._replace(model_directory=str(job.output_directory)) if comments else job
        model = impact_recipe.fit_model(findings, base_job)
        _save_model(job.output_directory / IMPACT_MODEL_FILE, model)
    if subjects is not None:
        _save_model(job.output_directory / FIX_MODEL_FILE, subject_recipe.fit_model(subjects))
        job = job._replace(model_directory=str(job.output_directory))
    if versions is not None:
        fit_risk = (
            thesis_recipe.fit_model
            if recipe == "paper"
            else partial(ranking_recipe.fit_model, fix_repositories=fix_repositories)
        )
        _save_model(job.output_directory / RISK_MODEL_FILE, fit_risk(versions, job))


def adapt_models(corpus: Corpus, job: Job) -> None:
    debt = open_model(get_model_path(DEBT_MODEL_FILE, job.model_directory))
    corrections = corpus.load_corrections()
    has_impacts = any(correction.impact for correction in corrections)
    models: dict[str, bytes] = {}
    if corpus.has_comments or not has_impacts:
        comments = corpus.load_comments()
        try:
            models = _adapt_debt_models(comments, debt, job)
        except SatdlintError as error:
            if not has_impacts:
                raise
            print_stderr(f"note: only the impact model is adapted; for the debt models, {error}")
    if corrections:
        impact = ImpactModel(
            open_model(get_model_path(IMPACT_MODEL_FILE, job.model_directory)), debt
        )
        debt = ModelFile(models[DEBT_MODEL_FILE], DEBT_MODEL_FILE) if models else debt
        models[IMPACT_MODEL_FILE], table = impact_adaptation.adapt_model(corrections, impact, debt)
        runner.print_table(table)
    for name, model in models.items():
        write_file_atomically(job.output_directory / name, model)
    message = f"wrote {' and '.join(sorted(models))} in {job.output_directory}"
    pronoun = "them" if len(models) > 1 else "it"
    print(
        escape_for_logs(f"satdlint: {message}; use {pronoun} with --models {job.output_directory}")
    )


def _adapt_debt_models(
    comments: Sequence[LabelledComment], debt: ModelFile, job: Job
) -> dict[str, bytes]:
    """Return the files in the order to write them: a debt model alone would run without encoder."""
    deep = open_model(get_encoder_path(debt, job.model_directory))
    adapted = adaptation.adapt_models(comments, debt, deep)
    for note in adapted.notes:
        print_stderr(f"note: {note}")
    runner.print_table(adapted.validation_table)
    if adapted.rejection_reason:
        raise SatdlintError(f"wrote nothing: {adapted.rejection_reason}")
    return {
        DEEP_MODEL_FILE: adapted.deep_model,
        DEBT_MODEL_FILE: _record_encoder(adapted.debt_model, adapted.deep_model),
    }


def evaluate_models(corpus: Corpus, names: Sequence[str], job: Job) -> None:
    comments = cache(corpus.load_comments)
    ngram_suite = paper_experiments.build_experiments(comments, job)
    thesis_suite = thesis_experiments.build_experiments(
        partial(corpus.load_versions, THESIS_SET), job
    )
    available = {
        **ngram_suite,
        **thesis_suite,
        **detector_experiments.build_experiments(comments, job),
        **impact_experiment.build_experiments(corpus, job),
        **ranking_experiments.build_experiments(corpus, job),
    }
    selected: dict[str, Experiment] = {}
    for name in names:
        if name == "all":
            if not (corpus.has_comments or corpus.has_versions):
                raise SatdlintError("`all` requires comments or a manifest in --corpus")
            selected |= ngram_suite if corpus.has_comments else {}
            selected |= thesis_suite if corpus.has_versions else {}
        elif name in available:
            selected[name] = available[name]
        else:
            raise SatdlintError(
                f"unknown experiment {name!r}; {suggest_choice(name, [*available, 'all'])}"
            )
    runner.run_experiments(selected, job)


def _record_encoder(debt: bytes, deep: bytes | None) -> bytes:
    """Return `debt` with the checksum of `deep`, so that no other run's encoder pairs with it."""
    model = ModelFile(debt, DEBT_MODEL_FILE)
    checksum = ModelFile(deep, DEEP_MODEL_FILE).checksum if deep else None
    return pack_model(model.kind, model.meta | {ENCODER_KEY: checksum}, model.read_sections())


def _save_model(file: Path, model: bytes) -> None:
    write_file_atomically(file, model)
    print(escape_for_logs(f"satdlint: wrote {file}; use it with --models {file.parent}"))
