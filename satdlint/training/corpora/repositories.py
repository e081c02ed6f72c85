"""The repositories that contain corpora: stored as `DIR/owner/name`, and cloned if missing."""

import io
import lzma
import os
import re
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import git

from satdlint.decoding import decode_text
from satdlint.errors import SatdlintError
from satdlint.git.repository import Repository

_REPOSITORY_NAME = re.compile(
    r"""
    [A-Za-z0-9][\w.-]* /     # apache/
    (?!\.\.?\Z|\.git\Z)      # not ., .. or .git
    [\w.][\w.-]*             # commons-io
    """,
    re.ASCII | re.VERBOSE,
)
# zipfile raises RuntimeError for an encrypted member or an unsupported compression method.
_ARCHIVE_ERRORS = (
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


class CorpusRepository(NamedTuple):
    """A repository that is read through Git objects only, so it may be bare."""

    name: str
    git_dir: str

    @property
    def project(self) -> str:
        """The lower-case name without its owner, such as `camel`, which forks share."""
        return self.name.rpartition("/")[2].casefold()

    @property
    def git(self) -> Repository:
        return Repository(self.git_dir, self.git_dir)

    def resolve_commit(self, revision: str) -> str:
        """Return the full commit id of `revision`."""
        commit = self.git.resolve_commit(revision) if _is_revision(revision) else None
        if commit is None:
            raise SatdlintError(
                f"{self.name} has no commit {revision}; correct it, or fetch it into {self.git_dir}"
            )
        return commit

    def list_blobs(self, commit: str) -> dict[str, str]:
        """Return the blob id of each file in `commit`, by path."""
        listing = self.git.run_git(
            "ls-tree", "-r", "-z", "--full-tree", self.resolve_commit(commit)
        )
        entries = (entry.split("\t", 1) for entry in os.fsdecode(listing).split("\0")[:-1])
        return {path: metadata.split()[2] for metadata, path in entries if " blob " in metadata}

    def list_paths(
        self, commit: str, archive: str, path_filter: Callable[[str], bool]
    ) -> list[str]:
        """Return the paths in `commit`, or in its `archive`, that `path_filter` accepts.

        Raises `SatdlintError` if one of them cannot be read.
        """
        if archive:
            return list(self.read_archive(commit, archive, path_filter))
        blobs = {path: blob for path, blob in self.list_blobs(commit).items() if path_filter(path)}
        request = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        responses = self.git.run_git("cat-file", "--batch-check", stdin=request).splitlines()
        for path, response in zip(blobs, responses, strict=True):
            if response.endswith(b" missing"):
                raise self._create_missing_blob_error(path, commit)
        return list(blobs)

    def read_file(self, commit: str, path: str) -> bytes:
        [(_, content)] = self.read_files(commit, [path])
        return content

    def read_files(self, commit: str, paths: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Yield `(path, content)` for each of `paths` at `commit`."""
        blobs = self.list_blobs(commit)
        for path in paths:
            if path not in blobs:
                raise SatdlintError(f"{self.name} has no file {path} at {commit}")
        contents = self.git.read_blobs(blobs[path] for path in paths)
        for path, content in zip(paths, contents, strict=True):
            if content is None:
                raise self._create_missing_blob_error(path, commit)
            yield path, content

    def read_archive(
        self, commit: str, archive: str, path_filter: Callable[[str], bool]
    ) -> dict[str, bytes]:
        """Return the members of a zip or tar `archive` that `path_filter` accepts, in memory."""
        stream = io.BytesIO(self.read_file(commit, archive))
        try:
            if archive.lower().endswith((".zip", ".jar")):
                with zipfile.ZipFile(stream) as zipped:
                    names = (name for name in zipped.namelist() if not name.endswith("/"))
                    return {name: zipped.read(name) for name in names if path_filter(name)}
            with tarfile.open(fileobj=stream) as tar:
                members = ((item.name.removeprefix("./"), item) for item in tar if item.isfile())
                return {
                    name: content.read()
                    for name, item in members
                    if path_filter(name) and (content := tar.extractfile(item))
                }
        except _ARCHIVE_ERRORS as error:
            raise SatdlintError(
                f"{archive} in {self.name} is corrupt, or is not a zip or tar archive"
            ) from error

    def _create_missing_blob_error(self, path: str, commit: str) -> SatdlintError:
        return SatdlintError(
            f"{self.git_dir} lacks the content of {path} at {commit}; it must be a complete clone"
        )


class PinnedCommit(NamedTuple):
    """The pinned commit that a public corpus is read from."""

    repository: str
    commit: str

    def open_repository(self, repos_directory: Path) -> CorpusRepository:
        return open_repository(repos_directory, self.repository, [self.commit])

    def read_text(self, repos_directory: Path, path: str) -> str:
        data = self.open_repository(repos_directory).read_file(self.commit, path)
        return decode_text(lzma.decompress(data) if path.endswith(".xz") else data)


def is_repository_name(name: str) -> bool:
    """Whether `name` has the form `owner/name`, and so allows no path traversal."""
    return _REPOSITORY_NAME.fullmatch(name) is not None


def open_repository(
    repos_directory: Path, name: str, commits: Iterable[str] = ()
) -> CorpusRepository:
    """Open `repos_directory/name`, cloning it from GitHub if missing, and verify `commits`."""
    if not is_repository_name(name):
        raise SatdlintError(f"invalid repository name {name!r}; expected owner/name")
    commits = list(dict.fromkeys(commits))
    directory = repos_directory.absolute() / name
    if not os.path.lexists(directory):
        _clone_repository(name, directory, commits)
    try:
        with git.Repo(directory, expand_vars=False) as git_repository:
            repository = CorpusRepository(name, os.fspath(git_repository.git_dir))
    except (git.GitError, OSError) as error:
        raise SatdlintError(
            f"{directory} is not a Git repository; remove it to have {name} cloned there"
        ) from error
    for commit in commits:
        repository.resolve_commit(commit)
    return repository


def _is_revision(text: str) -> bool:
    """Whether `text` is safe as a Git argument: printable, encodable, and not an option."""
    encoding = sys.getfilesystemencoding()
    is_encodable = text.encode(encoding, "replace").decode(encoding) == text
    return is_encodable and text.isprintable() and not text.startswith("-")


def _clone_repository(name: str, directory: Path, commits: list[str]) -> None:
    """Clone into a temporary directory and rename it, so that `directory` appears atomically."""
    url = f"https://github.com/{name}"
    print(f"Cloning {url}", file=sys.stderr)
    runner = git.Git()
    # GitHub prompts for a password when a repository does not exist.
    runner.update_environment(GIT_TERMINAL_PROMPT="0")
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".cloning-", dir=directory.parent
        ) as temporary_directory:
            clone = os.path.join(temporary_directory, "clone")
            runner.clone("--bare", "--quiet", "--", url, clone)
            for commit in filter(_is_revision, commits):
                # A clone omits commits that are unreachable from every branch and tag.
                if Repository(clone, clone).resolve_commit(commit) is None:
                    runner(git_dir=clone).fetch("--", url, commit, with_exceptions=False)
            os.rename(clone, directory)
    except git.CommandError as error:
        error_match = re.search(r"(?:fatal|error): (.*)", error.stderr)
        cause = error_match[1].rstrip("'") if error_match else "git failed"
        raise SatdlintError(f"cannot clone {url} into {directory}: {cause}") from error
    except OSError as error:
        if not directory.is_dir():  # Otherwise a concurrent run cloned it.
            raise SatdlintError(f"cannot clone {url} into {directory}: {error.strerror}") from error
