"""Checks that the examples in the documentation behave as described."""

import json
import os
import re
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from helpers import PROJECT_ROOT, Repo, build_java_class, run_process

from satdlint import __version__
from satdlint.config import SETTINGS_BY_KEY

PAGES = [
    PROJECT_ROOT / "README.md",
    *PROJECT_ROOT.glob("docs/*.md"),
    *PROJECT_ROOT.glob("b*/README.md"),
]
PAGES.append(PROJECT_ROOT / "CHANGELOG.md")


def read_page(name):
    return (PROJECT_ROOT / name).read_text("utf-8")


def read_code_block(name, language, index=0):
    return re.findall(rf"(?s)```{language}\n(.*?)```", read_page(name))[index]


def run_shell(script, repo, **env):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return run_process("sh", "-ec", script, cwd=repo.path, env={"PATH": path, **env})


@pytest.fixture
def branch(repo):
    """A repository one commit past origin/main, with one old and one new debt, without tickets."""
    base = repo.commit_all(files={"src/Old.java": build_java_class("// TODO an old one")})
    repo.run_git("update-ref", "refs/remotes/origin/main", base)
    repo.commit_all(files={"src/New.java": build_java_class("// FIXME wrong sum")})
    return repo


@pytest.mark.parametrize("file", PAGES, ids=lambda file: str(file.relative_to(PROJECT_ROOT)))
def test_relative_links_and_anchors_resolve(file):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", file.read_text("utf-8")
    ):
        linked = file.parent / target if target else file
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_readme_example_matches_check_output():
    output = run_process(
        sys.executable, "-m", "satdlint", "check", "examples", cwd=PROJECT_ROOT
    ).stdout
    assert read_code_block("README.md", "text") in output


def test_hook_examples_report_added_debt(repo):
    (entry,) = yaml.safe_load(read_code_block("docs/hooks.md", "yaml"))["repos"]
    hook_ids = [hook["id"] for hook in yaml.safe_load(read_page(".pre-commit-hooks.yaml"))]
    assert entry["hooks"][0]["id"] in hook_ids
    assert re.findall(r"`(satdlint[\w-]*)`", read_page("docs/hooks.md")) == hook_ids
    repo.stage_files({"A.java": build_java_class("// TODO x")})
    assert (
        "1 debt added"
        in run_shell(read_code_block("docs/hooks.md", "sh") + "git commit -m x", repo).stderr
    )


def test_pre_commit_example_works_without_tag(repo, tmp_path):
    pytest.importorskip("pre_commit")
    # Run the published hooks as system hooks; tests/installed covers installation.
    hooks = re.sub(r"python\n *language_version.*", "system", read_page(".pre-commit-hooks.yaml"))
    source = Repo.create_empty(tmp_path / "hooks")
    latest_commit = source.commit_all(files={".pre-commit-hooks.yaml": hooks})
    config = re.sub(r"https:\S+", str(source.path), read_code_block("docs/hooks.md", "yaml"))
    repo.stage_files({".pre-commit-config.yaml": config, "A.java": build_java_class("// TODO x")})
    script = "pre-commit install; git commit -m x; pre-commit autoupdate"
    assert "1 debt added" in run_shell(script, repo, PRE_COMMIT_HOME=str(tmp_path / "home")).stderr
    assert f"rev: {latest_commit}" in (repo.path / ".pre-commit-config.yaml").read_text()


def test_ci_examples_gate_only_new_debt(branch):
    gated = run_shell(read_code_block("docs/ci.md", "sh"), branch)
    assert gated.returncode == 1 and "New.java" in gated.stdout and "Old.java" not in gated.stdout
    accepted = run_shell(read_code_block("docs/ci.md", "sh", 1), branch)
    assert accepted.returncode == 0 and "2 in the baseline" in accepted.stdout


