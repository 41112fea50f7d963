// With one row selected, the rows most like it and what differs.

function similarLine({ row, distance }, rank, chosen) {
  const values = (column) =>
    element(
      "span",
      {},
      named(column.name),
      ": ",
      element("strong", {}, cellText(column, row)),
      ` (${cellText(column, chosen)})`,
    );
  const widest = widestDifferences(chosen, row, 2).map(values);
  return element(
    "tr",
    { onpointerenter: () => point(listed.cells[row]), onpointerleave: () => point(-1) },
    element("td", {}, rank + 1),
    element(
      "td",
      {},
      button("plain wrapped", () => showRow(row), rowName(row)),
    ),
    numberCell(amount(distance)),
    element(
      "td",
      { className: "differs", hidden: !data.space.columns.length },
      ...(widest.length ? widest : ["nothing"]),
    ),
  );
}

function startSimilar() {
  const { columns, caveat = "" } = data.space;
  byId("similar-differences").hidden = !columns.length;
  watch(["selection"], () => {
    const [row, ...more] = state.selection?.rows ?? [];
    const single = listed.cells[row] >= 0 && !more.length && state.selection.tally.size === 1;
    const similar = single ? nearestRows(row) : [];
    if (similar.length || state.similar.length)
      update({ similar: single ? [row, ...similar.map((found) => found.row)] : [] });
    byId("similar").hidden = !similar.length;
    if (!similar.length) return;
    byId("similar-name").textContent = rowName(row);
    const own = columns.length ? " This row's own values are in brackets." : "";
    byId("similar-note").textContent = `The numbers mark them on the map.${own} ${caveat}${sampleNote()}`;
    byId("similar-table").tBodies[0].replaceChildren(
      ...similar.map((found, rank) => similarLine(found, rank, row)),
    );
  });
}
