"""Measures the CPU time (minimum of several runs) that detecting debt in code adds for Java.

python benchmarks/code_debt_cost.py DIRECTORY
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from git_helpers import init_repository, run_git

PROGRAM = "import sys; {}; from satdlint.cli import main; sys.exit(main())"
DISABLE_CODE_DEBT = (
    "import types; code = sys.modules['satdlint.detection.code'] = types.ModuleType('code');"
    "code.get_code_debts = lambda *_: []"
)
CASES = {
    "commit": (["--staged"], 21),
    "tree": (["--no-cache"], 9),
    "tree, debt only": (["--no-cache", "--ignore=fault-prone"], 9),
}
EDITED_FILE_COUNT = 10


def measure_cpu_time(setup, arguments, directory):
    command = [sys.executable, "-c", PROGRAM.format(setup), "check", "--format=json", *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def main(source):
    # On one core there are no workers, whose time would go uncounted.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as directory:
        shutil.copytree(
            source, directory, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git")
        )
        init_repository(directory)
        files = sorted(Path(directory).rglob("*.java"))
        for file in files[:: len(files) // EDITED_FILE_COUNT][:EDITED_FILE_COUNT]:
            file.write_bytes(file.read_bytes() + b"\nclass Added {}\n")
        run_git(directory, "add", "--all")
        for name, (arguments, rounds) in CASES.items():
            pairs = [
                [
                    measure_cpu_time(setup, arguments, directory)
                    for setup in ("pass", DISABLE_CODE_DEBT)
                ]
                for _ in range(rounds)
            ]
            with_code, without_code = map(min, zip(*pairs, strict=True))
            ratio = with_code / without_code
            print(f"{name}: {with_code:.3f} s against {without_code:.3f} s, {ratio:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
