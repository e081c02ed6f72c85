"""These tests install satdlint as users do, so they need the package index."""

import shutil

import pytest
from helpers import PROJECT_ROOT

_PACKAGE_DIRECTORIES = ("satdlint", "hooks", "bundled_models")
_FILES = ("pyproject.toml", "README.md", "LICENSE", "action.yml", ".pre-commit-hooks.yaml")


@pytest.fixture(scope="module")
def source_copy(tmp_path_factory):
    """A temporary copy of the project, so that a build does not modify the checkout."""
    copy = tmp_path_factory.mktemp("satdlint")
    for directory in _PACKAGE_DIRECTORIES:
        shutil.copytree(
            PROJECT_ROOT / directory, copy / directory, ignore=shutil.ignore_patterns("__py*")
        )
    for file in _FILES:
        shutil.copy(PROJECT_ROOT / file, copy)
    return copy
