import json
import shutil
from functools import cache, partial
from types import SimpleNamespace

import pytest
from helpers import Repo, run_satdlint


def commit_at_noon(repo, day, files=None, author="test"):
    dates = {f"GIT_{role}_DATE": f"{day}T12:00:00Z" for role in ("AUTHOR", "COMMITTER")}
    return repo.commit_all("change", files, env={**dates, "GIT_AUTHOR_NAME": author})


@pytest.fixture
def commit_on_date(repo):
    """Commits files at noon of an ISO day."""
    return partial(commit_at_noon, repo)


@pytest.fixture(scope="session")
def create_shared_reports(tmp_path_factory):
    """For module fixtures. Commits each day's files, and returns a cached writer of reports."""

    def create_reports(files_by_day, *arguments, remote=None):
        directory = tmp_path_factory.mktemp("reports")
        repo = Repo.create_empty(directory / "repo")
        commits = [commit_at_noon(repo, day, files) for day, files in files_by_day.items()]
        if remote:
            repo.run_git("remote", "add", "origin", remote)

        @cache
        def write_file(name):
            result = repo.run_satdlint("report", "--output", directory / name, *arguments)
            assert result.returncode == 0, result.stderr
            return directory / name

        return SimpleNamespace(head=commits[-1], write_file=write_file)

    return create_reports


@pytest.fixture
def write_report(repo, tmp_path):
    """Runs the command, and gives the file that it wrote."""

    def write(name, *arguments, directory=repo.path, status=0):
        result = run_satdlint("report", "--output", tmp_path / name, *arguments, cwd=directory)
        assert (result.returncode, result.stdout) == (status, ""), result.stderr
        return tmp_path / name

    return write


@pytest.fixture
def get_inventory(write_report):
    return lambda *words, **options: json.loads(
        write_report("debt.json", *words, **options).read_bytes()
    )


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("needs Chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_page(browser):
    """Opens a file. Any error, breach of the page's policy or other request fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 900})
    trouble = []

    def open_file(file, view=""):
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda sent: sent.url == file.as_uri() or trouble.append(sent.url))
        page.goto(file.as_uri() + view)
        return page

    yield open_file
    context.close()
    assert trouble == []
