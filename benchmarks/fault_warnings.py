"""Replays each repository's last commits, and prints the share that get a fault warning.

python benchmarks/fault_warnings.py REPOSITORY... [--commits N] [--sample N]

Only commits that change a Java, Kotlin or Scala file count. `--sample` also prints the first
warning of that many warned commits, drawn with a fixed seed, with the diff to read it against.
"""

import argparse
import random
from pathlib import Path

from satdlint.formatters.messages import describe_finding
from satdlint.git.repository import Repository
from satdlint.pipeline.change_risk import sort_warnings
from satdlint.pipeline.fix_warnings import FixChecker
from satdlint.training.risk.replay import replay_commits


def list_commits(repo, count):
    options = ("--no-merges", "--full-history", f"--max-count={count}", "HEAD")
    return repo.run_git("rev-list", *options, "--", "*.java", "*.kt", "*.scala").decode().split()


def print_warning(repo, name, commit, warning):
    print(f"\n### {name},{commit},{warning.path},{warning.line},{warning.fixes[0].short_commit}")
    print(describe_finding(warning))
    for line in warning.removed_lines:
        print(f"fix line {line.line_number}: {line.text.strip()}")
    diff = repo.run_git("show", "--format=%s", "-w", "-U2", commit, "--", warning.path)
    print(diff.decode(errors="replace"))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--sample", type=int, default=0)
    options = parser.parse_args()
    population = []
    for path in options.repositories:
        repo = Repository(str(path.resolve()), str(path.resolve()))
        name, commits = "/".join(path.parts[-2:]), list_commits(repo, options.commits)
        results = replay_commits(repo, commits, {}, FixChecker.check_edit)
        warned = {commit: sort_warnings(found) for commit, found in results.items() if any(found)}
        share = len(warned) / len(commits)
        print(f"## {name}: {len(warned)} of {len(commits)}, {share:.1%}", flush=True)
        population += [(repo, name, commit, found[0]) for commit, found in warned.items()]
    for item in random.Random(0).sample(population, min(options.sample, len(population))):
        print_warning(*item)


if __name__ == "__main__":
    main()
