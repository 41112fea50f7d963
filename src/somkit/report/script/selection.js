// A selection has a `name`, its `cells` (a Set), a `tally` of its rows, and `hasRow` for the listed rows.

function emptyTally() {
  return {
    size: 0,
    columns: data.columns.map((column) => ({ present: 0, sums: new Float64Array(column.width) })),
  };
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
  const tally = emptyTally();
  for (const bucket of buckets) tally.size += data.sizes[bucket];
  data.columns.forEach(({ present, sums, width }, place) => {
    const total = tally.columns[place];
    total.withheld = !isPublished(data.columns[place], buckets);
    for (const bucket of total.withheld ? [] : buckets) {
      total.present += present[bucket];
      for (let k = 0; k < width; k++) total.sums[k] += sums[bucket * width + k];
    }
  });
  return tally;
}

function tallyRows(rows) {
  const tally = { ...emptyTally(), size: rows.length };
  data.columns.forEach((column, place) => {
    const total = tally.columns[place];
    for (const row of rows) {
      const value = listedValue(column, row);
      if (Number.isNaN(value)) continue;
      total.present += 1;
      if (column.numeric) total.sums[0] += (value - column.mean) / (column.deviation || 1);
      else total.sums[value] += 1;
    }
  });
  return tally;
}

// A listed row's number, or its category's place; NaN if it has none.
function listedValue(column, row) {
  const text = column.texts[row];
  if (text === "") return NaN;
  if (column.kind === "date")
    return Date.parse(text.replace(" ", "T") + (text.length > 10 ? "Z" : "")) / DAY_MS;
  if (column.numeric) return Number(text);
  column.codes ??= new Map(column.categories.map((name, code) => [name, code]));
  return column.codes.get(text) ?? column.width - 1; // the last stands for the rare ones
}

const everything = tallyBuckets(range(data.nPools));

// Pools are taken whole, since the page knows nothing finer.
function cellSelection(chosen, name) {
  const cells = new Set(chosen);
  if (!cells.size) return null;
  const pools = new Set([...cells].map((cell) => data.pools[cell]));
  pools.delete(-1);
  data.homes.forEach((cell, pool) => cells.has(cell) && pools.add(pool));
  if (data.pooled) for (const cell of cellsWhere((cell) => pools.has(data.pools[cell]))) cells.add(cell);
  name ??= cells.size === 1 ? `Cell ${cellName([...cells][0])}` : counted(cells.size, "cell");
  return {
    name,
    cells,
    tally: tallyBuckets([...pools]),
    hasRow: (row) => cells.has(state.listed.cells[row]),
  };
}

// The rows of one category where the page has their sums, and otherwise the cells in which it leads.
function categorySelection(column, code) {
  const name =
    column.role === "cluster" ? categoryName(column, code) : `${column.name} = ${column.categories[code]}`;
  const leads = (cell) => column.layer.codes[cell] === code;
  if (data.pooled && column.role === "cluster") {
    const pools = range(data.nPools).filter((pool) => column.sums[pool * column.width + code]);
    return { name, column, code, cells: new Set(cellsWhere(leads)), tally: tallyBuckets(pools) };
  }
  if (column.firstBucket === null) {
    const selection = cellSelection(cellsWhere(leads), `Cells with mostly ${name}`);
    return selection && { ...selection, column, code };
  }
  return {
    name,
    column,
    code,
    cells: new Set(cellsWhere((cell) => leads(cell) || categoryCounts(column, cell)[code] > 0)),
    tally: tallyBuckets([column.firstBucket + code]),
    hasRow: (row) => state.listed.cells[row] >= 0 && listedValue(column, row) === code,
  };
}

function rowSelection(rows, name) {
  const chosen = new Set(rows);
  const placed = rows.filter((row) => state.listed.cells[row] >= 0);
  const cells = new Set(placed.map((row) => state.listed.cells[row]));
  // Rows found in a sample are compared with the rest of the sample, or the unseen matches would count as others.
  const { listed } = state;
  listed.tally ??= listed.sampled
    ? tallyRows(range(listed.cells.length).filter((row) => listed.cells[row] >= 0))
    : everything;
  return {
    name,
    cells,
    found: rows,
    among: listed.tally,
    tally: tallyRows(placed),
    hasRow: (row) => chosen.has(row),
  };
}

function selectCells(cells, adding) {
  update({
    selection: cellSelection(adding && state.selection ? [...state.selection.cells, ...cells] : cells),
  });
}

// Choosing a selected cell again takes it out.
function toggleCell(cell, adding) {
  const selected = state.selection?.cells ?? new Set();
  const own = cellSelection([cell]).cells;
  const again = selected.has(cell) && (adding || (selected.size === own.size && !state.selection.found));
  if (again)
    selectCells(
      [...selected].filter((other) => !own.has(other)),
      false,
    );
  else selectCells([cell], adding);
}

function toggleCategory(column, code) {
  const again = state.selection?.column === column && state.selection.code === code;
  update({ selection: again ? null : categorySelection(column, code) });
}

// For each column, the selection's average or share beside that of all other rows, the most telling first.
// `effect` is their difference in standard deviations.
function differences(selection) {
  selection.differences ??= data.columns
    .map((column, place) =>
      difference(column, selection.tally.columns[place], (selection.among ?? everything).columns[place]),
    )
    .filter((found) => found && found.column !== selection.column)
    .sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  return selection.differences;
}

function difference(column, inside, all) {
  if (inside.withheld) return { column, code: -1, here: WITHHELD, rest: WITHHELD, effect: 0 };
  if (!inside.present) return null;
  const nOthers = all.present - inside.present;
  const options = range(column.width).map((code) => {
    const here = inside.sums[code] / inside.present;
    const rest = nOthers > 0 ? (all.sums[code] - inside.sums[code]) / nOthers : NaN;
    // A share's deviation is at most a half. Using that keeps rare categories from looking dramatic.
    return { column, code, here, rest, effect: (here - rest) * (column.numeric ? 1 : 2) || 0 };
  });
  const found = options.reduce((best, next) =>
    (next.effect - best.effect || next.here - best.here) > 0 ? next : best,
  );
  return all.withheld ? { ...found, rest: WITHHELD } : found;
}
