"""Reads the trackers from the environment, and maps a ticket's text to one of them.

A ticket only selects among the configured trackers. Its project and number reach a request only
after they match patterns that admit no URL, GraphQL or JQL syntax.
"""

import re
from base64 import b64encode
from collections.abc import Mapping

from satdlint.detection.tag_words import TASK_WORDS, parse_word_set
from satdlint.errors import SatdlintError
from satdlint.records import NamedTuple

GITHUB, GITLAB, JIRA = "GitHub", "GitLab", "Jira"
URL_VARIABLES = {GITHUB: "GITHUB_API_URL", GITLAB: "CI_API_V4_URL", JIRA: "JIRA_BASE_URL"}
TOKEN_VARIABLES = {GITHUB: "GITHUB_TOKEN", GITLAB: "GITLAB_TOKEN", JIRA: "JIRA_API_TOKEN"}

_BASE_URL = r"https?://(?:[\w.-]++|\[[\da-fA-F:]++\])(?::\d{1,5})?(?:/[\w.~%-]++)*+"
_SEGMENT = r"(?!\.++(?![\w-]))[\w.-]{1,100}"  # Not `.` or `..`
_PROJECT_PATTERNS = {
    GITHUB: rf"{_SEGMENT}/{_SEGMENT}",
    GITLAB: rf"{_SEGMENT}(?:/{_SEGMENT}){{1,20}}",
}
_NUMBER = r"(?P<number>[1-9]\d{0,8})"
_KEY = r"(?P<project>[a-z][a-z0-9_]{0,50}?)"
_LINK_PATTERNS = {
    GITHUB: rf"(?P<project>{_PROJECT_PATTERNS[GITHUB]})/(?:issues|pull)/{_NUMBER}(?:[/?#].*)?",
    GITLAB: (
        r"(?P<project>[^?#]+?)(?:/-)?/(?:issues|work_items|(?P<merge>merge_requests))"
        rf"/{_NUMBER}(?:[/?#].*)?"
    ),
    JIRA: rf"(?:browse/|projects/\w++/issues/|.*[?&]selectedIssue=){_KEY}-{_NUMBER}(?:[/?#&].*)?",
}
_SHORT_REFERENCE = rf"""(?x)
    (?: (?P<project>[^\#]++)\# | \# | (?P<github>gh-) | issues?[\s:=/]++
      | (?P<merge>!|(?:pr|pull\srequest)[\s:=]++|pull/) )? {_NUMBER}
"""
# Another project's name before a bare number: "Guava #12", "guava#12", "the guava issue 12".
_QUALIFIER = r"(?P<word>[^\W\d][\w-]*+)(?:'s)?(?P<gap>\s?)(?P<noun>(?i:issue|bug|pr|ticket)\s)?$"
_UNQUALIFYING_WORDS = parse_word_set(
    "about address around before behind close closes resolve resolved resolves since under via "
    "a after an and as at blocked bug by cf disabled due fails fixed fixes flaky for from gh "
    "github gitlab if in issue issues known mr of on once open or our pending per pr re ref refs "
    "related request see the this ticket to tracking until when with workaround todo fixme hack xxx"
)


class Tracker(NamedTuple):
    name: str
    api_url: str
    """Without a trailing slash."""
    web_urls: tuple[str, ...]
    """The prefixes of links to its tickets. No request goes to them."""
    own_projects: tuple[str, ...]
    """In lower case."""
    auth_headers: Mapping[str, str]


class Reference(NamedTuple):
    tracker_name: str
    project: str
    """A path such as `acme/shop`, or a Jira project's key. In lower case."""
    number: int
    is_merge_request: bool = False
    """GitLab numbers its merge requests apart from its issues."""


