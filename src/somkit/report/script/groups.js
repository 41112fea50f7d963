// The panel that shows, for each category of a column, how its rows are shared out among the clusters, or
// how many of them are selected.

const groupColumns = data.columns
  .filter((column) => !column.numeric && !fromModel(column))
  .sort((a, b) => (b.role === "extra") - (a.role === "extra"));

// The parts that each group's bar is made of: a name, a colour, and the column's counts among those rows.
function groupParts(column) {
  const { selection, clusters } = state;
  const place = data.columns.indexOf(column);
  if (selection && selection.column !== column) {
    const { inside, outside, sampled } = bothSides(selection);
    const sides = [
      [selection.name, theme().accent, inside],
      ["Others", cssColor(theme().empty), outside],
    ];
    return { sampled, parts: sides.map(([name, fill, tally]) => ({ name, fill, ...tally.columns[place] })) };
  }
  if (!clusters)
    return { parts: [{ name: "All rows", fill: theme().accent, ...allRows.tally.columns[place] }] };
  const part = ({ code, selection }) => ({
    name: shortName(clusters, code),
    fill: cssColor(categoryColor(code)),
    ...selection.tally.columns[place],
  });
  const parts = clusterParts().map(part);
  const [shown, all] = [parts.filter(({ withheld }) => !withheld), allRows.tally.columns[place]];
  if (shown.length === parts.length || all.withheld) return { sampled: profileIsSampled(), parts };
  // Together the others have a sum that is safe, since any reader could subtract.
  const sums = all.sums.map((size, code) => size - sum(shown.map((one) => one.sums[code])));
  return {
    parts: [...shown, { name: "Clusters whose counts are withheld", fill: cssColor(theme().empty), sums }],
  };
}

// `full` is the count that fills the whole width.
function groupBar(column, code, parts, full) {
  const width = chartWidth();
  const [left, room] = [0.28 * width, 0.72 * width - 56];
  const lines = textLines(column.categories[code], left - 8);
  const height = Math.max(22, 14 * lines.length + 6);
  const size = sum(parts.map(({ sums }) => sums[code]));
  const chosen = state.selection?.column === column && state.selection.codes.includes(code);
  let x = left;
  const shapes = parts.flatMap(({ name, fill, sums }) => {
    const [across, share] = [(room * sums[code]) / (full ?? size), percent(sums[code] / size)];
    const hint = svgElement("title", {}, `${name}: ${counted(sums[code], "row")} (${share})`);
    const bar = svgElement(
      "rect",
      { x, y: height / 2 - 9, width: across, height: 18, fill, opacity: 0.7 },
      hint,
    );
    x += across;
    return across > 32 && !full
      ? [bar, svgText(share, x - across / 2, height / 2, { "text-anchor": "middle", "font-size": 11 })]
      : [bar];
  });
  const names = lines.map((line, place) =>
    svgText(line, 0, height / 2 + 14 * (place - (lines.length - 1) / 2), {
      "font-weight": chosen ? 700 : 400,
    }),
  );
  const count = svgText(whole(size), width, height / 2, { "text-anchor": "end", fill: theme().quiet });
  const picture = svgPicture(
    width,
    height,
    svgElement("rect", { width, height, fill: chosen ? theme().line : theme().paper }),
    ...names,
    ...shapes,
    count,
  );
  picture.classList.add("group");
  picture.onclick = (event) => toggleCategory(column, code, addsToSelection(event));
  return picture;
}

function startGroups() {
  const chosen = columnChooser(byId("group-column"), groupColumns, drawPanel);
  return () => {
    const column = chosen();
    const { parts, sampled } = groupParts(column);
    const withheld = parts.some((part) => part.withheld);
    const sizes = range(column.categories.length).map((code) =>
      withheld ? 0 : sum(parts.map(({ sums }) => sums[code])),
    );
    const full = parts.length > 1 ? null : Math.max(...sizes);
    const bars = sizes.flatMap((size, code) => (size ? [groupBar(column, code, parts, full)] : []));
    showCharts(
      "groups",
      column.name,
      sheetOf(bars, 1, 0),
      keyPicture(
        parts.map(({ name, fill }) => [name, fill]),
        chartWidth(),
      ),
    );
    byId("groups-note").textContent = withheld
      ? "These counts are withheld."
      : `Each bar is a group's rows. Click one to select it.${sampled ? sampleNote() : ""}`;
  };
}

if (groupColumns.length) panels.push({ id: "groups", name: "Groups", start: startGroups });
