"""Debts for tests of the formats: comments of an evident impact, and records built directly."""

from satdlint.findings import CheckResult, Debt

HIGH_IMPACT = "FIXME: race condition, concurrent writes corrupt the file and data is lost"
LOW_IMPACT = "TODO: maybe rename this variable"


def create_debt(text="TODO split this", path="A.java", line=3, **fields):
    location = (path, line, 12, line, 12 + len(text), "A.work")
    debt = Debt("design-debt", *location, "Design debt, tagged TODO", text, 1.0, ["TODO"], text)
    return debt._replace(**{"tag": "TODO", **fields})


def create_change_result(debts=(), **fields):
    file_risks = {debt.path: None for debt in debts}
    return CheckResult(".", debts, file_risks, [], {}, is_change=True)._replace(**fields)
