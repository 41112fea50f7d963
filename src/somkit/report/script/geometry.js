// Where cells lie. The spacing and the outline come from the map's own grid; touching cells are 1 apart.

const grid = data.grid;
const cellRow = (cell) => Math.floor(cell / grid.columns);
const cellColumn = (cell) => cell % grid.columns;
const cellX = (cell) => cellColumn(cell) + grid.oddRowShift * (cellRow(cell) % 2);
const cellY = (cell) => cellRow(cell) * grid.rowSpacing;
const cellName = (cell) => `(${cellRow(cell)}, ${cellColumn(cell)})`;

const cornerHeight = Math.max(...grid.outline.map(([, y]) => y));
const bounds = {
  x: -0.5,
  y: -cornerHeight,
  width: grid.columns + (grid.rows > 1 ? grid.oddRowShift : 0),
  height: (grid.rows - 1) * grid.rowSpacing + 2 * cornerHeight,
};

// A long thin map is drawn thicker than it is, or its colours would be a hairline.
const aspect = Math.min(Math.max(bounds.width / bounds.height, 1 / 6), 10);
const stretched = aspect !== bounds.width / bounds.height;

// How far right and down a cell lies in `frame`, the part of the map that is in view.
const fractions = (cell, frame) => [
  (cellX(cell) - frame.x) / frame.width,
  (cellY(cell) - frame.y) / frame.height,
];
const viewBox = ({ x, y, width, height }) => `${x} ${y} ${width} ${height}`;

// Each side's two corners, and the step to the cell across it.
const sides = grid.outline.map((from, i) => {
  const to = grid.outline[(i + 1) % grid.outline.length];
  return { from, to, stepX: from[0] + to[0], stepY: from[1] + to[1] };
});

// The cell that a point lies in, or -1.
function cellAt(x, y) {
  const above = Math.floor(y / grid.rowSpacing);
  let cell = -1;
  let nearest = Infinity;
  for (let row = above; row <= above + 1; row++) {
    const along = x - grid.oddRowShift * (row & 1);
    const column = Math.round(along);
    const distance = (along - column) ** 2 + (y - row * grid.rowSpacing) ** 2;
    if (distance >= nearest) continue;
    nearest = distance;
    cell =
      row >= 0 && row < grid.rows && column >= 0 && column < grid.columns ? row * grid.columns + column : -1;
  }
  return cell;
}

const across = (cell, side) => cellAt(cellX(cell) + side.stepX, cellY(cell) + side.stepY);

// An SVG path along those sides of `cells` for which `divides(cell, neighbour)` holds.
function borderPath(cells, divides) {
  const point = (cell, [x, y]) => `${(cellX(cell) + x).toFixed(2)} ${(cellY(cell) + y).toFixed(2)}`;
  let path = "";
  for (const cell of cells) {
    for (const side of sides) {
      if (divides(cell, across(cell, side))) path += `M${point(cell, side.from)}L${point(cell, side.to)}`;
    }
  }
  return path;
}

function encloses(polygon, x, y) {
  let inside = false;
  for (let i = 0; i < polygon.length; i++) {
    const [from, to] = [polygon[i], polygon.at(i - 1)];
    if (from[1] > y === to[1] > y) continue;
    if (x > from[0] + ((y - from[1]) / (to[1] - from[1])) * (to[0] - from[0])) inside = !inside;
  }
  return inside;
}

// The codes, with each -1 replaced by the code of the nearest cell that has one.
function spreadCodes(codes) {
  const spread = codes.slice();
  const reached = cellsWhere((cell) => codes[cell] >= 0);
  for (const cell of reached) {
    for (const side of sides) {
      const next = across(cell, side);
      if (next < 0 || spread[next] >= 0) continue;
      spread[next] = spread[cell];
      reached.push(next);
    }
  }
  return spread;
}

// For each code, the cell nearest the middle of its largest connected region, and that region's size.
function regionHearts(codes) {
  const seen = new Uint8Array(nCells);
  const hearts = new Map();
  for (let first = 0; first < nCells; first++) {
    if (seen[first] || codes[first] < 0) continue;
    const region = [first];
    seen[first] = 1;
    for (const cell of region) {
      for (const side of sides) {
        const next = across(cell, side);
        if (next < 0 || seen[next] || codes[next] !== codes[first]) continue;
        seen[next] = 1;
        region.push(next);
      }
    }
    if (region.length > (hearts.get(codes[first])?.size ?? 0)) {
      hearts.set(codes[first], { cell: middleOf(region), size: region.length });
    }
  }
  return hearts;
}

function middleOf(cells) {
  const [x, y] = [cellX, cellY].map(
    (along) => cells.reduce((sum, cell) => sum + along(cell), 0) / cells.length,
  );
  const offCentre = (cell) => Math.hypot(cellX(cell) - x, cellY(cell) - y);
  return cells.reduce((best, cell) => (offCentre(cell) < offCentre(best) ? cell : best));
}
