"""Runs experiments, prints their tables, and writes tables and plots to the output directory."""

import csv
import io
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.text import Text

from satdlint.atomic_write import write_file_atomically
from satdlint.errors import SatdlintError
from satdlint.formatters.escaping import escape_for_logs, escape_spreadsheet_cell
from satdlint.training.job import Cell, Experiment, Job, Plot, Table
from satdlint.training.labelling.label_sheet import has_labels
from satdlint.training.results_page import (
    MAX_VISIBLE_TABLE_ROWS,
    PAGE_FILE,
    add_to_page,
    find_numeric_columns,
    format_rows,
)

_UNLIMITED_WIDTH = 10_000


def run_experiments(experiments: Mapping[str, Experiment], job: Job) -> None:
    """Validate the corpus for all `experiments`, then run them, saving results after each one."""
    require_writable_directory(job.output_directory)
    prepared = {name: experiment.prepare() for name, experiment in experiments.items()}
    console = _create_console()
    for name, run_experiment in prepared.items():
        title = f"{name}: {experiments[name].title}"
        results = run_experiment()
        # Write files before printing, so that a closed stdout pipe loses no results.
        files = [_write_result(result, job.output_directory) for result in results]
        add_to_page(job.output_directory, name, title, results)
        console.print(Text(f"\n{escape_for_logs(title)}", "bold underline"))
        for result, file in zip(results, files, strict=True):
            heading = (escape_for_logs(result.title), "bold")
            console.print(Text.assemble("\n", heading, f"  ({file.name})"))
            if isinstance(result, Table):
                _print_table_body(result, console)
    page = escape_for_logs(str(job.output_directory / PAGE_FILE))
    console.print(f"\nAll tables and plots: {page}", soft_wrap=True)


def print_table(table: Table) -> None:
    """Print a `table` that is not part of an experiment."""
    console = _create_console()
    console.print(Text(escape_for_logs(table.title), "bold"))
    _print_table_body(table, console)


def require_writable_directory(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise SatdlintError(f"cannot write to directory {directory}: {error.strerror}") from error


def _create_console() -> Console:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    return console


def _write_result(result: Table | Plot, directory: Path) -> Path:
    if isinstance(result, Plot):
        file, text = directory / f"{result.name}.svg", result.svg
    else:
        stream = io.StringIO()
        rows = (map(_format_csv_cell, row) for row in [result.columns, *result.rows])
        csv.writer(stream, lineterminator="\n").writerows(rows)
        file, text = directory / f"{result.name}.csv", stream.getvalue()
    if has_labels(str(file)):
        raise SatdlintError(f"will not write over the labels in {file}; use another --output")
    write_file_atomically(file, text.encode("utf-8", "replace"))
    return file


def _format_csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return f"{cell:z.6f}"
    return escape_spreadsheet_cell(cell) if isinstance(cell, str) else cell


def _print_table_body(table: Table, console: Console) -> None:
    if len(table.rows) > MAX_VISIBLE_TABLE_ROWS:
        console.print(f"{len(table.rows):,} rows, in the file and on the results page.")
    else:
        headings = [escape_for_logs(column).replace("_", "\n") for column in table.columns]
        rows, numeric = format_rows(table), find_numeric_columns(table)
        widths = [
            2 + max(map(cell_len, [*heading.split("\n"), *cells]))
            for heading, *cells in zip(headings, *rows, strict=True)
        ]
        for block in _split_columns(widths, numeric, console.width):
            grid = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
            for index in block:
                alignment: JustifyMethod = "right" if numeric[index] else "left"
                grid.add_column(Text(headings[index]), justify=alignment, overflow="fold")
            for row in rows:
                grid.add_row(*(Text(row[index]) for index in block))
            console.print(grid)
            console.line()
    if table.note:
        console.print(Text(escape_for_logs(table.note), "italic"))


def _split_columns(widths: list[int], numeric: list[bool], max_width: int) -> Iterator[list[int]]:
    """Yield groups of column indexes that fit `max_width`, each with the leading text columns."""
    label_columns = list(range(numeric.index(True) if True in numeric else 1))
    block = label_columns[:]
    for index in range(len(label_columns), len(widths)):
        if block != label_columns and sum(widths[column] for column in [*block, index]) > max_width:
            yield block
            block = label_columns[:]
        block.append(index)
    yield block
