// Saves the debts that the table lists as JSON, as CSV or as a plan.

const isFiltered = (view) => listActiveFilters(view).length > 0 || Boolean(view.q?.trim());

function exportJson() {
  const view = getCurrentView();
  const lists = {
    findings: [],
    paid_off: [],
    [view.paid ? "paid_off" : "findings"]: selectDebts(view),
  };
  const document = isFiltered(view) ? { ...inventory, ...lists } : inventory;
  saveFile("debt.json", [JSON.stringify(document, null, 2)]);
}

function exportCsv() {
  const lines = selectDebts(getCurrentView()).map((debt) => data.csvLines[debt.priority]);
  saveFile("debt.csv", [data.csvLines[0], ...lines]);
}

// With a filter, each listed debt is a task.
function exportPlan() {
  const view = getCurrentView();
  const tasks = selectDebts(view).map((debt) => data.planParts[debt.priority]);
  saveFile("plan.md", isFiltered(view) ? [data.planParts[0], ...tasks] : [data.plan]);
}
