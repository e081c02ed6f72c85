"""The experiments `detector` and `deep`: leave-one-project-out cross-validation."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.errors import SatdlintError
from satdlint.training.arrays import Mask
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.corpora.public_comments import MALDONADO_PROJECTS, apply_label_corrections
from satdlint.training.corpora.references import (
    LINE_LABEL_PREFIX,
    SYNTHETIC_PROJECT,
    UNLABELLED_PROJECT,
)
from satdlint.training.debt.encoder.recipe import fit_models_for_masks
from satdlint.training.debt.evaluation import (
    CommentOutcome,
    classify_comments,
    compute_kind_scores,
    compute_scores_at_threshold,
    open_detector,
    select_untagged,
)
from satdlint.training.debt.recipe import fit_rows
from satdlint.training.debt.rows import TrainingRows, build_rows, deduplicate_comments
from satdlint.training.job import Cell, ExperimentFunction, Job, Table
from satdlint.training.metrics import compute_mean
from satdlint.training.steps import run_steps

_TAG_SEARCH = re.compile(r"\b(?:todo|fixme|xxx|hack)\b", re.IGNORECASE)
_CONFIDENCE_BIN_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9, 1.01)


class FoldResult(NamedTuple):
    """The predictions of one detector on its held-out project."""

    outcomes: list[CommentOutcome]
    threshold: float


def prepare_experiment(
    comments: Sequence[LabelledComment], with_encoder: bool, job: Job
) -> ExperimentFunction:
    projects = _select_test_projects(comments)
    is_maldonado = tuple(projects) == MALDONADO_PROJECTS
    corrected = (
        deduplicate_comments(apply_label_corrections(comments, job.repos_directory))
        if is_maldonado
        else []
    )
    return partial(
        _run_experiment, deduplicate_comments(comments), corrected, projects, with_encoder, job
    )


def _select_test_projects(comments: Sequence[LabelledComment]) -> list[str]:
    """Return Maldonado's ten projects if `comments` has them, else every project with debt."""
    projects = {comment.project for comment in comments if comment.is_debt}
    if len(projects) < 2:
        raise SatdlintError(
            "leave-one-project-out validation requires two projects with debt comments; "
            "name each row's project in a column projectname"
        )
    if projects.issuperset(MALDONADO_PROJECTS):
        return list(MALDONADO_PROJECTS)
    pseudo_projects = {
        name
        for name in projects
        if name in (SYNTHETIC_PROJECT, UNLABELLED_PROJECT) or name.startswith(LINE_LABEL_PREFIX)
    }
    return sorted(projects - pseudo_projects or projects - {SYNTHETIC_PROJECT})


def _run_experiment(
    comments: Sequence[LabelledComment],
    corrected: Sequence[LabelledComment],
    projects: Sequence[str],
    with_encoder: bool,
    job: Job,
) -> list[Table]:
    [rows] = run_steps("Splitting comments", build_rows, [(comments,)], job)
    masks = [
        rows.broadcast_comment_values(c.project != project for c in rows.comments)
        for project in projects
    ]
    encoders = fit_models_for_masks(rows, masks, job) if with_encoder else [None] * len(masks)
    calls = [(rows, *fold) for fold in zip(masks, encoders, projects, strict=True)]
    folds = run_steps("Leaving out each project", run_fold, calls, job)
    fold_results = dict(zip(projects, folds, strict=True))
    outcomes = [
        outcome for fold_result in fold_results.values() for outcome in fold_result.outcomes
    ]
    name = "deep" if with_encoder else "detector"
    metrics = {
        project: _compute_metrics(
            fold_result,
            _select_project_comments(project, comments),
            _select_project_comments(project, corrected),
        )
        for project, fold_result in fold_results.items()
    }
    return [
        _build_detection_table(name, metrics),
        _build_kind_table(name, outcomes),
        _build_calibration_table(name, outcomes),
    ]


def run_fold(
    rows: TrainingRows, training_mask: Mask, encoder: bytes | None, project: str
) -> FoldResult:
    model = fit_rows(rows, training_mask)
    outcomes = classify_comments(
        open_detector(model, encoder, 0), _select_project_comments(project, rows.comments)
    )
    return FoldResult(outcomes, open_detector(model).threshold)


