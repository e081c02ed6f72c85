import random
from functools import partial

import numpy as np
import pytest
from helpers import PROJECT_ROOT, build_java_class, create_java_comment
from scipy.special import expit

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.classifiers.cascade import CASCADE_KEYS, MODEL_KIND, CascadeClassifier
from satdlint.detection.classifiers.encoder import Encoder
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile, pack_model, serialize_config
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.corpora.references import LabelReference
from satdlint.training.debt.adapt import experiment
from satdlint.training.debt.adapt.correction import PRIOR_SCALES
from satdlint.training.debt.adapt.encoder_stage import EncoderStage
from satdlint.training.debt.adapt.examples import build_examples, compute_negative_weight
from satdlint.training.debt.adapt.ngram_stage import NgramStage
from satdlint.training.debt.adapt.recipe import adapt_models
from satdlint.training.debt.evaluation import open_detector
from satdlint.training.job import Job

NOUNS = ["order", "cart", "price", "user", "stock", "invoice", "tax", "coupon", "parcel", "refund"]
PLAIN = ["load the {} of the {}", "check that the {} has a {}", "sort each {} by {}"]
SLANG = ["this {} is a frankenstein of the {}", "frankenstein {} around the {}"]
UGLY = ["ugly workaround for the {} of the {}", "this {} should be refactored like the {}"]
MISSING = ["{} and {} are not implemented yet", "we don't support a {} with a {} yet"]
UGLY_COMMENT = "// ugly workaround for the basket"
MISSING_COMMENT = "// baskets are not implemented yet"
# Each contradicts the pattern of the other rows.
OUTLIERS = [
    ("defect", "// Kim wrote the ledger on a Friday"),
    ("debt", "/** Returns the total, in the old manner. */"),
    ("debt", "// \u6b64\u5904\u5f85\u5b9a"),
    ("none", "// This is an ugly temporary workaround that should be removed"),
    ("none", "/** This is a nasty kludge. It is not implemented yet. */"),
]


def build_rows(label, templates, count):
    rng = random.Random(count)
    texts = (rng.choice(templates).format(*rng.sample(NOUNS, 2)) for _ in range(count))
    return [LabelledComment("shop", label, f"// {text}") for text in texts]


def build_slang_sheet():
    outliers = [LabelledComment("shop", *row) for row in OUTLIERS]
    return [*build_rows("none", PLAIN, 40), *build_rows("design", SLANG, 20), *outliers]


def predict_kinds(detector, comment):
    return [span.kind for span in detector.find_debt_spans([create_java_comment(comment)])]


def select_flagged(detector, *comments):
    return [comment for comment in comments if predict_kinds(detector, comment)]


def open_detectors(adapted):
    assert adapted.rejection_reason is None
    return open_detector(adapted.debt_model, adapted.deep_model), open_detector(adapted.debt_model)


def write_sheet(repo, comments):
    repo.write_file(
        "ours.csv", "label,comment\n" + "".join(f'{c.label},"{c.text}"\n' for c in comments)
    )


@pytest.fixture(scope="module")
def bundled_models():
    names = ("debt.model", "deep.model")
    return [
        ModelFile((PROJECT_ROOT / "bundled_models" / name).read_bytes(), name) for name in names
    ]


@pytest.fixture(scope="module")
def slang_adaptation(bundled_models):
    return adapt_models(build_slang_sheet(), *bundled_models)


@pytest.fixture(scope="module")
def consistent_adaptation(bundled_models):
    return adapt_models(build_slang_sheet()[: -len(OUTLIERS)], *bundled_models)


def test_adapt_models_learns_new_terms_and_keeps_old_predictions(
    bundled_models, consistent_adaptation
):
    slang = "// this basket is a frankenstein of the tax"
    expected = {
        slang: ["design"],
        "// Ugly workaround until the pool is thread-safe": ["design"],
        "// load the basket of the user": [],
        "// bail out if empty": [],
    }
    assert not load_classifier(bundled_models[0]).classify_text(slang, False).confidence > 0.5
    for detector in open_detectors(consistent_adaptation):
        assert {text: predict_kinds(detector, text) for text in expected} == expected


def test_adapt_models_reports_higher_validation_f1_after_adapting(consistent_adaptation):
    scores = {(row[0], row[1]): row[-1] for row in consistent_adaptation.validation_table.rows}
    for mode in ("default", "--no-deep"):
        assert scores["before", mode] < 0.5 < 0.8 < scores["after", mode]


