"""Times commits with and without a `fault-prone` warning against leasot, and the history index.

python benchmarks/risk.py REPOSITORY [--commits N] [--rounds N] [--against OTHER_SATDLINT]

The repository's last commits are staged one by one in a temporary clone, so it is not modified.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from git_helpers import run_git
from timing import Command, compare_commands

SATDLINT = Path(sys.executable).with_name("satdlint")


def run_command(directory, *arguments):
    return subprocess.run(
        arguments, cwd=directory, check=True, capture_output=True, text=True
    ).stdout


def stage_commit(directory, commit):
    """Stage the changes of `commit` on its parent, and return the changed Java files."""
    run_git(directory, "checkout", "--quiet", "--force", "--detach", commit)
    run_git(directory, "reset", "--quiet", "--soft", "HEAD~1")
    listing = ("--cached", "--name-only", "-z", "--diff-filter=d", "--", "*.java")
    return run_git(directory, "diff", *listing).split("\0")[:-1]


def time_commits(directory, options):
    log_options = ("--first-parent", "--no-merges", "--reverse", f"-{options.commits}")
    by_kind = defaultdict(list)
    for commit in run_git(directory, "rev-list", *log_options, "HEAD", "--", "*.java").split():
        if not (files := stage_commit(directory, commit)):
            continue
        report = json.loads(run_command(directory, SATDLINT, "check", "--staged", "--format=json"))
        is_warned = any(finding["rule"] == "fault-prone" for finding in report["findings"])
        commands = {
            "leasot": Command(["leasot", "-x", *files]),
            "satdlint": Command([SATDLINT, "check", "--staged"]),
        }
        if options.against:
            # A linked work tree would share the index, and the two would rebuild each other's.
            other = directory.with_name("other")
            stage_commit(other, commit)
            commands["the other satdlint"] = Command(
                ["env", "-C", other, options.against, "check", "--staged"]
            )
        by_kind["with" if is_warned else "without"].append(
            compare_commands(commands, directory, options.rounds)
        )
    print("| Commits | Program | Median seconds | Over leasot: median | Highest |")
    print("|---|---|--:|--:|--:|")
    for kind, measurements in sorted(by_kind.items()):
        for name in measurements[0]:
            seconds = statistics.median(usages[name].seconds for usages in measurements)
            ratios = [usages[name].seconds / usages["leasot"].seconds for usages in measurements]
            cells = f"{seconds:.3f} | {statistics.median(ratios):.2f} | {max(ratios):.2f}"
            print(f"| {len(measurements)} {kind} a risk warning | {name} | {cells} |")


def time_index(directory, rounds):
    file = run_git(directory, "ls-files", "*.java").splitlines()[0]
    commands = {
        "git log": Command(["git", "log", "--name-status", "--no-renames"]),
        "satdlint's first check of one file": Command(
            [SATDLINT, "check", file],
            setup=lambda: shutil.rmtree(directory / ".git/satdlint", ignore_errors=True),
        ),
    }
    print(f"\n{int(run_git(directory, 'rev-list', '--count', 'HEAD')):,} commits")
    for name, usage in compare_commands(commands, directory, rounds).items():
        print(f"{name}: {usage.seconds:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", type=lambda path: Path(path).absolute())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name in ["clone", *(["other"] if options.against else [])]:
            source = options.repository.resolve()
            run_git(temporary_directory, "clone", "--quiet", "--shared", "--", source, name)
        time_commits(Path(temporary_directory, "clone"), options)
        time_index(Path(temporary_directory, "clone"), options.rounds)


if __name__ == "__main__":
    main()
