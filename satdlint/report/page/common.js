// The page's data, and what its parts share. All scripts are joined into one module.

const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);
const { inventory, summary, rules, ageBands } = data;
const debts = inventory.findings;
const removedDebts = inventory.paid_off;
const periods = inventory.trend?.periods ?? [];
const filesByPath = new Map(inventory.files.map((file) => [file.path, file]));

// `key` gives an item's group, or a list of its groups.
function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    for (const name of [key(item)].flat()) {
      if (!groups.has(name)) groups.set(name, []);
      groups.get(name).push(item);
    }
  }
  return groups;
}

// The debts that the overview describes: all, or those of the chosen team, owner or package.
const scope = { name: "", debts, debtsByFile: new Map() };

const IMPACTS = ["high", "medium", "low"];
const capitalize = (text) => `${text[0].toUpperCase()}${text.slice(1)}`;
const isHighImpact = (debt) => debt.impact === "high";

// Controls and direction overrides could make a comment read as something that it is not.
const CONTROL_CHARACTERS = /(?!\t)[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu;
const escapeControls = (text) =>
  text.replace(
    CONTROL_CHARACTERS,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

// Strings become text nodes, never markup. False, null and "" are left out.
function setChildren(node, ...children) {
  const kept = children.flat(2).filter((child) => child || child === 0);
  node.replaceChildren();
  for (const child of kept)
    node.append(child instanceof Node ? child : escapeControls(String(child)));
  return node;
}

function setContent(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  return setChildren(node, ...children);
}

const createHtml = (tag, attributes, ...children) =>
  setContent(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes, ...children) =>
  setContent(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const numberFormat = new Intl.NumberFormat("en");
const formatNumber = (value) => numberFormat.format(value);
const formatCount = (value, noun) => `${formatNumber(value)} ${noun}${value === 1 ? "" : "s"}`;
const getMaximum = (values) => values.reduce((maximum, value) => Math.max(maximum, value), 1);
const formatRatio = (part, whole) => `${(100 * part) / whole}%`;
const formatSentence = (text) => `${capitalize(text)}.`;
const truncateText = (text, length) =>
  text.length > length ? `${text.slice(0, length).replace(/ \S{0,20}$|\p{Cs}$/u, "")}…` : text;
const getFileName = (path) => path.slice(path.lastIndexOf("/") + 1);
const getTypeName = (rule) => rules[rule].title.replace(" debt", "");
const formatLocation = (debt) => `${getFileName(debt.path)}:${debt.line}`;
const formatSigned = (value) =>
  `${value > 0 ? "+" : value < 0 ? "−" : ""}${formatNumber(Math.abs(value))}`;
// Rounded down as in the terminal, so that what reads as 90% does fire a gate.
const toPercent = (confidence) => Math.floor(Math.round(confidence * 10_000) / 100);
const toPercentile = (risk) => Math.min(99, Math.floor(risk * 100));

const UNCOMMITTED = "Not committed";
const UNKNOWN = "Unknown";
const AGE_GROUPS = [UNCOMMITTED, ...ageBands.map(([name]) => name), UNKNOWN];

function getAgeGroup(debt) {
  if (debt.uncommitted) return UNCOMMITTED;
  if (debt.age_days === null) return UNKNOWN;
  return ageBands.findLast(([, start]) => debt.age_days >= start)[0];
}

function formatDuration(days) {
  if (days < 1) return "under a day";
  if (days >= 365) return formatCount(Math.floor(days / 365), "year");
  return days >= 60
    ? formatCount(Math.floor(days / 30.5), "month")
    : formatCount(Math.floor(days), "day");
}

// A link to the Git host, where there is one.
function createHostLink(url, ...text) {
  if (!url) return createHtml("span", {}, text);
  return createHtml("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

// A long name breaks between its words, and never in or before its line number.
function createLocationLink(debt) {
  const words = formatLocation(debt).split(/(?<=[a-z_])(?=[A-Z])/);
  const last = createHtml("span", { class: "whole" }, words.pop());
  return createHostLink(debt.url, ...words.map((word) => [word, createHtml("wbr", {})]), last);
}

// For our own sentences, which put `code` in backticks.
const renderCodeSpans = (text) =>
  text.split("`").map((part, index) => (index % 2 ? createHtml("code", {}, part) : part));

const createBadge = (text, kind = "") => createHtml("span", { class: `badge ${kind}` }, text);

function saveFile(name, parts) {
  const address = URL.createObjectURL(new Blob(parts));
  createHtml("a", { href: address, download: `${inventory.project}-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

// Calls `redraw` with true as printing starts, and with false as it ends.
function addPrintListener(redraw) {
  addEventListener("beforeprint", () => redraw(true));
  addEventListener("afterprint", () => redraw(false));
  matchMedia("print").addEventListener("change", ({ matches }) => redraw(matches));
}
