"""`satdlint check --staged`."""

import json

import pytest
from helpers import Repo, build_java_class, get_finding_locations, run_satdlint

DEBT = "// TODO handle the timeout when the server is slow"
OTHER = "// FIXME rounding is wrong for negative amounts"
HACK = "// This is an ugly hack that should be removed some day."


def check_staged(repo):
    report = repo.get_check_json("--staged")
    return get_finding_locations(report), report["summary"]["paid_off"]


def test_staged_check_reports_debt_in_initial_commit(repo):
    repo.stage_files({"A.java": build_java_class(DEBT)})
    result = repo.run_satdlint("check", "--staged")
    lines = result.stdout.splitlines()
    assert (result.returncode, lines[1], lines[-1]) == (
        0,
        " --> A.java:3:12 in A.work",
        "satdlint: 1 debt added, 0 paid off",
    )


def test_staged_check_ignores_working_tree(repo):
    repo.commit_all(files={"A.java": build_java_class()})
    repo.stage_files({"A.java": build_java_class(DEBT)})
    repo.write_file("A.java", build_java_class("f();", OTHER))
    repo.write_file("B.java", build_java_class(OTHER))
    assert check_staged(repo) == ([("A.java", 3)], 0)


@pytest.mark.parametrize(
    "after",
    [
        {"A.java": build_java_class(DEBT, "g();", HACK, "h();")},
        {"A.java": build_java_class(HACK, "f();", DEBT)},
        {"A.java": build_java_class(f"    {DEBT}", "f();", f"\t{HACK}")},
        {
            "A.java": build_java_class(
                DEBT.replace(" when", "\n// when"), "f();", HACK.replace(" th", "\n// th")
            )
        },
        {"A.java": build_java_class(f"/* {DEBT[3:]} */", "f();", f"/** {HACK[3:]} */")},
        {
            "A.java": build_java_class(
                "// TODO: handle timeouts when the server is slow", "f();", HACK
            )
        },
        {
            "A.java": build_java_class(
                DEBT, "f();", "// It's an ugly hack that should be removed one day."
            )
        },
        {"A.java": build_java_class(DEBT.replace("TODO", "TODO(AB-1)"), "f();", HACK)},
        {"A.java": build_java_class(DEBT, "// Call the server.", "f();", HACK)},
        {"A.java": build_java_class(f"{DEBT} satdlint: ignore", "f();", HACK)},
        {"A.java": build_java_class(HACK), "B.java": build_java_class(DEBT, name="B")},
        {"A.java": build_java_class(DEBT, "f();", HACK).replace("\n", "\r\n").encode("utf-16")},
    ],
)
def test_staged_check_ignores_moved_or_reworded_debt(repo, after):
    repo.commit_all(files={"A.java": build_java_class(DEBT, "f();", HACK)})
    assert len(repo.get_check_json()["findings"]) == 2
    repo.stage_files(after)
    result = repo.run_satdlint("check", "--staged")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_staged_check_ignores_renamed_file(repo):
    repo.commit_all(files={"A.java": build_java_class(DEBT, "f();", HACK)})
    repo.run_git("mv", "A.java", "B.java")
    assert check_staged(repo) == ([], 0)


@pytest.mark.parametrize("added_first", [True, False])
def test_staged_check_reports_only_the_new_copy(repo, added_first):
    original, copy = ["read();", DEBT, "close();"], ["write();", DEBT, "flush();"]
    repo.commit_all(files={"A.java": build_java_class(*original)})
    repo.stage_files(
        {"A.java": build_java_class(*(copy + original if added_first else original + copy))}
    )
    assert check_staged(repo) == ([("A.java", 4 if added_first else 7)], 0)


def test_staged_check_reports_copy_in_another_file(repo):
    repo.commit_all(files={"A.java": build_java_class(DEBT)})
    repo.stage_files({"B.java": build_java_class(DEBT)})
    assert check_staged(repo) == ([("B.java", 3)], 0)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (HACK, HACK.replace("//", "// TODO")),
        (f"{DEBT} (AB-12)", DEBT),
        (f"{DEBT} satdlint: ignore", DEBT),
    ],
)
def test_staged_check_reports_added_tag_or_removed_ticket_or_suppression(repo, before, after):
    repo.commit_all(files={"A.java": build_java_class(before)})
    repo.stage_files({"A.java": build_java_class(after)})
    assert check_staged(repo) == ([("A.java", 3)], 0)


def test_staged_check_counts_removed_debt_in_deleted_files(repo):
    repo.commit_all(
        files={"A.java": build_java_class(DEBT), "B.java": build_java_class(OTHER, "f();", HACK)}
    )
    repo.run_git("rm", "B.java")
    repo.stage_files({"A.java": build_java_class()})
    assert repo.run_satdlint("check", "--staged").stdout == "satdlint: no debt added, 3 paid off\n"


def test_staged_finding_equals_that_of_tree_check(repo):
    repo.commit_all(files={"A.java": build_java_class(DEBT, "f();")})
    repo.stage_files({"A.java": build_java_class(DEBT, "f();", DEBT, "g();")})
    (added,) = repo.get_check_json("--staged")["findings"]
    assert added == repo.get_check_json()["findings"][1]


def test_staged_check_reports_only_debt_absent_from_both_merge_parents(repo):
    repo.commit_all(
        files={
            "A.java": build_java_class(),
            "Old.java": build_java_class("// TODO drop the legacy reader"),
        }
    )
    repo.run_git("checkout", "-b", "topic")
    repo.run_git("rm", "Old.java")
    repo.commit_all(files={"B.java": build_java_class(DEBT)})
    repo.run_git("checkout", "main")
    repo.commit_all(files={"A.java": build_java_class(OTHER)})
    repo.run_git("merge", "--no-commit", "topic")
    assert check_staged(repo) == ([], 0)
    repo.stage_files({"B.java": build_java_class(DEBT, "f();", HACK)})
    assert check_staged(repo) == ([("B.java", 5)], 0)


