"""0.1.0 wrote the models in tests/released. Expected values come from 0.1.0 unless noted."""

import random
import shutil

import pytest
from helpers import PROJECT_ROOT, build_java_class

from satdlint.detection.classifiers.encoder import Encoder
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile, pack_model

RELEASED = PROJECT_ROOT / "tests" / "released"
TEXTS = [
    "this basket is a frankenstein of the tax",
    "someday the basket gets a tax",
    "load the basket of the user",
    "a frankenstein cart",
]


@pytest.fixture(scope="module")
def encoder_file():
    return ModelFile((RELEASED / "deep.model").read_bytes(), "deep.model")


def get_findings(repo, models, *flags):
    (repo.path / "models").mkdir(exist_ok=True)
    for name in models:
        shutil.copy(RELEASED / name, repo.path / "models" / name.removeprefix("paper-"))
    repo.write_file("A.java", build_java_class(*(f"f(); // {text}" for text in TEXTS)))
    report = repo.get_check_json("--models=models", *flags)
    assert not report["errors"]
    return [
        (finding["line"] - 3, finding["rule"], finding["confidence"])
        for finding in report["findings"]
    ]


@pytest.mark.parametrize(
    ("models", "flags"), [(["debt.model"], []), (["debt.model", "deep.model"], ["--no-deep"])]
)
def test_check_with_released_debt_model_returns_released_findings(repo, models, flags):
    assert get_findings(repo, models, *flags) == [
        (0, "design-debt", 0.9967),
        (1, "requirement-debt", 0.987),
        (3, "design-debt", 0.7783),
    ]


def test_check_with_deep_flag_adds_bundled_encoder_to_released_model(repo):
    """The expected values change with the bundled encoder."""
    assert get_findings(repo, ["debt.model"], "--deep") == [
        (0, "design-debt", pytest.approx(0.763, abs=0.001)),
        (1, "requirement-debt", pytest.approx(0.9065, abs=0.001)),
    ]


def test_check_with_released_paper_model_returns_released_findings(repo):
    """The expected values are from 0.2.0."""
    assert get_findings(repo, ["paper-debt.model"]) == [
        (0, "design-debt", 1.0),
        (1, "requirement-debt", 1.0),
        (2, "design-debt", 1.0),
    ]


def test_check_with_format_1_encoder_returns_released_findings(repo):
    assert get_findings(repo, ["debt.model", "deep.model"]) == [
        (0, "design-debt", pytest.approx(0.9152, abs=0.01)),
        (1, "requirement-debt", pytest.approx(0.9241, abs=0.01)),
        (3, "requirement-debt", pytest.approx(0.9176, abs=0.01)),
    ]


def test_encode_text_with_format_1_encoder_returns_released_scores(encoder_file):
    scores = [Encoder(encoder_file).encode_text(text).debt_log_odds for text in TEXTS]
    assert encoder_file.version == 1
    assert scores == pytest.approx([0.05, 0.58, 0.69, 1.4], abs=0.05)


def test_encoder_with_corrupt_onnx_graph_raises_only_satdlint_error(encoder_file):
    rng, error_count = random.Random(0), 0
    for _ in range(150):
        sections = encoder_file.read_sections()
        for _ in range(5):
            sections["onnx"][rng.randrange(len(sections["onnx"]))] = rng.randrange(256)
        try:
            Encoder(ModelFile(pack_model("deep", encoder_file.meta, sections), "it")).encode_text(
                "a tax"
            )
        except SatdlintError as error:
            error_count += "it is damaged" in str(error)
    assert 0 < error_count < 150
