// The debt that each period added and paid off.

// A single debt must not fill the chart.
const MIN_SCALE = 5;

// The label of a day or a week lacks its year.
function getPeriodName({ label, start }) {
  return { day: start, week: `the week of ${start}` }[inventory.trend.unit] ?? label;
}

function drawTrend() {
  const prefix = scope.name ? "In the whole project: " : "";
  setChildren(
    getElement("trend-summary"),
    `${prefix}${summary.trend} Debt is paid when its comment goes.`,
  );
  const counts = periods.flatMap((period) => [period.added, period.paid_off]);
  const maximum = getMaximum([MIN_SCALE, ...counts]);
  setChildren(
    getElement("trend-chart"),
    periods.map((period) => createColumn(period, maximum)),
  );
}

function createColumn(period, maximum) {
  // The first period of a history holds the initial debt, which is no growth.
  const isInitial = period.start < summary.since;
  const createBar = (filter, value, text, description) => {
    const title = `${getPeriodName(period)}: ${formatNumber(value)} ${description}`;
    const onclick = () => showDebts({ [filter]: period.start });
    const button = createHtml(
      "button",
      { class: `half ${filter}`, title, "aria-label": title, onclick },
      value > 0 && [
        createHtml("i", { style: { height: formatRatio(0.78 * value, maximum) } }),
        text,
      ],
    );
    button.disabled = value === 0;
    return button;
  };
  const { label, added, paid_off: removed } = period;
  return createHtml(
    "li",
    { class: isInitial ? "initial" : "" },
    isInitial
      ? createBar("added", added, formatNumber(added), "at the start")
      : createBar("added", added, formatSigned(added), "added"),
    createBar("paid", removed, formatSigned(-removed), "paid off"),
    createHtml(
      "small",
      {},
      label.split(" ").map((word) => createHtml("span", {}, word)),
    ),
  );
}
