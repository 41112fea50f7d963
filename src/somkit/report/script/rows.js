// The rows that the page lists. A row is its place in `listed`.

const FIRST_ROWS = 12; // those that the table shows at first, without splitting all numbers apart
const textOf = (column, row) => column.firstTexts?.[row] ?? column.texts[row];

if (listed) {
  let number = 0;
  listed.numbers = listed.steps.map((step) => (number += step));
  for (const column of listed.columns) {
    const { texts } = column;
    if (column.kind !== "number") continue;
    lazily(column, "texts", () => texts.split(" "));
    column.firstTexts = texts.split(" ", FIRST_ROWS);
  }
  listed.sampled = listed.cells.length < listed.total;
  lazily(listed, "placed", () => range(listed.cells.length).filter((row) => listed.cells[row] >= 0));
  listed.names = listed.columns.find(({ kind }) => kind === "text")?.texts;
  const drawn = listed.columns.filter(({ kind }) => kind !== "text");
  data.columns.forEach((column, place) => lazily(column, "texts", () => drawn[place].texts));
}

const parseDate = (text) => Date.parse(text.replace(" ", "T") + (text.length > 10 ? "Z" : "")) / DAY_MS;

function parserOf(column) {
  if (column.kind === "date") return parseDate;
  if (column.kind === "number" || column.role === "cluster") return Number;
  const codes = new Map(column.categories.map((name, code) => [name, code]));
  return (text) => codes.get(text) ?? column.width - 1; // the last stands for the rare ones
}

// Each listed row's number, or its category's code; NaN if it has none.
function valuesOf(column) {
  if (!column.listedValues) {
    const [parse, { texts }] = [parserOf(column), column];
    column.listedValues = new Float64Array(texts.length).map((_, row) =>
      texts[row] ? parse(texts[row]) : NaN,
    );
  }
  return column.listedValues;
}

function sortedValues(column, rows) {
  const values = valuesOf(column);
  const sorted = new Float64Array(rows.length).map((_, at) => values[rows[at]]).sort();
  return sorted.subarray(0, sorted.findLastIndex((value) => !Number.isNaN(value)) + 1);
}

const rowName = (row) => listed.names?.[row] || `Row ${listed.numbers[row]}`;
const clusterTexts = (names = state.clusters.categories) =>
  listed.cells.map((_, row) => names[valuesOf(state.clusters)[row]] ?? "");
const sampleNote = () => (listed?.sampled ? " From the sample of rows in this file." : "");

// Select one row, and bring its cell into view.
function showRow(row) {
  update({ selection: rowSelection([row], rowName(row)) });
  reveal(listed.cells[row]);
}
