import pytest
from helpers import build_java_class

from satdlint.conditions.project_versions import ProjectVersions
from satdlint.pipeline.project import open_project
from satdlint.pipeline.resolve import create_disk_files

POM = "<project><version>3.${minor}.0</version>%s</project>"
PARENT_POM = "<project><properties><minor>4</minor></properties></project>"
LATIN_9_POM = '<?xml version="1.0" encoding="ISO-8859-15"?><project><name>€</name>'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"build.gradle": "version = '2.0'", "gradle.properties": "version=1.0"}, "2.0"),
        ({"build.gradle": "allprojects {\n a { version = '9.1' }\n version = '2.0'\n}"}, "2.0"),
        ({"build.gradle": "allprojects {\n}\nlint {\n version = '2.0'\n}"}, None),
        ({"build.gradle": 'version = "$base.1"', "gradle.properties": "base=2.0"}, "2.0.1"),
        ({"pom.xml": POM % "", ".mvn/maven.config": "--define=minor=1\n# -Dminor=5\n"}, "3.1.0"),
        ({"a/pom.xml": POM % "<parent/>", "pom.xml": PARENT_POM}, "3.4.0"),
        ({"pom.xml": POM % ""}, None),
        ({"pom.xml": f"{LATIN_9_POM}<version>1.5</version></project>".encode("latin9")}, "1.5"),
    ],
)
def test_get_version_returns_effective_build_version(repo, files, expected):
    repo.stage_files(files)
    assert (
        ProjectVersions(create_disk_files(open_project([str(repo.path)], {})), None).get_version(
            "a"
        )
        == expected
    )


def test_report_uses_highest_release_tag_for_placeholder_version(repo):
    files = {
        "gradle.properties": "version=0-SNAPSHOT",
        "A.java": build_java_class("// TODO remove in 1.10"),
    }
    repo.commit_all(files=files)
    for tag in ("v1.9.0", "v1.10.0", "plugin-7.0"):
        repo.run_git("tag", tag)
    assert "1.10.0" in repo.run_satdlint("report", "--format", "json").stdout
