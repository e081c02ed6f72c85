"""Each experiment's training and target versions. `versions` are sorted oldest first."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from satdlint.training.corpora.versions import LabelledVersion

OLDER_VERSIONS = "older versions"
OTHER_PROJECTS = "other projects"
COMBINED_TRAINING = f"{OTHER_PROJECTS} + {OLDER_VERSIONS}"


class Trial(NamedTuple):
    training_label: str
    """The name of the training data in tables."""
    versions: tuple[str, ...]
    target: str


def group_by_project(versions: Sequence[LabelledVersion]) -> dict[str, list[LabelledVersion]]:
    grouped: dict[str, list[LabelledVersion]] = {}
    for version in versions:
        grouped.setdefault(version.project, []).append(version)
    return grouped


def build_single_version_trials(versions: Sequence[LabelledVersion]) -> list[Trial]:
    return [
        _create_trial(version.name, [version], target)
        for target, older, _ in _iter_targets(versions)
        for version in older
    ]


def build_older_versions_trials(
    versions: Sequence[LabelledVersion], min_older_count: int
) -> list[Trial]:
    return [
        _create_trial(OLDER_VERSIONS, older, target)
        for target, older, _ in _iter_targets(versions)
        if len(older) >= min_older_count
    ]


def build_single_project_trials(versions: Sequence[LabelledVersion]) -> list[Trial]:
    return [
        _create_trial(project, training, target)
        for target, _, others in _iter_targets(versions)
        for project, training in group_by_project(others).items()
    ]


def build_other_projects_trials(versions: Sequence[LabelledVersion]) -> list[Trial]:
    return [
        _create_trial(OTHER_PROJECTS, others, target)
        for target, _, others in _iter_targets(versions)
        if others
    ]


def build_combined_trials(versions: Sequence[LabelledVersion]) -> list[Trial]:
    return [
        _create_trial(COMBINED_TRAINING, others + older, target)
        for target, older, others in _iter_targets(versions)
        if older and others
    ]


def _iter_targets(
    versions: Sequence[LabelledVersion],
) -> Iterator[tuple[LabelledVersion, list[LabelledVersion], list[LabelledVersion]]]:
    """Yield `(version, older versions of its project, versions of other projects)`."""
    for project, project_versions in group_by_project(versions).items():
        others = [version for version in versions if version.project != project]
        for index, target in enumerate(project_versions):
            yield target, project_versions[:index], others


def _create_trial(
    label: str, training: Iterable[LabelledVersion], target: LabelledVersion
) -> Trial:
    return Trial(label, tuple(version.name for version in training), target.name)
