"""Stores results between runs in SQLite. A cache failure costs time, and never changes a result."""

import json
import os
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
lazy import sqlite3
lazy from hashlib import sha1
lazy from typing import Any

lazy from platformdirs import user_cache_dir

import satdlint
from satdlint.pipeline.project import Project

_LOCK_TIMEOUT_SECONDS = 0.1
_UNSIGNED_DIRECTORIES = ("__pycache__", "lsp", "training")
"""No cached value depends on their files."""
_SECOND_NS = 10**9
_FINE_TICK_NS = _SECOND_NS // 10
_COARSE_TICK_NS = 3 * _SECOND_NS
"""Exceeds the timestamp resolution of a file system that stores whole seconds."""


class Cache:
    """The JSON values of the database `name`. Those stored for other `inputs` are ignored."""

    def __init__(self, project: Project, name: str, inputs: object) -> None:
        self.entries: dict[str, Any] = {}
        self._is_intact = False
        self._path = None if project.settings.no_cache else _get_database_path(project, name)
        if self._path is None:
            return
        signature = ascii((satdlint.__version__, _get_package_signature(), inputs))
        self._signature = zlib.crc32(signature.encode())
        with suppress(sqlite3.Error, ValueError), closing(_connect_database(self._path)) as db:
            rows = db.execute("SELECT CAST(entry AS BLOB), checksum FROM entries").fetchall()
            valid = [entry for entry, crc in rows if entry and crc == self._compute_checksum(entry)]
            self.entries = dict(json.loads(b"[%s]" % b",".join(valid)))
            self._is_intact = len(valid) == len(rows)

    def save_entries(self, entries: dict[str, Any]) -> None:
        """Replace the stored entries with `entries`, writing only the rows that differ."""
        if self._path is None or entries == self.entries:
            return
        stored = self.entries if self._is_intact else {}
        deleted_keys = [(ascii(key),) for key in stored.keys() - entries.keys()]
        rows = []
        for key, value in entries.items():
            if key not in stored or stored[key] != value:
                entry = json.dumps([key, value]).encode()
                rows.append((ascii(key), entry, self._compute_checksum(entry)))
        with suppress(OSError, sqlite3.Error, ValueError):
            # Entries quote source code, which other users of the machine must not read.
            os.makedirs(os.path.dirname(self._path), mode=0o700, exist_ok=True)
            if not self._is_intact:
                with suppress(FileNotFoundError):
                    os.unlink(self._path)
            with closing(_connect_database(self._path)) as db, db:
                db.executescript(
                    "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;"
                    "CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, entry, checksum)"
                )
                db.executemany("DELETE FROM entries WHERE key = ?", deleted_keys)
                db.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def _compute_checksum(self, entry: bytes) -> int:
        """SQLite does not detect a corrupted value. The signature invalidates stale rows too."""
        return zlib.crc32(entry, self._signature)


def compute_blob_id(data: bytes) -> str:
    """Return Git's object id for `data`, so that a file on disk can substitute for its blob."""
    return sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def iter_stat_signatures(root: str, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield `(path, signature)` for each regular file, from its inode, size, mtime and ctime.

    A file written within the last clock tick is omitted: a second write could keep its signature.
    Git's index is no substitute, as it skips `assume-unchanged` files and applies filters.
    """
    if os.name == "nt":
        return  # Windows has only a modification time, which programs can reset.
    now = time.time_ns()
    for path in paths:
        try:
            status = os.lstat(f"{root}/{path}")
        except OSError:
            continue
        mtime, ctime = status.st_mtime_ns, status.st_ctime_ns
        tick = _FINE_TICK_NS if mtime % _SECOND_NS and ctime % _SECOND_NS else _COARSE_TICK_NS
        if max(mtime, ctime) < now - tick and stat.S_ISREG(status.st_mode):
            yield path, f"{status.st_ino} {status.st_size} {mtime} {ctime}"


def _connect_database(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)


def _get_database_path(project: Project, name: str) -> str:
    if project.repo is not None:
        return os.path.join(project.repo.git_dir, "satdlint", f"{name}.sqlite")
    project_id = compute_blob_id(os.fsencode(project.root))
    return os.path.join(user_cache_dir("satdlint"), "checks", f"{project_id}-{name}.sqlite")


@cache
def _get_package_signature() -> list[tuple[str, int, int]]:
    """Return each module's size and mtime, since two installs from Git can share a version."""
    return sorted(_iter_module_signatures(os.path.dirname(satdlint.__file__)))


def _iter_module_signatures(directory: str) -> Iterator[tuple[str, int, int]]:
    for entry in list(os.scandir(directory)):
        if entry.name.endswith(".py"):
            yield entry.path, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.is_dir() and entry.name not in _UNSIGNED_DIRECTORIES:
            yield from _iter_module_signatures(entry.path)
