"""Summarizes each source file's history as of one revision, without bot and bulk commits."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import compress, islice

from satdlint.findings import FixCommit
from satdlint.git.commit_subjects import COSMETIC_FLAG, FIX_FLAG, TICKET_FLAG, SubjectClassifier
from satdlint.git.commits import SECONDS_PER_DAY, Commit, read_commits, read_fixes
from satdlint.git.history_index import (
    MAX_COMMIT_FILES,
    MAX_FIX_FILES,
    HistoryIndex,
    IndexStore,
    get_parent_directory,
)
from satdlint.git.repository import GitError, Repository, encode_lines
from satdlint.records import NamedTuple
from satdlint.syntax import get_language_for_path

RECENT_DAYS = 180

_HALF_LIFE_DAYS = 365
_MAX_SMALL_COMMIT_FILES = 20
_MAX_FIX_AGE_DAYS = 8 * 365
_MAX_RECENT_FIXES = 30
_BOT_AUTHOR = r"""(?x)
    \[bot\]                                           # dependabot[bot] <...>
  | [-_<]bot (?:[-_+][^@]*+|\d*+) @                   # <release-bot@...>, <project_7_bot_1a@...>
  | ^[^<]*? [-_]bot \b                                # snyk-bot <...>
  | ^[^<]*? \b (?:ci|build|release|merge|update|gitlab|github)[ ]?bot \b    # Release Bot <...>
  | ^(?:mend[ ]|whitesource[ ])? renovate(?:bot)? \b
  | ^(?:dependabot|scala[- ]steward|github[- ]actions?|(?:hosted[ ])?weblate) \b
