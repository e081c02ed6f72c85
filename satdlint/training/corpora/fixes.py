"""Repositories labelled by their own fix commits: a CSV file, or the corpus `fixes`."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from satdlint.errors import SatdlintError
from satdlint.training.corpora.repositories import CorpusRepository, open_repository
from satdlint.training.corpora.sheet import SheetRow, has_columns, parse_sheet, read_sheet

FIXES_CORPUS = "fixes"

_COLUMNS = ("repo", "commit", "language", "role")
_CHOICES = {"language": ("java", "kotlin", "scala"), "role": ("fit", "score")}


class FixLabelledRepository(NamedTuple):
    repository: CorpusRepository
    commit: str
    """The full id of the last commit whose fixes are counted."""
    language: str
    """Only files in this language are ranked."""
    is_held_out: bool
    """Whether the repository is excluded from fitting."""


def is_repository_sheet(source: str) -> bool:
    return has_columns(source, _COLUMNS)


def load_fixed_repositories(
    sources: Sequence[str], repos_directory: Path
) -> list[FixLabelledRepository]:
    loaded: dict[tuple[str, str], FixLabelledRepository] = {}
    roles: dict[str, str] = {}
    for source in sources:
        if not (rows := _read_rows(source)):
            raise SatdlintError(f"{source} has a header but no repositories")
        for line, row in rows:
            for column, choices in _CHOICES.items():
                if row[column].lower() not in choices:
                    raise SatdlintError(
                        f"{source}:{line}: {column} is {row[column][:40]!r}; "
                        f"use one of {', '.join(choices)}"
                    )
            name, language, role = (row[key].lower() for key in ("repo", "language", "role"))
            if roles.setdefault(name, role) != role or (name, language) in loaded:
                raise SatdlintError(f"{source}:{line}: the corpus already has {row['repo']}")
            repository = open_repository(repos_directory, row["repo"], [row["commit"]])
            commit = repository.resolve_commit(row["commit"])
            loaded[name, language] = FixLabelledRepository(
                repository, commit, language, role == "score"
            )
    return list(loaded.values())


def _read_rows(source: str) -> list[SheetRow]:
    if source != FIXES_CORPUS:
        return read_sheet(source, _COLUMNS)
    text = resources.files(__package__).joinpath("fixes.csv").read_text("utf-8")
    return parse_sheet(text, source, _COLUMNS)
