"""Replays real commits that touch debt comments, and prints each result with its diff.

    python benchmarks/replay_debt.py --repos DIR --draw 30 OWNER/NAME... > commits.txt
    python benchmarks/replay_debt.py --repos DIR commits.txt > results.txt
    python benchmarks/replay_debt.py --repos DIR --pre-commit commits.txt

The results are judged by reading them. With --pre-commit, each commit is staged again
and made through the real pre-commit, whose findings must be those of the replay.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import yaml

from satdlint.findings import FAULT_PRONE, CheckResult, Debt
from satdlint.git.changes import Comparison, list_changed_files
from satdlint.git.repository import Repository, run_git
from satdlint.pipeline.project import open_project
from satdlint.pipeline.run import check_comparison
from satdlint.syntax import PATHSPECS

DEBT_WORDS = "TODO|FIXME|XXX|HACK|[Hh]ack|[Ww]orkaround"
RECENT_COMMIT_COUNT = 1200
MAX_DEBT_LINES = 12
MAX_LINE_WIDTH = 150
AUTHOR = ("-c", "user.name=replay", "-c", "user.email=replay@example.invalid")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sources", nargs="+", help="a list of commits, or with --draw, projects")
    parser.add_argument("--repos", type=Path, required=True, help="holds OWNER/NAME")
    parser.add_argument("--draw", type=int, metavar="N", help="list N commits of each project")
    parser.add_argument("--pre-commit", action="store_true")
    options = parser.parse_args()
    if options.draw:
        for project in options.sources:
            for commit in sample_commits(str(options.repos / project), options.draw):
                print(project, commit, flush=True)
        return
    rows = [
        line.split() for name in options.sources for line in Path(name).read_text().splitlines()
    ]
    mismatch_count = 0
    for project, project_rows in groupby(rows, lambda row: row[0]):
        with tempfile.TemporaryDirectory() as clone:
            run_git(".", "clone", "-q", "--shared", "-n", str(options.repos / project), clone)
            cloned_project = open_project([clone], {"ignore": (FAULT_PRONE,)})
            for _, commit in project_rows:
                parent = cloned_project.repo.resolve_commit(f"{commit}^")
                report = check_comparison(cloned_project, Comparison((parent,), commit))
                if not options.pre_commit:
                    print(
                        f"## {project} {commit[:10]}",
                        *describe_result(clone, commit, report),
                        sep="\n",
                    )
                elif replay_through_pre_commit(
                    cloned_project.repo, parent, commit
                ) != summarize_result(report):
                    print(f"{project} {commit[:10]}: pre-commit disagrees", flush=True)
                    mismatch_count += 1
    if options.pre_commit:
        print(f"pre-commit gave the replay's result on {len(rows) - mismatch_count} of {len(rows)}")
        sys.exit(bool(mismatch_count))


def sample_commits(repository: str, sample_size: int) -> list[str]:
    """Return up to `sample_size` commits that change at most `MAX_DEBT_LINES` debt lines.

    Up to half both add and remove such a line, which is the hard case for matching.
    """
    recent = run_git(repository, "rev-list", "--no-merges", "--min-parents=1", "HEAD", "--")
    command = ("diff-tree", "--stdin", "-r", "-M", "-U0", f"-G{DEBT_WORDS}", "--", *PATHSPECS)
    log = run_git(
        repository, *command, stdin=b"".join(recent.splitlines(True)[:RECENT_COMMIT_COUNT])
    )
    _, *parts = re.split(r"(?m)^([0-9a-f]{40})\n", log.decode(errors="replace"))
    hard, easy = [], []
    for commit, diff in zip(parts[::2], parts[1::2], strict=True):
        signs = [line[0] for line in iter_debt_lines(diff) if line[0] in "+-"]
        if 0 < len(signs) <= MAX_DEBT_LINES:
            (hard if len(set(signs)) == 2 else easy).append(commit)
    rng = random.Random(0)
    sample = rng.sample(hard, min(len(hard), sample_size // 2))
    return sample + rng.sample(easy, min(len(easy), sample_size - len(sample)))


def iter_debt_lines(diff: str) -> Iterator[str]:
    """Yield the changed comment lines that match `DEBT_WORDS`, each file's after its name."""
    heading = None
    for line in diff.split("\n"):
        if line.startswith("diff --git"):
            heading = line.rpartition("/")[2]
        elif match := re.match(rf"([+-]).*?((?://|/\*|\* |<!--).*?\b(?:{DEBT_WORDS})\b.*)", line):
            yield from [f"@ {heading}"] if heading else []
            yield f"{match[1]} {match[2].strip()}"
            heading = None


def describe_result(clone: str, commit: str, report: CheckResult) -> Iterator[str]:
    command = ("diff-tree", "-r", "-M", "-U0", f"-G{DEBT_WORDS}", commit, "--", *PATHSPECS)
    diff = run_git(clone, *command).decode(errors="replace")
    lines = [*iter_debt_lines(diff), *(f"ERROR {path}: {cause}" for path, cause in report.errors)]

    def format_debt(word: str, debt: Debt) -> str:
        return f"{word} {debt.symbol or os.path.basename(debt.path)}: {debt.text}"

    lines += [format_debt("NEW", debt) for debt in report.debts]
    lines += [format_debt("PAID", debt) for debt in report.removed_debts]
    return (line[:MAX_LINE_WIDTH] for line in lines)


def summarize_result(report: CheckResult) -> tuple[list[str], int]:
    return sorted(debt.fingerprint for debt in report.debts), len(report.removed_debts)


def replay_through_pre_commit(repo: Repository, parent: str, commit: str) -> tuple[list[str], int]:
    """Recreate `commit` through pre-commit, in a repository with only its changed files."""
    changes = list_changed_files(repo, parent, commit)
    with tempfile.TemporaryDirectory() as directory:
        result, config = (
            Path(directory, ".git", "result.json"),
            Path(directory, ".git", "hooks.yaml"),
        )

        def make_commit(blobs: dict[str, str | None]) -> None:
            run_git(directory, "rm", "-rq", "--ignore-unmatch", ".")
            paths = [path for path, blob in blobs.items() if blob]
            for path, data in zip(paths, repo.read_blobs(map(blobs.get, paths)), strict=True):
                Path(directory, path).parent.mkdir(parents=True, exist_ok=True)
                Path(directory, path).write_bytes(data)
            run_git(directory, "add", "--all", "--force")
            run_git(directory, *AUTHOR, "commit", "--quiet", "--allow-empty", "--message=replay")

        run_git(directory, "init", "--quiet")
        make_commit({change.old_path: change.old_blob for change in changes})
        published = Path(__file__).parent.parent / ".pre-commit-hooks.yaml"
        hook = yaml.safe_load(published.read_text())[0] | {
            "entry": f"{sys.executable} -m satdlint hook",
            "args": ["--ignore=fault-prone", "--format=json", f"--output={result}"],
            "language": "system",
            "language_version": "default",
        }
        config.write_text(json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]}))
        install = [sys.executable, "-m", "pre_commit", "install", f"--config={config}"]
        subprocess.run(install, cwd=directory, check=True, capture_output=True)
        make_commit({change.path: change.new_blob for change in changes})
        report = json.loads(result.read_text())
    fingerprints = sorted(finding["fingerprint"] for finding in report["findings"])
    return fingerprints, report["summary"]["paid_off"]


if __name__ == "__main__":
    main()
