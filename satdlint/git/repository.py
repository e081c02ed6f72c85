"""Runs git in one repository."""

import os
import re
import subprocess
import sys
from collections.abc import Generator, Iterable
from contextlib import suppress
from functools import cache
from itertools import chain

from satdlint.errors import SatdlintError
from satdlint.records import NamedTuple

MIN_GIT_VERSION = (2, 25)
"""The first version with the `%cs` placeholder."""
DISABLE_FSMONITOR_CONFIG = "core.fsmonitor="
"""A repository's config can name a program to run. Before Git 2.35.2, `false` names one too."""
OBJECT_COMMAND = ("--no-replace-objects", "cat-file", "--batch")
_EXIT_FALSE = 1

type _Process = subprocess.Popen[bytes]
type _GitObject = tuple[str | None, bytes | None]
"""An id and the content. Both are None for a missing object."""
type _CommandKey = tuple[str, tuple[str, ...]]
"""A directory and git's arguments."""

_idle_processes: dict[_CommandKey, _Process | None] = {}
"""The commands that were given to `prestart_git`. None marks a process that was taken."""
_prestarted_outputs: dict[tuple[_CommandKey, bytes], bytes] = {}
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle_processes.clear)  # Pipes cannot be shared.

# Windows searches the current directory first, so a committed git.exe would run.
# It reads this variable from the parent process.
os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112


class GitError(SatdlintError):
    """git exited with a nonzero status."""


class Repository(NamedTuple):
    root: str
    """The top directory of the working tree."""
    common_dir: str
    """The Git directory that linked worktrees share."""
    git_dir: str = ""
    """The Git directory of this worktree."""

    def run_git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return run_git(self.root, *arguments, stdin=stdin)

    def resolve_commit(self, revision: str) -> str | None:
        """Return the full id of the commit that `revision` names, or None."""
        if "\n" in revision:
            return None
        [(commit, _)] = self._read_objects([f"{revision}^{{commit}}"], sys.maxsize)
        return commit

    def is_shallow(self) -> bool:
        return os.path.exists(os.path.join(self.common_dir, "shallow"))

    def stream_lines(self, *arguments: str) -> Generator[str]:
        """Yield git's output lines, ignoring its exit status. Closing the generator stops git."""
        with _start_git(self.root, arguments) as process:
            yield from (line.decode().strip() for line in process.stdout or ())

    def read_blobs(
        self, names: Iterable[str], max_bytes: int = sys.maxsize
    ) -> Generator[bytes | None]:
        """Yield the first `max_bytes` of each object in `names`, or None for a missing one.

        `names` is consumed lazily, so a name may depend on the objects before it.
        """
        return (content for _, content in self._read_objects(names, max_bytes))

    def _read_objects(self, names: Iterable[str], max_bytes: int) -> Generator[_GitObject]:
        key, remaining_names = (self.root, OBJECT_COMMAND), iter(names)
        for first_name in remaining_names:
            process, is_reusable = _start_git(*key), False
            try:
                for name in chain([first_name], remaining_names):
                    git_object, is_reusable = _request_object(process, name, max_bytes)
                    yield git_object
                    if not is_reusable:
                        break
            finally:
                if is_reusable and key in _idle_processes and not _idle_processes[key]:
                    _idle_processes[key] = process
                else:
                    process.__exit__(None, None, None)


def _request_object(process: _Process, name: str, max_bytes: int) -> tuple[_GitObject, bool]:
    """Return the object `name`, and whether `process` can serve another request."""
    assert process.stdin is not None and process.stdout is not None
    with suppress(BrokenPipeError):
        os.write(process.stdin.fileno(), os.fsencode(f"{name}\n"))
    header = process.stdout.readline().split()
    if not header:
        # Some versions of git exit at an object that a partial clone lacks.
        require_recent_git()
        return (None, None), False
    if not header[-1].isdigit():
        return (None, None), True
    size = int(header[-1])
    content = process.stdout.read(min(size, max_bytes))
    # Restarting git is faster than reading the rest of an oversized blob.
    is_reusable = len(content) == size and bool(process.stdout.read(1))
    is_complete = len(content) == min(size, max_bytes)
    return (header[0].decode(), content if is_complete else None), is_reusable


def run_git(directory: str, *arguments: str, stdin: bytes = b"") -> bytes:
    """Return the stdout of git, run in `directory`. Raise `GitError` if it fails."""
    key = (directory, arguments)
    if (key, stdin) in _prestarted_outputs:
        return _prestarted_outputs[key, stdin]
    is_prestarted = bool(_idle_processes.get(key))
    with _start_git(directory, arguments) as process:
        stdout, stderr = process.communicate(stdin)
    if process.returncode:
        if process.returncode != _EXIT_FALSE:
            require_recent_git()
        cause = " ".join(stderr.decode(errors="replace").split())[:400]
        raise GitError(f"git {arguments[0]} failed: {cause.removeprefix('fatal: ')}")
    if is_prestarted:
        _prestarted_outputs[key, stdin] = stdout
    return stdout


def prestart_git(directory: str, arguments: tuple[str, ...]) -> None:
    """Start git now, for the next call with these `arguments`.

    Until `stop_prestarted_git`, that call's output is reused, and so is the process of
    `OBJECT_COMMAND`. The repository must not change meanwhile.
    """
    _idle_processes[directory, arguments] = _start_git(directory, arguments)


def stop_prestarted_git() -> None:
    for process in filter(None, _idle_processes.values()):
        with process:
            process.kill()
    _idle_processes.clear()
    _prestarted_outputs.clear()


def encode_lines(lines: Iterable[str]) -> bytes:
    """Return `lines` as the input of a command with `--stdin`."""
    return "".join(f"{line}\n" for line in lines).encode()


@cache
def require_recent_git() -> None:
    """Raise if git is older than `MIN_GIT_VERSION`. It costs a process, so call it on failure."""
    with _start_git(os.curdir, ("--version",)) as process:
        version = re.search(rb"(\d+)\.(\d+)[.\d]*", process.communicate()[0])
    if version and (int(version[1]), int(version[2])) < MIN_GIT_VERSION:
        minimum = ".".join(map(str, MIN_GIT_VERSION))
        raise SatdlintError(f"Git {version[0].decode()} is too old; install Git {minimum} or newer")


def _start_git(directory: str, arguments: tuple[str, ...]) -> _Process:
    if process := _idle_processes.get((directory, arguments)):
        _idle_processes[directory, arguments] = None
        return process
    command = ["git", "-C", directory, "-c", DISABLE_FSMONITOR_CONFIG, *arguments]
    # Some editors set GIT_LITERAL_PATHSPECS for hooks, and `*.java` would then match nothing.
    env = {name: value for name, value in os.environ.items() if not name.endswith("_PATHSPECS")}
    env["GIT_FLUSH"] = "0"  # By default, git flushes a pipe after each record.
    env["GIT_OPTIONAL_LOCKS"] = "0"
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
    except FileNotFoundError as error:
        raise SatdlintError("git is not on PATH; install Git, or add it to PATH") from error
