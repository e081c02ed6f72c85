"""Gives each debt that cites a ticket a condition, from the cache or from its tracker."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any

lazy import httpx2

from satdlint.conditions.trackers.client import MISSING, TicketState, TrackerClient, TrackerError
from satdlint.conditions.trackers.queries import (
    fetch_github_states,
    fetch_gitlab_states,
    fetch_jira_states,
)
from satdlint.conditions.trackers.references import (
    GITHUB,
    GITLAB,
    JIRA,
    URL_VARIABLES,
    Reference,
    Tracker,
    parse_reference,
    read_tracker,
)
from satdlint.errors import SatdlintError
from satdlint.findings import Condition, Debt, format_count

CACHE_TTL_SECONDS = 600
_TIMEOUT_VARIABLE = "SATDLINT_TICKET_TIMEOUT"
_DEFAULT_TIMEOUT_SECONDS = 15
_MAX_TIMEOUT_SECONDS = 3600
_MAX_LISTED_TICKETS = 3
_MAX_TEXT_CHARACTERS = 120
_FETCHERS = {GITHUB: fetch_github_states, GITLAB: fetch_gitlab_states, JIRA: fetch_jira_states}


class TicketResolver:
    """Serves a whole run: its checks share one timeout, and query no ticket twice."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.trackers: dict[str, Tracker] = {}
        self._states: dict[Reference, TicketState] = {}
        self._errors: dict[str, str] = {}
        """By tracker name, the error that ended its requests."""
        self._timeout = self._remaining_seconds = _parse_timeout(environment)
        self._configuration_errors = []
        for name in URL_VARIABLES:
            try:
                if tracker := read_tracker(name, environment):
                    self.trackers[name] = tracker
            except SatdlintError as error:
                self._configuration_errors.append(str(error))

    def resolve_debts(
        self, debts: Sequence[Debt], cache_entries: dict[str, Any]
    ) -> tuple[list[Debt], list[str]]:
        """Return `debts` with their conditions, and notes. This updates `cache_entries`."""
        references = {
            index: parse_reference(debt.ticket, debt.text, self.trackers)
            for index, debt in enumerate(debts)
            if debt.ticket
            and not debt.is_suppressed
            and not (debt.condition and debt.condition.is_binding)
        }
        self._load_states(sorted({*filter(None, references.values())}), cache_entries)
        resolved = list(debts)
        tickets_by_note: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for index, reference in references.items():
            debt, ticket = debts[index], debts[index].ticket or ""
            condition = self._create_condition(ticket, reference)
            if debt.condition is None or _overrides_version(condition, debt.condition):
                resolved[index] = debt._replace(condition=condition)
            if condition.status == "unknown":
                tickets_by_note["cannot check {}", condition.evidence][ticket] = None
            elif condition.status == "met" and reference and self._lacks_own_projects(reference):
                reason = "set JIRA_PROJECTS to this project's keys"
                tickets_by_note["cannot tell whether debt is overdue by {}", reason][ticket] = None
        return resolved, list(_format_notes(tickets_by_note))

    def _lacks_own_projects(self, reference: Reference) -> bool:
        return reference.tracker_name == JIRA and not self.trackers[JIRA].own_projects

    def _create_condition(self, ticket: str, reference: Reference | None) -> Condition:
        if reference is None:
            return Condition("ticket", ticket, "fixed", evidence=self._describe_missing_tracker())
        status, actual, evidence = self._states[reference]
        if status == "unknown":
            evidence = f"{reference.tracker_name}: {evidence}"
            return Condition("ticket", ticket, "fixed", evidence=evidence)
        is_own = reference.project in self.trackers[reference.tracker_name].own_projects
        actual, evidence = _shorten_text(actual or ""), _shorten_text(evidence)
        return Condition("ticket", ticket, "fixed", actual, status, evidence, is_own)

    def _describe_missing_tracker(self) -> str:
        if self._configuration_errors:
            return "; ".join(self._configuration_errors)
        if not self.trackers:
            return f"no tracker is configured; set one of {', '.join(URL_VARIABLES.values())}"
        for name, variable in ((GITHUB, "GITHUB_REPOSITORY"), (GITLAB, "CI_PROJECT_PATH")):
            if name in self.trackers and not self.trackers[name].own_projects:
                return f"no configured tracker matches, or {variable} is not set"
        return "no configured tracker matches"

    def _load_states(self, references: Sequence[Reference], cache_entries: dict[str, Any]) -> None:
        now = time.time()
        for key, (stored_at, *_) in list(cache_entries.items()):
            if not 0 <= now - stored_at < CACHE_TTL_SECONDS:
                del cache_entries[key]
        uncached = []
        for reference in references:
            if entry := cache_entries.get(repr(reference)):
                self._states.setdefault(reference, TicketState(*entry[1:]))
            elif reference not in self._states:
                uncached.append(reference)
        for reference, state in self._query_trackers(uncached).items():
            self._states[reference] = state
            if state.status != "unknown" or state == MISSING:
                cache_entries[repr(reference)] = [now, *state]

    def _query_trackers(self, references: Sequence[Reference]) -> dict[Reference, TicketState]:
        deadline = time.monotonic() + self._remaining_seconds
        states: dict[Reference, TicketState] = {}
        errors = dict(self._errors)
        # A socket's timeout covers neither a DNS lookup nor headers that arrive byte by byte, so
        # each tracker has a daemon thread, which is abandoned at the deadline.
        threads = [
            Thread(
                target=_query_tracker, args=(tracker, own, deadline, states, errors), daemon=True
            )
            for name, tracker in self.trackers.items()
            if name not in errors and (own := [r for r in references if r.tracker_name == name])
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._remaining_seconds = deadline - time.monotonic()
        self._errors = dict(errors)
        timeout = f"no answer within {self._timeout:g} s; raise {_TIMEOUT_VARIABLE}"
        return {
            reference: states.get(reference)
            or TicketState("unknown", None, self._errors.get(reference.tracker_name, timeout))
            for reference in references
        }


def _query_tracker(
    tracker: Tracker,
    references: Sequence[Reference],
    deadline: float,
    states: dict[Reference, TicketState],
    errors: dict[str, str],
) -> None:
    """Add the answers to `states`, and an error that ends the requests to `errors`."""
    try:
        client = TrackerClient(tracker, deadline, states)
        with client.http:
            _FETCHERS[tracker.name](client, references)
    except TimeoutError, httpx2.TimeoutException:
        return
    except TrackerError as error:
        errors[tracker.name] = str(error)
    # The client also raises for invalid proxy and certificate variables. A message could quote a
    # credential, so only the type is reported.
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, ImportError) as error:
        errors[tracker.name] = f"the request to {tracker.api_url} failed ({type(error).__name__})"


