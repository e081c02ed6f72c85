import random
from urllib.parse import urlsplit

import pytest

from satdlint.git.remote import parse_web_host

GITHUB = "https://github.com/acme/shop/blob/abc/src/A%20%231.java#L7"
BITBUCKET_SERVER = "projects/ACME/repos/shop/browse/src/A%20%231.java?at=abc#7"


@pytest.mark.parametrize(
    ("remote", "link"),
    [
        ("https://github.com/acme/shop", GITHUB),
        ("https://user:secret@github.com/acme/shop.git/?token=secret#secret", GITHUB),
        ("git@github.com:acme/shop.git", GITHUB),
        ("git@github.com-work:acme/shop.git", GITHUB),
        ("ssh://git@ssh.github.com:443/acme/shop.git", GITHUB),
        (
            "https://oauth2:p@ss@gitlab.example.com:8443/acme/web/shop.git",
            "https://gitlab.example.com:8443/acme/web/shop/-/blob/abc/src/A%20%231.java#L7",
        ),
        (
            "git@bitbucket.org:acme/shop.git",
            "https://bitbucket.org/acme/shop/src/abc/src/A%20%231.java#lines-7",
        ),
        (
            "https://bitbucket.example.com/code/scm/acme/shop.git",
            f"https://bitbucket.example.com/code/{BITBUCKET_SERVER}",
        ),
        (
            "ssh://git@bitbucket.example.com:7999/acme/shop.git",
            f"https://bitbucket.example.com/{BITBUCKET_SERVER}",
        ),
    ],
)
def test_build_line_url_supports_known_hosts(remote, link):
    assert parse_web_host(remote).build_line_url("abc", "src/A #1.java", 7) == link


@pytest.mark.parametrize(
    "remote",
    [
        "",
        "/srv/github.com/acme/shop.git",
        "../github.com/acme/shop",
        "github.com/acme/shop",
        "C:\\github\\shop",
        "file://github.com/acme/shop",
        "javascript://github.com/acme/shop",
        "javascript:alert(1)//github.com/acme/shop",
        "https://git.example.com/acme/shop.git",
        "https://github-token:12/34@github.com/acme/shop",
        "https://github_pat_secret/more#@github.com/acme/shop",
        "https://github.com/{commit}/shop",
        "https://[github.com/acme/shop",
    ],
)
def test_unknown_remote_has_no_web_host(remote):
    assert parse_web_host(remote) is None


def test_build_line_url_omits_credentials():
    chance = random.Random(0)
    pieces = ["SECRET", "github", "12", *":@/#?%.-[ "]
    links = []
    for _ in range(3000):
        credential = "".join(chance.choices(pieces, k=chance.randint(1, 8)))
        if host := parse_web_host(f"https://{credential}@github.com/acme/shop.git"):
            links.append(host.build_line_url("abc", "A.java", 1))
    assert len(links) > 100
    assert {urlsplit(link)[:3] for link in links} == {
        ("https", "github.com", "/acme/shop/blob/abc/A.java")
    }


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("git@github.com:acme/shop.git", "https://github.com/acme/shop/commit/abc"),
        ("https://gitlab.com/acme/web/shop", "https://gitlab.com/acme/web/shop/-/commit/abc"),
        ("git@bitbucket.org:acme/shop.git", "https://bitbucket.org/acme/shop/commits/abc"),
        (
            "https://bitbucket.example.com/scm/web/shop.git",
            "https://bitbucket.example.com/projects/WEB/repos/shop/commits/abc",
        ),
    ],
)
def test_build_commit_url_supports_known_hosts(url, link):
    assert parse_web_host(url).build_commit_url("abc") == link
