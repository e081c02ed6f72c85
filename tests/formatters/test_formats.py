import json
import os
import re
import subprocess
import sys
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest
from helpers import build_java_class

from satdlint.config import FORMATS

HOSTILE_NAME = "::error ##[error]a,b%0A\n::stop-commands::x <b>`|\x1b[2J.java"
HOSTILE = (
    "// TODO \x1b]0;t\x07 ##[add-mask]x [bold]b[/] <img src=x> | `c` [l](http://x) \u202e {0} 5%"
)


@pytest.fixture
def project(repo):
    body = build_java_class(
        "/* TODO handle the timeout,", " * then retry */", "f(); // FIXME wrong sum (AB-1)"
    )
    repo.commit_all(files={"src/ä b.java": body})
    return repo


def run_check(repo, format_name, *arguments, **options):
    return repo.run_satdlint("check", "--format", format_name, *arguments, **options).stdout


def test_format_text_underlines_tag_by_display_width(repo):
    repo.commit_all(
        files={"A.java": build_java_class('\tf("日本"); // FIXME wrong sum, AB-1, by 2030-01-02')}
    )
    (finding,) = repo.get_check_json()["findings"]
    assert run_check(repo, "text") == (
        "warning[defect-debt]: Defect debt, tagged FIXME\n"
        " --> A.java:3:22 in A.work\n"
        "  |\n"
        '3 | f("日本"); // FIXME wrong sum, AB-1, by 2030-01-02\n'
        "  |               ^^^^^\n"
        f"  = {finding['impact']} impact, confidence 100%, ticket AB-1, due 2030-01-02\n"
        "\n"
        "satdlint: 1 debt in 1 file\n"
    )


def test_format_text_shows_milestone(repo):
    repo.commit_all(files={"A.java": build_java_class("// TODO: remove in 4.0")})
    assert ", confidence 100%, due in release 4.0\n" in run_check(repo, "text")


def test_explain_and_format_text_show_same_confidence(repo):
    comments = ["This is an ugly hack.", "Temporary workaround for a bug.", "Not implemented yet."]
    repo.commit_all(
        files={"A.java": build_java_class(*(f"f(); // {comment}" for comment in comments))}
    )
    explained = "".join(repo.run_satdlint("explain", f"A.java:{n}").stdout for n in (3, 4, 5))
    output = re.findall(r"confidence (\d+)%", run_check(repo, "text"))
    assert len(output) == 3 and re.findall(r"Confidence 0\.(\d+)", explained) == output


def test_format_concise_quotes_bare_stub_or_tag_once(repo):
    repo.write_file("A.scala", "object A:\n  def f = ???\n  // FIXME\n")
    repo.write_file("B.kt", 'fun g() = TODO()\nfun h() = TODO("read the index")\n')
    descriptions = [
        line.partition("debt, ")[2] for line in run_check(repo, "concise").splitlines()[:-1]
    ]
    assert descriptions == [
        "left as a stub by ??? in A.f",
        "tagged FIXME in A",
        "left as a stub by TODO() in g",
        "left as a stub by TODO(): read the index",
    ]


def test_format_text_clips_long_line_around_finding(repo):
    repo.write_file("A.java", build_java_class("f();" * 5000 + " // TODO split this line"))
    source, carets = run_check(repo, "text").splitlines()[3:5]
    assert len(source) < 250 and source[carets.index("^") :] == "TODO split this line"


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_check_uses_color_on_terminal_unless_no_color_is_set(project, no_color):
    reader, terminal = os.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    command = [sys.executable, "-m", "satdlint", "check"]
    subprocess.run(command, cwd=project.path, stdout=terminal, env=env, check=True)
    output = os.read(reader, 65536)
    os.close(reader)
    os.close(terminal)
    assert b"TODO" in output and (b"\x1b[" in output) == (not no_color)


def test_format_concise_escapes_unencodable_characters(repo):
    repo.write_file("日本.java", build_java_class("// TODO 直す"))
    output = run_check(repo, "concise", env={"PYTHONIOENCODING": "cp1252"})
    assert output.startswith("\\u65e5\\u672c.java:3:12: ")


def test_format_github_writes_one_annotation_per_finding(project):
    assert sorted(
        re.sub("::[A-Z]\\w+ debt, ", "::", run_check(project, "github")).splitlines()
    ) == sorted(
        f"::warning file=src/ä b.java,{location},title=satdlint {finding['rule']}::{message}"
        for finding, location, message in zip(
            project.get_check_json()["findings"],
            ("line=3,endLine=4", "line=5,col=17,endColumn=39"),
            (
                "tagged TODO: TODO handle the timeout, then retry",
                "tagged FIXME: FIXME wrong sum (AB-1)",
            ),
            strict=True,
        )
    )


