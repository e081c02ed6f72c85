"""Times a commit of 5,000 files, each with a finding, through pre-commit and without it.

Usage: python benchmarks/hook_batches.py
The first argument, if any, is the directory of another `satdlint` program to time.
"""

import json
import os
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from git_helpers import init_repository, run_git
from timing import Command, compare_commands

FILE_COUNT = 5000
MANIFEST = Path(__file__).resolve().parent.parent / ".pre-commit-hooks.yaml"


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def commit_files(directory, files):
    write_files(directory, files)
    return init_repository(directory)


def main(temporary_directory, bin_directory):
    system = {"language": "system", "language_version": "default"}
    hooks = [hook | system for hook in yaml.safe_load(MANIFEST.read_text())]
    hooks.append(hooks[0] | {"id": "idle", "entry": "true"})
    revision = commit_files(temporary_directory / "hooks", {MANIFEST.name: json.dumps(hooks)})
    entry = {"repo": "../hooks", "rev": revision, "hooks": [{"id": hook["id"]} for hook in hooks]}
    project = temporary_directory / "project"
    commit_files(project, {".pre-commit-config.yaml": json.dumps({"repos": [entry]})})
    directory = "service/src/main/java/com/example/shop"
    write_files(
        project,
        {
            f"{directory}/part{n // 50}/Handler{n}.java": (
                f"class Handler{n} {{\n    // TODO handle the timeout of queue {n}\n}}\n"
            )
            for n in range(FILE_COUNT)
        },
    )
    run_git(project, "add", "--all")
    env = {
        "PATH": f"{bin_directory}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(temporary_directory / "store"),
        "GIT_INDEX_FILE": ".git/index",
    }
    framework = (sys.executable, "-m", "pre_commit", "run")
    commands = {
        "satdlint alone": Command(("satdlint", "hook"), env),
        "pre-commit, a hook that does nothing": Command((*framework, "idle"), env),
        "pre-commit, satdlint": Command((*framework, "satdlint"), env),
        "pre-commit, satdlint-strict": Command(
            (*framework, "satdlint-strict"), env, expected_statuses=[1]
        ),
    }
    usages = compare_commands(commands, project, rounds=3)
    print("| 5,000 staged findings | Seconds | Over satdlint alone |\n|---|--:|--:|")
    for name, usage in usages.items():
        ratio = usage.seconds / usages["satdlint alone"].seconds
        print(f"| {name} | {usage.seconds:.2f} | {ratio:.2f} |")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name), sys.argv[1] if sys.argv[1:] else sysconfig.get_path("scripts"))
