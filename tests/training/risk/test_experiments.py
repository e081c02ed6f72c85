"""`risk-fixes` and `risk-commits`, on small repositories with known expected metrics."""

import csv

import pytest
from fault_corpus import create_fault_corpus
from fix_helpers import BEFORE_FIX, FIX_SUBJECT, FIXED, POOL, commit_fixed_pool
from helpers import Repo, build_java_class

from satdlint.errors import SatdlintError
from satdlint.git.repository import Repository
from satdlint.model_file import ModelFile
from satdlint.pipeline.fix_warnings import FixChecker
from satdlint.training import tasks
from satdlint.training.corpora.corpus import Corpus
from satdlint.training.fitting.naive_bayes import FilterSettings
from satdlint.training.risk import buggy_commits, leave_one_out, recipe
from satdlint.training.risk.replay import replay_commits
from satdlint.training.risk.years import read_yearly_releases

FILE_COUNT = 40


def build_commit_env(day, author="a"):
    return {
        "GIT_COMMITTER_DATE": f"{1_500_000_000 + day * 86_400} +0000",
        "GIT_AUTHOR_NAME": author,
    }


def build_source(line_count, word="f"):
    return build_java_class(*(f"{word}{n}(total, {n});" for n in range(line_count)))


def create_corpus(job, header, *rows, others=()):
    file = job.repos_directory.parent / "corpus.csv"
    file.write_text("\n".join([header, *rows]) + "\n")
    return Corpus([str(file), *map(str, others)], job.repos_directory)


def read_results(job, name):
    return list(csv.DictReader((job.output_directory / f"{name}.csv").read_text().splitlines()))


def create_fix_repository(job, name="shop"):
    """Return the corpus row of a repository whose smallest file is fixed in both years."""
    repo = Repo.create_empty(job.repos_directory / "acme" / name)
    files = {f"src/F{n}.java": build_source(20 + n) for n in range(FILE_COUNT)}
    unranked = {"test/T.java": "", "src/package-info.java": "", "src/K.kt": "class K"}
    repo.commit_all("Start", files | unranked, build_commit_env(0))
    for day in range(400, 410):
        repo.commit_all(
            "Fix #12", {"src/F0.java": build_source(20, f"f{day}_")}, build_commit_env(day)
        )
    repo.commit_all(
        "Fix a bump", {"src/F1.java": build_source(9)}, build_commit_env(500, "renovate[bot]")
    )
    repo.commit_all(
        "Extend it",
        {"src/F2.java": build_source(9), "src/Later.java": build_source(9)},
        build_commit_env(600),
    )
    repo.run_git("mv", "src/F0.java", "src/Moved.java")
    repo.commit_all("Move it", env=build_commit_env(700))
    head = repo.commit_all("Fix it again", {"src/Moved.java": ""}, build_commit_env(800))
    return f"acme/{name},{head},java"


def test_read_yearly_releases_labels_by_later_fixes_without_leaking_history(job):
    fixed = create_corpus(
        job, "repo,commit,language,role", f"{create_fix_repository(job)},fit"
    ).load_fixed_repositories()
    [[last, earlier]] = read_yearly_releases(fixed, 3, FilterSettings("ALL", "bernoulli"), job)
    for release, commits in ((last, 11), (earlier, 1)):
        faulty = [p for p, f in zip(release.paths, release.is_faulty, strict=True) if f]
        assert (len(release.paths), faulty) == (FILE_COUNT, ["src/F0.java"])
        assert release.histories[release.paths.index("src/F0.java")].commit_count == commits


def test_risk_fixes_ranks_small_often_fixed_file_first(job):
    corpus = create_corpus(job, "repo,commit,language,role", f"{create_fix_repository(job)},score")
    tasks.evaluate_models(corpus, ["risk-fixes"], job)
    row, mean = read_results(job, "risk-fixes")
    assert (row["files"], row["fixed"], row["size_auc"]) == ("40", "1", "0.000000")
    assert row["auc_over_size"] == mean["auc_over_size"] == "1.000000"


def test_risk_fixes_excludes_held_out_projects_from_training(job, tmp_path, monkeypatch):
    manifest, _ = create_fault_corpus(tmp_path, {"Shop": ["1"], "bank": ["1"], "mail": ["1"]})
    rows = f"{create_fix_repository(job)},score", f"{create_fix_repository(job, 'cart')},fit"
    corpus = create_corpus(job, "repo,commit,language,role", *rows, others=[manifest])
    models, fit = [], recipe.fit_model
    monkeypatch.setattr(recipe, "fit_model", lambda *args: models.append(fit(*args)) or models[-1])
    tasks.evaluate_models(corpus, ["risk-fixes"], job)
    [model] = (ModelFile(data, "risk.model") for data in models)
    assert {name.split("-")[0] for name in model.meta["trained_on"]} == {
        "bank",
        "mail",
        "acme/cart",
    }
    assert "total" not in model.read_strings("filter.tokens")


