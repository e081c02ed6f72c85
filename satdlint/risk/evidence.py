"""What `explain` shows of a file's history: its fixes, their methods, and the co-changed test."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from posixpath import basename
from typing import Protocol

from satdlint.config import Settings
from satdlint.findings import CochangedTest, FixCommit
from satdlint.git.changes import FileChange
from satdlint.git.history import History
from satdlint.risk.changed_lines import find_changed_methods
from satdlint.risk.warnings import MAX_REPORTED_FIXES
from satdlint.syntax import get_language_for_path
from satdlint.syntax.document import Document, UnreadableFileError

_MAX_READ_FIXES = 30
# Fewer fixes of a huge file are read, so that it does not delay a commit.
_MAX_READ_CHARACTERS = 2_000_000
_RECENT_COMMIT_COUNT = 10
_MIN_COCHANGE_COUNT = 3


class BlobSource(Protocol):
    """The part of the pipeline's `Project` that risk warnings use."""

    @property
    def settings(self) -> Settings: ...

    def read_blobs(self, names: Sequence[str]) -> Iterator[bytes | None]: ...

    def decode_blob(self, path: str, data: bytes | None) -> Document: ...

    def read_document_pairs(
        self, changes: Sequence[FileChange]
    ) -> Iterator[tuple[Document, Document]]: ...


def find_recent_fixes(
    project: BlobSource, history: History, path: str, document: Document
) -> list[FixCommit]:
    """Return the newest fixes of the file committed as `path`, each with its changed methods."""
    limit = max(
        MAX_REPORTED_FIXES, min(_MAX_READ_FIXES, _MAX_READ_CHARACTERS // (len(document.text) + 1))
    )
    requests = [(path, fix_id) for fix_id in history.get_fix_ids(path)[:limit]]
    revisions = history.read_fix_revisions(requests).values()
    blobs = project.read_blobs([*revision.blob_ids for revision in revisions])
    methods = {}
    for revision, *contents in zip(revisions, blobs, blobs, strict=True):
        with suppress(UnreadableFileError):
            old, new = (project.decode_blob(document.path, data) for data in contents)
            changed = find_changed_methods(old.text, new.text, document.language)
            methods[revision.fix.commit] = tuple(sorted(changed))
    fixes = history.get_recent_fixes([path], limit)[path]
    return [fix._replace(methods=methods.get(fix.commit, ())) for fix in fixes]


def count_fixes_by_method(
    fixes: Sequence[FixCommit], candidates: Collection[str]
) -> list[tuple[str, int]]:
    """Return `(method, fix_count)` for `candidates`, ordered by count and then by recency."""
    return Counter(
        name for fix in fixes for name in fix.methods if name in candidates
    ).most_common()


def find_cochanged_test(
    history: History, path: str, candidates: Iterable[str]
) -> CochangedTest | None:
    """Return the test in `candidates` that most often changes together with `path`.

    None if it does so less than half the time.
    """
    counts, commit_count = history.find_cochanged_files(
        path, candidates, _RECENT_COMMIT_COUNT, _MIN_COCHANGE_COUNT
    )
    counts = {
        name: n for name, n in counts.items() if get_language_for_path(name).is_test_file(name)
    }
    max_count = max(counts.values(), default=0)
    best_tests = [test for test, count in counts.items() if count == max_count]
    if not best_tests or 2 * max_count < commit_count:
        return None
    name = basename(path).partition(".")[0]
    best_test = min(best_tests, key=lambda test: (name not in basename(test), len(test), test))
    return CochangedTest(best_test, max_count, commit_count)
