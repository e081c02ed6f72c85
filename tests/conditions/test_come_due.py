import json
import re
import sys
from pathlib import Path
from textwrap import indent

import pytest
from helpers import PROJECT_ROOT, build_java_class, run_process

from satdlint.pipeline import analyze
from satdlint.pipeline.executor import MIN_PARALLEL_FILES
from satdlint.pipeline.project import open_project
from satdlint.syntax.document import Document, LimitError

JAVA_21_TODO = "// TODO(java>=21): use a record pattern"
JAVA_21_PROSE = "// Use a sequenced collection once we require Java 21."
CATALOG = '[libraries]\nguava = "com.google.guava:guava:{}"'


def build_pom(level, version="1.0"):
    properties = f"<maven.compiler.release>{level}</maven.compiler.release>"
    return f"<project><version>{version}</version><properties>{properties}</properties></project>"


def get_conditions(repo, *arguments):
    return [finding["condition"] for finding in repo.get_check_json(*arguments)["findings"]]


def get_come_due_paths(repo, *arguments):
    return [finding["path"] for finding in repo.get_check_json(*arguments)["come_due"]]


@pytest.fixture
def project(repo):
    repo.commit_all(files={"pom.xml": build_pom(17), "src/A.java": build_java_class(JAVA_21_TODO)})
    return repo


def test_check_serializes_condition(project):
    assert get_conditions(project) == [
        {"kind": "version", "subject": "java", "required": "21", "actual": "17", "status": "unmet"}
    ]


def test_report_marks_met_explicit_condition_overdue(project):
    project.commit_all(files={"pom.xml": build_pom(21)})
    [finding] = json.loads(project.run_satdlint("report", "--format=json").stdout)["findings"]
    assert (finding["condition"]["status"], finding["overdue"]) == ("met", True)


@pytest.mark.parametrize(
    ("comment", "gate", "expected"),
    [
        (JAVA_21_TODO, "overdue", 1),
        ("// TODO[>=1.0] make final", "overdue", 1),
        ("// TODO(java>21): inline", "overdue", 0),
        ("// TODO: inline once we require Java 21", "overdue", 0),
        (JAVA_21_PROSE, "overdue", 0),
    ],
)
def test_check_gates_only_met_explicit_condition(repo, comment, gate, expected):
    repo.stage_files({"pom.xml": build_pom(21), "A.java": build_java_class(comment)})
    assert repo.run_satdlint("check", "--fail-on", gate).returncode == expected


@pytest.mark.parametrize("arguments", [(), ("--staged",)])
def test_check_reports_prose_condition_without_other_debt_signal(repo, arguments):
    comment = "/** Returns a copy. Becomes a record once we require Java 17. */"
    repo.stage_files({"pom.xml": build_pom(21), "A.java": build_java_class(comment)})
    assert [each["status"] for each in get_conditions(repo, *arguments)] == ["met"]


def test_check_reports_one_finding_for_debt_and_its_condition(repo):
    repo.stage_files({"A.java": build_java_class("// This is an ugly hack.", JAVA_21_PROSE)})
    assert [each["required"] for each in get_conditions(repo)] == ["21"]


def test_check_notes_condition_that_names_nothing_in_build(project):
    project.write_file("B.java", build_java_class("// TODO(gauva>=33.0): inline"))
    expected = "B.java:3: cannot check `gauva>=33.0`: pom.xml declares no library named gauva"
    assert expected in project.run_satdlint("check").stderr


def test_staged_check_reads_build_from_index(project):
    project.stage_files({"B.java": build_java_class("// TODO(java>=21): inline")})
    project.write_file("pom.xml", build_pom(21))
    assert [each["actual"] for each in get_conditions(project, "--staged")] == ["17"]


def test_check_resolves_cached_condition_against_current_build(project):
    project.commit_all(files={f"B{n}.java": f"class B{n} {{}}" for n in range(MIN_PARALLEL_FILES)})
    project.get_check_json("--ignore=fault-prone")
    project.write_file("pom.xml", build_pom(21))
    assert [each["status"] for each in get_conditions(project, "--ignore=fault-prone")] == ["met"]


@pytest.mark.parametrize(
    ("comment", "build", "path", "old", "new"),
    [
        (JAVA_21_PROSE, {}, "pom.xml", build_pom(17), build_pom(21)),
        ("// TODO: remove in 2.0", {}, "pom.xml", build_pom(17), build_pom(17, "2.0-SNAPSHOT")),
        (
            "// TODO(minSdk>=26)",
            {"app/build.gradle": "minSdk sdk"},
            "gradle.properties",
            "sdk=21",
            "sdk=26",
        ),
        (
            "// Remove once we upgrade to\n// Guava 33.0",
            {"app/build.gradle.kts": "dependencies { api(libs.guava) }"},
            "gradle/libs.versions.toml",
            CATALOG.format("32.1-jre"),
            CATALOG.format("33.0-jre"),
        ),
    ],
)
def test_since_lists_untouched_debt_that_version_change_frees(repo, comment, build, path, old, new):
    repo.commit_all(files={**build, path: old, "app/src/A.java": build_java_class(comment)})
    repo.commit_all(files={path: new})
    assert get_come_due_paths(repo, "--since=HEAD~1") == ["app/src/A.java"]