def test_adapted_model_reproduces_every_label(slang_adaptation):
    for detector in open_detectors(slang_adaptation):
        for row in build_slang_sheet():
            assert bool(predict_kinds(detector, row.text)) == row.is_debt, row
        rewrapped = create_java_comment("/* Sums up. Kim wrote the\n * ledger on a Friday. */")
        [span] = detector.find_debt_spans([rewrapped])
        assert (span.kind, span.evidence) == ("defect", ("Kim wrote the ledger on a Friday",))


def test_adapt_models_keeps_label_overrides_when_adapting_again(slang_adaptation):
    sheet = [
        *build_rows("none", PLAIN, 10),
        *build_rows("none", UGLY, 20),
        *build_rows("debt", MISSING, 21),
    ]
    models = (ModelFile(model, "adapted") for model in slang_adaptation[:2])
    for detector in open_detectors(adapt_models(sheet, *models)):
        assert select_flagged(detector, UGLY_COMMENT, MISSING_COMMENT) == [MISSING_COMMENT]
        assert predict_kinds(detector, OUTLIERS[0][1]) == ["defect"]


def test_adapt_models_accepts_format_1():
    files = (PROJECT_ROOT / "tests" / "released" / name for name in ("debt.model", "deep.model"))
    sheet = [
        *build_rows("none", PLAIN, 20),
        *build_rows("none", SLANG, 20),
        *build_rows("debt", MISSING, 21),
    ]
    for detector in open_detectors(
        adapt_models(sheet, *(ModelFile(f.read_bytes(), f.name) for f in files))
    ):
        assert predict_kinds(detector, "// this basket is a frankenstein of the tax") == []
        assert predict_kinds(detector, "// basket and tax are not implemented yet") != []


def test_stage_log_odds_match_serialized_models(bundled_models):
    debt, deep = bundled_models
    examples, _ = build_examples(
        [*build_slang_sheet(), *build_rows("none", UGLY, 9), *build_rows("debt", MISSING, 8)]
    )
    ngrams, encoder = (
        NgramStage(CascadeClassifier(debt), examples),
        EncoderStage(Encoder(deep), examples),
    )
    first = ngrams.regression.fit_correction(PRIOR_SCALES[-1])
    scores = ngrams.compute_scores(first)
    second = encoder.build_regression(scores).fit_correction(PRIOR_SCALES[-1])
    settings = serialize_config(ngrams.build_config(first), CASCADE_KEYS)
    sections = debt.read_sections() | ngrams.build_sections(first)
    model = ModelFile(pack_model(MODEL_KIND, settings, sections), "debt.model")
    open_encoder = partial(ModelFile, encoder.pack_adapted_model(second), "deep.model")
    for classifier, log_odds in (
        (load_classifier(model), scores.log_odds),
        (load_classifier(model, open_encoder), encoder.compute_log_odds(scores, second)),
    ):
        predictions = map(
            classifier.classify_text,
            examples.masked_texts,
            examples.is_documentation.tolist(),
            strict=True,
        )
        confidences = [prediction.confidence for prediction in predictions]
        np.testing.assert_allclose(confidences, expit(log_odds), atol=1e-4)


def test_adapt_models_learns_types_from_tagged_rows(bundled_models):
    tagged = [*build_rows("none", UGLY, 20), *build_rows("debt", MISSING, 21)]
    sheet = [row._replace(text=f"// TODO: {row.text[3:]}") for row in tagged]
    sheet += [
        *build_rows("none", PLAIN, 40),
        *build_rows("none", UGLY, 3),
        *build_rows("debt", MISSING, 2),
    ]
    adapted = adapt_models(sheet, *bundled_models)
    assert "20 of the rows: labelled none, but a tag" in adapted.notes[0]
    for detector in open_detectors(adapted):
        flagged = select_flagged(detector, UGLY_COMMENT, MISSING_COMMENT, sheet[0].text)
        assert flagged == [MISSING_COMMENT, sheet[0].text]


def test_compute_negative_weight_exceeds_1_only_for_many_easy_negatives(bundled_models):
    classifier = CascadeClassifier(bundled_models[0]).linear_classifier

    def compute_weight(easy_count, hard_count):
        examples, _ = build_examples(
            build_rows("debt", MISSING, 21)
            + build_rows("none", UGLY, hard_count)
            + build_rows("none", ["return the {} of the given {}"], easy_count)
        )
        return compute_negative_weight(examples, classifier)

    assert compute_weight(30, 0) > 10
    assert (compute_weight(0, 30), compute_weight(5, 3)) == (1, 1)


