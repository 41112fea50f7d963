// The selected rows as a file.

const FORMULA = /^[\s\ufeff]*[=+\-@＝＋－＠]|^[\t\r]/;
const HARMLESS = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$|^[+-]$/i;

// A spreadsheet would run a cell such as =1+1; an apostrophe keeps it text. Semicolons and tabs are quoted
// too, since some spreadsheets split at them.
function csvField(text) {
  const inert = FORMULA.test(text) && !HARMLESS.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function csvText(rows) {
  const { numbers, cells, columns } = state.listed;
  const own = columns.filter((column) => !fromModel(column));
  const taken = new Set(own.map(({ name }) => name.toLowerCase()));
  const unused = (name) => (taken.has(name.toLowerCase()) ? unused(`som_${name}`) : name);
  const added = columns.filter(fromModel);
  const header = [
    unused("table_row"),
    ...own.map(({ name }) => name),
    ...["unit", "row", "column", ...added.map(({ name }) => name)].map(unused),
  ];
  const line = (row) => {
    const cell = cells[row];
    const place = cell < 0 ? [cell, "", ""] : [cell, cellRow(cell), cellColumn(cell)];
    const text = ({ texts }) => texts[row];
    return [String(numbers[row]), ...own.map(text), ...place.map(String), ...added.map(text)];
  };
  return [header, ...rows.map(line)].map((fields) => `${fields.map(csvField).join(",")}\n`).join("");
}

function download(rows) {
  // The byte order mark tells Excel that the file is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", csvText(rows)], { type: "text/csv" }));
  element("a", { href, download: state.selection ? "selection.csv" : "rows.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
