"""Queries GitHub, GitLab and Jira for the states of tickets, in batches where they allow it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import batched
from typing import Any
from urllib.parse import quote

from satdlint.conditions.trackers.client import (
    MISSING,
    RequestError,
    TicketState,
    TrackerClient,
    TrackerError,
)
from satdlint.conditions.trackers.references import Reference
from satdlint.detection.tag_words import parse_word_set

_BATCH_SIZE = 100
_REJECTION_LABEL = r"(?i)(?:^|[:/] ?)(?:won'?t[ _-]?(?:fix|do)|invalid|duplicate|not[ _-]planned)$"
_GITHUB_FIELDS = (
    "__typename ... on Issue { state stateReason labels(first: 20) { nodes { name } } } "
    "... on PullRequest { pullState: state }"
)
_JIRA_FIELDS = ("status", "resolution", "fixVersions")
_FIXED_RESOLUTIONS = parse_word_set("fixed done resolved implemented complete completed delivered")

_OPEN = TicketState("unmet", "open", "it is open")
_FIXED = TicketState("met", "fixed", "it was closed as fixed")
_MERGED = TicketState("met", "fixed", "it was merged")
_UNMERGED = TicketState("unmet", "unmerged", "it was closed without a merge")


def fetch_github_states(client: TrackerClient, references: Sequence[Reference]) -> None:
    """GraphQL needs a token. Without one, each ticket takes a REST request."""
    if client.tracker.auth_headers:
        for batch in batched(references, _BATCH_SIZE, strict=False):
            # What GraphQL does not answer is left to REST, which follows a transferred issue.
            with suppress(RequestError, LookupError, TypeError, AttributeError):
                _query_github_graphql(client, batch)
    for reference in references:
        if reference not in client.states:
            with client.isolate_batch([reference]):
                client.states[reference] = _fetch_github_issue(client, reference)


def _query_github_graphql(client: TrackerClient, references: Sequence[Reference]) -> None:
    # Each ticket has its own `repository` field, so that an error affects no other.
    selections = []
    for index, reference in enumerate(references):
        owner, name = reference.project.split("/")
        selections.append(
            f't{index}: repository(owner: "{owner}", name: "{name}") '
            f"{{ issueOrPullRequest(number: {reference.number}) {{ {_GITHUB_FIELDS} }} }}"
        )
    url = f"{client.tracker.api_url.removesuffix('/v3')}/graphql"
    response, _ = client.request_json(url, body={"query": f"query {{ {' '.join(selections)} }}"})
    if any(error.get("type", "").startswith("RATE_LIMIT") for error in response.get("errors", ())):
        raise TrackerError("the rate limit is exceeded")
    for index, reference in enumerate(references):
        node = (response["data"][f"t{index}"] or {}).get("issueOrPullRequest")
        if node and "pullState" in node:
            states = {"OPEN": _OPEN, "MERGED": _MERGED, "CLOSED": _UNMERGED}
            client.states[reference] = states[node["pullState"]]
        elif node:
            labels = (node.get("labels") or {}).get("nodes", ())
            state = _classify_github_issue(node["state"], node["stateReason"], labels)
            client.states[reference] = state


def _fetch_github_issue(client: TrackerClient, reference: Reference) -> TicketState:
    url = f"{client.tracker.api_url}/repos/{reference.project}/issues/{reference.number}"
    issue, _ = client.request_json(url)
    if issue["state"] == "closed" and "pull_request" in issue:
        return _MERGED if issue["pull_request"].get("merged_at") else _UNMERGED
    labels = issue.get("labels", ())
    return _classify_github_issue(issue["state"], issue.get("state_reason"), labels)


def _classify_github_issue(state: str, reason: str | None, labels: Sequence[Any]) -> TicketState:
    if not {"open": False, "closed": True}[state.lower()]:
        return _OPEN
    if reason and reason.lower() != "completed":
        return _create_closed_state(reason.lower().replace("_", " "))
    return _classify_closed_issue(label["name"] for label in labels)


def fetch_gitlab_states(client: TrackerClient, references: Sequence[Reference]) -> None:
    groups = defaultdict(list)
    for reference in references:
        groups[reference.project, reference.is_merge_request].append(reference)
    for group in groups.values():
        for batch in batched(group, _BATCH_SIZE, strict=False):
            with client.isolate_batch(batch):
                _fetch_gitlab_pages(client, batch)


def _fetch_gitlab_pages(client: TrackerClient, batch: Sequence[Reference]) -> None:
    by_number = {reference.number: reference for reference in batch}
    collection = "merge_requests" if batch[0].is_merge_request else "issues"
    url = f"{client.tracker.api_url}/projects/{quote(batch[0].project, safe='')}/{collection}"
    # Pages are requested by number, since the URL in a `Link` header could name any host.
    for page in range(1, len(batch) + 1):
        query = {"iids[]": list(by_number), "per_page": _BATCH_SIZE, "page": page}
        items, headers = client.request_json(url, query)
        for item in items:
            if reference := by_number.get(item["iid"]):
                client.states[reference] = _classify_gitlab_item(item, reference.is_merge_request)
        if not (headers.get("x-next-page") or 'rel="next"' in headers.get("link", "")):
            return


def _classify_gitlab_item(item: Any, is_merge_request: bool) -> TicketState:
    if item["state"] != "closed":
        return {"opened": _OPEN, "locked": _OPEN, "merged": _MERGED}[item["state"]]
    if is_merge_request:
        return _UNMERGED
    if item.get("moved_to_id"):
        return _create_closed_state("moved")
    if item.get("_links", {}).get("closed_as_duplicate_of"):
        return _create_closed_state("duplicate")
    return _classify_closed_issue(item.get("labels", ()))


def fetch_jira_states(client: TrackerClient, references: Sequence[Reference]) -> None:
    try:
        server, _ = client.request_json(f"{client.tracker.api_url}/rest/api/2/serverInfo")
        is_cloud = server.get("deploymentType") == "Cloud"
    except (RequestError, AttributeError) as error:
        raise TrackerError("JIRA_BASE_URL does not answer /rest/api/2/serverInfo") from error
    fetch_issues = _fetch_jira_cloud_issues if is_cloud else _search_jira_issues
    for batch in batched(references, _BATCH_SIZE, strict=False):
        by_key = {f"{item.project.upper()}-{item.number}": item for item in batch}
        with client.isolate_batch(batch):
            has_moved_issue = False
            for issue in fetch_issues(client, list(by_key)):
                if issue["key"] in by_key:
                    _store_jira_state(client, by_key[issue["key"]], issue)
                else:
                    has_moved_issue = True
            # A moved issue has its new key, and only a request for one key relates the two.
            for key, reference in by_key.items():
                if has_moved_issue and reference not in client.states:
                    with client.isolate_batch([reference]):
                        url = f"{client.tracker.api_url}/rest/api/2/issue/{key}"
                        issue, _ = client.request_json(url, {"fields": ",".join(_JIRA_FIELDS)})
                        _store_jira_state(client, reference, issue)


def _fetch_jira_cloud_issues(client: TrackerClient, keys: list[str]) -> Iterator[Any]:
    url = f"{client.tracker.api_url}/rest/api/3/issue/bulkfetch"
    response, _ = client.request_json(url, body={"issueIdsOrKeys": keys, "fields": _JIRA_FIELDS})
    yield from response["issues"]
    if response.get("issueErrors"):
        raise RequestError(f"a temporary error, or {MISSING.evidence}")


def _search_jira_issues(client: TrackerClient, keys: list[str]) -> Iterator[Any]:
    query = {
        "jql": f"key in ({','.join(keys)})",
        "fields": ",".join(_JIRA_FIELDS),
        "maxResults": _BATCH_SIZE,
        "validateQuery": "false",  # Otherwise one unknown key fails the query.
    }
    url, start = f"{client.tracker.api_url}/rest/api/2/search", 0
    while start < len(keys):
        page, _ = client.request_json(url, query | {"startAt": start})
        yield from page["issues"]
        start += len(page["issues"])
        if not page["issues"] or start >= page["total"]:
            return


def _store_jira_state(client: TrackerClient, reference: Reference, issue: Any) -> None:
    with client.isolate_batch([reference]):
        client.states[reference] = _classify_jira_issue(issue["fields"])


def _classify_jira_issue(fields: Any) -> TicketState:
    if fields["status"]["statusCategory"]["key"] != "done":
        return _OPEN
    if not fields.get("resolution"):
        return TicketState("unmet", "unresolved", "it was closed without a resolution")
    if (resolution := fields["resolution"]["name"]).lower() not in _FIXED_RESOLUTIONS:
        return _create_closed_state(resolution)
    versions = ", ".join(version["name"] for version in fields.get("fixVersions") or ())
    return _FIXED._replace(evidence=f"{_FIXED.evidence} in {versions}") if versions else _FIXED


def _create_closed_state(reason: str) -> TicketState:
    return TicketState("unmet", reason, f"it was closed as {reason}")


def _classify_closed_issue(labels: Iterable[str]) -> TicketState:
    """Where a tracker stores no reason, or only its default one, a label gives the reason."""
    rejections = (match[0] for label in labels if (match := re.search(_REJECTION_LABEL, label)))
    reason = next(rejections, "").lstrip(":/ ")
    return _create_closed_state(reason) if reason else _FIXED
