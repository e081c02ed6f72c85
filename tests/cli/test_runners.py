"""Commits and pushes through each real hook runner, to a local bare repository."""

import json
import os
import re
import shutil
import sys
import sysconfig
from importlib.util import find_spec

import pytest
import yaml
from helpers import PROJECT_ROOT, Repo, build_java_class, run_process

FRAMEWORKS = ("pre_commit", "prek")
RUNNERS = ("git", "husky", "lefthook", *FRAMEWORKS)
SYSTEM_LANGUAGE = {"language": "system", "language_version": "default"}
GATE = {".satdlint.toml": 'fail-on = ["debt"]\nformat = "concise"'}


def read_docs_example(language, index):
    text = (PROJECT_ROOT / "docs" / "hooks.md").read_text("utf-8")
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)[index]


class Clone(Repo):
    def run_command(self, *command):
        result = run_process(*command, cwd=self.path)
        result.output = result.stdout + result.stderr
        assert "please report" not in result.output and "Traceback" not in result.output
        result.files = sorted(re.findall(r"(\w+)\.java:\d+:\d+", result.output))
        return result

    def try_push(self, *arguments):
        """Return whether the push succeeded, and the files that satdlint reported."""
        result = self.run_command("git", "push", *arguments)
        return result.returncode == 0, result.files

    def push_without_hooks(self, *arguments):
        self.run_git("push", "--no-verify", "origin", *arguments)

    def add_debt(self, name):
        texts = {"Old": "drop the legacy reader", "Theirs": "the sum overflows", "Own": "cache it"}
        self.commit_all(
            files={f"{name}.java": build_java_class(f"// TODO {texts.get(name, name)}", name=name)}
        )

    def install_runner(self, runner, **hook):
        if runner == "git":
            assert self.run_satdlint("install", "pre-commit", "pre-push").returncode == 0
        elif runner == "husky":
            if not shutil.which("husky"):
                pytest.skip("needs husky on PATH")
            self.run_command("husky")
            assert self.run_command("sh", "-ec", read_docs_example("sh", 3)).returncode == 0
        elif not find_spec(runner):
            pytest.skip(f"needs {runner}, from the `test` extra")
        elif runner == "lefthook":
            self.write_file("lefthook.yml", read_docs_example("yaml", 1))
            assert self.run_command("sh", "-ec", read_docs_example("sh", 4)).returncode == 0
            assert self.run_command(sys.executable, "-m", runner, "install").returncode == 0
        else:
            self._install_framework(runner, hook)
        self.commit_all()

    def _install_framework(self, runner, hook):
        """Use the published hook as `language: system`; tests/installed covers installing it."""
        published = yaml.safe_load((PROJECT_ROOT / ".pre-commit-hooks.yaml").read_text())
        source = Repo.create_empty(self.path.parent / "hooks")
        hooks = json.dumps([entry | SYSTEM_LANGUAGE for entry in published])
        revision = source.commit_all(files={".pre-commit-hooks.yaml": hooks})
        entry = {"repo": "../hooks", "rev": revision, "hooks": [{"id": "satdlint", **hook}]}
        self.write_file(".pre-commit-config.yaml", json.dumps({"repos": [entry]}))
        stages = ("-t", "pre-commit", "-t", "pre-push")
        assert self.run_command(sys.executable, "-m", runner, "install", *stages).returncode == 0


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A repository with a gate and an empty remote."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PREK_HOME", str(tmp_path / "prek"))
    repo = Clone.create_empty(tmp_path / "clone")
    repo.run_git("init", "--bare", "--initial-branch=main", tmp_path / "remote.git")
    repo.run_git("remote", "add", "origin", tmp_path / "remote.git")
    repo.write_file("Old.java", build_java_class("// TODO drop the legacy reader"))
    repo.commit_all(files=GATE)
    return repo


@pytest.mark.parametrize("runner", RUNNERS)
def test_hook_blocks_commit_with_debt(clone, runner):
    clone.install_runner(runner)
    clone.stage_files({"Own.java": build_java_class("// TODO cache it")})
    commit = clone.run_command("git", "commit", "-m", "change")
    assert (commit.returncode, commit.files) == (1, ["Own"])