"""


class FileHistory(NamedTuple):
    commit_count: int = 0
    recent_commit_count: int = 0
    recent_fix_count: int = 0
    fix_count: int = 0
    author_count: int = 0
    ticket_commit_count: int = 0
    activity: float = 0.0
    """The number of non-cosmetic commits, each weighted by its age with a one-year half-life."""
    age_days: float = 0.0
    size_weighted_activity: float = 0.0
    """`activity`, with each commit divided by the square root of its file count."""
    idle_days: float = 0.0
    """Days since the last non-cosmetic commit of at most 20 files, or else `age_days`."""
    directory_fix_activity: float = 0.0
    """The number of fixes to any file in the directory, weighted like `activity`."""


class FixRevision(NamedTuple):
    fix: FixCommit
    blob_ids: tuple[str, str]
    """The file before and after the fix."""


class History:
    """Ages are relative to the date of `revision`, and paths to the repository root."""

    def __init__(
        self, repo: Repository, revision: str, index: HistoryIndex, has_blobs: bool
    ) -> None:
        self._repo, self._revision, self._index = repo, revision, index
        self.has_blobs = has_blobs
        self._get_fix_activity = cache(self._compute_fix_activity)

    @cached_property
    def _identities(self) -> list[str | None]:
        authors = list(self._index.author_numbers)
        return _resolve_author_identities(self._repo, self._revision, authors)

    @property
    def cache_key(self) -> object:
        """Histories with equal keys return equal results."""
        return self._revision, self.has_blobs, self._identities

    def get_file_history(self, path: str) -> FileHistory:
        index, now = self._index, self._index.timestamps[-1]
        commit_count = recent_count = recent_fix_count = fix_count = ticket_count = 0
        authors = set()
        activity = weighted_activity = age_days = 0.0
        idle_days = float("inf")
        for commit in index.iter_file_commits(path):
            days = max(0, now - index.timestamps[commit]) / SECONDS_PER_DAY
            age_days = max(age_days, days)
            file_count, author = index.file_counts[commit], self._identities[index.authors[commit]]
            if file_count > MAX_COMMIT_FILES or author is None:
                continue
            flags = index.subject_flags[commit]
            authors.add(author)
            commit_count += 1
            recent_count += days <= RECENT_DAYS
            if flags & FIX_FLAG:
                fix_count += 1
                recent_fix_count += days <= RECENT_DAYS
            if flags & TICKET_FLAG:
                ticket_count += 1
            if not flags & COSMETIC_FLAG:
                weight = 0.5 ** (days / _HALF_LIFE_DAYS)
                activity += weight
                weighted_activity += weight / file_count**0.5
                if days < idle_days and file_count <= _MAX_SMALL_COMMIT_FILES:
                    idle_days = days
        counts = commit_count, recent_count, recent_fix_count, fix_count, len(authors), ticket_count
        idle_days = min(idle_days, age_days)
        directory_fixes = self._get_fix_activity(get_parent_directory(path))
        return FileHistory(
            *counts, activity, age_days, weighted_activity, idle_days, directory_fixes
        )

    def get_fix_ids(self, path: str) -> list[int]:
        """Return the short id of each fix to `path`, newest first."""
        index, commits = self._index, self._iter_counted_commits(path)
        fixes = [commit for commit in commits if index.subject_flags[commit] & FIX_FLAG]
        fixes.sort(key=index.timestamps.__getitem__, reverse=True)
        return [index.ids[commit] for commit in fixes]

    def get_recent_fixes(self, paths: Sequence[str], limit: int) -> dict[str, list[FixCommit]]:
        """Return the newest `limit` fixes of each of `paths`."""
        ids_by_path = {path: self.get_fix_ids(path)[:limit] for path in paths}
        short_ids = {*ids for ids in ids_by_path.values()}
        fixes = dict(zip(short_ids, read_fixes(self._repo, short_ids), strict=True))
        return {path: [fixes[short_id] for short_id in ids] for path, ids in ids_by_path.items()}

    def select_recent_fix_ids(self, path: str, includes_bots: bool = False) -> list[int]:
        """Return those of `get_fix_ids` that are recent, and small enough to be only a fix.

        `includes_bots` returns a superset, and saves resolving every author's identity.
        """
        index = self._index
        fixes = [
            commit
            for commit in index.iter_file_commits(path)
            if index.subject_flags[commit] & FIX_FLAG
            and index.file_counts[commit] <= MAX_FIX_FILES
            and self._get_age_days(commit) <= _MAX_FIX_AGE_DAYS
        ]
        fixes.sort(key=index.timestamps.__getitem__, reverse=True)
        return [
            index.ids[commit]
            for commit in fixes[:_MAX_RECENT_FIXES]
            if includes_bots or self._identities[index.authors[commit]]
        ]

    def get_recent_fix_blob_ids(self, path: str) -> list[tuple[str, str]]:
        """Return the old and the new blob of `path` in each recent fix, a bot's included."""
        blob_ids = self._index.get_fix_blob_ids(path)
        return list(filter(None, map(blob_ids.get, self.select_recent_fix_ids(path, True))))

    def count_fixes(self, commit_count: int) -> int:
        """Count the fixes among the last `commit_count` commits that change a source file."""
        flags = compress(reversed(self._index.subject_flags), reversed(self._index.file_counts))
        return sum(each & FIX_FLAG for each in islice(flags, commit_count))

    def read_fix_revisions(
        self, requests: Sequence[tuple[str, int]]
    ) -> dict[tuple[str, int], FixRevision]:
        """Return what the fix did to the file, for each `(path, fix id)` where it modified it.

        A partial clone has none, since it would have to fetch the content.
        """
        if not self.has_blobs:
            return {}
        fix_ids = list({fix_id for _, fix_id in requests})
        fixes = read_fixes(self._repo, fix_ids)
        commits = read_commits(self._repo, [fix.commit for fix in fixes], has_blobs=True)
        details = dict(zip(fix_ids, zip(fixes, commits, strict=True), strict=True))
        revisions = {}
        for path, fix_id in requests:
            fix, commit = details[fix_id]
            file_id = self._index.get_file_id(path)
            for name, blob_ids in commit.get_blob_ids().items():
                if self._index.get_file_id(name) == file_id:
                    fix = fix._replace(test=_select_test(commit, name))
                    revisions[path, fix_id] = FixRevision(fix, blob_ids)
        return revisions

    def find_cochanged_files(
        self, path: str, candidates: Iterable[str], max_commits: int, min_count: int
    ) -> tuple[dict[str, int], int]:
        """Count in how many of the last `max_commits` commits of `path` each candidate changed.

        Return the counts of at least `min_count`, and the number of commits examined.
        """
        index = self._index
        commits = set(islice(self._iter_counted_commits(path), max_commits))
        id_counts = Counter(*index.get_commit_file_ids(commit) for commit in commits)
        frequent_ids = [file_id for file_id, count in id_counts.items() if count >= min_count]
        # Recount, since a path may have passed from one file to another.
        counts = {
            candidate: len(commits.intersection(index.iter_file_commits(candidate)))
            for candidate in index.select_latest_paths(frequent_ids, candidates)
        }
        return {name: count for name, count in counts.items() if count >= min_count}, len(commits)

    def _get_age_days(self, commit: int) -> float:
        timestamps = self._index.timestamps
        return max(0, timestamps[-1] - timestamps[commit]) / SECONDS_PER_DAY

    def _iter_counted_commits(self, path: str) -> Iterator[int]:
        index = self._index
        for commit in index.iter_file_commits(path):
            is_by_person = self._identities[index.authors[commit]]
            if is_by_person and index.file_counts[commit] <= MAX_COMMIT_FILES:
                yield commit

    def _compute_fix_activity(self, directory: str) -> float:
        ages = map(self._get_age_days, self._iter_counted_commits(directory))
        return sum(0.5 ** (days / _HALF_LIFE_DAYS) for days in ages)


