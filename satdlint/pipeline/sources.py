"""Reads files from disk and from Git, within the size limit."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from io import FileIO

from satdlint.decoding import decode_text
from satdlint.errors import SatdlintError
from satdlint.git.files import GitAttributes, read_attributes
from satdlint.git.repository import Repository
from satdlint.syntax.document import MAX_FILE_BYTES, Document, UnreadableFileError, check_file_size

_NO_ATTRIBUTES = GitAttributes()
_LICENCE_CHARACTERS = 1500


class AttributeLookup:
    """Memoizes `.gitattributes` by path. Git is asked for each path that `preset` lacks."""

    def __init__(
        self, repo: Repository | None = None, preset: Mapping[str, GitAttributes] = {}
    ) -> None:
        self._repo = repo
        self._attributes: dict[str, GitAttributes | None] = dict(preset)

    def read_batch(self, paths: Collection[str]) -> dict[str, GitAttributes]:
        """Return the attributes of those `paths` that have any, with at most one Git process."""
        missing = [path for path in paths if path not in self._attributes]
        self._attributes |= dict.fromkeys(missing) | (
            read_attributes(self._repo, missing) if self._repo else {}
        )
        return {path: value for path in paths if (value := self._attributes[path])}

    def get_attributes(self, path: str) -> GitAttributes:
        if path not in self._attributes:
            self.read_batch([path])
        return self._attributes[path] or _NO_ATTRIBUTES

    def clear_cache(self) -> None:
        """For a long-running process, during which `.gitattributes` can change."""
        self._attributes.clear()


class BlobCache:
    """Keeps up to `max_bytes` of blobs and their documents, so each is read and decoded once."""

    def __init__(self, max_bytes: int = 0) -> None:
        self._free_bytes = max_bytes
        self._blobs: dict[str, bytes | None] = {}
        self._documents: dict[Hashable, Document] = {}

    def read_blobs(self, repo: Repository, names: Sequence[str]) -> Iterator[bytes | None]:
        """Yield the content of each object in `names`, or None if `repo` lacks it."""
        counts = Counter(names)
        available = {name: self._blobs[name] for name in counts if name in self._blobs}
        stream = repo.read_blobs([n for n in counts if n not in available], MAX_FILE_BYTES + 1)
        for name in names:
            data = available[name] if name in available else next(stream)
            if counts[name] > 1:
                available[name] = data
            if name not in self._blobs and self._reserve_space(data):
                self._blobs[name] = data
            yield data

    def get_or_decode(
        self,
        decode: Callable[[str, bytes | None, str | None], Document],
        path: str,
        data: bytes | None,
        encoding: str | None,
    ) -> Document:
        key = (path, data, encoding)
        if self._documents and key in self._documents:
            return self._documents[key]
        document = decode(*key)
        if self._reserve_space(data):
            self._documents[key] = document
        return document

    def _reserve_space(self, data: bytes | None) -> bool:
        size = len(data or b"")
        fits = size < self._free_bytes
        self._free_bytes -= size if fits else 0
        return fits


def read_file(path: str, confined_to: str | None = None) -> bytes:
    """Return the content of `path`. A symlink must resolve inside the directory `confined_to`."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            if confined_to and not is_within_directory(os.path.realpath(path), confined_to):
                raise UnreadableFileError(
                    "a link that leads out of the project, so it was not followed", "link"
                )
            if not os.path.exists(path):
                raise UnreadableFileError("no such file or directory", "link")
            status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableFileError("not a regular file", "not a regular file")
        check_file_size(status.st_size)
        with FileIO(path) as file:
            # Usually one system call, where `readall` makes four.
            data = file.read(status.st_size + 1)
            return data if len(data) == status.st_size else data + file.readall()
    except OSError as error:
        raise UnreadableFileError((error.strerror or str(error)).lower()) from error


def get_stat_signature(path: str) -> object:
    """Return a value that changes with the file at `path`, or None if there is none.

    It is constant for a directory, and for a broken symlink.
    """
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return "link" if os.path.islink(path) else None
    if stat.S_ISDIR(status.st_mode):
        return "directory"
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_required_file(path: str, name: str) -> bytes:
    """`read_file` for a file that the whole run depends on, such as the settings."""
    try:
        return read_file(path)
    except UnreadableFileError as error:
        raise SatdlintError(f"cannot read {name}: {error}") from error


def read_required_text(path: str, name: str) -> str:
    data = read_required_file(path, name)
    try:
        return decode_text(data)
    except SatdlintError as error:
        raise SatdlintError(f"{name}: {error}") from error


def read_source_file(root: str, path: str) -> bytes:
    """Read a project file. A symlink's target outside `root` is refused: logs would quote it."""
    return read_file(os.path.join(root, path), confined_to=root)


def read_project_licence(root: str) -> str:
    """Return the start of each licence file in `root`. Its end may list bundled libraries."""
    texts = []
    for name in sorted(os.listdir(root)):
        if name.upper().startswith(("LICENSE", "LICENCE", "COPYING")):
            with suppress(SatdlintError):
                texts.append(decode_text(read_source_file(root, name))[:_LICENCE_CHARACTERS])
    return "\n".join(texts)


def is_within_directory(path: str, directory: str) -> bool:
    """`path` and `directory` must be absolute."""
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(os.path.join(directory, "")))


def is_under_path(path: str, name: str) -> bool:
    """Whether `path` equals or lies below `name`. Both are relative to the project root."""
    return name == "." or f"{path}/".startswith(f"{name}/")
