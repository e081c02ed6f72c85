import random
import re

import pytest

from satdlint.conditions.tickets import find_ticket
from satdlint.conditions.trackers.references import URL_VARIABLES, parse_reference, read_tracker

GITHUB = {"GITHUB_API_URL": "https://api.hub.invalid", "GITHUB_REPOSITORY": "Acme/Shop"}
GITLAB = {"CI_API_V4_URL": "https://lab.invalid/api/v4", "CI_PROJECT_PATH": "acme/web/shop"}
JIRA = {"JIRA_BASE_URL": "https://issues.invalid/jira", "JIRA_PROJECTS": "SHOP"}


def read_trackers(environment):
    trackers = (read_tracker(name, environment) for name in URL_VARIABLES)
    return {tracker.name: tracker for tracker in trackers if tracker}


def parse_text(text, environment):
    return parse_reference(find_ticket(text), text, read_trackers(environment))


@pytest.mark.parametrize(
    ("text", "environment", "expected"),
    [
        *(
            (text, GITHUB | JIRA, ("GitHub", "acme/shop", 123, False))
            for text in (
                *("TODO(#123): a", "TODO #123", "TODO: remove after #123", "TODO(123): a"),
                *("TODO: See issue 123", "TODO: gh-123", "TODO: Fix #123", "TODO: see Shop#123"),
                "Work around issue 123",
                *("REVISIT #123", "TODO: https://hub.invalid/ACME/shop/pull/123#issuecomment-1"),
            )
        ),
        ("TODO: see other/lib.js#7", GITHUB, ("GitHub", "other/lib.js", 7, False)),
        ("TODO(#12): a", GITLAB, ("GitLab", "acme/web/shop", 12, False)),
        ("TODO(!12): a", GITHUB | GITLAB, ("GitLab", "acme/web/shop", 12, True)),
        ("TODO https://lab.invalid/a/b/c/-/issues/7", GITLAB, ("GitLab", "a/b/c", 7, False)),
        ("TODO https://lab.invalid/a/b/-/merge_requests/7", GITLAB, ("GitLab", "a/b", 7, True)),
        ("TODO(SHOP-12): a", GITHUB | JIRA, ("Jira", "shop", 12, False)),
        ("TODO http://issues.invalid/jira/browse/LIB-7", JIRA, ("Jira", "lib", 7, False)),
    ],
)
def test_parse_reference_selects_tracker_project_and_number(text, environment, expected):
    assert parse_text(text, environment) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("TODO: remove after Guava #123", "TODO: guava#123", "TODO: see guava issue #123"),
        *("TODO: see guava issue 123", "TODO: JDK bug #123", "TODO: bug 48213", "TODO: b/48213"),
        "TODO https://other.invalid/acme/shop/issues/1",
        "TODO https://hub.invalid.other.invalid/acme/shop/issues/1",
        "TODO https://hub.invalid@other.invalid/acme/shop/issues/1",
        "TODO https://other.invalid/jira/browse/SHOP-1",
        "TODO https://hub.invalid/../user/issues/1",
        "TODO https://lab.invalid/a/../../b/-/issues/1",
        "TODO https://lab.invalid/a%2Fb/c/-/issues/1",
        "TODO: see #12345678901",
    ],
)
def test_parse_reference_rejects_ticket_of_unknown_origin(text):
    assert parse_text(text, GITHUB | GITLAB | JIRA) is None


def test_parse_reference_returns_no_url_or_query_syntax():
    """`ticket-pattern` lets a settings file make any text a ticket."""
    rng = random.Random(0)
    prefixes = ["", "", "hub.invalid/", "lab.invalid/", "issues.invalid/jira/browse/"]
    parts = [*'?&#%"\\) \n', "..", ".", "\u017f", "\u0661", *["a", "/", "a/", "b"] * 8]
    suffixes = ["#1", "-1", "/issues/1", "/-/issues/1"]
    trackers = read_trackers(GITHUB | GITLAB | JIRA)
    tickets = (
        rng.choice(prefixes) + "".join(rng.choices(parts, k=3)) + rng.choice(suffixes)
        for _ in range(5000)
    )
    references = filter(None, (parse_reference(ticket, "", trackers) for ticket in tickets))
    segments = {*reference.project.split("/") for reference in references}
    assert segments and all(re.fullmatch(r"[a-z.-]*[a-z-][a-z.-]*", name) for name in segments)
