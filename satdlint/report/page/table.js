// The table of all debt. The screen gets a page of rows at a time, and a printer all of them.

const PAGE_SIZE = 50;
const SELECTS = ["impact", "type", "package", "team", "owner", "milestone", "age", "only"];

function setUpTable() {
  getElement("filters").append(...SELECTS.flatMap(createFilterSelect));
  getElement("filters").hidden = debts.length < 2;
  getElement("grouping").hidden = groupBy(debts, (debt) => debt.item).size === debts.length;
  const createHeading = (column) =>
    createHtml(
      "th",
      { scope: "col" },
      createHtml("button", { onclick: () => sortBy(column) }, column.title),
    );
  setChildren(getElement("headings"), COLUMNS.map(createHeading));

  const addListener = (id, event, handle) => getElement(id).addEventListener(event, handle);
  addListener("search", "input", ({ target }) => {
    // One history entry for a search, not one for each key.
    changeView({ q: target.value }, Boolean(getCurrentView().q));
  });
  addListener("group", "change", ({ target }) =>
    changeView({ repeats: !target.checked && "apart" }),
  );
  addListener("clear", "click", () =>
    showDebts(Object.fromEntries(SCOPE_FILTERS.map((name) => [name, ""]))),
  );
  addListener("previous", "click", () => turnPage(-1));
  addListener("next", "click", () => turnPage(1));
  addListener("export-json", "click", exportJson);
  addListener("export-csv", "click", exportCsv);
  addListener("export-plan", "click", exportPlan);
  addEventListener("hashchange", () => drawTable());
  addPrintListener(drawTable);
  drawTable();
  if (location.hash.includes("=")) goToTable();
}

// Nothing, where every debt has the same lack of a team, an owner or the like.
function createFilterSelect(name) {
  const { title, values } = FILTERS[name];
  const present = groupBy(debts, values);
  if (present.size === 1 && [NONE, NO_PACKAGE, UNKNOWN].some((none) => present.has(none)))
    return [];
  const alphabetical = [...present.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  const order =
    { impact: IMPACTS.map(capitalize), age: AGE_GROUPS, only: Object.keys(STATES) }[name] ??
    alphabetical;
  const options = order
    .filter((value) => present.has(value))
    .map((value) => createHtml("option", { value }, value));
  const onchange = ({ target }) => changeView({ [name]: target.value });
  const attributes = { name, "aria-label": title, autocomplete: "off", onchange };
  const select = createHtml(
    "select",
    attributes,
    createHtml("option", { value: "" }, "All"),
    options,
  );
  return [createHtml("label", { class: name === "package" ? "wide" : "" }, title, select)];
}

function changeView(changes, isReplacement = false) {
  history[isReplacement ? "replaceState" : "pushState"](
    null,
    "",
    buildFragment({ ...getCurrentView(), page: "", ...changes }),
  );
  drawTable();
}

// Replaces all filters but the scope by `filters`, and scrolls to the table. Back undoes it.
function showDebts(filters) {
  const view = getCurrentView();
  const kept = ["sort", "repeats", ...SCOPE_FILTERS].map((name) => [name, view[name]]);
  history.pushState(null, "", buildFragment({ ...Object.fromEntries(kept), ...filters }));
  drawTable();
  goToTable();
}

function goToTable() {
  getElement("all-title").focus({ preventScroll: true });
  getElement("all").scrollIntoView();
}

function sortBy(column) {
  const sorting = getSortOrder(getCurrentView());
  const direction = column === sorting.column ? -sorting.direction : column.direction;
  changeView({ sort: `${direction < 0 ? "-" : ""}${column.name}` });
}

function turnPage(step) {
  changeView({ page: Number(getElement("page").dataset.number) + step });
  goToTable();
}

function drawTable(isPrinting = false) {
  const view = getCurrentView();
  const listed = selectDebts(view);
  const rows = [
    ...groupBy(listed, (debt) => (view.repeats || view.paid ? debt : debt.item)).values(),
  ];
  drawOverview(view);
  drawControls(view);
  drawStatus(view, listed.length, rows.length);
  const pages = Math.max(1, Math.ceil(rows.length / PAGE_SIZE));
  const page = Math.max(1, Math.min(pages, parseInt(view.page, 10) || 1));
  const shown = isPrinting ? rows : rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const none = createHtml("td", { colspan: COLUMNS.length, class: "empty" }, "No debt matches.");
  setChildren(
    getElement("rows"),
    shown.length
      ? shown.map((row) => createTableRows(row, isPrinting))
      : createHtml("tr", {}, none),
  );
  setChildren(
    getElement("page"),
    `Page ${formatNumber(page)} of ${formatNumber(pages)}`,
  ).dataset.number = page;
  getElement("pager").hidden = pages < 2;
  getElement("previous").disabled = page === 1;
  getElement("next").disabled = page === pages;
}

function drawControls(view) {
  // Setting it again would move the caret.
  if (getElement("search").value !== (view.q ?? "")) getElement("search").value = view.q ?? "";
  for (const select of getElement("filters").querySelectorAll("select"))
    select.value = view[select.name] ?? "";
  getElement("group").checked = !view.repeats;
  const { column, direction } = getSortOrder(view);
  const order = direction > 0 ? "ascending" : "descending";
  [...getElement("headings").children].forEach((heading, index) =>
    heading.setAttribute("aria-sort", COLUMNS[index] === column ? order : "none"),
  );
}

// Moves the focus to the chip that takes the removed one's position, or to the search field.
function removeFilter(name, chip) {
  const chips = getElement("chosen").children;
  const index = [...chips].indexOf(chip);
  changeView({ [name]: "" });
  (chips[index] ?? chips[index - 1] ?? getElement("search")).focus();
}

function drawStatus(view, listed, rows) {
  const createChip = (name, text) =>
    createHtml(
      "button",
      {
        class: "chip",
        title: "Remove this filter",
        onclick: ({ target }) => removeFilter(name, target),
      },
      text,
    );
  const chips = listActiveFilters(view).map((name) => {
    const { title, describe = String } = FILTERS[name];
    return createChip(name, `${title}: ${describe(view[name])}`);
  });
  if (view.q?.trim()) chips.unshift(createChip("q", `Search: ${view.q}`));
  const all = view.paid
    ? formatCount(removedDebts.length, "paid-off debt")
    : formatCount(debts.length, "debt");
  setChildren(
    getElement("shown"),
    chips.length ? `${formatNumber(listed)} of ${all}` : all,
    rows < listed && `, in ${formatCount(rows, "row")}`,
  );
  setChildren(getElement("chosen"), chips);
  setChildren(getElement("export-csv"), `Export ${formatCount(listed, "debt")} as CSV`);
  for (const id of ["export-csv", "export-plan"]) getElement(id).disabled = Boolean(view.paid);
  getElement("clear").hidden = !chips.length;
}
