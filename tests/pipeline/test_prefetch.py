"""A commit hook uses the output of the Git commands that it starts early."""

from collections import Counter

from helpers import build_java_class

HOOK_ENV = {"GIT_INDEX_FILE": ".git/index"}


def test_hook_runs_each_prefetched_git_command_once(repo, tmp_path):
    repo.commit_all(files={"A.java": build_java_class(), "pom.xml": "<project/>"})
    repo.stage_files({"A.java": build_java_class("f();"), "B.kt": "class B\n", "README": "a"})
    trace = tmp_path / "trace"
    repo.run_satdlint("hook", "--ignore=fault-prone", env=HOOK_ENV | {"GIT_TRACE": str(trace)})
    commands = [line.partition("built-in: git ")[2] for line in trace.read_text().splitlines()]
    # A process that the check does not use may be stopped before it writes its trace.
    names = (command.split()[0] for command in commands if command)
    counts = Counter(name for name in names if name != "diff-tree")
    assert counts == {"rev-parse": 1, "diff-index": 1, "check-attr": 1, "cat-file": 1}


def test_hook_reports_failed_prefetched_command_once(repo):
    repo.commit_all(files={"A.java": build_java_class()})
    repo.write_file(".git/index", "corrupt" * 20)
    assert repo.run_satdlint("hook", env=HOOK_ENV).stderr.count("git diff-index failed") == 1


def test_hook_without_findings_imports_no_slow_module(repo):
    path = "src/main/java/A.java"
    repo.commit_all(files={path: build_java_class("f();", "g();")})
    repo.commit_all("Fix a crash in close", files={path: build_java_class("f(pool);", "g();")})
    repo.stage_files({path: build_java_class("f(pool);", "// Holds the extra state", "g(2);")})
    result = repo.run_satdlint("hook", path, env=HOOK_ENV | {"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.rpartition(" ")[2] for line in result.stderr.splitlines()}
    stages = {"satdlint.detection.detector", "satdlint.pipeline.fix_prefilter"}
    assert modules & {*stages, "argparse", "numpy", "rich", "sqlite3", "typing"} == stages
