"""A finding's severity in the formats that CI services read."""

from satdlint.findings import Debt, Finding
from satdlint.records import NamedTuple


class Severity(NamedTuple):
    sarif: str
    checkstyle: str
    gitlab: str


# Code scanning and Jenkins fail a check on `error`, so only a gate may cause it.
_SEVERITIES = frozendict(
    {
        ("error", "high"): Severity("error", "error", "critical"),
        ("error", "medium"): Severity("error", "error", "major"),
        ("error", "low"): Severity("error", "error", "major"),
        ("error", None): Severity("error", "error", "major"),
        ("warning", "high"): Severity("warning", "warning", "major"),
        ("warning", "medium"): Severity("note", "info", "minor"),
        ("warning", "low"): Severity("note", "info", "info"),
        ("warning", None): Severity("warning", "warning", "minor"),
    }
)
"""By `level` and `impact`, which is None for a risk warning."""


def get_severity(finding: Finding) -> Severity:
    return _SEVERITIES[finding.level, finding.impact if isinstance(finding, Debt) else None]
