// Draws the sections that have something to show. The headline or a note says why another has not.

// Each overview section, whether it has content in the current scope, and its draw function.
const SECTIONS = [
  ["tiles", () => scope.debts.length > 1, drawTiles],
  ["first", () => listPlannedDebts().length > 0, drawFirst],
  ["map", () => listMappedFiles().length > 1 && scope.debts.length > 1, redrawMap],
  ["trend", () => Boolean(summary.trend), drawTrend],
  ["breakdown", () => listBarCharts().length > 0, drawBreakdown],
  ["terms", () => debts.length > 0, () => {}],
  ["all", () => debts.length + removedDebts.length > 0, () => {}],
];

// Redraws the overview if `view` has another team, owner or package than the one drawn.
function drawOverview(view) {
  const names = SCOPE_FILTERS.filter((name) => view[name]);
  const key = JSON.stringify(names.map((name) => [name, view[name]]));
  if (key === scope.key) return;
  scope.key = key;
  scope.name = names.map((name) => `${name} ${view[name]}`).join(" and ");
  scope.debts = debts.filter((debt) => matchesFilters(debt, view, names));
  scope.debtsByFile = groupBy(scope.debts, (debt) => debt.path);
  drawHeadline();
  for (const [id, hasContent, draw] of SECTIONS) {
    const isShown = hasContent();
    for (const node of document.querySelectorAll(`#${id}, nav a[href="#${id}"]`))
      node.hidden = !isShown;
    if (isShown) draw();
  }
}

getElement("no-script").remove();
document.querySelector("main").hidden = false;
drawHeader();
drawNotices();
setUpMap();
setUpTable();
for (const link of document.querySelectorAll("nav a")) {
  // Following the link would take the table's filters out of the address.
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = document.querySelector(link.hash);
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  });
}
