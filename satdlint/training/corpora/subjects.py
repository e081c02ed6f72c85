"""Commits labelled as bug fixes or other work: a CSV file, or the corpus `subjects`."""

from collections import defaultdict
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from satdlint.errors import SatdlintError
from satdlint.git.commits import get_short_id, read_fixes
from satdlint.training.corpora.commits import parse_commit_id, require_commits
from satdlint.training.corpora.repositories import open_repository
from satdlint.training.corpora.sheet import SheetRow, has_columns, parse_sheet, read_sheet

SUBJECTS_CORPUS = "subjects"

_COLUMNS = ("repo", "commit", "label")
_LABELS = {"fix": True, "other": False, "unclear": None}


class LabelledSubject(NamedTuple):
    repository: str
    subject: str
    is_fix: bool


def is_subject_sheet(source: str) -> bool:
    return has_columns(source, _COLUMNS)


def load_subjects(sources: Sequence[str], repos_directory: Path) -> list[LabelledSubject]:
    """Read each labelled commit's subject from its repository. `unclear` rows are omitted."""
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for source in sources:
        for line, row in _read_rows(source):
            location, label = f"{source}:{line}", row["label"].lower()
            if label not in _LABELS:
                raise SatdlintError(
                    f"{location}: label is {row['label'][:40]!r}; use one of {', '.join(_LABELS)}"
                )
            if (is_fix := _LABELS[label]) is not None:
                labels[row["repo"]][parse_commit_id(row["commit"], location)] = is_fix
    subjects = []
    for name, is_fix_by_commit in sorted(labels.items()):
        repository = open_repository(repos_directory, name)
        require_commits(repository, is_fix_by_commit)
        commits = read_fixes(repository.git, list(map(get_short_id, sorted(is_fix_by_commit))))
        subjects += [LabelledSubject(name, c.subject, is_fix_by_commit[c.commit]) for c in commits]
    if len({subject.is_fix for subject in subjects}) < 2:
        raise SatdlintError("the commit labels must include both `fix` and `other`")
    return subjects


def _read_rows(source: str) -> list[SheetRow]:
    if source != SUBJECTS_CORPUS:
        return read_sheet(source, _COLUMNS)
    text = resources.files(__package__).joinpath("subjects.csv").read_text("utf-8")
    return parse_sheet(text, source, _COLUMNS)
