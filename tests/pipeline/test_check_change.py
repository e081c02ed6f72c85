"""A change reads and decodes each version of a file once."""

from collections import Counter

import pytest
from fix_helpers import BEFORE_FIX, POOL, commit_fixed_pool
from helpers import build_java_class

from satdlint.git.changes import get_staged_comparison
from satdlint.git.repository import Repository
from satdlint.pipeline.project import open_project
from satdlint.pipeline.run import check_comparison
from satdlint.syntax.document import Document


def build_source(line_count, *comments):
    return build_java_class(*(f"total += f{n}(limit);" for n in range(line_count)), *comments)


@pytest.fixture
def risky_change(repo):
    """Stage a change that needs the rank sample, earlier fixes, a warning and the baseline."""
    repo.commit_all(files={f"F{n}.java": build_source(5 + n) for n in range(24)})
    commit_fixed_pool(repo)
    repo.write_file(POOL, f"// TODO handle the timeout\n{BEFORE_FIX}")
    repo.run_satdlint("check", "--write-baseline=baseline.json")
    repo.stage_files({".satdlint.toml": 'baseline = "baseline.json"\nno-cache = true'})
    return repo


def check_staged(repo):
    project = open_project([str(repo.path)], {})
    result = check_comparison(project, get_staged_comparison(project.repo))
    [warning] = result.risk_warnings
    assert warning.fixes and result.baselined_count, "the change must reach every stage"


def test_check_comparison_reads_each_blob_once(risky_change, monkeypatch):
    counts, read_blobs = Counter(), Repository.read_blobs

    def count_reads(*arguments):
        for data in read_blobs(*arguments):
            counts[data] += 1
            yield data

    monkeypatch.setattr(Repository, "read_blobs", count_reads)
    check_staged(risky_change)
    assert set(counts.values()) == {1}


def test_check_comparison_decodes_each_blob_once(risky_change, monkeypatch):
    counts, from_bytes = Counter(), Document.from_bytes

    def count_decodes(path, data, *arguments):
        counts[data] += 1
        return from_bytes(path, data, *arguments)

    monkeypatch.setattr(Document, "from_bytes", count_decodes)
    check_staged(risky_change)
    assert set(counts.values()) == {1}
