"""Traces debt on disk to its line at HEAD, and from there to the commit that wrote it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date
from functools import cache, partial
from typing import NamedTuple

from satdlint.decoding import decode_text
from satdlint.errors import SatdlintError
from satdlint.findings import Debt
from satdlint.git.changes import list_changed_files
from satdlint.git.dates import CommitInfo, read_commit_info
from satdlint.git.file_versions import FileVersion, FileVersionIndex
from satdlint.git.files import list_committed_files
from satdlint.git.remote import WebHost
from satdlint.git.repository import GitError, Repository
from satdlint.pipeline.project import Project
from satdlint.report.blame import Blame, OriginCache
from satdlint.report.flat_text import FlatText, TextAnchor
from satdlint.report.records import DebtItem
from satdlint.syntax.document import MAX_FILE_BYTES, Document, UnreadableFileError


class _Trace(NamedTuple):
    """A debt's location at HEAD, and the commit that added it if the clone has that."""

    path: str
    line: int
    commit: str


def add_commit_info(
    project: Project, head: str, head_date: date, host: WebHost | None, items: Sequence[DebtItem]
) -> list[DebtItem]:
    """Return `items` with their origin commit, age in days and URL."""
    if not items:
        return []
    by_path = defaultdict(list)
    for item in items:
        by_path[item.finding.path].append(item)
    files = (
        (project.read_document_or_empty(path), [item.finding for item in file_items])
        for path, file_items in by_path.items()
    )
    traces, origins = _trace_files(project, head, files)

    def add_trace(item: DebtItem, trace: _Trace | None) -> DebtItem:
        if trace is None:
            return item._replace(is_uncommitted=True, age_days=0)
        url = host.build_line_url(head, trace.path, trace.line) if host else None
        origin = origins.get(trace.commit)
        age_days = max(0, (head_date - origin.author_date).days) if origin else None
        return item._replace(url=url, origin=origin, age_days=age_days)

    return list(map(add_trace, [*each for each in by_path.values()], traces, strict=True))


def find_origins(
    project: Project, head: str, document: Document, debts: Sequence[Debt], known: OriginCache
) -> dict[int, CommitInfo | None]:
    """Map the offset of each of the `debts` of `document` that `head` has to its origin commit.

    This adds to `known`, so that a call after an edit need not read the history again.
    """
    traces, origins = _trace_files(project, head, [(document, debts)], known)
    pairs = zip(debts, traces, strict=True)
    return {debt.offset: origins.get(trace.commit) for debt, trace in pairs if trace}


def _trace_files(
    project: Project,
    head: str,
    files: Iterable[tuple[Document, Sequence[Debt]]],
    known: OriginCache | None = None,
) -> tuple[list[_Trace | None], dict[str, CommitInfo]]:
    """Return a trace for each debt in `files`, or None if `head` lacks it, and their commits.

    `known` is given for a single file, for which only its own commits are diffed.
    """
    repo = project.require_repository("the ages")
    head_versions = _list_head_versions(repo, head)
    get_versions = cache(partial(FileVersionIndex, repo, head, is_lazy=known is not None))
    ignored = _read_ignored_revisions(repo, head)
    requested_blobs: list[str] = []
    blobs = repo.read_blobs(iter(requested_blobs.pop, ""), MAX_FILE_BYTES + 1)

    def read_flat_text(path: str, blob: str) -> FlatText:
        """The old versions of the file at `path` share its encoding."""
        requested_blobs.append(blob)
        if (data := next(blobs)) is None or len(data) > MAX_FILE_BYTES:
            raise UnreadableFileError("missing from this clone, or too large")
        try:
            return FlatText(decode_text(data, project.analyzer.get_encoding(path, data, True)))
        except SatdlintError as error:
            raise UnreadableFileError(str(error)) from error

    traces: list[_Trace | None] = []
    with closing(blobs):
        for document, debts in files:
            read = partial(read_flat_text, document.path)
            blame = Blame(get_versions, read, ignored, {} if known is None else known)
            traces += _trace_debts(document, debts, head_versions.get(document.path), blame)
    return traces, read_commit_info(repo, {each.commit for each in traces if each and each.commit})


def _trace_debts(
    document: Document, debts: Sequence[Debt], version: FileVersion | None, blame: Blame
) -> Iterator[_Trace | None]:
    """`version` is that of `document` at HEAD."""
    lines = document.source.lines
    text = FlatText("\n".join(lines))
    # The file may have been shortened since it was checked.
    anchors = [text.create_anchor(d, lines) if d.end_line <= len(lines) else None for d in debts]
    head_anchors: dict[TextAnchor, TextAnchor] = {}
    if version:
        with suppress(UnreadableFileError):
            committed = blame.read_flat_text(version.blob)
            head_anchors = text.map_anchors(committed, list(filter(None, anchors)), may_move=True)
            commits = blame.find_origin_commits(version, head_anchors.values())
    for debt, anchor in zip(debts, anchors, strict=True):
        if version and anchor and (head_anchor := head_anchors.get(anchor)):
            shift = committed.get_line_number(head_anchor) - text.get_line_number(anchor)
            yield _Trace(version.path, max(1, debt.line + shift), commits[head_anchor])
        else:
            yield None


def _list_head_versions(repo: Repository, head: str) -> dict[str, FileVersion]:
    """Return each file at `head` by its working-tree path, which a staged rename changes."""
    versions = {
        path: FileVersion(path, blob) for path, blob in list_committed_files(repo, head).items()
    }
    with suppress(GitError):
        staged = list_changed_files(repo, head, None)
        versions |= {new.path: versions[new.old_path] for new in staged if new.old_path in versions}
    return versions


def _read_ignored_revisions(repo: Repository, head: str) -> set[str]:
    """Return the commit ids that `.git-blame-ignore-revs` lists at `head`."""
    [content] = repo.read_blobs([f"{head}:.git-blame-ignore-revs"])
    text = (content or b"").decode(errors="replace")
    return set(re.findall(r"(?m)^\W*+([0-9a-f]{40,64})\b", text))
