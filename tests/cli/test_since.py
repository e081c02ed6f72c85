import json
import re

import pytest
from helpers import Repo, build_java_class, get_finding_locations

DEBT = "// TODO handle the timeout"


def create_diverged_branches(repo):
    """`topic` adds one debt, and `main` has moved on with another."""
    repo.commit_all(files={"A.java": build_java_class("// TODO an old one")})
    repo.run_git("checkout", "-b", "topic")
    repo.commit_all(files={"B.java": build_java_class(DEBT)})
    repo.run_git("checkout", "main")
    repo.commit_all(files={"A.java": build_java_class("// FIXME something else entirely")})
    repo.run_git("checkout", "topic")


def test_since_compares_with_merge_base(repo):
    create_diverged_branches(repo)
    report = repo.get_check_json("--since", "main")
    assert (get_finding_locations(report), report["summary"]["paid_off"]) == ([("B.java", 3)], 0)


def test_since_equals_staged_check_of_same_commit(repo):
    repo.commit_all(files={f"F{n}.java": build_java_class(*["f();"] * n) for n in range(8)})
    repo.stage_files(
        {
            "F3.java": build_java_class(DEBT, "g();"),
            "B.java": build_java_class("// This is an ugly hack."),
        }
    )
    staged = repo.get_check_json("--staged")
    repo.commit_all()
    assert len(staged["findings"]) == 2
    assert repo.get_check_json("--since", "HEAD~1") == staged


def test_hook_reads_range_from_commits(repo):
    create_diverged_branches(repo)
    repo.run_git("checkout", "main")
    env = {"PRE_COMMIT": "1", "PRE_COMMIT_FROM_REF": "main", "PRE_COMMIT_TO_REF": "topic"}
    report = json.loads(repo.run_satdlint("hook", "--format=json", env=env).stdout)
    assert get_finding_locations(report) == [("B.java", 3)]


@pytest.fixture
def shallow_clone(repo, tmp_path):
    create_diverged_branches(repo)
    clone = Repo(tmp_path / "clone")
    repo.run_git("clone", "--depth=1", "--branch=topic", repo.path.as_uri(), clone.path)
    return clone


def test_hook_fails_if_shallow_clone_lacks_base(shallow_clone):
    env = {"PRE_COMMIT": "1", "PRE_COMMIT_FROM_REF": "origin/main", "PRE_COMMIT_TO_REF": "HEAD"}
    assert shallow_clone.run_satdlint("hook", "B.java", env=env).returncode == 2


def test_since_suggests_working_fetch_in_shallow_clone(shallow_clone):
    result = shallow_clone.run_satdlint("check", "--since", "origin/main")
    assert (result.returncode, result.stdout) == (2, "")
    shallow_clone.run_git(*re.search("`git (.*?)`", result.stderr)[1].split())
    report = shallow_clone.get_check_json("--since", "origin/main")
    assert get_finding_locations(report) == [("B.java", 3)]


def test_since_rejects_unknown_or_option_like_ref(repo):
    create_diverged_branches(repo)
    for reference in ("mian", "--output=x", ""):
        result = repo.run_satdlint("check", f"--since={reference}")
        assert result.returncode == 2 and "names no commit" in result.stderr
