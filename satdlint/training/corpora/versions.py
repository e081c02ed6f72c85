"""A released version whose files are labelled with fault counts."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from satdlint.decoding import decode_text
from satdlint.syntax.document import Document
from satdlint.training.corpora.repositories import CorpusRepository

THESIS_SET = "thesis"


class VersionSource(NamedTuple):
    """The files of a version that are in one repository."""

    repository: CorpusRepository
    commit: str
    """The full commit id."""
    archive: str
    """The path of the archive in `commit` that contains the source, or an empty string."""
    prefix: str
    """The prefix that label paths add to the paths in the repository or archive."""
    paths: tuple[str, ...]
    """The labelled files in this source, including `prefix`."""


class LabelledFile(NamedTuple):
    path: str
    text: str
    """Normalized like `SourceText.text`."""
    bug_count: int


class LabelledVersion(NamedTuple):
    project: str
    version: str
    dataset: str
    sources: tuple[VersionSource, ...]
    bug_counts: Mapping[str, int]
    """The number of faults of each labelled file."""
    faulty_lines: Mapping[str, tuple[int, ...]] | None = None
    """One-based line numbers by path. None if the version has no line labels."""

    @property
    def name(self) -> str:
        return f"{self.project}-{self.version}"

    @property
    def aliases(self) -> frozenset[str]:
        """The values of `CorpusRepository.project` that may contain this project's code."""
        return frozenset([self.project.casefold(), *(p.repository.project for p in self.sources)])

    def read_files(self) -> Iterator[LabelledFile]:
        """Yield the labelled files of each source in turn."""
        for source in self.sources:
            inner_paths = dict.fromkeys(path.removeprefix(source.prefix) for path in source.paths)
            if source.archive:
                members = source.repository.read_archive(
                    source.commit, source.archive, inner_paths.__contains__
                )
                contents: Iterator[tuple[str, bytes]] = (
                    (path, members[path]) for path in inner_paths
                )
            else:
                contents = source.repository.read_files(source.commit, inner_paths)
            for inner_path, content in contents:
                path = source.prefix + inner_path
                yield LabelledFile(
                    path, Document(path, decode_text(content)).text, self.bug_counts[path]
                )


def get_version_sort_key(version: LabelledVersion) -> tuple[str, list[tuple[int, int, str]]]:
    """Return a key that sorts by project, then by version: 1.9, 1.10-rc1, 1.10, 1.10.1."""
    tokens = re.findall(r"([0-9]+)|([^\W0-9_]+)", version.version.lower().removeprefix("v"))
    stripped = [(digits.lstrip("0"), letters) for digits, letters in tokens]
    keys = [
        (0, 0, letters) if letters else (2, len(digits), digits) for digits, letters in stripped
    ]
    return version.project.lower(), [*keys, (1, 0, "")]
