"""Settles doubtful tickets by the repository's commit subjects, and milestones by its tags."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from satdlint.conditions.tickets import PRODUCT_NAMES
from satdlint.findings import Debt, parse_version
from satdlint.git.repository import Repository

_MAX_COMMIT_COUNT = 5000
_SUBJECT_TICKET = r"""(?mx)
    (?: ^[\[(]?(?P<leading>[A-Za-z]\w++)            # SHOP-12: add paging
      | (?<![\w.-])(?P<inner>[A-Z][A-Za-z0-9]*[A-Z]\w*+)  # Add paging (SHOP-12)
    ) -(?P<number>[1-9]\d*+)\b(?![.-]\d)
"""
_MIN_PRODUCT_KEY_TICKETS = 3
"""A key such as API or ES needs this many distinct tickets that open a subject."""
_TAG_VERSION = r"(?m)^(?:[^\d\n]*[-/_v])?(\d{1,3})[._](\d{1,3})(?:[._](\d{1,3}))?(?!\d)"
_MIN_RELEASES = 3
_MAX_LEADS = (3, 5, 3)
"""How far a milestone's major, minor and patch number may be ahead of the tagged ones."""

type Version = tuple[int, ...]


def resolve_doubtful_references(repo: Repository, debts: Sequence[Debt]) -> list[Debt]:
    """Return `debts` with the tickets and milestones that the repository's facts support."""
    keys = _read_ticket_keys(repo) if any(debt.ticket_candidates for debt in debts) else set()
    releases = _read_releases(repo) if any(debt.milestone for debt in debts) else set()

    def resolve_debt(debt: Debt) -> Debt:
        # Without keys, as in a shallow clone, the guess from the text stands.
        if keys and debt.ticket_candidates:
            known = (t for t in debt.ticket_candidates if re.split("[-_ ]", t)[0].upper() in keys)
            debt = debt._replace(ticket=next(known, None))
        if debt.milestone and not _is_plausible_milestone(debt, releases):
            is_explicit = debt.condition and debt.condition.is_binding
            debt = debt._replace(milestone=None, condition=debt.condition if is_explicit else None)
        return debt

    return list(map(resolve_debt, debts))


def _read_ticket_keys(repo: Repository) -> set[str]:
    if repo.resolve_commit("HEAD") is None:
        return set()
    log = repo.run_git("rev-list", f"--max-count={_MAX_COMMIT_COUNT}", "--format=%s", "HEAD", "--")
    subjects = b"\n".join(line for line in log.split(b"\n") if b"-" in line)
    tickets = set(re.findall(_SUBJECT_TICKET, subjects.decode(errors="replace")))
    leading_counts = Counter(leading.upper() for leading, _, _ in tickets if leading)
    inner_counts = Counter(inner.upper() for _, inner, _ in tickets if inner)
    # Inside a subject, a key with a single number may be a product name, such as ITF-14.
    keys = {*leading_counts, *(key for key, count in inner_counts.items() if count > 1)}
    return {
        key
        for key in keys
        if key not in PRODUCT_NAMES or leading_counts[key] >= _MIN_PRODUCT_KEY_TICKETS
    }


def _read_releases(repo: Repository) -> set[Version]:
    """Return the version of each tag, or nothing if the tags are too few to tell."""
    tags = repo.run_git("tag", "--no-column").decode(errors="replace")
    releases = {tuple(int(n or 0) for n in numbers) for numbers in re.findall(_TAG_VERSION, tags)}
    return releases if len(releases) >= _MIN_RELEASES and not repo.is_shallow() else set()


def _is_plausible_milestone(debt: Debt, releases: Collection[Version]) -> bool:
    """Return whether the project has had that release, or can have it soon.

    Any other version is a library's, unless the tag's brackets name it.
    """
    if not releases or re.match(rf"\w+ ?[(\[][>=v ]*{debt.milestone}", debt.text):
        return True
    version = parse_version(debt.milestone or "") or ()
    if version < min(releases):
        return True  # The tags start later.
    return all(
        number
        <= max((r[index] for r in releases if r[:index] == version[:index]), default=0) + lead
        for index, (number, lead) in enumerate(zip(version, _MAX_LEADS, strict=False))
    )
