"""The paper's tables and confusion matrices, with its published values for comparison."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.metrics import confusion_matrix

from satdlint.detection.classifiers.paper_model import CLASSES
from satdlint.training.arrays import Floats, Integers
from satdlint.training.corpora.public_comments import MALDONADO_PROJECTS
from satdlint.training.job import Cell, Table
from satdlint.training.metrics import compute_difference, compute_mean
from satdlint.training.papers.ngram.dataset import DESIGN, NONE, REQUIREMENT, count_classes
from satdlint.training.papers.ngram.method import (
    compute_cost_errors,
    compute_effect_size,
    compute_scores,
    compute_wilcoxon_p_value,
)
from satdlint.training.papers.ngram.study import PAPER_APPROACH, PUBLISHED_RESULTS, Study

Row = dict[str, Cell]
Metrics = Mapping[str, float | None]


def build_table(name: str, title: str, rows: Sequence[Row], note: str = "") -> Table:
    """Return a table of `rows`, with columns in order of first occurrence."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return Table(name, title, columns, [[row.get(key) for key in columns] for row in rows], note)


def compare_with_published(study: Study, measured: Metrics, published: Metrics) -> Row:
    """Return `measured` and, on the paper's data, the `published` values and the differences."""
    common_names = [name for name in measured if name in published] if study.is_papers_data else []
    return {
        **measured,
        **{f"published_{name}": published[name] for name in common_names},
        **{
            f"{name}_difference": compute_difference(measured[name], published[name])
            for name in common_names
        },
    }


def build_dataset_table(study: Study) -> Table:
    rows: list[Row] = []
    for project, labels in study.labels.items():
        counts = count_classes(study.dataset, study.dataset.select_project_rows(project))
        for label, count in zip(CLASSES, counts, strict=True):
            published = _get_project_values(
                {"percent": PUBLISHED_RESULTS["percentages"][label]}, project
            )
            metrics = compare_with_published(
                study, {"percent": 100 * count / len(labels)}, published
            )
            rows.append({"project": project, "class": label, "comments": count, **metrics})
    note = (
        f"Left out: {study.excluded_count:,} comments that are unclear, or debt of "
        f"another or no type."
    )
    return build_table("eq1-dataset", "Table I: the comments of each project", rows, note)


def build_score_tables(
    study: Study, name: str, title: str, baselines: Sequence[str], metric_names: Sequence[str]
) -> list[Table]:
    """Return the scores of each approach by project, and a table of their means."""
    rows: list[Row] = []
    means: list[Row] = []
    paper_scores = _compute_project_scores(study, PAPER_APPROACH)
    for approach in (PAPER_APPROACH, *baselines):
        measured, published = (
            _compute_project_scores(study, approach),
            PUBLISHED_RESULTS["scores"][approach],
        )
        for project, prediction in study.get_predictions(approach).items():
            metrics = {metric_name: measured[project][metric_name] for metric_name in metric_names}
            row = compare_with_published(study, metrics, _get_project_values(published, project))
            rows.append({"project": project, "approach": approach, **row})
            rows[-1]["trees"] = prediction.tree_count
        measured_means = {
            key: compute_mean(project[key] for project in measured.values()) for key in metric_names
        }
        published_means = {key: compute_mean(series) for key, series in published.items()}
        means.append(
            {"approach": approach, **compare_with_published(study, measured_means, published_means)}
        )
        if approach != PAPER_APPROACH:
            means[-1] |= _count_wins(paper_scores, measured, metric_names)
    note = (
        f"Wins: the projects, of {len(paper_scores)}, on which {PAPER_APPROACH} does "
        f"better than the approach."
    )
    return [
        build_table(name, title, rows),
        build_table(f"{name}-means", "Means over projects", means, note),
    ]


