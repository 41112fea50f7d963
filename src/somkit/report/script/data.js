// The data that loader.js has unpacked. A page without rows has none `listed`.

const [, data, listed] = await unpacked;

// Rows are summed in buckets: first the pools of cells, then the categories of some columns. For each
// bucket a column has `present`, its number of values, and `sums`: one of standardized values, or a
// count for each category.
const nCells = data.hits.length;
const nPlaced = data.hits.reduce((total, count) => total + count, 0);

// Gives an object a property that is worked out when it is first read, since most never are.
function lazily(owner, name, make) {
  let value;
  Object.defineProperty(owner, name, { get: () => (value ??= make()), enumerable: true });
}

for (const column of data.columns) {
  column.numeric = column.kind !== "category";
  column.width = column.sums.length / column.present.length || 1;
  if (column.numeric) {
    const steps = column.plane;
    lazily(column, "plane", () =>
      new Float64Array(steps).map((step) => column.origin + step * (column.deviation || 1)),
    );
  } else if (column.firstBucket !== null) {
    column.bucketsOf = (code) => [column.firstBucket + code];
  } else if (column.role === "cluster") {
    column.bucketsOf = (code) => range(data.nPools).filter((pool) => column.sums[pool * column.width + code]);
  }
}

// What disclosure.py says of a pool in a column's `withheld`; a higher number names a set of pools.
const [SHOWN, UNPUBLISHED] = [0, 1];
const WITHHELD = "withheld";
const isWithheld = (column, cell) => column.withheld?.[data.pools[cell]] > SHOWN;

const range = (length) => new Array(length || 0).fill(0).map((_, i) => i);
const cellsWhere = (test) => range(nCells).filter(test);
const hasEmptyCells = data.hits.includes(0);
const mostlyEmpty = cellsWhere((cell) => data.hits[cell]).length < nCells / 2;
const fromModel = ({ role }) => ["cluster", "prediction", "score"].includes(role);
const modelClusters = data.columns.find(({ role }) => role === "cluster");
if (modelClusters) modelClusters.chosenNames = data.clustering.chosenNames;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const originalUnits = (column, standardized) => column.mean + standardized * (column.deviation || 1);
