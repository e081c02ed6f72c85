"""The process pool changes no result, and an interrupted run leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from helpers import build_java_class, run_process

from satdlint.pipeline.executor import MIN_PARALLEL_FILES

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, or needs /dev/full")
CHECK_COMMAND = [sys.executable, "-m", "satdlint", "check"]
FILE_COUNT = MIN_PARALLEL_FILES + 20
POOLED_CHECK = """
import sys, satdlint.cli
from satdlint.pipeline import executor
executor.START_METHOD, *arguments = sys.argv[1:]
start_pool = executor._start_pool
executor._start_pool = lambda *arguments: print("pool", file=sys.stderr) or start_pool(*arguments)
satdlint.cli.main(["check", "--no-cache", "--format=json", *arguments])
"""


@pytest.fixture(autouse=True)
def use_two_cpus(monkeypatch):
    """The pool also starts on a machine with one core."""
    monkeypatch.setenv("PYTHON_CPU_COUNT", "2")


@pytest.fixture
def large_repo(repo):
    repo.stage_files(
        {f"F{n:03}.java": build_java_class(f"// TODO case {n}", "f();") for n in range(FILE_COUNT)}
    )
    return repo


@pytest.mark.parametrize("mode", [(), ("--staged",)])
@pytest.mark.parametrize("start_method", [pytest.param("fork", marks=linux_only), "spawn"])
def test_check_in_pool_equals_check_in_one_process(large_repo, start_method, mode):
    pooled = run_process(
        sys.executable, "-c", POOLED_CHECK, start_method, *mode, cwd=large_repo.path
    )
    expected = large_repo.run_satdlint(
        "check", "--no-cache", "--format=json", *mode, env={"PYTHON_CPU_COUNT": "1"}
    )
    assert (pooled.stderr, pooled.stdout) == (f"pool\n{expected.stderr}", expected.stdout)


def test_check_of_many_files_equals_check_of_few(large_repo):
    paths = [f"F{n:03}.java" for n in range(0, MIN_PARALLEL_FILES, 7)]
    findings = large_repo.get_check_json("--ignore=fault-prone")["findings"]
    expected = large_repo.get_check_json("--ignore=fault-prone", *paths)["findings"]
    assert [finding for finding in findings if finding["path"] in paths] == expected


def test_staged_check_of_many_added_files_equals_tree_check(large_repo):
    expected = large_repo.get_check_json("--ignore=fault-prone")["findings"]
    assert large_repo.get_check_json("--ignore=fault-prone", "--staged")["findings"] == expected


def test_check_keeps_exit_status_when_stdout_is_closed(large_repo):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": large_repo.path}
    with subprocess.Popen([*CHECK_COMMAND, "--fail-on=debt"], **options) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@linux_only
def test_check_reports_full_disk(repo):
    repo.write_file("A.java", build_java_class("// TODO x"))
    with open("/dev/full", "w") as device:
        result = subprocess.run(CHECK_COMMAND, cwd=repo.path, stdout=device, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (2, b"satdlint: error: No space left on device\n")


def is_worker(pid):
    """The other children are git, which is briefly a single-threaded fork."""
    with suppress(OSError):
        arguments = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
        return len(os.listdir(f"/proc/{pid}/task")) > 1 and b"satdlint" in arguments
    return False


@contextmanager
def start_pooled_check(repo):
    """Yield the process and the id of one of its workers."""
    for index in range(MIN_PARALLEL_FILES * 2):
        repo.write_file(f"F{index}.java", build_java_class(*["f(); // TODO some work"] * 100))
    options = {"stderr": subprocess.PIPE, "start_new_session": True, "cwd": repo.path}
    with subprocess.Popen([*CHECK_COMMAND, "--output=out"], **options) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while not (workers := list(filter(is_worker, children.read_text().split()))):
            assert process.poll() is None, "the check ended without a worker"
            time.sleep(0.01)
        yield process, int(workers[-1])


@linux_only
@pytest.mark.parametrize(("target", "expected_status"), [("group", 130), ("worker", 2)])
def test_check_exits_cleanly_on_interrupt_or_killed_worker(repo, target, expected_status):
    with start_pooled_check(repo) as (process, worker_pid):
        if target == "group":
            os.killpg(process.pid, signal.SIGINT)
        else:
            os.kill(worker_pid, signal.SIGKILL)
        stderr = process.communicate(timeout=60)[1]
    actual = (process.returncode, b"Traceback" in stderr, list(repo.path.glob("out*")))
    assert actual == (expected_status, False, [])


@linux_only
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_workers_exit_when_parent_is_killed(repo, signal_number):
    with start_pooled_check(repo) as (process, _):
        process.send_signal(signal_number)
        # The pipe reaches EOF only after every worker has exited.
        assert process.communicate(timeout=30)[1] == b""


def test_check_omits_deleted_files_from_errors_and_skipped(large_repo):
    for name in ("F001.java", "F002.java"):
        (large_repo.path / name).unlink()
    report = large_repo.get_check_json("--exclude=F002.java")
    assert (report["errors"], report["skipped"], len(report["files"])) == ([], [], FILE_COUNT - 2)


@linux_only
def test_check_succeeds_when_caller_ignores_sigchld(large_repo):
    result = run_process(
        *(*CHECK_COMMAND, "--no-cache", "--ignore=fault-prone"),
        cwd=large_repo.path,
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    )
    assert (result.returncode, result.stderr, "320 debts" in result.stdout) == (0, "", True)
