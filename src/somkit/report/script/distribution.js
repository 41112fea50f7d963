// The panel with one column's histogram and quartiles, in which a range of its values can be selected.

const numberColumns = data.columns.filter(({ numeric }) => numeric);
const QUANTILES = { Least: 0, "Lower quartile": 0.25, Median: 0.5, "Upper quartile": 0.75, Greatest: 1 };

function distributionSides() {
  const { selection, pinned } = state;
  if (!selection) return [["All rows", listed.placed]];
  const [inside, outside] = bothRows(selection, pinned);
  return [
    [selection.name, inside.filter((row) => listed.cells[row] >= 0)],
    [pinned?.name ?? "Others", outside],
  ];
}

// Two sides are drawn as shares of their own rows, so that a small one can be seen beside a large one.
function histogramChart(column, sides, choose) {
  const bins = binsOf(column, 40);
  const counts = sides.map(([, rows]) => binCounts(bins, rows));
  const heights = sides.length > 1 ? counts.map((some) => asShares(some)) : counts;
  const up = [
    { text: sides.length > 1 ? percent : whole },
    0,
    Math.max(...heights.flat(), sides.length > 1 ? 0.05 : 5),
  ];
  const { x, y, picture } = plotArea(chartWidth(), 250, [column, bins.low, bins.high], up);
  picture.append(...histogramShapes(heights, x.start, x.end, y.pixel));
  const step = (x.end - x.start) / bins.count;
  const hover = ([at], event) => {
    const bin = Math.floor((at - x.start) / step);
    if (!(bin in counts[0])) return point(-1);
    const [from, to] = [bin, bin + 1].map((edge) => valueText(column, x.value(x.start + edge * step)));
    const span = bin === 0 ? `Below ${to}` : bin === bins.count - 1 ? `From ${from}` : `${from} to ${to}`;
    point(-1, [span, ...sides.map(([name], side) => `${name}: ${counted(counts[side][bin], "row")}`)], event);
  };
  followChart(picture, { hover, click: () => {}, ...rangeDragging(x, y, choose) });
  return picture;
}

function showQuantiles(column, sides) {
  const sorted = sides.map(([, rows]) => sortedValues(column, rows));
  // With a digit more, the greatest value below a range does not read as the range's own end.
  const finer = { kind: column.kind, deviation: column.deviation / (column.kind === "date" ? 1 : 10) };
  const line = (name, figure) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, name),
      ...sorted.map((values, side) => numberCell(figure(values, side))),
    );
  byId("quantiles").replaceChildren(
    element(
      "tr",
      {},
      element("td"),
      ...sides.map(([name]) => element("th", { className: "number" }, named(name))),
    ),
    line("Rows with a value", (values) => whole(values.length)),
    line("Rows without", (values, side) => whole(sides[side][1].length - values.length)),
    ...Object.entries(QUANTILES).map(([name, share]) =>
      line(name, (values) => valueText(finer, quantile(values, share))),
    ),
  );
}

function startDistribution() {
  const [low, high] = [byId("range-low"), byId("range-high")];
  const chosen = columnChooser(byId("distribution-column"), numberColumns, () =>
    update({ layer: chosen().layer }),
  );
  const unit = () => (chosen().kind === "date" ? DAY_MS : 1);
  const choose = (from, to, adding) => {
    for (const [input, end] of [
      [low, from],
      [high, to],
    ])
      Object.assign(input, Number.isFinite(end) ? { valueAsNumber: end * unit() } : { value: "" });
    select(rangeSelection(chosen(), from, to), adding);
  };
  byId("range").onclick = (event) => {
    const end = (input, open) => (input.value ? input.valueAsNumber / unit() : open);
    if (low.value || high.value) choose(end(low, -Infinity), end(high, Infinity), addsToSelection(event));
  };
  low.onkeydown = high.onkeydown = ({ key }) => {
    if (key === "Enter") byId("range").click();
  };
  let shown;
  return () => {
    if (state.layer.column?.numeric)
      byId("distribution-column").value = numberColumns.indexOf(state.layer.column);
    const column = chosen();
    for (const input of column === shown ? [] : [low, high])
      Object.assign(input, { value: "", type: column.kind === "date" ? "datetime-local" : "number" });
    shown = column;
    if (!listed) return;
    const sides = distributionSides();
    const key = keyPicture(
      sides.map(([name], side) => [name, sideColors()[side]]),
      chartWidth(),
    );
    showCharts("distribution", column.name, histogramChart(column, sides, choose), key);
    showQuantiles(column, sides);
    byId("distribution-note").textContent =
      `Drag across the chart, or type a range, to select its rows.${sampleNote()}`;
  };
}

const distributionPanel = {
  id: "distribution",
  name: data.pooled ? "Range" : "Distribution",
  start: startDistribution,
};
if (numberColumns.length) panels.push(distributionPanel);

function showDistribution(column) {
  update({ layer: column.layer, panel: distributionPanel });
  byId("panels").scrollIntoView({ block: "nearest" });
}
