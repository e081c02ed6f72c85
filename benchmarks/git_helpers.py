"""Git commands for the temporary repositories that benchmarks create."""

import subprocess

_CONFIG = ("user.name=benchmark", "user.email=benchmark@example.invalid", "gc.auto=0")


def run_git(directory, *arguments):
    """Run Git in `directory`, and return its standard output."""
    options = [part for setting in _CONFIG for part in ("-c", setting)]
    command = ["git", *options, "-C", directory, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def init_repository(directory):
    """Create a repository with one commit of all files in `directory`, and return its id."""
    for arguments in (["init"], ["add", "--all"], ["commit", "--message=Import"]):
        run_git(directory, *arguments)
    return run_git(directory, "rev-parse", "HEAD").strip()
