import csv
import io
import random
import zipfile

import pytest

from satdlint.errors import SatdlintError
from satdlint.training.corpora.sheet import has_columns, parse_sheet, read_sheet

COLUMNS = ("path", "bugs")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("path,bugs\nÄ.java,2\n", 2),
        ("path;bugs\r\nÄ.java;2\r\n", 2),
        ("path\tbugs\rÄ.java\t2", 2),
        (' PATH , Bugs\n"Ä.java", "2"\n', 2),
        ("Faults, as of May;;\n;;\npath;bugs;\n;;\nÄ.java;2;\n\n", 5),
        ('A "title\nbugs,path\n2,Ä.java\nbugs,path\n', 3),
        ("sep=;\npath;bugs\nÄ.java;2\n", 3),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_sheet_accepts_spreadsheet_dialects(tmp_path, text, line, encoding):
    file = tmp_path / "sheet.csv"
    file.write_bytes(text.encode(encoding))
    assert read_sheet(file, COLUMNS) == [(line, {"path": "Ä.java", "bugs": "2"})]
    assert (has_columns(file, COLUMNS), has_columns(file, ["path", "commit"])) == (True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "x.csv has no column 'path' or 'bugs'"),
        ("path,faults\na,1\n", "x.csv has no column 'bugs';"),
        ("path,bugs,Bugs\na,1,2\n", "x.csv:1: two columns could be 'bugs'"),
        ('path,bugs\n"a\nb",1\nc,d,2\n', "x.csv:4: the row has 3 cells and the header 2"),
        ('path,bugs\na,1\n"b,1\nc,2\n', "x.csv:3: a quoted cell"),
    ],
)
def test_parse_sheet_reports_error_with_line(text, message):
    with pytest.raises(SatdlintError, match=message):
        parse_sheet(text, "x.csv", COLUMNS)


def test_read_sheet_reports_missing_file(tmp_path):
    with pytest.raises(SatdlintError, match=r"cannot read .*gone\.csv"):
        read_sheet(tmp_path / "gone.csv", COLUMNS)


def test_has_columns_rejects_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "ours.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(SatdlintError, match="save the sheet as CSV"):
        has_columns(tmp_path / "ours.xlsx", COLUMNS)


def test_parse_sheet_preserves_long_cell():
    [(_, row)] = parse_sheet(f"path,bugs\n{'a' * 300_000},1\n", "x.csv", COLUMNS)
    assert len(row["path"]) == 300_000


@pytest.mark.parametrize("delimiter", ",;\t")
def test_parse_sheet_round_trips_csv_writer_output(delimiter):
    rng = random.Random(0)
    cells = ["<" + "".join(rng.choices('a ,;\t"\n|\u2028', k=8)) + ">" for _ in range(200)]
    rows = list(zip(cells[::2], cells[1::2], strict=True))
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows([COLUMNS, *rows])
    parsed = parse_sheet(stream.getvalue(), "x.csv", COLUMNS)
    assert [(row["path"], row["bugs"]) for _, row in parsed] == rows