def test_gitlab_and_jenkins_examples_report_only_new_debt(branch):
    job = yaml.safe_load(read_page("examples/gitlab-ci.yml"))["satdlint"]

    def get_reported_paths(status, **variables):
        assert run_shell(job["script"][0], branch, **variables).returncode == status
        file = branch.path / job["artifacts"]["reports"]["codequality"]
        issues = json.loads(file.read_text())
        file.unlink()
        return [issue["location"]["path"] for issue in issues]

    base = branch.run_git("rev-parse", "origin/main")
    request = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ""}
    assert get_reported_paths(1, **request) == ["src/New.java"]
    assert get_reported_paths(0) == [] and "$CI_DEFAULT_BRANCH" in str(job["rules"])
    branch.run_git("checkout", "-b", "merged-result", base)
    target = branch.commit_all(
        files={"src/Theirs.java": build_java_class("// TODO landed meanwhile")}
    )
    branch.run_git("merge", "--no-edit", "main")
    assert get_reported_paths(1, **request | {"CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target}) == [
        "src/New.java"
    ]
    branch.run_git("checkout", "main")

    step, file = re.search(
        r"(?s)sh '(.*?)'.*pattern: '(.*?)'", read_page("examples/Jenkinsfile")
    ).groups()
    assert run_shell(step, branch, CHANGE_TARGET="main").returncode == 1
    assert (branch.path / file).read_text().count("<error ") == 1


def test_maven_and_gradle_examples_fail_on_findings(branch):
    maven = re.search("<commandlineArgs>(.*)<", read_code_block("docs/ci.md", "xml"))[1]
    gradle = re.search("commandLine 'satdlint (.*?)'", read_code_block("docs/ci.md", "groovy"))[1]
    for arguments in (maven, gradle):
        assert "2 findings failed" in branch.run_satdlint(*shlex.split(arguments)).stdout


def test_settings_page_has_valid_example_and_lists_every_setting(repo):
    example = read_code_block("docs/settings.md", "toml")
    repo.write_file(".satdlint.toml", example)
    repo.write_file(
        "A.java", build_java_class(f"// {tomllib.loads(example)['tags'][0]} split this, SHOP-1")
    )
    repo.write_file("third_party/B.java", build_java_class("// TODO theirs"))
    result = repo.run_satdlint("check")
    assert result.returncode == 0 and "1 debt in 1 file; 1 skipped (excluded)" in result.stdout
    listed = re.findall(r"(?m)^\| `([\w-]+)` \|", read_page("docs/settings.md"))
    assert set(listed) == {*SETTINGS_BY_KEY, "version"}


def test_rule_examples_trigger_their_rules(repo):
    examples = dict(re.findall(r"(?m)^\| `(\S+)` \|.*`(//.*?)`", read_page("docs/rules.md")))
    suppressed = read_code_block("docs/rules.md", "java")
    repo.write_file(
        "A.java",
        build_java_class(*(f"f(); {comment}" for comment in [*examples.values(), suppressed])),
    )
    report = repo.get_check_json()
    assert [finding["rule"] for finding in report["findings"]] == list(examples)
    assert (len(examples), report["summary"]["dismissed"]) == (5, 1)


@pytest.mark.parametrize("field", ["ticket", "due", "owner", "milestone"])
def test_field_examples_are_recognized_as_documented(repo, field):
    cells = re.search(rf"(?m)^\| `{field}` \|(.*)\|(.*)\|", read_page("docs/rules.md")).groups()
    recognised, others = (re.findall("`(.*?)`", cell) for cell in cells)
    texts = [text if text.startswith("TODO") else f"TODO: {text}" for text in recognised + others]
    repo.write_file("A.java", build_java_class(*(f"f(); // {text}" for text in texts)))
    found = [finding[field] is not None for finding in repo.get_check_json()["findings"]]
    assert found == [True] * len(recognised) + [False] * len(others)


def test_json_example_has_actual_fields(branch):
    example, actual = json.loads(read_code_block("docs/output.md", "json")), branch.get_check_json()
    assert list(example) == list(actual) and list(example["summary"]) == list(actual["summary"])
    assert list(example["findings"][0]) == list(actual["findings"][0])


def test_report_page_documents_every_json_field(branch):
    report = json.loads(branch.run_satdlint("report", "--format=json").stdout)
    fields = {*report, *report["findings"][0], *report["files"][0], *report["trend"]["periods"][0]}
    documented = re.findall(r"`(\w+)`", read_page("docs/report.md"))
    assert fields - {*documented, *branch.get_check_json()["findings"][0]} == set()


def test_readme_links_every_page_and_gives_ci_test_command():
    readme = read_page("README.md")
    for file in PAGES[1:]:
        assert f"]({file.relative_to(PROJECT_ROOT).as_posix()})" in readme
    assert read_page(".ci/run").splitlines()[-1] in readme.splitlines()


def test_changelog_starts_with_current_version():
    assert re.search(r"(?m)^## (.*)", read_page("CHANGELOG.md"))[1] == __version__


def test_training_page_documents_every_extra():
    for extra in tomllib.loads(read_page("pyproject.toml"))["project"]["optional-dependencies"]:
        assert f"`{extra}`" in read_page("docs/training.md")
