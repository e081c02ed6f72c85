"""What a review shows of dismissed and paid-off debt."""

import re

import pytest
from debt_samples import create_change_result, create_debt
from helpers import build_java_class

from satdlint.formatters import format_result

DEBT = "// FIXME loses data"
DISMISSED = f"{DEBT} satdlint: ignore"
DISABLED_TEST = "class A {\n  @Test\n  @Disabled%s\n  void a() {}\n}\n"
CHANGES = {
    "new debt": (build_java_class(), build_java_class(DISMISSED), [3]),
    "old debt": (build_java_class(DEBT), build_java_class(DISMISSED), [3]),
    "old disabled test": (DISABLED_TEST % "", DISABLED_TEST % " // satdlint: ignore", [3]),
    "file": (build_java_class(DEBT), build_java_class(DEBT) + "// satdlint: ignore-file", [3]),
    "old directive": (build_java_class(DISMISSED), build_java_class("f();", DISMISSED), []),
    "removed directive": (build_java_class(DISMISSED), build_java_class(DEBT), []),
}


def stage_change(repo, old_source, new_source):
    repo.commit_all(files={"A.java": old_source})
    repo.stage_files({"A.java": new_source})


def get_notices(repo, *arguments):
    output = repo.run_satdlint("check", "--format=github", *arguments).stdout
    return re.findall(r"(?m)^::notice file=A.java,line=(\d+).*?::(.*)", output)


@pytest.mark.parametrize("name", CHANGES)
def test_format_json_lists_new_dismissals(repo, name):
    *sources, lines = CHANGES[name]
    stage_change(repo, *sources)
    report = repo.get_check_json("--staged")
    listed = [finding["line"] for finding in report["dismissed"]]
    assert (listed, report["summary"]["dismissed"], report["paid_off"]) == (lines, len(lines), [])


def test_format_json_lists_all_dismissals_of_whole_files(repo):
    repo.commit_all(files={"A.java": build_java_class(DISMISSED)})
    assert [each["text"] for each in repo.get_check_json()["dismissed"]] == ["FIXME loses data"]


def test_format_json_omits_dismissal_of_ignored_rule(repo):
    repo.write_file("A.java", DISABLED_TEST % " // satdlint: ignore")
    assert repo.get_check_json("--ignore=test-debt")["dismissed"] == []


def test_format_json_lists_paid_off_debt_as_in_the_base(repo):
    stage_change(repo, build_java_class("f();", DEBT), build_java_class("f();"))
    paid_off = repo.get_check_json("--staged")["paid_off"]
    repo.run_git("reset", "--hard")
    assert paid_off == repo.get_check_json()["findings"] != []


def test_format_github_writes_notice_for_directive_on_old_debt(repo):
    stage_change(repo, *CHANGES["old debt"][:2])
    assert get_notices(repo, "--staged") == [
        ("3", "Newly dismissed: Defect debt, tagged FIXME: FIXME loses data")
    ]


def test_format_github_writes_notice_for_ignore_file_without_debt(repo):
    stage_change(repo, build_java_class(), build_java_class("// satdlint: ignore-file"))
    assert [(line, "ignore-file" in text) for line, text in get_notices(repo, "--staged")] == [
        ("3", True)
    ]


@pytest.mark.parametrize("arguments", [(), ("--staged",)])
def test_format_github_writes_no_notice_for_old_directives(repo, arguments):
    source = f"// satdlint: ignore-file\n{build_java_class(DISMISSED)}"
    stage_change(repo, source, source.replace("work", "run"))
    assert get_notices(repo, *arguments) == []


def test_format_github_logs_dismissals_beyond_annotation_limit():
    debts = [create_debt(line=line) for line in range(1, 16)]
    output = format_result(create_change_result(suppressed_findings=debts), "github")
    assert (output.count("::notice "), output.count("Newly dismissed")) == (10, 15)


def test_dismissal_fires_no_gate(repo):
    stage_change(repo, *CHANGES["old debt"][:2])
    assert repo.run_satdlint("check", "--staged", "--fail-on=debt").returncode == 0
