"""The baseline file: reading it, matching findings against it, and building a new one."""

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

from satdlint.conditions.resolvers import is_overdue
from satdlint.decoding import decode_text, decode_with_encoding, find_invalid_utf8_line
from satdlint.errors import SatdlintError
from satdlint.findings import CheckResult, Debt, normalize_text
from satdlint.git.changes import Comparison
from satdlint.matching.entries import DebtEntry
from satdlint.matching.matcher import MatchResult, match_debts
from satdlint.policy import ProjectView
from satdlint.records import NamedTuple
from satdlint.syntax.document import UnreadableFileError

BASELINE_VERSION = 1
_KEYS = ("path", "text", "tag", "ticket", "symbol", "source")
"""The JSON keys of `DebtEntry.baseline_fields`, in order."""


class Baseline(NamedTuple):
    debt_entries: Sequence[DebtEntry] = ()
    fault_prone_paths: Sequence[str] = ()

    @classmethod
    def from_json(cls, text: str, name: str) -> Baseline:
        try:
            document = json.loads(text.removeprefix("\ufeff"))
            if document["version"] > BASELINE_VERSION:
                raise SatdlintError(
                    f"{name} has baseline format {document['version']}, and this satdlint reads "
                    f"up to {BASELINE_VERSION}; upgrade satdlint"
                )
            debt = [
                DebtEntry(row["path"], compose_text(row["text"]), *map(row.get, _KEYS[2:]))
                for row in document["debt"]
            ]
            fault_prone = list(document["fault_prone"])
            values = [value or "" for entry in debt for value in entry.baseline_fields]
            paths = [*fault_prone, *(entry.path for entry in debt)]
            if not all(isinstance(value, str) for value in (*values, *paths)):
                raise TypeError("a value is not text")
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise SatdlintError(
                f"invalid baseline file {name}: {_describe_parse_error(text, error)}; "
                "repair it, or delete it and run --write-baseline"
            ) from error
        return cls(debt, fault_prone)

    def to_json(self) -> str:
        """Sorted JSON with one finding a line, which diffs and merges well."""
        fields = (zip(_KEYS, entry.baseline_fields, strict=True) for entry in self.debt_entries)
        rows = ({key: value for key, value in row if value is not None} for row in fields)
        debt = _format_array([json.dumps(row) for row in rows])
        fault_prone = _format_array([json.dumps(path) for path in self.fault_prone_paths])
        return (
            f'{{\n  "version": {BASELINE_VERSION},\n'
            f'  "debt": {debt},\n  "fault_prone": {fault_prone}\n}}\n'
        )


def compose_text(text: str) -> str:
    """The form in which a baseline compares `text`, equal for NFC and NFD input."""
    return normalize_text(unicodedata.normalize("NFC", text))


def _format_array(items: list[str]) -> str:
    return "[\n    " + ",\n    ".join(sorted(items)) + "\n  ]" if items else "[]"


def _describe_parse_error(text: str, error: Exception) -> str:
    if "\n<<<<<<<" in text:
        return "it holds merge conflict markers"
    if isinstance(error, json.JSONDecodeError):
        return f"not JSON at line {error.lineno}, column {error.colno}" if text else "it is empty"
    return f"{error} is missing" if isinstance(error, KeyError) else "a value has the wrong type"


def apply_baseline(
    result: CheckResult, project: ProjectView, baseline: Baseline, paths: Sequence[str]
) -> CheckResult:
    """Remove the findings that `baseline` accepts from a check of the whole files in `paths`.

    An entry applies if its file was checked or deleted. Debt that may still be in an unchecked
    file must not accept a copy of itself.
    """
    deleted_paths = _find_deleted_paths(project, baseline, result.file_risks)
    entries = _select_usable_entries(project, baseline, result, deleted_paths)
    matching = _match_entries(project, entries, result.debts)
    debts = [result.debts[index] for index in sorted(matching.added + matching.worsened)]
    accepted_paths = set(baseline.fault_prone_paths)
    warnings = [warning for warning in result.risk_warnings if warning.path not in accepted_paths]
    is_requested = _create_path_filter(project, paths)
    stale_count = sum(is_requested(entries[index].path) for index in matching.removed)
    return result._replace(
        debts=debts,
        risk_warnings=warnings,
        baselined_count=len(result.debts) + len(result.risk_warnings) - len(debts) - len(warnings),
        stale_entry_count=0 if project.has_model_errors() else stale_count,
    )


