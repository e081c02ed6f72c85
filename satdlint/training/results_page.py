"""Renders one self-contained HTML page with the results of all experiments in a directory."""

import base64
import json
from collections.abc import Sequence
from html import escape
from importlib import resources
from pathlib import Path
from typing import Any

from satdlint.atomic_write import write_file_atomically
from satdlint.formatters.escaping import escape_for_logs
from satdlint.training.job import Cell, Plot, Table

PAGE_FILE = "index.html"
MAX_VISIBLE_TABLE_ROWS = 100
"""A longer table is collapsed on the page, and omitted from terminal output."""

_RESULTS_DIRECTORY = ".results"
_CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def add_to_page(directory: Path, name: str, title: str, results: Sequence[Table | Plot]) -> None:
    """Store `results` as the section of experiment `name`, and regenerate the whole page."""
    stored = {"title": title, "results": list(map(_serialize_result, results))}
    write_file_atomically(
        directory / _RESULTS_DIRECTORY / f"{name}.json", json.dumps(stored).encode()
    )
    files = sorted((directory / _RESULTS_DIRECTORY).glob("*.json"))
    links = "".join(
        f'<a href="#{_escape_text(file.stem)}">{_escape_text(file.stem)}</a>' for file in files
    )
    style = resources.files(__package__).joinpath("results_page.css").read_text("utf-8")
    page = (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>satdlint experiments</title>\n<style>\n{style}</style>\n</head>\n<body>\n"
        f"<h1>satdlint experiments</h1>\n<nav>{links}</nav>\n"
        f"<main>\n{''.join(map(_render_section, files))}</main>\n</body>\n</html>\n"
    )
    write_file_atomically(directory / PAGE_FILE, page.encode())


def _serialize_result(result: Table | Plot) -> dict[str, Any]:
    stored = {"name": result.name, "title": result.title}
    if isinstance(result, Plot):
        return stored | {"svg": result.svg}
    return stored | {"columns": result.columns, "rows": result.rows, "note": result.note}


def _render_stored_result(stored: dict[str, Any]) -> str:
    name, title = stored["name"], stored["title"]
    if "svg" in stored:
        return _render_plot(Plot(name, title, stored["svg"]))
    return _render_table(Table(name, title, stored["columns"], stored["rows"], stored["note"]))


def _escape_text(text: str) -> str:
    return escape(escape_for_logs(text))


def _render_section(file: Path) -> str:
    try:
        stored = json.loads(file.read_bytes())
        body = f"<h2>{_escape_text(stored['title'])}</h2>\n" + "".join(
            map(_render_stored_result, stored["results"])
        )
    except OSError, AttributeError, LookupError, TypeError, ValueError:
        body = (
            f"<h2>{_escape_text(file.stem)}</h2>\n<p>These results are damaged; run it again.</p>\n"
        )
    return f'<section id="{_escape_text(file.stem)}">\n{body}</section>\n'


def _render_heading(title: str, file_name: str) -> str:
    return f"<h3>{_escape_text(title)} <code>{_escape_text(file_name)}</code></h3>\n"


def _render_plot(plot: Plot) -> str:
    # An SVG in an <img> cannot run scripts, and its ids and styles are isolated.
    source = "data:image/svg+xml;base64," + base64.b64encode(plot.svg.encode()).decode()
    image = f'<img alt="{_escape_text(plot.title)}" src="{source}">\n'
    return _render_heading(plot.title, f"{plot.name}.svg") + image


def _render_table(table: Table) -> str:
    classes = [' class="number"' if numeric else "" for numeric in find_numeric_columns(table)]

    def render_row(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(classes, map(_escape_text, cells), strict=True)
        content = "".join(f"<{tag}{attribute}>{cell}</{tag}>" for attribute, cell in pairs)
        return f"<tr>{content}</tr>\n"

    head = render_row("th", [column.replace("_", " ") for column in table.columns])
    body = "".join(render_row("td", cells) for cells in format_rows(table))
    grid = (
        f'<div class="scroll" tabindex="0"><table>\n<thead>{head}</thead>\n'
        f"<tbody>\n{body}</tbody>\n</table></div>\n"
    )
    if len(table.rows) > MAX_VISIBLE_TABLE_ROWS:
        grid = f"<details><summary>{len(table.rows):,} rows</summary>\n{grid}</details>\n"
    note = f'<p class="note">{_escape_text(table.note)}</p>\n' if table.note else ""
    return _render_heading(table.title, f"{table.name}.csv") + note + grid


def format_rows(table: Table) -> list[list[str]]:
    """Format the cells of `table`: floats with three decimals, differences with a sign."""
    return [list(map(_format_cell, row, table.columns, strict=True)) for row in table.rows]


def find_numeric_columns(table: Table) -> list[bool]:
    return [
        any(isinstance(row[index], int | float) for row in table.rows)
        for index in range(len(table.columns))
    ]


def _format_cell(cell: Cell, column: str) -> str:
    if cell is None:
        return ""
    if isinstance(cell, str):
        return escape_for_logs(cell)
    sign = "+" if "difference" in column and round(cell, 3) else ""
    return f"{cell:{sign}z.3f}" if isinstance(cell, float) else f"{cell:{sign},}"
