// The bars by type, package, team and age.

const MAX_BARS = 7;
const DOMAIN = /^[a-z]{2,3}$/;

const sortBySize = (groups) =>
  [...groups].sort(([, first], [, second]) => second.length - first.length);
const groupByFilter = (name) => groupBy(scope.debts, FILTERS[name].values);

// The largest packages, each with its sub-packages. One that holds most of the debt says little,
// so those below it get bars too.
function selectPackages() {
  const own = groupBy(scope.debts, (debt) => listPackages(debt).at(-1));
  const isWide = (name, group) => group.length > scope.debts.length / 2 || DOMAIN.test(name);
  const chosen = [];
  for (const [name, group] of sortBySize(groupByFilter("package"))) {
    const direct = own.get(name)?.length ?? 0;
    const below = new Set(group.map((debt) => listPackages(debt)[name.split(".").length]));
    const isUninformative = isWide(name, group)
      ? direct < group.length / 2
      : !direct && below.size === 1;
    const isCovered = chosen.some(
      ([above, all]) => name.startsWith(`${above}.`) && !isWide(above, all),
    );
    if (!isUninformative && !isCovered) chosen.push([name, group]);
    if (chosen.length === MAX_BARS) break;
  }
  return chosen;
}

function listAgeGroups() {
  const groups = groupByFilter("age");
  return AGE_GROUPS.filter((name) => groups.has(name)).map((name) => [name, groups.get(name)]);
}

// A chart that has all the debt in one bar says nothing.
const listBarCharts = () =>
  [
    ["type", sortBySize(groupByFilter("type"))],
    ["package", selectPackages()],
    ["team", sortBySize(groupByFilter("team")).slice(0, MAX_BARS)],
    ["age", listAgeGroups()],
  ].filter(([, groups]) => groups.some(([, group]) => group.length < scope.debts.length));

function drawBreakdown() {
  setChildren(getElement("bar-charts"), listBarCharts().map(createBarChart));
  getElement("bar-legend").hidden = !scope.debts.some(isHighImpact);
}

function createBarChart([filter, groups]) {
  const maximum = getMaximum(groups.map(([, group]) => group.length));
  const createBar = ([name, group]) => {
    const highImpactCount = group.filter(isHighImpact).length;
    const description = `${name}: ${formatCount(group.length, "debt")}, ${formatNumber(highImpactCount)} of high impact`;
    const onclick = () => showDebts({ [filter]: name });
    return createHtml(
      "button",
      { class: "bar", title: description, "aria-label": description, onclick },
      createHtml("span", {}, name),
      createHtml("b", {}, formatNumber(group.length)),
      createHtml(
        "span",
        { class: "track" },
        createHtml("i", { class: "hot", style: { width: formatRatio(highImpactCount, maximum) } }),
        createHtml("i", { style: { width: formatRatio(group.length - highImpactCount, maximum) } }),
      ),
    );
  };
  const rest = scope.debts.length - new Set(groups.flatMap(([, group]) => group)).size;
  return createHtml(
    "section",
    { id: `by-${filter}`, class: "card" },
    createHtml("h2", {}, `By ${filter}`),
    groups.map(createBar),
    rest > 0 && createHtml("small", {}, `and ${formatCount(rest, "debt")} elsewhere`),
  );
}
