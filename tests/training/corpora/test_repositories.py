import io
import sys
import tarfile
import zipfile

import pytest
from helpers import Repo, run_process

from satdlint.errors import SatdlintError
from satdlint.training.corpora.repositories import open_repository


@pytest.fixture(autouse=True)
def origin(tmp_path, monkeypatch):
    """Redirect clones of GitHub URLs to this test's temporary directory."""
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{(tmp_path / 'hub').as_uri()}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/")
    return Repo.create_empty(tmp_path / "hub" / "example" / "app")


def build_archive(name, members):
    stream = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(stream, "w") as zipped:
            for path, content in members.items():
                zipped.writestr(path, content)
    else:
        with tarfile.open(fileobj=stream, mode=f"w:{name.rpartition('.')[2]}") as tar:
            for path, content in members.items():
                member = tarfile.TarInfo(f"./{path}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def test_open_repository_clones_missing_repository_once(origin, tmp_path, capsys):
    commit = origin.commit_all(files={"é dir/-A.java": "old"})
    origin.commit_all(files={"é dir/-A.java": "new"})
    for _ in range(2):
        repository = open_repository(tmp_path / "repos", "example/app", [commit])
        assert repository.read_file(commit, "é dir/-A.java") == b"old"
    clones = [item.name for item in (tmp_path / "repos" / "example").iterdir()]
    assert (capsys.readouterr().err.count("Cloning"), clones) == (1, ["app"])


def test_open_repository_fetches_commit_on_no_branch(origin, tmp_path):
    origin.commit_all()
    commit = origin.commit_all(files={"A.java": "aside"})
    origin.run_git("update-ref", "refs/pull/1/head", commit)
    origin.run_git("reset", "--hard", "HEAD~")
    repository = open_repository(tmp_path / "repos", "example/app", [commit])
    assert repository.read_file(commit, "A.java") == b"aside"


def test_open_repository_cleans_up_after_failed_clone(tmp_path):
    with pytest.raises(SatdlintError, match=r"^cannot clone \S+example/gone into .*repository$"):
        open_repository(tmp_path / "repos", "example/gone")
    assert not list((tmp_path / "repos" / "example").iterdir())


@pytest.mark.parametrize(
    "name", ["app", "../app", "example/..", "/example/app", "-u/app", "a/b/c", "a\\b/c", "a/.git"]
)
def test_open_repository_rejects_unsafe_name(tmp_path, name):
    with pytest.raises(SatdlintError, match="owner/name"):
        open_repository(tmp_path / "repos", name)
    assert not (tmp_path / "repos").exists()


@pytest.mark.parametrize("commit", ["0" * 40, "v9", "--all", "a\0b"])
def test_open_repository_rejects_missing_or_option_like_commit(origin, tmp_path, commit):
    origin.commit_all()
    with pytest.raises(SatdlintError, match=f"example/app has no commit {commit};"):
        open_repository(tmp_path / "repos", "example/app", [commit])


def test_resolve_commit_rejects_unencodable_revision(origin):
    origin.commit_all()
    script = (
        "from satdlint.training.corpora.repositories import CorpusRepository\n"
        "CorpusRepository('example/app', '.git').resolve_commit('caf\\xe9')"
    )
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = run_process(sys.executable, "-c", script, cwd=origin.path, env=ascii_locale)
    assert "SatdlintError: example/app has no commit caf" in result.stderr


def test_open_repository_rejects_subdirectory_of_repository(origin):
    (origin.path / "owner" / "name").mkdir(parents=True)
    with pytest.raises(SatdlintError, match="is not a Git repository"):
        open_repository(origin.path, "owner/name")


@pytest.mark.parametrize("name", ["src.zip", "src.tar.gz", "src.tar.bz2"])
def test_read_archive_returns_members_or_reports_error(origin, tmp_path, name):
    content = build_archive(name, {"a/A.java": b"class A {}", "a/notes.txt": b"x"})
    commit = origin.commit_all(files={name: content, f"cut-{name}": content[:60]})
    repository = open_repository(tmp_path / "hub", "example/app")
    path_filter = {"a/A.java"}.__contains__
    assert repository.read_archive(commit, name, path_filter) == {"a/A.java": b"class A {}"}
    with pytest.raises(SatdlintError, match=f"cut-{name} in example/app is corrupt"):
        repository.read_archive(commit, f"cut-{name}", path_filter)
    with pytest.raises(SatdlintError, match=f"example/app has no file other-{name} at"):
        repository.read_archive(commit, f"other-{name}", path_filter)


def test_list_paths_and_read_file_report_missing_blob(origin, tmp_path):
    commit = origin.commit_all(files={"A.java": "class A {}"})
    blob = origin.run_git("rev-parse", "HEAD:A.java")
    object_file = origin.path / ".git" / "objects" / blob[:2] / blob[2:]
    object_file.chmod(0o600)
    object_file.unlink()
    repository = open_repository(tmp_path / "hub", "example/app")
    with pytest.raises(SatdlintError, match=r"lacks the content of A\.java"):
        repository.list_paths(commit, "", bool)
    with pytest.raises(SatdlintError, match=r"lacks the content of A\.java"):
        repository.read_file(commit, "A.java")
