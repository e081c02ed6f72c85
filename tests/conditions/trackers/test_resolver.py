import pytest

from satdlint.conditions.trackers.resolver import CACHE_TTL_SECONDS, TicketResolver
from satdlint.errors import SatdlintError
from satdlint.findings import Condition, Debt

CLOSED = {"state": "closed", "state_reason": "completed"}
TRACKERS = {
    "rest": ("#", "acme/shop#", CLOSED),
    "graphql": ("#", "acme/shop#", CLOSED),
    "gitlab": ("#", "acme/web/shop#", CLOSED),
    "jira": (
        "SHOP-",
        "SHOP-",
        {"status": {"statusCategory": {"key": "done"}}, "resolution": {"name": "Fixed"}},
    ),
}
"""The prefixes of a ticket in a comment and on the server, and a fixed ticket."""


def create_debt(ticket, **fields):
    return Debt(
        "design-debt", "A.java", 1, 1, 1, 2, None, "", "", 1, (), "", ticket=ticket, **fields
    )


def resolve_tickets(environment, tickets, cache_entries=None):
    debts, notes = TicketResolver(environment).resolve_debts(
        list(map(create_debt, tickets)), {} if cache_entries is None else cache_entries
    )
    return [debt.condition for debt in debts], notes


def get_statuses(environment, tickets):
    return [condition.status for condition in resolve_tickets(environment, tickets)[0]]


def add_fixed_tickets(server, name, count):
    prefix, server_prefix, issue = TRACKERS[name]
    server.issues |= {f"{server_prefix}{number}": issue for number in range(1, count + 1)}
    return [f"{prefix}{number}" for number in range(1, count + 1)]


@pytest.mark.parametrize("name", ["rest", "graphql"])
@pytest.mark.parametrize(
    ("issue", "expected"),
    [
        ({"state": "open", "state_reason": "reopened"}, ("open", "unmet")),
        (CLOSED, ("fixed", "met")),
        ({"state": "closed", "state_reason": None}, ("fixed", "met")),
        ({"state": "closed", "state_reason": "not_planned"}, ("not planned", "unmet")),
        ({"state": "closed", "state_reason": "duplicate"}, ("duplicate", "unmet")),
        (CLOSED | {"labels": [{"name": "status: wontfix"}]}, ("wontfix", "unmet")),
        ({"state": "closed", "pull_request": {"merged_at": "2026-01-01"}}, ("fixed", "met")),
        ({"state": "closed", "pull_request": {"merged_at": None}}, ("unmerged", "unmet")),
        ({"state": "open", "pull_request": {"merged_at": None}}, ("open", "unmet")),
    ],
)
def test_resolve_debts_reads_github_state(server, name, issue, expected):
    server.issues["acme/shop#1"] = issue
    [condition], _ = resolve_tickets(server.get_environment(name), ["#1"])
    assert (condition.actual, condition.status) == expected


@pytest.mark.parametrize(
    ("ticket", "item", "expected"),
    [
        ("#1", {"state": "opened"}, ("open", "unmet")),
        ("#1", {"state": "closed", "moved_to_id": None, "labels": ["bug"]}, ("fixed", "met")),
        ("#1", {"state": "closed", "moved_to_id": 7}, ("moved", "unmet")),
        ("#1", CLOSED | {"_links": {"closed_as_duplicate_of": "a"}}, ("duplicate", "unmet")),
        ("#1", {"state": "closed", "labels": ["closed::won't do"]}, ("won't do", "unmet")),
        ("!1", {"state": "merged"}, ("fixed", "met")),
        ("!1", {"state": "closed"}, ("unmerged", "unmet")),
    ],
)
def test_resolve_debts_reads_gitlab_state(server, ticket, item, expected):
    server.issues[f"acme/web/shop{ticket}"] = item
    [condition], _ = resolve_tickets(server.get_environment("gitlab"), [ticket])
    assert (condition.actual, condition.status) == expected


@pytest.mark.parametrize("deployment_type", ["Cloud", "Server"])
@pytest.mark.parametrize(
    ("category", "resolution", "expected"),
    [
        ("indeterminate", None, ("unmet", "it is open")),
        ("done", {"name": "Done"}, ("met", "it was closed as fixed in 3.2")),
        ("done", {"name": "Won't\x1b Fix"}, ("unmet", "it was closed as Won't Fix")),
        ("done", None, ("unmet", "it was closed without a resolution")),
    ],
)
def test_resolve_debts_reads_jira_state(server, deployment_type, category, resolution, expected):
    server.deployment_type = deployment_type
    server.issues["SHOP-1"] = {
        "status": {"name": "Closed", "statusCategory": {"key": category}},
        "resolution": resolution,
        "fixVersions": [{"name": "3.2"}],
    }
    [condition], _ = resolve_tickets(server.get_environment("jira"), ["SHOP-1"])
    assert (condition.status, condition.evidence) == expected


