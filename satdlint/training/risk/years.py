"""Reads past snapshots of a repository, each labelled by the fixes of the following year."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from satdlint.errors import SatdlintError
from satdlint.git.files import list_committed_files
from satdlint.git.history import History
from satdlint.git.history_index import IndexStore
from satdlint.git.repository import Repository
from satdlint.risk.warnings import is_main_code
from satdlint.syntax import get_language_name
from satdlint.syntax.document import Document, UnreadableFileError
from satdlint.training.corpora.fixes import FixLabelledRepository
from satdlint.training.corpora.versions import LabelledFile, LabelledVersion
from satdlint.training.fitting.naive_bayes import FilterSettings
from satdlint.training.job import Job
from satdlint.training.risk.releases import Release, build_release
from satdlint.training.risk.subjects import open_classifier, read_fix_model
from satdlint.training.steps import run_steps

_SECONDS_PER_YEAR = 365 * 86_400


def read_yearly_releases(
    repositories: Sequence[FixLabelledRepository],
    year_count: int,
    settings: FilterSettings,
    job: Job,
) -> list[list[Release]]:
    """Return, per repository, a release for each of its last `year_count` years, latest first."""
    for fix_repository in repositories:
        repo = fix_repository.repository.git
        if repo.is_shallow() or not _find_commit_year_before(repo, fix_repository.commit):
            raise SatdlintError(
                f"{fix_repository.repository.name} lacks a year of history "
                f"before {fix_repository.commit[:10]}"
            )
    calls = [
        (fix_repository, year_count, settings, read_fix_model(job))
        for fix_repository in repositories
    ]
    return run_steps("Reading repositories", _read_years, calls, job)


def _read_years(
    fix_repository: FixLabelledRepository,
    year_count: int,
    settings: FilterSettings,
    fix_model: bytes,
) -> list[Release]:
    repo, end = fix_repository.repository.git, fix_repository.commit
    store = IndexStore(repo, open_classifier(fix_model), store=False)
    index = store.load_index(end, lambda: None)
    releases = []
    for _ in range(year_count):
        if not (start := _find_commit_year_before(repo, end)):
            break
        blobs = {
            path: blob
            for path, blob in list_committed_files(repo, start).items()
            if get_language_name(path) == fix_repository.language and is_main_code(path)
        }
        end_history = History(repo, end, index, store.has_blobs)
        fixes = {path: set(end_history.get_fix_ids(path)) for path in blobs}
        index.rewind_to(start)
        start_history, earlier_commit_ids = (
            History(repo, start, index, store.has_blobs),
            index.get_short_ids(),
        )
        bug_counts = {path: len(fixes[path] - earlier_commit_ids) for path in blobs}
        version = LabelledVersion(fix_repository.repository.name, start[:10], "", (), bug_counts)
        histories = {path: start_history.get_file_history(path) for path in blobs}
        releases.append(
            build_release(
                version, _read_labelled_files(repo, blobs, bug_counts), histories, settings, False
            )
        )
        end = start
    return [release for release in releases if release.paths]


def _find_commit_year_before(repo: Repository, commit: str) -> str:
    """Return the latest first-parent ancestor at least a year older, or an empty string."""
    timestamp = int(repo.run_git("rev-list", "-1", "--timestamp", commit, "--").split()[0])
    options = ("--first-parent", f"--min-age={max(0, timestamp - _SECONDS_PER_YEAR)}")
    return repo.run_git("rev-list", "-1", *options, commit, "--").decode().strip()


def _read_labelled_files(
    repo: Repository, blobs: Mapping[str, str], bug_counts: Mapping[str, int]
) -> Iterator[LabelledFile]:
    """Yield the files of `blobs`, except generated and unreadable ones, which a check skips too."""
    for path, data in zip(blobs, repo.read_blobs(blobs.values()), strict=True):
        with suppress(UnreadableFileError):
            document = Document.from_bytes(path, data)
            if not document.is_generated:
                yield LabelledFile(path, document.text, bug_counts[path])