def load_history(
    repo: Repository,
    revision: str,
    classifier: SubjectClassifier,
    store: bool,
    report_progress: Callable[[], None],
) -> History | None:
    """Return the history of the full commit id `revision`, or None if the clone lacks it."""
    if repo.is_shallow():
        return None
    try:
        index_store = IndexStore(repo, classifier, store)
        index = index_store.load_index(revision, report_progress)
        return History(repo, revision, index, index_store.has_blobs)
    except GitError:
        return None


def _select_test(commit: Commit, path: str) -> str | None:
    """Return a test file of `commit`, preferring one named after `path`, then an added one."""
    name = path.rpartition("/")[2].partition(".")[0]
    tests = [
        test
        for test in (*commit.added, *commit.modified)
        if get_language_for_path(test).is_test_file(test)
    ]
    # A test directory also holds helpers and sample inputs.
    names = {test: test.rpartition("/")[2] for test in tests}
    return min(
        tests,
        key=lambda test: (
            not re.search("Test|Spec|Suite|IT", names[test]),
            name not in names[test],
        ),
        default=None,
    )


def _resolve_author_identities(
    repo: Repository, revision: str, authors: list[str]
) -> list[str | None]:
    """Map each `Name <address>` to the name that `.mailmap` assigns, or else to its address.

    A bot maps to None.
    """
    mapped = authors
    is_bare = repo.root == repo.common_dir
    if is_bare or os.path.exists(os.path.join(repo.root, ".mailmap")):
        # Only the repository's own file applies, so that every user gets the same ranks.
        blob = f"{revision}:.mailmap" if is_bare else ""
        config = ("-c", "mailmap.file=", "-c", f"mailmap.blob={blob}")
        output = repo.run_git(*config, "check-mailmap", "--stdin", stdin=encode_lines(authors))
        mapped = output.decode(errors="replace").split("\n")[:-1]
    mapped = [author.lower() for author in mapped]
    names = [author.partition("<")[0] for author in mapped]
    originals = zip(names, map(str.lower, authors), strict=True)
    assigned_names = {name for name, original in originals if not original.startswith(name)}
    is_bot = re.compile(_BOT_AUTHOR).search
    return [
        None if is_bot(author) else name if name in assigned_names else author.removeprefix(name)
        for name, author in zip(names, mapped, strict=True)
    ]
