"""The page, in a real browser."""

import json
import re
import shutil
from datetime import date

import pytest
from helpers import build_java_class, run_process

from satdlint.findings import DEBT_RULES, Debt
from satdlint.report.page import render_page
from satdlint.report.records import DebtItem, FileRisk, Inventory, Trend, TrendPeriod

CHARTS = "#map, #trend, #breakdown, #tiles"


def get_listed_comments(page):
    return page.locator("#rows .place").all_inner_texts()


def test_page_escapes_comments_paths_and_authors(commit_on_date, write_report, open_page):
    markup = "</script><!--<script><img src=x onerror=alert(1)> $data"
    files = {"&lt;i&gt;.java": build_java_class(f"// TODO: escape {markup} \u202eevil")}
    commit_on_date("2020-01-01", files, author="a&lt;b")
    page = open_page(write_report("debt.html"))
    page.click(".comment")
    detail = page.inner_text(".detail")
    assert f"{markup} \\u202eevil" in detail
    assert "&lt;i&gt;.java:3" in detail and "by a&lt;b" in detail
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_page_csp_blocks_injected_script(write_report, browser):
    file = write_report("debt.html")
    injected_script = "<script>document.body.dataset.ran = 1</script></body>"
    file.write_text(file.read_text("utf-8").replace("</body>", injected_script), "utf-8")
    with browser.new_page() as page:
        page.goto(file.as_uri())
        assert page.inner_text("#headline") == "No source file was checked."
        assert page.get_attribute("body", "data-ran") is None


def test_page_reports_unreadable_file_without_debt(repo, write_report, open_page):
    repo.stage_files({"A.java": build_java_class("one();"), "Broken.java": bytes(range(32)) * 9})
    page = open_page(write_report("debt.html", status=2))
    assert page.inner_text("#headline") == "No debt was found in 1 file."
    assert "Broken.java: " in page.inner_text("#errors")
    assert "Nothing is committed yet" in page.inner_text("#notes")
    assert page.locator("#all, #first, #trend").filter(visible=True).count() == 0


@pytest.fixture(scope="module")
def ten_thousand_findings(tmp_path_factory):
    files = [FileRisk(f"F{n}.java", False, n > 1900, n / 2000, "risky") for n in range(2000)]
    debts = []
    for n in range(10_000):
        file = files[n % len(files)]
        location = (file.path, n + 1, 1, n + 1, 9)
        finding = Debt(DEBT_RULES[n % 5], *location, None, "Debt", f"TODO item{n}.", 0.896, (), "")
        debts.append(DebtItem(finding, file, f"p{n % 300}", (), age_days=n, group_priority=n + 1))
    inventory = Inventory("big", ["."], None, None, debts, files, None, [], [], {}, 0)
    file = tmp_path_factory.mktemp("page") / "big.html"
    file.write_text(render_page(inventory), "utf-8")
    return file


def test_page_renders_one_table_page_of_many_findings(ten_thousand_findings, open_page):
    page = open_page(ten_thousand_findings)
    assert page.inner_text("#page") == "Page 1 of 200"
    assert page.locator("body *").count() < 4000
    page.click("#next")
    assert get_listed_comments(page) == [f"F{n}.java:{n + 1}" for n in range(50, 100)]


def test_page_search_finds_debt_beyond_first_table_page(ten_thousand_findings, open_page):
    page = open_page(ten_thousand_findings)
    page.fill("#search", "item9999.")
    assert get_listed_comments(page) == ["F1999.java:10000"]


def test_page_rounds_confidence_down(tmp_path, open_page):
    """Shown as 90%, a confidence of 0.896 would seem to fire a gate."""
    page = open_page(write_large_page(tmp_path, 3, 1, confidence=0.896))
    assert page.locator("#rows td").last.inner_text() == "89%"


def test_page_shows_code_debt_and_earlier_fixes(repo, write_report, open_page):
    tangled = [f"if (a{n} > {n}) {{ total += cache.get(a{n}); }}" for n in range(600)]
    files = {f"Small{n}.java": build_java_class("one();") for n in range(25)}
    todo = "// TODO: evict: this loses the last row"
    repo.commit_all(files={**files, "Z.java": build_java_class(todo, *tangled)})
    fix = repo.commit_all(
        "Fix the crash on empty carts", {"Z.java": build_java_class(todo, *tangled[1:])}
    )
    repo.commit_all(files={"Cart.kt": 'fun total(): Int = TODO("sum the lines")'})
    repo.run_git("remote", "add", "origin", "git@gitlab.com:acme/shop.git")
    page = open_page(write_report("debt.html"))
    link = f"a[href='https://gitlab.com/acme/shop/-/commit/{fix}']"
    assert page.locator(f"#first-list {link}").count() == 1
    page.click(".comment:has-text('evict')")
    assert "Fix the crash on empty carts" in page.inner_text(f".detail div:has({link})")
    page.select_option("[name=only]", "Admitted in code")
    assert get_listed_comments(page) == ["Cart.kt:1"]


def test_page_map_label_filters_by_its_file(tmp_path, open_page):
    page = open_page(write_large_page(tmp_path, 230, 40))
    names = page.locator("#map-chart .name")
    assert names.count() > 1
    for name in names.all():
        for across in (0.1, 0.5, 0.9):
            box = name.bounding_box()
            name.click(position={"x": box["width"] * across, "y": box["height"] / 2})
            assert page.inner_text(".chip") == f"File: {name.text_content()}.java"


