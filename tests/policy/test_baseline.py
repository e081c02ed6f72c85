"""What a baseline accepts, and what writing one keeps."""

import json

import pytest
from helpers import build_java_class, get_finding_locations

DEBT = "// TODO handle the timeout"
OTHER = "// FIXME rounding is wrong for negative amounts"
BASELINE_OPTION = "--baseline=bl.json"


@pytest.fixture
def project(repo):
    repo.commit_all(
        files={"a/A.java": build_java_class(DEBT), "b/B.java": build_java_class(OTHER, name="B")}
    )
    repo.run_satdlint("check", "--write-baseline=bl.json")
    repo.commit_all()
    return repo


def read_entry_paths(repo):
    return [row["path"] for row in json.loads((repo.path / "bl.json").read_text())["debt"]]


@pytest.mark.parametrize("paths", [("a",), ()])
@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_baseline_keeps_but_does_not_apply_entries_outside_sparse_checkout(project, paths, index):
    project.run_git("sparse-checkout", "set", index, "a")
    project.run_satdlint("check", *paths, "--write-baseline=bl.json")
    assert read_entry_paths(project) == ["a/A.java", "b/B.java"]
    project.stage_files({"a/Copy.java": build_java_class(OTHER)})
    for mode in (paths, ("--staged",)):
        report = project.get_check_json(*mode, BASELINE_OPTION)
        assert (get_finding_locations(report), report["summary"]["stale"]) == (
            [("a/Copy.java", 3)],
            0,
        )


@pytest.mark.parametrize(
    ("old", "new"),
    [("b/B.java", "b/C.java"), ("a/A.java", "b/A.java"), ("b/B.java", "a/B.java")],
)
def test_partial_write_keeps_one_entry_for_renamed_file(project, old, new):
    project.run_git("mv", old, new)
    project.run_satdlint("check", "a", "--write-baseline=bl.json")
    report = project.get_check_json(BASELINE_OPTION)
    assert (
        get_finding_locations(report),
        report["summary"]["stale"],
        len(read_entry_paths(project)),
    ) == (
        [],
        0,
        2,
    )


def test_partial_write_drops_entries_of_deleted_files(project):
    (project.path / "a/A.java").unlink()
    project.run_satdlint("check", "a", "--write-baseline=bl.json")
    assert read_entry_paths(project) == ["b/B.java"]


def test_write_baseline_without_risk_keeps_fault_prone_paths(project):
    stored = json.loads((project.path / "bl.json").read_text()) | {"fault_prone": ["a/A.java"]}
    project.write_file("bl.json", json.dumps(stored))
    project.run_satdlint("check", "--write-baseline=bl.json", "--ignore=fault-prone")
    assert json.loads((project.path / "bl.json").read_text()) == stored


@pytest.mark.parametrize("again", [DEBT, "// TODO: handle timeouts"])
def test_change_check_ignores_stale_entry(project, again):
    project.commit_all(files={"a/A.java": build_java_class()})
    project.stage_files({"a/A.java": build_java_class(again)})
    assert get_finding_locations(project.get_check_json("--staged", BASELINE_OPTION)) == [
        ("a/A.java", 3)
    ]
    project.commit_all()
    assert get_finding_locations(project.get_check_json("--since=HEAD~1", BASELINE_OPTION)) == [
        ("a/A.java", 3)
    ]


def test_change_check_applies_entries_added_by_change(project):
    project.write_file("a/A.java", build_java_class(DEBT, "f();", "// TODO: lock the door"))
    project.run_satdlint("check", "--write-baseline=bl.json")
    project.stage_files(
        {"a/A.java": build_java_class(DEBT, "f();", "// TODO: lock the door", "g();", DEBT)}
    )
    staged = project.get_check_json("--staged", BASELINE_OPTION)
    assert (get_finding_locations(staged), staged["summary"]["baselined"]) == ([("a/A.java", 7)], 1)
    project.commit_all()
    assert project.get_check_json("--since=HEAD~1", BASELINE_OPTION) == staged


def test_initial_commit_applies_whole_baseline(repo):
    repo.write_file("A.java", build_java_class(DEBT))
    repo.run_satdlint("check", "--write-baseline=bl.json")
    repo.run_git("add", "A.java")
    assert get_finding_locations(repo.get_check_json("--staged", BASELINE_OPTION)) == []


@pytest.fixture
def stale_project(project):
    project.write_file("a/A.java", build_java_class())
    (project.path / "b/B.java").unlink()
    return project


def test_check_counts_stale_entries(stale_project):
    stdout = stale_project.run_satdlint("check", BASELINE_OPTION).stdout
    assert "2 stale baseline entries (drop with --write-baseline)" in stdout


def test_check_counts_stale_entries_only_in_requested_paths(stale_project):
    assert stale_project.get_check_json("a", BASELINE_OPTION)["summary"]["stale"] == 1


