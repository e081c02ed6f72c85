"""Settings files in subdirectories."""

import json
import pickle

import pytest
from helpers import build_java_class, get_finding_locations, run_satdlint

from satdlint.pipeline.executor import MIN_PARALLEL_FILES
from satdlint.pipeline.project import open_project

ROOT, NESTED = ".satdlint.toml", "svc/.satdlint.toml"
GATE, TAGS = 'fail-on = ["debt"]', 'tags = ["ZORK"]'
TODO, CUSTOM_TAG = build_java_class("// TODO add paging"), build_java_class("// ZORK the sum")
BINARY = b"\0\1\2\3" * 100


def create_pair(text):
    return {"A.java": text, "svc/src/A.java": text}


def get_levels(report):
    return {finding["path"]: finding["level"] for finding in report["findings"]}


@pytest.mark.parametrize("mode", [(), ("--staged",)])
def test_check_gates_only_files_below_nested_settings(repo, mode):
    repo.stage_files({NESTED: GATE, **create_pair(TODO)})
    assert get_levels(repo.get_check_json(*mode)) == {
        "A.java": "warning",
        "svc/src/A.java": "error",
    }


def test_check_prefers_flag_to_nested_settings(repo):
    repo.stage_files({NESTED: GATE, **create_pair(TODO)})
    assert repo.run_satdlint("check", "--fail-on=none").returncode == 0


@pytest.mark.parametrize("mode", [(), ("--staged",)])
@pytest.mark.parametrize(
    "root, nested, text, expected",
    [
        ("", TAGS, CUSTOM_TAG, ["svc/src/A.java"]),
        (TAGS, "tags = []", CUSTOM_TAG, ["A.java"]),
        (TAGS, GATE, CUSTOM_TAG, ["A.java", "svc/src/A.java"]),
        ("", 'ignore = ["defect-debt"]', build_java_class("// BUG: wrong sum"), ["A.java"]),
        ('languages = ["kotlin"]', 'languages = ["java"]', TODO, ["svc/src/A.java"]),
        ("", "min-confidence = 1", build_java_class("// This is an ugly workaround."), ["A.java"]),
        ("", 'exclude = ["/src/"]', TODO, ["A.java"]),
        ("", 'exclude = ["svc/src/"]', TODO, ["A.java", "svc/src/A.java"]),
        ('exclude = ["A.java"]', 'exclude = ["B.java"]', TODO, []),
        ('exclude = ["A.java"]', 'exclude = ["!A.java"]', TODO, ["svc/src/A.java"]),
        ('exclude = ["svc/"]', "not TOML", TODO, ["A.java"]),
    ],
)
def test_check_applies_nested_settings_over_root(repo, mode, root, nested, text, expected):
    repo.stage_files({ROOT: root, NESTED: nested, **create_pair(text)})
    assert list(get_levels(repo.get_check_json(*mode))) == expected


@pytest.mark.parametrize("line", ['format = "json"', 'baseline = "b.json"', "risk-top = 1"])
def test_check_rejects_root_only_key_in_nested_settings(repo, line):
    repo.stage_files({NESTED: line, **create_pair(TODO)})
    expected = f"{NESTED}: {line.split()[0]} can only be set for a whole run"
    assert expected in repo.run_satdlint("check").stderr


def test_check_ignores_invalid_settings_above_other_files(repo):
    repo.commit_all(files={NESTED: "not TOML", **create_pair(TODO)})
    assert get_finding_locations(repo.get_check_json("A.java")) == [("A.java", 3)]


@pytest.mark.parametrize("root, nested", [("fault-prone", "none"), ("none", "fault-prone")])
def test_check_ranks_only_files_that_enable_risk(repo, root, nested):
    repo.commit_all(files={ROOT: f'ignore = "{root}"', NESTED: f'ignore = "{nested}"'})
    repo.commit_all(files=create_pair(TODO))
    ranked = [file["path"] for file in repo.get_check_json()["files"] if file["risk"] is not None]
    assert ranked == ["A.java" if root == "none" else "svc/src/A.java"]


def test_check_inherits_settings_outside_git(tmp_path):
    (tmp_path / "svc").mkdir()
    for name, text in {ROOT: TAGS, NESTED: GATE, "svc/A.java": CUSTOM_TAG}.items():
        (tmp_path / name).write_text(text)
    assert run_satdlint("check", cwd=tmp_path / "svc").returncode == 1


def test_cache_is_invalidated_by_nested_settings(repo):
    repo.commit_all(files={f"svc/A{index}.java": CUSTOM_TAG for index in range(MIN_PARALLEL_FILES)})
    repo.get_check_json("--ignore=fault-prone")
    repo.write_file(NESTED, TAGS)
    assert len(repo.get_check_json("--ignore=fault-prone")["findings"]) == MIN_PARALLEL_FILES


def test_pickled_project_keeps_nested_settings(repo):
    repo.stage_files({ROOT: 'exclude = ["x"]', NESTED: TAGS})
    project = pickle.loads(pickle.dumps(open_project([str(repo.path)], {})))
    assert project.get_settings("svc/A.java").tags == ("ZORK",)


@pytest.mark.parametrize("source, target", [("A.java", "svc/A.java"), ("svc", "api")])
def test_staged_check_reports_nothing_for_move(repo, source, target):
    repo.commit_all(files={NESTED: TAGS, **create_pair(CUSTOM_TAG)})
    repo.run_git("mv", source, target)
    assert repo.get_check_json("--staged")["findings"] == []


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"svc/A.java": TODO}, 1),
        ({"A.java": TODO}, 0),
        ({"svc/A.java": BINARY}, 2),
        ({"A.java": BINARY, "svc/A.java": build_java_class()}, 0),
        ({"A.java": BINARY, "svc/A.java": TODO}, 1),
        ({NESTED: "fail-on = debt", "svc/A.java": TODO}, 2),
    ],
)
def test_hook_fails_only_below_nested_gate(repo, files, expected):
    repo.stage_files({NESTED: GATE, **files})
    assert repo.run_satdlint("hook", env={"GIT_INDEX_FILE": ".git/index"}).returncode == expected


def test_report_uses_nested_release(repo):
    repo.commit_all(
        files={NESTED: 'release = "4.0"', **create_pair(build_java_class("// TODO remove in 4.0"))}
    )
    findings = json.loads(repo.run_satdlint("report", "--format=json").stdout)["findings"]
    assert [finding["path"] for finding in findings if finding["overdue"]] == ["svc/src/A.java"]


def test_report_ignores_nested_gate(repo):
    repo.commit_all(files={NESTED: GATE, **create_pair(TODO)})
    assert repo.run_satdlint("report", "--format=json").returncode == 0
