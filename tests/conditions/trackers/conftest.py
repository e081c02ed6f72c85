"""A server on 127.0.0.1 that answers as the documented APIs of GitHub, GitLab and Jira do."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

import pytest


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: object


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        request = Request(self.command, url.path, parse_qs(url.query), self.headers, body)
        self.server.requests.append(request)
        status, headers, document = self.server.intercept(request) or self.server.route(request)
        data = document if isinstance(document, bytes) else json.dumps(document).encode()
        self.send_response(status)
        for header in {"Content-Length": len(data), **headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class TrackerServer(ThreadingHTTPServer):
    """`issues` has each ticket's JSON by reference, such as `acme/shop#1` or `SHOP-1`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.issues, self.moves, self.requests = {}, {}, []
        self.page_size, self.deployment_type = 100, "Server"
        self.intercept = lambda request: None
        self.stopped = threading.Event()

    def handle_error(self, request, client_address):
        """A client disconnects after its timeout or its size limit."""

    def get_environment(self, name, **overrides):
        return {
            "rest": {"GITHUB_API_URL": f"{self.url}/api/v3", "GITHUB_REPOSITORY": "Acme/Shop"},
            "graphql": {
                "GITHUB_API_URL": f"{self.url}/api/v3",
                "GITHUB_REPOSITORY": "Acme/Shop",
                "GITHUB_TOKEN": "secret",
            },
            "gitlab": {"CI_API_V4_URL": f"{self.url}/api/v4", "CI_PROJECT_PATH": "acme/web/shop"},
            "jira": {"JIRA_BASE_URL": f"{self.url}/jira/", "JIRA_PROJECTS": "SHOP, PAY"},
        }[name] | overrides

    def route(self, request):
        if match := re.fullmatch(r"/api/v3/repos/(.+)/issues/(\d+)", request.path):
            key = "#".join(match.groups())
            if key in self.moves:
                path = self.moves[key].replace("#", "/issues/")
                return 301, {"Location": f"{self.url}/api/v3/repos/{path}"}, {}
            return (200, {}, self.issues[key]) if key in self.issues else (404, {}, {})
        if request.path == "/api/graphql":
            return 200, {}, self.answer_graphql(request.body["query"])
        if match := re.fullmatch(r"/api/v4/projects/([^/]+)/(issues|merge_requests)", request.path):
            prefix = unquote(match[1]) + ("#" if match[2] == "issues" else "!")
            return self.answer_gitlab(prefix, request.query)
        if request.path == "/jira/rest/api/2/serverInfo":
            return 200, {}, {"deploymentType": self.deployment_type}
        if request.path == "/jira/rest/api/3/issue/bulkfetch" and self.deployment_type == "Cloud":
            keys = request.body["issueIdsOrKeys"]
            return 200 if len(keys) <= 100 else 400, {}, {"issues": self.find_jira_issues(keys)}
        if request.path == "/jira/rest/api/2/search" and self.deployment_type == "Server":
            return self.answer_jira_search(request.query)
        if issues := self.find_jira_issues([request.path.removeprefix("/jira/rest/api/2/issue/")]):
            return 200, {}, issues[0]
        return 404, {}, {}

    def answer_graphql(self, query):
        data, errors = {}, []
        pattern = r'(\w+): repository\(owner: "(.+?)", name: "(.+?)"\) \{ \w+\(number: (\d+)\)'
        for alias, owner, name, number in re.findall(pattern, query):
            issue, node = self.issues.get(f"{owner}/{name}#{number}"), None
            if issue is None:
                errors.append({"type": "NOT_FOUND", "path": [alias, "issueOrPullRequest"]})
            elif "pull_request" in issue:
                is_merged = issue["pull_request"]["merged_at"]
                node = {"pullState": "MERGED" if is_merged else issue["state"].upper()}
            else:
                node = {
                    "state": issue["state"].upper(),
                    "stateReason": (issue.get("state_reason") or "").upper() or None,
                    "labels": {"nodes": issue.get("labels", [])},
                }
            data[alias] = {"issueOrPullRequest": node}
        return {"data": data} | ({"errors": errors} if errors else {})

    def answer_gitlab(self, prefix, query):
        numbers = [number for number in query["iids[]"] if prefix + number in self.issues]
        size = min(self.page_size, int(query.get("per_page", [20])[0]))
        page = int(query.get("page", [1])[0])
        items = [self.issues[prefix + number] | {"iid": int(number)} for number in numbers]
        headers = {"X-Next-Page": page + 1 if page * size < len(items) else ""}
        return 200, headers, items[(page - 1) * size : page * size]

    def answer_jira_search(self, query):
        keys = re.fullmatch(r"key in \((.*)\)", query["jql"][0])[1].split(",")
        issues, start = self.find_jira_issues(keys), int(query["startAt"][0])
        if len(issues) < len(keys) and query.get("validateQuery") != ["false"]:
            return 400, {}, {"errorMessages": ["An issue with that key does not exist."]}
        return 200, {}, {"total": len(issues), "issues": issues[start : start + self.page_size]}

    def find_jira_issues(self, keys):
        keys = [self.moves.get(key, key) for key in keys]
        return [{"key": key, "fields": self.issues[key]} for key in keys if key in self.issues]


@pytest.fixture(autouse=True)
def remove_tracker_variables(monkeypatch):
    """No test may reach a tracker or a proxy that the machine configures."""
    for name in list(os.environ):
        if name.startswith(("CI_", "GITLAB_", "JIRA_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


def run_server():
    with TrackerServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.stopped.set()
        server.shutdown()


server = pytest.fixture(run_server, name="server")
other_server = pytest.fixture(run_server, name="other_server")
