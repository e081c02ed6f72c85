"""Finds the owners of a file, by the rules of GitHub's or GitLab's CODEOWNERS."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from satdlint.conditions.builds import ProjectFiles
from satdlint.findings import format_count

_ENTRY = re.compile(r"((?:\\.|[^\s\\])++)(.*)")
_SECTION = re.compile(
    r"""(?x)
    \^? \[ (?P<name>[^\]]++) \]     # [Payments], or ^[Payments] for an optional one
    (?: \[ [\s\d]*+ \] )?           # [Payments][2]: the approvals that it needs
    (?P<owners> \s.* | )
    """
)
_OWNER = re.compile(
    r"""(?x)
      @@? \w[\w.-]*+ (?:/[\w.-]++)*+    # @kim, @acme/payments, @@maintainer
    | [\w.+'-]++ @ [\w-]++ (?:\.[\w-]++)++  # kim@example.com
    """
)
_ANY_DIRECTORIES = "**"
# Each host reads the first of its paths that exists.
_GITHUB_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_GITLAB_PATHS = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_MAX_FILE_LENGTH = 3 * 2**20
_MAX_LISTED_LINES = 5


class _Rule(NamedTuple):
    line: int
    section: str
    pattern: Sequence[str]
    """One glob for each part of a path."""
    owners: Sequence[str]
    is_exclusion: bool = False


class CodeOwners:
    def __init__(self, text: str, is_gitlab: bool) -> None:
        self.invalid_lines: list[int] = []
        lines = (
            (number, line)
            for number, line in enumerate(map(str.strip, text.splitlines()), 1)
            if line and not line.startswith("#")
        )
        # Indexed by a literal segment of the pattern, so that a path is tested against few rules.
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        # Hosts ignore the case of a name, so each owner goes by its first spelling.
        self._spellings: dict[str, str] = {}
        for rule in _parse_gitlab_rules(lines) if is_gitlab else self._parse_github_rules(lines):
            names = [glob for glob in rule.pattern if not re.search(r"[*?[]", glob)]
            self._rules[names[-1] if names else ""].append(rule)
            for owner in rule.owners:
                self._spellings.setdefault(owner.casefold(), owner)

    def get_teams(self, path: str) -> list[str]:
        """Return the owners of each section's last rule matching `path`. GitHub has one section."""
        parts = path.split("/")
        candidates = (rule for name in {"", *parts} for rule in self._rules.get(name, ()))
        matching = sorted(rule for rule in candidates if _is_match(rule.pattern, parts))
        excluded = {rule.section for rule in matching if rule.is_exclusion}
        last = {rule.section: rule for rule in matching if rule.section not in excluded}
        owners = (owner for rule in last.values() for owner in rule.owners)
        return list(dict.fromkeys(self._spellings[owner.casefold()] for owner in owners))

    def _parse_github_rules(self, lines: Iterator[tuple[int, str]]) -> Iterator[_Rule]:
        for number, line in lines:
            pattern, rest = _split_entry(line)
            owners = rest.partition("#")[0].split()
            # GitHub has no negation, no ranges and no escape for a leading #.
            is_unsupported = pattern.startswith(("!", "\\#")) or re.search(r"(?<!\\)\[", pattern)
            if not pattern or is_unsupported or not all(map(_OWNER.fullmatch, owners)):
                self.invalid_lines.append(number)
            else:
                for globs in _parse_github_pattern(pattern):
                    yield _Rule(number, "", globs, owners)


def _parse_gitlab_rules(lines: Iterator[tuple[int, str]]) -> Iterator[_Rule]:
    section, defaults = "", list[str]()
    for number, line in lines:
        if heading := _SECTION.fullmatch(line):
            section, defaults = heading["name"].casefold(), _parse_gitlab_owners(heading["owners"])
            continue
        pattern, rest = _split_entry(line.removeprefix("!"))
        owners = _parse_gitlab_owners(rest) if rest.strip() else defaults
        if pattern:
            globs = _parse_gitlab_pattern(pattern)
            yield _Rule(number, section, globs, owners, is_exclusion=line.startswith("!"))


def _split_entry(line: str) -> tuple[str, str]:
    entry = _ENTRY.fullmatch(line)
    return (entry[1], entry[2]) if entry else ("", "")


def _parse_gitlab_owners(text: str) -> list[str]:
    """GitLab ignores any other word, and has no comments at the end of a line."""
    words = re.split(r"[\s,;#()]+", text)
    return [word.rstrip(".") for word in words if _OWNER.fullmatch(word)]


def _parse_github_pattern(pattern: str) -> Iterator[list[str]]:
    """As in .gitignore, except that `docs/*` leaves out subdirectories."""
    globs = _split_globs(pattern)
    if "/" not in pattern.rstrip("/"):
        globs.insert(0, _ANY_DIRECTORIES)
    if globs[-1:] == [_ANY_DIRECTORIES]:
        yield [*globs, "*"]
        return
    if not pattern.endswith("/"):
        yield globs
    if not pattern.endswith("/*"):
        yield [*globs, _ANY_DIRECTORIES, "*"]


def _parse_gitlab_pattern(pattern: str) -> list[str]:
    """Any path without a leading slash matches at every depth, and a directory needs its slash."""
    globs = _split_globs(pattern.replace("[^", "[!"))
    if not pattern.startswith("/"):
        globs.insert(0, _ANY_DIRECTORIES)
    if pattern.endswith("/"):
        return [*globs, _ANY_DIRECTORIES, "*"]
    # GitLab matches with Ruby's fnmatch, where ** crosses directories only before a slash.
    return [*globs[:-1], "*"] if globs[-1:] == [_ANY_DIRECTORIES] else globs


def _split_globs(pattern: str) -> list[str]:
    def unescape_character(escape: re.Match[str]) -> str:
        return f"[{escape[1]}]" if escape[1] in "*?[" else escape[1]

    return [re.sub(r"\\(.)", unescape_character, part) for part in pattern.split("/") if part]


def _is_match(globs: Sequence[str], parts: Sequence[str]) -> bool:
    """Match by tracking each reachable index into `parts`, which avoids backtracking."""
    indexes = {0}
    for glob in globs:
        if glob == _ANY_DIRECTORIES:
            indexes = set(range(min(indexes), len(parts) + 1))
        else:
            indexes = {n + 1 for n in indexes if n < len(parts) and fnmatchcase(parts[n], glob)}
        if not indexes:
            return False
    return len(parts) in indexes


def read_codeowners(files: ProjectFiles, host: str | None) -> CodeOwners:
    """Read the project's CODEOWNERS, if any. `host` is the remote's kind, such as `gitlab`."""
    paths = _GITLAB_PATHS + _GITHUB_PATHS if host == "gitlab" else _GITHUB_PATHS + _GITLAB_PATHS
    path = next(filter(files.has_file, paths), "")
    text = files.read_text(path) if path else ""
    if len(text) > _MAX_FILE_LENGTH:
        files.notes.append(f"{path} was not read: it is larger than the limit of 3 MiB.")
        text = ""
    # A mirror keeps the file of the project's own host, so the file's path counts first.
    if path.startswith((".github/", ".gitlab/")):
        is_gitlab = path.startswith(".gitlab/")
    else:
        is_gitlab = host == "gitlab" or (
            host != "github" and any(_SECTION.fullmatch(line.strip()) for line in text.splitlines())
        )
    owners = CodeOwners(text, is_gitlab)
    if invalid := owners.invalid_lines:
        numbers = ", ".join(map(str, invalid[:_MAX_LISTED_LINES]))
        ellipsis = ", ..." if len(invalid) > _MAX_LISTED_LINES else ""
        files.notes.append(
            f"{path} has {format_count(len(invalid), 'invalid line')}, which GitHub skips too: "
            f"{numbers}{ellipsis}."
        )
    return owners
