"""The page's table, its keyboard use and its URL, in a real browser."""

import json

import pytest
from helpers import build_java_class

MENU_ROWS = ["Menu.java:10", "Menu.java:4", "Menu.java:6", "Menu.java:8"]


def list_locations(page):
    return page.locator("#rows .place").all_inner_texts()


def download_export(page, button):
    with page.expect_download() as started:
        page.click(button)
    return started.value.path().read_bytes()


def tab_to(page, selector):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    pytest.fail(f"Tab never reaches {selector}")


@pytest.fixture(scope="module")
def shop(create_shared_reports):
    cache = build_java_class(
        "// TODO: evict 🙂 old entries", "one();", "// TODO: drop this by 2020-01-31"
    )
    net = build_java_class("/* 🙂 */ // TODO: retry on timeouts, SHOP-12")
    commits = {
        "2020-01-01": {"Cache.java": f"package shop.cache;\n{cache}"},
        "2023-01-01": {"Net.java": net},
    }
    return create_shared_reports(commits, remote="https://user:secret@github.com/acme/shop.git")


@pytest.fixture
def shop_page(shop, open_page):
    return open_page(shop.write_file("debt.html"))


def test_page_omits_credentials_of_remote(shop):
    assert "secret" not in shop.write_file("debt.html").read_text("utf-8")


def test_page_overview_states_total_first_debt_and_trend(shop_page):
    assert shop_page.inner_text("#headline").startswith("The code admits to 3 debts in 2 files. St")
    assert "was due on 2020-01-31" in shop_page.inner_text("#first-list > li:first-child")
    assert "1 added and 0 paid off since" in shop_page.inner_text("#trend-summary")


def test_table_lists_overdue_debt_first(shop_page):
    first, *others = list_locations(shop_page)
    assert (first, sorted(others)) == ("Cache.java:6", ["Cache.java:4", "Net.java:3"])


def test_table_links_to_line_at_head(shop, shop_page):
    url = shop_page.locator("#rows a:has-text('Net')").get_attribute("href")
    assert url == f"https://github.com/acme/shop/blob/{shop.head}/Net.java#L3"


def test_table_sorts_newest_first_after_two_clicks(shop_page):
    for _ in range(2):
        shop_page.click("th button:text-is('Age')")
    assert list_locations(shop_page)[0] == "Net.java:3"


def test_csv_export_equals_csv_report(shop, shop_page):
    assert download_export(shop_page, "#export-csv") == shop.write_file("debt.csv").read_bytes()


def test_json_export_equals_json_report(shop, shop_page):
    exported = json.loads(download_export(shop_page, "#export-json"))
    assert exported == json.loads(shop.write_file("debt.json").read_bytes())


def test_csv_export_has_only_filtered_rows(shop_page):
    shop_page.click("#by-package button:has-text('shop.cache')")
    assert shop_page.inner_text("#shown") == "2 of 3 debts"
    shop_page.fill("#search", "OLD evict")
    _, row = download_export(shop_page, "#export-csv").decode().splitlines()
    assert "evict 🙂 old entries" in row


def test_tile_replaces_filters_until_cleared(shop_page):
    shop_page.fill("#search", "OLD evict")
    shop_page.click(".tile:has-text('Overdue')")
    assert list_locations(shop_page) == ["Cache.java:6"]
    shop_page.click("#clear")
    assert len(list_locations(shop_page)) == 3


def test_map_selects_file_by_keyboard(shop_page):
    shop_page.wait_for_selector("#map-chart svg")
    tab_to(shop_page, "#map-chart svg")
    visited = {shop_page.inner_text("#map-caption strong")}
    shop_page.keyboard.press("ArrowLeft")
    visited.add(shop_page.inner_text("#map-caption strong"))
    assert visited == {"Cache.java", "Net.java"}
    if shop_page.inner_text("#map-caption strong") != "Net.java":
        shop_page.keyboard.press("ArrowRight")
    shop_page.keyboard.press("Enter")
    assert list_locations(shop_page) == ["Net.java:3"]


def test_table_expands_row_by_keyboard(shop_page):
    shop_page.fill("#search", "retry")
    tab_to(shop_page, ".comment")
    shop_page.keyboard.press("Space")
    assert shop_page.locator(".detail mark").all_inner_texts() == ["TODO"]


def test_page_background_follows_color_scheme(shop_page):
    def get_background_red(scheme):
        shop_page.emulate_media(color_scheme=scheme)
        color = shop_page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
        return int(color.removeprefix("rgb(").partition(",")[0])

    assert get_background_red("dark") < 50 < 200 < get_background_red("light")


def test_page_fits_narrow_viewport(shop_page):
    shop_page.click(".comment")
    shop_page.set_viewport_size({"width": 360, "height": 700})
    shop_page.wait_for_selector("#map-chart svg[width^='3']")
    assert shop_page.locator("html").evaluate("root => root.scrollWidth") == 360