def test_risk_experiment_excludes_repository_of_held_out_project(job, tmp_path, monkeypatch):
    manifest, _ = create_fault_corpus(tmp_path, {"Shop": ["1"], "bank": ["1"]})
    row = f"{create_fix_repository(job)},fit"
    fitted_on, fit_files = [], leave_one_out.fit_file_weights

    def record_projects(rankings, releases):
        fitted_on.append({ranking.text.project for ranking in rankings})
        return fit_files(rankings, releases)

    monkeypatch.setattr(leave_one_out, "fit_file_weights", record_projects)
    tasks.evaluate_models(
        create_corpus(job, "repo,commit,language,role", row, others=[manifest]), ["risk"], job
    )
    assert fitted_on == [{"bank"}, {"Shop", "acme/shop"}]


def create_commit_rows(job, name, is_rewrite_buggy=1):
    """Return the corpus rows of a repository whose second labelled commit reverts a fix."""
    repo = Repo.create_empty(job.repos_directory / name)
    labels = {
        commit_fixed_pool(repo): 0,
        repo.commit_all("Simplify it", {POOL: BEFORE_FIX}): is_rewrite_buggy,
        repo.commit_all("Add a test", {"test/Big.java": build_source(900)}): 1,
        repo.commit_all("Write the manual", {"README": "text\n" * 2000}): 1 - is_rewrite_buggy,
    }
    return [f"{name},{commit},{buggy:.0E}" for commit, buggy in labels.items()]


def run_commit_experiment(job, rows):
    tasks.evaluate_models(create_corpus(job, "repo,commit,buggy", *rows), ["risk-commits"], job)
    return read_results(job, "risk-commits")


def test_risk_commits_compares_warned_commits_with_those_of_same_size(job):
    metrics = list(run_commit_experiment(job, create_commit_rows(job, "acme/shop"))[0].values())
    assert list(map(float, metrics[2:])) == [4, 0.5, 0.25, 1, 0.5, 0.5]


def test_risk_commits_writes_no_cache_into_corpus(job):
    run_commit_experiment(job, create_commit_rows(job, "acme/shop"))
    assert not (job.repos_directory / "acme/shop/.git/satdlint").exists()


def test_risk_commits_scores_repository_with_weights_of_the_others(job, monkeypatch):
    rows = create_commit_rows(job, "acme/a") + create_commit_rows(job, "acme/b", 0)
    # The sign of the intercept is that of the excess bug rate in the other repository.
    monkeypatch.setattr(buggy_commits, "score_rewrite", lambda _, weights: weights[-1])
    assert [float(row["warned"]) for row in run_commit_experiment(job, rows)[:2]] == [0, 0.25]


def test_replay_commits_gives_branch_only_its_own_ancestry(repo):
    repo.commit_all("Add a pool", {POOL: FIXED.replace("closed)", "closing)")})
    repo.run_git("branch", "feature")
    repo.commit_all(FIX_SUBJECT, {POOL: FIXED})
    repo.run_git("switch", "feature")
    repo.commit_all("Rename a field", {POOL: FIXED})
    on_branch = repo.commit_all("Simplify it", {POOL: BEFORE_FIX})
    repo.run_git("switch", "-")
    repo.run_git("merge", "-s", "ours", "-m", "Merge", "feature")
    after_merge = repo.commit_all("Simplify it", {POOL: BEFORE_FIX})
    source = Repository(str(repo.path), str(repo.path / ".git"))
    results = replay_commits(source, [on_branch, after_merge], {}, FixChecker.check_edit)
    assert [commit for commit, warnings in results.items() if warnings] == [after_merge]


@pytest.mark.parametrize(
    ("header", "row", "experiment", "message"),
    [
        ("repo,commit,buggy", "acme/shop,{id},maybe", "risk-commits", ":2: buggy is 'maybe'"),
        ("repo,commit,buggy", "acme/shop,--all,1", "risk-commits", "not a full commit id"),
        ("repo,commit,buggy", f"acme/shop,{'0' * 40},1", "risk-commits", "has no commit 0000"),
        ("repo,commit,buggy", "acme/shop,{id},1\nacme/shop,{id},0", "risk-commits", "both buggy"),
        ("repo,commit,language,role", "", "risk-fixes", "no repositories"),
        ("repo,commit,buggy", "acme/shop,{id},1", "all", "requires comments or a manifest"),
        ("repo,commit,buggy", "", "risk-commits", "no commits"),
        ("repo,commit,buggy", "acme/shop,{id},1", "risk-fixes", "role is `score`"),
        ("repo,commit,language,role", "acme/shop,main,c,fit", "risk-fixes", "one of java"),
        ("repo,commit,language,role", "acme/shop,main,java,score", "risk-fixes", "lacks a year"),
        (
            "repo,commit,language,role",
            "acme/shop,main,java,fit",
            "risk-commits",
            "has no labelled commits",
        ),
        (
            "repo,commit,language,role",
            "acme/shop,main,java,fit\nacme/shop,main,kotlin,score",
            "risk-fixes",
            ":3: the corpus already has",
        ),
    ],
)
def test_evaluate_models_rejects_invalid_corpus(job, header, row, experiment, message):
    commit = Repo.create_empty(job.repos_directory / "acme/shop").commit_all()
    with pytest.raises(SatdlintError, match=message):
        tasks.evaluate_models(create_corpus(job, header, row.format(id=commit)), [experiment], job)