def test_staged_check_reports_unresolved_conflict(repo):
    repo.commit_all(files={"A.java": build_java_class()})
    repo.run_git("checkout", "-b", "topic")
    repo.commit_all(files={"A.java": build_java_class("f();")})
    repo.run_git("checkout", "main")
    repo.commit_all(files={"A.java": build_java_class("g();")})
    with pytest.raises(AssertionError, match="CONFLICT"):
        repo.run_git("merge", "topic")
    result = repo.run_satdlint("check", "--staged")
    assert result.returncode == 2 and "A.java: has an unresolved conflict" in result.stderr


@pytest.mark.parametrize(
    "name", ["a b.java", "größe/日本.java", "-x.java", 'q"\tz.java', "[a].java"]
)
def test_check_accepts_special_characters_in_paths(repo, name):
    repo.stage_files({name: build_java_class(DEBT), "a.java": build_java_class()})
    assert check_staged(repo) == ([(name, 3)], 0)
    assert (
        get_finding_locations(repo.get_check_json())
        == get_finding_locations(repo.get_check_json(name))
        == [(name, 3)]
    )


def test_staged_check_is_independent_of_git_config(repo):
    repo.commit_all(files={"é/A.java": build_java_class(DEBT), "sub/keep.txt": ""})
    repo.run_git("mv", "é/A.java", "é/B.java")
    repo.stage_files({"é/C.java": build_java_class(OTHER).replace("\n", "\r\n")})
    expected = repo.get_check_json("--staged")
    assert get_finding_locations(expected) == [("é/C.java", 3)]
    for setting in [
        "color.ui=always",
        "core.quotepath=true",
        "diff.external=false",
        "core.autocrlf=true",
        "diff.renames=false",
        "diff.relative=true",
        "diff.noprefix=true",
        "core.abbrev=5",
    ]:
        repo.run_git("config", *setting.split("="))
    reports = [
        Repo(repo.path / "sub").get_check_json("--staged"),
        repo.get_check_json("--staged", env={"GIT_LITERAL_PATHSPECS": "1"}),
        repo.get_check_json("--staged", env={"GIT_GLOB_PATHSPECS": "1"}),
    ]
    assert reports == [expected] * 3


def test_staged_check_filters_by_path(repo):
    repo.stage_files({"a/A.java": build_java_class(DEBT), "ab/B.java": build_java_class(OTHER)})
    assert get_finding_locations(repo.get_check_json("--staged", "a")) == [("a/A.java", 3)]


def test_staged_check_rejects_missing_path(repo):
    repo.stage_files({"a/A.java": build_java_class(DEBT)})
    assert repo.run_satdlint("check", "--staged", "nowhere").returncode == 2


def test_staged_check_continues_after_binary_or_oversized_file(repo):
    repo.stage_files(
        {
            "A.java": b"\xca\xfe\0\0\1\2" * 99,
            "B.java": b" " * (33 << 20),
            "C.java": build_java_class(DEBT),
        }
    )
    result = repo.run_satdlint("check", "--staged", "--format=json")
    report = json.loads(result.stdout)
    assert (result.returncode, get_finding_locations(report)) == (2, [("C.java", 3)])
    assert [error["message"][:8] for error in report["errors"]] == ["not text", "larger t"]


def test_staged_check_fails_outside_repository(tmp_path):
    result = run_satdlint("check", "--staged", cwd=tmp_path)
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1 and "needs a Git repository" in result.stderr


GENERATED = "// Generated by the protocol buffer compiler.  DO NOT EDIT!\n"


@pytest.mark.parametrize("header", ["// satdlint: ignore-file\n", GENERATED])
def test_staged_check_reports_debt_when_skip_header_is_removed(repo, header):
    repo.commit_all(files={"A.java": f"{header}{build_java_class(DEBT, 'f();', HACK)}"})
    repo.stage_files({"A.java": build_java_class(DEBT, "f();", HACK)})
    assert check_staged(repo) == ([("A.java", 3), ("A.java", 5)], 0)
    repo.commit_all()
    repo.stage_files({"A.java": f"{header}{build_java_class(DEBT, 'f();', HACK)}"})
    result = repo.run_satdlint("check", "--staged")
    assert result.stdout + result.stderr == ""


@pytest.mark.parametrize(
    "rule",
    [(".satdlint.toml", 'exclude = ["old/"]'), (".gitattributes", "old/* linguist-generated")],
)
def test_staged_check_reports_file_moved_out_of_excluded_directory(repo, rule):
    repo.commit_all(files={"old/A.java": build_java_class(DEBT), rule[0]: rule[1]})
    repo.run_git("mv", "old/A.java", "A.java")
    assert check_staged(repo) == ([("A.java", 3)], 0)


def test_hook_prints_one_note_for_debt_in_generated_files(repo):
    repo.commit_all(files={"A.java": GENERATED + build_java_class(OTHER)})
    repo.stage_files({"A.java": GENERATED + build_java_class(OTHER, "f();")})
    assert repo.run_satdlint("hook").stderr == ""
    repo.stage_files(
        {
            "A.java": GENERATED + build_java_class(OTHER, "f();", DEBT),
            "B.java": GENERATED + build_java_class(HACK),
        }
    )
    result = repo.run_satdlint("hook", "--fail-on=debt")
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode == 0 and "skipped A.java and 1 other file as generated" in line
