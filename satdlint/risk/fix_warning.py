"""Builds the warning for the fixes that an edit rewrites."""

from collections.abc import Container, Mapping

from satdlint.findings import (
    ExcerptLine,
    FixCommit,
    RiskWarning,
    compute_fingerprint,
    format_count,
)
from satdlint.risk.fix_rewrites import FileEdit, FixRewrite
from satdlint.risk.warnings import MAX_EXCERPT_WIDTH, MAX_REPORTED_FIXES, locate_line

_MAX_REMOVED_LINES = 6


def build_fix_warning(
    edit: FileEdit,
    rewrites: Mapping[FixCommit, FixRewrite],
    rank: float,
    committed_paths: Container[str],
) -> RiskWarning:
    """Locate the warning at the strongest of `rewrites`: a revert, or the one that loses most."""
    ordered = sorted(
        rewrites.items(), key=lambda item: (not item[1].is_revert, -item[1].lost_token_count)
    )
    # A cherry-picked fix can be in the history twice.
    distinct = {fix.subject: (fix, rewrite) for fix, rewrite in reversed(ordered)}
    fixes = [
        fix._replace(
            methods=tuple(edit.find_methods(rewrite.old_indexes)),
            rewritten_line_count=len(rewrite.old_indexes),
            test=fix.test if fix.test and fix.test in committed_paths else None,
        )
        for fix, rewrite in ordered
        if distinct[fix.subject][0] == fix
    ][:MAX_REPORTED_FIXES]
    rewrite, document = ordered[0][1], edit.new_document
    numbers = edit.new.numbers or [1]
    offset, (line, column, end_column) = locate_line(
        document, numbers[min(rewrite.new_index, len(numbers) - 1)]
    )
    [symbol] = document.language.find_enclosing_symbols(document.text, [offset])
    removed_lines = []
    for index in rewrite.old_indexes[:_MAX_REMOVED_LINES]:
        _, (number, _, _) = locate_line(edit.old_document, edit.old.numbers[index])
        text = edit.old_document.source.lines[number - 1]
        removed_lines.append(ExcerptLine(number, text[:MAX_EXCERPT_WIDTH]))
    new_line = ExcerptLine(line, document.source.lines[line - 1][:MAX_EXCERPT_WIDTH])
    return RiskWarning(
        *(document.path, line, column, line, end_column),
        symbol=symbol,
        message=f"This change {_describe_rewrite(rewrite)} the fix {fixes[0].label}",
        confidence=round(rank, 4),
        evidence=tuple(each.text.strip() for each in removed_lines),
        fingerprint=compute_fingerprint(document.path, "", 0),
        excerpt=() if rewrite.is_deletion else (new_line,),
        removed_lines=removed_lines,
        fixes=fixes,
        is_revert=rewrite.is_revert,
    )


def _describe_rewrite(rewrite: FixRewrite) -> str:
    if not rewrite.old_indexes:
        return "restores code that was deleted by"
    verb = "removes" if rewrite.is_deletion else "reverts" if rewrite.is_revert else "rewrites"
    return f"{verb} {format_count(len(rewrite.old_indexes), 'line')} of"
