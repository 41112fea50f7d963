// The parts that charts are made of. A chart is an SVG picture with its colours written in, ready to save.

const CHART_MARGINS = { left: 58, right: 14, top: 8, bottom: 24 };

// An axis lays a column's warped values from `low` to `high` over the pixels from `start` to `end`.
function chartAxis(column, low, high, start, end) {
  const span = high - low || 1;
  const tickColumn = { ...column, deviation: span / 4 };
  const plain = column.axis && column.kind !== "date";
  return {
    start,
    end,
    pixel: (value) => start + ((warp(column, value) - low) / span) * (end - start),
    value: (pixel) => unwarp(column, low + ((pixel - start) / (end - start)) * span),
    ticks: (room) => ticks(column, low, high, Math.max(2, Math.floor(Math.abs(end - start) / room))),
    text: column.text ?? (plain ? exactAmount : (value) => valueText(tickColumn, value)),
    room: column.kind === "date" ? 130 : 80,
  };
}

// A chart of `width` by `height` with both axes. `across` and `up` are a column and its warped ends.
function plotArea(width, height, across, up) {
  const { left, right, top, bottom } = CHART_MARGINS;
  const [x, y] = [chartAxis(...across, left, width - right), chartAxis(...up, height - bottom, top)];
  const rule = (x1, y1, x2, y2) => svgElement("line", { x1, y1, x2, y2, stroke: theme().line });
  const quiet = (anchor) => ({ fill: theme().quiet, "font-size": 11, "text-anchor": anchor });
  const along = x.ticks(x.room).flatMap((value) => {
    const [at, half] = [x.pixel(value), textWidth(x.text(value), 11) / 2];
    return [
      rule(at, y.start, at, y.end),
      svgText(x.text(value), clamp(at, half, width - half), y.start + 13, quiet("middle")),
    ];
  });
  const upward = (up[0].ticks ?? y.ticks(50)).flatMap((value) => {
    const at = y.pixel(value);
    return [rule(x.start, at, x.end, at), svgText(y.text(value), x.start - 6, at, quiet("end"))];
  });
  return { x, y, picture: svgPicture(width, height, ...along, ...upward) };
}

// A column with the warped ends of its listed values.
function wholeSpan(column) {
  const sorted = (column.sorted ??= sortedValues(column, listed.placed));
  return [column, warp(column, sorted[0]), warp(column, sorted.at(-1))];
}

// A spot has `x` and `y` in pixels, a `color`, a `radius`, and is `faded` or not. Those that look alike share
// one path, and one that another would hide is left out, so that 100,000 of them stay quick.
function dots(spots) {
  const paths = new Map();
  for (const { x, y, color, radius, faded } of spots) {
    const look = `${faded ? 0.15 : 0.9}|${cssColor(color ?? theme().empty)}|${(2 * radius).toFixed(1)}`;
    if (!paths.has(look)) paths.set(look, new Set());
    paths.get(look).add(`M${Math.round(x)} ${Math.round(y)}h0`);
  }
  return [...paths.keys()].sort().map((look) => {
    const [opacity, stroke, width] = look.split("|");
    const d = [...paths.get(look)].join("");
    return svgElement("path", { d, opacity, stroke, "stroke-width": width, "stroke-linecap": "round" });
  });
}

function nearestSpot(spots, [x, y]) {
  let [best, least] = [null, 12];
  for (const spot of spots) {
    const gap = Math.hypot(spot.x - x, spot.y - y) - spot.radius;
    if (gap < least) [best, least] = [spot, gap];
  }
  return best;
}

// One dot for each listed row that has both values, coloured by the column that the large map shows.
function rowSpots(across, up, x, y) {
  const { layer, selection } = state;
  const [xs, ys, own] = [valuesOf(across), valuesOf(up), layer.column && valuesOf(layer.column)];
  const rows = listed.placed.filter((row) => !Number.isNaN(xs[row] + ys[row]));
  const radius = clamp(120 / Math.sqrt(rows.length), 1.2, 4.5);
  const color = (row) => (own ? layerColor(layer, own[row]) : categoryColor(0));
  const faded = (row) => selection && !selection.hasRow(row);
  return rows.map((row) => ({
    row,
    cell: listed.cells[row],
    x: x.pixel(xs[row]),
    y: y.pixel(ys[row]),
    radius,
    color: color(row),
    faded: faded(row),
  }));
}

const rowLegend = () => (state.layer.column ? [legendPicture(state.layer, chartWidth())] : []);
const rowDotsNote = () =>
  `A dot is a row, ${state.layer.column ? "in the map's colours" : "and takes the colours of a small map that you enlarge"}.`;

// What `followChart` needs to point at rows and to click one. `columns` are named beside the pointer.
const rowPointing = (spots, columns) => ({
  hover(place, event) {
    const { row, cell = -1 } = nearestSpot(spots, place) ?? {};
    const line = (column) => `${column.name}: ${column.texts[row] || MISSING}`;
    point(cell, cell < 0 ? [] : [rowName(row), ...columns.filter(({ texts }) => texts).map(line)], event);
  },
  click(place, adding) {
    const spot = nearestSpot(spots, place);
    select(spot && rowSelection([spot.row], rowName(spot.row)), adding);
  },
});

// What `followChart` needs to drag over a range of the axis `x`. A drag past its end leaves the range open.
function rangeDragging(x, y, choose) {
  const ends = (points) => [points[0][0], points.at(-1)[0]].sort((a, b) => a - b);
  return {
    shape: (points) =>
      ends(points).flatMap((at, side) =>
        side
          ? [
              [at, y.end],
              [at, y.start],
            ]
          : [
              [at, y.start],
              [at, y.end],
            ],
      ),
    finish(points, adding) {
      const [from, to] = ends(points);
      const rounded = (pixel) => {
        const step = 10 ** Math.floor(Math.log10(x.value(pixel + 1) - x.value(pixel)));
        return Number((Math.round(x.value(pixel) / step) * step).toPrecision(15));
      };
      if (from > x.start || to < x.end)
        choose(from <= x.start ? -Infinity : rounded(from), to >= x.end ? Infinity : rounded(to), adding);
    },
  };
}

function followChart(picture, actions) {
  const [width, height] = pictureSize(picture);
  picture.classList.add(actions.shape ? "ranging" : "drawing");
  followDrawing(picture, picture, () => ({ x: 0, y: 0, width, height }), actions);
}

// Rings around the spots of the cell that is pointed at, in any map. Returns what to call when that changes.
function cursorRings(picture, spots) {
  const ringed = picture.appendChild(
    svgElement("path", { class: "ringed", fill: "none", stroke: theme().ink, "stroke-width": 1.5 }),
  );
  const ring = ({ x, y, radius }) => `M${x - radius - 1} ${y}a${radius + 1} ${radius + 1} 0 1 0 0 -0.01`;
  return () =>
    ringed.setAttribute(
      "d",
      spots
        .filter(({ cell }) => cell === state.cursor)
        .map(ring)
        .join(""),
    );
}
