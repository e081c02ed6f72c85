"""The project that a run works in: its root, repository, settings and models."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
lazy from typing import Any

from satdlint.config import SETTINGS_FILE, Settings, parse_settings
from satdlint.decoding import decode_text
from satdlint.errors import SatdlintError
from satdlint.findings import FAULT_PRONE
from satdlint.git.changes import WORKTREE, FileChange
from satdlint.git.files import find_repository
from satdlint.git.repository import Repository
from satdlint.pipeline.analyze import Analyzer, BlobPair
from satdlint.pipeline.model_loader import ModelLoader
from satdlint.pipeline.overrides import SettingsOverrides
from satdlint.pipeline.sources import (
    AttributeLookup,
    BlobCache,
    is_within_directory,
    read_project_licence,
    read_required_text,
    read_source_file,
)
from satdlint.records import NamedTuple
from satdlint.syntax import get_language_for_path
from satdlint.syntax.document import Document, UnreadableFileError
lazy from satdlint.conditions.trackers.resolver import TicketResolver
lazy from satdlint.syntax import third_party

SKIP_REASON_EXCLUDED = "excluded"
SKIP_REASON_GENERATED = "generated"
SKIP_REASON_VENDORED = "vendored"
SKIP_REASON_LANGUAGE = "not in `languages`"


class Project(NamedTuple):
    """Immutable. Its lookups only memoize, so no answer depends on the order of queries."""

    root: str
    repo: Repository | None
    settings: Settings
    """The root directory's settings. `get_settings` returns those of a file."""
    overrides: SettingsOverrides
    models: ModelLoader
    attributes: AttributeLookup
    unsaved_contents: Mapping[str, bytes] = {}
    """Content by path that replaces the file on disk, which need not exist."""
    blob_cache: BlobCache = BlobCache()
    ticket_resolver: "TicketResolver | None" = None  # noqa: UP037 (keeps the import lazy)
    """Only `--check-tickets` sets it. It is no setting, so that no file enables the network."""

    @property
    def analyzer(self) -> Analyzer:
        return Analyzer(
            self.settings,
            self.models,
            self.attributes,
            self.get_settings,
            self.blob_cache,
            partial(read_project_licence, self.root),
        )

    def get_settings(self, path: str) -> Settings:
        values = self.overrides.get_scope(path).values
        return self.settings._replace(**values) if values else self.settings

    def has_gate(self, paths: Iterable[str] | None = None) -> bool:
        """Whether `fail-on` applies at the root or to one of `paths`, by default to any file.

        An invalid settings file counts as a gate, since it may hold one.
        """
        if self.settings.fail_on:
            return True
        try:
            if paths is None:
                query = ("ls-files", "-z", "-co", "--exclude-standard", f"*/{SETTINGS_FILE}")
                paths = os.fsdecode(self.repo.run_git(*query)).split("\0") if self.repo else ()
            return any(self.get_settings(path).fail_on for path in paths)
        except SatdlintError:
            return True

    def load_models(self, paths: Iterable[str]) -> tuple[object, object]:
        """Load the models that `paths` need, and return `ModelLoader.get_cache_keys`."""
        return self.models.get_cache_keys(
            any(FAULT_PRONE not in self.get_settings(path).ignore for path in paths)
        )

    def has_model_errors(self) -> bool:
        return bool(self.models.errors)

    def read_content(self, path: str) -> bytes:
        return (
            self.unsaved_contents[path]
            if path in self.unsaved_contents
            else read_source_file(self.root, path)
        )

    def read_document(self, path: str) -> Document:
        return self.analyzer.decode_document(path, self.read_content(path))

    def read_document_or_empty(self, path: str) -> Document:
        """Like `read_document`, but return an empty document if `path` is unreadable."""
        try:
            return self.read_document(path)
        except UnreadableFileError:
            return Document(path)

    def read_blobs(self, names: Sequence[str]) -> Iterator[bytes | None]:
        """Yield each object's content, or None if it is missing or an unreadable file on disk."""
        prefix = f"{WORKTREE}:"
        stored_names = [name for name in names if not name.startswith(prefix)]
        blobs = self.blob_cache.read_blobs(self.require_repository("this check"), stored_names)
        for name in names:
            if name.startswith(prefix):
                yield self._read_worktree_blob(name.removeprefix(prefix))
            else:
                yield next(blobs)

    def _read_worktree_blob(self, path: str) -> bytes | None:
        try:
            data, encoding = self.read_content(path), self.attributes.get_attributes(path).encoding
            # Git would store a file with `working-tree-encoding` as UTF-8.
            return decode_text(data, encoding).encode() if encoding else data
        except SatdlintError:
            return None

    def read_blob_pairs(self, changes: Sequence[FileChange]) -> Iterator[BlobPair]:
        """Yield each file's old and new content. A version that does not exist is empty."""
        blobs = self.read_blobs(
            [blob for c in changes for blob in (c.old_blob, c.new_blob) if blob]
        )
        for change in changes:
            yield next(blobs) if change.old_blob else b"", next(blobs) if change.new_blob else b""

    def decode_blob(self, path: str, data: bytes | None) -> Document:
        return self.analyzer.decode_document(path, data, from_git=True)

    def read_document_pairs(
        self, changes: Sequence[FileChange]
    ) -> Iterator[tuple[Document, Document]]:
        return map(
            self.analyzer.decode_document_pair, changes, self.read_blob_pairs(changes), strict=True
        )

    def require_repository(self, needed_by: str) -> Repository:
        if self.repo is None:
            raise SatdlintError(f"{needed_by} needs a Git repository, and {self.root} is in none")
        return self.repo

    def resolve_head(self) -> str | None:
        return self.repo.resolve_commit("HEAD") if self.repo else None

    def get_relative_path(self, path: str) -> str:
        """Convert a command-line `path` to the root-relative form that findings use."""
        return os.path.relpath(resolve_path(path), self.root).replace(os.sep, "/")

    def find_excluded_paths(self, paths: Collection[str]) -> dict[str, str]:
        """Return the skip reason of each path that its name, settings or attributes exclude."""
        self.attributes.read_batch(paths)
        return {path: reason for path in paths if (reason := self._get_skip_reason(path))}

    def _get_skip_reason(self, path: str) -> str | None:
        language, attributes = get_language_for_path(path), self.attributes.get_attributes(path)
        if language.name not in self.get_settings(path).languages:
            return SKIP_REASON_LANGUAGE
        if self.overrides.get_scope(path).is_excluded(path):
            return SKIP_REASON_EXCLUDED
        if attributes.is_generated:
            return SKIP_REASON_GENERATED
        if attributes.is_vendored:
            return SKIP_REASON_VENDORED
        may_be_third_party = language.is_auxiliary and not attributes.is_own_code
        return third_party.classify_path(path) if may_be_third_party else None


