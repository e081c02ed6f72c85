"""Applies suppressions, the baseline, ignored rules and gates, in that order."""

from collections.abc import Callable, Sequence

from satdlint.config import Settings
from satdlint.findings import (
    FAULT_PRONE,
    MIN_COMMENT_GATE_CONFIDENCE,
    MIN_GATE_CONFIDENCE,
    CheckResult,
    Debt,
    Finding,
)
from satdlint.policy import ProjectView
lazy from satdlint.conditions.resolvers import is_overdue
lazy from satdlint.policy.baseline import Baseline, apply_baseline, describe_detected_encodings


def apply_policy(
    result: CheckResult, project: ProjectView, baseline: Baseline | None, paths: Sequence[str] = ()
) -> CheckResult:
    """Pass `baseline` only for a check of whole files, with the requested `paths`."""

    def is_enabled(finding: Finding) -> bool:
        return finding.rule not in project.get_settings(finding.path).ignore

    debts = [debt for debt in result.debts if not debt.is_suppressed]
    warnings = [warning for warning in result.risk_warnings if not warning.is_suppressed]
    suppressed = [each for each in result.findings if each.is_suppressed and is_enabled(each)]
    result = result._replace(debts=debts, risk_warnings=warnings, suppressed_findings=suppressed)
    if baseline is not None:
        result = apply_baseline(result, project, baseline, paths)
    result = result._replace(
        debts=list(filter(is_enabled, result.debts)),
        removed_debts=[
            debt for debt in result.removed_debts if not debt.is_suppressed and is_enabled(debt)
        ],
        skip_reasons=dict(sorted(result.skip_reasons.items())),
    )
    if baseline is not None:
        notes = describe_detected_encodings(project, result.debts)
        result = result._replace(notes=[*result.notes, *notes])
    return apply_gates(result, project.get_settings)


def apply_gates(result: CheckResult, get_settings: Callable[[str], Settings]) -> CheckResult:
    """Return `result` with `level` set to `error` on each finding that fires a gate."""
    fired_gates: dict[str, None] = {}
    debts, warnings, low_confidence_count = [], [], 0
    for debt in result.debts:
        settings = get_settings(debt.path)
        gates = [gate for gate in settings.fail_on if _matches_gate(gate, debt, settings)]
        is_code = debt.source == "code"
        min_confidence = MIN_GATE_CONFIDENCE if is_code else MIN_COMMENT_GATE_CONFIDENCE
        if gates and debt.tag is None and debt.confidence < min_confidence:
            gates, low_confidence_count = [], low_confidence_count + 1
        fired_gates.update(dict.fromkeys(gates))
        debts.append(debt._replace(level="error") if gates else debt)
    for warning in result.risk_warnings:
        if is_gated := FAULT_PRONE in get_settings(warning.path).fail_on:
            fired_gates[FAULT_PRONE] = None
        warnings.append(warning._replace(level="error") if is_gated else warning)
    return result._replace(
        debts=debts,
        risk_warnings=warnings,
        fired_gates=list(fired_gates),
        low_confidence_count=low_confidence_count,
    )


def _matches_gate(gate: str, debt: Debt, settings: Settings) -> bool:
    if gate == "untracked":
        return debt.ticket is None
    if gate == "high-impact":
        return debt.impact == "high"
    if gate == "overdue":
        return is_overdue(debt, settings.release)
    return gate in ("debt", debt.rule)
