import pytest
from helpers import build_java_class

from satdlint.conditions.due_dates import find_due_date
from satdlint.conditions.tickets import find_ticket


@pytest.mark.parametrize(
    ("text", "ticket"),
    [
        ("TODO(PROJ-123): x", "PROJ-123"),
        ("TODO 48213: x", "48213"),
        ("TODO - 48213: x", "48213"),
        ("TODO-48213: x", "48213"),
        ("FIXME-482 handle overflow", "482"),
        ("todo_48213: x", "48213"),
        ("TODO-SHOP-482: x", "SHOP-482"),
        ("TODO-1: x", None),
        ("TODO-2020-01-15: x", None),
        ("TODO-20200115: x", None),
        ("TODO mask it as XXX-4821", None),
        ("TODO 190618: x", None),
        ("TODO retry on port 48213: x", None),
        ("TODO(!482): x", "!482"),
        ("TODO(bug=48213): x", "bug=48213"),
        ("TODO(issues/482): x", "issues/482"),
        ("TODO drop UTF-16, PROJ-123", "PROJ-123"),
        ("TODO #123 x", "#123"),
        ("TODO#45", "#45"),
        ("TODO acme/shop#7", "acme/shop#7"),
        ("TODO see https://example.com/issues/9.", "https://example.com/issues/9"),
        ("TODO #2 [PROJ-12] x", "PROJ-12"),
        ("HACK#1 x", None),
        ("TODO: slow, SHOP-7 by 2020-01-31", "SHOP-7"),
        ("TODO remove PROJ-12 before release", "PROJ-12"),
        ("TODO(48213): x", "48213"),
        ("TODO(bug 48213): x", "bug 48213"),
        ("TODO(b/48213): x", "b/48213"),
        ("TODO [W-48213] x", "W-48213"),
        ("TODO(kim, #7): x", "#7"),
        ("TODO(shop-482): x", "shop-482"),
        ("TODO: SHOP-7 handle overflow", "SHOP-7"),
        ("TODO: handle overflow SHOP-7", "SHOP-7"),
        ("TODO: implement, see PROJ-12 for details", "PROJ-12"),
        ("TODO: remove once #7 is fixed", "#7"),
        ("TODO: remove when issue 4821 is closed", "issue 4821"),
        ("TODO: redo step #1 (#12)", "#12"),
        ("TODO: read https://example.com/manual#12, then AB-2", "AB-2"),
        ("TODO use UTF-8, see JDK-8012345", "JDK-8012345"),
        ("TODO use UTF-8 and SHA-256, not ISO-8859-1 or SHA3-512 or AES-128", None),
        ("TODO on JDK-17, per RFC-3986, from N-1 on", None),
        ("TODO escape &#39; and #000000 and List#add", None),
    ],
)
def test_find_ticket_returns_referenced_ticket(text, ticket):
    assert find_ticket(text) == ticket


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("TODO fix by 2027-03-01", "2027-03-01"),
        ("TODO [2027/03/01]: x", "2027-03-01"),
        ("TODO remove by the end of March 2027", "2027-03-31"),
        ("TODO remove no later than 2027-03-01", "2027-03-01"),
        ("TODO sort the imports by 2027-03-01", "2027-03-01"),
        ("TODO: filter by 2020-01-01 is hard-coded", None),
        ("TODO reject birthdays after 2020-01-01", None),
        ("TODO remove after 2027/3/1.", "2027-03-01"),
        ("TODO Due: 1st March 2027", "2027-03-01"),
        ("TODO remove after March 5, 2027", "2027-03-05"),
        ("TODO until Feb 2028", "2028-02-29"),
        ("TODO by 2027-04", "2027-04-30"),
        ("TODO by 2027-02-30", None),
        ("TODO by 01/02/2027", None),
        ("TODO (added 2020-01-01) fix", None),
        ("TODO [2020-01-15]: drop the shim", "2020-01-15"),
        ("FIXME(2020-01-15): drop the shim", "2020-01-15"),
        ("TODO: rotate the keys before 2030-01-01", "2030-01-01"),
        ("TODO: after 2030-01-01 this is no longer needed", "2030-01-01"),
        ("TODO: must be removed by 2030.01.15", "2030-01-15"),
        ("TODO: should be migrated before 2030-01-01", "2030-01-01"),
        ("Disabled until 2030-01-01", "2030-01-01"),
        ("FIXME fails before 2000-01-01, remove by 2099-01-01", "2099-01-01"),
        ("TODO: migrate users by 2030-01-01", "2030-01-01"),
        ("TODO(kim) [2030-01-15]: x", "2030-01-15"),
        ("TODO: the rate was 16% until 2020-12-31", None),
        ("TODO: fix parsing for files before 2020-01-01", None),
        ("TODO added by Mark 2019", None),
        ("TODO suggested by Janet, 2020", None),
        ("TODO reported by April 2020", None),
        ("TODO remove after 2023.1 release", None),
        ("TODO remove after 2023.1.2", None),
        ("TODO remove after 2023-06 release", None),
        ("TODO: 2019-06-18 tidy up", None),
        ("FIXME fails for orders placed before 2020-01-01", None),
        ("TODO delete invoices issued before 2020-01-01", None),
        ("FIXME: before 2020-01-01 the feed had no ids", None),
        ("FIXME: returns null after 2038-01-19", None),
        ("FIXME wrong for dates before 2001-01-01", None),
    ],
)
def test_find_due_date_returns_only_deadlines(text, due):
    assert find_due_date(text) == due


