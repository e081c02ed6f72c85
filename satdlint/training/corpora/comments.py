"""Labelled comments, and their CSV format."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.errors import SatdlintError
from satdlint.formatters.escaping import unescape_cell
from satdlint.formatters.terminal import print_stderr
from satdlint.syntax import JAVA
from satdlint.syntax.base import Comment
from satdlint.syntax.comment_styles import restore_delimiters
from satdlint.training.corpora.sheet import (
    SheetRow,
    has_columns,
    normalize_column_name,
    parse_sheet,
    parse_whole_number,
    read_sheet,
)

LABELS = ("none", *DEBT_KINDS, "debt", "unclear")
"""`debt` is debt of unknown type, and `unclear` marks an ambiguous comment."""

_REQUIRED_COLUMNS = ("classification", "commenttext")
COLUMN_ALIASES = {
    "project": "projectname",
    "projectname": "projectname",
    "label": "classification",
    "comment": "commenttext",
    "text": "commenttext",
}
_LABEL_BY_SPELLING = {
    **{label: label for label in LABELS},
    **{f"{label}debt": label for label in DEBT_KINDS},
    **dict.fromkeys(("withoutclassification", "nonsatd", "nodebt", "notdebt"), "none"),
    **dict.fromkeys(("no", "n", "false", "0"), "none"),
    **dict.fromkeys(("satd", "yes", "y", "true", "1"), "debt"),
    **dict.fromkeys(("unsure", "notsure", "maybe", "?"), "unclear"),
    "implementation": "requirement",
}


class LabelledComment(NamedTuple):
    project: str
    label: str
    text: str

    @property
    def is_debt(self) -> bool:
        return self.label not in ("none", "unclear")


def is_comment_sheet(source: str) -> bool:
    """Whether the header of the file `source` has the columns of labelled comments."""
    return has_columns(source, _REQUIRED_COLUMNS, COLUMN_ALIASES)


def read_comments(source: str) -> list[LabelledComment]:
    """Return the labelled rows of `source` in order, including duplicates.

    The project defaults to the file's stem.
    """
    rows = select_labelled_rows(
        read_sheet(source, _REQUIRED_COLUMNS, COLUMN_ALIASES), "classification", source
    )
    for _, row in rows:
        row["commenttext"] = unescape_cell(row["commenttext"])
    return _build_comments(rows, source)


def select_labelled_rows(rows: Sequence[SheetRow], column: str, source: str) -> list[SheetRow]:
    """Return the `rows` with a label in `column`, and print a note with the count of the others."""
    labelled = [row for row in rows if row.cells[column]]
    if rows and not labelled:
        raise SatdlintError(f"{source}: no row has a label; use {', '.join(LABELS)}")
    if unlabelled_count := len(rows) - len(labelled):
        print_stderr(
            f"note: {source}: passed over {unlabelled_count:,} of {len(rows):,} rows, with no label"
        )
    return labelled


def parse_comments(text: str, name: str) -> list[LabelledComment]:
    """Parse `text` like `read_comments`. `name` identifies it in error messages."""
    return _build_comments(parse_sheet(text, name, _REQUIRED_COLUMNS, COLUMN_ALIASES), name)


def parse_label(raw_label: str, location: str) -> str:
    """Map `raw_label`, such as "Design debt", to one of `LABELS`. `location` prefixes errors."""
    raw_label = normalize("NFKC", raw_label)  # CJK input methods produce full-width letters.
    # Parse numbers first: stripping punctuation would turn -1 into 1.
    key = (
        str(parse_whole_number(raw_label))
        if re.search(r"\d", raw_label)
        else normalize_column_name(raw_label)
    )
    label = _LABEL_BY_SPELLING.get(key or raw_label[:1])
    if label is None:
        raise SatdlintError(
            f"{location}: unknown label {raw_label[:40]!r}; use one of {', '.join(LABELS)}"
        )
    return label


def normalize_project_names(comments: Sequence[LabelledComment]) -> list[LabelledComment]:
    """Unify the spellings of each project, so that "Ant" is not trained on with "ant" held out."""
    first_spellings: dict[str, str] = {}
    canonical_names = {
        name: first_spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        for name in dict.fromkeys(comment.project for comment in comments)
    }
    return [
        LabelledComment(canonical_names[project], label, text) for project, label, text in comments
    ]


def _build_comments(rows: Iterable[SheetRow], source: str) -> list[LabelledComment]:
    comments = []
    default_project = Path(source).stem
    for line, row in rows:
        label = parse_label(row["classification"], f"{source}:{line}")
        if not row["commenttext"]:
            raise SatdlintError(f"{source}:{line}: the row has a label but no comment")
        project = row.get("projectname") or default_project
        comments.append(LabelledComment(project, label, row["commenttext"]))
    if not comments:
        raise SatdlintError(f"{source} has a header but no comments")
    return comments


def parse_corpus_comment(text: str) -> Comment:
    """Parse a corpus's `text` as a Java comment."""
    return Comment(0, restore_delimiters(text), JAVA)
