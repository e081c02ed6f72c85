import random

import pytest
from helpers import build_java_class

from satdlint.report.codeowners import CodeOwners


@pytest.mark.parametrize(
    ("pattern", "path", "on_github", "on_gitlab"),
    [
        ("*", "a/b/C.java", True, True),
        ("*.java", "a/b/C.java", True, True),
        ("*.JAVA", "C.java", False, False),
        ("/*", "a/C.java", False, False),
        ("/a/", "a/b/C.java", True, True),
        ("/b/", "a/b/C.java", False, False),
        ("b/", "a/b/c/C.java", True, True),
        ("C.java/", "C.java", False, False),
        ("/a", "a/b/C.java", True, False),
        ("b", "a/b/C.java", True, False),
        ("**/b", "a/b/C.java", True, False),
        ("b/C.java", "a/b/C.java", False, True),
        ("a/*", "a/C.java", True, True),
        ("a/*", "a/b/C.java", False, False),
        ("/a/**", "a/b/C.java", True, False),
        ("/a/**/C.java", "a/C.java", True, True),
        ("/a/**/*.java", "a/b/c/C.java", True, True),
        ("/a/*/C.java", "a/b/c/C.java", False, False),
        ("?.java", "C.java", True, True),
        ("[BC].java", "C.java", False, True),
        ("my\\ code/", "my code/C.java", True, True),
        ("\\#a/", "#a/C.java", False, True),
        ("\\[a\\]/", "[a]/C.java", True, True),
    ],
)
def test_get_teams_matches_patterns_by_host_dialect(pattern, path, on_github, on_gitlab):
    found = [CodeOwners(f"{pattern} @kim", gitlab).get_teams(path) for gitlab in (False, True)]
    assert found == [["@kim"] * on_github, ["@kim"] * on_gitlab]


GITHUB_RULES = "* @all\n/a/ @one kim@example.com # @ex\n/a/free\n!/a/ @not\n/a/ nobody\n"


@pytest.mark.parametrize(
    ("path", "expected"),
    [("B.java", ["@all"]), ("a/B.java", ["@one", "kim@example.com"]), ("a/free/B.java", [])],
)
def test_get_teams_uses_last_valid_github_rule(path, expected):
    assert CodeOwners(GITHUB_RULES, is_gitlab=False).get_teams(path) == expected


def test_codeowners_lists_invalid_github_lines():
    assert CodeOwners(GITHUB_RULES, is_gitlab=False).invalid_lines == [4, 5]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("db/RowTest.java", ["@all", "@acme/data", "@@maintainer"]),
        ("db/Pool.java", ["@all", "@kim", "@lee"]),
        ("db/generated/Kept.java", ["@all"]),
        ("db/RowQuery.java", ["@all", "@acme/sql"]),
    ],
)
def test_get_teams_combines_gitlab_sections(path, expected):
    rules = """
        * @all
        [Data][2] @acme/data
        db/
        db/Pool.java @kim nobody # @lee
        !db/generated/
        db/generated/Kept.java @late
        ^[Tests] @@maintainer
        *Test.java
        [data] @acme/sql
        *Query.java
    """
    assert CodeOwners(rules, is_gitlab=True).get_teams(path) == expected


def test_get_teams_returns_only_owners_in_random_input():
    pieces = ["*", "**", "/", "a", "[", "]", "\\", "!", "#", " ", " @kim", "\n", "^", "?", "-"]
    choose = random.Random(1)
    texts = ["".join(choose.choices(pieces, k=8)) for _ in range(2000)]
    found = {team for t in texts for lab in (0, 1) for team in CodeOwners(t, lab).get_teams("a/a")}
    assert "@kim" in found and all(team.startswith("@kim") for team in found)


@pytest.mark.parametrize(
    ("remote", "paths", "team"),
    [
        ("github.com", [".github/", "", "docs/"], "@in.github"),
        ("github.com", ["", "docs/", ".gitlab/"], "@in"),
        ("gitlab.com", [".github/", "docs/", ".gitlab/"], "@indocs"),
        ("example.com", [".gitlab/"], "@in.gitlab"),
    ],
)
def test_report_selects_codeowners_file_by_host(repo, get_inventory, remote, paths, team):
    repo.run_git("remote", "add", "origin", f"https://{remote}/acme/shop.git")
    files = {f"{place}CODEOWNERS": f"\ufeff* @in{place[:-1]}\r\n" for place in paths}
    repo.commit_all(files={**files, "A.java": build_java_class("// TODO: evict")})
    assert get_inventory()["findings"][0]["teams"] == [team]
