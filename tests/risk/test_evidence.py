"""The history behind a risk, in a repository where `Pool` is often fixed."""

import json
import re

import pytest
from helpers import Repo, build_java_class

POOL, TEST = "src/main/Pool.java", "src/test/PoolTest.java"
THESIS = "--risk-score=thesis"
BOT = {"GIT_AUTHOR_NAME": "dependabot[bot]"}


def build_statements(prefix, count):
    return [f"total += {prefix}{n}(values[{n}], limit);" for n in range(count)]


class Project(Repo):
    def create_initial_commit(self):
        self.name, self.file = "Pool", POOL
        self.bodies = {
            name: build_statements(name, 200) for name in ("open", "borrow", "release", "close")
        }
        self.edit_count = 0
        files = {
            f"src/main/F{n}.java": build_java_class(*build_statements("f", 5 + n))
            for n in range(24)
        }
        self.commit_all("Start", files | self.edit_methods(), self.get_date_environment())

    def get_date_environment(self):
        return {"GIT_COMMITTER_DATE": f"{1_700_000_000 + self.edit_count * 86_400} +0000"}

    def edit_methods(self, test=False, **added):
        """Append `added[name]` lines to each named method, and return the files by path."""
        self.edit_count += 1
        for method, count in added.items():
            self.bodies[method] += build_statements(f"{method}{self.edit_count}_", count)
        methods = (
            f"    void {name}() {{\n" + "".join(f"        {line}\n" for line in body) + "    }\n"
            for name, body in self.bodies.items()
        )
        files = {self.file: f"class {self.name} {{\n{''.join(methods)}}}\n"}
        return files | (
            {TEST: build_java_class(f"check({self.edit_count});", name="PoolTest")} if test else {}
        )

    def commit_edit(self, subject, env=None, **edit):
        files = self.edit_methods(**edit)
        return self.commit_all(subject, files, self.get_date_environment() | (env or {}))


@pytest.fixture
def project(repo):
    project = Project(repo.path)
    project.create_initial_commit()
    return project


def get_fix_subjects(warning):
    return [fix["subject"] for fix in warning["fixes"]]


def test_tree_warning_lists_latest_fixes(project):
    for n in range(4):
        project.commit_edit(f"Fix opening {n}", open=1)
    project.commit_edit("Fix a typo", close=1)
    project.commit_edit("Fix the version", BOT, close=1)
    [warning] = project.get_check_json()["findings"]
    assert get_fix_subjects(warning) == ["Fix opening 3", "Fix opening 2", "Fix opening 1"]


def test_thesis_warns_on_small_edit_only_in_large_change(project):
    def is_pool_warned(in_pool, elsewhere, path="src/main/F0.java"):
        project.run_git("reset", "--hard")
        project.bodies["open"] = build_statements("open", 200)
        project.stage_files(
            project.edit_methods(open=in_pool)
            | {path: build_java_class(*build_statements("g", elsewhere))}
        )
        stdout = project.run_satdlint("check", "--staged", THESIS).stdout
        assert bool(stdout) == bool(project.get_check_json("--staged", THESIS)["findings"])
        return POOL in stdout

    assert is_pool_warned(30, 0) and not is_pool_warned(29, 0)
    assert is_pool_warned(5, 75) and not is_pool_warned(5, 74) and not is_pool_warned(4, 100)
    assert not is_pool_warned(5, 100, TEST)


def test_thesis_warns_only_on_riskiest_small_edit_of_large_change(project):
    files = {
        f"src/main/F{n}.java": build_java_class(*build_statements("f", 15 + n))
        for n in range(17, 24)
    }
    project.stage_files(
        files
        | project.edit_methods(open=10)
        | {"src/main/F0.java": build_java_class(*build_statements("g", 9), *["// Plain."] * 30)}
    )
    assert [f["path"] for f in project.get_check_json("--staged", THESIS)["findings"]] == [POOL]


def test_explain_lists_fixes_methods_and_cochanged_test(project):
    for n in range(3):
        project.commit_edit(f"Fix borrowing {n}", borrow=1, test=True)
    project.commit_edit("Fix closing", close=1)
    project.commit_edit("Fix opening", open=1)
    del project.bodies["open"]
    project.commit_edit("Drop opening")
    stdout = project.run_satdlint("explain", POOL).stdout
    assert re.search(
        r"Its latest fixes:\n  \w{8} 2023-11-20 Fix opening\n.*closing\n.*borrowing 2\n\n", stdout
    )
    assert re.findall(r"  (\w+): (\d) fix", stdout) == [("borrow", "3"), ("close", "1")]
    assert "PoolTest" not in stdout
    project.commit_edit("Test it", close=1, test=True)
    assert (
        "PoolTest changed in 4 of this file's last 8"
        in project.run_satdlint("explain", POOL).stdout
    )


def test_fix_subject_is_escaped_and_linked(project, tmp_path):
    commit = project.commit_edit("Fix \x1b[2J ##[error] `@all` <b> [x](y) | é", borrow=1)
    project.bodies["borrow"].pop()
    project.commit_edit("Simplify it")
    summary = tmp_path / "summary.md"
    env = {
        "SATDLINT_BASE": "HEAD~1",
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_SERVER_URL": "https://git.example.invalid",
        "GITHUB_REPOSITORY": "acme/pool",
    }
    for result in (
        project.run_satdlint("action", env=env),
        project.run_satdlint("check", "--since=HEAD~1"),
        project.run_satdlint("explain", POOL),
    ):
        assert "é" in result.stdout and not re.search(r"\x1b|##\[", result.stdout)
    link = f"[`{commit[:8]}`](https://git.example.invalid/acme/pool/commit/{commit})"
    assert f"by {link}: `` Fix \\x1b[2J ## [error] `@all` <b> [x](y) | é ``" in summary.read_text(
        "utf-8"
    )


@pytest.mark.parametrize("name", ["module-info.java", "package-info.java"])
def test_check_never_warns_on_file_without_logic(project, name):
    project.run_git("mv", POOL, name)
    project.file = name
    project.commit_edit("Fix it", open=1)
    project.stage_files(project.edit_methods(open=99))
    for arguments in (["--staged"], [], ["--risk-score=thesis"]):
        assert name not in json.dumps(project.get_check_json(*arguments)["findings"])
    assert "holds no logic" in project.run_satdlint("explain", name).stdout