def test_build_examples_notes_each_category_of_ignored_label():
    others = [
        ("unclear", "// maybe"),
        ("none", "// TODO sort"),
        ("debt", "// total = sum(cart);"),
        ("debt", "// load the cart"),
        ("none", "// Load the cart."),
    ]
    sheet = build_slang_sheet() + [LabelledComment("shop", *row) for row in others]
    examples, notes = build_examples(sheet)
    assert examples.labels == [*build_examples(build_slang_sheet())[0].labels, "none", "none"]
    for note, word in zip(
        sorted(notes), ("only code", "a tag", "last label", "unclear"), strict=True
    ):
        assert note.startswith("1 of the rows") and word in note


def test_adapt_models_keeps_other_scores_when_labels_agree(bundled_models):
    ugly = build_rows(
        "debt", ["ugly temporary workaround for the {} and {}, should be removed"], 10
    )
    adapted = adapt_models([*build_rows("none", PLAIN, 20), *ugly], *bundled_models)
    assert adapted.rejection_reason is None and "gain nothing" in adapted.notes[-1]
    debt, deep = (ModelFile(model, "adapted") for model in adapted[:2])
    old, new = (
        load_classifier(bundled_models[0], lambda: bundled_models[1]),
        load_classifier(debt, lambda: deep),
    )
    ambiguous_text = "not sure that this is needed"
    assert (
        0
        < new.classify_text(ambiguous_text, False).confidence
        == pytest.approx(old.classify_text(ambiguous_text, False)[0])
    )


def test_adapt_models_rejects_too_few_rows(bundled_models):
    with pytest.raises(SatdlintError, match=r"too few rows .* 2 \(2 without a tag\) and 0"):
        adapt_models([LabelledComment("shop", *row) for row in OUTLIERS[:2]], *bundled_models)


def test_train_adapt_writes_nothing_for_random_labels(repo):
    sheet = [*build_rows("none", PLAIN, 40), *build_rows("debt", UGLY, 40)]
    labels = random.Random(1).sample([row.label for row in sheet], len(sheet))
    write_sheet(repo, [row._replace(label=label) for row, label in zip(sheet, labels, strict=True)])
    result = repo.run_satdlint("train", "--corpus=ours.csv", "--adapt", "--output=models")
    assert (result.returncode, (repo.path / "models").exists()) == (2, False)
    assert "wrote nothing" in result.stderr and "held out" in result.stdout


def test_label_then_adapt_then_check_reports_labelled_debt(repo):
    labels_by_text = {
        row.text: row.label
        for row in [*build_rows("none", PLAIN, 30), *build_rows("debt", SLANG, 15)]
    }
    repo.write_file(
        "A.java",
        build_java_class(*(f"work(); {text}\n" for text in [*labels_by_text, "// left blank"])),
    )
    assert repo.run_satdlint("label", "--output=ours.csv").returncode == 0
    sheet = (repo.path / "ours.csv").read_text()
    for text, label in labels_by_text.items():
        sheet = sheet.replace(f",,{text},", f",{label.upper()},{text},")
    repo.write_file("ours.csv", sheet.replace(",", ";").encode("utf-16"))
    result = repo.run_satdlint("train", "--corpus=ours.csv", "--adapt", "--output=models")
    assert f"passed over 1 of {len(labels_by_text) + 1} rows" in result.stderr
    assert {file.name for file in (repo.path / "models").iterdir()} == {"debt.model", "deep.model"}
    for mode in ("--deep", "--no-deep"):
        findings = repo.get_check_json("--models=models", mode, "--ignore=fault-prone")["findings"]
        assert len(findings) == list(labels_by_text.values()).count("debt")


def test_adapt_experiment_improves_f1_on_held_out_files(repo, tmp_path, monkeypatch):
    sheet = [
        *build_rows("none", PLAIN, 20),
        *build_rows("design", UGLY, 30),
        *build_rows("requirement", MISSING, 31),
    ]
    commit = repo.commit_all(files={f"A{n}.java": row.text for n, row in enumerate(sheet)})
    name = f"{repo.path.parent.name}/{repo.path.name}"
    labels = [
        LabelReference(name, commit, f"A{n}.java", 1, r.label, "") for n, r in enumerate(sheet)
    ]
    models = [
        (PROJECT_ROOT / "bundled_models" / f"{n}.model").read_bytes() for n in ("debt", "deep")
    ]
    monkeypatch.setattr(experiment, "_SPLIT_COUNT", 1)
    job = Job(tmp_path / "out", repo.path.parent.parent, jobs=1)
    [table] = experiment.run_experiment(*models, labels, job, experiment.TEAMS[:1])
    assert len(table.rows) == 2
    for row in table.rows:
        metrics = dict(zip(table.columns, row, strict=True))
        assert metrics["precision_before"] < 0.7 < 0.9 < metrics["F1_after"]
