// The card that compares the selected rows with all others, or with an earlier selection.

const FIRST_DIFFERENCES = 7;
const MOST_SUGGESTIONS = 30;

function sideFigure(className, { column, code }, average, { present, sums }, size) {
  const known = average !== WITHHELD && present > 0;
  const count =
    !known || size === 1
      ? ""
      : !column.numeric
        ? whole(sums[code])
        : present < size
          ? `of ${whole(present)}`
          : "";
  const figure = element("span", { className }, averageText(column, average));
  return element("span", { className: "number" }, figure, element("small", {}, count));
}

function differenceRow(found, longest, { inside, outside }, rows) {
  const { column, here, rest, effect } = found;
  const bar = element("span", {
    className: effect > 0 ? "high" : "low",
    style: { width: `${(50 * Math.abs(effect)) / longest}%` },
  });
  const spread =
    rows && column.numeric
      ? button("plain spread", () => showDistribution(column), smallHistogram(column, rows))
      : null;
  if (spread) spread.title = spread.ariaLabel = `The distribution of ${column.name}`;
  return element(
    "div",
    { className: "difference" },
    button("plain wrapped column", () => enlarge(column.layer), differenceName(found)),
    element("div", { className: "bar" }, bar),
    spread ?? element("span", { className: "spread" }),
    sideFigure("here", found, here, found.inside, inside.size),
    sideFigure("rest", found, rest, found.outside, outside.size),
  );
}

function differenceHead({ inside, outside }) {
  const side = (name, { size }) =>
    element("span", { className: "number" }, name, element("small", {}, whole(size)));
  return element(
    "div",
    { className: "difference-head" },
    element("span"),
    element("span", {}, "lower · higher"),
    element("span", { className: "spread" }, listed ? "spread" : ""),
    side("Selected", inside),
    side(state.pinned ? "Kept" : "Others", outside),
  );
}

function selectionNote(selection, { inside, outside, sampled }) {
  const { found, cells } = selection;
  if (found && !selection.rows.length) {
    const among = sampled ? " among the sample in this file" : "";
    return `Nothing matches${among}. Type a row's number, an exact value, or part of a text.`;
  }
  if (!inside.size)
    return found ? "Without a usable value there is no place on the map." : "No row lies here.";
  if (!outside.size) return "These are all the rows, so there are no others to compare with.";
  const place = selection.buckets
    ? ""
    : cells.size === 1
      ? `In cell ${cellName([...cells][0])}. `
      : `In ${counted(cells.size, "cell")}. `;
  const pooled = data.pooled && selection.wholeCells ? "Rows are selected in whole pools. " : "";
  const others = state.pinned
    ? `“${state.pinned.name}”${sampled ? " in the sample" : ""}`
    : `the other rows${sampled ? " of the sample" : ""}`;
  return `${place}${pooled}Compared with ${others}: ${traits(selection, state.pinned) || "no column stands out"}.`;
}

function showSelection(selection, showAll) {
  const sides = bothSides(selection, state.pinned);
  const count = selection.found ? selection.rows.length : selection.tally.size;
  const share = selection.sampled
    ? " in the sample"
    : count && !selection.found
      ? ` (${percent(count / nPlaced)})`
      : "";
  const all = differences(selection, state.pinned);
  const longest = Math.max(2, Math.abs(all[0]?.effect ?? 0));
  const rows = listed && bothRows(selection, state.pinned);
  byId("selection-title").replaceChildren(
    element("bdi", {}, selection.name),
    `: ${counted(count, "row")}`,
    element("span", { className: "quiet" }, share),
  );
  byId("selection-note").textContent = selectionNote(selection, sides);
  byId("differences").replaceChildren(
    ...(all.length ? [differenceHead(sides)] : []),
    ...all
      .slice(0, showAll ? undefined : FIRST_DIFFERENCES)
      .map((found) => differenceRow(found, longest, sides, rows)),
  );
  Object.assign(byId("more-differences"), {
    hidden: all.length <= FIRST_DIFFERENCES,
    textContent: showAll ? "Show fewer" : `Show all ${counted(all.length, "column")}`,
    onclick: () => showSelection(selection, !showAll),
  });
}

// With nothing selected, a line on each cluster or class, or else on each corner, gives a place to start.
function startingPoints() {
  const column = outcomeLayers().find((layer) => !layer.values)?.column;
  if (column?.categories.length > 1) {
    return range(Math.min(column.categories.length, MOST_SUGGESTIONS)).map((code) => [
      categorySelection(column, [code]),
      swatch(categoryColor(code)),
      named(
        isNamedByTraits(column, code) && !state.edits ? `Cluster ${code}` : shortName(column, code),
        "strong",
      ),
    ]);
  }
  return ["Top left", "Top right", "Bottom left", "Bottom right"].map((name, corner) => {
    const inside = (cell) =>
      2 * (cellRow(cell) >= grid.rows / 2) + (cellColumn(cell) >= grid.columns / 2) === corner;
    return [cellSelection(cellsWhere(inside), name), named(name, "strong")];
  });
}

function suggestion([selection, ...name]) {
  const choose = () => {
    select(selection);
    byId("clear").focus({ preventScroll: true });
  };
  return button(
    "",
    choose,
    ...name,
    element("span", { className: "quiet" }, traits(selection) || "close to the average"),
  );
}

function showSuggestions() {
  const suggestions = startingPoints()
    .filter(([selection]) => selection?.tally.size)
    .map(suggestion);
  byId("selection-title").textContent = "What sets rows apart";
  byId("selection-note").textContent = state.pinned
    ? "Now select the rows to compare them with."
    : "Click a cell or draw around several, on any of the maps. Or start here:";
  byId("differences").replaceChildren(element("div", { className: "suggestions" }, ...suggestions));
  byId("more-differences").hidden = true;
}

function startComparison() {
  byId("clear").onclick = () => select(null);
  byId("pin").onclick = () => update({ pinned: state.selection, selection: null });
  byId("unpin").onclick = () => update({ pinned: null });
  watch(["selection", "pinned", "clusters", "theme"], () => {
    const { selection, pinned } = state;
    byId("clear").hidden = !selection;
    byId("pin").hidden = !selection?.tally.size;
    byId("pinned").hidden = !pinned;
    byId("pinned-name").textContent = pinned?.name ?? "";
    byId("selection").classList.toggle("idle", !selection);
    if (selection) showSelection(selection, false);
    else showSuggestions();
  });
}
