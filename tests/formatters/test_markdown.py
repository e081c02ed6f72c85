"""The review summary, read with a CommonMark parser."""

import random

import pytest
from change_helpers import build_class_with_methods
from debt_samples import HIGH_IMPACT, LOW_IMPACT, create_change_result, create_debt
from helpers import build_java_class
from markdown_it import MarkdownIt

from satdlint.findings import Condition, FileError, FixCommit, RiskWarning
from satdlint.formatters.markdown import MAX_SUMMARY_BYTES, format_code_span, format_markdown

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOME = "https://github.com/team/shop"
MARKUP = [
    *("`", "``", "```", "\\", "|", "*", "_", "~~", "[", "]", "]: ", "(", ")", "!", "#", " ", "a"),
    *("<img src=x>", "</details>", "<!--", "[l](x)", "<x:y>", "@team", "#1", "&amp;", ":+1:", "$"),
]


def get_inline_tokens(markdown):
    return [*token.children for token in PARSER.parse(markdown) if token.children]


def get_code_spans(markdown):
    return [token.content for token in get_inline_tokens(markdown) if token.type == "code_inline"]


def get_links(markdown):
    return [t.attrs["href"] for t in get_inline_tokens(markdown) if t.type == "link_open"]


def get_sections(markdown):
    """Map each heading to the first code span of each of its list items."""
    sections = (section.split("\n", 1) for section in markdown.split("\n### ")[1:])
    return {
        title: [get_code_spans(line)[0] for line in body.splitlines() if line.startswith("- `")]
        for title, body in sections
    }


def run_review(repo, *arguments, **options):
    return repo.run_satdlint("check", "--format=markdown", *arguments, **options).stdout


def create_full_result(text):
    """Return a result that has `text` in every field that holds a user's text."""
    condition = Condition("version", text, text, text, "met", text)
    debt = create_debt(text, path=text, condition=condition, consequence=text)
    fix = FixCommit("a" * 40, "2024-01-02", text, [text])
    return create_change_result(
        [debt],
        errors=[FileError(text, text)],
        risk_warnings=[RiskWarning(text, 1, 1, 1, 1, text, text, 1, [text], "", fixes=[fix])],
        file_directives=[(text, 1)],
        notes=[text],
        line_urls={(text, 3): HOME},
        **dict.fromkeys(
            ("removed_debts", "suppressed_findings", "come_due", "nearby_debts"), (debt,)
        ),
    )


def get_structure(markdown):
    """Return everything that the parser finds, except the content of code spans."""
    blocks = [(t.type, "" if t.children else t.content) for t in PARSER.parse(markdown)]
    inline = get_inline_tokens(markdown)
    return blocks, [(t.type, t.attrs, t.type != "code_inline" and t.content) for t in inline]


def generate_markup(rng):
    return "".join(rng.choices(MARKUP, k=rng.randint(1, 12))).strip() or "a"


def test_format_code_span_preserves_text():
    rng = random.Random(0)
    texts = [generate_markup(rng) for _ in range(1000)]
    assert [get_code_spans(f"- {format_code_span(text)}") for text in texts] == [[t] for t in texts]


def test_format_markdown_keeps_structure_for_any_text():
    rng, expected = random.Random(0), get_structure(format_markdown(create_full_result("a")))
    for text in ["a\n\n# b\r- c", "`" * 500, *(generate_markup(rng) for _ in range(150))]:
        assert get_structure(format_markdown(create_full_result(text))) == expected, text


def test_format_markdown_groups_added_debt_by_impact():
    debts = [create_debt(impact, impact=impact) for impact in ("low", "high", "medium")]
    assert list(get_sections(format_markdown(create_change_result(debts))).items()) == [
        (f"Added debt, {impact} impact (1)", [impact]) for impact in ("high", "medium", "low")
    ]


def test_format_markdown_has_only_summary_for_empty_result():
    assert format_markdown(create_change_result()) == "## satdlint\n\nNo debt added, 0 paid off.\n"


def test_format_markdown_collapses_items_after_the_tenth():
    debts = [create_debt(f"TODO {line}", line=line) for line in range(1, 14)]
    collapsed = format_markdown(create_change_result(debts)).partition("<summary>3 more")[2]
    assert get_code_spans(collapsed)[::2] == ["TODO 11", "TODO 12", "TODO 13"]