def read_tracker(name: str, environment: Mapping[str, str]) -> Tracker | None:
    """Return None if the tracker's URL is not set. An error names a variable, never its value."""

    def get_variable(variable: str) -> str:
        return environment.get(variable, "").strip()

    api_url = get_variable(URL_VARIABLES[name]).rstrip("/")
    token = get_variable(TOKEN_VARIABLES[name])
    if not api_url:
        return None
    if not re.fullmatch(_BASE_URL, api_url, re.ASCII):
        raise SatdlintError(
            f"{URL_VARIABLES[name]} must be an http or https URL without credentials or a query"
        )
    if not re.fullmatch(r"[!-~]*", token):
        raise SatdlintError(f"{TOKEN_VARIABLES[name]} must be printable ASCII without spaces")
    headers = {"Authorization": f"Bearer {token}"}
    if name == GITHUB:
        web_urls = [get_variable("GITHUB_SERVER_URL") or _derive_github_web_url(api_url)]
        projects = get_variable("GITHUB_REPOSITORY")
    elif name == GITLAB:
        web_urls = [get_variable("CI_SERVER_URL"), api_url.removesuffix("/api/v4")]
        projects, headers = get_variable("CI_PROJECT_PATH"), {"PRIVATE-TOKEN": token}
    else:
        web_urls, projects = [api_url], get_variable("JIRA_PROJECTS")
        if user := get_variable("JIRA_USER_EMAIL"):
            credentials = b64encode(f"{user}:{token}".encode(errors="replace")).decode()
            headers = {"Authorization": f"Basic {credentials}"}
    prefixes = tuple(f"{_strip_scheme(url).rstrip('/').lower()}/" for url in web_urls if url)
    own_projects = tuple(projects.lower().replace(",", " ").split())
    return Tracker(name, api_url, prefixes, own_projects, headers if token else {})


def _derive_github_web_url(api_url: str) -> str:
    if api_url.endswith("/api/v3"):
        return api_url.removesuffix("/api/v3")
    return api_url.replace("://api.", "://") if "://api." in api_url else "github.com"


def _strip_scheme(url: str) -> str:
    return re.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", url)


def parse_reference(ticket: str, text: str, trackers: Mapping[str, Tracker]) -> Reference | None:
    """Return None unless `ticket`, from the debt's `text`, is on one of `trackers`."""
    location = _strip_scheme(ticket)
    for tracker in trackers.values():
        for prefix in filter(location.lower().startswith, tracker.web_urls):
            if match := _match_ascii(_LINK_PATTERNS[tracker.name], location[len(prefix) :]):
                return _create_reference(tracker, match["project"], match)
    if "://" in ticket:
        return None
    match = _match_ascii(_SHORT_REFERENCE, ticket)
    if match and (reference := _parse_short_reference(match, text, trackers)):
        return reference
    # "bug 48213" has the syntax of "Drill 1388", but names no project.
    key = _match_ascii(rf"{_KEY}(?P<separator>[-_ ]){_NUMBER}", ticket)
    if key is None or JIRA not in trackers:
        return None
    is_key = key["separator"] == "-" or key["project"].lower() in trackers[JIRA].own_projects
    return _create_reference(trackers[JIRA], key["project"], key) if is_key else None


def _parse_short_reference(
    match: re.Match[str], text: str, trackers: Mapping[str, Tracker]
) -> Reference | None:
    names = [GITHUB] if match["github"] else [GITLAB] if match["merge"] == "!" else [GITHUB, GITLAB]
    configured = [trackers[name] for name in names if name in trackers]
    tracker = min(configured, key=lambda tracker: not tracker.own_projects, default=None)
    if tracker is None or not (match["project"] or tracker.own_projects):
        return None
    project = match["project"] or tracker.own_projects[0]
    if not match["project"] and _names_other_project(match[0], text, project):
        return None
    return _create_reference(tracker, project, match)


def _names_other_project(ticket: str, text: str, own_project: str) -> bool:
    before, is_in_text, _ = text.partition(ticket)
    match = re.search(_QUALIFIER, before[-100:]) if is_in_text else None
    if match is None:
        return False
    word = match["word"].lower().rstrip("-_")
    is_common = word in _UNQUALIFYING_WORDS or word in TASK_WORDS or word in own_project.split("/")
    is_tag = match["word"].isupper() and text.lstrip("@").startswith(match["word"])
    if is_common or is_tag:
        return False
    has_noun = match["noun"] or ticket[0].isalpha()
    return bool(has_noun or not match["gap"] or match["word"][0].isupper())


def _match_ascii(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)


def _create_reference(tracker: Tracker, project: str, match: re.Match[str]) -> Reference | None:
    if not _match_ascii(_PROJECT_PATTERNS.get(tracker.name, _KEY), project):
        return None
    is_merge_request = tracker.name == GITLAB and bool(match["merge"])
    return Reference(tracker.name, project.lower(), int(match["number"]), is_merge_request)
