"""Loads a project's Git history, with its fix model and cache setting."""

import os
from contextlib import suppress

from satdlint.findings import NO_HISTORY_NOTE, CheckResult
from satdlint.git.history import History, load_history
from satdlint.pipeline.project import Project
from satdlint.progress import show_progress


def load_project_history(project: Project, commit: str | None) -> History | None:
    """Return the history of `commit`, or None if there is none or the clone lacks it."""
    if not (project.repo and commit and (classifier := project.models.fix_classifier)):
        return None
    with show_progress("Indexing history", None) as advance:
        store = not project.settings.no_cache
        return load_history(project.repo, commit, classifier, store, advance)


def drop_repeated_history_note(project: Project, result: CheckResult) -> CheckResult:
    """Keep `NO_HISTORY_NOTE` only the first time in a clone, so that no later commit repeats it."""
    directory = os.path.join(project.require_repository("a hook").common_dir, "satdlint")
    marker = os.path.join(directory, "history-note-shown")
    if os.path.exists(marker):
        return result._replace(notes=[note for note in result.notes if note != NO_HISTORY_NOTE])
    with suppress(OSError):
        os.makedirs(directory, mode=0o700, exist_ok=True)
        os.close(os.open(marker, os.O_CREAT | os.O_WRONLY, 0o600))
    return result
