// How a column's values are spread among the listed rows.

const FAR_SHARE = 0.002;

// Equal bins over the warped values. The few farthest values fall into the end bins, and a column of a few
// whole numbers has a bin for each.
function binsOf(column, about) {
  column.bins ??= {};
  if (column.bins[about]) return column.bins[about];
  const sorted = (column.sorted ??= sortedValues(column, listed.placed));
  const cut = Math.floor(sorted.length * FAR_SHARE);
  const far = sorted[cut] < sorted.at(-1 - cut) ? cut : 0;
  let [low, high] = [sorted[far] ?? 0, sorted.at(-1 - far) ?? 0].map((value) => warp(column, value));
  let count = about;
  if (!column.axis && (low === high || sorted.every(Number.isInteger))) {
    const step = Math.ceil((high - low + 1) / about);
    count = Math.ceil((high - low + 1) / step);
    [low, high] = [low - 0.5, low - 0.5 + count * step];
  }
  const binOf = (value) =>
    clamp(Math.floor(((warp(column, value) - low) / (high - low || 1)) * count), 0, count - 1);
  const ofRows = new Int8Array(valuesOf(column).map((value) => (Number.isNaN(value) ? -1 : binOf(value))));
  return (column.bins[about] = { low, high, count, ofRows });
}

function binCounts({ count, ofRows }, rows) {
  const counts = new Array(count).fill(0);
  for (let at = 0; at < rows.length; at++) if (ofRows[rows[at]] >= 0) counts[ofRows[rows[at]]]++;
  return counts;
}

const asShares = (counts, total = sum(counts)) => counts.map((count) => count / (total || 1));
const sideColors = () => [theme().accent, theme().quiet];

// The bars of the selection over those of the other side. `top` gives the pixel for a bar's height.
function histogramShapes(sides, left, right, top) {
  const shapes = sides.map((heights, side) => {
    const step = (right - left) / heights.length;
    const steps = heights.map(
      (height, bin) => `V${top(height).toFixed(1)}H${(left + (bin + 1) * step).toFixed(1)}`,
    );
    const d = `M${left} ${top(0)}${steps.join("")}V${top(0)}Z`;
    return svgElement("path", { d, fill: sideColors()[side], opacity: side ? 0.35 : 0.7 });
  });
  return shapes.reverse();
}

// Each side is as tall as the picture, so a narrow peak does not flatten the other.
function smallHistogram(column, sides) {
  const [width, height] = [72, 18];
  const counts = sides.map((rows) => binCounts(binsOf(column, 18), rows));
  const heights = counts.map((some) => asShares(some, Math.max(...some)));
  return svgPicture(width, height, ...histogramShapes(heights, 0, width, (share) => height * (1 - share)));
}
