import pytest
from helpers import create_java_comment

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.classifiers.cascade import CascadeClassifier
from satdlint.detection.classifiers.features import split_words
from satdlint.detection.classifiers.label_overrides import build_override_sections
from satdlint.model_file import ModelFile, pack_model


@pytest.mark.parametrize("is_adapted", [False, True])
def test_create_prefilter_omits_documentation_margin_only_for_adapted_model(debt_model, is_adapted):
    comment = create_java_comment("/** Ugly workaround */")
    score = CascadeClassifier(debt_model).linear_classifier.score_words(
        split_words(comment.text), True
    )
    meta = debt_model.meta | {"floor": score - 0.1, "documentation_odds": 1.0}
    sections = debt_model.read_sections() | (build_override_sections({}) if is_adapted else {})
    model = ModelFile(pack_model(debt_model.kind, meta, sections), "debt.model")
    prefilter = load_classifier(model).create_prefilter()
    candidates = prefilter.find_candidate_spans([comment.text], comment.language, ())
    assert bool(candidates[comment.text]) == is_adapted
