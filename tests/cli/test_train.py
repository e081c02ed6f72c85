import pytest
from fault_corpus import create_fault_corpus
from helpers import PROJECT_ROOT, build_java_class

from satdlint.model_file import ModelFile, pack_model

# The paper's recipe keeps a tenth of the phrases, so it needs many.
NOUNS = [f"w{number}" for number in range(90)]
TEMPLATES = {
    "none": "load the {} of the {}",
    "design": "this {} is a frankenstein of the {}",
    "requirement": "someday the {} gets a {}",
}


@pytest.fixture
def run_train(repo, tmp_path):
    manifest, repos = create_fault_corpus(tmp_path / "faults", {"app": ["1", "2"], "lib": ["1"]})
    rows = (
        f"{label},// {template.format(*nouns)}\n"
        for label, template in TEMPLATES.items()
        for nouns in zip(NOUNS[::2], NOUNS[1::2], strict=True)
    )
    repo.write_file("ours.csv", "label,comment\n" + "".join(rows))
    options = (f"--corpus={manifest}", f"--repos={repos}", "--output=out", "--jobs=1")
    return lambda *arguments: repo.run_satdlint("train", *options, *arguments)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_train_writes_models_that_check_uses(repo, run_train, recipe):
    status = run_train("--corpus=ours.csv", f"--recipe={recipe}").returncode
    risk = ModelFile((repo.path / "out/risk.model").read_bytes(), "risk.model")
    assert (status, risk.meta["trained_on"], "text" in risk.meta) == (
        0,
        ["app-1", "app-2", "lib-1"],
        recipe == "default",
    )
    repo.write_file(
        "A.java",
        build_java_class(*(f"f(); // {w.format('bag', 'tax')}" for w in TEMPLATES.values())),
    )
    report = repo.get_check_json("--models=out", "--ignore=fault-prone")
    rules = [finding["rule"] for finding in report["findings"]]
    assert (rules, report["errors"]) == (["design-debt", "requirement-debt"], [])


def test_train_evaluate_accepts_comma_list_and_writes_no_model(repo, run_train):
    assert run_train("--evaluate=EX4,risk").returncode == 0
    expected = {"ex4.csv", "risk-summary.csv", "index.html"}
    written = {file.name for file in (repo.path / "out").iterdir()}
    assert {name for name in written if name in expected or name.endswith(".model")} == expected


def test_train_rejects_unknown_corpus_before_writing(repo, run_train):
    repo.write_file("notes.csv", "comment,verdict\n// so,debt\n")
    result = run_train("--corpus=notes.csv")
    assert result.returncode == 2 and "notes.csv lacks a column" in result.stderr
    assert not (repo.path / "out").exists()


def test_train_ignores_encoder_of_earlier_run(repo, run_train):
    repo.write_file("out/deep.model", (PROJECT_ROOT / "bundled_models/deep.model").read_bytes())
    repo.write_file("A.java", build_java_class("// this w0 is a frankenstein of the w1"))
    run_train("--corpus=ours.csv")
    assert len(repo.get_check_json("--models=out", "--ignore=fault-prone")["findings"]) == 1


def test_check_reports_encoder_of_another_run(repo):
    debt = ModelFile((PROJECT_ROOT / "tests/released/debt.model").read_bytes(), "debt.model")
    meta = debt.meta | {"encoder_checksum": 1}
    repo.write_file("out/debt.model", pack_model(debt.kind, meta, debt.read_sections()))
    repo.write_file("out/deep.model", (PROJECT_ROOT / "tests/released/deep.model").read_bytes())
    repo.write_file("A.java", build_java_class("// TODO add paging"))
    assert "was not fitted with" in repo.run_satdlint("check", "--models=out").stderr