@pytest.mark.parametrize("runner", RUNNERS)
def test_push_hook_reports_only_debt_that_each_kind_of_push_adds(clone, runner):
    clone.install_runner(runner)
    outcomes = {"to empty remote": clone.try_push("origin", "main")}
    clone.push_without_hooks("main")

    clone.run_git("checkout", "-b", "topic")
    clone.add_debt("Own")
    clone.run_git("checkout", "main")
    outcomes["new branch"] = clone.try_push("origin", "topic")
    clone.push_without_hooks("topic")

    clone.add_debt("Theirs")
    clone.push_without_hooks("main")
    clone.run_git("checkout", "topic")
    clone.run_git("merge", "--no-edit", "--no-verify", "main")
    clone.add_debt("Later")
    outcomes["after merge"] = clone.try_push("origin", "topic")
    clone.run_git("rebase", "main")
    outcomes["after rebase"] = clone.try_push("--force", "origin", "topic")
    clone.run_git("reset", "--hard", "HEAD~")
    outcomes["after reset"] = clone.try_push("--force", "origin", "topic")

    outcomes["to default branch"] = clone.try_push("origin", "topic:main")
    clone.add_debt("Unpushed")
    outcomes["up to date"] = clone.try_push("origin", "main")
    outcomes["deletion"] = clone.try_push("origin", ":topic")
    assert outcomes == {
        "to empty remote": (False, ["Old"]),
        "new branch": (False, ["Own"]),
        "after merge": (False, ["Later"]),
        "after rebase": (False, ["Later"]),
        "after reset": (True, []),
        # A push to the default branch reports all added debt, even if the remote has it.
        "to default branch": (False, ["Own"]),
        "up to date": (True, []),
        "deletion": (True, []),
    }


def test_push_hook_merges_refs_into_one_report(clone):
    clone.install_runner("git")
    clone.push_without_hooks("main")
    for name in ("Own", "Later"):
        clone.run_git("checkout", "-b", name, "main")
        clone.add_debt(name)
        clone.run_git("tag", "-m", name, f"v-{name}")
    clone.run_git("tag", "blob", "HEAD:Old.java")
    result = clone.run_command("git", "push", "--tags", "origin", "Own", "Later")
    assert result.files == ["Later", "Own"] and result.output.count("2 debts added") == 1


def test_push_hook_ignores_debt_of_other_remote_branches(clone, tmp_path):
    clone.install_runner("git")
    clone.push_without_hooks("main", "main:topic")
    clone.run_git("checkout", "-b", "develop")
    clone.add_debt("Theirs")
    clone.push_without_hooks("develop")
    clone.add_debt("Own")
    assert clone.try_push("origin", "HEAD:topic") == (False, ["Own"])
    clone.run_git("init", "--bare", tmp_path / "fork.git")
    assert clone.try_push(tmp_path / "fork.git", "HEAD:feature") == (False, ["Own"])


def test_push_hook_ignores_unreadable_file_merged_from_main(clone):
    clone.install_runner("git")
    clone.push_without_hooks("main", "main:topic")
    clone.run_git("branch", "topic")
    clone.commit_all(files={"Theirs.java": b"\0\1\2" * 99})
    clone.push_without_hooks("main")
    clone.run_git("checkout", "topic")
    clone.commit_all(files={"Own.java": build_java_class()})
    clone.push_without_hooks("topic")
    clone.run_git("merge", "--no-edit", "--no-verify", "main")
    assert clone.try_push("origin", "topic") == (True, [])


def test_push_hook_uses_remote_default_branch(clone):
    clone.install_runner("git")
    clone.push_without_hooks("main:stable")
    clone.run_git("remote", "set-head", "origin", "stable")
    clone.add_debt("Own")
    clone.push_without_hooks("main")
    assert clone.try_push("origin", "main:stable") == (False, ["Own"])


def test_push_hook_counts_removed_debt(clone):
    clone.install_runner("git")
    clone.push_without_hooks("main")
    clone.add_debt("Own")
    clone.push_without_hooks("HEAD:topic")
    clone.commit_all(files={"Own.java": build_java_class()})
    assert "1 paid off" in clone.run_command("git", "push", "origin", "HEAD:topic").output


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("satdlint hook", "Own.java:3"),
        ('satdlint hook "$@"', "Own.java:3"),
        ('satdlint hook "$1"', "Own.java:3"),
        ('cat >/dev/null; satdlint hook "$@"', "cannot tell which commits are pushed"),
        (
            read_docs_example("sh", 1).replace("git lfs pre-push", "grep -q refs/heads/ --"),
            "Own.java:3",
        ),
    ],
    ids=["bare", "arguments", "remote-only", "input-lost", "input-shared"],
)
def test_custom_push_script_never_passes_unchecked(clone, script, expected):
    clone.push_without_hooks("main")
    clone.add_debt("Own")
    clone.stage_files({"Staged.java": build_java_class("// TODO not pushed")})
    script = script.replace('-- "$@"', "")
    clone.write_file(".git/hooks/pre-push", f"#!/bin/sh\n{script}\n")
    (clone.path / ".git/hooks/pre-push").chmod(0o755)
    result = clone.run_command("git", "push", "origin", "main")
    assert result.returncode and expected in result.output and "Staged" not in result.output