def describe_detected_encodings(project: ProjectView, debts: Iterable[Debt]) -> Iterator[str]:
    """Yield a note for each detected encoding: a wrong one makes accepted debt look new."""
    for path in dict.fromkeys(debt.path for debt in debts if not debt.text.isascii()):
        with suppress(UnreadableFileError):
            data = project.read_content(path)
            is_detected = project.analyzer.get_encoding(path, data, from_git=False) is None
            if is_detected and (line := find_invalid_utf8_line(data)):
                yield (
                    f"{path}:{line} has a byte that is not UTF-8, so the file's encoding was "
                    f"guessed as {decode_with_encoding(data).encoding}; if accepted debt shows as "
                    "new, repair that byte or set `encoding`"
                )


def select_file_entries(project: ProjectView, baseline: Baseline, path: str) -> Baseline:
    """Return the entries of `baseline` that can accept debt when only `path` is checked."""
    paths = {path, *_find_deleted_paths(project, baseline, [path])}
    return Baseline([entry for entry in baseline.debt_entries if entry.path in paths])


def apply_added_baseline_entries(
    result: CheckResult,
    project: ProjectView,
    baseline: Baseline,
    comparison: Comparison,
    blob_ids: Mapping[str, str],
) -> CheckResult:
    """Remove the accepted debts from a change. `blob_ids` maps its paths to their new blobs.

    Debt in the base is never reported, and an entry for debt that the base lacks is stale. So
    only the entries that the change adds to the baseline apply.
    """
    if comparison.bases:
        name = project.get_relative_path(project.settings.baseline or "")
        names = [f"{commit}:{name}" for commit in (comparison.target or "", *comparison.bases)]
        baseline, *previous = map(_parse_committed_baseline, project.read_blobs(names))
        added_counts = _count_entries(baseline)
        for other in previous:
            added_counts &= _count_entries(baseline) - _count_entries(other)
        baseline = Baseline([e for e in baseline.debt_entries if added_counts[e.path, e.text]])
    paths = sorted({d.path for d in result.debts} & {e.path for e in baseline.debt_entries})
    added = {debt.fingerprint for debt in result.debts}
    accepted: set[str] = set()
    contents = project.read_blobs([blob_ids[path] for path in paths])
    for path, data in zip(paths, contents, strict=True):
        debts = project.analyzer.find_debts(project.decode_blob(path, data))
        entries = [entry for entry in baseline.debt_entries if entry.path == path]
        # The file's existing debts are matched first.
        kept = [debt for debt in debts if debt.fingerprint not in added and not debt.is_suppressed]
        entries = [entries[index] for index in _match_entries(project, entries, kept).removed]
        new = [debt for debt in debts if debt.fingerprint in added and not debt.is_suppressed]
        matching = _match_entries(project, entries, new)
        uncovered = {*matching.added, *matching.worsened}
        accepted.update(d.fingerprint for index, d in enumerate(new) if index not in uncovered)
    debts = [debt for debt in result.debts if debt.fingerprint not in accepted]
    return result._replace(debts=debts, baselined_count=len(accepted))


