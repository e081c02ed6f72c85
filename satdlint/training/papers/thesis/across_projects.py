"""Chapter 5: cross-project prediction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from satdlint.syntax.java_tokens import TOKEN_CLASSES
from satdlint.training.corpora.versions import LabelledVersion
from satdlint.training.fitting.naive_bayes import FilterSettings
from satdlint.training.job import Plot, Table
from satdlint.training.papers.thesis import tables, trials
from satdlint.training.papers.thesis.plots import draw_box_plots
from satdlint.training.papers.thesis.study import PublishedResults, Study, TrialOutcome
from satdlint.training.papers.thesis.tables import Groups, Row

_ALL_TOKENS = FilterSettings("ALL")


def evaluate_single_project(study: Study, published: PublishedResults) -> list[Table | Plot]:
    outcomes = study.run_trials(trials.build_single_project_trials(study.versions), _ALL_TOKENS)
    groups = {"ALL": outcomes} | study.compute_baselines(outcomes)
    rows = _build_training_mean_rows(_group_by_training_project(study), published)
    return [
        _build_pfr_by_target_table(study, outcomes, published),
        tables.build_numbered_table(
            "5.2", "means by training project", rows, tables.format_difference_note(rows, "f1")
        ),
        tables.build_means_table("ex4", "token_class", groups, published),
        tables.build_predictions_table("ex4", "token_class", groups, published),
    ]


def evaluate_all_other_projects(study: Study, published: PublishedResults) -> list[Table | Plot]:
    cross_trials = trials.build_other_projects_trials(study.versions)
    groups = {name: study.run_trials(cross_trials, FilterSettings(name)) for name in TOKEN_CLASSES}
    groups |= study.compute_baselines(groups["ALL"])
    pfr = published.get_value("pfr", "across") or {}
    return [
        _build_best_project_table(study, groups["ALL"], published),
        tables.build_pfr_table("5.4", "mean PFr across projects", groups, pfr),
        *_build_within_across_tables(study, groups["ALL"], published),
        _build_distinct_tokens_table(study, published),
        tables.build_means_table("ex5", "token_class", groups, published),
        draw_box_plots("5.1", "token classes across projects", groups),
        tables.build_predictions_table("ex5", "token_class", groups, published),
    ]


def evaluate_combined_training(study: Study, published: PublishedResults) -> list[Table | Plot]:
    combined = study.run_trials(trials.build_combined_trials(study.versions), _ALL_TOKENS)
    across = _filter_by_targets(
        combined, study.run_trials(trials.build_other_projects_trials(study.versions), _ALL_TOKENS)
    )
    baselines = study.compute_baselines(combined)
    compared = {trials.COMBINED_TRAINING: combined, trials.OTHER_PROJECTS: across} | baselines
    # The thesis lists the targets that have two older versions; a small corpus may have none.
    within = study.run_trials(
        trials.build_older_versions_trials(study.versions, min_older_count=2)
        or trials.build_older_versions_trials(study.versions, min_older_count=1),
        _ALL_TOKENS,
    )
    rows = tables.build_outcome_rows(
        _filter_by_targets(within, within + across + combined), published
    )
    title = "older versions (ex3), other projects (ex5) and both (ex6), with ALL"
    return [
        tables.build_numbered_table("5.7", title, rows, tables.format_difference_note(rows, "f1")),
        tables.build_means_table("ex6", "training", compared, published),
        draw_box_plots("5.2", "other projects, with and without older versions", compared),
        tables.build_predictions_table(
            "ex6", "token_class", {"ALL": combined} | baselines, published
        ),
    ]


def _filter_by_targets(
    reference: Iterable[TrialOutcome], outcomes: Iterable[TrialOutcome]
) -> list[TrialOutcome]:
    """Return the `outcomes` whose target is also a target in `reference`."""
    targets = {outcome.trial.target for outcome in reference}
    return [outcome for outcome in outcomes if outcome.trial.target in targets]


def _group_by_training_project(study: Study) -> Groups:
    outcomes = study.run_trials(trials.build_single_project_trials(study.versions), _ALL_TOKENS)
    return {
        project: [outcome for outcome in outcomes if outcome.trial.training_label == project]
        for project in trials.group_by_project(study.versions)
    }


def _build_training_mean_rows(groups: Groups, published: PublishedResults) -> list[Row]:
    return [
        {
            "training": training,
            "targets": len(outcomes),
            **tables.build_mean_row(outcomes, published.get_value("mean_scores", training)),
        }
        for training, outcomes in groups.items()
    ]


def _build_pfr_by_target_table(
    study: Study, outcomes: Sequence[TrialOutcome], published: PublishedResults
) -> Table:
    projects = list(trials.group_by_project(study.versions))
    rows = []
    disagreement_count = 0
    for version in study.versions:
        pfr = {o.trial.training_label: o.pfr for o in outcomes if o.trial.target == version.name}
        failing = [project for project, value in pfr.items() if value <= 0]
        row: Row = {"target": version.name}
        row |= {f"from_{project}": pfr.get(project) for project in projects}
        row["failing"] = " ".join(failing)
        if published.is_applicable:
            published_failing = published.get_value("no_better_than_chance", version.name)
            differing = sorted(set(failing).symmetric_difference(published_failing))
            disagreement_count += len(differing)
            row |= {
                "published_failing": " ".join(published_failing),
                "failing_difference": " ".join(differing),
            }
        rows.append(row)
    note = "A training project fails when its PFr is 0 or less: it does no better than chance."
    if published.is_applicable:
        agreement_count = len(outcomes) - disagreement_count
        note += f" {agreement_count} of {len(outcomes)} verdicts are the same as the thesis's."
    return tables.build_numbered_table("5.1", "PFr by target and training project", rows, note)


def _build_best_project_table(
    study: Study, across: Sequence[TrialOutcome], published: PublishedResults
) -> Table:
    singles = _group_by_training_project(study)
    best = max(singles, key=lambda project: fmean(o.scores.f1 for o in singles[project]))
    same_targets = f"{trials.OTHER_PROJECTS}, same targets"
    groups = {
        best: singles[best],
        trials.OTHER_PROJECTS: across,
        same_targets: _filter_by_targets(singles[best], across),
    }
    title = "the best single project against all other projects"
    note = "A project does not predict itself; the last row has the same targets as the first."
    return tables.build_numbered_table(
        "5.3", title, _build_training_mean_rows(groups, published), note
    )


def _build_within_across_tables(
    study: Study, across: Sequence[TrialOutcome], published: PublishedResults
) -> list[Table]:
    """Return table 5.5, or no table if no project has two versions."""
    within = study.run_trials(trials.build_single_version_trials(study.versions), _ALL_TOKENS)
    if not within:
        return []
    rows = tables.build_outcome_rows(within + _filter_by_targets(within, across), published)
    cross_project_rows = [row for row in rows if row["training"] == trials.OTHER_PROJECTS]
    note = tables.format_difference_note(
        cross_project_rows, "f1", "cross-project rows"
    ) + tables.format_difference_note(
        (row for row in rows if row not in cross_project_rows), "f1", "rows within projects"
    )
    return [tables.build_numbered_table("5.5", "within and across projects, with ALL", rows, note)]


def _build_distinct_tokens_table(study: Study, published: PublishedResults) -> Table:
    def build_row(label: str, groups: Iterable[Sequence[LabelledVersion]]) -> Row:
        group_counts: Counter[str] = Counter()
        for group in groups:
            group_counts.update(
                {token for version in group for token in study.get_vocabulary(version, _ALL_TOKENS)}
            )
        single_count = sum(count == 1 for count in group_counts.values())
        published_single, published_several = published.get_value("token_kinds", label) or (
            None,
            None,
        )
        published_total = published_single and published_single + published_several
        published_ratio = published_total and published_several / published_total
        return (
            {"tokens_of": label}
            | tables.compare_with_published("in_one", single_count, published_single)
            | tables.compare_with_published(
                "in_several", len(group_counts) - single_count, published_several
            )
            | tables.compare_with_published("total", len(group_counts), published_total)
            | tables.compare_with_published(
                "share",
                (len(group_counts) - single_count) / max(len(group_counts), 1),
                published_ratio,
            )
        )

    projects = trials.group_by_project(study.versions)
    rows = [build_row("all projects", projects.values())]
    rows += [
        build_row(project, ([version] for version in project_versions))
        for project, project_versions in projects.items()
    ]
    note = (
        "The first row counts tokens by the projects that hold them, and the others by versions. "
        "The share is that of tokens in several, which alone can carry over to a prediction."
    )
    return tables.build_numbered_table("5.6", "distinct tokens of ALL", rows, note)
