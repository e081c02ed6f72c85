"""The impacts and types that a team gives to its own comments, for `--adapt`."""

from typing import NamedTuple

from satdlint.detection.debt_span import DEBT_KINDS
from satdlint.detection.impact.inputs import ImpactInput, build_comment_input
from satdlint.detection.segments import split_segments
from satdlint.detection.tags import TagFinder
from satdlint.errors import SatdlintError
from satdlint.findings import IMPACTS
from satdlint.formatters.escaping import unescape_cell
from satdlint.syntax import get_language_for_path
from satdlint.training.corpora.comments import COLUMN_ALIASES, parse_corpus_comment, parse_label
from satdlint.training.corpora.sheet import has_columns, normalize_column_name, read_sheet

_IMPACT_BY_SPELLING = {spelling: impact for impact in IMPACTS for spelling in (impact, impact[0])}


class Correction(NamedTuple):
    """Either label is empty if the row does not give it."""

    input: ImpactInput
    impact: str
    kind: str


def has_only_impact_labels(source: str) -> bool:
    """Whether the file `source` has an impact in some row, and a `label` in none."""
    if not has_columns(source, ("commenttext", "impact"), COLUMN_ALIASES):
        return False
    rows = [row for _, row in read_sheet(source, ("commenttext",), COLUMN_ALIASES)]
    return any(row["impact"] for row in rows) and not any(r.get("classification") for r in rows)


def read_corrections(source: str) -> list[Correction]:
    """Return the rows of the file `source` that have an impact, or a type as their label."""
    corrections = []
    for line, row in read_sheet(source, ("commenttext",), COLUMN_ALIASES):
        location, spelling = f"{source}:{line}", row.get("impact", "")
        impact = _IMPACT_BY_SPELLING.get(normalize_column_name(spelling), "")
        if spelling and not impact:
            raise SatdlintError(
                f"{location}: unknown impact {spelling[:40]!r}; use one of {', '.join(IMPACTS)}"
            )
        label = row.get("classification") and parse_label(row["classification"], location)
        kind = label if label in DEBT_KINDS else ""
        if not (impact or kind):
            continue
        if not row["commenttext"]:
            raise SatdlintError(f"{location}: the row has a label but no comment")
        comment = parse_corpus_comment(unescape_cell(row["commenttext"]))
        segments = split_segments(comment, TagFinder())
        path = unescape_cell(row.get("path", ""))
        item = build_comment_input(
            " ".join(segment.text for segment in segments),
            next((segment.tag_name for segment in segments if segment.tags), None),
            get_language_for_path(path).is_test_file(path),
        )
        corrections.append(Correction(item, impact, kind))
    return corrections
