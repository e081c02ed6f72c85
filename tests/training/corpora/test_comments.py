import pytest

from satdlint.errors import SatdlintError
from satdlint.training.corpora.comments import is_comment_sheet
from satdlint.training.corpora.corpus import Corpus


def load_comments(tmp_path, text):
    file = tmp_path / "ours.csv"
    file.write_text(text, encoding="utf-8")
    return Corpus([str(file)], tmp_path).load_comments()


@pytest.mark.parametrize(
    ("spelling", "label"),
    [
        ("WITHOUT_CLASSIFICATION", "none"),
        (" None ", "none"),
        ("IMPLEMENTATION", "requirement"),
        ("design-debt", "design"),
        ("Test Debt", "test"),
        ("SATD", "debt"),
        ("Unsure", "unclear"),
        ("??", "unclear"),
        ("\uff54\uff45\uff53\uff54", "test"),
        ("1", "debt"),
        ("0.0", "none"),
    ],
)
def test_load_comments_normalizes_label_spellings(tmp_path, spelling, label):
    text = f"Project Name,Classification,Comment Text\nant,{spelling},// so\n"
    assert load_comments(tmp_path, text) == [("ant", label, "// so")]


def test_load_comments_defaults_project_to_file_stem(tmp_path):
    assert load_comments(tmp_path, "comment;label\n// a, b;design\n") == [
        ("ours", "design", "// a, b")
    ]
    assert is_comment_sheet(str(tmp_path / "ours.csv"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("none,// a\n\ndesing,// b\n", "ours.csv:4: unknown label 'desing'; use one of none, "),
        ("1,// a\n-1,// b\n", "ours.csv:3: unknown label '-1'"),
        (",// a\n", "ours.csv: no row has a label"),
        ("design\n", "ours.csv:2: the row has a label but no comment"),
        ("", "ours.csv has a header but no comments"),
    ],
)
def test_load_comments_rejects_invalid_row(tmp_path, rows, message):
    with pytest.raises(SatdlintError, match=message):
        load_comments(tmp_path, "label,comment\n" + rows)


def test_is_debt_is_false_for_none_and_unclear(tmp_path):
    comments = load_comments(tmp_path, "label,comment\nnone,a\n?,b\ndebt,c\ntest,d\n")
    assert [comment.is_debt for comment in comments] == [False, False, True, True]


def test_load_comments_unifies_project_spellings(tmp_path):
    text = "project,label,comment\nAnt,none,a\nant.,none,b\n\uff41nt,none,c\nant-2,none,d\n"
    assert [comment.project for comment in load_comments(tmp_path, text)] == [
        "Ant",
        "Ant",
        "Ant",
        "ant-2",
    ]
