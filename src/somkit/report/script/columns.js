// The table of the columns.

const COLUMN_USES = {
  feature: "Arranges the map",
  label: "Known answer",
  prediction: "From the model",
  cluster: "From the model",
  extra: "Shown only",
};

// A mean, or the commonest category with its share.
function usualText(column, total) {
  if (total.withheld || !total.present || column.numeric) return averageText(column, averageOf(total));
  const commonest = total.sums.indexOf(Math.max(...ownCodes(column).map((code) => total.sums[code])));
  return `${shortName(column, commonest)} (${percent(averageOf(total, commonest))})`;
}

function deviationText(column, { present, withheld }) {
  if (!column.numeric || !(present || withheld)) return "";
  if (withheld || !column.deviationKnown) return WITHHELD;
  return (data.pooled ? "about " : "") + amount(column.deviation) + (column.kind === "date" ? " days" : "");
}

function showColumnTable() {
  const rows = data.columns.map((column, place) => {
    const total = allRows.tally.columns[place];
    const missing = column.missing === null ? WITHHELD : whole(column.missing);
    const name = element("td", {}, named(column.name), element("small", {}, COLUMN_USES[column.role]));
    return element(
      "tr",
      {},
      name,
      ...[usualText(column, total), deviationText(column, total), missing].map((text) => numberCell(text)),
    );
  });
  byId("column-table").tBodies[0].append(...rows);
}
