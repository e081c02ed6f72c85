"""A check of a change reuses the encoder's scores from earlier checks."""

import pytest
from helpers import build_java_class

DATABASE = ".git/satdlint/scores.sqlite"


@pytest.fixture
def checked_repo(repo):
    repo.commit_all(files={"A.java": build_java_class()})
    repo.stage_files({"A.java": build_java_class("// This is an ugly workaround.")})
    repo.run_satdlint("check", "--staged")
    return repo


def is_numpy_imported(repo, *options):
    result = repo.run_satdlint("check", *options, env={"PYTHONPROFILEIMPORTTIME": "1"})
    return "numpy" in result.stderr


def test_check_since_skips_numpy_for_sentence_scored_when_staged(checked_repo):
    checked_repo.commit_all()
    assert not is_numpy_imported(checked_repo, "--since=HEAD~")


def test_check_with_no_cache_runs_encoder(checked_repo):
    assert is_numpy_imported(checked_repo, "--staged", "--no-cache")


def test_check_returns_same_json_with_cached_scores(checked_repo):
    expected = checked_repo.get_check_json("--staged", "--no-cache")
    assert checked_repo.get_check_json("--staged") == expected


def test_check_returns_same_json_with_corrupt_score_cache(checked_repo):
    expected = checked_repo.get_check_json("--staged")
    database = checked_repo.path / DATABASE
    database.write_bytes(database.read_bytes().replace(b"0.", b"9."))
    assert checked_repo.get_check_json("--staged") == expected
