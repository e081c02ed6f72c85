"""The inventory as JSON and as CSV."""

import csv
import io
from typing import Any

from satdlint.findings import FixCommit
from satdlint.formatters.escaping import escape_spreadsheet_cell
from satdlint.formatters.json_format import dump_json, serialize_file_error, serialize_finding
from satdlint.git.remote import WebHost
from satdlint.report.priority import get_priority_reasons
from satdlint.report.records import DebtItem, Inventory, Trend

INVENTORY_VERSION = 1
CSV_COLUMNS = (
    *("priority", "rule", "path", "line", "package", "symbol", "text", "reasons", "tag"),
    *("confidence", "risk", "fault_prone", "age_days", "date", "author", "commit", "ticket"),
    *("due", "overdue", "url", "fingerprint", "teams", "owner", "milestone", "source", "item"),
    "impact",
)


def format_json(inventory: Inventory) -> str:
    return dump_json(serialize_inventory(inventory))


def format_csv(inventory: Inventory) -> str:
    return "".join(format_csv_lines(serialize_inventory(inventory)["findings"]))


def serialize_inventory(inventory: Inventory) -> dict[str, Any]:
    return {
        "version": INVENTORY_VERSION,
        "project": inventory.project_name,
        "paths": inventory.paths,
        "commit": inventory.commit,
        "date": inventory.commit_date and inventory.commit_date.isoformat(),
        "release": inventory.release,
        "findings": [
            _serialize_debt(debt, priority) for priority, debt in enumerate(inventory.debts, 1)
        ],
        "paid_off": [
            _serialize_debt(debt, None) | {"paid_in": str(debt.removed_period_start)}
            for debt in inventory.removed_debts
        ],
        "files": [
            {
                "path": file.path,
                "risk": file.risk,
                "fault_prone": file.is_fault_prone,
                "test": file.is_test,
                "verdict": file.risk_description,
                "teams": file.teams,
                "fixes": [_serialize_fix(fix, inventory.host) for fix in file.fixes],
            }
            for file in inventory.files
        ],
        "trend": inventory.trend and _serialize_trend(inventory.trend),
        "notes": inventory.notes,
        "errors": [serialize_file_error(error) for error in inventory.errors],
        "skipped": [
            {"path": path, "reason": reason} for path, reason in inventory.skip_reasons.items()
        ],
        "dismissed": inventory.suppressed_count,
    }


def format_csv_lines(findings: list[dict[str, Any]]) -> list[str]:
    """Return the CSV header, then one line for each of the serialized `findings`."""
    rows = ([_format_cell(finding[column]) for column in CSV_COLUMNS] for finding in findings)
    # Without the byte order mark, Excel does not decode the file as UTF-8.
    text = io.StringIO()
    text.write("\ufeff")
    csv.writer(text).writerows([CSV_COLUMNS, *rows])
    text.seek(0)
    return text.readlines()


def _format_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return escape_spreadsheet_cell(", ".join(value) if isinstance(value, list) else str(value))


def _serialize_debt(debt: DebtItem, priority: int | None) -> dict[str, Any]:
    origin = debt.origin
    return {
        "priority": priority,
        "reasons": get_priority_reasons(debt) if priority else [],
        **serialize_finding(debt.finding),
        "item": debt.group_priority or None,
        "teams": list(debt.file.teams),
        "overdue": debt.is_overdue,
        "waiting": debt.is_waiting,
        "package": debt.package,
        "risk": debt.file.risk,
        "fault_prone": debt.file.is_fault_prone,
        "uncommitted": debt.is_uncommitted,
        "commit": origin and origin.commit,
        "author": origin and origin.author,
        "date": origin and origin.author_date.isoformat(),
        "age_days": debt.age_days,
        "added_in": debt.added_period_start and debt.added_period_start.isoformat(),
        "url": debt.url,
        "excerpt": [
            {"line": line.line_number, "text": line.text, "marks": line.highlight_spans}
            for line in debt.excerpt
        ],
    }


def _serialize_fix(fix: FixCommit, host: WebHost | None) -> dict[str, Any]:
    url = host.build_commit_url(fix.commit) if host else None
    return {"commit": fix.commit, "date": fix.date, "subject": fix.subject, "url": url}


def _serialize_trend(trend: Trend) -> dict[str, Any]:
    periods = [
        {
            "label": period.label,
            "start": period.start.isoformat(),
            "added": len(period.added_debts),
            "paid_off": len(period.removed_debts),
        }
        for period in trend.periods
    ]
    return {"unit": trend.unit, "periods": periods}
