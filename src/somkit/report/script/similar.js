// With one row selected, the rows most like it and what differs.

const MOST_SIMILAR = 8;

function similarLine({ row, distance }, rank, chosen) {
  const gap = (column) =>
    element(
      "span",
      {},
      named(column.name),
      " ",
      element("strong", {}, cellText(column, row)),
      ` (${cellText(column, chosen)})`,
    );
  const gaps = widestGaps(chosen, row, 2).map(gap);
  return element(
    "tr",
    { onpointerenter: () => point(state.listed.cells[row]), onpointerleave: () => point(-1) },
    element("td", {}, rank + 1),
    element(
      "td",
      {},
      button("plain wrapped", () => showRow(row), rowName(row)),
    ),
    numberCell(amount(distance)),
    element("td", { className: "gaps" }, ...(gaps.length ? gaps : ["nothing"])),
  );
}

function startSimilar() {
  if (!(state.listed.space.metric in METRICS)) return;
  watch(["selection"], () => {
    const [row, ...more] = state.selection?.rows ?? [];
    const single = state.listed.cells[row] >= 0 && !more.length && state.selection.tally.size === 1;
    const similar = single ? nearestRows(row, MOST_SIMILAR) : [];
    if (similar.length || state.similar.length)
      update({ similar: single ? [row, ...similar.map((found) => found.row)] : [] });
    byId("similar").hidden = !similar.length;
    if (!similar.length) return;
    byId("similar-name").textContent = rowName(row);
    byId("similar-note").textContent =
      `The numbers mark them on the map. This row's own values are in brackets.${sampleNote()}`;
    byId("similar-table").tBodies[0].replaceChildren(
      ...similar.map((found, rank) => similarLine(found, rank, row)),
    );
  });
}
