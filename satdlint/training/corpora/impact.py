"""The corpus `impact`: findings with their impact and type, stored as references without text."""

import lzma
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from satdlint.detection.debt_builder import iter_code_inputs
from satdlint.detection.impact.inputs import ImpactInput, build_comment_input
from satdlint.syntax.document import Document
from satdlint.training.corpora.repositories import open_repository
from satdlint.training.corpora.sheet import parse_sheet, read_sheet

IMPACT_CORPUS = "impact"
LABELS_PATH = Path(__file__).with_name("impact.csv.xz")
_EXAMPLES_PATH = Path(__file__).with_name("impact_examples.csv")
_LABEL_COLUMNS = ("impact", "type", "verdict")

type Reference = Mapping[str, str]


class LabelledFinding(NamedTuple):
    repo: str
    """Empty for an example that was written for satdlint."""
    input: ImpactInput
    impact: str
    kind: str
    verdict: str
    """`debt`, `unclear`, or `none` for what is no debt or is meant to stay."""
    has_tag: bool = False


def read_impact_references(role: str) -> dict[tuple[str, str], list[Reference]]:
    """Return the rows of `role` by repository and commit.

    The role `fit` is for training. `test` has all findings of other repositories. `calibrate`
    and `test-code` have disabled tests and stubs of further ones; only `test-code` had no part in
    choosing the gate's log odds.
    """
    text = lzma.decompress(LABELS_PATH.read_bytes()).decode()
    references: dict[tuple[str, str], list[Reference]] = defaultdict(list)
    for _, row in parse_sheet(text, IMPACT_CORPUS, _LABEL_COLUMNS):
        if row["role"] == role:
            references[row["repo"], row["commit"]].append(row)
    return references


def resolve_impact_references(
    repos_directory: Path, repo: str, commit: str, references: Sequence[Reference]
) -> list[LabelledFinding]:
    """Code that today's rules no longer take for a disabled test or a stub is left out."""
    by_path = defaultdict(list)
    for reference in references:
        by_path[reference["path"]].append(reference)
    files = open_repository(repos_directory, repo, [commit]).read_files(commit, by_path)
    return [
        LabelledFinding(repo, item, row["impact"], row["type"], row["verdict"], bool(row["tag"]))
        for path, content in files
        for row, item in _iter_inputs(Document.from_bytes(path, content), by_path[path])
    ]


def read_written_examples() -> list[LabelledFinding]:
    """These add consequences that open source seldom states, such as a wrong invoice."""
    return [
        LabelledFinding(
            "",
            ImpactInput(
                row["source"], row["type"] == "test", row["text"], "", row["names"], row["code"]
            ),
            row["impact"],
            row["type"],
            row["verdict"],
        )
        for _, row in read_sheet(_EXAMPLES_PATH, _LABEL_COLUMNS)
    ]


def _iter_inputs(
    document: Document, references: Sequence[Reference]
) -> Iterator[tuple[Reference, ImpactInput]]:
    def find_offset(line: str, column: str) -> int:
        offsets = range(len(document.text))
        return bisect_left(offsets, (int(line), int(column)), key=document.source.get_position)

    is_test_file = document.language.is_test_file(document.path)
    has_code = any(reference["source"] == "code" for reference in references)
    code_inputs = (
        {debt.start: item for debt, item in iter_code_inputs(document)} if has_code else {}
    )
    for reference in references:
        start = find_offset(reference["line"], reference["column"])
        if reference["source"] != "code":
            end = find_offset(reference["end_line"], reference["end_column"])
            comments = document.comments
            comment = comments[bisect_right(comments, start, key=attrgetter("start")) - 1]
            text = " ".join(comment.body[start - comment.start : end - comment.start].split())
            yield reference, build_comment_input(text, reference["tag"], is_test_file)
        elif start in code_inputs:
            yield reference, code_inputs[start]
