"""Follows admissions back through a file's versions, to the commits that first had their words."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from satdlint.git.changes import match_renames
from satdlint.git.file_versions import FileEdit, FileVersion, FileVersionIndex
from satdlint.report.flat_text import FlatText, TextAnchor
from satdlint.syntax.document import UnreadableFileError

_STRIDES = (32, 16, 8, 4, 2)
_MIN_DISTANCE_PER_STRIDE = 4
_MAX_RENAME_CANDIDATES = 20

type _Anchors = dict[TextAnchor, TextAnchor]
"""Maps each requested anchor to its anchor in one version."""
type OriginCache = dict[tuple[FileVersion, TextAnchor], str]
"""The commit that added each anchor, in the history of one HEAD."""


class Blame:
    """For the debts of one file. No debt's origin depends on which others are requested."""

    def __init__(
        self,
        get_versions: Callable[[], FileVersionIndex],
        read: Callable[[str], FlatText],
        ignored: Container[str],
        cache: OriginCache,
    ) -> None:
        """`read` returns a blob's text. A commit in `ignored` may reword a debt, but not add it."""
        self._get_versions, self._ignored_commits, self._cache = get_versions, ignored, cache
        self.read_flat_text = lru_cache(2 * _MAX_RENAME_CANDIDATES)(read)

    def find_origin_commits(
        self, start: FileVersion, anchors: Collection[TextAnchor]
    ) -> dict[TextAnchor, str]:
        """Return the commit that added each anchor, or "" if this clone lacks its history."""
        pending: dict[tuple[int, FileVersion], _Anchors] = defaultdict(dict)
        pending[0, start] = {each: each for each in anchors if (start, each) not in self._cache}
        while pending:
            # The nearest version comes first, so that the anchors share the cached texts.
            distance, version = min(pending)
            remaining = pending.pop((distance, version))
            if not (remaining and (edit := self._get_versions().find_edit(version))):
                continue
            with suppress(UnreadableFileError):
                for stride, old, pairs in self._iter_steps(version, edit, distance, remaining):
                    for requested in [each for each in remaining if remaining[each] in pairs]:
                        pending[distance + stride, old][requested] = pairs[remaining.pop(requested)]
                    if not remaining:
                        break
                self._cache |= {(start, anchor): edit.commit for anchor in remaining}
        return {anchor: self._cache.get((start, anchor), "") for anchor in anchors}

    def _iter_steps(
        self, version: FileVersion, edit: FileEdit, distance: int, remaining: _Anchors
    ) -> Iterator[tuple[int, FileVersion, Mapping[TextAnchor, TextAnchor]]]:
        """Yield `(stride, older version, its anchors)`: the longest stride first, the parents last.

        Reading every version takes too long, so the stride grows with the `distance` walked. Each
        stride ends at a multiple of its length, where the other anchors of the file stop too.
        """
        text = self.read_flat_text(version.blob)
        for stride in _STRIDES:
            is_allowed = distance % stride == 0 and distance >= stride * _MIN_DISTANCE_PER_STRIDE
            if is_allowed and (old := self._find_ancestor(version, stride)):
                with suppress(UnreadableFileError):
                    old_text = self.read_flat_text(old.blob)
                    yield stride, old, text.map_anchors(old_text, remaining.values(), False)
        for parent, blob in enumerate(edit.old_blobs):
            old = (
                FileVersion(version.path, blob, edit.commit_index)
                if blob
                else self._find_rename_source(version, edit, parent)
            )
            if old is None:
                continue
            old_text = self.read_flat_text(old.blob)
            yield 1, old, text.map_anchors(old_text, remaining.values(), may_move=True)
            if edit.commit in self._ignored_commits:
                yield 1, old, old_text.find_closest_anchors(remaining.values())

    def _find_ancestor(self, version: FileVersion, distance: int) -> FileVersion | None:
        """Go `distance` versions back along first parents. None if a rename lies in between."""
        for _ in range(distance):
            edit = self._get_versions().find_edit(version)
            if edit is None or edit.old_blobs[0] is None:
                return None
            version = FileVersion(version.path, edit.old_blobs[0], edit.commit_index)
        return version

    def _find_rename_source(
        self, version: FileVersion, edit: FileEdit, parent: int
    ) -> FileVersion | None:
        """Return the deleted file renamed to `version`. Git misses a reformatted one."""
        deleted = {
            old.path: old for old in self._get_versions().list_deleted_versions(edit, parent)
        }
        identical = [path for path, old in deleted.items() if old.blob == version.blob]

        def compute_similarities(_: str, old_paths: list[str]) -> Iterator[float]:
            for old in (deleted[path] for path in old_paths):
                old_text = self.read_flat_text(old.blob)
                yield self.read_flat_text(version.blob).compute_similarity(old_text)

        compare = (lambda *_: [1.0]) if identical else compute_similarities
        renames = match_renames(
            identical or deleted, [version.path], compare, _MAX_RENAME_CANDIDATES
        )
        return next(map(deleted.get, renames), None)
