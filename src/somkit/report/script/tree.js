// The panel with the minimum spanning tree of the cells, as FlowSOM draws it (Van Gassen et al., 2015).

const LAYOUT_ROUNDS = 20;

// The length of the way through the tree between each two nodes. A node's parent comes before it.
function treeDistances({ parents, lengths }) {
  const n = parents.length;
  const usual = lengths.toSorted()[n >> 1] || 1;
  const apart = new Float32Array(n * n);
  for (let node = 1; node < n; node++) {
    const length = clamp(lengths[node] / usual, 0.6, 4); // so that no cell hides another, or the rest
    for (let other = 0; other < node; other++) {
      apart[node * n + other] = apart[other * n + node] = apart[parents[node] * n + other] + length;
    }
  }
  return apart;
}

// Stress majorization (Gansner, Koren and North, 2004), one node at a time, starting from the map.
function treeLayout(tree) {
  const [apart, n] = [treeDistances(tree), tree.cells.length];
  const [xs, ys] = [cellX, cellY].map((along) => Float64Array.from(tree.cells, (cell) => 3 * along(cell)));
  for (let round = 0; round < 3 * LAYOUT_ROUNDS; round++) {
    for (let node = 0; node < n; node++) {
      let [x, y, total] = [0, 0, 0];
      for (let other = 0; other < n; other++) {
        if (other === node) continue;
        const [due, right, down] = [apart[node * n + other], xs[node] - xs[other], ys[node] - ys[other]];
        // The far pairs unfold the tree first, and then the near ones tidy it.
        const weight = round < LAYOUT_ROUNDS ? 1 : 1 / (due * due);
        const stretch = due / (Math.sqrt(right * right + down * down) || 1);
        x += weight * (xs[other] + stretch * right);
        y += weight * (ys[other] + stretch * down);
        total += weight;
      }
      [xs[node], ys[node]] = [x / total, y / total];
    }
  }
  return [xs, ys].map((values) => {
    const least = Math.min(...values);
    return values.map((value) => value - least);
  });
}

function startTree() {
  const { cells, parents } = data.tree;
  const [xs, ys] = treeLayout(data.tree);
  const fullest = Math.max(...Array.from(cells, (cell) => data.hits[cell]));
  return () => {
    const { layer, selection } = state;
    const [width, margin] = [chartWidth(), 14];
    const scale = Math.min((width - 2 * margin) / Math.max(...xs), 540 / Math.max(...ys));
    const left = (width - scale * Math.max(...xs)) / 2;
    const spots = Array.from(cells, (cell, node) => ({
      cell,
      x: left + scale * xs[node],
      y: margin + scale * ys[node],
      radius: 2 + clamp(0.6 * scale, 4, 11) * Math.sqrt(data.hits[cell] / fullest),
      color: cellColor(layer, cell),
      faded: selection && !selection.cells.has(cell),
    }));
    const d = spots
      .slice(1)
      .map(({ x, y }, at) => `M${x} ${y}L${spots[parents[at + 1]].x} ${spots[parents[at + 1]].y}`)
      .join("");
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

if (data.tree) panels.push({ id: "tree", name: "Tree", offered: () => true, start: startTree });
