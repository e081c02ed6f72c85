import pytest

from satdlint.training.job import Job


@pytest.fixture(autouse=True)
def disable_network_clones(monkeypatch):
    """Make a missing repository an error, so that no test clones from GitHub."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path / "out", tmp_path / "repos", jobs=1)
