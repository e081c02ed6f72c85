"""Gates, suppressions, baselines and settings."""

import json

import pytest
from helpers import Repo, build_java_class, get_finding_locations

DEBT = "// TODO handle the timeout"
OTHER = "// FIXME rounding is wrong for negative amounts"


@pytest.mark.parametrize(
    ("gate", "comment", "expected_status"),
    [
        ("debt", DEBT, 1),
        ("debt", "// This is an ugly hack.", 1),
        ("debt", "// Ugly workaround until the pool is thread-safe.", 1),
        ("debt", "// Not sure if we can use a thread with this call.", 0),
        ("debt", "// Add the totals.", 0),
        ("defect-debt", OTHER, 1),
        ("test-debt", OTHER, 0),
        ("untracked", DEBT, 1),
        ("untracked", f"{DEBT} in UTF-8", 1),
        ("untracked", f"{DEBT} (AB-1)", 0),
        ("overdue", f"{DEBT} by 2020-01-01", 1),
        ("overdue", f"{DEBT} by 2099-01-01", 0),
        ("overdue", DEBT, 0),
        ("debt", f"{DEBT} satdlint: ignore", 0),
    ],
)
def test_fail_on_sets_exit_status(repo, gate, comment, expected_status):
    repo.write_file("A.java", build_java_class(comment))
    result = repo.run_satdlint("check", "--fail-on", gate)
    assert result.returncode == expected_status
    assert ("satdlint: ignore" in result.stdout.splitlines()[-1]) == bool(expected_status)


@pytest.mark.parametrize(
    ("flags", "expected_status"),
    [([], 0), (["--release=3.9"], 0), (["--release=4.0.0-SNAPSHOT"], 1), (["--release=v10"], 1)],
)
def test_overdue_gate_uses_release_setting_and_not_build_file(repo, flags, expected_status):
    repo.write_file("gradle.properties", "version=5.0")
    repo.write_file("A.java", build_java_class("// TODO(kim): make private in 4.0"))
    assert repo.run_satdlint("check", "--fail-on=overdue", *flags).returncode == expected_status
    (finding,) = repo.get_check_json()["findings"]
    assert (finding["owner"], finding["milestone"]) == ("kim", "4.0")


@pytest.mark.parametrize(
    ("value", "expected_message"),
    [("4.10", "in quotes"), ('"next"', "expected a version"), ("true", "text")],
)
def test_check_rejects_invalid_release(repo, value, expected_message):
    repo.write_file(".satdlint.toml", f"release = {value}")
    result = repo.run_satdlint("check")
    assert result.returncode == 2 and expected_message in result.stderr


@pytest.fixture
def doubtful_debt(repo):
    repo.write_file("A.java", build_java_class("// This could be simpler."))
    repo.write_file(".satdlint.toml", "min-confidence = 0.2")
    return repo


def test_gate_ignores_low_confidence_finding(doubtful_debt):
    report = doubtful_debt.get_check_json("--fail-on=debt")
    (finding,) = report["findings"]
    assert (finding["level"], report["summary"]["fired_gates"]) == ("warning", [])


@pytest.mark.parametrize(("gate", "expected"), [("debt", True), ("overdue", False)])
def test_summary_explains_low_confidence_only_for_matching_gate(doubtful_debt, gate, expected):
    output = doubtful_debt.run_satdlint("check", f"--fail-on={gate}").stdout
    assert ("untagged debt below 99% confidence (90% in code) fires no gate" in output) is expected


def test_overdue_gate_ignores_unchanged_debt(repo):
    overdue = f"{DEBT} by 2020-01-01"
    repo.commit_all(files={"A.java": build_java_class(overdue)})
    repo.stage_files({"A.java": build_java_class(overdue, "f();", OTHER)})
    assert repo.run_satdlint("check", "--staged", "--fail-on=overdue").returncode == 0


def test_check_omits_suppressed_debts(repo):
    repo.write_file(
        "A.java",
        build_java_class(f"{DEBT} (satdlint: ignore)", OTHER, "f();", "// satdlint:ignore", DEBT),
    )
    repo.write_file("B.java", "// satdlint: ignore-file\n" + build_java_class(DEBT))
    repo.write_file("C.java", build_java_class('f("satdlint: ignore-file");', DEBT))
    report = repo.get_check_json()
    assert (get_finding_locations(report), report["summary"]["dismissed"]) == (
        [("A.java", 4), ("C.java", 4)],
        3,
    )


@pytest.fixture
def baselined_repo(repo):
    repo.commit_all(files={"A.java": build_java_class(DEBT), "B.java": build_java_class(OTHER)})
    assert (
        repo.run_satdlint("check", "--write-baseline=base.json", "--fail-on=debt").returncode == 0
    )
    return repo


