"""satdlint's own JSON."""

import json
lazy from typing import Any

from satdlint.findings import (
    CheckResult,
    Condition,
    Debt,
    FileError,
    Finding,
    FixCommit,
)
from satdlint.formatters.messages import format_risk_advice, get_display_path, is_cwd_inside

JSON_VERSION = 1


def format_json(result: CheckResult) -> str:
    sections: dict[str, list[dict[str, Any]]] = {
        "findings": list(map(serialize_finding, result.findings)),
        "come_due": list(map(serialize_finding, result.come_due)),
        "paid_off": list(map(serialize_finding, result.removed_debts)),
        "dismissed": list(map(serialize_finding, result.suppressed_findings)),
        "files": [{"path": path, "risk": risk} for path, risk in result.file_risks.items()],
        "errors": list(map(serialize_file_error, result.errors)),
        "skipped": [{"path": path, "reason": text} for path, text in result.skip_reasons.items()],
    }
    if not is_cwd_inside(result.root):
        for entry in [*section for section in sections.values()]:
            entry["path"] = get_display_path(result.root, entry["path"])
    summary = {
        "debt": len(result.debts),
        "paid_off": len(result.removed_debts) if result.is_change else None,
        "dismissed": result.suppressed_count,
        "baselined": result.baselined_count,
        "stale": result.stale_entry_count,
        "fired_gates": result.fired_gates,
        "risk_without_history": result.is_risk_without_history,
    }
    return dump_json({"version": JSON_VERSION, **sections, "summary": summary})


def serialize_finding(finding: Finding) -> dict[str, Any]:
    """Debts and risk warnings have the same keys; a key that does not apply is empty."""
    debt = finding if isinstance(finding, Debt) else None
    fields = {
        "rule": finding.rule,
        "level": finding.level,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "symbol": finding.symbol,
        "message": finding.message,
        "text": debt.text if debt else "",
        "tag": debt and debt.tag,
        "impact": debt and debt.impact,
        "confidence": finding.confidence,
        "evidence": finding.evidence,
        "ticket": debt and debt.ticket,
        "due": debt and debt.due_date,
        "owner": debt and debt.owner,
        "milestone": debt and debt.milestone,
        "condition": _serialize_condition(debt.condition) if debt and debt.condition else None,
        "source": debt and debt.source,
        "fingerprint": finding.fingerprint,
    }
    if isinstance(finding, Debt):
        return fields | {"fixes": [], "missing_test": None}
    return fields | {
        "evidence": [*finding.evidence, *format_risk_advice(finding)],
        "fixes": [_serialize_fix(fix) for fix in finding.fixes],
        "missing_test": None,
    }


def serialize_file_error(error: FileError) -> dict[str, Any]:
    return {"path": error.path, "message": error.message}


def _serialize_condition(condition: Condition) -> dict[str, Any]:
    return {
        "kind": condition.kind,
        "subject": condition.subject,
        "required": condition.required,
        "actual": condition.actual,
        "status": condition.status,
    }


def _serialize_fix(fix: FixCommit) -> dict[str, Any]:
    return {
        "commit": fix.commit,
        "date": fix.date,
        "subject": fix.subject,
        "methods": fix.methods,
        "rewritten_lines": fix.rewritten_line_count,
        "test": fix.test,
    }


def dump_json(document: object) -> str:
    """Return `document` as ASCII JSON, with CI logging commands and DEL escaped."""
    text = json.dumps(document, indent=2)
    return text.replace("##", "#\\u0023").replace("\x7f", "\\u007f") + "\n"