def build_significance_table(
    study: Study, name: str, title: str, baselines: Sequence[str], binary: bool = False
) -> Table:
    """Test against each of `baselines`. With `binary`, the debt types are merged."""
    rows: list[Row] = []
    for baseline in baselines:
        for project in study.labels:
            errors = [
                _compute_project_errors(study, approach, project, binary)
                for approach in (PAPER_APPROACH, baseline)
            ]
            published = _get_project_values(
                {"effect": PUBLISHED_RESULTS["effect_sizes"][baseline]}, project
            )
            row: Row = {
                "project": project,
                "rival": baseline,
                "p": compute_wilcoxon_p_value(*errors),
            }
            if study.is_papers_data:
                default_p_value = PUBLISHED_RESULTS["usual_p_value"]
                row["published_p"] = PUBLISHED_RESULTS["p_values"].get(
                    f"{baseline} on {project}", default_p_value
                )
            rows.append(
                row
                | compare_with_published(study, {"effect": compute_effect_size(*errors)}, published)
            )
    note = (
        "p: Wilcoxon's signed-rank test of the comments' cost errors. effect: Vargha and "
        f"Delaney's A, above 0.5 when the error of {PAPER_APPROACH} is more often the lower."
    )
    return build_table(f"{name}-tests", title, rows, note)


def _get_project_values(series: Mapping[str, Sequence[float]], project: str) -> Metrics:
    if project not in MALDONADO_PROJECTS:
        return {}
    return {name: values[MALDONADO_PROJECTS.index(project)] for name, values in series.items()}


def _compute_project_scores(study: Study, approach: str) -> dict[str, dict[str, float]]:
    predictions = study.get_predictions(approach).items()
    return {
        name: compute_scores(study.labels[name], fold.probabilities) for name, fold in predictions
    }


def _count_wins(
    paper_scores: dict[str, dict[str, float]],
    baseline: dict[str, dict[str, float]],
    metric_names: Sequence[str],
) -> Row:
    return {
        f"{key}_wins": sum(
            sign * (paper_scores[name][key] - baseline[name][key]) > 0 for name in paper_scores
        )
        for key, sign in (("f1", 1), ("mmce", -1))
        if key in metric_names
    }


def _compute_project_errors(study: Study, approach: str, project: str, binary: bool) -> Floats:
    labels = study.labels[project]
    probabilities = study.get_predictions(approach)[project].probabilities
    if binary:
        labels = (labels != NONE).astype(np.int64)
        probabilities = np.c_[probabilities[:, NONE], 1 - probabilities[:, NONE]]
    return compute_cost_errors(labels, probabilities)


def build_confusion_tables(study: Study) -> list[Table]:
    all_classes = (NONE, DESIGN, REQUIREMENT)
    measured = _compute_confusion_matrix(study, PAPER_APPROACH, all_classes)
    rows = _build_matrix_rows(PAPER_APPROACH, measured, all_classes)
    recall_rows: list[Row] = []
    for debt_class, published in (
        (DESIGN, {"found": PUBLISHED_RESULTS["design_found"]}),
        (REQUIREMENT, {"gain": PUBLISHED_RESULTS["requirement_found_beyond_baseline"]}),
    ):
        approach = f"max-entropy-{CLASSES[debt_class]}"
        baseline = _compute_confusion_matrix(study, approach, (NONE, debt_class))
        rows += _build_matrix_rows(approach, baseline, (NONE, debt_class))
        metrics = {
            "comments": int(measured[debt_class].sum()),
            "found": int(measured[debt_class, debt_class]),
            "baseline_found": int(baseline[1, 1]),
            "gain": int(measured[debt_class, debt_class] - baseline[1, 1]),
        }
        recall_rows.append(
            {"class": CLASSES[debt_class], **compare_with_published(study, metrics, published)}
        )
    note = "Each baseline is fitted and tested without the other type of debt."
    return [
        build_table("eq4", "Figures 2 and 3: confusion matrices of all test projects", rows, note),
        build_table(
            "eq4-found",
            f"Debt given its true type, by {PAPER_APPROACH} and by the baseline",
            recall_rows,
        ),
    ]


def _compute_confusion_matrix(study: Study, approach: str, classes: Sequence[int]) -> Integers:
    """Return the matrix over `classes`, which are the columns of the approach's probabilities."""
    folds = study.get_predictions(approach)
    actual = np.concatenate([study.labels[project] for project in folds])
    predicted = np.concatenate([fold.probabilities.argmax(axis=1) for fold in folds.values()])
    return np.asarray(confusion_matrix(actual, np.take(classes, predicted), labels=classes))


def _build_matrix_rows(approach: str, matrix: Integers, classes: Sequence[int]) -> list[Row]:
    columns = [f"predicted_{CLASSES[label]}" for label in classes]
    return [
        {"approach": approach, "actual": CLASSES[label], **dict(zip(columns, counts, strict=True))}
        for label, counts in zip(classes, matrix.tolist(), strict=True)
    ]
