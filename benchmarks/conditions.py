"""Measures the version conditions in prose that are reported as met, in real repositories.

    python benchmarks/conditions.py --repos DIRECTORY
    python benchmarks/conditions.py --repos DIRECTORY --draw OWNER/NAME... > candidates.csv

DIRECTORY holds clones as OWNER/NAME. The first form scores conditions.csv, in which `label` is 1
if the comment waits for a version that its module has reached, as a model labelled it. The second
draws the rows to label: `precision` rows from what satdlint reports as met, and `recall` rows from
a broad keyword search that does not use satdlint's parser.
"""

import argparse
import csv
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from satdlint.conditions.version_text import find_prose_condition
from satdlint.findings import Debt
from satdlint.git.changes import Comparison
from satdlint.git.repository import GitError, Repository
from satdlint.pipeline.project import open_project
from satdlint.pipeline.resolve import create_version_resolver, open_target_files
from satdlint.syntax.base import Comment
from satdlint.syntax.document import Document, UnreadableFileError

SAMPLE = Path(__file__).with_suffix(".csv")
MIN_PRECISION, MIN_SAMPLE_SIZE = 0.85, 40
SAMPLE_SIZES = {"precision": 100, "recall": 120}
# Debt that has come due is removed in time, so one revision holds few cases.
YEARS = (2027, 2023, 2020, 2017, 2014)
PATHSPECS = ("*.java", "*.kt", "*.kts", "*.groovy", "*.gradle", "*.scala", "*pom.xml")
COMMENT_LINE = (
    r"(?i)(//|^\s*/?\*|<!--).*"
    r"(\b(java|jdk|jre|junit|api|android)[ -]?\d|min.{0,5}sdk|upgrad|migrat|bump"
    r"|\b(once|when|after|until)\b.*[a-z] v?\d+\.[\dx])"
)
KEYWORDS = (
    r"(?i)\b(?:once|when|after|until|todo|fixme)\b",
    r"(?i)\b(?:todo|fixme|remove|replace|delete|drop|be (?:removed|replaced|deleted))\b",
    r"(?i)\b(?:java|jdk|junit|api|android)[ -]?\d|min.{0,5}sdk"
    r"|(?:upgrad|updat|migrat|bump|switch|mov)\w+ .{0,30}\d\.\d",
)
PROJECT = open_project([], {})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repos", type=Path, required=True, metavar="DIRECTORY")
    parser.add_argument("--draw", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--years", type=int, nargs="+", default=YEARS, metavar="YEAR")
    options = parser.parse_args()
    if options.draw:
        draw_sample(options.repos, options.draw, options.years)
        return 0
    counts: Counter[tuple[str, bool, bool]] = Counter()
    with SAMPLE.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            repo = Repository(str(options.repos / row["repository"]), "")
            for document in read_documents(repo, row["commit"], [row["path"]]):
                comments = [
                    c for c in document.comments if get_line(document, c) == int(row["line"])
                ]
                is_met = bool(find_met_debts(repo, row["commit"], document, comments))
                counts[row["sample"], row["label"] == "1", is_met] += 1
    correct = counts["precision", True, True]
    reported = correct + counts["precision", False, True]
    found, missed = counts["recall", True, True], counts["recall", True, False]
    print(f"{correct} of {reported} conditions that are reported as met are correct")
    print(f"{missed} of {found + missed} met conditions from the keyword search are missed")
    return 0 if reported >= MIN_SAMPLE_SIZE and correct >= MIN_PRECISION * reported else 1


def get_line(document: Document, comment: Comment) -> int:
    return document.source.get_position(comment.start)[0]


def read_documents(repo: Repository, commit: str, paths: Sequence[str]) -> Iterator[Document]:
    blobs = repo.read_blobs(f"{commit}:{path}" for path in paths)
    for path, data in zip(paths, blobs, strict=True):
        with suppress(UnreadableFileError):
            if not (document := PROJECT.analyzer.decode_document(path, data)).is_generated:
                yield document


def find_met_debts(
    repo: Repository, commit: str, document: Document, comments: Sequence[Comment]
) -> list[Debt]:
    """Return the debts in `comments` that wait for a version of Java, Android or a library."""
    debts = PROJECT.analyzer.find_debts(document, comments)
    debts = [d for d in debts if d.condition and d.condition.subject and d.source == "comment"]
    project = PROJECT._replace(repo=repo)
    with open_target_files(project, Comparison((), commit)) as files:
        debts = create_version_resolver(project, files).resolve_debts(debts)
    return [debt for debt in debts if debt.is_come_due]


def iter_candidates(repo: Repository, commit: str) -> Iterator[tuple[str, str, int, str, str]]:
    """Yield the sample name, path, line, text and evidence of each candidate in `commit`."""
    paths = []
    with suppress(GitError):  # No file matches.
        output = repo.run_git("grep", "-lIzP", COMMENT_LINE, commit, "--", *PATHSPECS)
        paths = [name.partition(":")[2] for name in os.fsdecode(output).split("\0")[:-1]]
    for document in read_documents(repo, commit, paths):
        package = document.language.find_package(document.text)
        for comment in document.comments:
            if not re.search(r"(?i)\d|sdk", comment.text):
                continue
            text, location = (
                " ".join(comment.body.split()),
                (document.path, get_line(document, comment)),
            )
            for sentence in re.split(r"(?<=[a-z)])\. (?=[A-Z])", text):
                if len(sentence) < 300 and all(re.search(each, sentence) for each in KEYWORDS):
                    yield "recall", *location, sentence, ""
                    break
            if find_prose_condition(text, package, is_tagged=True) or "TODO" in text:
                for debt in find_met_debts(repo, commit, document, [comment])[:1]:
                    yield "precision", *location, debt.text, debt.condition.evidence


def draw_sample(directory: Path, names: Sequence[str], years: Sequence[int]) -> None:
    """A text counts once per repository, and repositories take turns, so that none dominates."""
    rng = random.Random(1)
    queues: dict[str, list[list[tuple]]] = {sample: [] for sample in SAMPLE_SIZES}
    for name in names:
        repo = Repository(str(directory / name), "")
        distinct: dict[str, dict[str, tuple]] = {sample: {} for sample in SAMPLE_SIZES}
        for year in years:
            query = ("rev-list", "--first-parent", "-1", f"--before={year}-01-01T00:00Z", "HEAD")
            if commit := repo.run_git(*query).decode().strip():
                for sample, path, line, text, evidence in iter_candidates(repo, commit):
                    row = (sample, name, commit, path, line, text, evidence)
                    distinct[sample].setdefault(text.casefold(), row)
        for sample, rows in distinct.items():
            queues[sample].append(rng.sample(list(rows.values()), len(rows)))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("sample", "repository", "commit", "path", "line", "text", "evidence"))
    for sample, size in SAMPLE_SIZES.items():
        rows = [row for turn in zip_longest(*queues[sample]) for row in turn if row]
        writer.writerows(rows[:size])


if __name__ == "__main__":
    sys.exit(main())
