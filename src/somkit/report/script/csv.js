// Tables as files.

const FORMULA = /^[\s\ufeff]*[=+\-@＝＋－＠]|^[\t\r]/;
const HARMLESS = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$|^[+-]$/i;

// A spreadsheet would run a cell such as =1+1; an apostrophe keeps it text. Semicolons and tabs are quoted
// too, since some spreadsheets split at them.
function csvField(text) {
  const inert = FORMULA.test(text) && !HARMLESS.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function saveCsv(name, lines) {
  const text = lines
    .map((fields) => `${fields.map((field) => csvField(String(field))).join(",")}\n`)
    .join("");
  // The byte order mark tells Excel that the file is UTF-8.
  saveFile(name, new Blob(["\ufeff", text], { type: "text/csv" }));
}

function rowLines(rows) {
  const { numbers, cells, columns } = listed;
  const own = columns.filter((column) => !fromModel(column));
  const taken = new Set(own.map(({ name }) => name.toLowerCase()));
  const unused = (name) => (taken.has(name.toLowerCase()) ? unused(`som_${name}`) : name);
  // Once the clusters are changed, the model's numbers for them no longer hold.
  const added = columns.filter((column) => fromModel(column) && !(column.role === "cluster" && state.edits));
  if (state.clusters) added.unshift({ name: "cluster_name", texts: clusterTexts() });
  const header = [
    unused("table_row"),
    ...own.map(({ name }) => name),
    ...["unit", "row", "column", ...added.map(({ name }) => name)].map(unused),
  ];
  const line = (row) => {
    const cell = cells[row];
    const place = cell < 0 ? [cell, "", ""] : [cell, cellRow(cell), cellColumn(cell)];
    const text = ({ texts }) => texts[row];
    return [numbers[row], ...own.map(text), ...place, ...added.map(text)];
  };
  return [header, ...rows.map(line)];
}
