import os
import shutil
import sys

import pytest
from helpers import PROJECT_ROOT, run_process

from satdlint.errors import SatdlintError
from satdlint.training.job import Job
from satdlint.training.metrics import compute_difference
from satdlint.training.steps import CACHE_DIRECTORY, run_steps

recorded_calls = []


def compute_square(number):
    recorded_calls.append(number)
    if number < 0:
        raise KeyboardInterrupt
    return number * number


@pytest.fixture
def job(tmp_path):
    recorded_calls.clear()
    return Job(tmp_path, tmp_path, jobs=1)


def test_run_steps_resumes_after_interrupt(job, capsys):
    with pytest.raises(KeyboardInterrupt):
        run_steps("Squares", compute_square, [(2,), (-1,), (3,)], job)
    results = run_steps("Squares", compute_square, [(3,), (2,), (4,), (3,)], job)
    assert (results, recorded_calls) == ([9, 4, 16, 9], [2, -1, 3, 4])
    assert capsys.readouterr().err.endswith("Squares: 2/2\n")


def test_run_steps_recomputes_corrupt_result(job):
    run_steps("Squares", compute_square, [(2,)], job)
    [cache_file] = (job.output_directory / CACHE_DIRECTORY).rglob("output.pkl")
    cache_file.write_bytes(cache_file.read_bytes()[:5])
    assert run_steps("Squares", compute_square, [(2,)], job) == [4]
    assert recorded_calls == [2, 2]


@pytest.fixture
def script(tmp_path):
    """A script that runs one step, next to a copy of satdlint."""
    shutil.copytree(PROJECT_ROOT / "satdlint", tmp_path / "satdlint")
    script = tmp_path / "script.py"
    script.write_text(
        "import pathlib\n"
        "from satdlint.errors import *\n"
        "from satdlint.training.job import Job\n"
        "from satdlint.training.steps import run_steps\n"
        "def step(): print('ran'); return ANSWER\n"
        "here = pathlib.Path(__file__).parent\n"
        "print(*run_steps('Step', step, [()], Job(here, here, 1)))\n"
    )
    return script


@pytest.mark.parametrize("changed", ["script.py", "satdlint/errors.py"])
def test_run_steps_invalidates_cache_on_code_change(tmp_path, script, changed):
    original = (tmp_path / changed).read_text()
    for answer, printed in ((1, "ran 1"), (1, "1"), (22, "ran 22")):
        (tmp_path / changed).write_text(f"ANSWER = {answer}\n{original}")
        assert run_process(sys.executable, script).stdout.split() == printed.split()


def test_run_steps_invalidates_cache_on_library_change(tmp_path, script):
    script.write_text(f"ANSWER = 1\n{script.read_text()}")
    (tmp_path / "torch.dist-info").mkdir()
    for version in (1, 2):
        (tmp_path / "torch.dist-info/METADATA").write_text(f"Name: torch\nVersion: {version}\n")
        assert run_process(sys.executable, script).stdout.split() == ["ran", "1"]


def test_run_steps_preserves_order_in_parallel(job):
    parallel = job._replace(jobs=2)
    assert run_steps("Gaps", compute_difference, [(5, 1), (1, 5), (2, 2)], parallel) == [4, -4, 0]


def test_run_steps_reports_killed_worker(job):
    parallel = job._replace(jobs=2)

    def exit_process(status):
        os._exit(status)

    with pytest.raises(SatdlintError, match="fewer --jobs"):
        run_steps("Dying", exit_process, [(1,), (2,)], parallel)
