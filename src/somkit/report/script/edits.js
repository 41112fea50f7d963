// The reader's changes to the clusters. `edits` has the form of the file that `somkit clusters` applies:
// another number of clusters, then merges, names, and segments drawn by hand.

const NO_EDITS = { merge: [], names: {}, segments: [] };
const earlierEdits = [];
let otherLabels; // for each other number of clusters, each listed row's label less that of its cell

// The clusters that the edits start from: names, each cell's cluster and each listed row's.
async function unedited(count) {
  if (!count)
    return {
      names: modelClusters.categories,
      chosen: modelClusters.chosenNames,
      cells: modelClusters.plane,
      rows: listed && valuesOf(modelClusters),
    };
  otherLabels ??= await unpack("cluster-data");
  const { cells, offsets } = otherLabels[count];
  const rows = listed.cells.map((cell, row) => (cell < 0 ? NaN : (cells[cell] + offsets[row]) % count));
  return { names: range(count).map((code) => `Cluster ${code}`), chosen: [], cells, rows };
}

// Each pool's rows in each new cluster. `relabel` gives the new cluster for a cell and an old cluster.
function editedSums(start, relabel, width, count) {
  const sums = new Int32Array(data.nPools * width);
  if (count) {
    for (const row of listed.placed) {
      const cell = listed.cells[row];
      sums[data.pools[cell] * width + relabel(cell, start.rows[row])]++;
    }
  } else {
    modelClusters.sums.forEach((size, at) => {
      const pool = Math.floor(at / modelClusters.width);
      sums[pool * width + relabel(data.homes[pool], at % modelClusters.width)] += size;
    });
  }
  return sums;
}

// A column like the model's clusters. Codes keep their meaning, and so their colours, through merges.
async function editedClusters({ n_clusters: count, merge, names, segments }) {
  const start = await unedited(count);
  const merged = start.names.map((_, code) =>
    Math.min(...(merge.find((group) => group.includes(code)) ?? [code])),
  );
  const drawn = new Map(
    segments.flatMap(({ units }, place) => units.map((cell) => [cell, merged.length + place])),
  );
  const relabel = (cell, code) => drawn.get(cell) ?? merged[code] ?? code;
  const chosen = start.names.map((name, code) => names[code] ?? (start.chosen[code] ? name : null));
  // The traits that a cluster was named for no longer hold once it is merged.
  const unnamed = (code) => {
    const group = merge.find((some) => some.includes(code));
    return group ? `Clusters ${group.join(" + ")}` : start.names[code];
  };
  const categories = [
    ...chosen.map((name, code) => name ?? unnamed(code)),
    ...segments.map(({ name }) => name),
  ];
  const width = categories.length;
  const sums = editedSums(start, relabel, width, count);
  const pools = range(data.nPools);
  const column = {
    ...{ name: "cluster", role: "cluster", kind: "category", numeric: false, categories, width, sums },
    nUndrawn: merged.length,
    chosenNames: chosen.map(Boolean),
    plane: start.cells.map((code, cell) => relabel(cell, code)),
    present: pools.map((pool) => sum(sums.subarray(pool * width, (pool + 1) * width))),
    sizes: range(width).map((code) => sum(pools.map((pool) => sums[pool * width + code]))),
    sampled: count && listed.sampled,
    listedValues: start.rows?.map((code, row) =>
      Number.isNaN(code) ? NaN : relabel(listed.cells[row], code),
    ),
  };
  // The page has sums over all rows for pools and for the model's clusters, but not for where they overlap.
  if (data.pooled) column.bucketsOf = (code) => pools.filter((pool) => sums[pool * width + code]);
  else if (!count && !segments.length)
    column.bucketsOf = (code) =>
      range(width)
        .filter((old) => merged[old] === code)
        .flatMap(modelClusters.bucketsOf);
  column.layer = categoryLayer(column);
  return column;
}

// Edits that differ only in names have one layout.
function layoutOf(edits) {
  const { n_clusters: count, merge, segments } = edits ?? NO_EDITS;
  return JSON.stringify([count, merge, segments.map(({ units }) => units)]);
}

async function applyEdits(edits) {
  const clusters = edits ? await editedClusters(edits) : modelClusters;
  let { selection } = state;
  if (selection?.column === state.clusters) {
    selection =
      layoutOf(edits) === layoutOf(state.edits) ? categorySelection(clusters, selection.codes) : null;
  }
  update({
    edits,
    clusters,
    layer: state.layer === state.clusters.layer ? clusters.layer : state.layer,
    selection,
  });
}

function edit(changes) {
  earlierEdits.push(state.edits);
  return applyEdits({ ...NO_EDITS, ...state.edits, ...changes });
}

const undoEdit = () => applyEdits(earlierEdits.pop());

// Names and merges belong to one number of clusters.
const changeCount = (count) =>
  edit({ n_clusters: count === modelClusters.width ? undefined : count, merge: [], names: {} });

function renameCluster(code, name) {
  const { names, segments } = state.edits ?? NO_EDITS;
  const place = code - (state.clusters.nUndrawn ?? Infinity);
  return edit(
    place < 0
      ? { names: { ...names, [code]: name } }
      : { segments: segments.with(place, { ...segments[place], name }) },
  );
}

// The merged cluster keeps a name that someone chose, first that of the one that was merged into.
function mergeClusters(code, into) {
  const { merge, names } = state.edits ?? NO_EDITS;
  const touches = (group) => group.includes(code) || group.includes(into);
  const joined = [...new Set([code, into, ...merge.filter(touches).flat()])].sort((a, b) => a - b);
  const others = Object.entries(names).filter(([old]) => !joined.includes(Number(old)));
  const { categories, chosenNames } = state.clusters;
  const kept = [into, code].filter((one) => chosenNames[one]).slice(0, 1);
  return edit({
    merge: [...merge.filter((group) => !touches(group)), joined],
    names: Object.fromEntries([...others, ...kept.map((one) => [joined[0], categories[one]])]),
  });
}

function drawSegment() {
  const { segments } = state.edits ?? NO_EDITS;
  const units = [...state.selection.cells].sort((a, b) => a - b);
  update({ selection: null, layer: state.clusters.layer });
  return edit({ segments: [...segments, { name: `Segment ${segments.length + 1}`, units }] });
}

const editsFile = () => ({
  map: [grid.rows, grid.columns],
  sample_rows: data.clustering.sampleRows,
  ...state.edits,
});
