// The panel that follows the rows over time: by a column of dates, or in the table's order if each row
// lies near the one before it on the map.

const PATH_STEPS = 30;
const UNUSUAL = 0.99;

// Novelty crowds towards 1, so each further 9 gets the same room.
const NOVELTY_AXIS = {
  axis: { values: [0, 0.5, 0.9, 0.99, 0.999, 1], places: [0, 0.5, 1.2, 2.2, 3.2, 3.6] },
  ticks: [0, 0.5, 0.9, UNUSUAL, 0.999],
  text: String,
};

function isSequence() {
  const cells = state.listed.placed.map((row) => state.listed.cells[row]);
  const apart = (lag) =>
    sum(
      cells.map((cell, at) =>
        Math.hypot(cellX(cell) - cellX(cells.at(at - lag)), cellY(cell) - cellY(cells.at(at - lag))),
      ),
    );
  return (
    cells.length >= 30 &&
    apart(1) < sum([2, 3, 5, 7].map((part) => apart(Math.floor(cells.length / part)))) / 12
  );
}

function timeColumns() {
  const { listed } = state;
  const byRow = { name: "row", kind: "number", numeric: true, listedValues: listed.numbers };
  const dates = numberColumns.filter(({ kind }) => kind === "date");
  return (listed.times ??= dates.length || !isSequence() ? dates : [byRow]);
}

function wholeSpan(column) {
  const sorted = (column.sorted ??= sortedValues(column, state.listed.placed));
  return [column, warp(column, sorted[0]), warp(column, sorted.at(-1))];
}

// The cells that the selected rows, or all rows, pass through. Where they are many, a step is the middle
// cell of `each` rows, since single rows jump about.
function pathOver(time) {
  const { selection, listed } = state;
  const when = valuesOf(time);
  const rows = (selection?.rows ?? listed.placed).filter(
    (row) => listed.cells[row] >= 0 && !Number.isNaN(when[row]),
  );
  const cells = rows.sort((a, b) => when[a] - when[b]).map((row) => listed.cells[row]);
  const each = Math.ceil(cells.length / PATH_STEPS) || 1;
  const steps = range(Math.ceil(cells.length / each)).map((step) =>
    middleOf(cells.slice(step * each, (step + 1) * each)),
  );
  return { each, path: steps.filter((cell, at) => cell !== steps[at - 1]) };
}

function startTime() {
  const novelty = state.listed.columns.filter(({ role, name }) => role === "score" && name === "novelty");
  const measures = [...novelty.map((column) => ({ ...column, ...NOVELTY_AXIS })), ...numberColumns];
  const time = columnChooser(byId("time-column"), timeColumns(), drawPanel);
  const measure = columnChooser(byId("time-measure"), measures, drawPanel);
  byId("time-path").onchange = drawPanel;
  watch(["panel"], () => state.panel.id === "time" || update({ path: [] }));
  return () => {
    const up = measure().ticks ? [measure(), 0, NOVELTY_AXIS.axis.places.at(-1)] : wholeSpan(measure());
    const { x, y, picture } = plotArea(chartWidth(), 320, wholeSpan(time()), up);
    const spots = rowSpots(time(), measure(), x, y);
    const choose = (from, to, adding) => select(rangeSelection(time(), from, to), adding);
    const { each, path = [] } = byId("time-path").checked ? pathOver(time()) : {};
    const alarm = { x1: x.start, x2: x.end, y1: y.pixel(UNUSUAL), y2: y.pixel(UNUSUAL), stroke: theme().ink };
    picture.append(...dots(spots));
    if (measure().ticks) picture.append(svgElement("line", { ...alarm, "stroke-dasharray": "4 4" }));
    followChart(picture, { ...rowPointing(spots, [time(), measure()]), ...rangeDragging(x, y, choose) });
    showCharts("time", `${measure().name} by ${time().name}`, picture, ...rowLegend());
    update({ path });
    const unusual = measure().ticks ? " Above the dashes a row is unusual." : "";
    const steps = each > 1 ? ` A step of the path stands for ${whole(each)} rows.` : "";
    byId("time-note").textContent =
      `${rowDotsNote()}${unusual} Drag across to select a period.${steps}${sampleNote()}`;
    return cursorRings(picture, spots);
  };
}

if (!data.pooled)
  panels.push({
    id: "time",
    name: "Over time",
    offered: () => state.listed && timeColumns().length,
    start: startTime,
  });
