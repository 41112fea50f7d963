// Choosing rows: by their cells, their category, a range of values, or one by one.

// `hasRow` tests a listed row. Where the page has the sums of exactly these rows, `buckets` says where.
// Without them the listed rows are summed, which may be only a sample.
class Selection {
  #kept = {};

  constructor({ cells, rows, ...parts }) {
    Object.assign(this, parts);
    Object.assign(this.#kept, { cells, rows });
  }

  get rows() {
    return (this.#kept.rows ??= listed.placed.filter(this.hasRow));
  }

  get cells() {
    return (this.#kept.cells ??= new Set(
      this.rows.map((row) => listed.cells[row]).filter((cell) => cell >= 0),
    ));
  }

  get sampled() {
    return !this.buckets && listed.sampled;
  }

  get listedTally() {
    return (this.#kept.listedTally ??= tallyRows(this.rows.filter((row) => listed.cells[row] >= 0)));
  }

  get tally() {
    return this.buckets ? (this.#kept.tally ??= tallyBuckets(this.buckets)) : this.listedTally;
  }
}

const allRows = new Selection({ name: "All rows", buckets: range(data.nPools), hasRow: () => true });

// Pools are taken whole, since the page knows nothing finer.
function cellSelection(chosen, name) {
  const cells = new Set(chosen);
  if (!cells.size) return null;
  const pools = new Set([...cells].map((cell) => data.pools[cell]));
  pools.delete(-1);
  if (data.pooled) {
    for (const cell of cellsWhere((cell) => pools.has(data.pools[cell]))) cells.add(cell);
    // A pool that leads in no cell goes with the cell that has most of its rows.
    const leading = new Set(data.pools);
    data.homes.forEach((cell, pool) => cells.has(cell) && !leading.has(pool) && pools.add(pool));
  }
  name ??= cells.size === 1 ? `Cell ${cellName([...cells][0])}` : counted(cells.size, "cell");
  const hasRow = (row) => cells.has(listed.cells[row]);
  return new Selection({ name, cells, wholeCells: true, buckets: [...pools], hasRow });
}

// The rows of some categories or, if the page can neither sum nor list them, the cells in which they lead.
function categorySelection(column, codes) {
  if (!codes.length) return null;
  const name = categoryPhrase(column, codes);
  const leads = (cell) => codes.includes(column.layer.codes[cell]);
  if (!column.bucketsOf && !listed) {
    const selection = cellSelection(cellsWhere(leads), `Cells with mostly ${name}`);
    return selection && Object.assign(selection, { column, codes });
  }
  const holds = (cell) => codes.some((code) => categoryCounts(column, cell)[code] > 0);
  return new Selection({
    name,
    column,
    codes,
    cells: new Set(cellsWhere((cell) => leads(cell) || holds(cell))),
    buckets: column.bucketsOf && codes.flatMap(column.bucketsOf),
    hasRow: (row) => codes.includes(valuesOf(column)[row]),
  });
}

// The rows from `low` to `high` or, without rows, the cells whose average is.
function rangeSelection(column, low, high) {
  const within = (value) => value >= low && value <= high;
  const [from, to] = [low, high].map((end) =>
    column.kind === "date" ? valueText(column, end) : String(end),
  );
  const span =
    low === -Infinity ? `up to ${to}` : high === Infinity ? `from ${from}` : `from ${from} to ${to}`;
  const name = `${column.name} ${span}`;
  if (!listed)
    return cellSelection(
      cellsWhere((cell) => within(column.plane[cell])),
      `Cells with an average ${name}`,
    );
  return new Selection({ name, hasRow: (row) => within(valuesOf(column)[row]) });
}

function rowSelection(rows, name) {
  const chosen = new Set(rows);
  return new Selection({ name, rows, found: true, hasRow: (row) => chosen.has(row) });
}

// `first` with the rows of `second` put in or taken out.
function combined(first, second, adding) {
  if (!first || !second) return first ?? second;
  const both = (one, other) => {
    const others = new Set(other);
    return adding ? [...new Set([...one, ...other])] : [...one].filter((item) => !others.has(item));
  };
  const cells = both(first.cells, second.cells);
  if (!cells.length || (first.wholeCells && second.wholeCells)) return cellSelection(cells);
  const origin = first.origin ?? first.name;
  const parts = { origin, name: `${origin}, changed by hand`, cells: new Set(cells) };
  if (data.pooled) return new Selection({ ...parts, buckets: both(first.buckets, second.buckets) });
  const rows = new Set(both(first.rows, second.rows));
  return new Selection({ ...parts, hasRow: (row) => rows.has(row) });
}

const select = (selection, adding) =>
  update({ selection: adding ? combined(state.selection, selection, true) : selection });

// Choosing a selected cell again takes it out.
function toggleCell(cell, adding) {
  const [before, own] = [state.selection, cellSelection([cell])];
  const again =
    before?.cells.has(cell) && (adding || (before.wholeCells && before.cells.size === own.cells.size));
  if (again) select(combined(before, own, false));
  else select(own, adding);
}

// Entries of one legend add up.
function toggleCategory(column, code, adding) {
  if (state.selection?.column !== column) return select(categorySelection(column, [code]), adding);
  const others = state.selection.codes.filter((other) => other !== code);
  select(categorySelection(column, state.selection.codes.includes(code) ? others : [...others, code]));
}