def open_project(
    paths: Sequence[str], flags: Mapping[str, Any], checks_tickets: bool = False
) -> Project:
    """Open the project of `paths`, or of the working directory. `flags` override its settings."""
    directories = [
        path if os.path.isdir(path) else os.path.dirname(path)
        for path in map(resolve_path, filter(os.path.lexists, paths))
    ]
    try:
        common_directory = os.path.commonpath(directories) if directories else resolve_path(".")
    except ValueError as error:
        raise SatdlintError(
            "the paths are on different drives; check each drive separately"
        ) from error
    root, repo = find_project_root(common_directory)
    project = create_project(root, repo, read_settings(root, flags), flags)
    return project._replace(ticket_resolver=TicketResolver(os.environ) if checks_tickets else None)


def create_project(
    root: str,
    repo: Repository | None,
    settings: Settings,
    flag_fields: Collection[str],
    models: ModelLoader | None = None,
    on_error: Callable[[str], None] | None = None,
) -> Project:
    """`flag_fields` and `on_error` are those of `SettingsOverrides`."""
    overrides = SettingsOverrides(root, settings.exclude, flag_fields, on_error)
    return Project(
        root, repo, settings, overrides, models or ModelLoader(settings), AttributeLookup(repo)
    )


def read_settings(root: str, flags: Mapping[str, Any]) -> Settings:
    file_values: dict[str, Any] = {}
    if os.path.lexists(file := os.path.join(root, SETTINGS_FILE)):
        file_values = parse_settings(read_required_text(file, SETTINGS_FILE))
    for key in filter(file_values.get, ("models", "baseline")):
        file_values[key] = os.path.join(root, file_values[key])
    return Settings(**{**file_values, **flags})


def find_project_root(directory: str) -> tuple[str, Repository | None]:
    repo = find_repository(directory)
    return repo.root if repo else _find_root_without_git(directory), repo


def find_existing_parent(path: str) -> str:
    """Return the nearest existing ancestor directory of `path`."""
    directory = os.path.dirname(resolve_path(path))
    while not os.path.isdir(directory) and directory != os.path.dirname(directory):
        directory = os.path.dirname(directory)
    return directory


def resolve_path(path: str) -> str:
    """Return `path` as an absolute path with symlinks resolved, except a final one to a file."""
    if os.path.isdir(path):
        return os.path.realpath(path)
    directory, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(directory), name))


def _find_root_without_git(common_directory: str) -> str:
    """Return the outermost directory with a settings file, so that inner files inherit from it."""
    root = (
        resolve_path(".")
        if is_within_directory(common_directory, resolve_path("."))
        else common_directory
    )
    directory, child = common_directory, None
    while directory != child:
        if os.path.lexists(os.path.join(directory, SETTINGS_FILE)):
            root = directory
        directory, child = os.path.dirname(directory), directory
    return root
