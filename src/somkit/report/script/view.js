// Painting a map. Pixels are looked up in a table that all maps of one size share, so the time depends
// on the picture's size and hardly on the number of cells.

const PIXEL_RATIO = Math.max(1.5, Math.min(devicePixelRatio, 3)); // above 1 for smooth edges and for paper
const SMALLEST_SHAPED_CELL = 5; // in CSS pixels; below it there are no gaps and no smaller cells
const RING_STEPS = 255;
const rasters = new Map();

// One line of pixels. The two rows of cells that can reach it each offer their nearest cell.
function rasterLine(cells, reach, left, step, y) {
  const { rows, columns, rowSpacing, oddRowShift } = grid;
  const above = Math.floor(y / rowSpacing);
  reach.fill(Infinity);
  for (let row = above; row <= above + 1; row++) {
    const [start, down] = [left - oddRowShift * (row & 1), Math.abs(y - row * rowSpacing)];
    for (let pixel = 0; pixel < cells.length; pixel++) {
      const column = Math.floor(start + pixel * step + 0.5);
      const right = Math.abs(start + pixel * step - column);
      const out = 2 * Math.max(right, right * oddRowShift + down * rowSpacing);
      if (out >= reach[pixel]) continue;
      reach[pixel] = out;
      cells[pixel] = row >= 0 && row < rows && column >= 0 && column < columns ? row * columns + column : -1;
    }
  }
}

// For each pixel: its cell, and how far out in the cell it is (1 at the edge).
function raster(width, frame) {
  const key = `${width} ${viewBox(frame)}`;
  if (rasters.has(key)) return rasters.get(key);
  if (rasters.size > 4) rasters.clear();
  const height = Math.max(1, Math.round(width / aspect));
  const [scale, step] = [Math.min(width / frame.width, height / frame.height), frame.width / width];
  const [cells, reach] = [new Int32Array(width * height), new Float32Array(width * height)];
  for (let line = 0; line < height; line++) {
    const part = (pixels) => pixels.subarray(line * width, (line + 1) * width);
    const y = frame.y + ((line + 0.5) / height) * frame.height;
    rasterLine(part(cells), part(reach), frame.x + step / 2, step, y);
  }
  rasters.set(key, {
    width,
    height,
    scale,
    cells,
    reach,
    shaped: scale >= SMALLEST_SHAPED_CELL * PIXEL_RATIO,
  });
  return rasters.get(key);
}

const packColor = ([red, green, blue]) => red | (green << 8) | (blue << 16);

// A mixed cell is a ring for each category, as large as its share, with the commonest outside.
// This gives each one's code and the share of the area within its outer edge, from the centre out.
function rings({ column, codes }, cell) {
  const counts = categoryCounts(column, cell);
  const [total, leading] = [sum(counts), codes[cell]];
  if (!total || counts[leading] === total) return [];
  const others = range(counts.length).filter((code) => counts[code] && code !== leading);
  let inside = 0;
  return [...others.sort((a, b) => counts[a] - counts[b]), leading].map((code) => [
    code,
    (inside += counts[code]) / total,
  ]);
}

// The colour for each part of a mixed cell's area.
function ringColors(layer, cell) {
  const found = rings(layer, cell);
  if (!found.length) return null;
  const colors = new Int32Array(RING_STEPS + 1);
  for (const [code, share] of found.reverse())
    colors.fill(packColor(categoryColor(code)), 0, Math.round(RING_STEPS * share) + 1);
  return colors;
}

// A cell without rows is drawn smaller or, where categories are too small for that, paler.
function cellLooks(layer, { scale, shaped }, bright) {
  const [colors, sizes, opacities] = [
    new Int32Array(nCells),
    new Float32Array(nCells),
    new Uint8Array(nCells),
  ];
  const mixtures = new Array(nCells).fill(null);
  const full = 1 - Math.min(0.09, (1.6 * PIXEL_RATIO) / scale);
  const { codes } = layer;
  for (let cell = 0; cell < nCells; cell++) {
    const color = cellColor(layer, cell);
    const empty = !data.hits[cell] && layer !== bordersLayer;
    const pale = empty && codes && color && (!shaped || codes[cell] < 0);
    colors[cell] = packColor(color ?? theme().empty);
    sizes[cell] = !shaped ? 2 : !empty ? full : !color ? 0.4 : mostlyEmpty ? 0.7 : 0.55;
    opacities[cell] = (pale ? 0.4 : 1) * (!bright || bright.has(cell) ? 255 : 165);
    if (shaped && codes) mixtures[cell] = ringColors(layer, cell);
  }
  return { colors, sizes, opacities, mixtures };
}

