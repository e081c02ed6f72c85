"""The built wheel, installed without extras and run outside the checkout."""

import sys
import sysconfig
from pathlib import Path

import pytest
from helpers import build_java_class, run_process

# The tests share one installation, so they run in one worker.
pytestmark = pytest.mark.xdist_group("wheel")


@pytest.fixture(scope="module")
def executable(source_copy, tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")

    def run_module(*arguments):
        result = run_process(sys.executable, "-m", *arguments, cwd=directory)
        assert result.returncode == 0, result.stdout + result.stderr

    environment = directory / "environment"
    run_module("build", "--outdir", directory, source_copy)
    run_module("venv", "--without-pip", environment)
    run_module("pip", "--python", environment, "install", "--no-compile", *directory.glob("*.whl"))
    return Path(sysconfig.get_path("scripts", "venv", {"base": environment})) / "satdlint"


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("check", 0, "design-debt"),
        ("install", 0, "installed"),
        ("report --output=report.html", 0, "report.html"),
        ("explain A.java:3", 0, "the encoder"),
        ("train --corpus=hirata --output=out", 2, 'pipx install --force ".[train]"'),
    ],
)
def test_installed_command_prints_expected_message(repo, executable, command, status, message):
    repo.write_file("A.java", build_java_class("// This is an ugly hack."))
    result = run_process(executable, *command.split(), cwd=repo.path)
    assert result.returncode == status, result.stderr
    assert message in result.stdout + result.stderr
