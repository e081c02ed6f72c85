"""Tells the commits of long-lived branches from those of an unmerged branch."""

import os
import re
from collections.abc import Collection

from satdlint.git.repository import Repository, encode_lines

# main, develop, release/4, 2.x, branch-3.1
_LONG_LIVED_BRANCH = r"main|master|trunk|develop|release[/-].+|(?:branch-|v)?\d+(?:\.(?:\d+|x))+"


def select_merged_commits(repo: Repository, commits: Collection[str]) -> set[str]:
    """Return the `commits` that a default or release branch contains, locally or on a remote.

    If the repository has no such branch, return them all.
    """
    fields = "--format=%(objectname) %(refname) %(symref:lstrip=3)"
    output = os.fsdecode(repo.run_git("for-each-ref", fields, "refs/heads", "refs/remotes"))
    rows = [line.split(" ") for line in output.split("\n")[:-1]]
    remote_defaults = {target for _, _, target in rows if target}
    tips = []
    for tip, ref, _ in rows:
        name = re.sub("^refs/(?:heads|remotes/[^/]+)/", "", ref)
        if name in remote_defaults or re.fullmatch(_LONG_LIVED_BRANCH, name):
            tips.append(f"^{tip}")
    if not tips:
        return set(commits)
    unmerged = repo.run_git("rev-list", "--stdin", stdin=encode_lines([*commits, *tips]))
    return set(commits).difference(unmerged.decode().split())
