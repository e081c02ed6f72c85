"""Times whole processes in alternation, so that changes in load affect all commands equally."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

_OUTPUT_TAIL_BYTES = 1 << 16


class Command(NamedTuple):
    arguments: Sequence[object]
    env: Mapping[str, str] | None = None
    on_terminal: bool = False
    setup: Callable[[], object] = lambda: None
    """Runs before each round, and is not timed."""
    expected_statuses: Sequence[int] = (0,)
    expected_output: str = ""
    """A substring of the output's tail, which verifies that the intended work was done."""


class ResourceUsage(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest single process."""
    cpu_seconds: float
    """User and system time, child processes included."""


def measure_command(command, directory):
    command.setup()
    reader, writer = os.openpty() if command.on_terminal else os.pipe()
    arguments = list(map(str, command.arguments))
    env = {**os.environ, "TERM": "xterm-256color", **(command.env or {})}
    started = time.perf_counter()
    process = subprocess.Popen(arguments, cwd=directory, env=env, stdout=writer, stderr=writer)
    os.close(writer)
    output = b""
    try:
        while chunk := os.read(reader, 1 << 16):
            output = output[-_OUTPUT_TAIL_BYTES:] + chunk
    except OSError:
        pass  # A pseudoterminal signals end of file with EIO.
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    os.close(reader)
    if (
        process.returncode not in command.expected_statuses
        or command.expected_output.encode() not in output
    ):
        raise SystemExit(f"{arguments[:3]} exited with {process.returncode}: {output[-500:]!r}")
    return ResourceUsage(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def compare_commands(commands, directory, rounds):
    """Return the median time and peak memory of each of `commands`, after one warm-up round."""
    usages = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            usages[name].append(measure_command(command, directory))
    return {
        name: ResourceUsage(
            statistics.median(usage.seconds for usage in runs[1:]),
            max(usage.megabytes for usage in runs),
            statistics.median(usage.cpu_seconds for usage in runs[1:]),
        )
        for name, runs in usages.items()
    }
