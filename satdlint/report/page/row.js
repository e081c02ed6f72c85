// One row of the table: an admission with its duplicates, and what it opens to.

const MAX_TEXT_LENGTH = 220;
const MAX_LOCATIONS = 3;

// The debts whose rows are open, so that they stay open as the table changes.
const openRows = new Set();

function createTableRows(duplicates, isPrinting) {
  const [debt] = duplicates;
  const isOpen = openRows.has(debt);
  const isExpanded = isOpen || isPrinting;
  const toggleRow = () => {
    if (!openRows.delete(debt)) openRows.add(debt);
    const fresh = createTableRows(duplicates, isPrinting);
    rows[1]?.remove();
    rows[0].replaceWith(...fresh);
    fresh[0].querySelector(".comment").focus({ preventScroll: true });
  };
  const text = isExpanded ? debt.text : truncateText(debt.text, MAX_TEXT_LENGTH);
  const comment = createHtml(
    "button",
    { class: "comment", "aria-expanded": isOpen, onclick: toggleRow },
    text,
  );
  const risk = debt.risk === null ? "–" : String(toPercentile(debt.risk));
  const row = createHtml(
    "tr",
    { class: "debt" },
    createHtml("td", { class: "muted" }, debt.paid_in ? "–" : formatNumber(debt.priority)),
    createHtml(
      "td",
      {},
      comment,
      createLabels(duplicates),
      isPrinting && !isOpen && createVariantTexts(duplicates),
    ),
    createHtml("td", {}, createLocations(duplicates, isExpanded, toggleRow)),
    createHtml("td", {}, getTypeName(debt.rule)),
    createHtml("td", { "data-label": "risk " }, debt.fault_prone ? createBadge(risk) : risk),
    createHtml("td", {}, formatAge(debt) || "–"),
    createHtml("td", { "data-label": "confidence " }, `${toPercent(debt.confidence)}%`),
  );
  const rows = isOpen ? [row, createDetailRow(duplicates)] : [row];
  return rows;
}

const formatAge = (debt) =>
  debt.uncommitted ? "not committed" : debt.age_days !== null && formatDuration(debt.age_days);

function createLabels(duplicates) {
  const [debt] = duplicates;
  const names = new Set(
    duplicates.flatMap(({ teams, owner }) => (owner ? [...teams, `for ${owner}`] : teams)),
  );
  const shown = [
    debt.paid_in && createBadge("paid off", "calm"),
    createBadge(`${debt.impact} impact`, isHighImpact(debt) ? "" : "calm"),
    !debt.paid_in && debt.overdue && createBadge("overdue"),
    !debt.overdue && debt.condition?.status === "met" && createBadge("has come due"),
    !debt.paid_in && debt.waiting && createBadge(debt.reasons[0], "calm"),
    duplicates.length > 1 && createBadge(formatCount(duplicates.length, "place"), "calm"),
    debt.source === "code" && createBadge("in code", "calm"),
    names.size > 0 && createHtml("small", {}, [...names].join(", ")),
  ];
  return createHtml("div", { class: "labels" }, shown);
}

function createVariantTexts([first, ...others]) {
  const texts = new Set(others.map((debt) => debt.text).filter((text) => text !== first.text));
  return [...texts].map((text) => createHtml("small", { class: "wording" }, `Also: ${text}`));
}

function createLocations(duplicates, isExpanded, open) {
  const shown =
    isExpanded || duplicates.length <= MAX_LOCATIONS
      ? duplicates
      : duplicates.slice(0, MAX_LOCATIONS - 1);
  const rest = duplicates.length - shown.length;
  const lists = [...groupBy(shown, (debt) => debt.package)].flatMap(([name, group]) => [
    ...group.map((debt) => createHtml("div", { class: "place" }, createLocationLink(debt))),
    name &&
      createHtml(
        "small",
        {},
        name.split(/(?<=\.)/).map((part) => [part, createHtml("wbr", {})]),
      ),
  ]);
  return [
    ...lists,
    rest > 0 &&
      createHtml("button", { class: "link", onclick: open }, `and ${formatNumber(rest)} more`),
  ];
}

function createDetailRow(duplicates) {
  const [debt, ...others] = duplicates;
  // The file of a debt that was paid off may be gone.
  const file = filesByPath.get(debt.path) ?? { fixes: [] };
  const facts = [
    ["Place", `${debt.path}:${debt.line}${debt.symbol ? `, in ${debt.symbol}` : ""}`],
    ["Found as", debt.message],
    ["Priority", debt.reasons.length > 0 && formatSentence(debt.reasons.join(", "))],
    ["File", file.verdict && formatSentence(file.verdict)],
    ["Earlier fixes", file.fixes.length > 0 && file.fixes.map(createFixLine)],
    [
      "Written",
      debt.commit && [`${debt.date} by ${debt.author}, in `, createCommitLink(debt.commit)],
    ],
    ["Team", debt.teams.join(", ")],
    ["Owner", debt.owner],
    ["Ticket", debt.ticket],
    ["Due", debt.due],
    ["Milestone", debt.milestone],
    ["What to do", renderCodeSpans(rules[debt.rule].remedy)],
    ["Repeated at", others.length > 0 && others.map(createDuplicateLine)],
  ];
  const entries = facts
    .filter(([, value]) => value)
    .map(([name, value]) => [createHtml("dt", {}, name), createHtml("dd", {}, value)]);
  const cell = createHtml(
    "td",
    { colspan: COLUMNS.length },
    createExcerpt(debt),
    createHtml("dl", {}, entries),
  );
  return createHtml("tr", { class: "detail" }, cell);
}

const createCommitLink = (commit) =>
  createHostLink(data.commitAddress && data.commitAddress + commit, commit.slice(0, 8));
const createFixLine = (fix) =>
  createHtml(
    "div",
    {},
    createCommitLink(fix.commit),
    ` ${fix.subject} `,
    createHtml("small", {}, fix.date),
  );

function createDuplicateLine(debt) {
  const facts = [debt.author, formatAge(debt)].filter(Boolean).join(", ");
  return createHtml(
    "div",
    {},
    createLocationLink(debt),
    ` ${debt.text} `,
    createHtml("small", {}, facts),
  );
}

function createExcerpt(debt) {
  const lines = debt.excerpt.map(({ line, text, marks }, index) => {
    const isOwn = line >= debt.line && line <= debt.end_line;
    const followsGap = index > 0 && debt.excerpt[index - 1].line < line - 1;
    const kind = `${isOwn ? "own" : ""} ${followsGap ? "gap" : ""}`;
    return createHtml(
      "span",
      { class: kind, "data-line": line },
      createHtml("span", {}, highlightSpans(text, marks)),
    );
  });
  return lines.length > 0 && createHtml("pre", {}, lines);
}

function highlightSpans(text, marks) {
  // Marks count code points, which a JavaScript string does not.
  const characters = [...text];
  const sliceCharacters = (start, end) => characters.slice(start, end).join("");
  const parts = [];
  let done = 0;
  for (const [start, end] of marks) {
    if (end <= done) continue;
    parts.push(
      sliceCharacters(done, Math.max(done, start)),
      createHtml("mark", {}, sliceCharacters(Math.max(done, start), end)),
    );
    done = end;
  }
  return [...parts, sliceCharacters(done)];
}
