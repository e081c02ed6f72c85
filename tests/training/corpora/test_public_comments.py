import json

import pytest
from helpers import Repo

from satdlint.errors import SatdlintError
from satdlint.training.corpora import public_comments
from satdlint.training.corpora.comments import LabelledComment, read_comments
from satdlint.training.corpora.corpus import Corpus
from satdlint.training.corpora.public_comments import apply_label_corrections


@pytest.fixture
def publish_files(tmp_path, monkeypatch):
    """Return a function that commits `files` to a corpus's repository and pins that commit."""

    def publish_files(constant, files):
        origin = getattr(public_comments, constant)
        repo = Repo.create_empty(tmp_path / origin.repository)
        repo.stage_files(files)
        repo.commit_all()
        pinned = origin._replace(commit=repo.run_git("rev-parse", "HEAD"))
        monkeypatch.setattr(public_comments, constant, pinned)

    return publish_files


def build_guo_files(comments):
    files = {"dataset/data--Other.txt": "// unread\n", "dataset/label--Other.txt": "positive\n"}
    for project, label, text in comments:
        polarity = "negative" if label == "none" else "positive"
        files.setdefault(f"dataset/data--{project}.txt", []).append(f"{text} \n")
        files.setdefault(f"dataset/label--{project}.txt", []).append(f"{polarity}\n")
    return {name: "".join(lines) for name, lines in files.items()}


def build_tesoro_files(comments):
    spelling = {"none": "WITHOUT_CLASSIFICATION", "requirement": "IMPLEMENTATION"}
    rows = (
        {"comment": text, "classification": spelling.get(label, label.upper()), "projectname": "x"}
        for _, label, text in comments
    )
    return {"data/tesoro_as_extra_data.json": "".join(f"{json.dumps(row)}\n" for row in rows)}


def test_load_maldonado_requires_pinned_commit(tmp_path):
    Repo.create_empty(tmp_path / "maldonado/tse.satd.data").commit_all()
    with pytest.raises(SatdlintError, match=r"maldonado/tse\.satd\.data has no commit 1c6842f"):
        Corpus(["maldonado"], tmp_path).load_comments()


def test_load_guo_reads_one_comment_per_line_of_six_projects(tmp_path, publish_files):
    comments = [
        (project, label, text)
        for project in ("Gradle", "Groovy", "Hive", "Poi", "SpringFramework", "Tomcat")
        for label, text in (("debt", "// a hack"), ("none", "/* one\x0cpage, \u2028two */"))
    ]
    publish_files("_GUO", build_guo_files(comments))
    assert Corpus(["guo"], tmp_path).load_comments() == comments


def test_load_tesoro_holds_out_a_third_by_checksum(tmp_path, publish_files):
    expected = [("tesoro", "requirement", "f"), ("tesoro", "none", "b")]
    publish_files(
        "_TESORO", build_tesoro_files([expected[0], ("tesoro", "design", "a"), expected[1]])
    )
    assert Corpus(["tesoro"], tmp_path).load_comments() == expected


@pytest.mark.parametrize(
    ("name", "build_files", "row_count"),
    [("guo", build_guo_files, 72_062), ("tesoro", build_tesoro_files, 2_827)],
)
def test_public_loaders_round_trip_reference_copies(
    tmp_path, publish_files, shared_directory, name, build_files, row_count
):
    expected = read_comments(str(shared_directory / f"corpora/comments/{name}.csv"))
    publish_files(f"_{name.upper()}", build_files(expected))
    assert Corpus([name], tmp_path).load_comments() == expected
    assert len(expected) == row_count


def test_apply_label_corrections_preserves_order_and_types(tmp_path, publish_files):
    sheet = (
        "ID,projectname,classification,Abstract,label\r\n"
        "0,ant,DESIGN,// todo,yes\r\n"
        "1,ant,WITHOUT_CLASSIFICATION,// todo,no\r\n"
        "2,ant,WITHOUT_CLASSIFICATION,// todo,yes\r\n"
        '3,ant,WITHOUT_CLASSIFICATION,"/* fix\r me */",yes\r\n'
    )
    publish_files("_CORRECTIONS", {"new_data/corrected/ant.csv": sheet})
    rows = [
        ("ant", "none", "/* fix\n me */", "debt"),
        ("ant", "design", "// todo", "design"),
        ("ant", "none", "// todo", "none"),
        ("shop", "none", "// todo", "none"),
        ("ant", "none", "// todo", "debt"),
    ]
    corrected = apply_label_corrections([LabelledComment(*row[:3]) for row in rows], tmp_path)
    assert corrected == [(project, label, text) for project, _, text, label in rows]
