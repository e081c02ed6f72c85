"""`check --stdin-filename`."""

import json
import re

import pytest
from helpers import PROJECT_ROOT, build_java_class, get_finding_locations, run_satdlint


def test_stdin_check_equals_check_of_saved_file(repo):
    settings = 'tags = ["DEBT"]\nbaseline = "accepted.json"\nencoding = "gbk"'
    repo.commit_all(files={"src/A.java": build_java_class("// TODO the accepted one")})
    repo.run_satdlint("check", "--write-baseline", "accepted.json")
    repo.write_file(".satdlint.toml", settings)
    edited = build_java_class("// TODO the accepted one", "f();", "// DEBT 拆分").encode("gbk")
    repo.write_file("input", edited)
    with open(repo.path / "input", "rb") as file:
        piped = repo.get_check_json("--stdin-filename", "src/A.java", stdin=file)
    assert [finding["text"] for finding in piped["findings"]] == ["DEBT 拆分"]
    repo.write_file("src/A.java", edited)
    assert piped == repo.get_check_json("src/A.java")


def test_stdin_filename_selects_project_and_language_without_existing_directory(repo, tmp_path):
    repo.write_file(".satdlint.toml", 'fail-on = "debt"')
    text = "<project><!-- TODO upgrade --></project>"
    name = repo.path / "new/module/pom.xml"
    result = run_satdlint(
        "check", "--format=json", "--stdin-filename", name, cwd=tmp_path, input=text
    )
    assert result.returncode == 1
    assert get_finding_locations(json.loads(result.stdout)) == [("repo/new/module/pom.xml", 1)]


def test_stdin_check_skips_excluded_path(repo):
    repo.write_file(".satdlint.toml", 'fail-on = "debt"\nexclude = "vendor/"')
    text = "<project><!-- TODO upgrade --></project>"
    result = repo.run_satdlint("check", "--stdin-filename", "vendor/pom.xml", "-", input=text)
    assert result.returncode == 0 and "1 skipped (excluded)" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "size", "cause"),
    [
        (["A.java", "B.java"], 0, "name no other path"),
        (["A.java", "--staged"], 0, "not allowed with"),
        (["."], 0, "needs a file name"),
        (["A.java"], 33 * 2**20, "larger than the limit"),
    ],
)
def test_stdin_check_rejects_invalid_usage(repo, arguments, size, cause):
    result = repo.run_satdlint("check", "--stdin-filename", *arguments, input=" " * size)
    assert result.returncode == 2 and cause in result.stdout + result.stderr


def test_documented_stdin_example_reports_debt(repo):
    page = (PROJECT_ROOT / "docs/editor.md").read_text("utf-8")
    text, arguments = re.search(r"echo '(.*)' \| satdlint (.*)", page).groups()
    assert repo.run_satdlint(*arguments.split(), input=text).stdout.startswith(
        "src/Cache.java:1:4: "
    )
