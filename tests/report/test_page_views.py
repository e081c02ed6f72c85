"""The page's filters, scope and exports, in a real browser."""

import json

import pytest
from helpers import build_java_class

HIGH = "FIXME: this loses the last row when the buffer is full"


def build_source(*comments):
    return build_java_class(*(line for text in comments for line in (f"// {text}", "step();")))


@pytest.fixture(scope="module")
def reports(create_shared_reports):
    """Ten debts in March, two more in June, and three paid off in December."""
    steps = [f"TODO: merge parser{n} into the base class" for n in range(7)]
    menu = ["TODO: make private in 4.0", "TODO: drop the shim in 4.0.0", HIGH]
    march = {
        "CODEOWNERS": "/ui/ @acme/ui\n/web/ @Acme/UI\n/db/ @acme/data\n",
        "db/Pool.java": build_source(*steps),
        "ui/Menu.java": build_source(*menu),
    }
    june = {
        "web/Form.java": build_java_class("// TODO: validate the form", "// and trim each field"),
        "Cart.kt": "package `in`.shop.cart\n// TODO: split the totals into a class\nclass Cart\n",
    }
    december = {"db/Pool.java": build_source(*steps[:4])}
    return create_shared_reports({"2020-03-10": march, "2020-06-10": june, "2020-12-10": december})


@pytest.fixture
def page(reports, open_page):
    return open_page(reports.write_file("debt.html"))


def list_locations(page):
    return page.locator("#rows .place").all_inner_texts()


def list_options(page, name):
    return page.locator(f"[name={name}] option").all_inner_texts()


def download_text(page, button):
    with page.expect_download() as started:
        page.click(button)
    return started.value.path().read_text("utf-8")


def test_headline_and_trend_give_same_totals(page):
    texts = page.locator("#outlook, #trend-summary").all_inner_texts()
    assert ["2 added and 3 paid off since 2020-04-01" in text for text in texts] == [True, True]


def test_filters_merge_spellings_of_team_milestone_and_package(page):
    options = {name: list_options(page, name)[2:] for name in ("team", "milestone", "package")}
    assert options == {
        "team": ["@acme/data", "@acme/ui"],
        "milestone": ["4.0"],
        "package": ["in", "in.shop", "in.shop.cart"],
    }


def test_tile_keeps_team_filter(page):
    page.select_option("[name=team]", "@acme/data")
    page.click(".tile:has-text('Without a ticket')")
    assert page.inner_text("#shown") == "4 of 9 debts"


def test_overview_follows_team_filter(page):
    page.select_option("[name=team]", "@acme/data")
    texts = page.locator("#headline, .tile:has-text('Without a ticket') b").all_inner_texts()
    assert texts == ["Team @acme/data: 4 debts in 1 file.", "4"]


def test_impact_filter_lists_high_impact_debt(page):
    page.select_option("[name=impact]", "High")
    assert list_locations(page) == ["Menu.java:7"]


def test_headline_click_lists_debts_to_start_with(page):
    page.click("#headline button:text-is('Start with the one that has a high impact.')")
    assert list_locations(page) == ["Menu.java:7"]


def test_json_export_holds_filtered_rows(page):
    page.select_option("[name=impact]", "High")
    findings = json.loads(download_text(page, "#export-json"))["findings"]
    assert [finding["text"] for finding in findings] == [HIGH]


def test_plan_export_holds_filtered_rows(page):
    page.fill("#search", "parser2")
    tasks = [line for line in download_text(page, "#export-plan").splitlines() if "[ ]" in line]
    assert tasks == ["- [ ] `TODO: merge parser2 into the base class`"]


def test_back_restores_view_before_dropdown(page):
    page.select_option("[name=team]", "@acme/data")
    page.select_option("[name=team]", "@acme/ui")
    page.go_back()
    page.wait_for_selector(".chip:has-text('@acme/data')")
    assert page.input_value("[name=team]") == "@acme/data"


def test_paid_off_bar_lists_removed_debts(page):
    page.click("#trend-chart .paid:enabled")
    assert list_locations(page) == ["Pool.java:11", "Pool.java:13", "Pool.java:15"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"the last row"', ["Menu.java:7"]),
        ('"row last"', []),
        ("defect", ["Menu.java:7"]),
        ("Form.java:4", ["Form.java:3"]),
        ("// and trim", ["Form.java:3"]),
    ],
)
def test_search_finds_phrase_type_and_inner_line(page, query, expected):
    page.fill("#search", query)
    assert list_locations(page) == expected


def test_chip_removal_moves_focus_to_next_chip(page):
    page.select_option("[name=impact]", "High")
    page.select_option("[name=team]", "@acme/ui")
    page.press(".chip >> nth=0", "Enter")
    assert page.inner_text(":focus") == "Team: @acme/ui"
