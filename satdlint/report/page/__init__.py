"""The inventory as one HTML page. Users' text enters it only as JSON, never as markup."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from satdlint import __version__
from satdlint.findings import DEBT_RULES
from satdlint.formatters.messages import RULE_HELP, RuleHelp
from satdlint.report import plan
from satdlint.report.export import format_csv_lines, serialize_inventory
from satdlint.report.records import AGE_BANDS, Inventory
from satdlint.report.summary import InventorySummary, get_milestone_names, summarize_inventory

_STYLES = ("page.css", "charts.css", "table.css", "print.css")
_SCRIPTS = (
    *("common.js", "filters.js", "row.js", "table.js", "overview.js", "first.js"),
    *("trend.js", "bars.js", "map.js", "export.js", "main.js"),
)


def render_page(inventory: Inventory) -> str:
    exported = serialize_inventory(inventory)
    data = {
        "inventory": exported,
        "csvLines": format_csv_lines(exported["findings"]),
        "summary": _serialize_summary(summarize_inventory(inventory)),
        "plan": plan.render_plan(inventory),
        "planParts": plan.render_plan_parts(inventory),
        "urgentPriorities": [n for n, debt in enumerate(inventory.debts, 1) if debt.is_urgent],
        "milestoneNames": get_milestone_names([*inventory.debts, *inventory.removed_debts]),
        "commitAddress": inventory.host and inventory.host.commit_url_prefix,
        "rules": {rule: _serialize_rule_help(RULE_HELP[rule]) for rule in DEBT_RULES},
        "ageBands": list(AGE_BANDS.items()),
    }
    style, script = _read_assets(*_STYLES), _read_assets(*_SCRIPTS)
    return Template(_read_assets("page.html")).substitute(
        style=style,
        style_hash=_compute_csp_hash(style),
        script=script,
        script_hash=_compute_csp_hash(script),
        # With no "<" in it, the data cannot end its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        version=__version__,
    )


def _serialize_summary(summary: InventorySummary) -> dict[str, object]:
    return {
        "amount": summary.total_text,
        "advice": summary.advice_text,
        "order": summary.order_text,
        "growth": summary.growth_text,
        "waiting": summary.waiting_text,
        "ages": summary.age_text,
        "trend": summary.trend_text,
        "net_change": summary.net_change,
        "since": summary.since_label,
    }


def _serialize_rule_help(rule: RuleHelp) -> dict[str, str]:
    return {"title": rule.title, "meaning": rule.description, "remedy": rule.remedy}


def _read_assets(*names: str) -> str:
    return "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in names)


def _compute_csp_hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