def test_push_hook_fails_if_lefthook_withholds_stdin(clone):
    clone.install_runner("lefthook")
    clone.push_without_hooks("main")
    other_job = "    - run: 'true'\n      use_stdin: true"
    clone.write_file(
        "lefthook.yml", re.sub(r" *use_stdin.*", other_job, read_docs_example("yaml", 1))
    )
    clone.add_debt("Own")
    result = clone.run_command("git", "push", "origin", "main")
    assert result.returncode and "use_stdin: true" in result.output


@pytest.mark.parametrize(
    ("runner", "remedy"),
    [
        ("husky", f".husky{os.sep}pre-commit"),
        ("lefthook", "lefthook.yml"),
        ("pre_commit", ".pre-commit-config.yaml"),
        ("prek", ".pre-commit-config.yaml"),
    ],
)
def test_install_names_runner_config_unless_it_runs_satdlint(clone, runner, remedy):
    clone.install_runner(runner)
    result = clone.run_satdlint("install", "pre-commit", "pre-push")
    assert (result.returncode, result.stdout.count("already runs satdlint")) == (0, 2)
    config = clone.path / remedy
    config.write_text("".join(f"# {line}\n" for line in config.read_text().splitlines()))
    result = clone.run_satdlint("install")
    assert result.returncode == 2 and remedy in result.stderr


def test_install_reports_missing_stage(clone):
    clone.install_runner("pre_commit", stages=["pre-push"])
    assert "add pre-commit to the `stages`" in clone.run_satdlint("install").stderr


@pytest.mark.parametrize(
    ("hook_id", "expected"),
    [("satdlint", "pyproject.toml already runs"), ("other", "add satdlint to pyproject.toml")],
)
def test_install_reads_prek_table_of_pyproject(clone, hook_id, expected):
    clone.install_runner("prek")
    clone.run_git("rm", ".pre-commit-config.yaml")
    table = f'[[tool.prek.repos]]\nrepo = "../hooks"\nhooks = [{{ id = "{hook_id}" }}]\n'
    clone.write_file("pyproject.toml", table)
    result = clone.run_satdlint("install")
    assert expected in result.stdout + result.stderr


def test_install_adds_script_only_if_git_runs_no_configured_satdlint(clone):
    clone.run_git("config", "hook.debt.event", "pre-commit")
    clone.run_git("config", "hook.debt.command", "satdlint hook")
    clone.run_satdlint("install")
    clone.stage_files({"Own.java": build_java_class("// TODO cache it")})
    assert clone.run_command("git", "commit", "-m", "change").files == ["Own"]


def test_install_rejects_lefthook_run_job_for_pushes(clone):
    clone.install_runner("lefthook")
    clone.write_file(
        "lefthook.yml", "pre-push:\n  jobs:\n    - run: satdlint hook --push {1} {2}\n"
    )
    assert "script: satdlint.sh" in clone.run_satdlint("install", "pre-push").stderr


def create_two_branches(clone):
    """Only the second, `b`, adds debt. `main` stays checked out."""
    clone.push_without_hooks("main")
    for branch, body in ("a", "f();"), ("b", "// TODO cache it"):
        clone.run_git("checkout", "-b", branch, "main")
        clone.commit_all(files={"Own.java": build_java_class(body)})
    clone.run_git("checkout", "main")


@pytest.mark.parametrize("runner", FRAMEWORKS)
def test_framework_push_names_the_checked_ref(clone, runner):
    clone.install_runner(runner)
    create_two_branches(clone)
    assert (
        "checked only refs/heads/a;" in clone.run_command("git", "push", "origin", "a", "b").output
    )


@pytest.mark.parametrize("is_recipe_first", [False, True])
@pytest.mark.parametrize("runner", FRAMEWORKS)
def test_documented_push_gate_checks_every_ref(clone, runner, is_recipe_first):
    clone.run_git("rm", ".satdlint.toml")
    steps = [
        lambda: clone.install_runner(runner),
        lambda: clone.run_command("sh", "-ec", read_docs_example("sh", 2)),
    ]
    for step in reversed(steps) if is_recipe_first else steps:
        step()
    clone.commit_all()
    create_two_branches(clone)
    assert clone.try_push("origin", "a", "b") == (False, ["Own"])


def test_documented_lefthook_gate_checks_branch_that_is_not_checked_out(clone):
    clone.install_runner("lefthook")
    create_two_branches(clone)
    clone.run_git("branch", "--set-upstream-to=origin/main")
    assert clone.try_push("origin", "a", "b") == (False, ["Own"])


