"""Tests how git is invoked, through a wrapper script on PATH."""

import os
import shutil

import pytest
from helpers import build_java_class

from satdlint.git.repository import Repository

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the wrapper is a shell script")


@pytest.fixture
def wrap_git(tmp_path):
    def install_wrapper(script):
        program = tmp_path / "git"
        program.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n')
        program.chmod(0o755)
        return {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}

    return install_wrapper


@pytest.mark.parametrize("refused", ["cat-file", "--show-toplevel", "diff-index"])
def test_check_reports_version_of_unsupported_git(repo, wrap_git, refused):
    repo.commit_all(files={"A.java": build_java_class("// TODO an old one")})
    env = wrap_git(
        f'case "$*" in *--version) echo git version 2.24.1; exit;; *{refused}*) exit 129;; esac'
    )
    result = repo.run_satdlint("check", "--staged", env=env)
    assert result.returncode == 2 and "2.24.1 is too old; install Git 2.25" in result.stderr


@pytest.mark.parametrize("command", [("check", "--staged"), ("report", "--output=report.html")])
def test_every_git_call_disables_fsmonitor(repo, wrap_git, tmp_path, command):
    repo.commit_all(files={"A.java": build_java_class("// TODO an old one")})
    log = tmp_path / "calls"
    env = wrap_git(f'echo "$NoDefaultCurrentDirectoryInExePath $*" >>{log}')
    assert repo.run_satdlint(*command, env=env).returncode == 0
    calls = [call for call in log.read_text().splitlines() if not call.endswith("version")]
    assert calls and all(call.startswith("1 ") and "core.fsmonitor= " in call for call in calls)


def test_check_rejects_option_as_revision(repo):
    repo.commit_all()
    result = repo.run_satdlint("check", "--since=--all")
    assert result.returncode == 2 and "names no commit" in result.stderr


@pytest.mark.parametrize("collect", [list, iter])
def test_read_blobs_keeps_order_past_missing_and_oversized_blobs(repo, collect):
    files = {f"F{n}.java": str(n) * size for n, size in enumerate([3, 200_000, 0, 10, 11] * 3)}
    repo.commit_all(files=files)
    paths = [path for name in files for path in (name, "missing")]
    blobs = Repository(str(repo.path), "").read_blobs(collect([f"HEAD:{p}" for p in paths]), 10)
    assert list(blobs) == [files[p][:10].encode() if p in files else None for p in paths]
