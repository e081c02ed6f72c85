"""The plan, as a Markdown parser reads it."""

import csv
import re

import pytest
from helpers import build_java_class
from markdown_it import MarkdownIt


def build_source(*comments):
    return build_java_class(*(line for comment in comments for line in (comment, "step();")))


@pytest.fixture(scope="module")
def reports(create_shared_reports):
    files = {
        ".github/CODEOWNERS": "/ui/ @acme/ui\n/db/ @acme/data\n",
        "ui/Menu.java": build_source(*["// TODO: add undo"] * 7, "// TODO: make private in 4.0"),
        "db/Pool.java": build_source(*(f"// TODO: rework step {n}" for n in range(40))),
        "Main.java": build_source("// TODO(kim): drop the shim by 2020-01-31"),
    }
    remote = "git@github.com:acme/shop.git"
    return create_shared_reports({"2021-01-01": files}, "--release=3.1", remote=remote)


@pytest.fixture
def sections(reports):
    plan = reports.write_file("plan.MD").read_text("utf-8")
    return dict(part.split("\n", 1) for part in plan.split("\n## ")[1:])


def test_plan_leads_with_team_of_most_urgent_task(sections):
    assert (next(iter(sections)), len(sections)) == ("No team", 4)


def test_plan_task_has_text_link_and_reasons(reports, sections):
    assert sections["No team"].strip().splitlines() == [
        "- [ ] `TODO(kim): drop the shim by 2020-01-31`",
        f"  - [`Main.java:3`](https://github.com/acme/shop/blob/{reports.head}/Main.java#L3)",
        "  - Why: was due on 2020-01-31, for `kim`",
    ]


def test_plan_joins_duplicates_into_one_task(sections):
    assert re.fullmatch(r"\n- \[ \] .*\n  - 7 places: .* and 2 more\n.*\n", sections["`@acme/ui`"])


def test_plan_has_at_most_twenty_tasks(sections):
    assert "".join(sections.values()).count("- [ ]") == 20


def test_plan_counts_omitted_debt(sections):
    assert "And 22 more debts." in sections["`@acme/data`"]
    assert "covers 26 of 49 debts and leaves out 23" in sections["Left out"]


def test_plan_counts_waiting_debt_without_listing_it(sections):
    assert "One debt waits for release 4.0; the project is at `3.1`." in sections["Left out"]
    assert "make private" not in "".join(sections.values())


def test_csv_lists_all_debt_with_owner_team_and_milestone(reports):
    with reports.write_file("debt.csv").open(encoding="utf-8-sig", newline="") as file:
        first, *others, last = csv.DictReader(file)
    actual = (first["owner"], len(others), last["teams"], last["milestone"])
    assert actual == ("kim", 47, "'@acme/ui", "4.0")


def test_plan_escapes_repository_text(repo, write_report):
    markup = "@all #12 :tada: **b** [x](http://example.com) <img src=x> `` ` \\"
    name = "a](b)`@kim_.java"
    repo.run_git("remote", "add", "origin", "git@gitlab.com:acme/shop.git")
    repo.commit_all(
        files={"CODEOWNERS": "* @all", name: build_java_class(f"// TODO(kim_lee_): {markup}")}
    )
    plan = write_report("plan.txt", "--format=markdown").read_text("utf-8")
    tokens = [child for block in MarkdownIt().parse(plan) for child in block.children or ()]
    assert {t.type for t in tokens} <= {
        "text",
        "code_inline",
        "link_open",
        "link_close",
        "softbreak",
    }
    (link,) = (token.attrs["href"] for token in tokens if token.type == "link_open")
    assert link.startswith("https://gitlab.com/acme/shop/-/blob/") and link.endswith(".java#L3")
    assert not set("".join(token.content for token in tokens if token.type == "text")) & set(
        "@#<*`"
    )
    assert any("@all #12 :tada: **b**" in token.content for token in tokens)


def test_plan_has_no_tasks_without_debt(repo, write_report):
    repo.commit_all(files={"A.java": build_java_class("one();")})
    plan = write_report("plan.md").read_text("utf-8")
    assert "No debt was found in 1 file." in plan and "##" not in plan


HIGH = "// FIXME: this loses the last row when the buffer is full"
MEDIUM = "// TODO: merge these two parsers into one class"
LOW = "// TODO: would a queue be nicer here?"


def get_task_titles(repo, write_report, files):
    repo.commit_all(files=files)
    lines = write_report("plan.md").read_text("utf-8").splitlines()
    return [f"// {line[7:-1]}" for line in lines if line.startswith("- [ ]")]


def test_plan_leads_with_high_impact_and_omits_low(repo, write_report):
    files = {"A.java": build_source(LOW, MEDIUM, HIGH)}
    assert get_task_titles(repo, write_report, files) == [HIGH, MEDIUM]


def test_plan_lists_low_impact_if_nothing_else_is_left(repo, write_report):
    assert get_task_titles(repo, write_report, {"A.java": build_source(LOW)}) == [LOW]


def test_plan_quotes_consequence_as_reason(repo, write_report):
    repo.commit_all(files={"A.java": build_source(HIGH)})
    assert re.search("Why: high impact: `.*loses the last row", write_report("plan.md").read_text())


def test_plan_joins_debts_that_share_a_ticket(repo, write_report):
    link = "https://issues.example.com/browse/SHOP-12"
    files = {"A.java": build_source(f"{HIGH}, SHOP-12"), "B.java": build_source(f"{MEDIUM} {link}")}
    assert get_task_titles(repo, write_report, files) == [f"{HIGH}, SHOP-12"]


def test_plan_gives_slots_to_high_impact_before_other_teams(repo, write_report):
    files = {
        "CODEOWNERS": "/ui/ @acme/ui\n/db/ @acme/data\n",
        "ui/Menu.java": build_source(MEDIUM),
        "db/Pool.java": build_source(*(f"{HIGH} at step {n}" for n in range(20))),
    }
    assert MEDIUM not in get_task_titles(repo, write_report, files)


def test_plan_includes_debt_whose_condition_is_met(repo, write_report):
    waiting = "// TODO: remove once we require Java 17"
    pom = "<project><properties><maven.compiler.release>21</maven.compiler.release></properties>"
    files = {"pom.xml": f"{pom}</project>", "A.java": build_source(HIGH, waiting)}
    assert set(get_task_titles(repo, write_report, files)) == {waiting, HIGH}
