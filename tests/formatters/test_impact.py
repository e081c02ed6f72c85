"""A debt's impact in each format, and the gate `high-impact`."""

import json
from xml.etree import ElementTree

import pytest
from debt_samples import HIGH_IMPACT, LOW_IMPACT, create_change_result, create_debt
from helpers import build_java_class

from satdlint.findings import IMPACTS, ExcerptLine
from satdlint.formatters import format_result

SEVERITY_READERS = {
    "sarif": lambda text: [each["level"] for each in json.loads(text)["runs"][0]["results"]],
    "gitlab": lambda text: [each["severity"] for each in json.loads(text)],
    "checkstyle": lambda text: [
        each.get("severity") for each in ElementTree.fromstring(text).iter("error")
    ],
}


@pytest.mark.parametrize(
    ("format_name", "level", "expected"),
    [
        ("sarif", "warning", ["warning", "note", "note"]),
        ("gitlab", "warning", ["major", "minor", "info"]),
        ("checkstyle", "warning", ["warning", "info", "info"]),
        ("sarif", "error", ["error"] * 3),
        ("gitlab", "error", ["critical", "major", "major"]),
        ("checkstyle", "error", ["error"] * 3),
    ],
)
def test_format_result_sets_severity_by_impact_and_gate(format_name, level, expected):
    result = create_change_result([create_debt(impact=each, level=level) for each in IMPACTS])
    assert SEVERITY_READERS[format_name](format_result(result, format_name)) == expected


def test_format_github_annotates_high_impact_first():
    debts = [create_debt(impact, impact=impact) for impact in reversed(IMPACTS)]
    lines = format_result(create_change_result(debts), "github").splitlines()
    assert tuple(line.rpartition(" ")[2] for line in lines) == IMPACTS


def test_format_concise_names_impact():
    output = format_result(create_change_result([create_debt(impact="high")]), "concise")
    assert " warning[design-debt] (high impact) Design debt, tagged TODO: " in output


@pytest.mark.parametrize(
    ("excerpt", "expected"),
    [
        (["// TODO this loses", "// the last row"], "= high impact, confidence"),
        (["// TODO this"], '= high impact ("loses the last row"), confidence'),
    ],
)
def test_format_text_quotes_consequence_only_outside_excerpt(excerpt, expected):
    lines = [ExcerptLine(number, text) for number, text in enumerate(excerpt, 3)]
    debt = create_debt(impact="high", consequence="loses the last row", excerpt=lines)
    assert expected in format_result(create_change_result([debt]), "text")


@pytest.fixture
def project(repo):
    repo.write_file("High.java", build_java_class(f"// {HIGH_IMPACT}"))
    repo.write_file("Low.java", build_java_class(f"// {LOW_IMPACT}"))
    return repo


def test_high_impact_gate_marks_only_high_impact_debt(project):
    findings = project.get_check_json("--fail-on=high-impact")["findings"]
    assert [(f["impact"], f["level"]) for f in findings] == [("high", "error"), ("low", "warning")]


@pytest.mark.parametrize(
    ("gate", "path", "status"),
    [("high-impact", "High.java", 1), ("high-impact", "Low.java", 0), ("none", "High.java", 0)],
)
def test_high_impact_setting_decides_exit_status(project, gate, path, status):
    project.write_file(".satdlint.toml", f'fail-on = ["{gate}"]')
    assert project.run_satdlint("check", "--format=sarif", path).returncode == status
