"""Prints, as a step's outputs, where the GitHub Action installs satdlint and the cache's key.

It runs before satdlint is installed. The key covers the source, since `@main` and a version
number both stay the same when the code changes, and the platform that the environment depends on.
"""

import os
import platform
import sys
import sysconfig
from hashlib import sha256
from pathlib import Path

_PROJECT = Path(__file__).resolve().parent.parent
_INSTALLED_PATTERNS = ("pyproject.toml", "satdlint/**/*", "hooks/**/*", "bundled_models/**/*")


def main() -> None:
    temp_directory = os.environ["RUNNER_TEMP"]
    machine = (sys.executable, sys.version, sysconfig.get_platform(), platform.libc_ver())
    files = {
        file.relative_to(_PROJECT).as_posix(): sha256(file.read_bytes()).hexdigest()
        for pattern in _INSTALLED_PATTERNS
        for file in _PROJECT.glob(pattern)
        if file.is_file() and file.suffix != ".pyc"
    }
    # An environment holds its own absolute path.
    identity = ascii((machine, temp_directory, sorted(files.items())))
    key = f"satdlint-{sha256(identity.encode()).hexdigest()[:24]}"
    directory = Path(temp_directory, key)
    python = directory / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    outputs = {"key": key, "directory": directory, "python": python}
    sys.stdout.buffer.write("".join(f"{name}={v}\n" for name, v in outputs.items()).encode())


if __name__ == "__main__":
    main()