@pytest.mark.parametrize(
    ("name", "deployment_type", "expected_count"),
    [("graphql", "", 2), ("gitlab", "", 2), ("jira", "Cloud", 3), ("jira", "Server", 3)],
)
def test_resolve_debts_batches_requests(server, name, deployment_type, expected_count):
    server.deployment_type = deployment_type
    statuses = get_statuses(server.get_environment(name), add_fixed_tickets(server, name, 150) * 2)
    assert (set(statuses), len(server.requests)) == ({"met"}, expected_count)


@pytest.mark.parametrize("name", TRACKERS)
def test_resolve_debts_reads_all_pages_and_leaves_missing_ticket_unknown(server, name):
    server.page_size = 2
    tickets = [*add_fixed_tickets(server, name, 5), f"{TRACKERS[name][0]}9"]
    assert get_statuses(server.get_environment(name), tickets) == [*["met"] * 5, "unknown"]


@pytest.mark.parametrize(
    ("name", "deployment_type"),
    [("rest", ""), ("graphql", ""), ("jira", "Cloud"), ("jira", "Server")],
)
def test_resolve_debts_follows_moved_ticket(server, name, deployment_type):
    prefix, server_prefix, issue = TRACKERS[name]
    target = "PAY-7" if name == "jira" else "acme/pay#7"
    server.deployment_type = deployment_type
    server.issues[target], server.moves[f"{server_prefix}1"] = issue, target
    statuses = get_statuses(server.get_environment(name), [f"{prefix}1", f"{prefix}2"])
    assert statuses == ["met", "unknown"]


@pytest.mark.parametrize(
    ("name", "variables", "header", "expected"),
    [
        ("rest", {}, "Authorization", None),
        ("graphql", {}, "Authorization", "Bearer secret"),
        ("gitlab", {"GITLAB_TOKEN": "a"}, "PRIVATE-TOKEN", "a"),
        ("jira", {"GITHUB_TOKEN": "a"}, "Authorization", None),
        ("jira", {"JIRA_API_TOKEN": "a\n"}, "Authorization", "Bearer a"),
        ("jira", {"JIRA_API_TOKEN": "a", "JIRA_USER_EMAIL": "b"}, "Authorization", "Basic Yjph"),
    ],
)
def test_resolve_debts_sends_only_token_of_tracker(server, name, variables, header, expected):
    resolve_tickets(server.get_environment(name, **variables), add_fixed_tickets(server, name, 1))
    assert {request.headers[header] for request in server.requests} == {expected}


@pytest.mark.parametrize("name", TRACKERS)
@pytest.mark.parametrize("status", [301, 307])
def test_resolve_debts_follows_no_redirect_to_other_origin(server, other_server, name, status):
    server.intercept = lambda request: (status, {"Location": other_server.url + request.path}, {})
    statuses = get_statuses(server.get_environment(name), add_fixed_tickets(server, name, 1))
    assert (statuses, other_server.requests) == (["unknown"], [])


@pytest.mark.parametrize("location", ["/login", "/api/v3/../a", "/api/v3/%2e%2e/a", "/api/v33/a"])
def test_resolve_debts_follows_no_redirect_outside_api_path(server, location):
    server.intercept = lambda request: (302, {"Location": location}, {})
    resolve_tickets(server.get_environment("rest"), ["#1"])
    assert len(server.requests) == 1


def test_resolve_debts_requests_no_url_of_link_header(server, other_server):
    server.intercept = lambda request: (200, {"Link": f'<{other_server.url}>; rel="next"'}, [])
    statuses = get_statuses(server.get_environment("gitlab"), ["#1", "#2"])
    assert (statuses, other_server.requests) == (["unknown"] * 2, [])


@pytest.mark.parametrize("name", TRACKERS)
def test_resolve_debts_requests_no_url_of_comment(server, other_server, name):
    paths = ["acme/shop/issues/1", "acme/shop/-/issues/1", "jira/browse/SHOP-1"]
    resolve_tickets(server.get_environment(name), [f"{other_server.url}/{path}" for path in paths])
    assert server.requests + other_server.requests == []


@pytest.mark.parametrize(
    ("name", "response"),
    [
        ("rest", (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1}, {})),
        ("rest", (403, {"retry-after": 60}, {})),
        ("graphql", (200, {}, {"errors": [{"type": "RATE_LIMITED"}]})),
        ("gitlab", (429, {}, b"Retry later")),
        ("jira", (429, {"Retry-After": 5}, {})),
    ],
)
def test_resolve_debts_stops_at_rate_limit_with_one_note(server, name, response):
    server.intercept = lambda request: response
    _, notes = resolve_tickets(server.get_environment(name), add_fixed_tickets(server, name, 150))
    assert (["rate limit" in note for note in notes], len(server.requests)) == ([True], 1)


