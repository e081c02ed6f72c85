// The files to pay off first.

const MAX_FIRST_FILES = 5;
const MAX_ITEMS_PER_FILE = 2;

// As in the plan: nothing that waits, and low impact only if nothing else is left.
function listPlannedDebts() {
  const payable = scope.debts.filter((debt) => !debt.waiting);
  const important = payable.filter((debt) => debt.impact !== "low" || STATES[URGENT](debt));
  return important.length > 0 ? important : payable;
}

function drawFirst() {
  const items = groupBy(listPlannedDebts(), (debt) => debt.item);
  // Duplicates are shown once, under the file of the one with the highest priority.
  const files = groupBy([...items.values()], ([debt]) => debt.path);
  setChildren(getElement("first-order"), summary.order);
  setChildren(getElement("first-list"), [...files].slice(0, MAX_FIRST_FILES).map(createFileItem));
}

function createFileItem([path, items]) {
  const { fault_prone: isFaultProne, verdict, fixes, teams } = filesByPath.get(path);
  const onclick = () => showDebts({ file: path });
  const fixLinks = fixes.map(({ commit, subject }) => [
    " ",
    createHtml("span", { title: subject }, createCommitLink(commit)),
  ]);
  return createHtml(
    "li",
    {},
    createHtml(
      "div",
      { class: "title-row" },
      createHtml(
        "h3",
        { title: path },
        getFileName(path),
        " ",
        isFaultProne && createBadge("fault-prone"),
      ),
      createHtml(
        "button",
        { class: "link", onclick },
        formatCount(scope.debtsByFile.get(path).length, "debt"),
      ),
    ),
    isFaultProne &&
      createHtml(
        "p",
        { class: "muted" },
        formatSentence(verdict),
        fixLinks.length > 0 && " Earlier fixes:",
        fixLinks,
      ),
    teams.length > 0 && createHtml("p", { class: "muted" }, `Team: ${teams.join(", ")}`),
    createHtml("ul", {}, items.slice(0, MAX_ITEMS_PER_FILE).map(createDebtItem)),
  );
}

function createDebtItem([debt, ...others]) {
  const facts = [
    isHighImpact(debt) && rules[debt.rule].title.toLowerCase(),
    ...debt.reasons,
    debt.owner && `for ${debt.owner}`,
    others.length > 0 && `and in ${formatCount(others.length, "more place")}`,
  ];
  const place = createHostLink(debt.url, `Line ${debt.line}`);
  const details = facts.filter(Boolean).map((fact) => ` · ${fact}`);
  return createHtml(
    "li",
    {},
    createHtml("q", {}, truncateText(debt.text, 150)),
    createHtml("small", {}, place, details),
  );
}
