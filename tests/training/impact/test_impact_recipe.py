from pathlib import Path

import numpy as np
import pytest
from helpers import Repo

from satdlint.detection.impact.inputs import ImpactInput
from satdlint.detection.impact.model import OUTPUT_COUNT, ImpactModel
from satdlint.detection.impact.network import ConvolutionalNetwork
from satdlint.model_file import ModelFile, pack_model
from satdlint.training.corpora.impact import (
    LabelledFinding,
    read_impact_references,
    read_written_examples,
    resolve_impact_references,
)
from satdlint.training.impact.experiment import build_tables, score_order
from satdlint.training.impact.recipe import fit_model
from satdlint.training.job import Job


def build_finding(impact, repo="a/b"):
    return LabelledFinding(repo, ImpactInput("tag", False, "TODO"), impact, "design", "debt")


def test_impact_corpus_shares_no_repository_between_roles():
    roles = ("fit", "test", "calibrate", "test-code")
    repos = [repo for role in roles for repo, _ in read_impact_references(role)]
    assert len(repos) == len(set(repos)) > 150


def test_resolve_impact_references_reads_comment_and_code(tmp_path):
    repo = Repo.create_empty(tmp_path / "shop" / "cart")
    source = '// Sums. TODO: add\n// paging\nclass A { fun f() = TODO("later") }\n'
    repo.commit_all(files={"A.kt": source})
    common = {"path": "A.kt", "impact": "low", "type": "design", "verdict": "debt"}
    references = [
        common
        | {"source": source, "tag": tag, "line": line, "column": column}
        | {"end_line": "2", "end_column": "10"}
        for source, tag, line, column in (("comment", "TODO", "1", "10"), ("code", "", "3", "21"))
    ]
    findings = resolve_impact_references(tmp_path, "shop/cart", "HEAD", references)
    assert [each.input[:3] for each in findings] == [
        ("tag", False, "TODO: add paging"),
        ("stub", False, "later"),
    ]


def test_score_order_averages_over_repositories():
    impacts = ["low"] * 19 + ["high"] * 2
    findings = [
        *map(build_finding, impacts),
        build_finding("high", "c/d"),
        build_finding("medium", "c/d"),
    ]
    scores = -np.arange(len(findings), dtype=float)
    assert score_order(findings, scores) == pytest.approx([0.75, 0.475, 0.5])


def test_exported_network_matches_torch():
    pytest.importorskip("torch")
    from satdlint.training.impact.network import NetworkConfig, concatenate_fields, train_network

    rng = np.random.default_rng(0)
    rows = [
        (index % 8, [rng.integers(3, 50, rng.integers(6)).tolist() for _ in range(4)])
        for index in range(64)
    ]
    inputs = [concatenate_fields(*row) for row in rows]
    config = NetworkConfig(embedding_width=8, filter_count=6, learning_rate=0.1, batch_size=4)
    trained = train_network(
        rng.normal(size=(50, 12)), inputs, rng.random((64, OUTPUT_COUNT)), config
    )
    sections = trained.export_sections(np.ones(OUTPUT_COUNT))
    network = ConvolutionalNetwork(ModelFile(pack_model("impact", {}, sections), "exported"))
    actual = [network.compute_logits(*row) for row in rows]
    np.testing.assert_allclose(actual, trained.compute_logits(inputs), atol=0.05)


def test_fit_model_ranks_its_training_examples():
    pytest.importorskip("torch")
    examples = [each._replace(repo="a/b") for each in read_written_examples()]
    model = ImpactModel(ModelFile(fit_model(examples, Job(Path(), Path())), "fitted"))
    ranking = build_tables(model, examples, [])[0]
    assert {row[0]: row[-1] for row in ranking.rows}["The impact model"] > 0.95
