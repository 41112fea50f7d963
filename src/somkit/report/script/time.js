// The panel that follows the rows over time: by a column of dates, or in the table's order if each row
// lies near the one before it on the map. views.py decides that, and finds the episodes.

const PATH_STEPS = 30;
const UNUSUAL = 0.99;

// Novelty crowds towards 1, so each further 9 gets the same room.
const NOVELTY_AXIS = {
  axis: { values: [0, 0.5, 0.9, 0.99, 0.999, 1], places: [0, 0.5, 1.2, 2.2, 3.2, 3.6] },
  ticks: [0, 0.5, 0.9, UNUSUAL, 0.999],
  text: String,
};

function timeColumns() {
  const dates = numberColumns.filter(({ kind }) => kind === "date");
  return dates.length
    ? dates
    : [{ name: "row", kind: "number", numeric: true, listedValues: listed.numbers }];
}

// The cells that the selected rows, or all rows, pass through. Where they are many, a step is the middle
// cell of `each` rows, since single rows jump about.
function pathOver(time) {
  const { selection } = state;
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

// A period in which far more rows are unusual than by chance: a band in the chart, and a line to select it.
function episodeParts({ first, stop, share, causes }, time, x, y) {
  const rows = range(stop - first).map((step) => first + step);
  const when = sortedValues(time, rows);
  const [from, to] = [when[0], when.at(-1)];
  const box = { x: x.pixel(from), y: y.end, width: x.pixel(to) - x.pixel(from) + 1, height: y.start - y.end };
  const [since, until] = [from, to].map((end) => (time.texts ? valueText(time, end) : end));
  const name = `${time.texts ? "" : "Rows "}${since} to ${until}`;
  const words = `${percent(share)} unusual${causes.length ? `, most of all in ${causes.join(", ")}` : ""}`;
  const choose = (event) => select(rowSelection(rows, name), addsToSelection(event));
  return {
    band: when.length ? svgElement("rect", { ...box, fill: cssColor(categoryColor(5)), opacity: 0.15 }) : "",
    line: button("", choose, named(name, "strong"), element("span", { className: "quiet" }, words)),
  };
}

function startTime() {
  const novelty = listed.columns.filter(({ role, name }) => role === "score" && name === "novelty");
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
    const episodes = data.time.episodes.map((episode) => episodeParts(episode, time(), x, y));
    picture.append(...episodes.map(({ band }) => band), ...dots(spots));
    byId("episodes").replaceChildren(...episodes.map(({ line }) => line));
    byId("episodes-note").hidden = !episodes.length;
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

panels.push({ id: "time", name: "Over time", start: startTime });
