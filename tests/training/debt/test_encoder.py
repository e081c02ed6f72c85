import random
import sys

import numpy as np
import pytest
from helpers import create_java_comment, run_process

from satdlint.detection.classifiers.encoder import Encoder, EnsembleWeights
from satdlint.detection.classifiers.wordpiece import WordPieceTokenizer
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile
from satdlint.training.corpora.comments import LabelledComment
from satdlint.training.debt import recipe as ngram_recipe
from satdlint.training.debt.encoder import pretrained, recipe
from satdlint.training.debt.encoder.examples import select_examples
from satdlint.training.debt.encoder.export import export_encoder
from satdlint.training.debt.evaluation import open_detector
from satdlint.training.debt.experiments import build_experiments
from satdlint.training.debt.rows import build_rows

NOUNS = ["order", "cart", "price", "user", "stock", "invoice", "tax", "coupon", "parcel", "refund"]
TEMPLATES = [
    ("none", "load the {} of the {}"),
    ("none", "check that the {} has a {}"),
    ("none", "sort each {} by {}"),
    ("design", "this {} is an ugly mess of a {}"),
    ("test", "TODO cover the {} and the {}"),
]
VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", "todo", *NOUNS]
VOCABULARY += sorted({word for _, text in TEMPLATES for word in text.split() if word.islower()})
VOCABULARY = list(dict.fromkeys(VOCABULARY))


def build_corpus(size=900):
    rng = random.Random(0)
    return [
        LabelledComment(rng.choice("abc"), label, "// " + text.format(*rng.sample(NOUNS, 2)))
        for label, text in rng.choices(TEMPLATES, k=size)
    ]


@pytest.fixture
def tiny_encoder(monkeypatch):
    """Replace the pretrained checkpoint with a small, randomly initialized BERT."""
    pytest.importorskip("torch", reason="needs the `train-deep` extra")
    rng, hidden_size = np.random.default_rng(0), 48
    shapes = {
        "embeddings.word_embeddings.weight": (len(VOCABULARY), hidden_size),
        "embeddings.position_embeddings.weight": (64, hidden_size),
        "embeddings.token_type_embeddings.weight": (2, hidden_size),
    }
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(pretrained.LAYER_COUNT)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        parts = [f"attention.self.{part}" for part in ("query", "key", "value")]
        for part in *parts, "attention.output.dense", "intermediate.dense", "output.dense":
            shapes |= {
                f"{layer}.{part}.weight": (hidden_size, hidden_size),
                f"{layer}.{part}.bias": (hidden_size,),
            }
    weights = {name: rng.normal(0, 0.15, shape).astype("f") for name, shape in shapes.items()}
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = np.ones(hidden_size, "f")
        weights[f"{name}.LayerNorm.bias"] = np.zeros(hidden_size, "f")
    encoder = pretrained.convert_checkpoint(VOCABULARY, weights)
    monkeypatch.setattr(pretrained, "download_encoder", lambda: encoder)
    return encoder


def test_experiments_module_does_not_import_torch():
    script = "import sys, satdlint.training.debt.experiments; print('torch' in sys.modules)"
    assert run_process(sys.executable, "-c", script).stdout == "False\n"


def test_select_examples_ignores_held_out_project():
    def build_examples(comments):
        rows = build_rows(comments)
        row_mask = rows.broadcast_comment_values(comment.project != "c" for comment in comments)
        return select_examples(rows, row_mask, 2, WordPieceTokenizer(VOCABULARY))

    relabelled = [c._replace(label="design") if c.project == "c" else c for c in build_corpus()]
    assert all(
        map(np.array_equal, build_examples(build_corpus()), build_examples(relabelled), strict=True)
    )
    assert set(build_examples(build_corpus()).debt_target) == {0, 1}


def test_quantized_encoder_approximates_torch_network(tiny_encoder):
    import torch

    from satdlint.training.debt.encoder.network import EncoderNetwork

    for name in "head.weight", "head.pool":
        tiny_encoder.weights[name][:] = np.random.default_rng(0).normal(
            0, 0.3, tiny_encoder.weights[name].shape
        )
    texts = [comment.text for comment in build_corpus(30)]
    tokens = [WordPieceTokenizer(VOCABULARY).encode_text(text) for text in texts]
    padded = torch.tensor([row + [-1] * (20 - len(row)) for row in tokens])
    exact = EncoderNetwork(tiny_encoder.weights)(padded).numpy()[:, :-1]
    encoder = Encoder(
        ModelFile(
            export_encoder(tiny_encoder.weights, VOCABULARY, EnsembleWeights(0, 0, 0)), "deep.model"
        )
    )
    quantized = np.array(
        [[each.debt_log_odds, *each.kind_scores] for each in map(encoder.encode_text, texts)]
    )
    assert np.abs(quantized - exact).mean() < 0.2 * exact.std(axis=0).mean()


def build_training_examples():
    rows = build_rows(build_corpus())
    return select_examples(rows, np.ones(len(rows.words), bool), 1, WordPieceTokenizer(VOCABULARY))


def test_prune_encoder_keeps_four_attention_heads(tiny_encoder):
    from satdlint.training.debt.encoder.pruning import prune_encoder

    pruned = prune_encoder(tiny_encoder.weights, build_training_examples())
    assert pruned["0.qkv.weight"].shape == (3 * 4 * 4, 48)


def test_prune_encoder_preserves_scores_of_exported_model(tiny_encoder):
    from satdlint.training.debt.encoder.pruning import prune_encoder

    def compute_scores(weights):
        model = export_encoder(weights, VOCABULARY, EnsembleWeights(0, 0, 0))
        encoder = Encoder(ModelFile(model, "deep.model"))
        return [encoder.encode_text(each.text[3:]).debt_log_odds for each in build_corpus(50)]

    tiny_encoder.weights["head.weight"][:] = np.random.default_rng(0).normal(0, 0.3, 48)
    pruned = prune_encoder(tiny_encoder.weights, build_training_examples())
    assert np.corrcoef(compute_scores(tiny_encoder.weights), compute_scores(pruned))[0, 1] > 0.8


def test_fit_model_is_deterministic(tiny_encoder, job, tmp_path):
    model = recipe.fit_model(build_corpus(), job)
    assert model == recipe.fit_model(
        build_corpus(), job._replace(output_directory=tmp_path / "again")
    )


def test_fit_model_returns_encoder_that_flags_debt(tiny_encoder, job):
    model = recipe.fit_model(build_corpus(), job)
    encoder = Encoder(ModelFile(model, "deep.model"))
    debt, plain = "this tax is an ugly mess of a cart", "sort each tax by cart"
    assert encoder.encode_text(debt).debt_log_odds > encoder.encode_text(plain).debt_log_odds
    detector = open_detector(ngram_recipe.fit_model(build_corpus(), job), model)
    [explained] = detector.explain_comment(create_java_comment(f"// {debt}"))
    assert explained.is_flagged and "encoder" in explained.stage


def test_deep_experiment_scores_every_project(tiny_encoder, job):
    detection, kinds, _ = build_experiments(build_corpus, job)["deep"].prepare()()
    assert [[row[0] for row in table.rows] for table in (detection, kinds)] == [
        ["a", "b", "c", "mean"],
        ["design", "test", "macro"],
    ]
    assert detection.rows[-1][detection.columns.index("F1")] > 0.9


def test_fit_model_rejects_too_few_rows(tiny_encoder, job):
    with pytest.raises(SatdlintError, match="too few rows"):
        recipe.fit_model(build_corpus(20), job)
