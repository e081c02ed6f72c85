import random
from itertools import product

import pytest
from helpers import PROJECT_ROOT, create_java_comment

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.detector import DebtDetector
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.corpora.references import LabelReference
from satdlint.training.debt import folds, modern
from satdlint.training.debt.adapt.recipe import adapt_models
from satdlint.training.debt.experiments import build_experiments
from satdlint.training.debt.recipe import fit_model
from satdlint.training.debt.rows import build_rows
from satdlint.training.job import Job
from satdlint.training.papers.ngram import recipe as paper_recipe

BUNDLED_MODEL_PATH = PROJECT_ROOT / "bundled_models" / "debt.model"
NOUNS = ["order", "cart", "price", "user", "stock", "invoice", "tax", "coupon", "parcel", "refund"]
TEMPLATES = {
    "none": ["load the {} of the {}", "check that the {} has a {}", "sort each {} by {}"],
    "design": ["this {} is a frankenstein of the {}", "frankenstein {} around the {}"],
    "requirement": ["someday the {} gets a {}"],
}


def build_corpus(size, projects=("shop",)):
    """Return `size` comments that use project-specific terms for debt."""
    rng = random.Random(0)
    labels = rng.choices(list(TEMPLATES), [4, 1, 1], k=size)
    return [
        LabelledComment(
            rng.choice(projects),
            label,
            "// " + rng.choice(TEMPLATES[label]).format(*rng.sample(NOUNS, 2)),
        )
        for label in labels
    ]


def predict_kinds(model, comment):
    return [
        span.kind
        for span in DebtDetector(load_classifier(ModelFile(model, "model"))).find_debt_spans(
            [create_java_comment(comment)]
        )
    ]


def test_fit_model_learns_debt_and_types_from_small_corpus(job):
    model = fit_model(build_corpus(200), job)
    expected = {
        "// this basket is a frankenstein of the tax": ["design"],
        "// someday the basket gets a tax": ["requirement"],
        "// load the basket of the user": [],
    }
    assert {text: predict_kinds(model, text) for text in expected} == expected
    assert len(predict_kinds(model, "// TODO")) == 1


def test_fit_model_is_deterministic(job, tmp_path):
    second_job = job._replace(output_directory=tmp_path / "again")
    assert fit_model(build_corpus(200), job) == fit_model(build_corpus(200), second_job)


def test_fit_model_rejects_too_few_rows(job):
    with pytest.raises(SatdlintError, match="too few rows"):
        fit_model(build_corpus(12), job)


def test_fit_model_rejects_comments_without_common_words(job):
    words = map("".join, product("bcdfg", repeat=2))
    comments = [LabelledComment("shop", label, next(words)) for label in ["none", "debt"] * 12]
    with pytest.raises(SatdlintError, match="share too few words"):
        fit_model(comments, job)


def test_fit_model_accepts_bare_tags_as_only_typed_rows(job):
    untyped = [row._replace(label="debt") if row.is_debt else row for row in build_corpus(200)]
    tags = [LabelledComment("shop", "design", "TODO"), LabelledComment("shop", "test", "FIXME")]
    assert predict_kinds(fit_model(untyped + tags, job), "// frankenstein tax around the cart") == [
        "design"
    ]


def test_fit_model_accepts_negatives_from_one_project_only(job):
    comments = build_corpus(300, [f"p{number}" for number in range(25)])
    model = fit_model(
        [row if row.is_debt else row._replace(project="one") for row in comments], job
    )
    assert predict_kinds(model, "// frankenstein tax around the cart") == ["design"]


def test_paper_model_finds_debt_with_evidence(job):
    model = ModelFile(paper_recipe.fit_model(build_corpus(150), job), "paper.model")
    comment = "// load the cart of the user. This cart is a Frankenstein of the tax. TODO sort"
    untagged, tagged = DebtDetector(load_classifier(model)).find_debt_spans(
        [create_java_comment(comment)]
    )
    assert (untagged.kind, untagged.text, tagged.tag) == (
        "design",
        "This cart is a Frankenstein of the tax.",
        "TODO",
    )
    assert (
        [comment[start:end] for start, end in untagged.highlight_spans]
        == list(untagged.evidence)
        != []
    )


