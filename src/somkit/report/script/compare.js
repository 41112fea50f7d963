// What sets the selected rows apart from the others.

const FIRST_DIFFERENCES = 7;
const NOTABLE_EFFECT = 0.3;
const MOST_SUGGESTIONS = 30;

const differenceName = ({ column, code }) =>
  column.numeric || code < 0
    ? column.name
    : column.role === "cluster"
      ? categoryName(column, code)
      : `${column.name} = ${column.categories[code]}`;

const averageText = (column, value) =>
  column.numeric ? valueText(column, originalUnits(column, value)) : percent(value);

function differenceRow(found, longest) {
  const { column, here, rest, effect } = found;
  const text = (value) =>
    value === WITHHELD ? value : Number.isNaN(value) ? MISSING : averageText(column, value);
  const bar = element("span", {
    className: effect > 0 ? "high" : "low",
    style: { width: `${(50 * Math.abs(effect)) / longest}%` },
  });
  return element(
    "div",
    { className: "difference" },
    Object.assign(
      button("plain clipped", () => enlarge(column.layer), differenceName(found)),
      { title: differenceName(found) },
    ),
    element("div", { className: "bar" }, bar),
    element("span", { className: "number here" }, text(here)),
    element("span", { className: "number rest" }, text(rest)),
  );
}

// Such as "high mass, low depth, mostly sex = male".
function traits(selection) {
  const word = ({ column, here, effect }) => {
    if (!column.numeric) return here > 0.5 ? "mostly" : "more often";
    return (column.kind === "date" ? ["early", "late"] : ["low", "high"])[Number(effect > 0)];
  };
  return differences(selection)
    .filter(({ column, effect }) => column.role === "feature" && Math.abs(effect) >= NOTABLE_EFFECT)
    .slice(0, 3)
    .map((found) => `${word(found)} ${differenceName(found)}`)
    .join(", ");
}

function selectionNote(selection) {
  const { found, tally, cells } = selection;
  if (found && !found.length) {
    const among = state.listed.sampled ? " among the sample in this file" : "";
    return `Nothing matches${among}. Type a row's number, an exact value, or part of a text.`;
  }
  if (found && !tally.size) return "Without a usable value there is no place on the map.";
  if (!tally.size) return "No row lies here.";
  const place = !found
    ? ""
    : cells.size === 1
      ? `In cell ${cellName([...cells][0])}. `
      : `In ${counted(cells.size, "cell")}. `;
  const pooled = data.pooled && !selection.column ? "Cells with few rows are selected together. " : "";
  if (tally.size === (selection.among ?? everything).size)
    return "These are all the rows, so there are no others to compare with.";
  const sample = found && state.listed.sampled ? " of the sample" : "";
  return `${place}${pooled}Compared with the other rows${sample}: ${traits(selection) || "no column stands out"}.`;
}

function showSelection(selection, showAll) {
  const count = selection.found?.length ?? selection.tally.size;
  const all = differences(selection);
  const longest = Math.max(2, Math.abs(all[0]?.effect ?? 0));
  const heads = ["", "lower · higher", "Selected", "Others"].map((text, place) =>
    element("span", { className: place > 1 ? "number" : "" }, text),
  );
  const share = element(
    "span",
    { className: "quiet" },
    count && !selection.found ? ` (${percent(count / nPlaced)})` : "",
  );
  byId("selection-title").replaceChildren(
    element("bdi", {}, selection.name),
    `: ${counted(count, "row")}`,
    share,
  );
  byId("selection-note").textContent = selectionNote(selection);
  byId("differences").replaceChildren(
    ...(all.length ? [element("div", { className: "difference-head" }, ...heads)] : []),
    ...all.slice(0, showAll ? undefined : FIRST_DIFFERENCES).map((found) => differenceRow(found, longest)),
  );
  Object.assign(byId("more-differences"), {
    hidden: all.length <= FIRST_DIFFERENCES,
    textContent: showAll ? "Show fewer" : `Show all ${counted(all.length, "column")}`,
    onclick: () => showSelection(selection, !showAll),
  });
}

// With nothing selected, a line on each cluster or class, or else on each corner, gives a place to start.
function startingPoints() {
  const column = outcomeLayers.find((layer) => !layer.values)?.column;
  if (column?.categories.length > 1) {
    return range(Math.min(column.categories.length, MOST_SUGGESTIONS)).map((code) => [
      categorySelection(column, code),
      swatch(categoryColor(code)),
      clipped(categoryName(column, code), "strong"),
    ]);
  }
  return ["Top left", "Top right", "Bottom left", "Bottom right"].map((name, corner) => {
    const inside = (cell) =>
      2 * (cellRow(cell) >= grid.rows / 2) + (cellColumn(cell) >= grid.columns / 2) === corner;
    return [cellSelection(cellsWhere(inside), name), clipped(name, "strong")];
  });
}

function startComparison() {
  const suggestions = startingPoints()
    .filter(([selection]) => selection?.tally.size)
    .map(([selection, ...name]) => {
      const choose = () => {
        update({ selection });
        byId("clear").focus({ preventScroll: true });
      };
      return button(
        "",
        choose,
        ...name,
        element("span", { className: "quiet" }, traits(selection) || "close to the average"),
      );
    });
  byId("clear").onclick = () => update({ selection: null });
  watch(["selection"], () => {
    byId("clear").hidden = !state.selection;
    byId("selection").classList.toggle("idle", !state.selection);
    if (state.selection) return showSelection(state.selection, false);
    byId("selection-title").textContent = "What sets rows apart";
    byId("selection-note").textContent =
      "Click a cell or draw around several, on any of the maps. Or start here:";
    byId("differences").replaceChildren(element("div", { className: "suggestions" }, ...suggestions));
    byId("more-differences").hidden = true;
  });
}

function showColumnTable() {
  const uses = {
    feature: "Arranges the map",
    label: "Known answer",
    prediction: "From the model",
    cluster: "From the model",
    extra: "Shown only",
  };
  const rows = data.columns.map((column, place) => {
    const { present, sums, withheld } = everything.columns[place];
    const commonest = sums.indexOf(Math.max(...sums));
    const usual = column.numeric
      ? valueText(column, column.mean)
      : `${categoryName(column, commonest)} (${percent(sums[commonest] / present)})`;
    const rough = data.pooled ? `about ${column.deviation}` : amount(column.deviation);
    const spread = column.deviationKnown ? rough + (column.kind === "date" ? " days" : "") : WITHHELD;
    const figures = withheld
      ? [WITHHELD, column.numeric ? WITHHELD : "", WITHHELD]
      : [present ? usual : MISSING, column.numeric && present ? spread : "", whole(column.missing)];
    const cell = (text, place) => element("td", { className: place > 1 ? "number" : "", title: text }, text);
    return element(
      "tr",
      {},
      ...[column.name, uses[column.role], ...figures].map(cell),
    );
  });
  byId("column-table").tBodies[0].append(...rows);
}
