"""Ranks the files of a change by the thesis's filter alone, and warns on large edits to them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, islice

from satdlint.findings import CheckResult, ExcerptLine, RiskWarning
from satdlint.git.changes import FileChange
from satdlint.records import NamedTuple
from satdlint.risk.changed_lines import (
    MIN_CHANGED_LINES,
    MIN_LARGE_CHANGE_LINES,
    MIN_SUBSTANTIAL_LINES,
    find_changed_lines,
)
from satdlint.risk.evidence import BlobSource
from satdlint.risk.model import RiskModel, TextMetrics
from satdlint.risk.ranker import RiskRanker
from satdlint.risk.warnings import (
    MAX_EXCERPT_WIDTH,
    MAX_WARNINGS_PER_CHANGE,
    RiskAssessment,
    build_risk_warning,
    locate_line,
    select_warned_paths,
)
from satdlint.syntax.document import Document

_MAX_EXCERPT_LINES = 3


class ChangeSummary(NamedTuple):
    """The whole change, including the files that are not reported."""

    new_line_counts: Mapping[FileChange, int]
    """`count_new_lines` of each main-code file. Empty if no warning is possible."""
    metrics: Mapping[FileChange, TextMetrics]
    """Those computed so far."""


class _Edit(NamedTuple):
    file: FileChange
    document: Document
    changed_lines: list[int]
    """The result of `find_changed_lines`."""


def add_thesis_risk(
    result: CheckResult,
    project: BlobSource,
    model: RiskModel,
    change: ChangeSummary,
    create_ranker: Callable[[Mapping[str, TextMetrics]], RiskRanker],
) -> CheckResult:
    """Add ranks and warnings to `result`. `create_ranker` takes the metrics by path."""
    edits = _Edits(project, change.new_line_counts)
    candidates = {
        file.path: file for file in edits.select_candidates() if file.path in result.file_risks
    }
    metrics = dict(change.metrics)
    unmeasured = [file for file in candidates.values() if file not in metrics]
    for file, (_, new) in zip(unmeasured, project.read_document_pairs(unmeasured), strict=True):
        metrics[file] = model.compute_metrics(new.text)
    ranker = create_ranker({file.path: metrics[file] for file in metrics})
    risks = {
        file.path: ranker.assess_file(file.old_path if file.old_blob else None, metrics[file])
        for file in metrics
    }
    # Only candidates compete, since the output format decides whether others are ranked.
    candidate_risks = {path: risks[path] for path in candidates}
    warned = select_warned_paths(candidate_risks, ranker.main_file_count, project.settings)
    risky = edits.iter_substantial([candidates[path] for path in warned])
    return result._replace(
        risk_warnings=[
            _build_warning(model, edit, risks[edit.file.path])
            for edit in islice(risky, MAX_WARNINGS_PER_CHANGE)
        ],
        file_risks={
            path: risks[path].rank if path in risks else None for path in result.file_risks
        },
    )


class _Edits:
    """The changed lines of main code, computed only when a warning depends on them."""

    def __init__(self, project: BlobSource, new_lines: Mapping[FileChange, int]) -> None:
        self._project = project
        self._new_lines = new_lines

    def select_candidates(self) -> list[FileChange]:
        may_be_large = sum(self._new_lines.values()) >= MIN_LARGE_CHANGE_LINES
        min_line_count = MIN_CHANGED_LINES if may_be_large else MIN_SUBSTANTIAL_LINES
        return [file for file, lines in self._new_lines.items() if lines >= min_line_count]

    def iter_substantial(self, files: Sequence[FileChange]) -> Iterator[_Edit]:
        """Yield edits of `MIN_SUBSTANTIAL_LINES`; if none, a large change's first small edit."""
        small_edit, has_substantial = None, False
        for edit in self._iter_edits(files):
            if edit.document.suppressions.suppresses_file:
                continue
            if len(edit.changed_lines) >= MIN_SUBSTANTIAL_LINES:
                has_substantial = True
                yield edit
            elif len(edit.changed_lines) >= MIN_CHANGED_LINES:
                small_edit = small_edit or edit
        if small_edit and not has_substantial and self._is_large():
            yield small_edit

    def _is_large(self) -> bool:
        largest_first = sorted(self._new_lines, key=self._new_lines.__getitem__, reverse=True)
        totals = accumulate(len(edit.changed_lines) for edit in self._iter_edits(largest_first))
        return any(total >= MIN_LARGE_CHANGE_LINES for total in totals)

    def _iter_edits(self, files: Sequence[FileChange]) -> Iterator[_Edit]:
        for file, (old, new) in zip(files, self._project.read_document_pairs(files), strict=True):
            yield _Edit(file, new, find_changed_lines(old.text, new.text, new.language))


def _build_warning(model: RiskModel, edit: _Edit, risk: RiskAssessment) -> RiskWarning:
    """Locate the warning at the riskiest changed lines."""
    _, document, changed_lines = edit
    riskiest = model.find_riskiest_lines(
        document.text, document.language, set(changed_lines), _MAX_EXCERPT_LINES
    )
    located = [locate_line(document, number) for number in riskiest or changed_lines[:1]]
    offset, location = located[0]
    [symbol] = document.language.find_enclosing_symbols(document.text, [offset])
    excerpt = [
        ExcerptLine(number, document.source.lines[number - 1][:MAX_EXCERPT_WIDTH])
        for number in sorted({number for _, (number, _, _) in located})
    ]
    return build_risk_warning(document.path, risk, location, symbol, excerpt)