def test_adapt_models_rejects_paper_model(job):
    model = ModelFile(paper_recipe.fit_model(build_corpus(150), job), "paper.model")
    with pytest.raises(SatdlintError, match="no linear stage"):
        adapt_models(build_corpus(150), model, model)


@pytest.fixture(scope="module")
def detector_tables(tmp_path_factory):
    directory = tmp_path_factory.mktemp("detector")
    job = Job(directory, directory, jobs=1)
    experiments = build_experiments(lambda: build_corpus(450, ("a", "b", "c")), job)
    return experiments["detector"].prepare()()


def test_detector_experiment_holds_out_each_project(detector_tables):
    detection, _, _ = detector_tables
    assert [row[0] for row in detection.rows] == ["a", "b", "c", "mean"]


def test_detector_experiment_beats_tag_search_on_untagged_debt(detector_tables):
    detection, _, _ = detector_tables
    mean = dict(zip(detection.columns, detection.rows[-1], strict=True))
    assert mean["F1"] > 0.9 and mean["tag search F1"] == 0


def test_detector_experiment_scores_types(detector_tables):
    _, types, _ = detector_tables
    assert types.rows[-1][4] > 0.9


def test_detector_experiment_calibrates_on_each_distinct_comment(detector_tables):
    _, _, calibration = detector_tables
    assert sum(row[1] for row in calibration.rows) == len(set(build_corpus(450, ("a", "b", "c"))))


def test_run_fold_does_not_train_on_test_project():
    held_out = [LabelledComment("c", "design", f"// zombie {noun}") for noun in NOUNS]
    rows = build_rows(build_corpus(300, ("a", "b")) + held_out)
    fold = folds.run_fold(rows, ~rows.select_projects("c"), None, "c")
    assert max(outcome.confidence for outcome in fold.outcomes) < fold.threshold


def test_detector_experiment_rejects_single_project(job):
    with pytest.raises(SatdlintError, match="two projects"):
        build_experiments(lambda: build_corpus(100), job)["detector"].prepare()


def test_modern_experiment_rejects_test_project_in_any_letter_case(job):
    comments = [LabelledComment("lines of Apache/Struts", "none", "// sorts")]
    with pytest.raises(SatdlintError, match="apache/struts is a test project"):
        build_experiments(lambda: comments, job)["modern"].prepare()


def test_modern_experiment_applies_labels_and_sample_weights(repo):
    ugly, plain = "Ugly workaround for now", "load the rows"
    lines = [f"f(); // {text}" for text in (ugly, plain, ugly, ugly, plain)]
    lines += [f"/** {text}. */" for text in (ugly, ugly, plain, "TODO one")]
    commit = repo.commit_all(files={"A.java": "\n".join(lines)})
    name = f"{repo.path.parent.name}/{repo.path.name}"
    weighted_labels = [("design", 1), ("design", 4), ("none", 3), ("unclear", 1), ("none", 4)]
    labels = [
        LabelReference(name, commit, "A.java", line, label, "", sample="Java", weight=weight)
        for line, (label, weight) in enumerate(weighted_labels, 1)
    ]
    labels.append(LabelReference(name, commit, "A.java", 6, "design", "", sample="Javadoc"))
    detection, javadoc = modern.run_experiment(
        "it", BUNDLED_MODEL_PATH.read_bytes(), None, labels, repo.path.parent.parent
    )
    assert detection.rows[-1][:6] == ["Java", "with the forest", 2, 1 / 5, 1 / 4, 1 / 5]
    assert javadoc.rows == [["with the forest", 3, 2, 0, 1, 2000 / 3]]
