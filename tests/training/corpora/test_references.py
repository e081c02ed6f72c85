import pytest
from helpers import Repo

from satdlint.errors import SatdlintError
from satdlint.training.corpora import references
from satdlint.training.corpora.references import (
    is_reference_sheet,
    load_references,
    read_references,
)

SOURCE = """\
class A {
    /**
     * Adds. Never
     * fails. A stopgap
     * for now.
     */
    int a; // counts
}
"""


@pytest.fixture
def load_labels(tmp_path):
    commit = Repo.create_empty(tmp_path / "acme" / "shop").commit_all(files={"A.java": SOURCE})

    def load_labels(*rows, header="line,label"):
        labels = tmp_path / "labels.csv"
        lines = [f"acme/shop,{commit},{row}" for row in rows]
        labels.write_text("\n".join([f"repo,commit,path,{header}", *lines]))
        assert is_reference_sheet(str(labels))
        return [comment[1:] for comment in load_references(str(labels), tmp_path)]

    return load_labels


def test_load_references_joins_sentences_starting_on_line(load_labels):
    assert load_labels("A.java,3,none", "A.java,4,Design", "A.java,7,none") == [
        ("none", "/** Adds. Never fails. */"),
        ("design", "/** A stopgap for now. */"),
        ("none", "/* counts */"),
    ]


def test_load_references_skips_unlabelled_rows_and_accepts_float_lines(load_labels, capsys):
    assert load_labels("A.java,3.0,", "A.java,7.0,none") == [("none", "/* counts */")]
    assert "passed over 1 of 2 rows" in capsys.readouterr().err


def test_load_references_selects_sentence_by_column(load_labels):
    assert load_labels("A.java,3,8,none", "A.java,3,14,unclear", header="line,column,label") == [
        ("none", "/** Adds. */"),
        ("unclear", "/** Never fails. */"),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("A.java,1,none", r"labels.csv:2: no sentence"),
        ("A.java,5,none", r"labels.csv:2: no sentence"),
        ("A.java,four,none", r"labels.csv:2: line is 'four', not a non-negative integer"),
        ("A.java,4,smelly", r"labels.csv:2: unknown label 'smelly'"),
        ("B.java,4,none", r"has no file B.java"),
    ],
)
def test_load_references_rejects_invalid_row(load_labels, row, message):
    with pytest.raises(SatdlintError, match=message):
        load_labels(row)


def test_modern_training_and_test_repositories_are_disjoint():
    training = read_references(references.MODERN_LABELS_PATH)
    test_repositories = {label.repo for label in read_references(references.MODERN_TEST_PATH)}
    assert len(test_repositories) >= 15 and len(training) >= 30_000
    assert test_repositories.isdisjoint(label.repo for label in training)
