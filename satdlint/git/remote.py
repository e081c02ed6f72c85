"""Builds links to lines and commits on GitHub, GitLab and Bitbucket."""

import os
import re
from contextlib import suppress
from urllib.parse import quote, urlsplit

from satdlint.git.repository import GitError, Repository
from satdlint.records import NamedTuple

_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org")
_SSH_SCHEMES = ("ssh", "git", "git+ssh", "ssh+git")
_HOST = r"[a-z0-9][a-z0-9._-]*"
_PROJECT = r"[\w~.-]+(?:/[\w~.-]+)+"


class WebHost(NamedTuple):
    kind: str
    line_url_template: str
    commit_url_prefix: str

    def build_line_url(self, commit: str, path: str, line: int) -> str:
        quoted_path = quote(os.fsencode(path))
        return self.line_url_template.format(commit=commit, path=quoted_path, line=line)

    def build_commit_url(self, commit: str) -> str:
        return self.commit_url_prefix + commit


def find_web_host(repo: Repository) -> WebHost | None:
    """Return the web host of `origin`, or else of the first remote that has one."""
    names = os.fsdecode(repo.run_git("remote")).split()
    for name in sorted(names, key=lambda name: name != "origin"):
        with suppress(GitError):
            url = os.fsdecode(repo.run_git("remote", "get-url", "--", name)).strip()
            if host := parse_web_host(url):
                return host
    return None


def find_ci_web_host() -> WebHost | None:
    """Return the project of a GitHub or GitLab job, whose host's name may reveal neither."""
    server, project = os.environ.get("GITHUB_SERVER_URL"), os.environ.get("GITHUB_REPOSITORY")
    if server and project:
        return _build_web_host("github", server, project)
    server, project = os.environ.get("CI_SERVER_URL"), os.environ.get("CI_PROJECT_PATH")
    return _build_web_host("gitlab", server, project) if server and project else None


def parse_web_host(url: str) -> WebHost | None:
    """Use only the validated host, port and path of `url`, so that no link holds a credential."""
    if re.match(r"[^/:]+:(?!//)", url):  # The scp syntax, git@host:path.
        url = "ssh://" + url.replace(":", "/", 1)
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    project = parts.path.strip("/").removesuffix(".git")
    if not (re.fullmatch(_HOST, host) and re.fullmatch(_PROJECT, project, re.ASCII)):
        return None
    if parts.scheme in ("http", "https"):
        origin = f"{parts.scheme}://{host}{f':{port}' if port else ''}"
        return _build_web_host(host, origin, project)
    if parts.scheme in _SSH_SCHEMES and "." in host:
        for public_host in _PUBLIC_HOSTS:
            # ssh.github.com, or an alias such as github.com-work.
            if host.endswith(f".{public_host}") or host.startswith(f"{public_host}-"):
                host = public_host
        return _build_web_host(host, f"https://{host}", project)
    return None


def _build_web_host(host: str, origin: str, project: str) -> WebHost | None:
    home = f"{origin}/{project}"
    if "gitlab" in host:
        return WebHost("gitlab", home + "/-/blob/{commit}/{path}#L{line}", home + "/-/commit/")
    if "github" in host or host.endswith(".ghe.com"):
        return WebHost("github", home + "/blob/{commit}/{path}#L{line}", home + "/commit/")
    if host == "bitbucket.org":
        return WebHost("bitbucket", home + "/src/{commit}/{path}#lines-{line}", home + "/commits/")
    if "bitbucket" in host:
        *context, owner, name = project.split("/")
        namespace = f"users/{owner[1:]}" if owner.startswith("~") else f"projects/{owner.upper()}"
        home = "/".join([origin, *context[:-1], namespace, "repos", name])
        return WebHost("bitbucket", home + "/browse/{path}?at={commit}#{line}", home + "/commits/")
    return None