@pytest.fixture(scope="module")
def teams(create_shared_reports):
    def build_source(package, *comments):
        lines = (line for comment in comments for line in (comment, "step();"))
        return f"package {package};\n{build_java_class(*lines)}"

    undo = ["// TODO: Add undo"] * 3
    january = {
        "CODEOWNERS": "/ui/ @acme/ui\n/db/ @acme/data @kim\n",
        "gradle.properties": "version=3.2",
        "ui/Menu.java": build_source("shop.ui", *undo, "// TODO(kim): sort the entries"),
        "ui/Tree.java": build_source("shop.ui.tree", "// todo add undo.", "// TODO drop in 4.0"),
    }
    march = {"db/Pool.java": build_source("shop.db", "// TODO(lee): close it")}
    april = {"Uix.java": build_source("shop.uix", "// FIXME: this is broken")}
    return create_shared_reports({"2020-01-10": january, "2020-03-10": march, "2020-04-10": april})


@pytest.fixture
def teams_page(teams, open_page):
    return open_page(teams.write_file("debt.html"))


@pytest.fixture
def menu_page(teams_page):
    """Filtered, ungrouped and sorted, so that it lists `MENU_ROWS`."""
    teams_page.select_option("[name=team]", "@acme/ui")
    teams_page.fill("#search", "menu")
    teams_page.uncheck("#group")
    teams_page.click("th button:text-is('Comment')")
    teams_page.click("nav a:text-is('Trend')")
    return teams_page


def test_url_restores_view_in_another_tab(teams, menu_page, open_page):
    fragment = "#" + menu_page.url.partition("#")[2]
    assert list_locations(open_page(teams.write_file("debt.html"), fragment)) == MENU_ROWS


def test_url_restores_view_after_reload_and_navigation(menu_page):
    menu_page.reload()
    assert (list_locations(menu_page), menu_page.input_value("#search")) == (MENU_ROWS, "menu")
    menu_page.goto("about:blank")
    menu_page.go_back()
    assert list_locations(menu_page) == MENU_ROWS
    assert menu_page.input_value("[name=team]") == "@acme/ui"
    assert len(download_export(menu_page, "#export-csv").splitlines()) == 1 + len(MENU_ROWS)


def test_back_button_restores_filters_that_tile_replaced(menu_page):
    menu_page.click(".tile:has-text('Waiting')")
    assert list_locations(menu_page) == ["Tree.java:6"]
    menu_page.go_back()
    menu_page.wait_for_selector(".chip:has-text('menu')")
    assert list_locations(menu_page) == MENU_ROWS


def test_invalid_url_fragment_matches_no_debt(teams, open_page):
    fragment = "#team=%3Cb%3E&only=constructor&sort=nothing&page=-7&added=x&%"
    page = open_page(teams.write_file("debt.html"), fragment)
    assert page.inner_text("#rows") == "No debt matches."
    assert "Team: <b>" in page.inner_text(".status")


def test_outlook_states_growth(teams_page):
    assert "Debt is growing: 2 added and 0 paid off" in teams_page.inner_text("#outlook")


def test_first_list_omits_waiting_debt_and_duplicates(teams_page):
    text = teams_page.inner_text("#first-list").lower()
    assert (text.count("drop in 4.0"), text.count("add undo")) == (0, 1)


def test_plan_export_equals_markdown_report(teams, teams_page):
    assert download_export(teams_page, "#export-plan") == teams.write_file("plan.md").read_bytes()


def test_table_groups_duplicates_until_expanded(teams_page):
    assert teams_page.inner_text("#shown") == "8 debts, in 5 rows"
    teams_page.click("#rows button:text-is('and 2 more')")
    assert {*MENU_ROWS[1:], "Tree.java:4"} < set(list_locations(teams_page))


def test_package_filter_includes_subpackages(teams_page):
    teams_page.select_option("[name=package]", "shop.ui")
    assert teams_page.inner_text("#shown") == "6 of 8 debts, in 3 rows"
    assert teams_page.inner_text(".chip") == "Package: shop.ui and its sub-packages"


def test_chip_removes_its_filter(teams_page):
    teams_page.select_option("[name=package]", "shop.ui")
    teams_page.click(".chip")
    assert teams_page.inner_text("#shown") == "8 debts, in 5 rows"


def test_search_matches_package_location_and_team(teams_page):
    def search_locations(words):
        teams_page.fill("#search", words)
        return list_locations(teams_page)

    expected = {
        "shop.db": ["Pool.java:4"],
        "Menu.java:10": ["Menu.java:10"],
        "Menu.java:1": [],
        "ui/Tree.java:6": ["Tree.java:6"],
        "@acme/data": ["Pool.java:4"],
    }
    assert {words: search_locations(words) for words in expected} == expected


def test_team_bar_filters_by_team(teams_page):
    teams_page.click("#by-team button:has-text('@kim')")
    assert list_locations(teams_page) == ["Pool.java:4"]


def test_owner_filter_lists_debt_of_owner(teams_page):
    teams_page.select_option("[name=owner]", "kim")
    assert list_locations(teams_page) == ["Menu.java:10"]


def test_trend_bar_filters_by_period(teams_page):
    teams_page.click("#trend-chart button[title^='Mar 2020'] i")
    assert list_locations(teams_page) == ["Pool.java:4"]
    assert teams_page.inner_text(".chip") == "Added: Mar 2020 (1 added, 1 still here)"
