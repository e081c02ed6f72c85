"""Runs long computations in parallel and caches them on disk, so interrupted runs resume."""

import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib

import satdlint
from satdlint.errors import SatdlintError
from satdlint.progress import show_progress
from satdlint.training.job import Job

CACHE_DIRECTORY = ".steps"

_LOG_INTERVAL_SECONDS = 15


def run_steps[Result](
    title: str, function: Callable[..., Result], calls: Iterable[Sequence[Any]], job: Job
) -> list[Result]:
    """Return `[function(*arguments) for arguments in calls]`, computed on `job.jobs` processes.

    `function` must be a pure, module-level function. Duplicate calls run once. A cached result is
    valid while the arguments, the function's module, satdlint's source and the versions of the
    installed packages are unchanged.
    """
    calls = list(calls)
    keys = _compute_cache_keys(function, calls)
    memory = joblib.Memory(job.output_directory.absolute() / CACHE_DIRECTORY, compress=1, verbose=0)
    step = memory.cache(_run_step, ignore=["function", "arguments"])
    results: dict[str, Result] = {}
    pending = []
    for key, arguments in dict(zip(keys, calls, strict=True)).items():
        if step.check_call_in_cache(key, function, arguments):
            with suppress(Exception):  # Unpickling a corrupt file can raise anything.
                _, results[key] = step.call_and_shelve(key, function, arguments).get()
        if key not in results:
            pending.append(joblib.delayed(step.call)(key, function, arguments))
    if pending:
        with _report_progress(title, len(pending)) as advance:
            for (key, result), _ in _run_in_parallel(pending, job.jobs):
                results[key] = result
                advance()
    return [results[key] for key in keys]


def _run_in_parallel(tasks: list[Any], jobs: int) -> Iterator[Any]:
    workers = joblib.Parallel(
        n_jobs=jobs if len(tasks) > 1 else 1,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        # SIGINT reaches every process; only the parent handles it, and terminates the workers.
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield from workers(tasks)
    except BrokenExecutor as error:
        raise SatdlintError(
            "a worker process was killed, probably because it ran out of memory; "
            "run again with fewer --jobs (completed steps are cached)"
        ) from error


def _run_step[Result](
    key: str, function: Callable[..., Result], arguments: Sequence[Any]
) -> tuple[str, Result]:
    return key, function(*arguments)


def _compute_cache_keys(function: Callable[..., Any], calls: list[Sequence[Any]]) -> list[str]:
    # Calls often share one large argument, which is hashed once.
    distinct = {id(argument): argument for arguments in calls for argument in arguments}
    digests = {identity: joblib.hash(argument) for identity, argument in distinct.items()}
    code = _compute_code_digest(Path(function.__code__.co_filename)), function.__qualname__
    return [joblib.hash(repr((code, [digests[id(item)] for item in call]))) for call in calls]


@cache
def _compute_code_digest(module: Path) -> str:
    """Hash all source and package versions; `joblib.Memory` ignores changes in callees."""
    files = [module, *sorted(Path(satdlint.__file__).parent.rglob("*.py"))]
    versions = (
        sys.version,
        sorted(f"{package.name} {package.version}" for package in metadata.distributions()),
    )
    return str(joblib.hash((versions, [file.read_bytes() for file in files])))


@contextmanager
def _report_progress(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Show a progress bar on a terminal, and otherwise print a line to stderr periodically."""
    if sys.stderr.isatty():
        with show_progress(title, total) as advance:
            yield advance
        return
    completed_count = 0
    last_log_time = time.monotonic()

    def log_progress() -> None:
        nonlocal completed_count, last_log_time
        completed_count += 1
        if completed_count == total or time.monotonic() - last_log_time > _LOG_INTERVAL_SECONDS:
            last_log_time = time.monotonic()
            print(f"{title}: {completed_count}/{total}", file=sys.stderr, flush=True)

    print(f"{title}: 0/{total}", file=sys.stderr, flush=True)
    yield log_progress