def test_check_assigns_ticket_and_date_to_own_finding(repo):
    body = build_java_class(
        "// TODO parse headers",
        "// TODO drop the old format after",
        "//   2030-01-02, see AB-2",
        "// TODO add a limit",
        "//",
        "// The format is at https://example.com/format",
        "f();",
        "// This is an ugly hack. See AB-3.",
    )
    repo.write_file("A.java", body)
    assert [(f["line"], f["ticket"], f["due"]) for f in repo.get_check_json()["findings"]] == [
        (3, None, None),
        (4, "AB-2", "2030-01-02"),
        (6, None, None),
        (10, "AB-3", None),
    ]


@pytest.mark.parametrize(
    "words",
    [
        "step #1",
        "handle the HTTP-404 case",
        "check BASE-64 and ROT-13",
        "steps #10 and #11",
        "colour #333333",
        "use #336699",
        "make the background #123456",
        "Integer.MAX_VALUE-1",
        "MAX_VALUE-1",
        "loop to BUFFER-1",
        "BUFFER_SIZE-16",
        "EAN-13",
        "MPEG-4",
        "H-264",
        "API-26",
        "DALL-3",
        "add LLAMA-2",
        "switch the model to NOVA-3",
        "try NOVA-3",
        "support ABC-128",
        "check ITF-14 barcodes",
        "PKCS#11",
        "numbers such as 8#1777",
        "(2020) tidy up",
        "call resize(1024)",
        "issue 20 requests at once",
        "http://localhost:8080/api",
        "http://localhost:8080/issues/1",
        "https://shop.example.com/api/tickets/7",
        "https://en.wikipedia.org/wiki/ABC-123",
        "https://docs.example.com/manual.html#12",
        "https://github.com/acme/shop/blob/main/A.java#L12",
        "https://github.com/acme/shop/issues",
        "https://issues.example.org/jira/secure/attachment/12345/SHOP-12.patch",
        "https://issues.example.org/jira/secure/Dashboard.jspa?selectPageId=123",
        "https://jira.example.com/projects/SHOP/versions/1234",
        "https://bugs.example.org/bugs/attachment.cgi?id=1234",
        "https://example.net/p/shop/bugs/12/attachment/screen.png",
        "https://stackoverflow.com/questions/30193117/a-bug",
    ],
)
@pytest.mark.parametrize("template", ["TODO {}", "TODO: think again, {}."])
def test_find_ticket_returns_none_for_similar_syntax(template, words):
    assert find_ticket(template.format(words)) is None


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/shop/pull/12#discussion_r1",
        "https://git.example.com/acme/shop/-/merge_requests/12",
        "https://acme.atlassian.net/browse/SHOP-12",
        "https://bugs.example.org/297957",
        "https://jira.example.com/SHOP-12",
        "https://crbug.com/v8/1234",
        "https://example.org/bugzilla/show_bug.cgi?id=6854",
        "https://issuetracker.google.com/224974381",
        "https://youtrack.example.com/issue/KT-1552/a-title",
        "https://dev.azure.com/acme/shop/_workitems/edit/12",
    ],
)
def test_find_ticket_returns_tracker_url(url):
    assert find_ticket(f"TODO ({url}) x") == url


def test_check_ignores_tickets_in_code_and_licence(repo):
    link = "https://example.com/issues/9"
    licence = f"/* Copyright 2020 Acme, valid until 2021-01-01. See {link}\n * TODO: x */\n"
    body = ("// TODO: x", f'// String link = "{link}";', "f();", "// f(AB-12);", "// TODO: y")
    repo.write_file("A.java", licence + build_java_class(*body))
    assert [(f["ticket"], f["due"]) for f in repo.get_check_json()["findings"]] == [
        (None, None)
    ] * 3
