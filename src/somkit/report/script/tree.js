// The panel with the minimum spanning tree of the cells, as FlowSOM draws it (Van Gassen et al., 2015).

function startTree() {
  const { from, to, xs, ys } = data.tree;
  const fullest = Math.max(...data.hits);
  return () => {
    const { layer, selection } = state;
    const [width, margin] = [chartWidth(), 14];
    const scale = Math.min((width - 2 * margin) / Math.max(...xs), 540 / Math.max(...ys));
    const left = (width - scale * Math.max(...xs)) / 2;
    const spots = range(nCells).map((cell) => ({
      cell,
      x: left + scale * xs[cell],
      y: margin + scale * ys[cell],
      radius: 2 + clamp(0.6 * scale, 4, 11) * Math.sqrt(data.hits[cell] / fullest),
      color: cellColor(layer, cell),
      faded: selection && !selection.cells.has(cell),
    }));
    const at = (cell) => `${spots[cell].x} ${spots[cell].y}`;
    const d = Array.from(from, (cell, link) => `M${at(cell)}L${at(to[link])}`).join("");
    const picture = svgPicture(
      width,
      scale * Math.max(...ys) + 2 * margin,
      svgElement("path", { d, stroke: theme().quiet }),
      ...dots(spots),
    );
    followChart(picture, {
      hover(place, event) {
        const cell = nearestSpot(spots, place)?.cell ?? -1;
        point(cell, cell < 0 ? [] : cellLines(cell, layer), event);
      },
      click: (place, adding) =>
        nearestSpot(spots, place) && toggleCell(nearestSpot(spots, place).cell, adding),
      finish: (points, adding) =>
        select(
          cellSelection(spots.filter(({ x, y }) => encloses(points, x, y)).map(({ cell }) => cell)),
          adding,
        ),
    });
    showCharts("tree", layer.name, picture, legendPicture(layer, width));
    return cursorRings(picture, spots);
  };
}

panels.push({ id: "tree", name: "Tree", start: startTree });