def write_large_page(directory, debt_count, file_count, confidence=1):
    """A page whose riskier files hold more debt, each with a comment of two sentences."""
    files = [
        FileRisk(f"ConnectionPoolFactory{n}.java", False, False, n / file_count, "risky")
        for n in range(file_count)
    ]
    debts = []
    for n in range(debt_count):
        file = files[int(file_count * (n / debt_count) ** 0.3)]
        text = f"TODO item{n} needs another look before anyone relies on it. " * 2
        location = (file.path, 1000 + n, 1, 1000 + n, 9)
        finding = Debt(DEBT_RULES[n % 2], *location, None, "Debt", text, confidence, (), "")
        debts.append(
            DebtItem(finding, file, "com.acme.shop.pool", (), age_days=n, group_priority=n + 1)
        )
    start = date(2020, 1, 1)
    periods = [TrendPeriod(f"Q{n} 2020", start, [finding] * n) for n in range(1, 5)]
    trend = Trend("quarter", periods, 0, False)
    inventory = Inventory("big", ["."], None, None, debts, files, trend, [], [], {}, 0)
    (directory / "big.html").write_text(render_page(inventory), "utf-8")
    return directory / "big.html"


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_page_prints_all_filtered_rows(tmp_path, open_page):
    page = open_page(write_large_page(tmp_path, 230, 40), "#type=Design")
    page.pdf(path=tmp_path / "debt.pdf", format="A4")
    text = run_process("pdftotext", "-layout", tmp_path / "debt.pdf", "-").stdout
    overview, _, table = text.partition("Type: Design")
    assert set(re.findall(r"TODO item(\d+) needs another look", table)) == {
        str(n) for n in range(0, 230, 2)
    }
    assert len(re.findall(r"\.java:1\d\d\d\b", table)) == 115
    assert text.count("\f") < 12
    assert overview.index("files that are safer") < overview.index("Added and paid off")
    assert len(get_listed_comments(page)) == 50


@pytest.mark.parametrize("width", [360, 800, 960, 1200])
def test_page_keeps_columns_readable_at_any_width(tmp_path, open_page, width):
    page = open_page(write_large_page(tmp_path, 30, 5))
    page.set_viewport_size({"width": width, "height": 800})
    assert page.locator(".comment").first.bounding_box()["width"] > min(280, width * 0.7)
    if width > 900:
        cells, headings = page.locator(".debt").first.locator("td"), page.locator("th")
        for column in (0, 1, 3, 4, 5, 6):
            assert cells.nth(column).bounding_box()["x"] == headings.nth(column).bounding_box()["x"]
    heights = page.locator(".whole").evaluate_all("all => all.map((end) => end.offsetHeight)")
    assert len(heights) == 30 and max(heights) < 25


def test_page_shows_median_age_and_reference_date(commit_on_date, write_report, open_page):
    commit_on_date("2010-03-01", {"A.java": build_java_class("// TODO: evict")})
    commit_on_date("2021-03-03", {"B.java": build_java_class("// TODO: retry")})
    commit_on_date("2021-03-04")
    page = open_page(write_report("debt.html"))
    assert page.inner_text(".tile:has-text('Median age') b") == "5 years"
    assert "Ages count to the last commit (2021-03-04), not to today" in page.inner_text("#outlook")


def test_page_expanded_row_shows_whole_comment(commit_on_date, write_report, open_page):
    lines = [f"// and then step{n} {'goes on and on ' * 20}until{n}" for n in range(12)]
    commit_on_date(
        "2020-01-01",
        {"A.java": build_java_class("// TODO: rework this", *lines[:6], "//", *lines[6:])},
    )
    page = open_page(write_report("debt.html"))
    assert "until11" not in page.inner_text("#rows")
    page.click(".comment")
    source = page.inner_text(".detail pre")
    assert all(line in source for line in lines)
    (finding,) = json.loads(page.text_content("script[type]"))["inventory"]["findings"]
    assert page.inner_text(".comment") == finding["text"]


def test_page_omits_charts_for_one_debt(commit_on_date, write_report, open_page):
    files = {"A.java": build_java_class("// TODO: evict"), "B.java": build_java_class("one();")}
    commit_on_date("2020-01-01", files)
    page = open_page(write_report("debt.html"))
    assert page.inner_text("#headline") == "The code admits to one debt, in A.java."
    assert "too short to tell whether debt is growing" in page.inner_text("#outlook")
    assert page.locator(CHARTS).filter(visible=True).count() == 0
    assert "Fault-prone files are" in page.inner_text("#terms")


def test_page_omits_all_sections_without_debt(commit_on_date, write_report, open_page):
    commit_on_date("2020-01-01", {"A.java": build_java_class("// TODO: evict")})
    commit_on_date("2020-01-01", {"A.java": build_java_class("one();")})
    commit_on_date("2020-06-01")
    page = open_page(write_report("debt.html"))
    assert page.inner_text("#headline") == "No debt was found in 1 file."
    assert page.locator(f"{CHARTS}, #first, #all, #outlook").filter(visible=True).count() == 0
