"""The published hooks, installed from a Git URL by the real pre-commit."""

import sys

import pytest
from helpers import Repo, build_java_class, run_process

# The tests share one hook environment, so they run in one worker.
pytestmark = pytest.mark.xdist_group("pre-commit")

DEBT = "// TODO handle the timeout"
PRE_COMMIT = (sys.executable, "-m", "pre_commit")
GIT_COMMIT = ("git", "commit", "--quiet", "-m", "change")


@pytest.fixture(scope="module")
def pre_commit_home(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def hook_config(source_copy):
    revision = Repo.create_empty(source_copy).commit_all()
    return f"repos:\n- repo: {source_copy.as_uri()}\n  rev: {revision}\n  hooks:\n  - id: satdlint"


@pytest.fixture
def project(repo, hook_config, pre_commit_home, tmp_path, monkeypatch):
    """A repository with both hooks installed, an empty remote, and one committed debt."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(pre_commit_home))
    repo.commit_all(
        files={".pre-commit-config.yaml": hook_config, "A.java": build_java_class(DEBT)}
    )
    repo.run_git("init", "--bare", tmp_path / "remote.git")
    repo.run_git("remote", "add", "origin", tmp_path / "remote.git")
    get_output(repo, *PRE_COMMIT, "install", "-t", "pre-commit", "-t", "pre-push")
    return repo


def get_output(repo, *command, status=0):
    result = run_process(*command, cwd=repo.path)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def test_hook_prints_only_staged_debt_and_passes(project):
    comments = ("// FIXME wrong sum", "f();", "// Ugly workaround until the pool is safe.")
    project.stage_files({"-a b.java": build_java_class(*comments)})
    project.write_file("-a b.java", build_java_class("// FIXME not staged"))
    output = get_output(project, *GIT_COMMIT)
    expected = ["Passed", "-a b.java:3:12 in A.work", "^^^^", "2 debts added, 0 paid off"]
    assert [text for text in [*expected, "not staged"] if text in output] == expected


def test_hook_prints_nothing_for_renamed_file(project):
    project.run_git("mv", "A.java", "B.java")
    assert "satdlint:" not in get_output(project, *GIT_COMMIT).replace("hook id: satdlint", "")


def test_hook_counts_debt_of_deleted_file_as_paid_off(project):
    project.run_git("rm", "A.java")
    assert "no debt added, 1 paid off" in get_output(project, *GIT_COMMIT)


def test_run_all_files_reports_committed_debt(project):
    assert "1 debt in " in get_output(project, *PRE_COMMIT, "run", "--all-files")


def test_push_hook_reports_debt_of_each_pushed_branch(project):
    assert "A.java:3:12" in get_output(project, "git", "push", "origin", "main")
    project.run_git("checkout", "-b", "topic")
    project.commit_all(files={"B.java": build_java_class("// FIXME wrong sum")})
    project.run_git("checkout", "main")
    output = get_output(project, "git", "push", "origin", "topic")
    assert "B.java:3:12" in output and "1 debt added" in output


@pytest.mark.parametrize(
    ("comment", "status", "message"),
    [("// FIXME wrong sum", 1, "add a ticket"), ("// FIXME wrong sum (AB-1)", 0, "1 debt added")],
)
def test_strict_hook_blocks_only_debt_without_ticket(
    project, hook_config, comment, status, message
):
    project.stage_files(
        {".pre-commit-config.yaml": f"{hook_config}-strict", "B.java": build_java_class(comment)}
    )
    assert message in get_output(project, *GIT_COMMIT, status=status)
