"""The state of an editor's open files, each in the project that `check` would use for it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from satdlint.config import SETTINGS_FILE, Settings
from satdlint.errors import SatdlintError
from satdlint.findings import CheckResult, Debt
from satdlint.git.changes import get_staged_comparison
from satdlint.git.repository import Repository
from satdlint.lsp.uncommitted_debt import UncommittedDebtTracker
from satdlint.pipeline.model_loader import MODEL_FILES, ModelLoader
from satdlint.pipeline.project import (
    SKIP_REASON_GENERATED,
    Project,
    create_project,
    find_existing_parent,
    find_project_root,
    read_settings,
)
from satdlint.pipeline.resolve import resolve_conditions
from satdlint.pipeline.run import load_baseline
from satdlint.pipeline.sources import AttributeLookup, get_stat_signature
from satdlint.policy.apply import apply_policy
from satdlint.policy.baseline import Baseline, select_file_entries
from satdlint.syntax.document import Document


class BufferResult(NamedTuple):
    """The result of checking one version of an open file."""

    project: Project
    document: Document
    debts: Sequence[Debt] = ()
    new_debt_offsets: Set[int] = frozenset()
    """The offsets of the debts that HEAD lacks."""
    skip_reason: str | None = None
    """Set if the file is not checked."""
    repo: Repository | None = None
    """`project` has none, so that an edit starts no Git process."""


class FileWatcher:
    """Detects file changes by polling, since editors report none inside the Git directory."""

    def __init__(self, *paths: str) -> None:
        self._signatures = {path: get_stat_signature(path) for path in paths}

    def watch_paths(self, *paths: str) -> None:
        """Call this before the files are read, so that no change is missed."""
        self._signatures |= {path: get_stat_signature(path) for path in paths}

    def has_changed(self) -> bool:
        return any(get_stat_signature(path) != old for path, old in self._signatures.items())


class _FileContext(NamedTuple):
    """The state of an open file that does not depend on its text."""

    project: Project
    skip_reason: str | None
    baseline: Baseline | None


class ProjectState:
    """Keeps one project's settings, models, baseline and HEAD up to date."""

    def __init__(
        self,
        root: str,
        repo: Repository | None,
        flags: Mapping[str, Any],
        on_error: Callable[[str], None],
    ) -> None:
        self._flags, self._on_error = flags, on_error
        self._reported_errors: set[str] = set()
        self._documents: dict[str, Document] = {}
        self._contexts: dict[str, _FileContext] = {}
        settings = Settings(**flags)._replace(models=None, exclude=())
        self.project = self._create_project(root, repo, settings)
        self._baseline: Baseline | None = None
        self._load_settings()
        self._load_head()

    def reload_if_changed(self) -> bool:
        """Reload changed settings, models and commits, and return whether any changed."""
        if self._settings_watcher.has_changed() or self.project.overrides.has_changed():
            self._load_settings()
        elif not self._ref_watcher.has_changed():
            return False
        self._load_head()
        self._contexts.clear()
        return True

    def invalidate_file(self, path: str) -> None:
        """Drop the cached state of `path`, after it was opened, saved or closed."""
        self._contexts.pop(path, None)
        self._documents.pop(path, None)
        for tracker in self._trackers:
            tracker.invalidate_file(path)

    def check_buffer(self, path: str, text: str) -> BufferResult:
        if path not in self._contexts:
            self._contexts[path] = self._build_file_context(path)
        project, skip_reason, baseline = self._contexts[path]
        self._documents.pop(path, None)
        if skip_reason:
            return BufferResult(project, Document(path), skip_reason=skip_reason)
        # A lone surrogate becomes `?`, which preserves the columns.
        project = project._replace(unsaved_contents={path: text.encode(errors="replace")})
        document = project.read_document(path)
        if document.is_generated:
            return BufferResult(project, document, skip_reason=SKIP_REASON_GENERATED)
        self._documents[path] = document
        debts = project.analyzer.find_debts(document)
        result = CheckResult(project.root, debts, {path: None}, [], {})
        result = apply_policy(resolve_conditions(result, project), project, baseline)
        for message in [*map(": ".join, project.models.errors), *result.notes]:
            self._report_error_once(message)
        new_offsets = {debt.offset for debt in result.debts}
        for tracker in self._trackers:
            if new_offsets:
                new_offsets &= tracker.find_added_offsets(path, self._documents)
        return BufferResult(project, document, result.debts, new_offsets, repo=self.project.repo)

    def _build_file_context(self, path: str) -> _FileContext:
        project = self.project
        project.attributes.clear_cache()
        skip_reason = project.find_excluded_paths([path]).get(path)
        attributes = project.attributes.get_attributes(path)
        # The editor has decoded the text. Presetting the attributes avoids a Git call per edit.
        buffer_project = project._replace(
            repo=None,
            attributes=AttributeLookup(preset={path: attributes._replace(encoding="utf-8")}),
        )
        baseline = self._baseline and select_file_entries(project, self._baseline, path)
        return _FileContext(buffer_project, skip_reason, baseline)

    def _load_settings(self) -> None:
        """Load the settings, or keep the previous ones if they are invalid."""
        root, repo = self.project.root, self.project.repo
        self._settings_watcher = watcher = FileWatcher(os.path.join(root, SETTINGS_FILE))
        if repo:
            watcher.watch_paths(os.path.join(repo.common_dir, "info", "attributes"))
        try:
            settings = read_settings(root, self._flags)
            if settings.models:
                watcher.watch_paths(*(os.path.join(settings.models, name) for name in MODEL_FILES))
            if settings.baseline:
                watcher.watch_paths(settings.baseline)
            project = self._create_project(root, repo, settings)
            self._baseline = load_baseline(settings.baseline)
        except SatdlintError as error:
            self._report_error_once(
                f"{error} (in {root}); going on with the settings that last worked"
            )
        else:
            self.project = project
            self._reported_errors.clear()

    def _create_project(self, root: str, repo: Repository | None, settings: Settings) -> Project:
        models = None if settings.models else _get_bundled_models(settings)
        return create_project(root, repo, settings, self._flags, models, self._report_error_once)

    def _load_head(self) -> None:
        repo = self.project.repo
        self._ref_watcher = FileWatcher(*_list_ref_files(repo) if repo else ())
        # A merge has one base per parent, and debt is new only if all of them lack it.
        bases = get_staged_comparison(repo).bases if repo else ()
        self._trackers = [UncommittedDebtTracker(self.project, base) for base in bases]

    def _report_error_once(self, message: str) -> None:
        if message not in self._reported_errors:
            self._reported_errors.add(message)
            self._on_error(message)


