import csv
import shutil

import pytest
from helpers import Repo, build_java_class

from satdlint.config import Settings
from satdlint.detection.impact.model import ImpactModel
from satdlint.errors import SatdlintError
from satdlint.model_file import ModelFile, pack_model
from satdlint.pipeline.analyze import Analyzer
from satdlint.pipeline.model_loader import ModelLoader, get_model_path, open_model
from satdlint.syntax.document import Document
from satdlint.training.corpora.impact_sheets import read_corrections

LEDGER_TASKS = ["tidy", "rename", "split", "simplify", "move", "extract", "merge", "review"]
SOURCE = build_java_class(
    *(f"run(); // TODO: {task} the ledger code" for task in LEDGER_TASKS),
    "run(); // FIXME: this crashes the demo",
    "run(); // TODO: rename the parser",
)


def find_debts(model_directory, source):
    settings = Settings(models=str(model_directory))
    return Analyzer(settings, ModelLoader(settings)).find_debts(Document("A.java", source))


@pytest.fixture(scope="module")
def adapted_findings(tmp_path_factory):
    """Map each text to its finding, for a team to which all debt of the ledger is high."""
    repo = Repo.create_empty(tmp_path_factory.mktemp("adapted"))
    repo.write_file("A.java", SOURCE)
    repo.run_satdlint("label", "--output=ours.csv")
    with open(repo.path / "ours.csv", newline="") as stream:
        rows = list(csv.DictReader(stream))
    with open(repo.path / "ours.csv", "w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        for row in rows:
            is_parser = "parser" in row["comment"]
            impact = "High" if "ledger" in row["comment"] else "low"
            writer.writerow(row | {"impact": impact, "label": "documentation" * is_parser})
    result = repo.run_satdlint("train", "--corpus=ours.csv", "--adapt", "--output=models")
    assert result.returncode == 0, result.stderr
    debts = find_debts(repo.path / "models", SOURCE + "// TODO: inline the ledger code\n")
    return {debt.text: debt for debt in debts}


def test_adapt_keeps_the_impact_of_each_labelled_comment(adapted_findings):
    texts = ["TODO: tidy the ledger code", "FIXME: this crashes the demo"]
    assert [adapted_findings[text].impact for text in texts] == ["high", "low"]


def test_adapt_keeps_the_type_of_a_labelled_comment(adapted_findings):
    assert adapted_findings["TODO: rename the parser"].rule == "documentation-debt"


def test_adapt_raises_the_impact_of_a_similar_comment(adapted_findings):
    assert adapted_findings["TODO: inline the ledger code"].impact == "high"


def test_read_corrections_rejects_unknown_impact(tmp_path):
    (tmp_path / "ours.csv").write_text("comment,impact\n// TODO: a,urgent\n")
    with pytest.raises(SatdlintError, match=r"ours\.csv:2: unknown impact 'urgent'"):
        read_corrections(str(tmp_path / "ours.csv"))


def test_find_debts_uses_bundled_impact_model_beside_a_custom_debt_model(tmp_path):
    shutil.copy(get_model_path("debt.model", None), tmp_path)
    [debt] = find_debts(tmp_path, "// FIXME: two writers corrupt the index\n")
    assert debt.impact == "high"


@pytest.mark.parametrize(("change", "expected"), [(0, True), (1, False)])
def test_impact_model_decides_kinds_unless_debt_model_has_its_own(change, expected):
    debt = open_model(get_model_path("debt.model", None))
    weights = debt.read_array("kinds.weights")
    weights[0] += change
    custom = ModelFile(pack_model(debt.kind, debt.meta, {"kinds.weights": weights}), "custom")
    model = ImpactModel(open_model(get_model_path("impact.model", None)), custom)
    assert model.decides_kinds is expected
