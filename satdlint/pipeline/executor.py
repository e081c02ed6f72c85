"""Runs a large job in a process pool, and a small one in the calling process."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
lazy import multiprocessing
lazy import threading
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
lazy from typing import Any

from satdlint.errors import EXIT_ERROR, SatdlintError
from satdlint.findings import FileError, SkippedFile
from satdlint.progress import show_progress
from satdlint.syntax import get_language_for_path
from satdlint.syntax.document import UnreadableFileError

MIN_PARALLEL_FILES = 300
"""The file count from which a pool and a cache save more time than they cost."""
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
"""A forked worker inherits the loaded models."""
_FIRST_BATCH_SIZE = 16
_MIN_BATCH_SIZE = 32
_MAX_BATCH_SIZE = 512

_worker_function: Callable[..., Any]
"""Set once in each worker, so that no task pickles the project."""


def map_batches[Item, Result](
    function: Callable[[Sequence[Item]], Iterable[Result]], items: Sequence[Item]
) -> list[Result]:
    """Return one result for each of `items`, in order. `function` must be picklable."""
    worker_count = min(count_cpus(), len(items) // (MIN_PARALLEL_FILES // 2))
    with show_progress("Checking files", len(items)) as advance:
        results = []
        # Forked workers inherit what the first batch loads and compiles.
        for result in function(items[:_FIRST_BATCH_SIZE] if worker_count > 1 else items):
            results.append(result)
            advance(1)
        if worker_count > 1:
            batches = _split_batches(items[_FIRST_BATCH_SIZE:], worker_count)
            calls = [(batch,) for batch in batches]
            with _start_pool(partial(_run_batch, function), calls, worker_count) as batch_results:
                for batch_result in batch_results:
                    results += batch_result
                    advance(len(batch_result))
        return results


@contextmanager
def run_in_background[Result](
    function: Callable[[], Result], file_count: int
) -> Iterator[Callable[[], Result]]:
    """Yield a getter for the result of `function`, which runs in a worker if the job is large."""
    if file_count < MIN_PARALLEL_FILES or count_cpus() < 2:
        yield function
    else:
        with _start_pool(function, [()], 1) as results:
            yield partial(next, results)


def catch_file_error[Result](path: str, function: Callable[[], Result]) -> Result | FileError:
    """Return the result of `function`, or its exception as a `FileError` for `path`."""
    try:
        return function()
    except SatdlintError as error:
        skip_reason = error.skip_reason if isinstance(error, UnreadableFileError) else None
        if skip_reason and get_language_for_path(path).is_auxiliary:
            return SkippedFile(path, skip_reason)
        return FileError(path, str(error))
    except Exception as error:
        if os.environ.get("SATDLINT_DEBUG"):
            raise
        return FileError(path, f"satdlint failed on this file ({error!r}); please report it")


def count_cpus() -> int:
    """Return the usable CPU count, which `PYTHON_CPU_COUNT` overrides."""
    return os.process_cpu_count() or 1


@contextmanager
def _start_pool[Result](
    function: Callable[..., Result], calls: Iterable[tuple[object, ...]], worker_count: int
) -> Iterator[Iterator[Result]]:
    """Submit `function` with each argument tuple in `calls`, and yield the results in order."""
    context = multiprocessing.get_context(START_METHOD)
    # Windows allows a pool at most 61 workers.
    pool = ProcessPoolExecutor(min(worker_count, 61), context, _initialize_worker, (function,))
    try:
        with _block_interrupts():
            futures = [pool.submit(_call_worker_function, *arguments) for arguments in calls]
        yield (future.result() for future in futures)
    except BrokenExecutor as error:
        raise SatdlintError(
            "a worker process was killed, perhaps for lack of memory; the check did not finish"
        ) from error
    except BaseException:
        pool.kill_workers()
        raise
    finally:
        pool.shutdown()


def _initialize_worker(function: Callable[..., Any]) -> None:
    global _worker_function
    _worker_function = function
    # Ctrl-C reaches the whole process group, and the parent handles it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed parent cannot shut the pool down, and an orphan would keep its stdout open."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(EXIT_ERROR)


def _call_worker_function(*arguments: object) -> Any:
    return _worker_function(*arguments)


def _run_batch[Batch, Result](
    function: Callable[[Batch], Iterable[Result]], batch: Batch
) -> list[Result]:
    return list(function(batch))


def _split_batches[Item](items: Sequence[Item], worker_count: int) -> Iterator[Sequence[Item]]:
    """Yield batches of decreasing size, so that all workers finish together."""
    while items:
        size = min(max(len(items) // (2 * worker_count), _MIN_BATCH_SIZE), _MAX_BATCH_SIZE)
        yield items[:size]
        items = items[size:]


@contextmanager
def _block_interrupts() -> Iterator[None]:
    """Defer SIGINT, which would kill a worker that has not run `_initialize_worker` yet."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
