// A layer is one way to colour the map. Each has a name, a caption, the text for a cell, and either
// `values` with a `scale`, or a `column` of categories.

// The ends of a colour scale. A few far values are cut off, or they would wash out all the others.
function scaleEnds(values, middle) {
  const all = values.toSorted();
  const sorted = all.subarray(0, all.findLastIndex((value) => !Number.isNaN(value)) + 1);
  if (!sorted.length) return { low: NaN, high: NaN };
  const cut = Math.floor(sorted.length / 50);
  const centre = middle ?? sorted[sorted.length >> 1];
  const end = (last, inner) =>
    inner !== centre && Math.abs(last - centre) > 2 * Math.abs(inner - centre) ? inner : last;
  const [low, high] = [end(sorted[0], sorted[cut]), end(sorted.at(-1), sorted.at(-1 - cut))];
  return { low, high, cutLow: low > sorted[0], cutHigh: high < sorted.at(-1) };
}

// A scale's `place` runs from 0 to 1 along its ramp.
function sequentialScale(values, text) {
  const ends = scaleEnds(values);
  return {
    ...ends,
    text,
    ramp: "sequential",
    place: (value) => (value - ends.low) / (ends.high - ends.low || 1),
  };
}

// The average is in the middle. Differences too slight to matter stay pale.
function divergingScale(values, text) {
  const ends = scaleEnds(values, 0);
  const [below, above] = [Math.max(-ends.low, 0.5), Math.max(ends.high, 0.5)];
  return {
    ...ends,
    text,
    ramp: "diverging",
    place: (value) => 0.5 + value / (value < 0 ? below : above) / 2,
  };
}

function numberLayer(column) {
  const text = (value) => valueText(column, originalUnits(column, value));
  const mean = column.withheld?.includes(UNPUBLISHED) ? WITHHELD : text(0);
  const average = column.present.some(Boolean) ? ` The average of all rows is ${mean}.` : "";
  let scale;
  return {
    column,
    name: column.name,
    caption: `The typical ${column.name} of each cell.${average}`,
    values: column.plane,
    cellText: (cell) => (isWithheld(column, cell) ? WITHHELD : text(column.plane[cell])),
    get scale() {
      return (scale ??= divergingScale(column.plane, text));
    },
  };
}

// The rows of a cell's pool in each category; empty for a cell without rows.
function categoryCounts(column, cell) {
  const pool = data.pools[cell];
  return pool < 0 || !column.present[pool] || isWithheld(column, cell)
    ? []
    : column.sums.subarray(pool * column.width, (pool + 1) * column.width);
}

// The commonest category among a cell's rows or, without rows, the model's; -1 if there is neither.
function leadingCategory(column, cell) {
  const counts = categoryCounts(column, cell);
  const own = column.plane[cell];
  return counts.length
    ? counts.reduce((best, count, code) => (count > counts[best] ? code : best), Math.max(own, 0))
    : own;
}

function categoryLayer(column) {
  const howDrawn = mostlyEmpty ? "Pale cells hold no rows." : "A mixed cell has a ring for each.";
  const captions = {
    cluster: "Groups of similar rows. Choose one to see what sets it apart.",
    label: `The known ${column.name} of the rows in each cell. ${howDrawn}`,
    prediction: "What the model predicts for the rows in each cell.",
  };
  let codes, regions;
  return {
    column,
    name: column.role === "cluster" ? "Clusters" : column.name,
    caption: captions[column.role] ?? `The ${column.name} of the rows in each cell. ${howDrawn}`,
    get codes() {
      return (codes ??= Int32Array.from(data.hits, (_, cell) => leadingCategory(column, cell)));
    },
    // Scattered dots make no picture, so on a sparse map empty cells take the colour of the nearest rows.
    get regions() {
      return (regions ??= mostlyEmpty ? spreadCodes(this.codes) : this.codes);
    },
    cellText(cell) {
      const code = this.codes[cell];
      if (isWithheld(column, cell)) return code < 0 ? WITHHELD : `most often ${categoryName(column, code)}`;
      const share = categoryCounts(column, cell)[code] / column.present[data.pools[cell]];
      return code < 0 ? MISSING : categoryName(column, code) + (share < 1 ? ` (${percent(share)})` : "");
    },
  };
}

const rowCounts = Float32Array.from(data.hits, (count) => count || NaN);
const hitsLayer = {
  name: "Rows per cell",
  caption: "How many rows each cell holds. Grey dots are empty cells, which often separate groups.",
  values: rowCounts,
  scale: sequentialScale(rowCounts, whole),
  cellText: (cell) => counted(data.hits[cell], "row"),
};

const bordersLayer = {
  name: "Borders",
  caption:
    "How much each cell differs from its neighbours (the U-matrix). Lines of strong colour divide groups.",
  values: data.borders,
  scale: { ...sequentialScale(data.borders, amount), words: ["alike", "different"] },
  cellText: (cell) => amount(data.borders[cell]),
};

const columnLayers = data.columns.map(
  (column) => (column.layer = (column.numeric ? numberLayer : categoryLayer)(column)),
);
const outcomeLayers = columnLayers.filter(({ column }) => !["feature", "extra"].includes(column.role));
const mainLayers = [...outcomeLayers, bordersLayer, hitsLayer];

function scaleLegend({ low, high, cutLow, cutHigh, ramp, place, text, words }) {
  if (Number.isNaN(low)) return element("div", { className: "scale" }, data.pooled ? "no values, or withheld" : "no values");
  const colors = range(21).map((step) =>
    cssColor(THEMES[state.theme][ramp][rampStep(place(low + ((high - low) * step) / 20))]),
  );
  const [first, last] = words ?? [(cutLow ? "≤ " : "") + text(low), (cutHigh ? "≥ " : "") + text(high)];
  const bar = element("span", {
    className: "ramp",
    style: { background: `linear-gradient(90deg, ${colors})` },
  });
  return element("div", { className: "scale" }, element("span", {}, first), bar, element("span", {}, last));
}
