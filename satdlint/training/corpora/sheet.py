"""Reads CSV files, tolerating the variations that spreadsheets and manual edits produce."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from satdlint.decoding import decode_text
from satdlint.errors import SatdlintError

_DELIMITERS = ",;\t|"
_MAX_HEADER_LINE = 50
_MAX_FIELD_LENGTH = 2**31 - 1
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, .ods and .numbers; .xls

ColumnAliases = Mapping[str, str]
"""Maps an alias, normalized by `normalize_column_name`, to its column name."""


class SheetRow(NamedTuple):
    line: int
    cells: dict[str, str]
    """Stripped values by lower-case column name."""


class _Header(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]
    missing: list[str]


def normalize_column_name(name: str) -> str:
    """Return `name` in lower case, without whitespace or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def parse_whole_number(cell: str) -> int | None:
    """Parse `cell` as a non-negative integer, also as `2.0` or `2E+00`, or return None."""
    with suppress(ValueError):
        if (number := float(cell)).is_integer() and number >= 0:
            return int(number)
    return None


def require_whole_number(row: Mapping[str, str], column: str, location: str) -> int:
    """Parse `row[column]` as a non-negative integer. `location` prefixes the error message."""
    if (number := parse_whole_number(row[column])) is None:
        raise SatdlintError(
            f"{location}: {column} is {row[column][:40]!r}, not a non-negative integer"
        )
    return number


def has_columns(
    path: str | os.PathLike[str], columns: Collection[str], aliases: ColumnAliases | None = None
) -> bool:
    return not _find_header(_read_text(path), columns, aliases or {}).missing


def read_sheet(
    path: str | os.PathLike[str],
    required_columns: Collection[str],
    aliases: ColumnAliases | None = None,
) -> list[SheetRow]:
    """Return the data rows of the file at `path`, without empty rows and repeated headers."""
    return parse_sheet(_read_text(path), os.fspath(path), required_columns, aliases)


def parse_sheet(
    text: str, name: str, required_columns: Collection[str], aliases: ColumnAliases | None = None
) -> list[SheetRow]:
    """Parse `text` like `read_sheet`. `name` identifies it in error messages."""
    header = _find_header(text, required_columns, aliases or {})
    if header.missing:
        raise SatdlintError(
            f"{name} has no column {' or '.join(map(repr, header.missing))}; "
            f"it should be a CSV file whose header names {', '.join(required_columns)}"
        )
    for column in required_columns:
        if header.columns.count(column) > 1:
            raise SatdlintError(f"{name}:{header.line}: two columns could be {column!r}; keep one")
    column_count = len(header.columns)
    records = _iter_records(text, name, header)
    _, header_cells = next(records)
    rows = []
    for line, cells in records:
        if not any(cells) or cells == header_cells:
            continue
        if any(cells[column_count:]):
            raise SatdlintError(
                f"{name}:{line}: the row has {len(cells)} cells and the header {column_count}; "
                f"put quotes around a cell that contains {header.delimiter!r}"
            )
        cells += [""] * (column_count - len(cells))
        rows.append(SheetRow(line, dict(zip(header.columns, cells, strict=False))))
    return rows


def _read_text(path: str | os.PathLike[str]) -> str:
    try:
        with open(path, "rb") as stream:
            data = stream.read()
    except OSError as error:
        raise SatdlintError(f"cannot read {os.fspath(path)}: {error.strerror}") from error
    if data.startswith(WORKBOOK_SIGNATURES):
        raise SatdlintError(f"{os.fspath(path)} is a workbook or an archive; save the sheet as CSV")
    return decode_text(data)


def _iter_lines(text: str) -> Iterator[str]:
    return io.StringIO(text.removeprefix("\ufeff"), newline=None)


def _find_header(text: str, required: Collection[str], aliases: ColumnAliases) -> _Header:
    """Return the first line, up to `_MAX_HEADER_LINE`, that lacks the fewest `required` columns."""
    csv.field_size_limit(_MAX_FIELD_LENGTH)
    known = {normalize_column_name(column): column for column in required} | dict(aliases)
    best = _Header(1, ",", [], list(required))
    for line_number, line in enumerate(islice(_iter_lines(text), _MAX_HEADER_LINE), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            columns = [
                known.get(normalize_column_name(cell), cell.strip().lower()) for cell in cells
            ]
            # Drop the empty cells that spreadsheets append, which would hide a row's extra cells.
            while columns and not columns[-1]:
                columns.pop()
            missing = [column for column in required if column not in columns]
            if len(missing) < len(best.missing):
                best = _Header(line_number, delimiter, columns, missing)
    return best


def _iter_records(text: str, name: str, header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Yield `(start line, cells)` for the header and each record after it."""
    lines = islice(_iter_lines(text), header.line - 1, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = header.line + reader.line_num
    except csv.Error as error:
        raise SatdlintError(
            f"{name}:{line}: a quoted cell does not end at its closing quote; "
            'write a quote inside a cell as ""'
        ) from error
