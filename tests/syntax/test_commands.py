"""End-to-end tests of every language."""

import re
import sys

import pytest
from helpers import PROJECT_ROOT, build_java_class, get_finding_locations, run_process

from satdlint.config import LANGUAGES
from satdlint.syntax import SUFFIXES_BY_LANGUAGE, get_language

SCRIPT = 'f("// TODO no")\n// {}\n'
FILES = {
    **dict.fromkeys(["A.kt", "a.gradle.kts", "A.groovy", "build.gradle", "Jenkinsfile"], SCRIPT),
    **dict.fromkeys(["A.scala", "a.sc", "build.sbt", "ci/Jenkinsfile"], SCRIPT),
    **dict.fromkeys(
        ["Jenkinsfile-nightly", "ci/Jenkinsfile.release", "deploy.jenkinsfile"], SCRIPT
    ),
    **dict.fromkeys(["build.mill", "a.js", "a.jsx", "a.mjs", "a.ts", "a.tsx"], SCRIPT),
    **dict.fromkeys(["a.py", "a.sh", "a.yml", "a.yaml", "a.toml"], '"# TODO no"\n# {}\n'),
    "a.sql": "SELECT '-- TODO no'\n-- {}\n",
    **dict.fromkeys(["pom.xml", "a/pom.xml"], "<project><![CDATA[<!-- TODO -->]]>\n<!-- {} -->"),
}


def build_files(comment):
    return {name: template.format(comment) for name, template in FILES.items()}


@pytest.mark.parametrize("comment", ["TODO: split this", "This is an ugly hack, we should fix it."])
@pytest.mark.parametrize("arguments", [[], ["--staged"]])
def test_check_reports_debt_in_every_file_type(repo, comment, arguments):
    other_files = ["other.xml", "mypom.xml", "Jenkinsfile.md", "Jenkinsfiles/notes"]
    repo.stage_files(dict.fromkeys(other_files, "<!-- TODO -->\n// TODO") | build_files(comment))
    findings = repo.get_check_json(*arguments)["findings"]
    actual = [(finding["path"], finding["line"], finding["text"]) for finding in findings]
    assert sorted(actual) == sorted((name, 2, comment) for name in FILES)


def test_check_applies_directive_in_every_language(repo):
    repo.commit_all(files=build_files("TODO: split this satdlint: ignore"))
    assert get_finding_locations(repo.get_check_json()) == []


def test_check_applies_baseline_in_every_language(repo):
    repo.commit_all(files=build_files("TODO: split this"))
    repo.run_satdlint("check", "--write-baseline", "baseline.json")
    assert get_finding_locations(repo.get_check_json("--baseline", "baseline.json")) == []


def test_check_reports_only_selected_languages(repo):
    repo.commit_all(files=build_files("TODO: split this"))
    assert get_finding_locations(repo.get_check_json("--languages", "maven")) == [
        ("a/pom.xml", 2),
        ("pom.xml", 2),
    ]


def test_staged_check_matches_debt_in_class_converted_to_kotlin(repo):
    todo = "// TODO: evict the oldest entries when the cache is full"
    repo.commit_all(files={"src/main/java/A.java": build_java_class(todo)})
    repo.run_git("rm", "-q", "src/main/java/A.java")
    repo.stage_files(
        {"src/main/kotlin/A.kt": f"class A {{\n  fun work() {{\n    {todo}\n  }}\n}}\n"}
    )
    result = repo.run_satdlint("check", "--staged", "--fail-on=debt")
    assert result.returncode == 0 and "paid off" not in result.stdout


@pytest.fixture(scope="module")
def hook_file_patterns():
    hooks = (PROJECT_ROOT / ".pre-commit-hooks.yaml").read_text()
    patterns = re.findall(r"(?m)^  files: (.*)", hooks)
    assert len(patterns) == hooks.count("- id:") > 0
    return patterns


def test_hook_file_patterns_match_every_language(hook_file_patterns):
    paths = [*FILES, *(f"a{suffix}" for each in SUFFIXES_BY_LANGUAGE.values() for suffix in each)]
    assert [path for path in paths if not all(re.search(p, path) for p in hook_file_patterns)] == []


def test_hook_file_patterns_reject_name_that_only_ends_with_pom(hook_file_patterns):
    assert not any(re.search(pattern, "mypom.xml") for pattern in hook_file_patterns)


@pytest.mark.parametrize("name", SUFFIXES_BY_LANGUAGE)
def test_get_language_returns_row_with_that_name(name):
    assert get_language(name).name == name


def test_staged_check_of_java_code_imports_no_other_language_and_no_rule(repo):
    repo.commit_all(files={"A.java": build_java_class("run(); // TODO: add paging")})
    repo.stage_files({"B.java": "class B {}"})
    script = "import sys; from satdlint.cli import main; main(); print(*sys.modules)"
    output = run_process(sys.executable, "-c", script, "check", "--staged", cwd=repo.path).stdout
    modules = re.findall(
        r"satdlint\.(?:syntax\.languages\.|detection\.(?:code\.|tag_))(\w+)", output
    )
    assert modules == ["jvm"]


def test_settings_accept_exactly_the_languages_of_the_table():
    assert tuple(SUFFIXES_BY_LANGUAGE) == LANGUAGES


@pytest.mark.parametrize(("path", "delimiter"), [("a.py", "#"), ("a.sql", "--"), ("a.js", "//")])
def test_check_finds_tag_after_commented_out_code(repo, path, delimiter):
    repo.stage_files({path: f"{delimiter} size = limit {delimiter} fixme rounding\n"})
    assert [finding["tag"] for finding in repo.get_check_json()["findings"]] == ["FIXME"]


@pytest.mark.parametrize(("path", "delimiter"), [("a.py", "#"), ("a.sql", "--")])
def test_check_ignores_licence_header_in_each_comment_syntax(repo, path, delimiter):
    lines = ["Licensed to the Acme Foundation under", "one agreement.", "This is an ugly hack."]
    repo.stage_files({path: "".join(f"{delimiter} {line}\n" for line in lines)})
    assert repo.get_check_json()["findings"] == []


@pytest.mark.parametrize(
    ("arguments", "expected"), [([], ["A.java"]), (["--min-confidence=0.7"], ["A.java", "a.py"])]
)
def test_check_raises_only_default_threshold_outside_jvm(repo, arguments, expected):
    repo.stage_files({"A.java": "// This could be faster.", "a.py": "# This could be faster."})
    assert [path for path, _ in get_finding_locations(repo.get_check_json(*arguments))] == expected