@pytest.fixture(scope="module")
def oversized_summary():
    debts = [create_debt(f"TODO {'語' * 400}", line=line) for line in range(20_000)]
    return format_markdown(create_change_result(debts, suppressed_findings=[create_debt("hidden")]))


def test_format_markdown_stays_within_size_limit(oversized_summary):
    assert MAX_SUMMARY_BYTES - 2000 < len(oversized_summary.encode()) <= MAX_SUMMARY_BYTES


def test_format_markdown_counts_omitted_items(oversized_summary):
    assert f"- {20_000 - oversized_summary.count('TODO'):,} more do not fit" in oversized_summary


def test_format_markdown_keeps_short_section_after_oversized_one(oversized_summary):
    assert get_sections(oversized_summary)["Newly dismissed (1)"] == ["hidden"]


@pytest.fixture
def branch(repo):
    repo.run_git("remote", "add", "origin", "git@github.com:team/shop.git")
    old_files = {
        "pom.xml": "<project><version>1.0</version></project>",
        "Paid.java": build_java_class("f();", "// TODO drop the legacy reader"),
        "Due.java": build_java_class("// TODO(>=2.0) remove the old flag"),
    }
    repo.base = repo.commit_all(files=old_files)
    new_files = {
        "pom.xml": "<project><version>2.0</version></project>",
        "Paid.java": build_java_class("f();"),
        "src/New (1).java": build_java_class(f"// {HIGH_IMPACT}"),
        "Quiet.java": build_java_class("// FIXME wrong sum satdlint: ignore"),
    }
    repo.head = repo.commit_all(files=new_files)
    return repo


def test_check_lists_each_part_of_a_change(branch):
    assert get_sections(run_review(branch, "--since=HEAD~")) == {
        "Added debt, high impact (1)": [HIGH_IMPACT],
        "Newly dismissed (1)": ["FIXME wrong sum"],
        "Paid off (1)": ["TODO drop the legacy reader"],
        "Come due (1)": ["TODO(>=2.0) remove the old flag"],
    }


def test_check_links_paid_off_debt_to_base_and_the_rest_to_head(branch):
    assert get_links(run_review(branch, "--since=HEAD~")) == [
        f"{HOME}/blob/{branch.head}/src/New%20%281%29.java#L3",
        f"{HOME}/blob/{branch.head}/Quiet.java#L3",
        f"{HOME}/blob/{branch.base}/Paid.java#L4",
        f"{HOME}/blob/{branch.head}/Due.java#L3",
    ]


def test_check_links_no_line_of_uncommitted_file(branch):
    branch.write_file("Due.java", build_java_class("f();", "// TODO moved down"))
    assert get_links(run_review(branch)) == [f"{HOME}/blob/{branch.head}/src/New%20%281%29.java#L3"]


def test_check_links_to_ci_project_if_remote_is_unknown(branch):
    branch.run_git("remote", "set-url", "origin", "https://code.example/team/shop.git")
    env = {"CI_SERVER_URL": "https://code.example", "CI_PROJECT_PATH": "team/shop"}
    assert get_links(run_review(branch, "Due.java", env=env)) == [
        f"https://code.example/team/shop/-/blob/{branch.head}/Due.java#L3"
    ]


def test_check_collapses_old_high_impact_debt_of_edited_methods(repo):
    def build_source(statement):
        edited = [f"// {HIGH_IMPACT}", statement, f"// {LOW_IMPACT}", "g();"]
        edited += [f"// {HIGH_IMPACT} again satdlint: ignore"]
        return build_class_with_methods(edited=edited, other=[f"// {HIGH_IMPACT} too", "h();"])

    repo.commit_all(files={"A.java": build_source("write(1);")})
    repo.stage_files({"A.java": build_source("write(2);")})
    collapsed = run_review(repo, "--staged").partition("<details>")[2]
    assert get_code_spans(collapsed) == [HIGH_IMPACT, "A.java:3"]


def test_check_does_not_repeat_added_debt_as_old_debt(repo):
    repo.commit_all(files={"A.java": build_java_class("write(1);")})
    repo.stage_files({"A.java": build_java_class("write(2);", f"// {HIGH_IMPACT}")})
    assert run_review(repo, "--staged").count(HIGH_IMPACT) == 1
