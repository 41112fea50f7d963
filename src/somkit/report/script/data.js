// Reading the data that packing.py wrote into the page.

async function unpack(id) {
  const text = document.getElementById(id).textContent;
  const packed = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const headEnd = bytes.indexOf(10);
  const head = new TextDecoder().decode(bytes.subarray(0, headEnd));
  const body = bytes.subarray(headEnd + 1);
  // A reviver is slow, and the listed rows have no arrays to revive.
  if (!body.length) return JSON.parse(head);
  return JSON.parse(head, (_, value) => (value?.packed ? readArray(body, value) : value));
}

function readArray(body, { packed, offset, length }) {
  const words = new Int32Array(length);
  for (let byte = 0; byte < 4; byte++) {
    const start = offset + byte * length;
    for (let i = 0; i < length; i++) words[i] |= body[start + i] << (8 * byte);
  }
  return packed === "float" ? new Float32Array(words.buffer) : words;
}

// Rows are summed in buckets: first the pools of cells, then the categories of some columns. For each
// bucket a column has `present`, its number of values, and `sums`: one of standardized values, or a
// count for each category.
const data = await unpack("overview-data");
const nCells = data.hits.length;
const nPlaced = data.hits.reduce((total, count) => total + count, 0);

for (const column of data.columns) {
  column.numeric = column.kind !== "category";
  column.width = column.sums.length / column.present.length || 1;
  if (column.numeric) {
    column.plane = Float64Array.from(column.plane, (step) => column.origin + step * (column.deviation || 1));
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

const range = (length) => Array.from({ length }, (_, i) => i);
const cellsWhere = (test) => range(nCells).filter(test);
const hasEmptyCells = data.hits.includes(0);
const mostlyEmpty = cellsWhere((cell) => data.hits[cell]).length < nCells / 2;
const fromModel = ({ role }) => ["cluster", "prediction", "score"].includes(role);
const modelClusters = data.columns.find(({ role }) => role === "cluster");
if (modelClusters) modelClusters.chosenNames = data.clustering.chosenNames;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const originalUnits = (column, standardized) => column.mean + standardized * (column.deviation || 1);
