"""Files that a run must not lose, damage or misread."""

import csv
import io
import unicodedata

import pytest
from helpers import build_java_class

TODO = build_java_class("// TODO add paging")
BASELINE = '{"version": 1, "debt": [], "fault_prone": []}'
PROTECTED = {
    "baseline.json": BASELINE,
    "conflicted.json": f"<<<<<<< ours\n{BASELINE}\n=======\n>>>>>>> theirs\n",
    "sheet.csv": "path,line,confidence,guess,label,comment,context\nA.java,1,0.5,none,debt,// x,\n",
    "resaved.csv": "Our labels\nLabel;Comment\nnone;// x\n".encode("utf-16"),
    "debt.model": "satdlint-model 2 00000000\n",
}
POM = '<?xml version="1.0" encoding="{}"?>\n<project><!-- TODO charge 5 € --></project>\n'


@pytest.mark.parametrize("name", PROTECTED)
@pytest.mark.parametrize("command", ["check", "hook", "report", "label"])
def test_output_refuses_protected_file(repo, command, name):
    repo.stage_files({"A.java": TODO, name: PROTECTED[name]})
    assert "will not write over" in repo.run_satdlint(command, "--output", name).stderr


def test_output_refuses_new_baseline_of_same_run(repo):
    result = repo.run_satdlint("check", "--write-baseline=b.json", "--output=./b.json")
    assert "name the same file" in result.stderr


@pytest.mark.parametrize("format_name", ["html", "json", "csv"])
def test_output_replaces_earlier_report(repo, format_name):
    repo.commit_all(files={"A.java": build_java_class(f"// TODO parse {BASELINE}")})
    statuses = [
        repo.run_satdlint("report", f"--output=debt.{format_name}").returncode for _ in range(2)
    ]
    assert statuses == [0, 0]


def test_write_baseline_writes_symlink_target(repo):
    repo.stage_files({"A.java": TODO, "target.json": BASELINE})
    (repo.path / "link.json").symlink_to("target.json")
    repo.run_satdlint("check", "--write-baseline=link.json")
    assert "add paging" in (repo.path / "target.json").read_text()


def test_write_baseline_keeps_mode(repo):
    repo.stage_files({"A.java": TODO, "b.json": BASELINE})
    (repo.path / "b.json").chmod(0o600)
    repo.run_satdlint("check", "--write-baseline=b.json")
    assert (repo.path / "b.json").stat().st_mode & 0o777 == 0o600


def test_report_csv_has_no_formula_after_semicolon(repo):
    files = {"A.java": build_java_class("// TODO ugly workaround for a;=1+1;b")}
    repo.commit_all(files=files, env={"GIT_AUTHOR_NAME": "kim;=2+2;x"})
    rows = csv.reader(
        io.StringIO(repo.run_satdlint("report", "--format=csv").stdout), delimiter=";"
    )
    assert [cell for row in rows for cell in row if "=" in cell] == ["'=1+1", "'=2+2"]


@pytest.mark.parametrize("flags", [(), ("--staged",), ("--encoding=gbk",)])
def test_check_obeys_xml_declaration(repo, flags):
    repo.stage_files({"pom.xml": POM.format("ISO-8859-15").encode("iso-8859-15")})
    assert [finding["text"] for finding in repo.get_check_json(*flags)["findings"]] == [
        "TODO charge 5 €"
    ]


@pytest.mark.parametrize("declared", ["UTF-16", "nonsense"])
def test_check_ignores_impossible_xml_declaration(repo, declared):
    repo.stage_files({"pom.xml": POM.format(declared)})
    assert [finding["text"] for finding in repo.get_check_json()["findings"]] == ["TODO charge 5 €"]


def test_check_names_guessed_encoding_with_new_findings(repo):
    source = build_java_class("// TODO: Größe prüfen").encode()
    repo.stage_files({"A.java": source})
    repo.run_satdlint("check", "--write-baseline=b.json")
    repo.write_file("A.java", source + b"// it\x92s done\n")
    expected = "A.java:6 has a byte that is not UTF-8, so the file's encoding was guessed as cp1252"
    assert expected in repo.run_satdlint("check", "--baseline=b.json").stderr


@pytest.mark.parametrize("text", ["수정 필요", "Größe prüfen"])
@pytest.mark.parametrize(
    "baseline_form, checked_form", [("NFD", "NFD"), ("NFD", "NFC"), ("NFC", "NFD")]
)
def test_baseline_accepts_either_normal_form(repo, text, baseline_form, checked_form):
    repo.stage_files(
        {"A.java": build_java_class(unicodedata.normalize(baseline_form, f"// TODO {text}"))}
    )
    repo.run_satdlint("check", "--write-baseline=b.json")
    repo.write_file(
        "A.java", build_java_class(unicodedata.normalize(checked_form, f"// TODO {text}"))
    )
    assert repo.get_check_json("--baseline=b.json")["findings"] == []


def test_released_baseline_accepts_decomposed_text(repo):
    baseline = BASELINE.replace("[]", '[{"path": "A.java", "text": "todo gro sse pru fen"}]', 1)
    source = build_java_class(unicodedata.normalize("NFD", "// TODO Größe prüfen"))
    repo.stage_files({"A.java": source, "b.json": baseline})
    assert repo.get_check_json("--baseline=b.json")["findings"] == []


@pytest.mark.parametrize("mode", [(), ("--staged",)])
@pytest.mark.parametrize(
    "line, line_count, limit",
    [
        ("a;//b\n", 2_000_000, "8,000,000 characters"),
        ("a;//b\n", 40_001, "40,000 lines of comments"),
        ("a;// TODO x\n", 10_001, "10,000 findings"),
        (f"a;//{'b' * 1000}\n", 2_000, "2,000,000 characters of comments"),
    ],
    ids=["characters", "comment lines", "findings", "comment characters"],
)
def test_check_refuses_file_past_limit(repo, mode, line, line_count, limit):
    repo.stage_files({"A.java": line * line_count})
    assert f"A.java: larger than the limit of {limit};" in repo.run_satdlint("check", *mode).stderr


def test_check_skips_generated_file_past_limit(repo):
    repo.stage_files({"A.java": "// Code generated by protoc. DO NOT EDIT.\n" + "a;//b\n" * 50_000})
    assert repo.run_satdlint("check").returncode == 0


def test_check_refuses_too_many_untagged_findings(repo):
    repo.stage_files(
        {"A.java": build_java_class(*(f"f(); // ugly hack {index}" for index in range(501)))}
    )
    assert "limit of 500 untagged findings" in repo.run_satdlint("check", "--no-deep").stderr


def test_staged_check_accepts_repair_of_file_past_limit(repo):
    repo.commit_all(files={"A.java": "a;// TODO x\n" * 10_001})
    repo.stage_files({"A.java": build_java_class()})
    assert repo.run_satdlint("check", "--staged").returncode == 0
