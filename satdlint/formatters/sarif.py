"""SARIF 2.1.0, within what GitHub code scanning accepts."""

import os
import re
from urllib.parse import quote
lazy from typing import Any

from satdlint import __version__
from satdlint.findings import RULES, CheckResult, Debt, Finding
from satdlint.formatters.escaping import escape_for_logs
from satdlint.formatters.json_format import dump_json
from satdlint.formatters.messages import RULE_HELP, describe_finding
from satdlint.formatters.severity import get_severity
from satdlint.formatters.sorting import sort_by_importance

_MAX_RESULTS = 25_000


def format_sarif(result: CheckResult) -> str:
    findings = result.findings
    notices = [("error", f"{path}: {message}") for path, message in result.errors]
    if len(findings) > _MAX_RESULTS:
        note = f"Only the {_MAX_RESULTS:,} most important of {len(findings):,} findings are listed."
        notices.append(("warning", note))
        findings = sort_by_importance(result)[:_MAX_RESULTS]
    notifications = [{"level": level, "message": _build_message(text)} for level, text in notices]
    invocation = {
        "executionSuccessful": not result.errors,
        "toolExecutionNotifications": notifications,
    }
    rules = list(map(_build_rule, RULES))
    run = {
        "tool": {"driver": {"name": "satdlint", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": list(map(_build_result, findings)),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return dump_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _build_rule(rule: str) -> dict[str, Any]:
    title, description, remedy = RULE_HELP[rule]
    return {
        "id": rule,
        "name": title.title().replace(" ", "").replace("-", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": description},
        "help": {"text": f"{description} {remedy}"},
        "defaultConfiguration": {"level": "warning"},
        "properties": {"tags": ["maintainability"]},
    }


def _build_result(finding: Finding) -> dict[str, Any]:
    location: dict[str, Any] = {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(os.fsencode(finding.path))},
            "region": {
                "startLine": finding.line,
                "startColumn": finding.column,
                "endLine": finding.end_line,
                "endColumn": finding.end_column,
            },
        }
    }
    if finding.symbol:
        name = finding.symbol.rpartition(".")[2]
        location["logicalLocations"] = [{"name": name, "fullyQualifiedName": finding.symbol}]
    debt = finding if isinstance(finding, Debt) else None
    return {
        "ruleId": finding.rule,
        "ruleIndex": RULES.index(finding.rule),
        "level": get_severity(finding).sarif,
        **({"rank": round(100 * debt.impact_score, 1)} if debt else {}),
        "message": _build_message(describe_finding(finding)),
        "locations": [location],
        "partialFingerprints": {"satdlint/v1": finding.fingerprint},
        "properties": {
            "confidence": finding.confidence,
            "evidence": finding.evidence,
            "impact": debt and debt.impact,
            "tag": debt and debt.tag,
            "ticket": debt and debt.ticket,
            "due": debt and debt.due_date,
        },
    }


def _build_message(text: str) -> dict[str, str]:
    # Even SARIF's plain text has links, `[text](target)`, and placeholders, `{0}`.
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", escape_for_logs(text))
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}
