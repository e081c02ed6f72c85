// Files as dots: risk across, debt upwards.

const MAP_MARGINS = { left: 42, right: 14, top: 30, bottom: 46 };
const MAX_DOT_LABELS = 5;
const PRINTED_MAP = { width: 660, height: 300 };
const LABEL_METRICS = { letterWidth: 7, height: 14, gap: 8 };
const STAGGER = [0, -6, 6, -3, 3];

let isPrintingMap = false;

const getDebtCount = (file) => scope.debtsByFile.get(file.path)?.length ?? 0;
const listMappedFiles = () =>
  inventory.files
    .filter(
      (file) => file.risk !== null && (getDebtCount(file) || (file.fault_prone && !scope.name)),
    )
    .sort((first, second) => second.risk - first.risk);

function redrawMap() {
  if (getElement("map").hidden) return;
  drawMap(isPrintingMap ? PRINTED_MAP : getElement("map-chart").getBoundingClientRect());
}

function setUpMap() {
  new ResizeObserver(redrawMap).observe(getElement("map-chart"));
  addPrintListener((isPrinting) => {
    isPrintingMap = isPrinting;
    redrawMap();
  });
}

function drawMapKey() {
  const createKey = (kind) => createHtml("span", { class: `key round ${kind}` });
  setChildren(
    getElement("map-caption"),
    createKey("hot"),
    "fault-prone ",
    createKey(""),
    "other code ",
    createKey("test"),
    "tests",
  );
}

function drawMap({ width, height }) {
  const mappedFiles = listMappedFiles();
  const maximum = getMaximum(mappedFiles.map(getDebtCount));
  const floor = height - MAP_MARGINS.bottom;
  // Square roots give room to the riskiest files, and keep one with much debt from flattening all.
  const x = (risk) =>
    MAP_MARGINS.left + (1 - Math.sqrt(1 - risk)) * (width - MAP_MARGINS.left - MAP_MARGINS.right);
  const scaleCount = (value) => Math.sqrt(value + 1) - 1;
  const y = (value) =>
    floor - (scaleCount(value) / scaleCount(maximum)) * (floor - MAP_MARGINS.top);
  // Neighbours with equal debt are staggered, or they would hide one another.
  const drawn = new Map();
  const points = mappedFiles.map((file, index) => {
    const before = drawn.get(getDebtCount(file)) ?? 0;
    drawn.set(getDebtCount(file), before + 1);
    return {
      file,
      index,
      x: x(file.risk),
      y: y(getDebtCount(file)) + STAGGER[before % STAGGER.length],
    };
  });
  const createDot = ({ file, index, x: cx, y: cy }) =>
    createSvg("circle", {
      cx,
      cy,
      r: 4,
      class: file.fault_prone ? "hot" : file.test ? "test" : "",
      "data-index": index,
    });
  const size = { width, height, viewBox: `0 0 ${width} ${height}` };
  const chart = createSvg(
    "svg",
    { ...size, tabindex: 0, role: "application", "aria-labelledby": "map-title" },
    createMapAxes(x, y, maximum),
    points.map(createDot).reverse(),
    createDotLabels(points, width),
  );
  addMapListeners(chart, points);
  setChildren(getElement("map-chart"), chart);
  drawMapKey();
}

function createMapAxes(x, y, maximum) {
  const parts = [];
  let lastHeight = -Infinity;
  for (const tick of [maximum, 2000, 1000, 500, 200, 100, 50, 20, 10, 5, 2, 1, 0]) {
    if (y(tick) - lastHeight < 22) continue;
    lastHeight = y(tick);
    parts.push(createSvg("line", { x1: x(0), x2: x(1), y1: y(tick), y2: y(tick) }));
    parts.push(
      createSvg("text", { x: x(0) - 10, y: y(tick) + 4, "text-anchor": "end" }, formatNumber(tick)),
    );
  }
  const createLabel = (risk, down, text) =>
    createSvg("text", { x: x(risk), y: y(0) + down, "text-anchor": "middle" }, text);
  return [
    ...parts,
    ...[0, 50, 75, 90, 95, 99, 100].map((tick) => createLabel(tick / 100, 24, String(tick))),
    createLabel(0.75, 41, "Risk: the percentage of files that are safer"),
    createSvg("text", { x: 0, y: 10 }, "Debts"),
  ];
}

// Names the files that hold the most debt at the most risk, where a name covers nothing.
function createDotLabels(points, width) {
  const getWeight = ({ file }) => getDebtCount(file) * file.risk ** 2;
  const heaviest = points
    .filter(({ file }) => !file.test && getDebtCount(file) > 1)
    .sort((first, second) => getWeight(second) - getWeight(first));
  const occupiedBoxes = points.map(({ x, y }) => ({ left: x - 4, right: x + 4, y }));
  const isFree = ({ left, right, y }) =>
    left >= MAP_MARGINS.left &&
    right <= width &&
    !occupiedBoxes.some(
      (box) => box.left < right && left < box.right && Math.abs(box.y - y) < LABEL_METRICS.height,
    );
  return heaviest.slice(0, MAX_DOT_LABELS).flatMap(({ file, index, x, y }) => {
    const name = truncateText(getFileName(file.path).replace(/\.\w+$/, ""), 30);
    const length = name.length * LABEL_METRICS.letterWidth;
    const box = [
      { left: x - LABEL_METRICS.gap - length, right: x - LABEL_METRICS.gap, y, anchor: "end" },
      { left: x + LABEL_METRICS.gap, right: x + LABEL_METRICS.gap + length, y, anchor: "start" },
      { left: x - length, right: x, y: y - LABEL_METRICS.height - 1, anchor: "end" },
    ].find(isFree);
    if (!box) return [];
    occupiedBoxes.push(box);
    const position = {
      x: box.anchor === "end" ? box.right : box.left,
      y: box.y + 4,
      "text-anchor": box.anchor,
    };
    return [createSvg("text", { ...position, class: "name", "data-index": index }, name)];
  });
}

// The map is one tab stop. Arrow keys walk its files from the riskiest, and Enter lists one's debt.
function addMapListeners(chart, points) {
  const ring = createSvg("circle", { r: 0, class: "ring" });
  chart.append(ring);
  let current = points[0];
  const selectPoint = (index) => {
    current = points[index] ?? current;
    const { file, x, y } = current;
    setContent(ring, { r: 8, cx: x, cy: y }, []);
    const debtText = getDebtCount(file) ? formatCount(getDebtCount(file), "debt") : "no debt";
    const name = createHtml("strong", { title: file.path }, getFileName(file.path));
    setChildren(
      getElement("map-caption"),
      name,
      ` has ${debtText}. ${formatSentence(file.verdict)}`,
    );
  };
  const listCurrentDebts = () =>
    getDebtCount(current.file) && showDebts({ file: current.file.path });
  const selectTarget = ({ target }) => {
    if (target.dataset.index) selectPoint(Number(target.dataset.index));
    return target.dataset.index;
  };
  chart.addEventListener(
    "focus",
    () => chart.matches(":focus-visible") && selectPoint(current.index),
  );
  chart.addEventListener("pointerover", selectTarget);
  chart.addEventListener("click", (event) => selectTarget(event) && listCurrentDebts());
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: 1, ArrowDown: 1, ArrowRight: -1, ArrowUp: -1 }[event.key];
    if (step) selectPoint(current.index + step);
    else if (event.key === "Enter") listCurrentDebts();
    else return;
    event.preventDefault();
  });
}
