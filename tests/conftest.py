import os
from pathlib import Path

import pytest
from helpers import PROJECT_ROOT, Repo

# With this set, every satdlint subprocess would recompile its modules.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Tests run in parallel, so BLAS and OpenMP threads would only contend for cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.fixture(autouse=True, scope="session")
def isolated_environment(tmp_path_factory):
    """Isolate tests and shared fixtures from the user's Git, cache, color and hook variables."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "PRE_COMMIT", "GITHUB_", "CI_")) or name.endswith("_COLOR"):
                patch.delenv(name)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
        yield


@pytest.fixture(autouse=True)
def empty_user_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def repo(tmp_path) -> Repo:
    return Repo.create_empty(tmp_path / "repo")


@pytest.fixture(scope="session")
def shared_directory() -> Path:
    directory = PROJECT_ROOT.parent / "shared"
    if not directory.is_dir():
        pytest.skip("needs reference data that is not in this repository")
    return directory
