import pytest
from helpers import build_java_class, get_finding_locations

from satdlint.conditions.project_versions import ProjectVersions
from satdlint.pipeline.project import open_project
from satdlint.pipeline.resolve import create_disk_files
from satdlint.report.codeowners import read_codeowners

PARENT = "<parent><version>33</version></parent>"
LIBRARY = "<dependencies><dependency><version>9.9</version></dependency></dependencies>"


def build_pom(body):
    return (
        f'<?xml version="1.0"?><project xmlns="http://maven.apache.org/POM/4.0.0">{body}</project>'
    )


@pytest.mark.parametrize(
    ("files", "version"),
    [
        (
            {"pom.xml": build_pom(f"{PARENT}{LIBRARY}<version> 3.2-SNAPSHOT </version>")},
            "3.2-SNAPSHOT",
        ),
        ({"pom.xml": build_pom(LIBRARY + PARENT)}, "33"),
        ({"pom.xml": build_pom(LIBRARY)}, None),
        (
            {
                "pom.xml": build_pom(
                    "<version>${a}${b}</version><properties><a>2.1</a></properties>"
                )
            },
            "2.1",
        ),
        (
            {
                "pom.xml": build_pom(
                    "<version>${a}</version><properties><a>${a}${a}</a></properties>"
                )
            },
            None,
        ),
        (
            {"pom.xml": build_pom("<version>${a}</version>"), ".mvn/maven.config": "-Da=2.2\n"},
            "2.2",
        ),
        ({"pom.xml": build_pom("<version>999-SNAPSHOT</version>")}, None),
        ({"gradle.properties": "#version=1\nkotlin.version=2\n version : 3.1 \r\n"}, "3.1"),
        ({"build.gradle.kts": 'ktlint {\n  version = "1.2"\n}\nversion = "5.4.0"\n'}, "5.4.0"),
        ({"build.gradle": "group 'a'\r\nversion '1.0-SNAPSHOT'\r\n"}, "1.0-SNAPSHOT"),
        ({"build.gradle": 'version = "${base}.0"', "gradle.properties": "base=2.1"}, "2.1.0"),
        ({"build.gradle": "version = findProperty('1.0')"}, None),
        ({"gradle.properties": "VERSION_NAME=5.0.0-RC1"}, "5.0.0-RC1"),
        ({"gradle.properties": "version=1.0", "a/gradle.properties": "version=2.0"}, "2.0"),
        (
            {
                "pom.xml": build_pom("<version>1.0</version>"),
                "a/pom.xml": build_pom("<version>${a}</version>"),
            },
            "1.0",
        ),
    ],
)
def test_get_version_reads_nearest_build_file(repo, files, version):
    repo.stage_files(files)
    project_files = create_disk_files(open_project([str(repo.path)], {}))
    assert ProjectVersions(project_files, None).get_version("a/src") == version


def test_project_files_note_invalid_file_and_continue(repo):
    repo.stage_files(
        {"pom.xml": "<project>", "gradle.properties": "version=2", "CODEOWNERS": "* kim"}
    )
    project = create_disk_files(open_project([str(repo.path)], {}))
    assert read_codeowners(project, None).get_teams("A.java") == []
    assert ProjectVersions(project, None).get_version() == "2"
    assert [note.split()[0] for note in project.notes] == ["CODEOWNERS", "pom.xml"]


@pytest.fixture
def milestones(repo):
    files = {
        "A.java": build_java_class("// TODO: make private in 4.0", "one();", "// TODO: evict"),
        "Z.java": build_java_class("// FIXME: loses the last row, rewrite in 5.0"),
    }
    repo.commit_all(files=files)
    return repo


def test_report_lists_milestones_last_if_version_is_unknown(milestones, get_inventory):
    inventory = get_inventory()
    assert get_finding_locations(inventory) == [("A.java", 5), ("Z.java", 3), ("A.java", 3)]
    assert any("set `release`" in note for note in inventory["notes"])


def test_report_lists_reached_milestone_first_and_later_one_last(milestones, get_inventory):
    milestones.write_file("gradle.properties", "version=4.0.0-SNAPSHOT")
    first, _, last = get_inventory()["findings"]
    assert [(f["overdue"], f["waiting"], f["reasons"][0]) for f in (first, last)] == [
        (True, False, "was due in release 4.0"),
        (False, True, "waits for release 5.0"),
    ]


def test_report_prefers_release_setting_to_build(milestones, get_inventory):
    milestones.write_file("gradle.properties", "version=4.0.0-SNAPSHOT")
    inventory = get_inventory("--release=3.9")
    assert get_finding_locations(inventory) == [("A.java", 5), ("Z.java", 3), ("A.java", 3)]
    assert inventory["release"] == "3.9"


def test_report_has_no_note_for_module_version_or_unranked_file(repo, get_inventory):
    repo.run_git("remote", "add", "origin", "git@github.com:acme/shop.git")
    repo.commit_all(
        files={"a/pom.xml": build_pom("<!-- TODO: remove in 4.0 --><version>3.0</version>")}
    )
    found = get_inventory()
    assert (found["findings"][0]["waiting"], found["notes"]) == (True, [])
