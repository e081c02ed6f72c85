"""Fitting and evaluating the fix model."""

import csv

import pytest
from helpers import Repo

from satdlint.errors import SatdlintError
from satdlint.git.commit_subjects import FIX_FLAG
from satdlint.training import tasks
from satdlint.training.corpora.corpus import Corpus
from satdlint.training.risk.subjects import open_classifier

LABELS = {"Behebe Absturz": "fix", "Ergänze Export": "other", "Ändere etwas": "unclear"}


def create_corpus(job, labels=LABELS):
    rows = ["repo,commit,label"]
    for name in ("acme/shop", "acme/bank"):
        repo = Repo.create_empty(job.repos_directory / name)
        for subject, label in [*labels.items()] * 3:
            rows.append(f"{name},{repo.commit_all(subject)},{label}")
    file = job.repos_directory / "subjects.csv"
    file.write_text("\n".join(rows))
    return Corpus([str(file)], job.repos_directory)


def test_fit_models_learns_subjects_of_another_language(job):
    tasks.fit_models(create_corpus(job), None, job)
    classifier = open_classifier((job.output_directory / "fix.model").read_bytes())
    assert list(map(classifier.classify_subject, ["Behebe es", "Ergänze es"])) == [FIX_FLAG, 0]


def test_fix_subjects_compares_model_with_word_list(job):
    tasks.evaluate_models(create_corpus(job), ["fix-subjects"], job)
    rows = csv.DictReader((job.output_directory / "fix-subjects.csv").read_text().splitlines())
    assert {row["method"]: float(row["f1"]) for row in rows} == {"word list": 0, "linear model": 1}


@pytest.mark.parametrize(("label", "message"), [("bug", ":2: label is 'bug'"), ("fix", "both")])
def test_load_subjects_rejects_invalid_labels(job, label, message):
    with pytest.raises(SatdlintError, match=message):
        create_corpus(job, {"Start": label}).load_subjects()
