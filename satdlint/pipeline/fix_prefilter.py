"""Rejects the fixes that share no changed line with an edit, without a Git process or a cache.

Most edits of a fixed file do not touch the fix, and so need nothing else from `risk`.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from satdlint.git.changes import FileChange
from satdlint.pipeline.project import Project
from satdlint.risk.code_lines import strip_comments

# NUL and non-ASCII bytes are dropped, so that a key does not depend on the file's encoding.
_IGNORED_BYTES = b"\0 \t\f{;" + bytes(range(128, 256))
_COMMENT_OR_LITERAL = re.compile(rb"""/\*.*?\*/|/.*|(?<=["']).*""")


def select_touched_fixes(
    project: Project, fixes: Mapping[FileChange, Sequence[tuple[str, str]]]
) -> dict[FileChange, list[tuple[bytes, bytes]]]:
    """Return the file before and after each fix whose lines a change may remove or restore.

    `fixes` holds the blob ids of those two versions.
    """
    edits = {}
    for change, (old, new) in zip(fixes, project.read_document_pairs([*fixes]), strict=True):
        texts = (strip_comments(document.text, new.language) for document in (old, new))
        edits[change] = _diff_line_keys(*(text.encode("ascii", "ignore") for text in texts))
    requests = [(change, ids) for change in fixes if any(edits[change]) for ids in fixes[change]]
    blobs = project.read_blobs([*blob_ids for _, blob_ids in requests])
    touched: dict[FileChange, list[tuple[bytes, bytes]]] = {}
    for (change, _), before, after in zip(requests, blobs, blobs, strict=True):
        if before is not None and after is not None:
            (deleted, written), (removed, added) = _diff_line_keys(before, after), edits[change]
            if not (written.isdisjoint(removed) and deleted.isdisjoint(added)):
                touched.setdefault(change, []).append((before, after))
    return touched


def _diff_line_keys(old: bytes, new: bytes) -> tuple[set[bytes], set[bytes]]:
    """Return the keys of the lines that occur more often in `old`, and of those in `new`."""
    old, new = _trim_common_lines(old, new)
    old_counts, new_counts = Counter(old.splitlines()), Counter(new.splitlines())
    lines = {line for line, _ in old_counts.items() ^ new_counts.items()}
    return (
        _compute_keys(line for line in lines if old_counts[line] > new_counts[line]),
        _compute_keys(line for line in lines if old_counts[line] < new_counts[line]),
    )


def _trim_common_lines(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Drop the lines of the common prefix and suffix. Bisection is far faster than splitting."""
    sizes = range(1, min(len(old), len(new)) + 1)
    prefix_size = bisect_left(sizes, True, key=lambda size: not old.startswith(new[:size]))
    start = old.rfind(b"\n", 0, prefix_size) + 1
    suffix_size = bisect_left(
        sizes[start:], True, key=lambda size: not old.endswith(new[start - size :])
    )
    trimmed_size = len(old[len(old) - suffix_size :].partition(b"\n")[2])
    return old[start : len(old) - trimmed_size], new[start : len(new) - trimmed_size]


def _compute_keys(lines: Iterable[bytes]) -> set[bytes]:
    """A key is a line without layout and comments, up to its first literal or slash."""
    text = _COMMENT_OR_LITERAL.sub(b"", b"\n".join(lines).translate(None, _IGNORED_BYTES))
    return {key for key in text.split(b"\n") if key.strip(b"})")}
