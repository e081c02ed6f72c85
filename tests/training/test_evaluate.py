import re

import pytest

from satdlint.errors import SatdlintError
from satdlint.training.evaluate import print_table, run_experiments
from satdlint.training.job import Experiment, Job, Plot, Table

SCORES = Table("one", "Scores", ["project", "f1", "f1_difference"], [["ant", 0.5, 0.0251]], "Note")


def create_experiment(*results):
    return Experiment("Title", lambda: lambda: results)


def test_run_experiments_prints_table(job, capsys):
    run_experiments({"one": create_experiment(SCORES)}, job)
    assert re.search(r"ant +0\.500 +\+0\.025", capsys.readouterr().out)


def test_run_experiments_writes_table_and_plot_files(job):
    run_experiments({"one": create_experiment(SCORES, Plot("shape", "Shape", "<svg/>"))}, job)
    expected = {
        "one.csv": "project,f1,f1_difference\nant,0.500000,0.025100\n",
        "shape.svg": "<svg/>",
    }
    assert {name: (job.output_directory / name).read_text() for name in expected} == expected


def test_run_experiments_embeds_table_and_plot_in_page(job):
    run_experiments({"one": create_experiment(SCORES, Plot("shape", "Shape", "<svg/>"))}, job)
    page = (job.output_directory / "index.html").read_text()
    assert "+0.025" in page
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^#].*?)"', page)] == ["data:"]


def test_run_experiments_runs_nothing_if_any_preparation_fails(job):
    def reject_corpus():
        raise SatdlintError("two needs more")

    with pytest.raises(SatdlintError, match="two needs more"):
        run_experiments(
            {"one": create_experiment(SCORES), "two": Experiment("Title", reject_corpus)}, job
        )
    assert not list(job.output_directory.iterdir())


def test_run_experiments_rejects_file_as_output_directory(job):
    job.output_directory.write_text("")
    with pytest.raises(SatdlintError, match="cannot write to directory"):
        run_experiments({"one": create_experiment(SCORES)}, job)


def test_results_page_replaces_only_repeated_experiment(job):
    for name, title in [("one", "Stale"), ("two", "Second"), ("one", "Fresh")]:
        run_experiments({name: create_experiment(SCORES._replace(title=title))}, job)
    page = (job.output_directory / "index.html").read_text()
    assert re.findall("Stale|Second|Fresh", page) == ["Fresh", "Second"]


def test_results_page_reports_corrupt_stored_results(job):
    run_experiments({"two": create_experiment(SCORES)}, job)
    (job.output_directory / ".results" / "two.json").write_text("[")
    run_experiments({"one": create_experiment(SCORES)}, job)
    assert "damaged" in (job.output_directory / "index.html").read_text()


def run_experiment_with_label(label, job):
    table = Table("one", label, [label, "gap"], [[label, -1.0]], label)
    run_experiments({"one": create_experiment(table)}, job)


def test_run_experiments_prints_markup_and_control_characters_as_text(job, capsys):
    run_experiment_with_label("[bold]\x1b[2J", job)
    printed = capsys.readouterr().out
    assert (printed.count("[bold]"), printed.count("\x1b")) == (4, 0)


def test_run_experiments_escapes_html(job):
    run_experiment_with_label("<script>", job)
    assert "<script" not in (job.output_directory / "index.html").read_text()


def test_run_experiments_escapes_formulas_but_not_negative_numbers(job):
    run_experiment_with_label("=1+1", job)
    assert (job.output_directory / "one.csv").read_text() == "'=1+1,gap\n'=1+1,-1.000000\n"


def test_print_table_splits_columns_to_fit_terminal(capsys, monkeypatch):
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "60"}.items():
        monkeypatch.setenv(name, value)
    values = [index / 100 for index in range(14)]
    columns = ["project", *(f"published_{index}" for index in range(14))]
    print_table(Table("one", "Wide", columns, [["ant", *values]]))
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith(" ant ")]
    assert len(rows) > 1
    assert [float(cell) for row in rows for cell in row.split()[1:]] == values


def test_run_experiments_refuses_to_replace_labels(tmp_path):
    (tmp_path / "ours.csv").write_text("label,comment\ndebt,// ugly\n")
    experiment = create_experiment(Table("ours", "title", ["f1"], [[1.0]]))
    with pytest.raises(SatdlintError, match="will not write over"):
        run_experiments({"ours": experiment}, Job(tmp_path, tmp_path))
