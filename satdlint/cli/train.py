"""`satdlint train`."""

import argparse
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from satdlint.cli.options import CommandParser
from satdlint.errors import EXIT_OK, SatdlintError
from satdlint.syntax.java_tokens import TOKEN_CLASSES
from satdlint.training.corpora.corpus import Corpus
from satdlint.training.corpora.impact import IMPACT_CORPUS
from satdlint.training.job import Job
lazy from satdlint.training import tasks

_TRAIN_PACKAGES = ("imblearn", "joblib", "matplotlib", "numpy", "scipy", "sklearn")
_TRAIN_DEEP_PACKAGES = ("huggingface_hub", "safetensors", "torch")


def run_command(arguments: Sequence[str]) -> int:
    options = _parse_options(arguments)
    experiments = ",".join(options.evaluate).lower().split(",") if options.evaluate else []
    # Given --models, `deep-modern` only scores them.
    fine_tuning = {"deep"} if options.models else {"deep", "deep-modern"}
    if not fine_tuning.isdisjoint([options.recipe, *experiments]):
        _require_extra("training the encoder", "train-deep", _TRAIN_PACKAGES + _TRAIN_DEEP_PACKAGES)
    if IMPACT_CORPUS in options.corpus and not (experiments or options.adapt):
        _require_extra("training the impact model", "train-deep", (*_TRAIN_PACKAGES, "torch"))
    _require_extra("train", "train", _TRAIN_PACKAGES)

    job = Job(
        options.output,
        options.repos or user_cache_path("satdlint") / "repos",
        options.jobs or -1,
        options.token_class,
        options.bayes,
        options.models,
    )
    corpus = Corpus(options.corpus, job.repos_directory)
    if experiments:
        tasks.evaluate_models(corpus, experiments, job)
    elif options.adapt:
        tasks.adapt_models(corpus, job)
    else:
        tasks.fit_models(corpus, options.recipe, job)
    return EXIT_OK


def _require_extra(feature: str, extra: str, packages: Sequence[str]) -> None:
    if not all(map(find_spec, packages)):
        raise SatdlintError(
            f'{feature} needs the `{extra}` extra; run pipx install --force ".[{extra}]" in a '
            f'clone of satdlint, or pipx install --force "satdlint[{extra}] @ git+URL" with its URL'
        )


def _parse_options(arguments: Sequence[str]) -> argparse.Namespace:
    parser = CommandParser("train", "Fit models from labelled data, or run experiments on it.")
    add = parser.add_argument
    add(
        "--corpus",
        action="append",
        required=True,
        metavar="SOURCE",
        help="a CSV of comments, versions or commits, or a public corpus: `maldonado`, "
        "`maldonado-corrected`, `guo`, `tesoro`, `modern`, `hirata`, `faults`, `fixes`, "
        "`impact`, `subjects` or `apachejit`",
    )
    add("--output", type=Path, required=True, metavar="DIR", help="where results are written")
    add("--repos", type=Path, metavar="DIR", help="holds DIR/owner/name (your cache folder)")
    add_task = parser.add_mutually_exclusive_group().add_argument
    add_task(
        "--evaluate",
        action="append",
        metavar="NAME",
        help="run an experiment: eq1 to eq4, undersampling, ex1 to ex6, `all` of those that "
        "suit the corpus, or detector, modern, deep, deep-modern, adapt, impact, risk, risk-fixes, "
        "risk-commits or fix-subjects",
    )
    add_task(
        "--adapt", action="store_true", help="adapt the debt and impact models to your own labels"
    )
    add_task(
        "--recipe",
        choices=("default", "paper", "deep"),
        help="`paper` fits exactly as the papers do; `deep` also fine-tunes the encoder",
    )
    add("--models", metavar="DIR", help="the model to adapt, or to score without fitting (bundled)")
    add(
        "--token-class",
        type=str.upper,
        choices=TOKEN_CLASSES,
        default="ALL",
        metavar="CLASS",
        help=f"the filter's tokens: {', '.join(TOKEN_CLASSES)} (ALL)",
    )
    add("--bayes", choices=("bernoulli", "multinomial"), default="bernoulli", help="(bernoulli)")
    add("--jobs", type=int, metavar="N", help="worker processes (one for each core)")
    return parser.parse_arguments(arguments)
