"""Selects the base commits of a push or a GitHub event, and fetches those that the clone lacks."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
lazy from typing import Any

from satdlint.errors import SatdlintError
from satdlint.git.changes import Comparison, find_merge_base, require_commit
from satdlint.git.repository import GitError, Repository, encode_lines
from satdlint.records import NamedTuple

_COMMON_DEFAULT_BRANCHES = ("main", "master", "trunk")
_PRE_PUSH_LINE = r"(?m)^.+ ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})\r?$"
_FETCH_DEPTHS = (2, 16, 128, 1024, 2**31 - 1)  # The last one means all history.


class RefUpdate(NamedTuple):
    ref: str
    """The name on the remote, such as `refs/heads/main`."""
    new_commit: str
    old_commit: str | None
    """The remote's current value. This clone may lack that commit."""

    @property
    def branch(self) -> str:
        return self.ref.removeprefix("refs/heads/")


class _RemoteBranch(NamedTuple):
    remote: str
    name: str
    tip: str
    is_default: bool


def parse_ref_updates(text: str) -> list[RefUpdate]:
    """Parse the stdin of a pre-push hook. The new id of a deleted ref is all zeros."""
    return [RefUpdate(ref, new, old) for new, ref, old in re.findall(_PRE_PUSH_LINE, text)]


def iter_push_comparisons(
    repo: Repository, remote: str | None, updates: Iterable[RefUpdate]
) -> Iterator[Comparison]:
    """Yield a comparison for each update that adds commits to `remote` (None: any remote).

    The default branch is compared with its old tip. Another branch is also compared with the
    commits that it merged or was rebased on, since their debt is not its own.
    """
    branches = _list_remote_branches(repo)
    on_remote = [branch for branch in branches if remote in (None, branch.remote)]
    defaults = {branch.name for branch in on_remote or branches if branch.is_default}
    checked: list[str] = []
    # Tags sort last, after the branches that contain them.
    for update in sorted(updates, key=lambda update: (update.branch not in defaults, update.ref)):
        target = repo.resolve_commit(update.new_commit)
        if target is None:  # A deletion, or a tag of a tree or a blob.
            continue
        tracking = [branch for branch in on_remote if branch.name == update.branch]
        others = [branch for branch in branches if branch not in tracking]
        if update.branch in defaults:
            others = [branch for branch in others if branch.is_default]
        old_tips = _find_old_tips(repo, update, target, [branch.tip for branch in tracking])
        known = [*old_tips, *checked, *(branch.tip for branch in others)]
        revisions = encode_lines([target, *(f"^{commit}" for commit in known)])
        commits = repo.run_git("rev-list", "--boundary", "--stdin", stdin=revisions).decode()
        if commits:
            boundary = [line[1:] for line in commits.split() if line.startswith("-")]
            yield Comparison(_drop_ancestor_commits(repo, [*old_tips, *boundary]), target)
            checked.append(target)


def is_unpushed(repo: Repository, commit: str) -> bool:
    return bool(repo.run_git("rev-list", "--max-count=1", commit, "--not", "--remotes", "--"))


def _drop_ancestor_commits(repo: Repository, commits: Sequence[str]) -> tuple[str, ...]:
    """Return `commits` in order, without each one that is an ancestor of another."""
    distinct = tuple(dict.fromkeys(commits))
    if len(distinct) < 2:
        return distinct
    independent = repo.run_git("merge-base", "--independent", *distinct).decode().split()
    return tuple(commit for commit in distinct if commit in independent)


def _find_old_tips(
    repo: Repository, update: RefUpdate, target: str, tracking_tips: list[str]
) -> list[str]:
    if not update.old_commit or not update.old_commit.strip("0"):
        return []
    old_commit = repo.resolve_commit(update.old_commit)
    if old_commit is None:  # The remote has advanced since the last fetch.
        return tracking_tips
    # On a force push, prek passes the merge base instead of the replaced tip.
    diverged = [tip for tip in tracking_tips if _drop_ancestor_commits(repo, [tip, target])[1:]]
    return [*diverged, old_commit]


def _list_remote_branches(repo: Repository) -> list[_RemoteBranch]:
    fields = "--format=%(refname:lstrip=2) %(objectname) %(symref:lstrip=2)"
    output = os.fsdecode(repo.run_git("for-each-ref", fields, "refs/remotes"))
    rows = [line.split(" ") for line in output.split("\n")[:-1]]
    heads = {ref.partition("/")[0]: symref for ref, _, symref in rows if symref}
    branches = []
    for ref, tip in ((ref, tip) for ref, tip, symref in rows if not symref):
        remote, _, name = ref.partition("/")
        # A remote that was added rather than cloned may have no HEAD.
        is_default = heads[remote] == ref if remote in heads else name in _COMMON_DEFAULT_BRANCHES
        branches.append(_RemoteBranch(remote, name, tip, is_default))
    return branches


def get_event_comparison(
    repo: Repository, event_name: str, event: Mapping[str, Any]
) -> Comparison | None:
    """Return None for a GitHub event that has no change, such as `schedule`."""
    head = require_commit(repo, "HEAD")
    if event_name.startswith("pull_request"):
        return _get_pull_request_comparison(repo, head, event["pull_request"])
    if event_name == "merge_group":
        base = _validate_commit_id(event["merge_group"]["base_sha"])
        return Comparison((_ensure_commit(repo, base),), head)
    if event_name == "push" and not event.get("ref", "").startswith("refs/tags/"):
        return Comparison(_find_push_event_bases(repo, head, event), head)
    return None


