// The top of the page: what was read, and the headline figures.

function drawHeader() {
  const { project, paths, commit, date, release } = inventory;
  document.title = `Technical debt in ${escapeControls(project)}`;
  setChildren(getElement("project"), project);
  const description = [
    formatCount(inventory.files.length, "file"),
    !paths.includes(".") && ` in ${truncateText(paths.join(", "), 120)}`,
    release && ` · version ${release}`,
    commit && [" · commit ", createCommitLink(commit), ` of ${date}`],
  ];
  setChildren(getElement("scope"), description);
}

function drawHeadline() {
  const { name, debts: scoped, debtsByFile } = scope;
  const urgentCount = scoped.filter(STATES[URGENT]).length;
  const amount = `${formatCount(scoped.length, "debt")} in ${formatCount(debtsByFile.size, "file")}`;
  const advice = name ? `Start with the ${formatNumber(urgentCount)} most urgent.` : summary.advice;
  const onclick = () => showDebts({ only: URGENT });
  setChildren(
    getElement("headline"),
    name ? `${capitalize(name)}: ${amount}.` : summary.amount,
    urgentCount > 0 && advice && [" ", createHtml("button", { class: "link", onclick }, advice)],
  );
  const sentences = name ? [summary.ages] : [summary.growth, summary.waiting, summary.ages];
  const outlook = sentences.filter(Boolean).join(" ");
  setChildren(getElement("outlook"), outlook).hidden = !outlook;
}

function drawNotices() {
  const { notes, errors, skipped, dismissed } = inventory;
  const noteItems = notes.map((note) => createHtml("li", {}, renderCodeSpans(note)));
  setChildren(getElement("notes"), noteItems).hidden = !notes.length;
  setChildren(
    getElement("errors"),
    createHtml(
      "strong",
      {},
      `Incomplete: ${formatCount(errors.length, "file")} could not be read.`,
    ),
    createHtml(
      "ul",
      { tabindex: 0 },
      errors.map(({ path, message }) => createHtml("li", {}, `${path}: ${message}`)),
    ),
  ).hidden = !errors.length;
  const leftOut = [...groupBy(skipped, (file) => file.reason)].map(
    ([reason, group]) => `${formatCount(group.length, "path")} (${reason})`,
  );
  if (dismissed) leftOut.push(formatCount(dismissed, "dismissed finding"));
  setChildren(getElement("left-out"), leftOut.length > 0 && `Left out: ${leftOut.join(", ")}.`);
}

function drawTiles() {
  const scoped = scope.debts;
  const describeShare = (total) =>
    `${Math.round((100 * total) / scoped.length) || (total ? "under 1" : 0)}% of all debt`;
  const deadlineCount = scoped.filter(
    (debt) => debt.due || debt.milestone || debt.condition,
  ).length;
  const createStateTile = (state, ...rest) => createFilterTile(state, { only: state }, ...rest);
  setChildren(
    getElement("tiles"),
    createFilterTile("High impact", { impact: "High" }, describeShare, true),
    deadlineCount > 0 &&
      createStateTile("Overdue", () => `of ${formatNumber(deadlineCount)} with a deadline`, true),
    scoped.some((debt) => debt.waiting) && createStateTile("Waiting", () => "for a version", false),
    createStateTile("Without a ticket", describeShare, false),
    createAgeTile(),
    summary.net_change !== null &&
      !scope.name &&
      createStaticTile("Net change", formatSigned(summary.net_change), `since ${summary.since}`),
  );
}

const createTileContent = (title, value, detail) => [
  createHtml("span", {}, title),
  createHtml("b", {}, value),
  createHtml("small", {}, detail),
];
const createStaticTile = (...shown) =>
  createHtml("div", { class: "tile" }, createTileContent(...shown));

function createFilterTile(title, filters, describe, isUrgent) {
  const total = scope.debts.filter((debt) =>
    matchesFilters(debt, filters, Object.keys(filters)),
  ).length;
  const attributes = {
    class: isUrgent && total ? "tile urgent" : "tile",
    onclick: () => showDebts(filters),
  };
  return createHtml(
    "button",
    attributes,
    createTileContent(title, formatNumber(total), describe(total)),
  );
}

function createAgeTile() {
  const ages = scope.debts.filter((debt) => debt.commit).map((debt) => debt.age_days);
  ages.sort((first, second) => first - second);
  if (!ages.at(-1)) return null;
  const median = (ages[(ages.length - 1) >> 1] + ages[ages.length >> 1]) / 2;
  return createStaticTile(
    "Median age",
    formatDuration(median),
    `the oldest is ${formatDuration(ages.at(-1))}`,
  );
}