@pytest.mark.parametrize(
    "files",
    [
        {"pom.xml": build_pom(20)},
        {"lib/pom.xml": build_pom(21)},
        {"pom.xml": build_pom(21), "src/A.java": build_java_class()},
        {"pom.xml": build_pom(21), ".satdlint.toml": 'exclude = ["src/"]'},
        {
            "pom.xml": build_pom(21),
            "src/A.java": build_java_class(f"{JAVA_21_TODO} satdlint: ignore"),
        },
    ],
    ids=["too low", "other module", "paid off", "excluded", "suppressed"],
)
def test_staged_check_lists_no_other_debt_as_come_due(project, files):
    project.stage_files(files)
    assert get_come_due_paths(project, "--staged") == []


def test_staged_check_omits_condition_that_was_already_met(project):
    project.commit_all(files={"pom.xml": build_pom(21)})
    project.stage_files({"pom.xml": build_pom(25)})
    assert get_come_due_paths(project, "--staged") == []


def test_staged_check_passes_gate_with_debt_come_due(project):
    project.stage_files({"pom.xml": build_pom(21)})
    assert project.run_satdlint("check", "--staged", "--fail-on=overdue").returncode == 0


@pytest.mark.parametrize("names", [(), ("pom.xml",)])
def test_hook_lists_debt_come_due_outside_file_filter(project, names):
    project.stage_files({"pom.xml": build_pom(21)})
    output = project.run_satdlint("hook", *names, env={"PRE_COMMIT": "1"}).stdout
    assert "A.java:3:12: TODO(java>=21): use a record pattern" in output


def test_pre_commit_lists_debt_come_due_for_gradle_properties(repo):
    [hook, _] = (PROJECT_ROOT / ".pre-commit-hooks.yaml").read_text().split("\n\n")
    hook = hook[hook.index("- id") :].replace("language: python", "language: system")
    hook = hook.replace("entry: satdlint", f"entry: {Path(sys.executable).as_posix()} -m satdlint")
    hook = re.sub(r".*language_version.*\n", "", hook)
    files = {
        ".pre-commit-config.yaml": f"repos:\n- repo: local\n  hooks:\n{indent(hook, '  ')}\n",
        "build.gradle": "sourceCompatibility = level",
        "gradle.properties": "level=17",
        "A.java": build_java_class(JAVA_21_TODO),
    }
    repo.commit_all(files=files)
    repo.stage_files({"gradle.properties": "level=21"})
    output = run_process(sys.executable, "-m", "pre_commit", "run", cwd=repo.path).stdout
    assert "A.java:3:12: TODO(java>=21)" in output


def test_explain_reports_prose_condition_as_flagged(repo):
    repo.write_file("A.java", build_java_class("/** Becomes a record once we require Java 17. */"))
    assert "flagged as design-debt" in repo.run_satdlint("explain", "A.java:3").stdout


def test_find_debts_refuses_conditions_above_finding_limit(monkeypatch):
    monkeypatch.setattr(analyze, "MAX_FINDINGS", 2)
    document = Document("A.java", "/** A record once we require Java 17. */\nint a;\n" * 3)
    with pytest.raises(LimitError):
        open_project([], {}).analyzer.find_debts(document)


def test_staged_check_lists_debt_of_pom_that_waits_for_managed_dependency(repo):
    def build_managing_pom(version):
        entry = f"<groupId>g</groupId><artifactId>guava</artifactId><version>{version}</version>"
        managed = f"<dependencies><dependency>{entry}</dependency></dependencies>"
        comment = "<!-- TODO(guava>=33.0): drop the exclusion -->"
        return f"<project>{comment}<dependencyManagement>{managed}</dependencyManagement></project>"

    repo.commit_all(files={"bom/pom.xml": build_managing_pom("32.1")})
    repo.stage_files({"bom/pom.xml": build_managing_pom("33.0")})
    assert get_come_due_paths(repo, "--staged") == ["bom/pom.xml"]


def test_staged_check_lists_disabled_test_that_waits_for_version(project):
    test = 'class BTest {\n@Disabled("Enable once we require Java 21")\n@Test void sorts() {}\n}'
    project.commit_all(files={"src/test/BTest.java": test})
    project.stage_files({"pom.xml": build_pom(21)})
    assert "src/test/BTest.java" in get_come_due_paths(project, "--staged")
