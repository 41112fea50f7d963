// Where the map compresses a column, so do its colours and its charts. Such a column has an `axis`:
// the `centre` and `cofactor` of an arcsinh, or rising `values` and the `places` that the map gives them.

// The piecewise linear function through the points (from, to), which goes straight on past both ends.
function interpolate(from, to, value) {
  let [low, high] = [0, from.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (from[middle] <= value) low = middle;
    else high = middle;
  }
  return to[low] + ((value - from[low]) / (from[high] - from[low])) * (to[high] - to[low]);
}

function warp({ axis }, value) {
  if (!axis) return value;
  if (axis.cofactor) return Math.asinh((value - axis.centre) / axis.cofactor);
  return interpolate(axis.values, axis.places, value);
}

function unwarp({ axis }, place) {
  if (!axis) return place;
  if (axis.cofactor) return Math.sinh(place) * axis.cofactor + axis.centre;
  return interpolate(axis.places, axis.values, place);
}

// The shortest number that lies within `slack` of a warped place.
function roundValue(column, place, slack) {
  const exact = unwarp(column, place);
  const rounded = [0, ...range(15).map((digits) => Number(exact.toPrecision(digits + 1)))];
  return rounded.find((value) => Math.abs(warp(column, value) - place) <= slack) ?? exact;
}

// The first days of every so many months, at least `apart` days from each other.
function monthTicks(low, high, apart) {
  const step =
    [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200].find((months) => 30.4 * months >= apart) ?? 12_000;
  const first = Math.floor((12 * new Date(low * DAY_MS).getUTCFullYear()) / step) * step;
  const day = (place) => new Date(0).setUTCFullYear(0, first + place * step) / DAY_MS;
  return range(Math.ceil((high - low) / apart) + 13)
    .map(day)
    .filter((value) => value >= low && value <= high);
}

// Round values at which to mark a column's axis, between two warped ends.
function ticks(column, low, high, about) {
  if (!(high > low)) return [unwarp(column, low)];
  const rough = (high - low) / about;
  const even = range(about + 1).map((step) => low + step * rough);
  if (column.axis) {
    const rounded = even.map((place) => roundValue(column, place, rough / 5));
    return [...new Set(rounded)].filter((value) => warp(column, value) >= low && warp(column, value) <= high);
  }
  if (column.kind === "date" && rough > 10) return monthTicks(low, high, rough);
  const power = 10 ** Math.floor(Math.log10(rough));
  const dateSteps = [1, 5, 15, 30, 60, 180, 360, 720, 1440].map((minutes) => minutes / 1440);
  const steps = column.kind === "date" && rough < 1 ? dateSteps : [1, 2, 5, 10].map((times) => times * power);
  const step = steps.find((some) => some >= rough);
  const first = Math.ceil(low / step);
  return range(Math.max(Math.floor(high / step) - first + 1, 0)).map((place) => (first + place) * step);
}

const median = (values) => quantile(values.filter((value) => !Number.isNaN(value)).sort(), 0.5);

function quantile(sorted, share) {
  const place = (sorted.length - 1) * share;
  const below = Math.floor(place);
  return sorted[below] + (place - below) * (sorted[Math.ceil(place)] - sorted[below]);
}
