import pytest

from satdlint.detection.classifiers.paper_model import PaperModel
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.job import Job
from satdlint.training.papers.ngram.dataset import build_dataset
from satdlint.training.papers.ngram.recipe import fit_model


def fit_model_file(comments, directory):
    return ModelFile(fit_model(comments, Job(directory, directory, jobs=1)), "debt.model")


@pytest.fixture(scope="module")
def model_file(tiny_corpus, tmp_path_factory):
    return fit_model_file(tiny_corpus, tmp_path_factory.mktemp("model"))


def test_fit_model_selects_smallest_sufficient_forest(model_file):
    assert model_file.meta["trees"] == 50


def test_fit_model_separates_classes(model_file):
    model = PaperModel(model_file)
    for text, label in [
        ("/* An UGLY hack */", "design"),
        ("// not implemented yet", "requirement"),
        ("// returns the value", "none"),
    ]:
        assert model.predict_probabilities(text)[label] > 0.5


def test_compute_phrase_weights_returns_probability_gain_of_top_phrase(model_file):
    model = PaperModel(model_file)
    gain = (
        model.predict_probabilities("// this")["none"]
        - model.predict_probabilities("// this ugly hack")["none"]
    )
    [(phrase, weight), *_] = model.compute_phrase_weights("// this ugly hack")
    assert (phrase, weight) == ("ugly hack", pytest.approx(gain))
    assert weight > 0


def test_fit_model_uses_default_tree_count_deterministically_for_one_project(tiny_corpus, tmp_path):
    comments = [comment._replace(project="ours") for comment in tiny_corpus]
    first, second = (fit_model(comments, Job(tmp_path / name, tmp_path, jobs=1)) for name in "ab")
    assert first == second
    assert ModelFile(first, "debt.model").meta["trees"] == 100


def test_fit_model_rejects_missing_class(tiny_corpus, tmp_path):
    comments = [comment for comment in tiny_corpus if comment.label != "requirement"]
    with pytest.raises(SatdlintError, match="labelled requirement, and the corpus has 0"):
        fit_model_file(comments, tmp_path)


def test_fit_model_rejects_comments_without_common_phrase(tiny_corpus, tmp_path):
    comments = [row._replace(text=f"w{number}") for number, row in enumerate(tiny_corpus)]
    with pytest.raises(SatdlintError, match="no phrase recurs"):
        fit_model_file(comments, tmp_path)


def test_build_dataset_excludes_unclear_comments():
    comments = [LabelledComment("shop", label, label) for label in ("none", "unclear", "design")]
    assert build_dataset(comments).texts == ["none", "design"]