def test_write_baseline_drops_stale_entries(stale_project):
    stale_project.run_satdlint("check", "--write-baseline=bl.json")
    assert "stale" not in stale_project.run_satdlint("check", BASELINE_OPTION).stdout


def test_baseline_none_disables_configured_baseline(project):
    project.write_file(".satdlint.toml", 'baseline = "bl.json"')
    assert (
        len(get_finding_locations(project.get_check_json())),
        len(get_finding_locations(project.get_check_json("--baseline=none"))),
    ) == (0, 2)
    project.write_file(".satdlint.toml", 'baseline = "none"')
    assert len(get_finding_locations(project.get_check_json())) == 2


@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        ("// TODO: fix this", "// FIXME: fix this SQL injection in the login form", True),
        ("// TODO: implement the read method", "// TODO: implement the write method", True),
        ("// TODO", "// FIXME", True),
        ("// TODO: cache it", "// TODO: cache it\n// This is an ugly hack, it is broken.", True),
        ("// TODO: implement", "// TODO: implement, see PROJ-12 for details", False),
        ("// TODO", "// TODO\n// see the design notes", False),
    ],
)
def test_baseline_reports_debt_only_if_new(repo, before, after, is_new):
    repo.write_file("A.java", build_java_class(before))
    repo.run_satdlint("check", "--write-baseline=bl.json")
    repo.write_file("A.java", build_java_class(after))
    assert len(get_finding_locations(repo.get_check_json(BASELINE_OPTION))) == is_new


def test_baseline_accepts_generic_text_only_in_moved_method(repo):
    repo.write_file("A.java", build_java_class("// TODO Auto-generated catch block"))
    repo.run_satdlint("check", "--write-baseline=bl.json")
    repo.write_file("A.java", build_java_class())
    repo.write_file("B.java", build_java_class("// TODO Auto-generated catch block", name="B"))
    assert get_finding_locations(repo.get_check_json(BASELINE_OPTION)) == [("B.java", 3)]
    repo.write_file("A.java", "class A {}")
    assert get_finding_locations(repo.get_check_json(BASELINE_OPTION)) == []


def test_check_reads_baseline_and_settings_of_0_1_0(repo):
    repo.write_file(
        "bl.json",
        '{\n  "version": 1,\n  "debt": [\n'
        '    {"path": "A.java", "text": "debt t12 split this class", "tag": "DEBT", '
        '"ticket": "T12"},\n'
        '    {"path": "A.java", "text": "this is an ugly hack"},\n'
        '    {"path": "A.java", "text": "todo remove by 2020 01 01", "tag": "TODO"},\n'
        '    {"path": "A.java", "text": "todo read http example com unit manual now", '
        '"tag": "TODO", "ticket": "http://example.com/unit/manual"},\n'
        '    {"path": "Old.java", "text": "todo", "tag": "TODO"}\n'
        '  ],\n  "fault_prone": [\n    "Big.java"\n  ]\n}\n',
    )
    repo.write_file(
        ".satdlint.toml",
        'version = 1\nformat = "json"\nexclude = ["vendor/"]\nignore = ["test-debt"]\n'
        'fail-on = ["debt", "overdue", "fault-prone"]\ntags = ["DEBT"]\n'
        "ticket-pattern = 'T\\d+'\nmin-confidence = 0.5\nrisk-top = 10\nrisk-score = \"default\"\n"
        'deep = false\nbaseline = "bl.json"\nencoding = "utf-8"\nno-cache = true\n',
    )
    comments = ["// DEBT(T12) split this class", "// This is an ugly hack."]
    comments += [
        "// TODO: remove by 2020-01-01",
        "// TODO: read http://example.com/unit/manual now",
    ]
    repo.write_file("A.java", build_java_class(*(f"f(); {comment}" for comment in comments)))
    repo.write_file("Renamed.java", build_java_class("// TODO"))
    repo.write_file("vendor/V.java", build_java_class(DEBT))
    repo.write_file("Big.java", build_java_class(*(f"if (a{n} > b) c{n}(d);" for n in range(3000))))
    for number in range(7):
        repo.write_file(f"F{number}.java", build_java_class("f();"))
    result = repo.run_satdlint("check")
    summary = json.loads(result.stdout)["summary"]
    assert (result.returncode, summary["baselined"], summary["stale"]) == (0, 6, 0)


@pytest.mark.parametrize("debt", ["// TODO handle it by 2020-03-01", "// TODO remove in 2.0"])
def test_write_baseline_accepts_overdue_debt(repo, debt):
    repo.commit_all(files={"A.java": build_java_class(debt)})
    options = ("--release=3.0", "--fail-on=overdue", "--format=concise")
    assert repo.run_satdlint("check", *options).returncode == 1
    for baseline in ("--write-baseline=bl.json", BASELINE_OPTION):
        result = repo.run_satdlint("check", *options, baseline)
        assert (result.returncode, "A.java" in result.stdout) == (0, False)