@pytest.mark.parametrize("name", TRACKERS)
@pytest.mark.parametrize(
    "response",
    [
        *((status, {}, {}) for status in (401, 403, 410, 500, 200, 304)),
        *((200, {}, body) for body in (b"<html>", b"[" * 10**5, None, [1], {"state": 1})),
        (200, {"Content-Encoding": "gzip"}, b"plain"),
        (200, {"Content-Length": 9}, b"{}"),
        (302, {"Location": ""}, {}),
    ],
    ids=lambda response: str(response)[:40],
)
def test_resolve_debts_reports_failure_once_as_unknown(server, name, response):
    server.intercept = lambda request: response
    tickets = add_fixed_tickets(server, name, 2)
    conditions, notes = resolve_tickets(server.get_environment(name), tickets)
    assert ({condition.status for condition in conditions}, len(notes)) == ({"unknown"}, 1)


def test_resolve_debts_keeps_other_answers_after_failed_request(server):
    server.intercept = lambda request: (500, {}, {}) if request.path.endswith("/1") else None
    tickets = add_fixed_tickets(server, "rest", 2)
    assert get_statuses(server.get_environment("rest"), tickets) == ["unknown", "met"]


def test_resolve_debts_refuses_oversized_response(server):
    server.intercept = lambda request: (200, {}, b" " * 17 * 2**20)
    _, notes = resolve_tickets(server.get_environment("rest"), ["#1"])
    assert notes == ["cannot check 1 ticket (#1): GitHub: the response exceeds 16 MiB"]


def test_resolve_debts_shares_one_timeout_between_calls(server):
    server.intercept = lambda request: server.stopped.wait() and None
    resolver = TicketResolver(server.get_environment("rest", SATDLINT_TICKET_TIMEOUT="0.2"))
    resolver.resolve_debts([create_debt("#1")], {})
    server.intercept = lambda request: (200, {}, CLOSED)
    _, notes = resolver.resolve_debts([create_debt("#2")], {})
    assert notes == [
        "cannot check 1 ticket (#2): GitHub: no answer within 0.2 s; raise SATDLINT_TICKET_TIMEOUT"
    ]


@pytest.mark.parametrize("value", ["soon", "0", "nan", "inf"])
def test_ticket_resolver_rejects_invalid_timeout(value):
    with pytest.raises(SatdlintError, match="SATDLINT_TICKET_TIMEOUT"):
        TicketResolver({"SATDLINT_TICKET_TIMEOUT": value})


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN", "GITHUB_API_URL"])
def test_resolve_debts_names_invalid_variable_without_its_value(server, variable):
    value = server.url.replace("//", "//kim:secret@") + " a"
    _, [note] = resolve_tickets(server.get_environment("rest", **{variable: value}), ["#1"])
    assert variable in note and "secret" not in note


@pytest.mark.parametrize(("age", "expected_count"), [(0, 1), (CACHE_TTL_SECONDS, 2)])
def test_resolve_debts_uses_cache_entry_until_it_expires(server, age, expected_count):
    entries, tickets = {}, add_fixed_tickets(server, "rest", 1)
    resolve_tickets(server.get_environment("rest"), tickets, entries)
    for entry in entries.values():
        entry[0] -= age
    resolve_tickets(server.get_environment("rest"), tickets, entries)
    assert len(server.requests) == expected_count


def test_resolve_debts_caches_no_failure(server):
    server.intercept, entries = lambda request: (503, {}, {}), {}
    resolve_tickets(server.get_environment("rest"), ["#1"], entries)
    assert entries == {}


def test_resolve_debts_asks_for_jira_projects_before_debt_is_overdue(server):
    environment = server.get_environment("jira", JIRA_PROJECTS="")
    [condition], [note] = resolve_tickets(environment, add_fixed_tickets(server, "jira", 1))
    assert not condition.is_binding and "JIRA_PROJECTS" in note


@pytest.mark.parametrize(
    ("ticket", "is_explicit", "expected_kind"),
    [("#1", True, "version"), ("#1", False, "ticket"), ("other/lib#1", False, "version")],
)
def test_resolve_debts_replaces_prose_version_only_by_own_ticket(
    server, ticket, is_explicit, expected_kind
):
    server.intercept = lambda request: (200, {}, CLOSED)
    version = Condition("version", "java", "21", "17", "unmet", is_binding=is_explicit)
    resolver = TicketResolver(server.get_environment("rest"))
    [debt], _ = resolver.resolve_debts([create_debt(ticket, condition=version)], {})
    assert debt.condition.kind == expected_kind
