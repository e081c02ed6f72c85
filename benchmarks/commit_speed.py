"""Replays real commits through `satdlint hook`, and times each against leasot. Linux only.

python benchmarks/commit_speed.py REPOSITORY... [--commits N] [--satdlint PROGRAM]...

Each repository is cloned, and its last commits are staged in order in that full checkout. Every
program keeps its own cache from one commit to the next. leasot must be on PATH.
"""

import argparse
import os
import statistics
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from git_helpers import run_git
from timing import Command, measure_command

PEER = "leasot"
PATHSPECS = ("*.java", "*.kt")
"""The files that every compared program reads."""
HOOK_ENV = {"PRE_COMMIT": "1", "GIT_INDEX_FILE": ".git/index"}


def list_commits(checkout, count):
    """Return the last `count` non-merge commits that add or edit a source file, oldest first."""
    options = ("--no-merges", "--topo-order", "--diff-filter=AM", "--format=%H", "--no-patch")
    return run_git(checkout, "log", *options, f"-{count}", "--", *PATHSPECS).split()[::-1]


def stage_commit(checkout, commit):
    run_git(checkout, "reset", "--hard", commit)
    run_git(checkout, "reset", "--soft", f"{commit}~")


def list_staged_files(checkout, *pathspecs):
    options = ("--cached", "--name-only", "--diff-filter=d", "-z")
    return run_git(checkout, "diff", *options, "--", *pathspecs).split("\0")[:-1]


def measure_hook(checkout, program, cache_name):
    """Run `program` as pre-commit would, with the cache directory that its last run left."""
    cache, saved_cache = checkout / ".git" / "satdlint", checkout / ".git" / cache_name
    with suppress(FileNotFoundError):
        saved_cache.rename(cache)
    command = Command([program, "hook", *list_staged_files(checkout)], HOOK_ENV, on_terminal=True)
    usage = measure_command(command, checkout)
    with suppress(FileNotFoundError):
        cache.rename(saved_cache)
    return usage


def replay_commits(checkout, commits, programs):
    """Yield each commit's usage by program. The order of the programs rotates."""
    names = [PEER, *programs]
    for index, commit in enumerate(commits):
        stage_commit(checkout, commit)
        peer = Command([PEER, "-x", *list_staged_files(checkout, *PATHSPECS)], on_terminal=True)
        start = index % len(names)
        yield {
            name: measure_command(peer, checkout)
            if name == PEER
            else measure_hook(checkout, name, f"satdlint-{programs.index(name)}")
            for name in (*names[start:], *names[:start])
        }


def format_ratios(rows, program, field):
    ratios = [getattr(row[program], field) / getattr(row[PEER], field) for row in rows]
    percentile = statistics.quantiles(ratios, n=10, method="inclusive")[-1]
    return f"{statistics.median(ratios):.2f} | {percentile:.2f}"


def print_results(rows_by_name, programs):
    print("| Commits | Program | Seconds | leasot | Ratio | 90th | CPU ratio | 90th |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name, rows in rows_by_name.items():
        for program in programs:
            seconds = [
                statistics.median(row[key].seconds for row in rows) for key in (program, PEER)
            ]
            cells = [f"{name} ({len(rows)})", program, *(f"{value:.3f}" for value in seconds)]
            cells += [format_ratios(rows, program, field) for field in ("seconds", "cpu_seconds")]
            print(f"| {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPOSITORY")
    parser.add_argument("--commits", type=int, default=30, help="for each repository")
    parser.add_argument("--satdlint", action="append", help="default: the one beside this Python")
    options = parser.parse_args()
    if options.commits < 2:
        parser.error("--commits must be at least 2")
    default_program = Path(sys.executable).with_name("satdlint")
    programs = list(map(os.path.abspath, options.satdlint or [default_program]))
    # An installed package has bytecode, which the first commit's run writes for a checkout.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    rows_by_name, first_rows = {}, []
    loads = [os.getloadavg()[0]]
    for repository in options.repositories:
        with tempfile.TemporaryDirectory() as directory:
            checkout = Path(directory)
            run_git(checkout, "clone", "--shared", repository.resolve(), ".")
            commits = list_commits(checkout, options.commits + 1)
            first, *rows = replay_commits(checkout, commits, programs)
        rows_by_name[f"{repository.name} at {commits[-1][:7]}"] = rows
        first_rows.append(first)
        loads.append(os.getloadavg()[0])
    rows_by_name["All"] = [*rows for rows in rows_by_name.values()]
    print_results(rows_by_name, programs)
    for program in programs:
        seconds = ", ".join(f"{row[program].seconds:.1f}" for row in first_rows)
        print(f"\nSeconds for the first commit in each clone, {program}: {seconds}", end="")
    print(f"\nLoad average: {min(loads):.1f} to {max(loads):.1f}, on {os.process_cpu_count()} CPUs")


if __name__ == "__main__":
    main()
