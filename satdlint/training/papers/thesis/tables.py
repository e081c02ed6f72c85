"""Builds the tables of outcomes, with the thesis's published values for comparison."""

from collections.abc import Iterable, Mapping, Sequence

from satdlint.training.job import Cell, Table
from satdlint.training.metrics import compute_difference, compute_mean
from satdlint.training.papers.thesis.study import PublishedResults, TrialOutcome
from satdlint.training.papers.thesis.trials import OTHER_PROJECTS

Groups = Mapping[str, Sequence[TrialOutcome]]
Row = dict[str, Cell]

_BASELINES_NOTE = (
    "The largest files are those with the most lines, as many as the first filter listed flags. "
    "pfr is precision less the share of faulty files; flagged is the share of files flagged."
)


def build_table(name: str, title: str, rows: Sequence[Row], note: str = "") -> Table:
    """Return a table of `rows`, without the published and difference columns that are empty."""
    columns = [
        column
        for column in rows[0]
        if not (column.startswith("published_") or column.endswith("_difference"))
        or any(row[column] is not None for row in rows)
    ]
    cells = [[row[column] for column in columns] for row in rows]
    return Table(name, title, columns, cells, note.strip())


def build_numbered_table(number: str, title: str, rows: Sequence[Row], note: str = "") -> Table:
    return build_table(f"table-{number}", f"Table {number}: {title}", rows, note)


def compare_with_published(metric: str, value: float | None, published: float | None) -> Row:
    return {
        metric: value,
        f"published_{metric}": published,
        f"{metric}_difference": compute_difference(value, published),
    }


def format_difference_note(rows: Iterable[Row], metric: str, row_description: str = "rows") -> str:
    """Return a note on the mean absolute difference from the published `metric`, if any."""
    differences = [
        abs(difference)
        for row in rows
        if isinstance(difference := row[f"{metric}_difference"], float)
    ]
    if not differences:
        return ""
    return (
        f"Mean absolute {metric} difference over {len(differences)} {row_description}: "
        f"{compute_mean(differences):.3f}. "
    )


def build_mean_row(outcomes: Sequence[TrialOutcome], published: Sequence[float] | None) -> Row:
    """Return the mean of each metric, followed by the `published` values and the differences."""
    measured: Row = {}
    comparison: Row = {}
    for index, metric in enumerate(("accuracy", "recall", "precision", "f1")):
        value = compute_mean(outcome.scores[index] for outcome in outcomes)
        comparison |= compare_with_published(metric, value, published[index] if published else None)
        measured[metric] = comparison.pop(metric)
    measured["auc"] = compute_mean(outcome.auc for outcome in outcomes)
    measured["pfr"] = compute_mean(outcome.pfr for outcome in outcomes)
    measured["flagged"] = compute_mean(outcome.flagged_fraction for outcome in outcomes)
    return measured | comparison


def build_outcome_rows(outcomes: Iterable[TrialOutcome], published: PublishedResults) -> list[Row]:
    """Return one row per outcome, grouped by target."""
    by_target: dict[str, list[Row]] = {}
    for outcome in outcomes:
        target, training = outcome.trial.target, outcome.trial.training_label
        row = {"target": target, "training": training} | build_mean_row(
            [outcome], published.get_scores(outcome)
        )
        del row["pfr"], row["flagged"]
        by_target.setdefault(target, []).append(row)
    return [row for rows in by_target.values() for row in rows]


def build_predictions_table(
    name: str, column: str, groups: Groups, published: PublishedResults
) -> Table:
    """Return a row per prediction. All `groups` have the same trials; `column` has their keys."""
    rows = []
    for outcomes in zip(*groups.values(), strict=True):
        for label, outcome in zip(groups, outcomes, strict=True):
            row: Row = {"target": outcome.trial.target, "training": outcome.trial.training_label}
            if outcome.trial.training_label == OTHER_PROJECTS:  # Implied by the target.
                del row["training"]
            rows.append(
                row | {column: label} | build_mean_row([outcome], published.get_scores(outcome))
            )
    return build_table(name, "Every prediction", rows, _BASELINES_NOTE)


def build_means_table(name: str, column: str, groups: Groups, published: PublishedResults) -> Table:
    """Return a row per group, with a published mean if all its predictions are published."""
    rows = []
    for label, outcomes in groups.items():
        published_scores = [
            scores for outcome in outcomes if (scores := published.get_scores(outcome))
        ]
        is_complete = len(published_scores) == len(outcomes)
        published_means = [
            sum(values) / len(published_scores) for values in zip(*published_scores, strict=True)
        ]
        rows.append(
            {column: label} | build_mean_row(outcomes, published_means if is_complete else None)
        )
    title = f"Means over {len(next(iter(groups.values())))} predictions"
    return build_table(f"{name}-means", title, rows, _BASELINES_NOTE)


def build_pfr_table(
    number: str, title: str, groups: Groups, published: Mapping[str, float]
) -> Table:
    rows = [
        {"token_class": label}
        | compare_with_published(
            "pfr", compute_mean(outcome.pfr for outcome in outcomes), published.get(label)
        )
        for label, outcomes in groups.items()
    ]
    return build_numbered_table(
        number, title, rows, format_difference_note(rows, "pfr", "token classes")
    )
