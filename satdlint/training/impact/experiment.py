"""`--evaluate impact`: scores an impact model on repositories that it was not fitted on."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from sklearn.metrics import f1_score

from satdlint.detection.classifiers.cascade import CascadeClassifier, select_best_kind
from satdlint.detection.classifiers.features import split_words
from satdlint.detection.impact.inputs import CODE_SOURCES
from satdlint.detection.impact.model import Assessment, ImpactModel
from satdlint.errors import SatdlintError
from satdlint.findings import IMPACTS, MIN_GATE_CONFIDENCE
from satdlint.pipeline.model_loader import (
    DEBT_MODEL_FILE,
    IMPACT_MODEL_FILE,
    get_model_path,
    open_model,
)
from satdlint.training.arrays import Floats
from satdlint.training.corpora.corpus import Corpus
from satdlint.training.corpora.impact import IMPACT_CORPUS, LabelledFinding
from satdlint.training.impact.recipe import load_findings
from satdlint.training.job import SEED, Experiment, ExperimentFunction, Job, Table
from satdlint.training.metrics import compute_auc, compute_binary_scores, compute_mean

_TOP_COUNT = 20
_RANDOM_ORDER_COUNT = 200


def build_experiments(corpus: Corpus, job: Job) -> dict[str, Experiment]:
    def prepare_experiment() -> ExperimentFunction:
        if not corpus.has_findings:
            raise SatdlintError(f"the experiment impact requires --corpus {IMPACT_CORPUS}")
        model = ImpactModel(open_model(get_model_path(IMPACT_MODEL_FILE, job.model_directory)))
        return lambda: build_tables(
            model, load_findings("test", job), load_findings("test-code", job)
        )

    return {"impact": Experiment("The impact model on other repositories", prepare_experiment)}


def build_tables(
    model: ImpactModel, findings: Sequence[LabelledFinding], code: Sequence[LabelledFinding]
) -> list[Table]:
    """`findings` are all those of some repositories, and `code` tests and stubs of others."""
    assessments = [model.assess_input(finding.input) for finding in findings]
    linear = [model.interpret_logits(model.compute_linear_logits(f.input)) for f in findings]
    rng = np.random.default_rng(SEED)
    random_rows = [
        score_order(findings, rng.random(len(findings))) for _ in range(_RANDOM_ORDER_COUNT)
    ]
    orders = {
        "The linear term alone": [each.score for each in linear],
        "The impact model": [each.score for each in assessments],
        "The best order": [-IMPACTS.index(finding.impact) for finding in findings],
    }
    ranking = Table(
        "impact",
        f"The order of {len(findings):,} findings, as the mean over repositories",
        ("Order", "High in the first 20, over the best", "Low in the first 20", "AUC for high"),
        [
            ("A random order", *map(compute_mean, zip(*random_rows, strict=True))),
            *((name, *score_order(findings, np.array(scores))) for name, scores in orders.items()),
        ],
    )
    return [
        ranking,
        _build_level_table(findings, assessments),
        _build_kind_table(findings, assessments),
        _build_code_table(model, code),
    ]


def score_order(findings: Sequence[LabelledFinding], scores: Floats) -> list[float | None]:
    """Return the three columns of the table `impact`. A higher score comes earlier."""
    repos = np.array([finding.repo for finding in findings])
    impacts = np.array([finding.impact for finding in findings])
    rows = []
    for repo in np.unique(repos):
        labels, repo_scores = impacts[repos == repo], scores[repos == repo]
        first = labels[np.argsort(-repo_scores, kind="stable")[:_TOP_COUNT]]
        best_count = min((labels == "high").sum(), _TOP_COUNT)
        high_share = (first == "high").sum() / best_count if best_count else None
        rows.append(
            (high_share, (first == "low").mean(), compute_auc(labels == "high", repo_scores))
        )
    return list(map(compute_mean, zip(*rows, strict=True)))


def _build_level_table(
    findings: Sequence[LabelledFinding], assessments: Sequence[Assessment]
) -> Table:
    expected = np.array([finding.impact for finding in findings])
    actual = np.array([assessment.impact for assessment in assessments])
    rows = [
        (impact, int((expected == impact).sum()), scores.recall, scores.precision)
        for impact in IMPACTS
        for scores in [compute_binary_scores(expected == impact, actual == impact)]
    ]
    return Table("impact-levels", "Each impact", ("Impact", "Labels", "Recall", "Precision"), rows)


def _build_kind_table(
    findings: Sequence[LabelledFinding], assessments: Sequence[Assessment]
) -> Table:
    is_comment = [finding.input.source not in CODE_SOURCES for finding in findings]
    comments = list(compress(findings, is_comment))
    cascade = CascadeClassifier(open_model(get_model_path(DEBT_MODEL_FILE, None)))
    predictions = {
        "The debt model, which sees tags and tickets": [
            select_best_kind(cascade.compute_kind_scores(split_words(finding.input.text)))
            for finding in comments
        ],
        "The impact model": [each.kind for each in compress(assessments, is_comment)],
    }
    expected = [finding.kind for finding in comments]
    rows = [
        (
            name,
            float(f1_score(expected, kinds, average="macro")),
            float(np.mean(np.array(kinds) == expected)),
        )
        for name, kinds in predictions.items()
    ]
    title = f"The types of {len(comments):,} findings in comments"
    return Table("impact-types", title, ("Model", "Macro F1", "Accuracy"), rows)


def _build_code_table(model: ImpactModel, findings: Sequence[LabelledFinding]) -> Table:
    confidences = np.array(
        [1.0 if f.has_tag else model.assess_input(f.input).confidence for f in findings]
    )
    is_debt = np.array([f.verdict == "debt" or f.impact != "low" for f in findings])
    thresholds = {
        "Match the rules": 0.0,
        "Are reported": model.config.min_code_confidence,
        "Fail a gate": MIN_GATE_CONFIDENCE,
    }
    rows = [
        (name, int((confidences >= threshold).sum()), scores.precision, scores.recall)
        for name, threshold in thresholds.items()
        for scores in [compute_binary_scores(is_debt, confidences >= threshold)]
    ]
    columns = ("Those that", "Count", "Share that is debt", "Share of the debt")
    note = "What is unclear and of low impact counts as no debt."
    return Table("impact-code", "Disabled tests and stubs", columns, rows, note)
