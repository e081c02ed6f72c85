"""Classifies the `--corpus` sources by name or CSV header, and loads them."""

from collections.abc import Sequence
from pathlib import Path

from satdlint.config import suggest_choice
from satdlint.errors import SatdlintError
from satdlint.training.corpora.comments import (
    LabelledComment,
    is_comment_sheet,
    normalize_project_names,
    read_comments,
)
from satdlint.training.corpora.commits import (
    APACHEJIT,
    LabelledCommits,
    is_commit_sheet,
    load_commits,
)
from satdlint.training.corpora.faults import MANIFEST_COLUMNS, is_version_manifest, load_versions
from satdlint.training.corpora.fixes import (
    FIXES_CORPUS,
    FixLabelledRepository,
    is_repository_sheet,
    load_fixed_repositories,
)
from satdlint.training.corpora.impact import IMPACT_CORPUS
from satdlint.training.corpora.impact_sheets import (
    Correction,
    has_only_impact_labels,
    read_corrections,
)
from satdlint.training.corpora.public_comments import PUBLIC_COMMENT_LOADERS
from satdlint.training.corpora.public_faults import SETS_BY_CORPUS
from satdlint.training.corpora.references import MODERN_CORPUS, is_reference_sheet, load_references
from satdlint.training.corpora.subjects import (
    SUBJECTS_CORPUS,
    LabelledSubject,
    is_subject_sheet,
    load_subjects,
)
from satdlint.training.corpora.versions import LabelledVersion


class Corpus:
    def __init__(self, sources: Sequence[str], repos_directory: Path) -> None:
        self._repos_directory = repos_directory
        self._comment_sources: list[str] = []
        self._reference_sources: list[str] = []
        self._manifest_sources: list[str] = []
        self._fix_sources: list[str] = []
        self._commit_sources: list[str] = []
        self._subject_sources: list[str] = []
        self._finding_sources: list[str] = []
        self._impact_sheets: list[str] = []
        for source in dict.fromkeys(sources):
            self._get_source_group(source).append(source)
        self.has_comments = bool(self._comment_sources or self._reference_sources)
        self.has_findings = bool(self._finding_sources)
        self.has_subjects = bool(self._subject_sources)
        self.has_versions = bool(self._manifest_sources)

    def _get_source_group(self, source: str) -> list[str]:
        groups_by_name = dict.fromkeys(PUBLIC_COMMENT_LOADERS, self._comment_sources) | {
            MODERN_CORPUS: self._reference_sources
        }
        groups_by_name |= dict.fromkeys(SETS_BY_CORPUS, self._manifest_sources)
        groups_by_name |= {FIXES_CORPUS: self._fix_sources, APACHEJIT: self._commit_sources}
        groups_by_name[SUBJECTS_CORPUS] = self._subject_sources
        groups_by_name[IMPACT_CORPUS] = self._finding_sources
        if source in groups_by_name:
            return groups_by_name[source]
        if not Path(source).exists():
            raise SatdlintError(
                f"--corpus {source}: no such file; else, {suggest_choice(source, groups_by_name)}"
            )
        if has_only_impact_labels(source):
            return self._impact_sheets
        if is_comment_sheet(source):
            return self._comment_sources
        if is_reference_sheet(source):
            return self._reference_sources
        if is_version_manifest(source):
            return self._manifest_sources
        if is_repository_sheet(source):
            return self._fix_sources
        if is_commit_sheet(source):
            return self._commit_sources
        if is_subject_sheet(source):
            return self._subject_sources
        raise SatdlintError(
            f"{source} lacks a column: comments need label and comment, a manifest "
            f"{', '.join(MANIFEST_COLUMNS)}, and commits repo, commit and buggy or label"
        )

    def load_comments(self) -> list[LabelledComment]:
        if not self.has_comments:
            raise SatdlintError("--corpus has no labelled comments, which this command requires")
        comments = []
        for source in self._comment_sources:
            load_public = PUBLIC_COMMENT_LOADERS.get(source)
            comments += load_public(self._repos_directory) if load_public else read_comments(source)
        for source in self._reference_sources:
            comments += load_references(source, self._repos_directory)
        return normalize_project_names(comments)

    def load_corrections(self) -> list[Correction]:
        sheets = [name for name in self._comment_sources if name not in PUBLIC_COMMENT_LOADERS]
        return [*read_corrections(sheet) for sheet in (*sheets, *self._impact_sheets)]

    def load_versions(self, preferred_set: str | None = None) -> list[LabelledVersion]:
        if not self.has_versions:
            raise SatdlintError("--corpus has no manifest of versions, which this command requires")
        return load_versions(self._manifest_sources, self._repos_directory, preferred_set)

    def load_fixed_repositories(self) -> list[FixLabelledRepository]:
        return load_fixed_repositories(self._fix_sources, self._repos_directory)

    def load_subjects(self) -> list[LabelledSubject]:
        if not self.has_subjects:
            raise SatdlintError("--corpus has no labelled subjects, which this command requires")
        return load_subjects(self._subject_sources, self._repos_directory)

    def load_commits(self) -> list[LabelledCommits]:
        if not self._commit_sources:
            raise SatdlintError("--corpus has no labelled commits, which this command requires")
        return load_commits(self._commit_sources, self._repos_directory)