def get_reference_comparison(repo: Repository, reference: str) -> Comparison:
    """Compare HEAD with `reference`: a local revision, or a branch, tag or commit of `origin`."""
    head = require_commit(repo, "HEAD")
    tip = repo.resolve_commit(reference) or _fetch_tip(repo, reference.removeprefix("origin/"))
    return Comparison((_require_merge_base(repo, tip, head),), head)


def _get_pull_request_comparison(
    repo: Repository, head: str, request: Mapping[str, Any]
) -> Comparison:
    base, target = (_validate_commit_id(request[side]["sha"]) for side in ("base", "head"))
    if head != target:
        # A shallow clone hides parents from other commands, so they are read from the object.
        header = repo.run_git("cat-file", "commit", head).partition(b"\n\n")[0]
        parents = re.findall(r"(?m)^parent (\w+)", header.decode(errors="replace"))
        # The default checkout is GitHub's test merge, whose first parent may be newer than `base`.
        if parents[1:] == [target]:
            return Comparison((_ensure_commit(repo, parents[0]),), head)
        if not _is_ancestor(repo, target, head):
            raise SatdlintError(
                "the checkout is not this pull request; run on `pull_request` with the default "
                "checkout, or check out the pull request's head (a fork's needs "
                "`allow-unsafe-pr-checkout: true`)"
            )
    # The pull request may have merged commits of its base branch that are newer than `base`.
    if branch := request["base"].get("ref"):
        with suppress(SatdlintError):
            merge_base = _require_merge_base(repo, _fetch_branch_tip(repo, branch), target)
            if merge_base != target:  # Otherwise the pull request is already merged.
                return Comparison((merge_base,), target)
    return Comparison((_require_merge_base(repo, _ensure_commit(repo, base), target),), target)


def _is_ancestor(repo: Repository, commit: str, head: str) -> bool:
    try:
        return _fetch_merge_base(repo, _ensure_commit(repo, commit), head) == commit
    except SatdlintError:
        return False


def _find_push_event_bases(
    repo: Repository, head: str, event: Mapping[str, Any]
) -> tuple[str, ...]:
    """Return no base if the push starts a new history."""
    before = _validate_commit_id(event["before"])
    default_branch = event["repository"]["default_branch"]
    is_new, is_forced = not before.strip("0"), event.get("forced")
    if event["ref"] == f"refs/heads/{default_branch}":
        # A force push is compared with the tip that it replaced, if that still exists.
        try:
            return () if is_new else (_ensure_commit(repo, before),)
        except SatdlintError:
            if is_forced:
                return ()
            raise
    # Debt that a merge or a rebase brings from the default branch is not this branch's.
    merge_base = _fetch_merge_base(repo, _fetch_branch_tip(repo, default_branch), head)
    bases = [] if is_new or is_forced else [_ensure_commit(repo, before)]
    return _drop_ancestor_commits(repo, [*bases, merge_base] if merge_base else bases)


def _fetch_branch_tip(repo: Repository, branch: str) -> str:
    try:
        return _fetch_tip(repo, f"refs/heads/{branch}")
    except SatdlintError:
        # A full checkout has the branch, and may have kept no credentials.
        if local_tip := repo.resolve_commit(f"refs/remotes/origin/{branch}"):
            return local_tip
        raise


def _require_merge_base(repo: Repository, tip: str, head: str) -> str:
    merge_base = _fetch_merge_base(repo, tip, head)
    if merge_base is None:
        raise SatdlintError(f"{tip} and the checkout have no commit in common")
    return merge_base


def _fetch_merge_base(repo: Repository, tip: str, head: str) -> str | None:
    """Deepen a shallow clone until no nearer merge base can lie beyond its boundary."""
    for depth in _FETCH_DEPTHS:
        base = find_merge_base(repo, tip, head)
        if not repo.is_shallow() or (
            base and not repo.run_git("rev-list", "--max-parents=0", tip, head, "--not", base)
        ):
            return base
        _fetch_revisions(repo, depth, tip, head)
    return find_merge_base(repo, tip, head)


def _ensure_commit(repo: Repository, commit: str) -> str:
    return repo.resolve_commit(commit) or _fetch_tip(repo, commit)


def _fetch_tip(repo: Repository, revision: str) -> str:
    _fetch_revisions(repo, 1, revision)
    return require_commit(repo, "FETCH_HEAD")


def _fetch_revisions(repo: Repository, depth: int, *revisions: str) -> None:
    # `--depth` would make a full clone shallow.
    depth_option = [f"--depth={depth}"] if repo.is_shallow() else []
    options = ("--quiet", "--no-tags", "--no-recurse-submodules", *depth_option)
    try:
        repo.run_git("fetch", *options, "--", "origin", *revisions)
    except GitError as error:
        hint = "give actions/checkout `fetch-depth: 0`"
        raise SatdlintError(f"cannot fetch the base {revisions[0]} ({error}); {hint}") from error


def _validate_commit_id(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch("[0-9a-f]{40,64}", value):
        raise SatdlintError(f"invalid commit id in the event: {value!r}")
    return value
