import csv

import pytest
from helpers import build_java_class, get_finding_locations

TODO = "// TODO: evict old entries from the cache"


def test_report_includes_baselined_and_omits_suppressed_debt(repo, get_inventory):
    source = build_java_class(TODO, "one();", "// TODO: close it. satdlint: ignore")
    repo.commit_all(files={"A.java": source})
    repo.run_satdlint("check", "--write-baseline=baseline.json")
    settings = 'baseline = "baseline.json"\nfail-on = "debt"\nformat = "sarif"'
    repo.write_file(".satdlint.toml", settings)
    assert repo.get_check_json()["findings"] == []
    inventory = get_inventory()
    assert (get_finding_locations(inventory), inventory["dismissed"]) == ([("A.java", 3)], 1)


def test_report_json_has_version_package_and_excerpt(repo, get_inventory):
    source = build_java_class(TODO, "one();", "two();")
    repo.commit_all(files={"A.java": f"package com.acme;\n{source}"})
    inventory = get_inventory()
    [finding] = inventory["findings"]
    lines = [line["line"] for line in finding["excerpt"]]
    assert (inventory["version"], finding["package"], lines) == (1, "com.acme", [*range(2, 9)])


def test_report_uses_file_risk_only_to_break_ties(repo, get_inventory):
    tangled = [f"if (a{n} > {n}) {{ total += cache.get(a{n}); }}" for n in range(600)]
    files = {f"Small{n}.java": build_java_class("one();") for n in range(25)}
    files["A.java"] = build_java_class(TODO, "one();", "// TODO: drop the old API by 2020-01-31")
    repo.commit_all(files={**files, "Z.java": build_java_class(TODO, *tangled)})
    found = get_inventory()
    assert get_finding_locations(found) == [("A.java", 5), ("Z.java", 3), ("A.java", 3)]


def test_report_notes_that_risk_is_ignored(repo, get_inventory):
    repo.commit_all(files={"Z.java": build_java_class(TODO)})
    unranked = get_inventory("--ignore=fault-prone")
    assert [(f["path"], f["risk"]) for f in unranked["findings"]] == [("Z.java", None)]
    assert "Risk was not scored" in unranked["notes"][-1]


@pytest.mark.parametrize(
    ("name", "flags", "start"),
    [
        ("new/debt.CSV", [], "\ufeffpriority,"),
        ("debt.html", ["--format=json"], "{"),
        ("debt", [], "<!doctype html>"),
    ],
)
def test_report_infers_format_from_extension(write_report, name, flags, start):
    assert write_report(name, *flags).read_text("utf-8").startswith(start)


def test_report_csv_escapes_formulas(commit_on_date, write_report):
    comment = '/* @todo handle "naïve", a+b\n and the rest */'
    commit_on_date("2020-01-01", {"+A.java": build_java_class(comment)}, author="=1+1")
    with write_report("debt.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["path"], row["author"], row["overdue"]) == ("'+A.java", "'=1+1", "no")
    assert row["text"].startswith('\'@todo handle "naïve", a+b')


def test_report_notes_missing_history(repo, tmp_path, get_inventory):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain" / "A.java").write_text(build_java_class(TODO))
    repo.write_file("A.java", build_java_class(TODO))
    for directory, note in (
        (tmp_path / "plain", "in no Git repository"),
        (repo.path, "Nothing is"),
    ):
        found = get_inventory(directory=directory)
        assert (get_finding_locations(found), found["commit"], found["trend"]) == (
            [("A.java", 3)],
            None,
            None,
        )
        assert note in found["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        ([], "--output"),
        (["--output=."], "is not a file name"),
        (["--output=A.java"], "will not write over a source file"),
        (["--output=A.java/debt.html"], "is not a writable directory"),
        (["--output=debt.html", "--format=sarif"], "invalid choice"),
        (["--output=debt.html", "missing"], "missing: no such file or directory"),
    ],
)
def test_report_rejects_invalid_arguments_without_writing(repo, arguments, expected_error):
    repo.commit_all(files={"A.java": build_java_class(TODO)})
    result = repo.run_satdlint("report", *arguments)
    assert result.returncode == 2
    assert expected_error in result.stderr and result.stderr.count("\n") == 1
    assert repo.run_git("status", "--porcelain") == ""


@pytest.mark.parametrize("form", ["markdown", "json", "csv"])
def test_report_writes_non_html_formats_to_stdout(repo, form):
    repo.commit_all(files={"A.java": build_java_class("// TODO: prüfen ##[error]x \x1b[2J")})
    result = repo.run_satdlint("report", f"--format={form}")
    assert result.returncode == 0 and "1 debt" in result.stderr
    assert "TODO: pr" in result.stdout
    assert "##[" not in result.stdout and "\x1b" not in result.stdout
