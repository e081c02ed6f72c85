"""The order of findings in the formats that limit their number."""

from satdlint.findings import IMPACTS, CheckResult, Debt, Finding
from satdlint.risk.warnings import is_main_code


def _get_main_code_risks(result: CheckResult) -> dict[str, float]:
    """Return the risk by path, in descending order, of the files that can get a warning."""
    risks = [(p, r) for p, r in result.file_risks.items() if r is not None and is_main_code(p)]
    return dict(sorted(risks, key=lambda item: (-item[1], item[0])))


def get_impact_rank(finding: Finding) -> int:
    """Return 0 for high impact. A risk warning ranks after all debt."""
    return IMPACTS.index(finding.impact) if isinstance(finding, Debt) else len(IMPACTS)


def sort_by_importance(result: CheckResult) -> list[Finding]:
    """Sort errors first, then by impact, file risk and confidence."""
    risks = _get_main_code_risks(result)
    return sorted(
        result.findings,
        key=lambda finding: (
            finding.level != "error",
            get_impact_rank(finding),
            -risks.get(finding.path, -1),
            -finding.confidence,
        ),
    )
