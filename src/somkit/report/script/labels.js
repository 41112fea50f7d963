// What is written and drawn over the large map: names of regions and rows, and the path over time.

const MOST_LABELS = 1000;

// A label has a `text` and a `cell`. `shifts` are the lines above or below it to try if its place is taken.
function regionLabels(layer) {
  layer.hearts ??= [...regionHearts(layer.regions)].sort(([, a], [, b]) => b.size - a.size);
  return layer.hearts
    .filter(([, { size }]) => size >= Math.min(3, nCells / 20))
    .map(([code, { cell }]) => ({
      text: shortName(layer.column, code),
      cell,
      strong: true,
      shifts: [0, 1, -1],
    }));
}

// Selected rows come first, and those of one cell stand below each other as far as it has room.
function rowLabels(cellHeight) {
  const { selection, similar, showsNames } = state;
  const label = (text, row, strong, reach) => {
    const shifts = range(2 * reach + 1).map((step) => (step % 2 ? step + 1 : -step) / 2);
    return { text, cell: listed.cells[row], strong, shifts };
  };
  // The chosen row's name, and for each cell the ranks of the similar rows in it.
  const byCell = Map.groupBy(similar.slice(1), (row) => listed.cells[row]);
  const labels = [
    ...similar.slice(0, 1).map((row) => label(rowName(row), row, true, 2)),
    ...[...byCell.values()].map((rows) =>
      label(rows.map((row) => similar.indexOf(row)).join(" "), rows[0], true, 2),
    ),
  ];
  if (!showsNames) return labels;
  const inView = (row) => fractions(listed.cells[row], state.frame).every((share) => share > 0 && share < 1);
  const rows = [...new Set([...(selection?.rows ?? []), ...listed.placed])]
    .filter(inView)
    .slice(0, 10 * MOST_LABELS);
  return [...labels, ...rows.map((row) => label(rowName(row), row, false, Math.floor(cellHeight / 30)))];
}

// Labels come in order of importance, and one that would cover an earlier one gives way.
function placeLabels(labels, width, height) {
  const placed = [];
  for (const { text, cell, strong, shifts } of labels) {
    const [right, down] = fractions(cell, state.frame);
    if (cell < 0 || Math.min(right, down) < 0 || Math.max(right, down) > 1) continue;
    const font = strong ? [12, 650] : [10.5, 400];
    const lines = textLines(text, 130, ...font).slice(0, 3);
    const across = Math.max(...lines.map((line) => textWidth(line, ...font))) + (strong ? 12 : 4);
    const tall = lines.length * (font[0] + 2) + 4 * strong;
    const x = clamp(right * width, across / 2, width - across / 2);
    const isFree = (y) =>
      placed.every(
        (other) =>
          2 * Math.abs(other.x - x) >= other.across + across ||
          2 * Math.abs(other.y - y) >= other.tall + tall,
      );
    const y = shifts
      .map((shift) => clamp(down * height + shift * (tall + 0.5), tall / 2, height - tall / 2))
      .find(isFree);
    if (y !== undefined && placed.push({ lines, font, x, y, across, tall }) >= MOST_LABELS) break;
  }
  return placed;
}

function labelShape({ lines, font: [size, weight], x, y, across, tall }) {
  const box = { x: x - across / 2, y: y - tall / 2, width: across, height: tall, rx: Math.min(9, tall / 4) };
  return svgElement(
    "g",
    { class: "label", "font-size": size, "font-weight": weight, "text-anchor": "middle" },
    svgElement("rect", { ...box, fill: theme().paper, opacity: 0.85 }),
    ...lines.map((line, place) => svgText(line, x, y + (place - (lines.length - 1) / 2) * (size + 2))),
  );
}

// Later steps are darker.
function pathShapes(width, height) {
  const spots = state.path
    .map((cell) => fractions(cell, state.frame))
    .map(([x, y]) => [x * width, y * height]);
  return spots.slice(1).map(([x2, y2], step) => {
    const [x1, y1] = spots[step];
    const opacity = 0.25 + (0.75 * (step + 2)) / spots.length;
    return svgElement("line", {
      x1,
      y1,
      x2,
      y2,
      opacity,
      stroke: theme().ink,
      "stroke-width": 1.5,
      "stroke-linecap": "round",
    });
  });
}

function annotations(width) {
  const { layer, path, frame, showsNames } = state;
  const height = width / aspect;
  const ends =
    path.length > 1
      ? [
          ["last", path.at(-1)],
          ["first", path[0]],
        ]
      : [];
  const labels = [
    ...ends.map(([text, cell]) => ({ text, cell, strong: true, shifts: [0, 1] })),
    ...rowLabels((height / frame.height) * grid.rowSpacing),
    ...(layer.codes && !showsNames && !state.similar.length ? regionLabels(layer) : []),
  ];
  return [...pathShapes(width, height), ...placeLabels(labels, width, height).map(labelShape)];
}
