"""Draws and scores the samples of tickets and milestones.

    python benchmarks/references.py ticket --repos DIR
    python benchmarks/references.py milestone --repos DIR --draw OWNER/NAME... > sample.csv

DIR holds clones as OWNER/NAME. Without --draw, this scores tickets.csv or milestones.csv, whose
`label` is the right value, or empty, as a model labelled it. A ticket's label is its number.
"""

import argparse
import csv
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from satdlint.conditions.repository_facts import resolve_doubtful_references
from satdlint.findings import Debt, normalize_text
from satdlint.git.repository import GitError, Repository
from satdlint.pipeline.project import open_project
from satdlint.syntax.document import UnreadableFileError

ANALYZER = open_project([], {}).analyzer
SAMPLE_SIZES = {"ticket": 10, "milestone": 5}
"""For each repository."""
# A milestone's comment is removed when its release comes, so one revision holds few.
YEARS = {"ticket": (2027,), "milestone": (2015, 2018, 2021, 2024, 2027)}
FILE_PATTERNS = {
    "ticket": r"(?i)\b(todo|fixme|xxx|hack)\b",
    "milestone": r"(?i)^\s*(//|/?\*).*\b(todo|fixme|remov|delet|drop|until).*\d\.[\dx]",
}


def find_debts(repo: Repository, commit: str, paths: Sequence[str]) -> list[Debt]:
    debts = []
    for path, data in zip(paths, repo.read_blobs(f"{commit}:{p}" for p in paths), strict=True):
        with suppress(UnreadableFileError):
            document = ANALYZER.decode_document(path, data)
            debts += [] if document.is_generated else ANALYZER.find_debts(document)
    return resolve_doubtful_references(repo, debts)


def iter_candidates(repo: Repository, field: str) -> Iterator[tuple[str, Debt]]:
    """Yield `(commit, debt)` for tagged debts with a number, or for debts with a milestone."""
    for year in YEARS[field]:
        query = ("rev-list", "--first-parent", "-1", f"--before={year}-01-01T00:00Z", "HEAD")
        with suppress(GitError):  # No commit is that old, or no file matches.
            commit = repo.run_git(*query).decode().strip()
            search = (
                "grep",
                "-lzP",
                FILE_PATTERNS[field],
                commit,
                "--",
                "*.java",
                "*.kt",
                "*.scala",
            )
            names = repo.run_git(*search).decode().split("\0")[:-1]
            for debt in find_debts(repo, commit, [name.partition(":")[2] for name in names]):
                is_numbered = debt.tag and re.search(r"\d", debt.text)
                if is_numbered if field == "ticket" else debt.milestone:
                    yield commit, debt


def draw_sample(repos: Path, names: Sequence[str], field: str) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("repository", "commit", "path", "line", "found", "text"))
    for name in names:
        candidates = iter_candidates(Repository(str(repos / name), ""), field)
        distinct = list({normalize_text(d.text): (commit, d) for commit, d in candidates}.values())
        if len(distinct) >= SAMPLE_SIZES[field]:
            for commit, debt in random.Random(name).sample(distinct, SAMPLE_SIZES[field]):
                writer.writerow(
                    (name, commit, debt.path, debt.line, getattr(debt, field), debt.text)
                )


def score_sample(repos: Path, field: str) -> None:
    counts: Counter[str] = Counter()
    with Path(__file__).with_name(f"{field}s.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            repo = Repository(str(repos / row["repository"]), "")
            debts = find_debts(repo, row["commit"], [row["path"]])
            values = [getattr(debt, field) or "" for debt in debts if debt.line == int(row["line"])]
            is_right = bool(row["label"]) and any(row["label"] in value for value in values)
            counts.update(rows=1, labelled=bool(row["label"]), found=any(values), right=is_right)
    print(dict(counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("field", choices=SAMPLE_SIZES)
    parser.add_argument("--repos", type=Path, required=True, metavar="DIR")
    parser.add_argument("--draw", nargs="+", metavar="OWNER/NAME")
    options = parser.parse_args()
    if options.draw:
        draw_sample(options.repos, options.draw, options.field)
    else:
        score_sample(options.repos, options.field)


if __name__ == "__main__":
    main()
