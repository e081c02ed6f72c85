"""The plain Git hook, run by real commits."""

import json
import os

import pytest
from helpers import Repo, build_java_class, get_finding_locations, run_process, run_satdlint

DEBT = "// TODO handle the timeout"
ADDED_ONE = "satdlint: 1 debt added, 0 paid off\n"


def run_commit(repo, *arguments):
    """Return the hook's output, which Git sends to standard error."""
    result = run_process("git", "commit", "--quiet", "-m", "change", *arguments, cwd=repo.path)
    assert result.returncode == 0, result.stderr
    return result.stderr


@pytest.fixture
def hooked_repo(repo):
    """A repository with the hook installed, and one committed debt in A.java."""
    repo.commit_all(files={"A.java": build_java_class(DEBT)})
    repo.run_satdlint("install")
    return repo


def test_hook_reports_debt_of_initial_commit(repo):
    repo.run_satdlint("install")
    repo.stage_files({"A.java": build_java_class(DEBT)})
    assert run_commit(repo).endswith(ADDED_ONE)


def test_hook_prints_nothing_for_commit_without_new_debt(hooked_repo):
    hooked_repo.write_file("A.java", build_java_class(DEBT, "f();"))
    assert run_commit(hooked_repo, "--all") == ""


def test_hook_reports_only_debt_that_amend_adds(hooked_repo):
    hooked_repo.write_file("A.java", build_java_class(DEBT, "f();", "// FIXME wrong for zero"))
    output = run_commit(hooked_repo, "--all", "--amend")
    assert "A.java:5:12" in output and output.endswith(ADDED_ONE)


def test_hook_ignores_staged_file_outside_partial_commit_on_detached_head(hooked_repo):
    hooked_repo.run_git("checkout", "--detach")
    hooked_repo.stage_files({"B.java": build_java_class("// TODO staged, but not committed")})
    hooked_repo.write_file("A.java", build_java_class("f();"))
    assert run_commit(hooked_repo, "A.java") == "satdlint: no debt added, 1 paid off\n"


def test_hook_reports_debt_in_linked_worktree(hooked_repo, tmp_path):
    linked = Repo(tmp_path / "linked")
    hooked_repo.run_git("worktree", "add", linked.path)
    linked.stage_files({"deep/C.java": build_java_class("// TODO only in the worktree")})
    assert "deep/C.java:3:12" in run_commit(linked)


@pytest.fixture
def submodule(repo, tmp_path):
    """The submodule `lib` of `repo`, with one uncommitted debt."""
    library = Repo.create_empty(tmp_path / "library")
    library.commit_all(files={"L.java": build_java_class()})
    repo.run_git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    submodule = Repo(repo.path / "lib")
    submodule.write_file("L.java", build_java_class(DEBT))
    return submodule


def test_hook_reports_debt_of_submodule_only_in_submodule(repo, submodule):
    submodule.run_satdlint("install")
    repo.run_satdlint("install")
    assert run_commit(submodule, "--all").endswith(ADDED_ONE)
    assert run_commit(repo, "--all") == ""


def test_check_skips_submodule(repo, submodule):
    assert repo.get_check_json()["skipped"] == [{"path": "lib", "reason": "nested repository"}]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"B.java": b"\0\1\2" * 99}, "B.java: not text"),
        (
            {
                ".satdlint.toml": 'models = "m"',
                "m/debt.model": "junk",
                "B.java": build_java_class(DEBT),
            },
            "debt.model: is damaged",
        ),
    ],
)
def test_hook_reports_error_and_allows_commit_without_gate(hooked_repo, files, message):
    hooked_repo.stage_files(files)
    assert message in run_commit(hooked_repo)


def test_hook_blocks_commit_that_fails_gate(hooked_repo):
    hooked_repo.stage_files(
        {".satdlint.toml": 'fail-on = ["debt"]', "C.java": build_java_class("// FIXME wrong sum")}
    )
    result = run_process("git", "commit", "-m", "change", cwd=hooked_repo.path)
    assert result.returncode == 1 and "To pass, fix the debt" in result.stderr


