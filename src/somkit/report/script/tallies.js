// A tally sums some rows: their `size`, and for each column `present`, `sums` and whether they are `withheld`.
// A transformed column also has the sum of its standardized values as the map sees them, `transformed`.

function emptyTally(size) {
  const empty = ({ width }) => ({ present: 0, sums: new Float64Array(width), transformed: 0 });
  return { size, columns: data.columns.map(empty) };
}

// Whether these pools' sums in a column are all known. Some are published only together with others.
function isPublished({ withheld }, pools) {
  if (!withheld) return true;
  const chosen = new Set(pools);
  const sets = new Set(pools.map((pool) => withheld[pool]));
  sets.delete(SHOWN);
  return !sets.has(UNPUBLISHED) && withheld.every((set, pool) => chosen.has(pool) || !sets.has(set));
}

function tallyBuckets(buckets) {
  const tally = emptyTally(sum(buckets.map((bucket) => data.sizes[bucket])));
  data.columns.forEach((column, place) => {
    const { present, sums, width, transformed } = column;
    const total = tally.columns[place];
    total.withheld = !isPublished(column, buckets);
    for (const bucket of total.withheld ? [] : buckets) {
      total.present += present[bucket];
      if (transformed) total.transformed += transformed.sums[bucket];
      for (let k = 0; k < width; k++) total.sums[k] += sums[bucket * width + k];
    }
  });
  return tally;
}

function tallyRows(rows) {
  const tally = emptyTally(rows.length);
  data.columns.forEach((column, place) => {
    const [total, values, { transformed }] = [tally.columns[place], valuesOf(column), column];
    for (const row of rows) {
      if (Number.isNaN(values[row])) continue;
      total.present += 1;
      if (transformed)
        total.transformed += (warp(column, values[row]) - transformed.mean) / transformed.deviation;
      if (column.numeric) total.sums[0] += (values[row] - column.mean) / (column.deviation || 1);
      else total.sums[values[row]] += 1;
    }
  });
  return tally;
}

function tallyWithout(all, part) {
  const columns = all.columns.map(({ present, sums, transformed, withheld }, place) => ({
    transformed: transformed - part.columns[place].transformed,
    present: present - part.columns[place].present,
    sums: sums.map((total, code) => total - part.columns[place].sums[code]),
    withheld: withheld || part.columns[place].withheld,
  }));
  return { size: all.size - part.size, columns };
}

// A standardized mean, or a category's share.
const averageOf = ({ present, sums, withheld }, code = 0) =>
  withheld ? WITHHELD : present > 0 ? sums[code] / present : NaN;
