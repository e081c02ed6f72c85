"""Checks that satdlint's dependencies install without a compiler on each supported platform.

Usage: python benchmarks/wheels.py [REQUIREMENT...]
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PYTHON_VERSIONS = ("3.15",)
PLATFORMS = (
    # With --platform, pip does not accept wheels for an older glibc unless they are listed.
    "manylinux_2_28_x86_64 manylinux2014_x86_64",
    "manylinux_2_28_aarch64 manylinux2014_aarch64",
    "musllinux_1_2_x86_64",
    "musllinux_1_2_aarch64",
    "macosx_14_0_x86_64",
    "macosx_14_0_arm64",
    "win_amd64",
    "win_arm64",
)


def main() -> int:
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())
    requirements = sys.argv[1:] or project["project"]["dependencies"]
    # pip evaluates markers for this machine, and ignores --platform.
    assert not any(";" in requirement for requirement in requirements)
    failure_count = 0
    with tempfile.TemporaryDirectory() as directory:
        download = [sys.executable, "-m", "pip", "download", "--only-binary=:all:", "-d", directory]
        for platform in PLATFORMS:
            for python in PYTHON_VERSIONS:
                tags = platform.split()
                target = [*(f"--platform={tag}" for tag in tags), f"--python-version={python}"]
                result = subprocess.run(
                    [*download, *target, *requirements], capture_output=True, text=True
                )
                status = result.stderr.splitlines()[-1] if result.returncode else "ok"
                print(f"{tags[0]:24} {python} {status}", flush=True)
                failure_count += bool(result.returncode)
    return bool(failure_count)


if __name__ == "__main__":
    sys.exit(main())
