"""The six experiments of Hirata's thesis on fault-prone filtering (2012)."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from satdlint.errors import SatdlintError
from satdlint.training.corpora.versions import THESIS_SET, LabelledVersion
from satdlint.training.fitting.naive_bayes import require_both_classes
from satdlint.training.job import Experiment, ExperimentFunction, Job, Plot, Table
from satdlint.training.papers.thesis import across_projects, trials, within_project
from satdlint.training.papers.thesis.study import PublishedResults, Study


class _ExperimentSpec(NamedTuple):
    title: str
    run: Callable[[Study, PublishedResults], Sequence[Table | Plot]]
    min_versions: int = 1
    """At least one project must have this many versions."""
    min_projects: int = 1


_SPECS = {
    "ex1": _ExperimentSpec(
        "Bernoulli against multinomial", within_project.compare_models, min_versions=2
    ),
    "ex2": _ExperimentSpec("Token classes", within_project.compare_token_classes, min_versions=2),
    "ex3": _ExperimentSpec(
        "Older versions combined", within_project.combine_versions, min_versions=3
    ),
    "ex4": _ExperimentSpec(
        "One other project", across_projects.evaluate_single_project, min_projects=2
    ),
    "ex5": _ExperimentSpec(
        "All other projects", across_projects.evaluate_all_other_projects, min_projects=2
    ),
    "ex6": _ExperimentSpec(
        "All other projects and older versions",
        across_projects.evaluate_combined_training,
        min_versions=2,
        min_projects=2,
    ),
}


def build_experiments(
    load_versions: Callable[[], list[LabelledVersion]], job: Job
) -> dict[str, Experiment]:
    """Return the experiments by name.

    If any version is in the set `thesis`, only that set is used.
    """

    @cache
    def get_study() -> Study:
        versions = load_versions()
        versions = [version for version in versions if version.dataset == THESIS_SET] or versions
        require_both_classes(
            bug_count for version in versions for bug_count in version.bug_counts.values()
        )
        return Study(versions, job)

    def prepare_experiment(name: str, spec: _ExperimentSpec) -> ExperimentFunction:
        _require_corpus_size(name, spec, get_study().versions)
        return partial(spec.run, get_study(), PublishedResults(get_study().versions))

    return {
        name: Experiment(spec.title, partial(prepare_experiment, name, spec))
        for name, spec in _SPECS.items()
    }


def _require_corpus_size(
    name: str, spec: _ExperimentSpec, versions: Sequence[LabelledVersion]
) -> None:
    projects = trials.group_by_project(versions)
    if len(projects) < spec.min_projects:
        raise SatdlintError(
            f"{name} needs {spec.min_projects} projects, and the corpus has {len(projects)}"
        )
    max_version_count = max(map(len, projects.values()))
    if max_version_count < spec.min_versions:
        raise SatdlintError(
            f"{name} needs a project with {spec.min_versions} versions, "
            f"and none in the corpus has more than {max_version_count}"
        )
