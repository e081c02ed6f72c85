"""The `fault-prone` warning, in a repository where one file is large and often fixed."""

import pytest
from helpers import Repo, build_java_class


def build_statements(prefix, count):
    return [f"total += {prefix}{n}(values[{n}], limit);" for n in range(count)]


def get_warnings(report):
    return [finding for finding in report["findings"] if finding["rule"] == "fault-prone"]


@pytest.fixture
def project(repo):
    files = {f"src/F{n}.java": build_java_class(*build_statements("f", 5 + n)) for n in range(24)}
    repo.commit_all(
        files=files | {"src/test/BigTest.java": build_java_class(*build_statements("t", 3000))}
    )
    for fix in range(3):
        repo.commit_all(
            "Fix a bug",
            {"src/Core.java": build_java_class(*build_statements("c", 900 + fix), name="Core")},
        )
    return repo


def test_check_warns_on_riskiest_file_with_reasons(project):
    report = project.get_check_json()
    (warning,) = get_warnings(report)
    assert (warning["path"], warning["line"], warning["symbol"]) == ("src/Core.java", 1, "Core")
    assert warning["message"].endswith(
        "of this repository: 906 lines, 3 commits in six months, 3 of them fixes"
    )


def test_ranks_are_equal_with_and_without_cache(project):
    cold = project.get_check_json()
    assert project.get_check_json("--no-cache") == project.get_check_json() == cold


def test_rank_of_one_file_equals_its_rank_in_tree(project):
    assert project.get_check_json("src/F3.java")["files"][0] in project.get_check_json()["files"]


@pytest.mark.parametrize(("percent", "expected"), [(20, 5), (0, 0)])
def test_risk_top_sets_warning_count(project, percent, expected):
    assert len(get_warnings(project.get_check_json(f"--risk-top={percent}"))) == expected


@pytest.mark.parametrize(("gate", "expected"), [("debt", 0), ("fault-prone", 1)])
def test_warning_fires_only_fault_prone_gate(project, gate, expected):
    assert project.run_satdlint("check", f"--fail-on={gate}").returncode == expected


def test_thesis_warns_only_on_substantial_edit(project):
    def check_added_lines(*added):
        project.stage_files(
            {"src/Core.java": build_java_class(*build_statements("c", 902), *added, name="Core")}
        )
        return project.run_satdlint("check", "--staged", "--risk-score=thesis").stdout

    assert check_added_lines("total = 0;") == check_added_lines(*["// A plain remark."] * 99) == ""
    assert "the riskiest lines of this change" in check_added_lines(*build_statements("added", 80))
    (warning,) = get_warnings(project.get_check_json("--staged", "--risk-score=thesis"))
    assert 904 < warning["line"] <= 984 and warning["symbol"] == "Core.work"


def test_thesis_limits_warnings_to_three(project):
    project.stage_files(
        {f"src/F{n}.java": build_java_class(*build_statements("new", 400)) for n in range(6)}
    )
    assert len(get_warnings(project.get_check_json("--staged", "--risk-score=thesis"))) == 3


def test_check_notes_missing_history(project, tmp_path):
    shallow = Repo(tmp_path / "shallow")
    project.run_git("clone", "--depth=1", project.path.as_uri(), shallow.path)
    assert "risk rests on the text alone" in shallow.run_satdlint("check").stdout
    assert "text alone" not in project.run_satdlint("check").stdout


def test_risk_score_thesis_selects_filter(project):
    by_thesis = project.get_check_json("--risk-score=thesis")
    assert by_thesis["files"] != project.get_check_json()["files"]
    assert all("commit" not in warning["message"] for warning in get_warnings(by_thesis))


def test_explain_file_shows_risk_and_features(project):
    stdout = project.run_satdlint("explain", "src/Core.java").stdout
    assert get_warnings(project.get_check_json())[0]["message"].removeprefix("This file") in stdout
    assert all(part in stdout for part in ("naive Bayes filter", "commits", "tokens that weigh"))


def test_explain_line_shows_classification(project):
    project.write_file(
        "A.java", build_java_class("// This is an ugly hack.", "f(); // Bail out if empty.")
    )
    flagged = project.run_satdlint("explain", "A.java:3:12").stdout
    assert "flagged as design-debt" in flagged and "ugly" in flagged.split("Phrases")[1]
    assert "A.java:4:17: not flagged" in project.run_satdlint("explain", "A.java:4").stdout


def test_rank_ignores_trailing_whitespace(project):
    text = "/**\n * Adds the widgets up.\n */\n" + build_java_class(*build_statements("w", 9))
    project.write_file("A.java", text)
    project.write_file("B.java", text.replace("\n", " \t\r\n") + "\n\n")
    first, second = project.get_check_json("A.java", "B.java")["files"]
    assert first["risk"] == second["risk"]


def test_rank_of_added_file_ignores_history_of_its_name(project):
    project.run_git("mv", "src/Core.java", "src/Moved.java")
    project.commit_all()
    project.stage_files(
        {
            name: build_java_class(*build_statements("n", 20))
            for name in ("src/Core.java", "src/New.java")
        }
    )
    reused, fresh = project.get_check_json("--staged")["files"]
    assert reused["risk"] == fresh["risk"]


def test_explain_omits_commits_for_untracked_file(project):
    project.write_file("src/New.java", build_java_class("f();"))
    assert "of this repository: 5 lines\n" in project.run_satdlint("explain", "src/New.java").stdout
