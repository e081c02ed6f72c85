import math
import random
import sys
from array import array

import pytest
from fault_corpus import build_java_file
from helpers import run_process
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile, pack_model
from satdlint.risk.bayes import MODEL_KIND, BayesFilter, extract_filter_tokens, to_probability
from satdlint.syntax.java_tokens import TOKEN_CLASSES, tokenize_source
from satdlint.training.fitting.naive_bayes import count_tokens, export_filter, fit_weights


def fit_filter(files, token_class="ALL", bayes="bernoulli"):
    tokenized = (
        (extract_filter_tokens(text, token_class, bayes), faulty) for text, faulty in files
    )
    vocabulary, counts = count_tokens(tokenized)
    exported = export_filter(vocabulary, fit_weights(counts, bayes), token_class, bayes)
    return BayesFilter(ModelFile(pack_model(MODEL_KIND, *exported), "risk.model"))


@pytest.mark.parametrize("token_class", TOKEN_CLASSES)
@pytest.mark.parametrize("bayes", ["bernoulli", "multinomial"])
def test_predict_probability_matches_scikit_learn(token_class, bayes):
    rng = random.Random(3)
    texts = [build_java_file(f"C{index % 5}", index % 3 == 0, rng) for index in range(40)]
    faulty = [rng.random() < (0.7 if index % 3 == 0 else 0.2) for index in range(40)]
    actual = fit_filter(zip(texts, faulty, strict=True), token_class, bayes)

    counts = CountVectorizer(
        analyzer=lambda text: tokenize_source(text, token_class)
    ).fit_transform(texts)
    prior = (sum(faulty) + 1) / (len(faulty) + 2)
    model = {"bernoulli": BernoulliNB, "multinomial": MultinomialNB}[bayes]
    expected = model(class_prior=[1 - prior, prior]).fit(counts, faulty).predict_proba(counts)
    assert list(map(actual.predict_probability, texts)) == pytest.approx(expected[:, 1], rel=1e-9)


def test_filter_smooths_unseen_token():
    files = [("a a b", True), ("b", False), ("b", False), ("c", False)]
    bernoulli, multinomial = fit_filter(files), fit_filter(files, bayes="multinomial")
    assert bernoulli.compute_token_contributions("new new") == {
        "new": pytest.approx(math.log(5 / 3))
    }
    assert multinomial.compute_token_contributions("new new") == {"new": pytest.approx(0)}
    faulty = 2 / 6 * (2 / 3) * (1 / 3) * (1 - 2 / 3) * (1 - 1 / 3)
    clean = 4 / 6 * (1 / 5) * (1 / 5) * (1 - 3 / 5) * (1 - 2 / 5)
    assert bernoulli.predict_probability("a new") == pytest.approx(faulty / (faulty + clean))


def test_token_contributions_sum_to_log_odds():
    model = fit_filter([("a a b", True), ("b c", False)], bayes="multinomial")
    text = "a a a c new"
    assert model.bias + sum(model.compute_token_contributions(text).values()) == pytest.approx(
        model.score_text(text)
    )


def test_to_probability_does_not_overflow():
    assert [to_probability(odds) for odds in (-1e6, 0, 1e6)] == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("settings", "weights"),
    [
        ({"token_class": "SOME"}, [1.0]),
        ({"bayes": None}, [1.0]),
        ({"bias": "high"}, [1.0]),
        ({"unseen_weight": math.inf}, [1.0]),
        ({}, [math.nan]),
        ({}, [1e308]),
        ({}, [1.0, 2.0]),
    ],
)
def test_filter_rejects_malformed_model(settings, weights):
    valid_settings = {"token_class": "ALL", "bayes": "bernoulli", "bias": 0, "unseen_weight": 0}
    sections = {"filter.tokens": ["a"], "filter.weights": array("d", weights)}
    model = ModelFile(
        pack_model(MODEL_KIND, {"filter": valid_settings | settings}, sections), "risk.model"
    )
    with pytest.raises(SatdlintError, match=r"risk\.model is damaged"):
        BayesFilter(model)


def test_import_does_not_load_numpy():
    script = "import sys, satdlint.risk.bayes; print('numpy' in sys.modules)"
    assert run_process(sys.executable, "-c", script).stdout == "False\n"
