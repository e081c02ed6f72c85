"""The entry points of a check: analysis, then policy, then the exit status."""

import os
from collections.abc import Callable, Sequence
from itertools import filterfalse

from satdlint.config import FORMATS_WITH_RISK
from satdlint.errors import EXIT_ERROR, EXIT_GATE, EXIT_OK
from satdlint.findings import CheckResult
from satdlint.git.changes import Comparison, FileChange
from satdlint.pipeline.project import Project
from satdlint.pipeline.score_cache import cache_encoder_scores
from satdlint.pipeline.sources import read_required_text
lazy from satdlint.pipeline.check_change import check_change
lazy from satdlint.pipeline.check_tree import check_tree
lazy from satdlint.pipeline.resolve import resolve_conditions
lazy from satdlint.pipeline.review import add_review_details
lazy from satdlint.policy.apply import apply_policy
lazy from satdlint.policy.baseline import Baseline, merge_baseline


def check_paths(project: Project, paths: Sequence[str]) -> CheckResult:
    baseline = load_baseline(project.settings.baseline)
    result = apply_policy(check_tree(project, paths).result, project, baseline, paths)
    return add_review_details(result, project) if project.settings.format == "markdown" else result


def check_comparison(
    project: Project,
    comparison: Comparison,
    is_reported: Callable[[FileChange], bool] = lambda change: True,
) -> CheckResult:
    baseline = load_baseline(project.settings.baseline)
    rank_all = project.settings.format in FORMATS_WITH_RISK
    with cache_encoder_scores(project):
        result = check_change(
            project, comparison, is_reported, rank_all, baseline, finds_come_due=True
        )
    if result.findings or result.removed_debts:
        result = apply_policy(resolve_conditions(result, project, comparison), project, None)
    is_review = project.settings.format == "markdown"
    return add_review_details(result, project, comparison) if is_review else result


def load_baseline(path: str | None) -> Baseline | None:
    return None if path is None else Baseline.from_json(read_required_text(path, path), path)


def build_baseline(
    result: CheckResult, project: Project, previous: Baseline, paths: Sequence[str]
) -> Baseline:
    """Accept all of `result`, the check of `paths`, and keep the other entries of `previous`."""
    return merge_baseline(
        result, project, previous, paths, lambda: check_tree(project, [project.root]).result.debts
    )


def get_hook_status(project: Project, result: CheckResult) -> int:
    """Like `get_exit_status`, but an error counts only if a gate covers an unchecked file."""
    unchecked = [error.path for error in result.errors]
    if any(map(os.path.isabs, unchecked)):  # A model file, on which every source file depends.
        unchecked = [*result.file_risks, *filterfalse(os.path.isabs, unchecked)]
    return get_exit_status(result if project.has_gate(unchecked) else result._replace(errors=[]))


def get_exit_status(result: CheckResult) -> int:
    if result.errors:
        return EXIT_ERROR
    return EXIT_GATE if result.fired_gates else EXIT_OK
