"""Records the batches into which a hook framework splits one run."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from satdlint.git.repository import Repository

_MAX_RUN_SECONDS = 600


@contextmanager
def record_batch(repo: Repository, hook_key: object, names: Sequence[str]) -> Iterator[list[str]]:
    """Yield the names of this run's earlier batches, holding a lock against parallel ones.

    pre-commit and prek split the files into batches. With this record the first also reports the
    files that no batch receives, such as deleted ones, and later ones extend the `--output` file.
    """
    # On Windows each batch has its own launcher as parent, and a repeated name marks a new run.
    run_key = ascii((0 if os.name == "nt" else os.getppid(), os.getcwd(), hook_key))
    path = os.path.join(repo.git_dir, "satdlint", "batches.sqlite")
    earlier_names: list[str] = []
    with ExitStack() as stack:
        # With a read-only Git directory, every batch acts as the first.
        with suppress(OSError, sqlite3.Error):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            database = sqlite3.connect(path, timeout=_MAX_RUN_SECONDS)
            stack.callback(database.close)
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            earlier_names = _append_names(database, run_key, names)
        yield earlier_names


def _append_names(database: sqlite3.Connection, run_key: str, names: Sequence[str]) -> list[str]:
    with database:
        database.execute("BEGIN EXCLUSIVE")
        database.execute("CREATE TABLE IF NOT EXISTS runs (key PRIMARY KEY, time, names)")
        database.execute("DELETE FROM runs WHERE time < ?", [time.time() - _MAX_RUN_SECONDS])
        row = database.execute("SELECT names FROM runs WHERE key = ?", [run_key]).fetchone()
        earlier_names = os.fsdecode(row[0]).split("\0") if row else []
        if not set(earlier_names).isdisjoint(names):
            earlier_names = []
        all_names = os.fsencode("\0".join([*earlier_names, *names]))
        database.execute("REPLACE INTO runs VALUES (?, ?, ?)", [run_key, time.time(), all_names])
    return earlier_names
