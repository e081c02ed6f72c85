"""The public corpora of faults and commits, read from fakes with the same layout."""

import pytest
from helpers import Repo

from satdlint.training.corpora import commits, public_faults
from satdlint.training.corpora.repositories import PinnedCommit, open_repository


@pytest.fixture
def publish_files(tmp_path):
    def publish_files(name, files):
        return PinnedCommit(name, Repo.create_empty(tmp_path / name).commit_all(files=files))

    return publish_files


def test_load_version_drops_jira_labels_missing_from_source(publish_files, tmp_path, monkeypatch):
    name, commit = publish_files(
        "a/app", {"A.java": "one\n  two\n", "B.java": "one\n", "C.java": ""}
    )
    files = '"File","RealBugCount"\n"A.java",2\n"B.java",1\n"Gone.java",1\n'
    lines = "File,Line_number,SRC\nA.java,2,two\nB.java,1,one\nB.java,7,other\nGone.java,1,x\n"
    monkeypatch.setattr(
        public_faults,
        "_RNALYTICA",
        publish_files("a/files", {"inst/extdata/jira/app-1.csv": files}),
    )
    path = "Dataset/Line-level/app-1_defective_lines_dataset.csv"
    monkeypatch.setattr(public_faults, "_LINES", publish_files("a/lines", {path: lines}))
    row = {"project": "app", "version": "1", "set": "jira", "repo": name, "commit": commit}
    version = public_faults._load_version(
        [row | {"archive": "", "prefix": ""}], {name: open_repository(tmp_path, name)}, tmp_path
    )
    assert version.bug_counts == {"A.java": 2, "B.java": 1}
    assert version.faulty_lines == {"A.java": (2,)}


def test_load_commits_joins_apachejit_splits_with_commit_ids(publish_files, tmp_path, monkeypatch):
    repo = Repo.create_empty(tmp_path / "apache/kafka")
    first, second, unlabelled = (repo.commit_all(str(number)) for number in range(3))
    tables = {
        "mapping": f",commit_id\n0,{unlabelled}\n1,{second}\n2,{first}\n",
        "train": "commit_id,la,target\n2,8,True\n",
        "test": "commit_id,la,target\n1,9,False\n",
    }
    files = {f"Dataset/jit_preprocessed/apache_kafka/{n}.csv": text for n, text in tables.items()}
    monkeypatch.setattr(commits, "_ORIGIN", publish_files("a/jit", files))
    monkeypatch.setattr(commits, "_PROJECTS", ["kafka"])
    [labelled] = commits.load_commits(["apachejit"], tmp_path)
    assert labelled.is_buggy == {first: True, second: False}
