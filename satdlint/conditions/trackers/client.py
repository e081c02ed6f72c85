"""An HTTP client that is confined to one tracker's API, with a deadline and a size limit."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

lazy import httpx2

import satdlint
from satdlint.conditions.trackers.references import TOKEN_VARIABLES, Reference, Tracker
from satdlint.records import NamedTuple

_MAX_REDIRECTS = 3
_MAX_RESPONSE_BYTES = 16 * 2**20


class TicketState(NamedTuple):
    status: str
    """`met`, `unmet` or `unknown`."""
    actual: str | None
    evidence: str


MISSING = TicketState("unknown", None, "not found, deleted or private")


class TrackerError(Exception):
    """Further requests to the tracker would fail too."""


class RequestError(Exception):
    """One request failed."""


class TrackerClient:
    def __init__(
        self, tracker: Tracker, deadline: float, states: dict[Reference, TicketState]
    ) -> None:
        """`deadline` is a value of `time.monotonic`. Each answer is added to `states`."""
        self.tracker = tracker
        self.states = states
        self._deadline = deadline
        headers = {
            "Accept": "application/json",
            # Jira translates the names of resolutions.
            "Accept-Language": "en",
            "X-Force-Accept-Language": "true",
            "User-Agent": f"satdlint/{satdlint.__version__}",
        }
        self.http = httpx2.Client(headers={**headers, **tracker.auth_headers})

    @contextmanager
    def isolate_batch(self, references: Iterable[Reference]) -> Iterator[None]:
        """Give a state to each of `references` that the block leaves without one."""
        state = MISSING
        try:
            yield
        except RequestError as error:
            state = TicketState("unknown", None, str(error))
        except LookupError, TypeError, AttributeError:
            state = TicketState("unknown", None, "the response has an unexpected structure")
        for reference in references:
            self.states.setdefault(reference, state)

    def request_json(
        self, url: str, query: Mapping[str, Any] | None = None, body: object = None
    ) -> tuple[Any, httpx2.Headers]:
        """GET `url`, or POST `body` to it. Return the decoded response and its headers."""
        target = httpx2.URL(url, params=query)
        for _ in range(_MAX_REDIRECTS + 1):
            method = "GET" if body is None else "POST"
            timeout = self._get_remaining_seconds()
            with self.http.stream(method, target, json=body, timeout=timeout) as response:
                if response.next_request is None:
                    self._check_status(response)
                    return self._read_json(response), response.headers
                target = response.next_request.url
            if not self._is_within_api(target):
                raise RequestError("a redirect leads outside the configured API")
        raise RequestError(f"more than {_MAX_REDIRECTS} redirects")

    def _is_within_api(self, url: httpx2.URL) -> bool:
        base = httpx2.URL(f"{self.tracker.api_url}/")
        return (
            (url.scheme, url.netloc, url.userinfo) == (base.scheme, base.netloc, b"")
            and url.path.startswith(base.path)
            and ".." not in unquote(url.path).split("/")
        )

    def _get_remaining_seconds(self) -> float:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds

    def _check_status(self, response: httpx2.Response) -> None:
        status, headers = response.status_code, response.headers
        variable = TOKEN_VARIABLES[self.tracker.name]
        is_limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
        if status == 429 or (status == 403 and is_limited):
            hint = "" if self.tracker.auth_headers else f"; set {variable} for a higher one"
            raise TrackerError(f"the rate limit is exceeded{hint}")
        if status == 401:
            raise TrackerError(f"HTTP 401; set {variable} to a valid token")
        if status in (404, 410):
            raise RequestError(MISSING.evidence)
        if status != 200:
            hint = f"; check the permissions of {variable}" if status == 403 else ""
            raise RequestError(f"HTTP {status}{hint}")

    def _read_json(self, response: httpx2.Response) -> Any:
        data = bytearray()
        for chunk in response.iter_bytes():
            self._get_remaining_seconds()
            data += chunk
            if len(data) > _MAX_RESPONSE_BYTES:
                raise RequestError(f"the response exceeds {_MAX_RESPONSE_BYTES // 2**20} MiB")
        try:
            return json.loads(data)
        except (ValueError, RecursionError) as error:
            raise RequestError("the response is not JSON") from error
