"""Replaces a file atomically."""

import os
from contextlib import suppress

from satdlint.errors import SatdlintError


def write_file_atomically(
    path: str | os.PathLike[str], data: bytes, is_cache: bool = False
) -> None:
    """Replace `path` with `data`, creating its parent directories.

    A symlink's target is written, and an existing file keeps its mode. With `is_cache`, a crash
    may lose the file.
    """
    try:
        if _is_stream(os.fspath(path)):
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            _replace_file(os.path.realpath(path), data, is_cache)
    except OSError as error:
        raise SatdlintError(f"cannot write {os.fspath(path)}: {error.strerror}") from error


def _is_stream(path: str) -> bool:
    """Whether `path` is a device, a pipe or a file descriptor, which must not be replaced."""
    is_descriptor = path.startswith(("/dev/std", "/dev/fd/"))
    return is_descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _replace_file(target: str, data: bytes, is_cache: bool) -> None:
    temporary_path = f"{target}.{os.urandom(4).hex()}.tmp"
    os.makedirs(os.path.dirname(target), exist_ok=True)
    try:
        with open(temporary_path, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(temporary_path, os.stat(target).st_mode & 0o777)
            stream.write(data)
        if is_cache:
            # ext4 would otherwise flush the data before it replaces a file, which takes 20 ms.
            with suppress(FileNotFoundError):
                os.unlink(target)
        os.replace(temporary_path, target)
    finally:
        if os.path.exists(temporary_path):
            os.unlink(temporary_path)