def test_hook_imports_nothing_from_repository(repo):
    repo.run_satdlint("install")
    planted = "raise SystemExit('planted')"
    repo.stage_files(
        {"json.py": planted, "satdlint/__init__.py": planted, "A.java": build_java_class(DEBT)}
    )
    assert run_commit(repo).endswith(ADDED_ONE)


def test_install_writes_executable_to_hooks_path_and_can_be_repeated(repo):
    repo.run_git("config", "core.hooksPath", ".githooks")
    repo.write_file("sub/keep.txt", "")
    statuses = [run_satdlint("install", cwd=repo.path / "sub").returncode for _ in range(2)]
    assert (statuses, os.access(repo.path / ".githooks/pre-commit", os.X_OK)) == ([0, 0], True)


@pytest.mark.parametrize("extends_own_script", [True, False])
def test_install_refuses_to_overwrite_custom_hook(hooked_repo, extends_own_script):
    hook = hooked_repo.path / ".git/hooks/pre-commit"
    custom_script = (hook.read_text() if extends_own_script else "#!/bin/sh\n") + "make lint\n"
    hook.write_text(custom_script)
    result = hooked_repo.run_satdlint("install")
    assert (result.returncode, hook.read_text()) == (2, custom_script)
    assert "already exists" in result.stderr


def test_install_accepts_custom_hook_that_runs_satdlint(repo):
    hook = repo.path / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\nsatdlint hook || exit\nmake lint\n")
    hook.chmod(0o755)
    assert repo.run_satdlint("install").stdout == f"satdlint: {hook} already runs satdlint\n"


def test_hook_filters_by_file_and_matches_moves_from_other_files(repo):
    repo.commit_all(files={"A.java": build_java_class(DEBT)})
    fixme = build_java_class("// FIXME wrong sum")
    repo.stage_files(
        {
            "A.java": build_java_class(),
            "B.java": build_java_class(DEBT),
            "--output=x.java": fixme,
            "C.java": fixme,
        }
    )

    def get_reported_locations(*names):
        env = {"PRE_COMMIT": "1", "GIT_INDEX_FILE": ".git/index"}
        return get_finding_locations(
            json.loads(repo.run_satdlint("hook", "--format=json", *names, env=env).stdout)
        )

    assert get_reported_locations("B.java", "--output=x.java") == [("--output=x.java", 3)]
    assert get_reported_locations() == []


def test_install_continues_after_one_hook_fails(repo):
    repo.write_file(".git/hooks/pre-push", "#!/bin/sh\ngit lfs pre-push\n")
    result = repo.run_satdlint("install", "pre-push", "pre-commit")
    assert result.returncode == 2 and "refs=$(cat)" in result.stderr
    assert os.access(repo.path / ".git/hooks/pre-commit", os.X_OK)


def test_install_suggests_hook_for_unknown_name(repo):
    assert "pre-push" in repo.run_satdlint("install", "push").stderr


def test_manual_hook_checks_index_without_blocking_on_stdin(repo):
    repo.stage_files({"A.java": build_java_class(DEBT)})
    reader, writer = os.pipe()
    assert repo.run_satdlint("hook", stdin=reader, timeout=60).stdout.endswith(ADDED_ONE)
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize("format_name", ["json", "sarif", "gitlab", "checkstyle", "github"])
def test_hook_writes_documents_as_utf8(repo, format_name):
    repo.stage_files({"Größe.java": build_java_class("// TODO café 処理")})
    plain, windows = (
        repo.run_satdlint(
            "hook", f"--format={format_name}", env={"PYTHONIOENCODING": encoding}
        ).stdout
        for encoding in ("utf-8", "cp1252")
    )
    assert "TODO" in plain and windows == plain