def _select_project_comments(
    project: str, comments: Sequence[LabelledComment]
) -> list[LabelledComment]:
    return [comment for comment in comments if comment.project == project]


def _compute_metrics(
    fold_result: FoldResult,
    comments: Sequence[LabelledComment],
    corrected: Sequence[LabelledComment],
) -> list[float | None]:
    def compute_f1(
        labelled: Sequence[LabelledComment], outcomes: Sequence[CommentOutcome]
    ) -> float | None:
        pairs = zip(outcomes, labelled, strict=False)
        relabelled = [outcome._replace(label=comment.label) for outcome, comment in pairs]
        return (
            compute_scores_at_threshold(relabelled, fold_result.threshold).f1 if labelled else None
        )

    tag_search_outcomes = [
        CommentOutcome("", True, bool(_TAG_SEARCH.search(each.text)), None) for each in comments
    ]
    untagged_scores = compute_scores_at_threshold(
        select_untagged(fold_result.outcomes), fold_result.threshold
    )
    return [
        *(
            compute_f1(comments, outcomes)
            for outcomes in (tag_search_outcomes, fold_result.outcomes)
        ),
        untagged_scores.precision,
        untagged_scores.recall,
        *(
            compute_f1(corrected, outcomes)
            for outcomes in (tag_search_outcomes, fold_result.outcomes)
        ),
    ]


def _build_detection_table(name: str, metrics: dict[str, list[float | None]]) -> Table:
    rows: list[list[Cell]] = [[project, *row] for project, row in metrics.items()]
    rows.append(["mean", *map(compute_mean, zip(*metrics.values(), strict=True))])
    metric_names = ["tag search F1", "F1", "untagged precision", "untagged recall"]
    return Table(
        name,
        "Debt of any type, at the default threshold",
        [
            "project",
            *metric_names,
            *(f"{metric_name}, corrected" for metric_name in metric_names[:2]),
        ],
        rows,
        "Repeats are dropped. The tag search finds the words TODO, FIXME, XXX and HACK in any "
        "letter case, and nothing else. Yu et al. corrected Maldonado's labels.",
    )


def _build_kind_table(name: str, outcomes: Sequence[CommentOutcome]) -> Table:
    scores = compute_kind_scores(outcomes)
    counts = Counter(outcome.label for outcome in outcomes if outcome.label in DEBT_KINDS)
    majority_kind = max(counts, key=counts.__getitem__, default=None)
    baseline_scores = compute_kind_scores(
        [outcome._replace(kind=majority_kind) for outcome in outcomes]
    )
    rows: list[list[Cell]] = [
        [kind, counts[kind], score.precision, score.recall, score.f1, baseline_scores[kind].f1]
        for kind, score in scores.items()
    ]
    macro = [
        compute_mean(score.f1 for score in each.values()) for each in (scores, baseline_scores)
    ]
    rows.append(["macro", counts.total(), None, None, *macro])
    return Table(
        f"{name}-types",
        "Types, over all projects' debt comments",
        ["type", "comments", "precision", "recall", "F1", "F1 of the commonest type for all"],
        rows,
        "A tag search gives no type.",
    )


def _build_calibration_table(name: str, outcomes: Sequence[CommentOutcome]) -> Table:
    unambiguous = [outcome for outcome in select_untagged(outcomes) if outcome.label != "unclear"]
    rows: list[list[Cell]] = []
    for low, high in zip((0.0, *_CONFIDENCE_BIN_EDGES), _CONFIDENCE_BIN_EDGES, strict=False):
        bin_outcomes = [outcome for outcome in unambiguous if low <= outcome.confidence < high]
        confidence = compute_mean(outcome.confidence for outcome in bin_outcomes)
        debt_rate = compute_mean(outcome.label != "none" for outcome in bin_outcomes)
        rows.append([f"{low:.1f} to {min(high, 1):.1f}", len(bin_outcomes), confidence, debt_rate])
    return Table(
        f"{name}-calibration",
        "Confidence against labels, untagged comments",
        ["confidence", "comments", "mean confidence", "share labelled debt"],
        rows,
    )
