// Which debt the table lists, and in what order. The page's address holds all of that.

const NO_PACKAGE = "(no package)";
const NONE = "(none)";
const urgentPriorities = new Set(data.urgentPriorities);

const URGENT = "To start with";
const STATES = {
  [URGENT]: (debt) => urgentPriorities.has(debt.priority),
  "In a fault-prone file": (debt) => debt.fault_prone,
  Overdue: (debt) => debt.overdue,
  Waiting: (debt) => debt.waiting,
  "Can be paid now": (debt) => !debt.waiting,
  "Without a ticket": (debt) => !debt.ticket,
  "With a ticket": (debt) => debt.ticket,
  Tagged: (debt) => debt.tag,
  Untagged: (debt) => !debt.tag && debt.source !== "code",
  "Admitted in code": (debt) => debt.source === "code",
  "Outside tests": (debt) => !filesByPath.get(debt.path)?.test,
};

// "a.b.c" gives a, a.b and a.b.c.
function listPackages(debt) {
  if (!debt.package) return [NO_PACKAGE];
  return debt.package.split(".").map((_, index, parts) => parts.slice(0, index + 1).join("."));
}

function describePeriod(start) {
  const period = periods.find((candidate) => candidate.start === start);
  if (!period) return start;
  const left = debts.filter((debt) => debt.added_in === start).length;
  return `${getPeriodName(period)} (${formatNumber(period.added)} added, ${formatNumber(left)} still here)`;
}

function describeRemovalPeriod(start) {
  const period = periods.find((candidate) => candidate.start === start);
  return period ? getPeriodName(period) : start;
}

// Hosts ignore the case of a user name, so each owner goes by its first spelling.
const ownerNames = new Map(
  [...debts, ...removedDebts]
    .filter((debt) => debt.owner)
    .map((debt) => [debt.owner.toLowerCase(), debt.owner])
    .reverse(),
);

// These filters also narrow the overview, and a click there keeps them.
const SCOPE_FILTERS = ["team", "owner", "package"];

// By their names in the address. `values` gives the one or more choices that list a debt.
const FILTERS = {
  impact: { title: "Impact", values: (debt) => capitalize(debt.impact) },
  type: { title: "Type", values: (debt) => getTypeName(debt.rule) },
  package: {
    title: "Package",
    values: listPackages,
    describe: (name) => (name === NO_PACKAGE ? name : `${name} and its sub-packages`),
  },
  team: { title: "Team", values: (debt) => (debt.teams.length ? debt.teams : NONE) },
  owner: { title: "Owner", values: (debt) => ownerNames.get(debt.owner?.toLowerCase()) ?? NONE },
  milestone: { title: "Milestone", values: (debt) => data.milestoneNames[debt.milestone] ?? NONE },
  age: { title: "Age", values: getAgeGroup },
  only: {
    title: "Only",
    values: (debt) => Object.keys(STATES).filter((name) => STATES[name](debt)),
  },
  file: { title: "File", values: (debt) => debt.path },
  added: { title: "Added", values: (debt) => debt.added_in, describe: describePeriod },
  paid: { title: "Paid off", values: (debt) => debt.paid_in, describe: describeRemovalPeriod },
};

// `direction` is that of the first click.
const COLUMNS = [
  { name: "priority", title: "Priority", value: (debt) => debt.priority, direction: 1 },
  { name: "comment", title: "Comment", value: (debt) => debt.text.toLowerCase(), direction: 1 },
  {
    name: "file",
    title: "File",
    value: (debt) => getFileName(debt.path).toLowerCase(),
    direction: 1,
  },
  { name: "type", title: "Type", value: (debt) => debt.rule, direction: 1 },
  { name: "risk", title: "Risk", value: (debt) => debt.risk ?? -1, direction: -1 },
  { name: "age", title: "Age", value: (debt) => debt.age_days ?? -1, direction: -1 },
  { name: "confidence", title: "Confidence", value: (debt) => debt.confidence, direction: -1 },
];

function buildSearchText(debt) {
  const isOwnLine = ({ line }) => line >= debt.line && line <= debt.end_line;
  const fields = [
    debt.text,
    debt.excerpt.filter(isOwnLine).map(({ text }) => text),
    [debt.rule, rules[debt.rule].title, `${debt.impact} impact`],
    [debt.path, debt.package || NO_PACKAGE, debt.symbol, debt.ticket],
    [debt.author, debt.owner, ...debt.teams],
  ];
  return fields
    .flat()
    .join("\n")
    .replace(/[^\S\n]+/g, " ")
    .toLowerCase();
}

const searchTexts = new Map(
  [...debts, ...removedDebts].map((debt) => [debt, buildSearchText(debt)]),
);

// Such as { team: "@acme/pay", q: "undo", sort: "-age", page: "2", repeats: "apart" }.
const getCurrentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function buildFragment(view) {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

const listActiveFilters = (view) => Object.keys(FILTERS).filter((name) => view[name]);

function getSortOrder({ sort = "" }) {
  const column = COLUMNS.find(({ name }) => name === sort.replace(/^-/, "")) ?? COLUMNS[0];
  return { column, direction: sort.startsWith("-") ? -1 : 1 };
}

// Returns the words and quoted phrases of `query`.
function parseQuery(query) {
  const terms = query.toLowerCase().matchAll(/["“”]([^"“”]*)["“”]?|[^\s"“”]+/g);
  return [...terms].map(([word, phrase]) => (phrase ?? word).trim().replace(/\s+/g, " "));
}

function matchesTerm(debt, term) {
  const [, path, line] = term.match(/^(.+?):(\d+)(?::\d+)?$/) ?? [];
  const isAtLocation =
    path && debt.path.toLowerCase().endsWith(path) && line >= debt.line && line <= debt.end_line;
  return isAtLocation || searchTexts.get(debt).includes(term);
}

const matchesFilters = (debt, view, names) =>
  names.every((name) => [FILTERS[name].values(debt)].flat().includes(view[name]));

function selectDebts(view) {
  const terms = parseQuery(view.q ?? "");
  const names = listActiveFilters(view);
  const { column, direction } = getSortOrder(view);
  return (view.paid ? removedDebts : debts)
    .filter((debt) => matchesFilters(debt, view, names))
    .filter((debt) => terms.every((term) => matchesTerm(debt, term)))
    .map((debt) => [column.value(debt), debt])
    .sort(([first], [second]) => direction * ((first > second) - (first < second)))
    .map(([, debt]) => debt);
}