def test_write_baseline_sorts_entries_and_omits_lines(baselined_repo):
    assert (baselined_repo.path / "base.json").read_text() == (
        '{\n  "version": 1,\n  "debt": [\n'
        '    {"path": "A.java", "text": "todo handle the timeout", "tag": "TODO", '
        '"symbol": "A.work"},\n'
        '    {"path": "B.java", "text": "fixme rounding is wrong for negative amounts", '
        '"tag": "FIXME", "symbol": "A.work"}\n  ],\n  "fault_prone": []\n}\n'
    )


def test_baseline_accepts_renamed_and_reworded_debt(baselined_repo):
    baselined_repo.run_git("mv", "B.java", "Renamed.java")
    baselined_repo.write_file("A.java", build_java_class("f();", "// TODO: handle timeouts"))
    assert (
        baselined_repo.run_satdlint("check", "--baseline=base.json", "--fail-on=debt").returncode
        == 0
    )
    assert (
        get_finding_locations(baselined_repo.get_check_json("Renamed.java", "--baseline=base.json"))
        == []
    )


def test_baseline_does_not_accept_copy_after_rename(baselined_repo):
    baselined_repo.run_git("mv", "B.java", "Renamed.java")
    baselined_repo.stage_files({"A.java": build_java_class(DEBT), "C.java": build_java_class(DEBT)})
    for mode in ((), ("C.java",), ("--staged",)):
        assert get_finding_locations(
            baselined_repo.get_check_json(*mode, "--baseline=base.json")
        ) == [("C.java", 3)]


def test_staged_check_reports_copy_of_baselined_debt(baselined_repo):
    baselined_repo.stage_files(
        {"A.java": build_java_class(DEBT, "f();", DEBT), "B.java": build_java_class(OTHER, "g();")}
    )
    baselined_repo.stage_files({"C.java": build_java_class(OTHER)})
    locations = get_finding_locations(
        baselined_repo.get_check_json("--staged", "--baseline=base.json")
    )
    assert locations == [("A.java", 5), ("C.java", 3)]


def test_write_baseline_keeps_entries_outside_paths(baselined_repo):
    baselined_repo.write_file("A.java", build_java_class())
    baselined_repo.run_satdlint("check", "A.java", "--write-baseline=base.json")
    rows = json.loads((baselined_repo.path / "base.json").read_text())["debt"]
    assert [row["path"] for row in rows] == ["B.java"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("class A {}", "invalid baseline file file: not JSON at line 1, column 1"),
        ("{}", "'version' is missing"),
        (
            '{"version": 1, "debt": [{"path": 1, "text": ""}], "fault_prone": []}',
            "invalid baseline",
        ),
        ('{"version": 2}', "upgrade satdlint"),
        ("{\n<<<<<<< HEAD\n", "merge conflict markers"),
    ],
)
def test_check_rejects_and_keeps_invalid_baseline(repo, content, message):
    repo.write_file("file", content)
    for flag in ("--baseline=file", "--write-baseline=file"):
        result = repo.run_satdlint("check", flag)
        assert result.returncode == 2 and message in result.stderr
    assert (repo.path / "file").read_text() == content


def test_check_applies_root_settings_in_subdirectory(repo):
    repo.write_file("src/A.java", build_java_class("// DEBT split this class, T123", "f();", OTHER))
    repo.write_file("src/vendor/B.java", build_java_class(DEBT))
    repo.write_file(
        ".satdlint.toml",
        'exclude = ["vendor/"]\ntags = ["DEBT"]\nticket-pattern = \'T\\d+\'\n'
        'ignore = ["defect-debt"]\nfail-on = "debt"\n'.replace("\n", "\r\n").encode("utf-8-sig"),
    )
    subdirectory = Repo(repo.path / "src")
    (finding,) = subdirectory.get_check_json()["findings"]
    assert (finding["path"], finding["tag"], finding["ticket"]) == ("src/A.java", "DEBT", "T123")
    assert subdirectory.run_satdlint("check").returncode == 1
    result = subdirectory.run_satdlint(
        "check", "--fail-on=none", "--ignore=none", "--format=concise"
    )
    assert result.returncode == 0 and "\nA.java:5:12: " in result.stdout


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('exlude = ["a"]', "unknown key 'exlude'; did you mean 'exclude'?"),
        ('ignore = ["design"]', "unknown value 'design'; did you mean 'design-debt'?"),
        ('fail-on = ["untraked"]', "did you mean 'untracked'?"),
        ('min-confidence = "high"', "expected a number from 0 to 1"),
        ('encoding = "latin-one"', "did you mean 'latin-1'?"),
        ('ticket-pattern = "("', "is not a valid regular expression"),
        ("[tool.satdlint]\nformat = 'json'", "move its keys to the top level"),
        ("tags = [TODO]", "line 1"),
        ("version = 2", "upgrade satdlint"),
    ],
)
def test_check_names_invalid_setting(repo, settings, message):
    repo.write_file(".satdlint.toml", settings)
    result = repo.run_satdlint("check")
    assert result.returncode == 2
    assert ".satdlint.toml" in result.stderr and message in result.stderr