def _overrides_version(ticket: Condition, version: Condition) -> bool:
    """A resolved version in prose says more than another project's fix, which needs an upgrade."""
    return ticket.status == "met" and (ticket.is_binding or version.status == "unknown")


def _parse_timeout(environment: Mapping[str, str]) -> float:
    text = environment.get(_TIMEOUT_VARIABLE, "").strip()
    with suppress(ValueError):
        if 0 < (seconds := float(text or _DEFAULT_TIMEOUT_SECONDS)) <= _MAX_TIMEOUT_SECONDS:
            return seconds
    raise SatdlintError(
        f"{_TIMEOUT_VARIABLE}: expected seconds above 0 and up to {_MAX_TIMEOUT_SECONDS}, "
        f"not {text!r}"
    )


def _shorten_text(text: str) -> str:
    return "".join(filter(str.isprintable, text[:_MAX_TEXT_CHARACTERS]))


def _format_notes(tickets_by_note: Mapping[tuple[str, str], Iterable[str]]) -> Iterator[str]:
    for (template, reason), group in tickets_by_note.items():
        tickets = list(group)
        listed = ", ".join(map(_shorten_text, tickets[:_MAX_LISTED_TICKETS]))
        ellipsis = ", ..." if len(tickets) > _MAX_LISTED_TICKETS else ""
        subject = f"{format_count(len(tickets), 'ticket')} ({listed}{ellipsis})"
        yield f"{template.format(subject)}: {reason}"
