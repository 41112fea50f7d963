// The table of clusters by columns.

const RARE_SHARE = 0.1;

// The code, the selection and the tally of each cluster that has rows.
function clusterParts() {
  const { clusters } = state;
  const sizes = categorySizes(clusters);
  clusters.parts ??= range(clusters.width)
    .filter((code) => sizes[code])
    .map((code) => ({ code, selection: categorySelection(clusters, [code]) }));
  return clusters.parts;
}

const profileIsSampled = () => clusterParts().some(({ selection }) => selection.sampled);

// A line for each number, and for each category. Its averages are those of the clusters, then of all rows.
function profileLines() {
  const tallies = [
    ...clusterParts().map(({ selection }) => selection.tally),
    profileIsSampled() ? allRows.listedTally : allRows.tally,
  ];
  const lines = data.columns.flatMap((column, place) =>
    range(column.role === "cluster" ? 0 : column.numeric ? 1 : column.categories.length).map((code) => ({
      column,
      name: column.numeric ? column.name : categoryPhrase(column, [code]),
      averages: tallies.map((tally) => averageOf(tally.columns[place], code)),
      effects: tallies.map((tally) =>
        effectOf(column, tally.columns[place], tallies.at(-1).columns[place], code),
      ),
    })),
  );
  return { lines, sizes: tallies.map(({ size }) => size) };
}

function profileRow({ column, name, averages, effects }) {
  const cell = (average, place) => {
    const effect = effects[place];
    const tint = `color-mix(in srgb, var(--${effect > 0 ? "high" : "low"}) ${Math.min(45 * Math.abs(effect), 60)}%, transparent)`;
    return element("td", { className: "number", style: { background: tint } }, averageText(column, average));
  };
  const heading = element(
    "th",
    { scope: "row" },
    button("plain wrapped", () => enlarge(column.layer), name),
  );
  return element("tr", {}, heading, ...averages.map(cell));
}

const isRare = ({ column, averages }) => !column.numeric && averages.every((share) => share < RARE_SHARE);

function showProfile() {
  const { lines, sizes } = profileLines();
  const shown = lines.filter((line) => !isRare(line));
  const rare =
    shown.length < lines.length
      ? ` Categories under ${percent(RARE_SHARE)} in every cluster are only in the download.`
      : "";
  const heading = ({ code }) =>
    element(
      "th",
      { className: "number", title: state.clusters.categories[code] },
      swatch(categoryColor(code)),
      " ",
      named(shortName(state.clusters, code)),
    );
  const { tHead, tBodies } = byId("profile");
  tHead.replaceChildren(
    element(
      "tr",
      {},
      element("td"),
      ...clusterParts().map(heading),
      element("th", { className: "number" }, "All"),
    ),
  );
  tBodies[0].replaceChildren(
    element(
      "tr",
      {},
      element("th", { scope: "row" }, "Rows"),
      ...sizes.map((size) => numberCell(whole(size))),
    ),
    ...shown.map(profileRow),
  );
  byId("profile-note").textContent =
    `Averages and shares: orange above those of all rows, blue below.${rare}${profileIsSampled() ? sampleNote() : ""}`;
}

function downloadProfile() {
  const { lines, sizes } = profileLines();
  const figure = (column, average) => {
    if (average === WITHHELD || column.kind === "date") return averageText(column, average);
    if (Number.isNaN(average)) return "";
    if (!column.numeric) return Number(average.toPrecision(6));
    // The sums in the page have seven digits, counted from the column's standard deviation.
    const decimals = clamp(5 - Math.floor(Math.log10(column.deviation || 1e-10)), 0, 100);
    return Number(originalUnits(column, average).toFixed(decimals));
  };
  saveCsv("clusters.csv", [
    ["column", ...clusterParts().map(({ code }) => state.clusters.categories[code]), "All"],
    [profileIsSampled() ? "rows in the sample" : "rows", ...sizes],
    ...lines.map(({ column, name, averages }) => [
      name,
      ...averages.map((average) => figure(column, average)),
    ]),
  ]);
}
