"""Looks up a language by its name or by a file's path. A row is imported on first use."""

import re
from functools import cache
from importlib import import_module

from satdlint.config import SETTINGS_FILE
lazy from satdlint.syntax.base import Comment, LanguageSpec
lazy from satdlint.syntax.languages.javascript import TSX
lazy from satdlint.syntax.languages.jvm import JAVA

__all__ = ["JAVA"]

_LANGUAGES = {
    "java": ("jvm", ".java"),
    "kotlin": ("jvm", ".kt", ".kts"),
    "groovy": ("jvm", ".groovy", ".gradle", ".jenkinsfile", ".Jenkinsfile", "/Jenkinsfile"),
    "scala": ("jvm", ".scala", ".sc", ".sbt", ".mill"),
    "maven": ("jvm", "/pom.xml"),
    "javascript": ("javascript", ".js", ".jsx", ".mjs", ".cjs"),
    "typescript": ("javascript", ".ts", ".mts", ".cts", ".tsx"),
    "python": ("scripts", ".py", ".pyi"),
    "shell": ("scripts", ".sh", ".bash", ".ksh", ".zsh", ".bats"),
    "sql": ("data", ".sql", ".SQL"),
    "yaml": ("data", ".yml", ".yaml"),
    "toml": ("data", ".toml"),
}
"""The module in `languages` that has the row, then the path suffixes, that of class files first.

A row's variable is its name in upper case. A suffix that starts with a slash is a file name.
"""
SUFFIXES_BY_LANGUAGE = {name: entry[1:] for name, entry in _LANGUAGES.items()}
_NAMES_BY_SUFFIX = {**dict.fromkeys(each, name) for name, each in SUFFIXES_BY_LANGUAGE.items()}
# `Jenkinsfile-nightly` and `Jenkinsfile.release`, but not documentation, an image or a backup.
_JENKINSFILE_VARIANT = (
    r"Jenkinsfile(?!.*\.(?:md|adoc|rst|txt|html|json|xml|png|jpg|svg|bak|orig|rej)$)[-_.].*[^~]"
)

PATHSPECS = (
    *(f"*{suffix}" for suffix in _NAMES_BY_SUFFIX if suffix[0] == "."),
    *("pom.xml", "*/pom.xml", "Jenkinsfile*", "*/Jenkinsfile*"),
)
"""Git pathspecs that match every source file. `is_source_file` rejects the few others."""


def _find_language_name(path: str) -> str | None:
    name = path.rpartition("/")[2]
    # Its comments discuss tags, and it must not make a run with no source file count as one.
    if name == SETTINGS_FILE:
        return None
    if language := _NAMES_BY_SUFFIX.get(name[name.rfind(".") :], _NAMES_BY_SUFFIX.get(f"/{name}")):
        return language
    is_jenkinsfile = name.startswith("Jenkinsfile") and re.fullmatch(_JENKINSFILE_VARIANT, name)
    return "groovy" if is_jenkinsfile else None


def is_source_file(path: str) -> bool:
    return _find_language_name(path) is not None


def get_language_name(path: str) -> str:
    """Default to Java for an unknown file type, which only `explain` accepts."""
    return _find_language_name(path) or "java"


@cache
def get_language(name: str) -> LanguageSpec:
    module = import_module(f"{__name__}.languages.{_LANGUAGES[name][0]}")
    language: LanguageSpec = getattr(module, name.upper())
    return language


def get_language_for_path(path: str) -> LanguageSpec:
    return TSX if path.endswith(".tsx") else get_language(get_language_name(path))


def create_plain_comment(text: str) -> Comment:
    """Wrap `text`, which belongs to no file, as a non-documentation comment."""
    return Comment(0, text, JAVA)
