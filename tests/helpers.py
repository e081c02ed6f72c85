"""Test helpers that run real Git and the real program."""

import json
import os
import subprocess
import sys
from pathlib import Path

from satdlint.syntax import get_language
from satdlint.syntax.base import Comment

PROJECT_ROOT = Path(__file__).resolve().parent.parent


def run_process(*command, cwd=None, env=None, **options):
    return subprocess.run(
        [str(argument) for argument in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        **options,
    )


def run_satdlint(*arguments, **options):
    result = run_process(sys.executable, "-m", "satdlint", *arguments, **options)
    # The command line converts a crash into a "please report" message.
    output = result.stdout + result.stderr
    assert "Traceback" not in result.stderr and "please report" not in output, output
    return result


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create_empty(cls, path):
        Path(path).mkdir(parents=True, exist_ok=True)
        repo = cls(path)
        repo.run_git("init", "--quiet", "--initial-branch=main")
        return repo

    def run_git(self, *arguments, env=None):
        result = run_process("git", *arguments, cwd=self.path, env=env)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def write_file(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def stage_files(self, files):
        for name, content in files.items():
            self.write_file(name, content)
        self.run_git("add", "--all")

    def commit_all(self, message="change", files=None, env=None):
        """Write `files`, commit the whole working tree, and return the commit id."""
        self.stage_files(files or {})
        self.run_git("commit", "--quiet", "--allow-empty", "--no-verify", "-m", message, env=env)
        return self.run_git("rev-parse", "HEAD")

    def run_satdlint(self, *arguments, **options):
        return run_satdlint(*arguments, cwd=self.path, **options)

    def get_check_json(self, *arguments, **options):
        """Run `satdlint check` with `arguments`, and return its parsed JSON."""
        return json.loads(self.run_satdlint("check", "--format=json", *arguments, **options).stdout)


def build_java_class(*body, name="A"):
    """Return a class with one method, whose `body` starts at line 3, column 9."""
    lines = "".join(f"        {line}\n" for line in body)
    return f"class {name} {{\n    void work() {{\n{lines}    }}\n}}\n"


def create_java_comment(text, start=0):
    return Comment(start, text, get_language("java"))


def get_finding_locations(report):
    return [(finding["path"], finding["line"]) for finding in report["findings"]]