// The pixels from `start` to `stop`. A browser compiles a short function that is called often much sooner.
function paintLine(words, start, stop, cells, reach, { colors, sizes, opacities, mixtures }, sharpness) {
  for (let pixel = start; pixel < stop; pixel++) {
    const cell = cells[pixel];
    if (cell < 0) continue;
    const cover = Math.min((sizes[cell] - reach[pixel]) * sharpness + 0.5, 1);
    if (cover <= 0) continue;
    const rings = mixtures[cell];
    const out = rings ? Math.min(reach[pixel] / sizes[cell], 1) : 0;
    words[pixel] =
      (rings ? rings[(RING_STEPS * out * out) | 0] : colors[cell]) | ((cover * opacities[cell]) << 24);
  }
}

// Cells outside `bright`, if it is given, fade.
function paint(canvas, layer, cssWidth, frame = bounds, bright = null) {
  const pixels = raster(Math.max(1, Math.round(cssWidth * PIXEL_RATIO)), frame);
  const { width, cells, reach, scale } = pixels;
  const looks = cellLooks(layer, pixels, bright);
  const image = new ImageData(width, pixels.height);
  const words = new Int32Array(image.data.buffer);
  for (let start = 0; start < words.length; start += width)
    paintLine(words, start, start + width, cells, reach, looks, Math.max(scale / 2, 1));
  Object.assign(canvas, { width: pixels.width, height: pixels.height });
  // The hint keeps the canvas off the graphics card, which has nothing to add to finished pixels.
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return pixels;
}

// A canvas under the marks. Every view shows the same few paths, so one change marks them all.
function createView() {
  const mark = (path, className) => svgElement("use", { href: `#${path}-path`, class: className });
  const marks = svgElement(
    "svg",
    {
      viewBox: viewBox(bounds),
      preserveAspectRatio: "none",
      "aria-hidden": true,
    },
    mark("cluster", "clusters"),
    ...["pinned", "selection", "cursor"].flatMap((path) => [mark(path, `halo ${path}`), mark(path, path)]),
  );
  const canvas = element("canvas");
  return { canvas, marks, node: element("div", { className: "view" }, canvas, marks) };
}

// On a large map one cell is too small to find, so a ring goes around it.
function ringPath(cell) {
  const radius = Math.max(bounds.width, bounds.height) / 45;
  const arc = (width) => `a${radius} ${radius} 0 1 0 ${width} 0`;
  return radius < 0.9 || stretched
    ? ""
    : `M${cellX(cell) - radius} ${cellY(cell)}${arc(2 * radius)}${arc(-2 * radius)}`;
}

function outlinePath(cells) {
  const rings = cells.size <= 3 ? [...cells].map(ringPath).join("") : "";
  return borderPath(cells, (_, other) => !cells.has(other)) + rings;
}

function clusterPath() {
  const codes = state.clusters?.plane;
  return codes
    ? borderPath(range(nCells), (cell, other) => other > cell && codes[other] !== codes[cell])
    : "";
}

function startMarks() {
  const draw = (name, path) => byId(`${name}-path`).setAttribute("d", path);
  document.documentElement.style.setProperty("--aspect", aspect);
  watch(["clusters"], () => draw("cluster", clusterPath()));
  watch(["pinned"], () => draw("pinned", outlinePath(state.pinned?.cells ?? new Set())));
  watch(["selection"], () => draw("selection", outlinePath(state.selection?.cells ?? new Set())));
  watch(["cursor"], () => draw("cursor", state.cursor < 0 ? "" : outlinePath(new Set([state.cursor]))));
}
