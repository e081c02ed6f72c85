"""Lists a repository's files and reads their attributes."""

import os
from collections.abc import Collection

from satdlint.git.repository import GitError, Repository, run_git
from satdlint.records import NamedTuple
from satdlint.syntax import is_source_file

LOCATION_COMMAND = ("rev-parse", "--show-toplevel", "--git-common-dir", "--git-dir")
ATTRIBUTES_COMMAND = ("check-attr", "-z", "--stdin", "--all")
"""`--all` prints nothing for a file without attributes, which is the common case."""
_SUBMODULE_MODE = "160000"
_BOOLEAN_VALUES = {"set": True, "true": True, "unset": False, "false": False}
_EMPTY_VALUES = ("unspecified", "set", "unset", "")


class GitAttributes(NamedTuple):
    """A file's values in `.gitattributes`. None means unspecified."""

    is_generated: bool | None = None
    encoding: str | None = None
    """The encoding on disk. Git stores the file as UTF-8."""
    is_vendored: bool | None = None

    @property
    def is_own_code(self) -> bool:
        """Whether an attribute overrides the detection of third-party files."""
        return self.is_generated is False or self.is_vendored is False


class WorktreeListing(NamedTuple):
    files: list[str]
    """Tracked and untracked source files. A tracked one may be missing from disk."""
    nested_repositories: list[str]


def find_repository(directory: str) -> Repository | None:
    """Return the repository whose working tree contains `directory`, or None."""
    while not os.path.lexists(os.path.join(directory, ".git")):
        directory, child = os.path.dirname(directory), directory
        if directory == child:
            if "GIT_DIR" not in os.environ:
                return None
            directory = os.getcwd()
            break
    output = run_git(directory, *LOCATION_COMMAND)
    paths = os.fsdecode(output).split("\n")[:3]
    return Repository(*(os.path.realpath(os.path.join(directory, path)) for path in paths))


def list_unignored_files(repo: Repository, directory: str) -> WorktreeListing:
    """List the relative `directory`, without skip-worktree entries that are missing from disk."""
    arguments = ("ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
    files: dict[str, None] = {}
    nested_repositories = []
    for entry in os.fsdecode(repo.run_git(*arguments, "--", f":(literal){directory}")).split("\0"):
        is_tracked = not entry.startswith("?")
        path = entry.partition("\t")[2] if is_tracked else entry[2:]
        if path.endswith("/") or (is_tracked and entry.startswith(_SUBMODULE_MODE, 2)):
            nested_repositories.append(path.removesuffix("/"))
        elif is_source_file(path) and (entry[0] != "S" or os.path.lexists(f"{repo.root}/{path}")):
            files[path] = None
    return WorktreeListing(list(files), nested_repositories)


def is_ignored(repo: Repository, path: str) -> bool:
    try:
        return bool(repo.run_git("check-ignore", "-z", "--stdin", stdin=os.fsencode(f"./{path}\0")))
    except GitError:
        return False


def list_committed_files(repo: Repository, commit: str) -> dict[str, str]:
    """Map the path of each regular source file in `commit` to its blob id."""
    blobs = {}
    for entry in os.fsdecode(repo.run_git("ls-tree", "-r", "-z", commit)).split("\0"):
        metadata, _, path = entry.partition("\t")
        if entry.startswith("100") and is_source_file(path):
            blobs[path] = metadata.rpartition(" ")[2]
    return blobs


def read_attributes(repo: Repository, paths: Collection[str]) -> dict[str, GitAttributes]:
    """Return the attributes of each of `paths` that has any."""
    if not paths:
        return {}
    # With sorted paths, Git reads each directory's .gitattributes once.
    stdin = os.fsencode("\0".join(sorted(paths)) + "\0")
    fields = os.fsdecode(repo.run_git(*ATTRIBUTES_COMMAND, stdin=stdin)).split("\0")
    attributes: dict[str, GitAttributes] = {}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        current = attributes.get(path, GitAttributes())
        if name == "linguist-generated" and value in _BOOLEAN_VALUES:
            attributes[path] = current._replace(is_generated=_BOOLEAN_VALUES[value])
        elif name == "linguist-vendored" and value in _BOOLEAN_VALUES:
            attributes[path] = current._replace(is_vendored=_BOOLEAN_VALUES[value])
        elif name == "working-tree-encoding" and value not in _EMPTY_VALUES:
            attributes[path] = current._replace(encoding=value.upper().removesuffix("-BOM"))
    return attributes
