// The table of the selected rows.

const PAGE_ROWS = FIRST_ROWS;
const MOST_TABLE_COLUMNS = 200;
const LONGEST_NUMBER = 10;
const table = { columns: [], rows: [], first: 0, sortedBy: null, direction: 1 };

function cellText(column, row) {
  const text = textOf(column, row);
  if (text === "") return MISSING;
  if (column.kind !== "number" || text.length <= LONGEST_NUMBER || !text.includes(".")) return text;
  const wholeDigits = Math.floor(Math.log10(Math.abs(Number(text)))) + 1; // the text may have an exponent
  const digits = Math.min(Math.max(6, wholeDigits + 2), 17);
  return String(Number(Number(text).toPrecision(digits)));
}

function tableRow(row) {
  const { numbers, cells } = listed;
  const select = () => showRow(row);
  const pointAtRow = () => point(cells[row]);
  const value = (column) =>
    element("td", { className: column.kind, title: textOf(column, row) }, cellText(column, row));
  return element(
    "tr",
    { onpointerenter: pointAtRow, onpointerleave: () => point(-1) },
    element(
      "td",
      {},
      Object.assign(button("plain", select, numbers[row]), {
        onfocus: pointAtRow,
        title: "Show this row on the map, with the rows most like it",
      }),
    ),
    element("td", {}, cells[row] < 0 ? MISSING : cellName(cells[row])),
    ...table.columns.map(value),
  );
}

function showPage(first) {
  const { rows } = table;
  const shown = rows.slice(first, first + PAGE_ROWS);
  const span = rows.length > PAGE_ROWS ? `${whole(first + 1)} to ${whole(first + shown.length)} of ` : "";
  const sample = listed.sampled ? ", from the sample in this file. The download has the same rows" : "";
  const cut = table.columns.length < listed.columns.length ? " The download has all columns." : "";
  const scored = table.columns.some(({ role, name }) => role === "score" && name === "novelty");
  const novelty = scored ? " A novelty above 0.99 marks an unusual row. Click a heading to sort." : "";
  table.first = first;
  byId("row-table").tBodies[0].replaceChildren(...shown.map(tableRow));
  byId("rows-note").textContent = `${span}${counted(rows.length, "row")}${sample}.${cut}${novelty}`;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= rows.length;
  byId("download").disabled = !rows.length;
}

function showRows() {
  const { selection } = state;
  const { sortedBy, direction } = table;
  table.rows = selection?.rows.slice() ?? range(listed.cells.length);
  if (sortedBy) {
    const { kind, texts } = sortedBy;
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    const keys = kind === "number" ? texts.map(Number) : texts;
    const order = kind === "number" ? (a, b) => a - b : compare;
    table.rows.sort((a, b) => (texts[a] === "") - (texts[b] === "") || direction * order(keys[a], keys[b]));
  }
  byId("rows-title").textContent = selection ? "The selected rows" : "Rows";
  showPage(0);
}

function sortingHead(column) {
  const sort = () => {
    table.direction = table.sortedBy === column ? -table.direction : 1;
    table.sortedBy = column;
    for (const other of head.parentNode.children) other.ariaSort = null;
    head.ariaSort = table.direction > 0 ? "ascending" : "descending";
    showRows();
  };
  const head = element(
    "th",
    { className: column.kind, title: column.name },
    button("plain wrapped", sort, column.name),
  );
  return head;
}

function startTable() {
  // First what names a row, then what is known and predicted of it, then its values.
  const rank = ({ kind, role }) => (kind === "text" ? 0 : role === "feature" || role === "extra" ? 2 : 1);
  table.columns = listed.columns
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, MOST_TABLE_COLUMNS)
    .map((column) => (column.role === "cluster" ? { ...column } : column));
  byId("row-table").tHead.append(
    element("tr", {}, element("th", {}, "Row"), element("th", {}, "Cell"), ...table.columns.map(sortingHead)),
  );
  byId("previous").onclick = () => showPage(table.first - PAGE_ROWS);
  byId("next").onclick = () => showPage(table.first + PAGE_ROWS);
  byId("download").onclick = () =>
    saveCsv(state.selection ? "selection.csv" : "rows.csv", rowLines(table.rows));
  watch(["clusters"], () => {
    const names = state.clusters?.categories.map((_, code) => shortName(state.clusters, code));
    for (const column of table.columns) if (column.role === "cluster") column.texts = clusterTexts(names);
  });
  watch(["selection", "clusters"], showRows);
}
