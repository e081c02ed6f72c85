"""Times `satdlint report`, from a fresh clone with no cache or index.

    python benchmarks/report.py [REPOSITORY...] [--long-history] [--against SATDLINT]

It exits 1 if a run takes over 30 s or 1 GB, or longer than the other satdlint does.
Linux only: memory is read from /proc. The repositories themselves are only read.
"""

import argparse
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from satdlint.git.repository import run_git

MAX_SECONDS = 30
MAX_BYTES = 10**9
SAMPLING_INTERVAL_SECONDS = 0.25
COMMIT_COUNT, FILE_COUNT, LINE_COUNT = 100_000, 400, 150


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("repositories", nargs="*", type=Path, metavar="REPOSITORY")
    add(
        "--long-history",
        action="store_true",
        help=f"generate {COMMIT_COUNT:,} commits, and time them",
    )
    add("--against", metavar="SATDLINT", help="another version's program, to run on REPOSITORY")
    options = parser.parse_args()
    program = [sys.executable, "-m", "satdlint"]
    within_limits = True
    for source in options.repositories:
        wall, peak = measure_report(source, program)
        within_limits &= wall < MAX_SECONDS and peak < MAX_BYTES
        if options.against:
            other_wall, _ = measure_report(source, [options.against])
            print(f"  this version takes {wall / other_wall:.2f} times as long as the other")
            within_limits &= wall <= other_wall
    if options.long_history:
        with tempfile.TemporaryDirectory() as temporary_directory:
            wall, peak = measure_report(
                generate_repository(Path(temporary_directory, "long-history")), program
            )
        within_limits &= wall < MAX_SECONDS and peak < MAX_BYTES
    return 0 if within_limits else 1


def generate_repository(directory: Path) -> Path:
    run_git(".", "init", "--quiet", "--initial-branch=main", str(directory))
    command = ["git", "-C", str(directory), "fast-import", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as importer:
        assert importer.stdin is not None
        importer.stdin.writelines(text.encode() for text in iter_import_commands())
    return directory


def iter_import_commands() -> Iterator[str]:
    """Yield fast-import commands for eleven years of one-line commits. Every file has debt."""
    rng = random.Random(1)
    files = [
        [f"total += step{line}({n});" for line in range(LINE_COUNT)] for n in range(FILE_COUNT)
    ]
    for number in range(COMMIT_COUNT):
        index = number if number < FILE_COUNT else rng.randrange(FILE_COUNT)
        is_debt = rng.random() < 0.03
        line = f"// TODO: rework case {number}" if is_debt else f"total += step{number}(total);"
        files[index][rng.randrange(LINE_COUNT)] = line
        body = "\n        ".join(["// TODO: split this method", "int total = 0;", *files[index]])
        text = f"class File{index} {{\n    void work() {{\n        {body}\n    }}\n}}\n"
        subject = f"Fix bug {number}" if number % 5 == 0 else f"Change {number}"
        seconds = 1_400_000_000 + number * 3600
        yield (
            f"commit refs/heads/main\n"
            f"committer Author {number % 40} <a@example.com> {seconds} +0000\n"
            f"data {len(subject)}\n{subject}\n"
            f"M 644 inline src/File{index}.java\ndata {len(text)}\n{text}\n"
        )


def measure_report(source: Path, program: list[str]) -> tuple[float, int]:
    """Return the wall time in seconds and the peak memory in bytes of `program` on `source`."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        clone, page = Path(temporary_directory, "clone"), Path(temporary_directory, "debt.html")
        run_git(".", "clone", "--quiet", "--shared", "--", str(source), str(clone))
        commits = int(run_git(str(clone), "rev-list", "--count", "HEAD"))
        print(f"{source.name}: {commits:,} commits, by {' '.join(program)}", flush=True)
        started, cpu_before = time.perf_counter(), get_children_cpu_seconds()
        peak = 0
        with subprocess.Popen([*program, "report", "--output", str(page), str(clone)]) as process:
            while process.poll() is None:
                peak = max(peak, get_resident_bytes(process.pid))
                time.sleep(SAMPLING_INTERVAL_SECONDS)
        wall, cpu = time.perf_counter() - started, get_children_cpu_seconds() - cpu_before
        if process.returncode:
            sys.exit(f"  failed with status {process.returncode}")
        print(
            f"  {wall:.1f} s at load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores, "
            f"{cpu:.1f} s of CPU, {peak / 1e6:.0f} MB, "
            f"a page of {page.stat().st_size / 1e6:.1f} MB",
            flush=True,
        )
    return wall, peak


def get_children_cpu_seconds() -> float:
    """Return the CPU time of all terminated descendants, including Git and the workers."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def get_resident_bytes(pid: int) -> int:
    """Return the proportional set size of process `pid` and all its descendants."""
    total = 0
    with suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
            total += int(line.split()[1]) * 1024 if line.startswith("Pss:") else 0
        for task in os.listdir(f"/proc/{pid}/task"):
            children = Path(f"/proc/{pid}/task/{task}/children").read_text().split()
            total += sum(get_resident_bytes(int(child)) for child in children)
    return total


if __name__ == "__main__":
    sys.exit(main())
