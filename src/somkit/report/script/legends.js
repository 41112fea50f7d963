// What a layer's colours mean.

// The colours along a scale from its low end to its high one, and the words for its ends and its middle.
function scaleParts({ low, high, cutLow, cutHigh, ramp, placeWarped, text, words, compressed }) {
  const at = (share) => low + (high - low) * share;
  const colors = range(21).map((step) => cssColor(theme()[ramp][rampStep(placeWarped(at(step / 20)))]));
  const [first, last] = words ?? [(cutLow ? "≤ " : "") + text(low), (cutHigh ? "≥ " : "") + text(high)];
  return { colors, first, last, middle: compressed ? text(at(0.5)) : "" };
}

const LONGEST_OPEN_KEY = 10;
const NO_VALUES = data.pooled ? "no values, or withheld" : "no values";

function scaleLegend(scale) {
  if (Number.isNaN(scale.low)) return element("div", { className: "scale" }, NO_VALUES);
  const { colors, first, middle, last } = scaleParts(scale);
  const bar = element("span", {
    className: "ramp",
    style: { background: `linear-gradient(90deg, ${colors})` },
  });
  return element(
    "div",
    { className: "scale" },
    bar,
    ...[first, middle, last].map((text) => element("span", {}, text)),
  );
}

// Every category whose colour is on the map, if only as a thin ring.
function drawnCodes({ column, codes }) {
  const drawn = new Set(codes);
  for (let cell = 0; cell < nCells; cell++)
    categoryCounts(column, cell).forEach((count, code) => count && drawn.add(code));
  return range(column.categories.length).filter((code) => drawn.has(code));
}

function categoryKey(layer) {
  const entry = (code) => element("bdi", {}, swatch(categoryColor(code)), layer.column.categories[code]);
  const entries = drawnCodes(layer).map(entry);
  const key = element("div", { className: "key" }, ...(entries.length ? entries : [NO_VALUES]));
  if (entries.length <= LONGEST_OPEN_KEY) return key;
  return element("details", {}, element("summary", { className: "quiet" }, `${entries.length} colours`), key);
}

// How many rows each category has.
function categorySizes(column) {
  if (column.sizes) return column.sizes;
  const { sums, withheld } = allRows.tally.columns[data.columns.indexOf(column)];
  return withheld ? column.categories.map(() => WITHHELD) : sums;
}

function categoryChips(column) {
  const sizes = categorySizes(column);
  const chip = (code) => {
    const size = element("small", {}, sizes[code] === WITHHELD ? WITHHELD : whole(sizes[code]));
    const choose = (event) => toggleCategory(column, code, addsToSelection(event));
    const node = button("", choose, swatch(categoryColor(code)), named(shortName(column, code)), size);
    return Object.assign(node, { value: code, title: column.categories[code] });
  };
  const chips = range(column.categories.length)
    .filter((code) => sizes[code])
    .map(chip);
  return element(
    "div",
    { className: "chips" },
    ...chips,
    ...(column.sampled ? [element("small", {}, "in the sample")] : []),
  );
}