def test_format_github_annotates_errors_and_riskiest_files_first(repo):
    for number in range(12):
        body = [f"call{n}();" for n in range(40 * number)]
        repo.write_file(f"F{number}.java", build_java_class("// TODO retry (AB-1)", *body))
    repo.write_file("LongTest.java", build_java_class("// TODO retry (AB-1)", *body, *body))
    repo.write_file("Z.java", build_java_class("// TODO untracked"))
    lines = run_check(repo, "github", "--fail-on=untracked").splitlines()
    assert [re.match(r".*?(\.java|findings)", line)[0] for line in lines] == [
        "::error file=Z.java",
        *(f"::warning file=F{number}.java" for number in range(11, 1, -1)),
        "::notice title=satdlint::3 more findings",
        "F1.java",
        "F0.java",
        "LongTest.java",
    ]


def test_format_sarif_locates_finding(project):
    (run,) = json.loads(run_check(project, "sarif"))["runs"]
    result = run["results"][0]
    (location,) = result["locations"]
    assert (
        unquote(location["physicalLocation"]["artifactLocation"]["uri"]),
        list(location["physicalLocation"]["region"].values()),
        location["logicalLocations"][0]["fullyQualifiedName"],
    ) == ("src/ä b.java", [3, 12, 4, 22], "A.work")


def test_format_sarif_links_result_to_rule_help(project):
    (run,) = json.loads(run_check(project, "sarif"))["runs"]
    result = run["results"][0]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] and rule["help"]["text"]


def test_format_sarif_matches_schema(project, shared_directory):
    project.write_file(HOSTILE_NAME, build_java_class(HOSTILE))
    project.write_file("Binary.java", b"\0\1\2" * 99)
    schema = json.loads((shared_directory / "reference" / "sarif-schema-2.1.0.json").read_bytes())
    document = json.loads(run_check(project, "sarif"))
    jsonschema.validate(document, schema)
    assert not document["runs"][0]["invocations"][0]["executionSuccessful"]


def test_format_gitlab_lists_findings_with_location(project):
    findings = project.get_check_json()["findings"]
    issues = json.loads(run_check(project, "gitlab", "--fail-on=untracked"))
    assert [(i["check_name"], i["fingerprint"], i["location"]["path"]) for i in issues] == [
        (f["rule"], f["fingerprint"], f["path"]) for f in findings
    ]
    assert [i["location"]["lines"]["begin"] for i in issues] == [3, 5]


def test_format_checkstyle_lists_findings_by_file(project):
    findings = project.get_check_json()["findings"]
    (file,) = ElementTree.fromstring(run_check(project, "checkstyle"))
    assert file.get("name") == "src/ä b.java"
    assert [(e.get("line"), e.get("column"), e.get("source")) for e in file] == [
        (str(f["line"]), str(f["column"]), f"satdlint.{f['rule']}") for f in findings
    ]


@pytest.fixture
def hostile_project(repo):
    """One finding and one unreadable file, both with control sequences in their paths."""
    repo.write_file(HOSTILE_NAME, build_java_class(HOSTILE))
    repo.write_file(f"{HOSTILE_NAME}.java", b"\0\1\2" * 99)
    return repo


@pytest.mark.parametrize("format_name", FORMATS)
def test_format_result_escapes_terminal_and_log_commands(hostile_project, format_name):
    result = hostile_project.run_satdlint("check", "--format", format_name)
    log = result.stdout + result.stderr
    assert "add-mask" in log and "bold" in log
    commands = re.findall(r"(?m)^\s*::\S+|##\[|[\x00-\x09\x0b-\x1f\u202e]", log)
    assert commands == (["::warning", "::error"] if format_name == "github" else [])


def test_format_json_preserves_path_with_control_characters(hostile_project):
    assert hostile_project.get_check_json()["findings"][0]["path"] == HOSTILE_NAME


def test_format_checkstyle_writes_valid_xml_for_control_characters(hostile_project):
    document = ElementTree.fromstring(run_check(hostile_project, "checkstyle"))
    assert len(document.findall("file/error")) == 2


def test_write_result_sends_document_to_file_and_summary_to_stderr(project):
    result = project.run_satdlint("check", "--format=json", "--output=out/debt.json")
    assert (result.stdout, result.stderr) == ("", "satdlint: 2 debts in 1 file\n")
    assert json.loads((project.path / "out" / "debt.json").read_text()) == project.get_check_json()
