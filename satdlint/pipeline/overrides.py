"""The settings files in a project's subdirectories."""

# `NamedTuple` would evaluate the annotations.
from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from functools import cache
lazy from typing import Any

lazy from pathspec import GitIgnoreSpec

from satdlint.config import ROOT_ONLY_FIELDS, SETTINGS_FILE, parse_settings
from satdlint.errors import SatdlintError
from satdlint.pipeline.sources import get_stat_signature, read_required_text
from satdlint.records import NamedTuple


class DirectorySettings(NamedTuple):
    """The merged settings files from the root down to one directory."""

    values: Mapping[str, Any]
    """The fields of `Settings` that replace the root's."""
    exclusions: tuple[tuple[str, tuple[str, ...]], ...]
    """Each `exclude` list with its directory's prefix, innermost first."""

    def is_excluded(self, path: str) -> bool:
        """As in `.gitignore`, the innermost file with a matching pattern decides."""
        for prefix, patterns in self.exclusions:
            result = _compile_patterns(prefix, patterns).check_file(path.removeprefix(prefix))
            if result.include is not None:
                return result.include
        return False


class SettingsOverrides:
    """Reads each directory's settings file once, when a path below it is first looked up.

    `flag_fields` are given on the command line, so no file overrides them. With `on_error`, an
    invalid file is reported there and skipped; without it, the lookup raises `SatdlintError`.
    """

    def __init__(
        self,
        root: str,
        root_exclude: tuple[str, ...] = (),
        flag_fields: Collection[str] = (),
        on_error: Callable[[str], None] | None = None,
    ) -> None:
        self._root, self.flag_fields, self._on_error = root, frozenset(flag_fields), on_error
        self._signatures: dict[str, object] = {}
        self._scopes = {"": _add_exclusions(DirectorySettings({}, ()), "", root_exclude)}

    def get_scope(self, path: str) -> DirectorySettings:
        """Return the settings for the file at the root-relative `path`."""
        directory = path.rpartition("/")[0]
        if directory not in self._scopes:
            scope = self.get_scope(directory)
            try:
                scope = self._read_scope(scope, f"{directory}/")
            except SatdlintError as error:
                if self._on_error is None:
                    raise
                self._on_error(f"{error}; using the settings above it")
            self._scopes[directory] = scope
        return self._scopes[directory]

    def copy_lenient(self) -> SettingsOverrides:
        """Return a copy that skips invalid files silently."""
        lenient = SettingsOverrides(self._root, (), self.flag_fields, on_error=lambda _: None)
        lenient._scopes = dict(self._scopes)
        return lenient

    def has_changed(self) -> bool:
        """Whether a settings file was added, edited or deleted since it was looked up."""
        return any(get_stat_signature(file) != old for file, old in self._signatures.items())

    def _read_scope(self, parent: DirectorySettings, prefix: str) -> DirectorySettings:
        name = prefix + SETTINGS_FILE
        file = os.path.join(self._root, name)
        signature = self._signatures[file] = get_stat_signature(file)
        # An excluded directory often holds another project, with root-only keys.
        if signature is None or parent.is_excluded(prefix):
            return parent
        file_values = parse_settings(read_required_text(file, name), name)
        if keys := [field.replace("_", "-") for field in file_values if field in ROOT_ONLY_FIELDS]:
            raise SatdlintError(
                f"{name}: {', '.join(keys)} can only be set for a whole run; use the "
                f"{SETTINGS_FILE} at the project's root, or a flag"
            )
        values = {field: file_values[field] for field in file_values.keys() - self.flag_fields}
        patterns = values.pop("exclude", ())
        return _add_exclusions(
            parent._replace(values={**parent.values, **values}), prefix, patterns
        )


def _add_exclusions(
    scope: DirectorySettings, prefix: str, patterns: tuple[str, ...]
) -> DirectorySettings:
    if not patterns:
        return scope
    _compile_patterns(prefix, patterns)  # Raises if a pattern is invalid.
    return scope._replace(exclusions=((prefix, patterns), *scope.exclusions))


@cache
def _compile_patterns(prefix: str, patterns: tuple[str, ...]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        source = f"{prefix}{SETTINGS_FILE}: " if prefix else ""
        raise SatdlintError(f"{source}exclude: {error}") from error
