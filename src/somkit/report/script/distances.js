// The map's distance between listed rows. As on the map, columns that a row lacks are left out, and the
// rest is scaled up to make good their `share`. For other metrics than these, similar.py has found the `nearest`.

const METRICS = {
  euclidean: ({ squares, share }) => Math.sqrt(squares / share),
  manhattan: ({ absolute, share }) => absolute / share,
  chebyshev: ({ widest }) => widest,
  cosine: ({ products, own, other }) => 1 - products / Math.sqrt(own * other),
};

// For each column of the map, each row's scaled value or, for categories, the scale of its own category.
function mapColumns() {
  const { space } = data;
  space.scaled ??= space.columns.map(({ place, scales, share, categories, points }) => {
    const column = data.columns[place];
    const known = new Map(categories?.map((name, code) => [name, scales[code]]));
    const values = categories
      ? column.texts.map((text) => known.get(text) ?? NaN)
      : (points ?? valuesOf(column).map((value) => warp(column, value))).map((value) => value * scales[0]);
    return { column, share, values: new Float64Array(values) };
  });
  return space.scaled;
}

function addPair(sums, own, other) {
  const apart = Math.abs(own - other);
  sums.absolute += apart;
  sums.squares += apart * apart;
  sums.widest = Math.max(sums.widest, apart);
  sums.products += own * other;
  sums.own += own * own;
  sums.other += other * other;
}

function pairSums(first, second, columns) {
  const sums = { share: 0, absolute: 0, squares: 0, widest: 0, products: 0, own: 0, other: 0 };
  for (const { column, share, values } of columns) {
    if (Number.isNaN(values[first] + values[second])) continue;
    sums.share += share;
    if (column.numeric || column.texts[first] === column.texts[second]) {
      addPair(sums, values[first], values[second]);
    } else {
      addPair(sums, values[first], 0);
      addPair(sums, 0, values[second]);
    }
  }
  return sums;
}

// A row that has under half of this one's columns would seem near for want of values to differ in.
function nearestRows(row) {
  const { nearest, distances, nSimilar: count } = data.space;
  if (nearest) {
    const found = (at) => ({ row: nearest[row * count + at], distance: distances[row * count + at] });
    return range(count)
      .map(found)
      .filter((other) => other.row >= 0);
  }
  const [columns, measure] = [mapColumns(), METRICS[data.space.metric]];
  const enough = pairSums(row, row, columns).share / 2;
  const found = listed.placed.flatMap((other) => {
    const sums = pairSums(row, other, columns);
    const distance = measure(sums);
    return other !== row && sums.share >= enough && !Number.isNaN(distance) ? [{ row: other, distance }] : [];
  });
  return found.sort((a, b) => a.distance - b.distance).slice(0, count);
}

// The columns in which two rows differ most.
function widestDifferences(first, second, count) {
  return mapColumns()
    .map((some) => ({ column: some.column, apart: pairSums(first, second, [some]).squares }))
    .filter(({ apart }) => apart > 0)
    .sort((a, b) => b.apart - a.apart)
    .slice(0, count)
    .map(({ column }) => column);
}