@lru_cache(2)
def _get_bundled_models(settings: Settings) -> ModelLoader:
    """Cached, since outside Git each directory can be a separate project."""
    return ModelLoader(settings)


def _list_ref_files(repo: Repository) -> list[str]:
    """Return the files of which one is written whenever HEAD or MERGE_HEAD changes."""
    branch = "HEAD"
    with suppress(OSError), open(os.path.join(repo.git_dir, "HEAD"), "rb") as file:
        branch = os.fsdecode(file.read()).removeprefix("ref:").strip()
    worktree_names = ("HEAD", "MERGE_HEAD", "reftable/tables.list")
    common_names = (branch, "packed-refs", "reftable/tables.list")
    return [
        *(os.path.join(repo.git_dir, name) for name in worktree_names),
        *(os.path.join(repo.common_dir, name) for name in common_names),
    ]


class _OpenFile(NamedTuple):
    state: ProjectState
    path: str
    """Relative to the project's root."""
    ancestor_watcher: FileWatcher
    """Watches the files that determine the project and the Git attributes."""


class Session:
    """A `file` is an absolute path without symlinks, and need not exist."""

    def __init__(self, flags: Mapping[str, Any], on_error: Callable[[str], None]) -> None:
        self._flags, self._on_error = flags, on_error
        self._files: dict[str, _OpenFile] = {}
        self._projects: dict[tuple[str, Repository | None], ProjectState] = {}

    def check_buffer(self, file: str, text: str) -> BufferResult:
        state, path, _ = self._files.get(file) or self._open_file(file)
        return state.check_buffer(path, text)

    def invalidate_file(self, file: str) -> None:
        if open_file := self._files.pop(file, None):
            open_file.state.invalidate_file(open_file.path)

    def refresh_projects(self, file: str | None = None) -> set[str]:
        """Reload changed projects, and return the open files that must be checked again.

        With `file`, poll only that file's project and ancestor directories.
        """
        files = {name: each for name, each in self._files.items() if file in (None, name)}
        projects = [each.state for each in files.values()] if file else self._projects.values()
        changed = [project for project in projects if project.reload_if_changed()]
        moved = {name for name, each in files.items() if each.ancestor_watcher.has_changed()}
        stale = moved | {name for name, each in self._files.items() if each.state in changed}
        for name in moved:
            self.invalidate_file(name)
        return stale

    def _open_file(self, file: str) -> _OpenFile:
        ancestor_watcher = FileWatcher(*_iter_ancestor_config_paths(file))
        key = find_project_root(find_existing_parent(file))
        if key not in self._projects:
            # Models are large, so evict the projects that have no open file.
            used = {each.state for each in self._files.values()}
            self._projects = {k: each for k, each in self._projects.items() if each in used}
            self._projects[key] = ProjectState(*key, self._flags, self._on_error)
        state = self._projects[key]
        path = state.project.get_relative_path(file)
        state.invalidate_file(path)
        self._files[file] = _OpenFile(state, path, ancestor_watcher)
        return self._files[file]


def _iter_ancestor_config_paths(path: str) -> Iterator[str]:
    while (directory := os.path.dirname(path)) != path:
        yield from (os.path.join(directory, n) for n in (".git", ".gitattributes", SETTINGS_FILE))
        path = directory
