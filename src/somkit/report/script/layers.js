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

// A scale's `place` runs from 0 to 1 along its ramp. Its ends, `text` and `placeWarped` are in warped units.
function sequentialScale(values, text) {
  const ends = scaleEnds(values);
  const place = (value) => (value - ends.low) / (ends.high - ends.low || 1);
  return { ...ends, text, ramp: "sequential", place, placeWarped: place };
}

// The average is in the middle, and differences too slight to matter stay pale. Where the map compresses a
// column, the colours are compressed in the same way, about the typical cell.
function divergingScale(column) {
  const warped = column.plane.map((value) => warp(column, value));
  const middle = column.transformed?.mean ?? warp(column, column.axis ? median(column.plane) : column.mean);
  const least = (column.axis ? (column.transformed?.deviation ?? 0) : column.deviation) / 2;
  const ends = scaleEnds(warped, middle);
  const [below, above] = [middle - ends.low, ends.high - middle].map((span) => Math.max(span, least) || 1);
  const placeWarped = (value) => 0.5 + (value - middle) / (value < middle ? below : above) / 2;
  return {
    ...ends,
    ramp: "diverging",
    compressed: Boolean(column.axis),
    text: (value) =>
      column.axis && column.kind === "number"
        ? exactAmount(roundValue(column, value, (ends.high - ends.low) / 100))
        : valueText(column, unwarp(column, value)),
    placeWarped,
    place: (value) => placeWarped(warp(column, value)),
  };
}

function numberLayer(column) {
  const mean = column.withheld?.includes(UNPUBLISHED) ? WITHHELD : valueText(column, column.mean);
  const average = column.present.some(Boolean) ? ` The average of all rows is ${mean}.` : "";
  const compressed = column.axis ? " The colours are spaced as the map sees this column." : "";
  let scale;
  return {
    column,
    name: column.name,
    caption: `The typical ${column.name} of each cell.${average}${compressed}`,
    values: column.plane,
    cellText: (cell) => (isWithheld(column, cell) ? WITHHELD : valueText(column, column.plane[cell])),
    get scale() {
      return (scale ??= divergingScale(column));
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
  return counts.length && column.role !== "cluster"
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
      if (isWithheld(column, cell)) return code < 0 ? WITHHELD : `most often ${column.categories[code]}`;
      const share = categoryCounts(column, cell)[code] / column.present[data.pools[cell]];
      return code < 0 ? MISSING : column.categories[code] + (share < 1 ? ` (${percent(share)})` : "");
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
const answerLayers = columnLayers.filter(({ column }) => ["label", "prediction"].includes(column.role));
const outcomeLayers = () => (state.clusters ? [state.clusters.layer, ...answerLayers] : answerLayers);

// A layer's colour for a number or a category's code; undefined where there is no value.
function layerColor({ scale }, value) {
  if (scale) return theme()[scale.ramp][rampStep(scale.place(value))];
  return value >= 0 ? categoryColor(value) : undefined;
}

const cellColor = (layer, cell) => layerColor(layer, (layer.values ?? layer.regions)[cell]);
