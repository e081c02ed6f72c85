"""Commits labelled as buggy or clean: a CSV file, or the corpus `apachejit`.

ApacheJIT is by Keshavarz and Nagappan (2022). A commit is buggy when blame traced a fix to it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from satdlint.errors import SatdlintError
from satdlint.training.corpora.repositories import CorpusRepository, PinnedCommit, open_repository
from satdlint.training.corpora.sheet import (
    SheetRow,
    has_columns,
    parse_sheet,
    parse_whole_number,
    read_sheet,
)

APACHEJIT = "apachejit"

_COLUMNS = ("repo", "commit", "buggy")
_BOOLEANS = {"false": 0, "true": 1}
_ORIGIN = PinnedCommit("PurpleBananass/apachejit-SDP", "f9519d1c504968d066b5b293af2e28849e5c1755")
_PROJECTS = ("activemq", "groovy", "kafka")


class LabelledCommits(NamedTuple):
    repository: CorpusRepository
    is_buggy: Mapping[str, bool]
    """Labels by full commit id."""


def is_commit_sheet(source: str) -> bool:
    return has_columns(source, _COLUMNS)


def load_commits(sources: Sequence[str], repos_directory: Path) -> list[LabelledCommits]:
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for source in sources:
        rows = (
            list(_read_apachejit_rows(repos_directory))
            if source == APACHEJIT
            else read_sheet(source, _COLUMNS)
        )
        if not rows:
            raise SatdlintError(f"{source} has a header but no commits")
        for line, row in rows:
            location = f"{source}:{line}"
            is_buggy = _BOOLEANS.get(row["buggy"].lower(), parse_whole_number(row["buggy"]))
            if is_buggy not in (0, 1):
                raise SatdlintError(f"{location}: buggy is {row['buggy'][:40]!r}, not 0 or 1")
            commit = parse_commit_id(row["commit"], location)
            if labels[row["repo"]].setdefault(commit, bool(is_buggy)) != is_buggy:
                raise SatdlintError(f"{location}: {commit} is labelled as both buggy and clean")
    corpus = [
        LabelledCommits(open_repository(repos_directory, name), commit_labels)
        for name, commit_labels in sorted(labels.items())
    ]
    for labelled in corpus:
        require_commits(labelled.repository, labelled.is_buggy)
    return corpus


def parse_commit_id(cell: str, location: str) -> str:
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", cell.lower()):
        raise SatdlintError(f"{location}: {cell[:70]!r} is not a full commit id")
    return cell.lower()


def require_commits(repository: CorpusRepository, commits: Collection[str]) -> None:
    request = "".join(f"{commit}\n" for commit in commits).encode()
    object_types = repository.git.run_git("cat-file", "--batch-check=%(objecttype)", stdin=request)
    for commit, object_type in zip(commits, object_types.splitlines(), strict=True):
        if object_type != b"commit":
            raise SatdlintError(f"{repository.name} has no commit {commit}")


def _read_apachejit_rows(repos_directory: Path) -> Iterator[SheetRow]:
    for project in _PROJECTS:
        directory = f"Dataset/jit_preprocessed/apache_{project}"
        mapping = _ORIGIN.read_text(repos_directory, f"{directory}/mapping.csv")
        ids = dict(row.split(",") for row in mapping.splitlines())
        for file in (f"{directory}/train.csv", f"{directory}/test.csv"):
            text = _ORIGIN.read_text(repos_directory, file)
            for line, row in parse_sheet(text, file, ("commit_id", "target")):
                cells = f"apache/{project}", ids[row["commit_id"]], row["target"]
                yield SheetRow(line, dict(zip(_COLUMNS, cells, strict=True)))