@pytest.mark.parametrize("runner", FRAMEWORKS)
def test_manual_run_checks_staged_change_unless_given_other_files(clone, runner):
    def get_reported(*arguments):
        return clone.run_command(sys.executable, "-m", runner, "run", *arguments).files

    clone.write_file("Other.java", build_java_class())
    clone.install_runner(runner)
    reported = {"unchanged, --files": get_reported("--files", "Old.java")}
    clone.stage_files({"Old.java": build_java_class("// TODO drop the legacy reader", "f();")})
    reported["staged code"] = get_reported()
    reported["staged code, --all-files"] = get_reported("--all-files")
    clone.write_file("Old.java", build_java_class("// FIXME not staged"))
    reported["unstaged debt"] = get_reported()
    reported["unstaged debt, --files"] = get_reported("--files", "Old.java")
    clone.stage_files({})
    reported["staged debt"] = get_reported()
    assert reported == {
        "unchanged, --files": ["Old"],
        "staged code": [],
        "staged code, --all-files": ["Old"],
        "unstaged debt": [],
        "unstaged debt, --files": ["Old"],
        "staged debt": ["Old"],
    }


def stage_batched_files(clone, runner):
    """Stage and return more paths than fit on one command line, and remove one debt."""
    depth = 3 if runner == "pre_commit" else 12
    directory = "/".join(letter * 240 for letter in "abcdefghijkl"[:depth])
    names = [f"{directory}/F{index:03}.java" for index in range(400)]
    clone.run_git("rm", "Old.java")
    clone.stage_files(
        {name: build_java_class(f"// TODO part {index}") for index, name in enumerate(names)}
    )
    return names


def sum_counts(noun, text):
    return sum(map(int, re.findall(rf"(\d+) {noun}", text)))


@pytest.fixture(params=[("pre_commit", True), ("pre_commit", False), ("prek", True)], ids=str)
def batched_change(clone, request, tmp_path):
    """The runner, its `--output` file, and the staged paths, which it splits into batches."""
    runner, is_serial = request.param
    output = tmp_path / "report.json"
    arguments = ["--format=json", "--ignore=fault-prone", f"--output={output}"]
    clone.write_file("Unchanged.java", build_java_class())
    clone.install_runner(runner, args=arguments, require_serial=is_serial)
    return runner, output, stage_batched_files(clone, runner)


def read_finding_paths(output):
    return [finding["path"] for finding in json.loads(output.read_text())["findings"]]


def test_hook_batches_count_each_debt_once(clone, batched_change):
    _, output, names = batched_change
    result = clone.run_command("git", "commit", "-m", "change")
    counts = [sum_counts(noun, result.output) for noun in ("debts? added", "paid off")]
    assert (result.returncode, counts) == (1, [400, 1])
    paid_off_count = json.loads(output.read_text())["summary"]["paid_off"]
    assert (read_finding_paths(output), paid_off_count) == (names, 1)


def test_manual_run_batches_share_output_that_next_run_replaces(clone, batched_change):
    runner, output, names = batched_change
    clone.commit_all()
    for selection, expected in (["--all-files"], names), (["--files", names[0]], names[:1]):
        clone.run_command(sys.executable, "-m", runner, "run", *selection)
        assert read_finding_paths(output) == expected


def test_hook_batches_respect_exclude_filter(clone):
    clone.install_runner("pre_commit", exclude=r"(0|39\d)\.java$")
    stage_batched_files(clone, "pre_commit")
    result = clone.run_command("git", "commit", "-m", "change")
    assert len(result.files) == 351 and sum_counts("paid off", result.output) == 1


@pytest.mark.parametrize(
    ("config", "hook"),
    [
        (".pre-commit-config.yaml", {}),
        (".pre-commit-config.yaml", {"types": ["java"]}),
        ("other.yaml", {"exclude": "Link"}),
    ],
    ids=["default", "types", "config"],
)
def test_full_command_line_and_symlink_fail_the_gate(clone, config, hook):
    clone.install_runner("pre_commit", **hook)
    (clone.path / ".pre-commit-config.yaml").rename(clone.path / config)
    clone.run_command(sys.executable, "-m", "pre_commit", "install", f"--config={config}")
    (clone.path / "Link.java").symlink_to("Old.java")
    files = {f"{'d' * 185}/F{index:03}.java": build_java_class() for index in range(667)}
    clone.stage_files(files | {min(files): build_java_class("// TODO cache it")})
    result = clone.run_command("git", "commit", "-m", "change")
    assert (result.returncode, result.files) == (1, ["F000"])
