"""Chapter 4: within-project prediction, from older versions to newer ones."""

from satdlint.risk.bayes import BAYES_MODELS
from satdlint.syntax.java_tokens import TOKEN_CLASSES
from satdlint.training.fitting.naive_bayes import FilterSettings
from satdlint.training.job import Plot, Table
from satdlint.training.papers.thesis import tables, trials
from satdlint.training.papers.thesis.plots import draw_box_plots
from satdlint.training.papers.thesis.study import PublishedResults, Study


def compare_models(study: Study, published: PublishedResults) -> list[Table | Plot]:
    single_trials = trials.build_single_version_trials(study.versions)
    groups = {
        event_model: study.run_trials(single_trials, FilterSettings("ALL", event_model))
        for event_model in BAYES_MODELS
    }
    groups |= study.compute_baselines(groups["bernoulli"])
    return [
        _build_versions_table(study, published),
        tables.build_means_table("ex1", "bayes", groups, published),
        draw_box_plots("4.1", "the Bernoulli and the multinomial model", groups),
        tables.build_predictions_table("ex1", "bayes", groups, published),
    ]


def compare_token_classes(study: Study, published: PublishedResults) -> list[Table | Plot]:
    single_trials = trials.build_single_version_trials(study.versions)
    groups = {name: study.run_trials(single_trials, FilterSettings(name)) for name in TOKEN_CLASSES}
    groups |= study.compute_baselines(groups["ALL"])
    pfr = published.get_value("pfr", "within") or {}
    return [
        tables.build_pfr_table("4.1", "mean PFr within projects", groups, pfr),
        tables.build_means_table("ex2", "token_class", groups, published),
        draw_box_plots("4.2", "token classes within projects", groups),
        tables.build_predictions_table("ex2", "token_class", groups, published),
    ]


def combine_versions(study: Study, published: PublishedResults) -> list[Table | Plot]:
    settings = FilterSettings("CODE+EOL")
    combined = study.run_trials(
        trials.build_older_versions_trials(study.versions, min_older_count=2), settings
    )
    targets = {outcome.trial.target for outcome in combined}
    single_trials = [
        t for t in trials.build_single_version_trials(study.versions) if t.target in targets
    ]
    rows = tables.build_outcome_rows(
        study.run_trials(single_trials, settings) + combined, published
    )
    groups = {settings.token_class: combined} | study.compute_baselines(combined)
    title = "one older version against all of them, with CODE+EOL"
    return [
        tables.build_numbered_table("4.2", title, rows, tables.format_difference_note(rows, "f1")),
        tables.build_means_table("ex3", "token_class", groups, published),
        tables.build_predictions_table("ex3", "token_class", groups, published),
    ]


def _build_versions_table(study: Study, published: PublishedResults) -> Table:
    rows = []
    for version in study.versions:
        faulty_count = sum(bug_count > 0 for bug_count in version.bug_counts.values())
        published_faulty, published_clean = published.get_value("files", version.name) or (
            None,
            None,
        )
        published_ratio = published_faulty and published_faulty / (
            published_faulty + published_clean
        )
        rows.append(
            {"version": version.name}
            | tables.compare_with_published("faulty", faulty_count, published_faulty)
            | tables.compare_with_published(
                "clean", len(version.bug_counts) - faulty_count, published_clean
            )
            | tables.compare_with_published(
                "share", faulty_count / len(version.bug_counts), published_ratio
            )
        )
    note = "Files with at least one fault, files with none, and the share of the former."
    if not published.is_applicable:
        note += " These are not the thesis's 28 versions, so its figures are left out."
    return tables.build_numbered_table("3.1", "target versions", rows, note)
