// The panel that shows where the rows are, by their coordinates.

// Both axes, with a unit of length equally long on each.
function siteAxes(east, north, width) {
  const [[, west, eastmost], [, south, northmost]] = [east, north].map(wholeSpan);
  const shrink = data.sites.degrees ? Math.cos(((south + northmost) / 2) * (Math.PI / 180)) : 1;
  const { left, right, top, bottom } = CHART_MARGINS;
  const [across, up] = [1.06 * (eastmost - west) * shrink || 1, 1.06 * (northmost - south) || 1];
  const perUnit = Math.min((width - left - right) / across, 520 / up);
  const height = Math.max(up * perUnit, 120);
  const around = (column, middle, span) => [column, middle - span / 2, middle + span / 2];
  return [
    height + top + bottom,
    around(east, (west + eastmost) / 2, (width - left - right) / perUnit / shrink),
    around(north, (south + northmost) / 2, height / perUnit),
  ];
}

function startSites() {
  const [east, north] = [data.sites.east, data.sites.north].map((place) => ({
    ...data.columns[place],
    axis: null,
  }));
  return () => {
    const { x, y, picture } = plotArea(chartWidth(), ...siteAxes(east, north, chartWidth()));
    const spots = rowSpots(east, north, x, y);
    const finish = (points, adding) => {
      const rows = spots.filter((spot) => encloses(points, spot.x, spot.y)).map(({ row }) => row);
      select(rows.length ? rowSelection(rows, "An area") : null, adding);
    };
    picture.append(...dots(spots));
    followChart(picture, { ...rowPointing(spots, [north, east]), finish });
    showCharts(
      "sites",
      `${state.layer.column?.name ?? "Rows"} by ${east.name} and ${north.name}`,
      picture,
      ...rowLegend(),
    );
    byId("sites-note").textContent = `${rowDotsNote()} Draw around some to select them.${sampleNote()}`;
    return cursorRings(picture, spots);
  };
}

panels.push({ id: "sites", name: "Sites", start: startSites });
