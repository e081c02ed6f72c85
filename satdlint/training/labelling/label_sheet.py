"""The CSV file that `satdlint label` writes for a team to label."""

import csv
import io
import os
from collections.abc import Sequence

from satdlint.errors import SatdlintError
from satdlint.formatters.escaping import escape_spreadsheet_cell
from satdlint.syntax.comment_styles import LINE_COMMENT_DELIMITER, format_block_comment
from satdlint.training.corpora.comments import is_comment_sheet
from satdlint.training.corpora.impact_sheets import has_only_impact_labels
from satdlint.training.corpora.sheet import has_columns, read_sheet
from satdlint.training.labelling.sentences import Sentence

_COLUMNS = ("path", "line", "confidence", "guess", "label", "comment", "context")
_IMPACT_COLUMNS = ("impact_guess", "impact")
"""Absent from a sheet of 0.2.0."""


def render_sheet(sentences: Sequence[Sentence]) -> bytes:
    stream = io.StringIO()
    writer = csv.writer(stream)
    writer.writerow(_COLUMNS + _IMPACT_COLUMNS)
    for sentence in sentences:
        # Delimiters identify documentation for `--adapt`, and stop "1/2" becoming a date.
        text = sentence.text
        comment = (
            format_block_comment(text, True)
            if sentence.is_documentation
            else f"{LINE_COMMENT_DELIMITER} {text}"
        )
        prediction = f"{sentence.confidence:.2f}", sentence.predicted_label
        cells = (sentence.path, str(sentence.line), *prediction, "", comment, sentence.context)
        writer.writerow(map(escape_spreadsheet_cell, (*cells, sentence.impact, "")))
    sheet = stream.getvalue()
    # Excel needs a byte order mark for UTF-8, but it breaks scripts, so omit it for ASCII.
    return sheet.encode("ascii" if sheet.isascii() else "utf-8-sig")


def has_labels(path: str) -> bool:
    """Whether `path` is a comment sheet with labels or added columns.

    A report's CSV has an `impact` column too, which holds the model's output.
    """
    return (
        os.path.isfile(path)
        and (is_comment_sheet(path) or _has_impact_corrections(path))
        and not is_unlabelled_sheet(path)
    )


def _has_impact_corrections(path: str) -> bool:
    return has_only_impact_labels(path) and not has_columns(path, ("fingerprint", "priority"))


def is_unlabelled_sheet(path: str) -> bool:
    """Whether `path` is output of `render_sheet` with no label or column added."""
    try:
        rows = [row for _, row in read_sheet(path, _COLUMNS)]
    except SatdlintError:
        return False
    return all(
        tuple(row) in (_COLUMNS, _COLUMNS + _IMPACT_COLUMNS)
        and not (row["label"] or row.get("impact"))
        for row in rows
    )