def merge_baseline(
    result: CheckResult,
    project: ProjectView,
    previous: Baseline,
    paths: Sequence[str],
    find_all_debts: Callable[[], Sequence[Debt]],
) -> Baseline:
    """Accept all of `result`, and keep the entries of `previous` that it does not cover."""
    debts = [debt for debt in result.debts if not debt.is_suppressed]
    deleted_paths = _find_deleted_paths(project, previous, result.file_risks)
    is_requested = _create_path_filter(project, paths)
    covered_paths = {*result.file_risks, *deleted_paths}
    kept = [entry for entry in previous.debt_entries if entry.path not in covered_paths]
    entries = _select_usable_entries(project, previous, result, deleted_paths)
    unmatched = [entries[index] for index in _match_entries(project, entries, debts).removed]
    # A deleted file may have been renamed to one that was not checked.
    kept += [entry for entry in unmatched if not is_requested(entry.path)]
    dropped_paths = set(filter(is_requested, deleted_paths))
    orphans = [entry for entry in unmatched if entry.path in dropped_paths]
    if orphans and not is_requested("."):
        # Keep the entries whose debt has moved outside the requested paths.
        outside = [d for d in find_all_debts() if not (d.is_suppressed or is_requested(d.path))]
        unclaimed = [outside[index] for index in _match_entries(project, kept, outside).added]
        removed = set(_match_entries(project, orphans, unclaimed).removed)
        kept += [entry for index, entry in enumerate(orphans) if index not in removed]
    fault_prone_paths = [each.path for each in result.risk_warnings if not each.is_suppressed]
    for path in previous.fault_prone_paths:
        if result.file_risks.get(path) is None and path not in dropped_paths:
            fault_prone_paths.append(path)
    added = [DebtEntry.from_debt(debt)._replace(text=compose_text(debt.text)) for debt in debts]
    return Baseline([*added, *kept], fault_prone_paths)


def _match_entries(
    project: ProjectView, entries: Sequence[DebtEntry], debts: Iterable[Debt]
) -> MatchResult:
    texts, debt_entries = {entry.text for entry in entries}, []
    for debt in debts:
        release = project.get_settings(debt.path).release
        entry = DebtEntry.from_debt(debt, None, is_overdue(debt, release))
        # Up to 0.2.0, a baseline held decomposed (NFD) text with its combining marks dropped.
        old_text = compose_text(entry.text)
        text = old_text if old_text in texts else compose_text(debt.text)
        debt_entries.append(entry._replace(text=text))
    return match_debts(entries, debt_entries, project.analyzer.is_debt_text)


def _select_usable_entries(
    project: ProjectView, baseline: Baseline, result: CheckResult, deleted_paths: set[str]
) -> list[DebtEntry]:
    symbols = {(debt.path, debt.symbol) for debt in result.debts}
    get_words = cache(
        lambda path: set(re.findall(r"\w+", project.read_document_or_empty(path).text))
    )

    def is_symbol_deleted(entry: DebtEntry) -> bool:
        if entry.symbol is None or (entry.path, entry.symbol) in symbols:
            return False
        return not get_words(entry.path).issuperset(re.findall(r"\w+", entry.symbol))

    return [
        entry._replace(is_symbol_deleted=entry.path in deleted_paths or is_symbol_deleted(entry))
        for entry in baseline.debt_entries
        if entry.path in result.file_risks or entry.path in deleted_paths
    ]


def _find_deleted_paths(
    project: ProjectView, baseline: Baseline, checked_paths: Iterable[str]
) -> set[str]:
    """Return the paths in `baseline` missing from the working tree, except skip-worktree ones."""
    listed_paths = {*(entry.path for entry in baseline.debt_entries), *baseline.fault_prone_paths}
    listed_paths.difference_update(checked_paths)
    missing_paths = {p for p in listed_paths if not os.path.lexists(os.path.join(project.root, p))}
    if missing_paths and project.repo:
        listing = os.fsdecode(project.repo.run_git("ls-files", "-z", "-t")).split("\0")
        missing_paths.difference_update(entry[2:] for entry in listing if entry.startswith("S "))
    return missing_paths


def _create_path_filter(project: ProjectView, paths: Sequence[str]) -> Callable[[str], bool]:
    names = list(map(project.get_relative_path, paths))
    return lambda path: any(name == "." or f"{path}/".startswith(f"{name}/") for name in names)


def _count_entries(baseline: Baseline) -> Counter[tuple[str, str]]:
    return Counter((entry.path, entry.text) for entry in baseline.debt_entries)


def _parse_committed_baseline(data: bytes | None) -> Baseline:
    """Return an empty baseline if `data` is missing or invalid."""
    with suppress(SatdlintError):
        return Baseline.from_json(decode_text(data or b""), "")
    return Baseline()
