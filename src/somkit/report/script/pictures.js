// Pictures to keep: the maps as shapes, and any picture as an SVG or a PNG file.

const PICTURE_MARGIN = 16;
const PNG_ZOOM = 3;
const MOST_PNG_PIXELS = 16_000_000; // what every browser can draw
const pictureSize = (picture) => ["width", "height"].map((name) => Number(picture.getAttribute(name)));
const moved = (x, y, ...children) => svgElement("g", { transform: `translate(${x} ${y})` }, ...children);

// One path for each colour. A mixed cell's inner rings lie over its outer one.
function cellShapes(layer, frame, width) {
  const scale = width / frame.width;
  const { colors, sizes, opacities } = cellLooks(layer, {
    scale: scale * PIXEL_RATIO,
    shaped: scale >= SMALLEST_SHAPED_CELL,
  });
  const levels = [];
  const add = (level, cell, color, size) => {
    const corners = grid.outline.map(
      ([x, y]) => `${(cellX(cell) + size * x).toFixed(3)} ${(cellY(cell) + size * y).toFixed(3)}`,
    );
    const look = `${cssColor(color)}|${(opacities[cell] / 255).toFixed(2)}`;
    levels[level] ??= {};
    levels[level][look] = `${levels[level][look] ?? ""}M${corners.join("L")}Z`;
  };
  for (let cell = 0; cell < nCells; cell++) {
    const size = Math.min(sizes[cell], 1.02);
    add(
      0,
      cell,
      [0, 8, 16].map((shift) => (colors[cell] >> shift) & 255),
      size,
    );
    const inner = layer.codes ? rings(layer, cell).reverse().slice(1) : [];
    inner.forEach(([code, share], level) =>
      add(level + 1, cell, categoryColor(code), size * Math.sqrt(share)),
    );
  }
  return levels
    .flatMap(Object.entries)
    .map(([look, d]) => svgElement("path", { d, fill: look.split("|")[0], opacity: look.split("|")[1] }));
}

function scalePicture(scale, width) {
  if (Number.isNaN(scale.low)) return svgPicture(width, 16, svgText(NO_VALUES, 0, 8));
  const { colors, first, middle, last } = scaleParts(scale);
  const step = width / colors.length;
  return svgPicture(
    width,
    28,
    ...colors.map((fill, place) =>
      svgElement("rect", { x: place * step, width: step + 0.5, height: 8, fill }),
    ),
    ...[first, middle, last].map((text, place) =>
      svgText(text, (place * width) / 2, 20, { "text-anchor": ["start", "middle", "end"][place] }),
    ),
  );
}

// `entries` has a name and a colour for each.
function keyPicture(entries, width) {
  let [x, y] = [0, 0];
  const shapes = entries.map(([name, fill]) => {
    const lines = textLines(name, width - 14);
    const across = lines.length > 1 ? width : textWidth(name) + 26;
    if (x && x + across > width) [x, y] = [0, y + 18];
    const square = svgElement("rect", { y: 3, width: 10, height: 10, rx: 2, fill });
    const shape = moved(x, y, square, ...lines.map((line, place) => svgText(line, 14, 8 + 15 * place)));
    [x, y] = [x + across, y + 15 * (lines.length - 1)];
    return shape;
  });
  return svgPicture(width, y + 18, ...shapes);
}

function legendPicture(layer, width) {
  if (layer.values) return scalePicture(layer.scale, Math.min(width, 360));
  return keyPicture(
    drawnCodes(layer).map((code) => [layer.column.categories[code], cssColor(categoryColor(code))]),
    width,
  );
}

function titlePicture(title, width) {
  const lines = textLines(title, width, 14, 650);
  const bold = { "font-size": 14, "font-weight": 650 };
  return svgPicture(
    width,
    18 * lines.length,
    ...lines.map((line, place) => svgText(line, 0, 9 + 18 * place, bold)),
  );
}

// Pictures in rows, by default as near to a square as they go.
function sheetOf(pictures, abreast = Math.ceil(Math.sqrt(pictures.length)), gap = PICTURE_MARGIN) {
  const step = Math.max(0, ...pictures.map((picture) => pictureSize(picture)[0])) + gap;
  const shapes = [];
  let y = 0;
  for (let first = 0; first < pictures.length; first += abreast) {
    const row = pictures.slice(first, first + abreast);
    shapes.push(...row.map((picture, place) => moved(place * step, y, picture)));
    y += Math.max(...row.map((picture) => pictureSize(picture)[1])) + gap;
  }
  return svgPicture(Math.max(abreast * step - gap, 1), Math.max(y - gap, 1), ...shapes);
}

const stacked = (...pictures) => sheetOf(pictures, 1, 8);

function mapPicture(layer, width, frame = bounds, over = []) {
  const height = width / aspect;
  const line = (d, pixels) =>
    svgElement("path", {
      d,
      fill: "none",
      stroke: theme().ink,
      "stroke-width": (pixels * frame.width) / width,
      "stroke-linecap": "round",
    });
  const cells = svgElement(
    "svg",
    { width, height, viewBox: viewBox(frame), preserveAspectRatio: "none" },
    ...cellShapes(layer, frame, width),
    line(clusterPath(), width / 500),
    line(outlinePath(state.selection?.cells ?? new Set()), width / 250),
  );
  return stacked(
    titlePicture(layer.name, width),
    svgPicture(width, height, cells, ...over),
    legendPicture(layer, width),
  );
}

async function savePicture(picture, name, format) {
  const [width, height] = pictureSize(picture).map((size) => Math.ceil(size) + 2 * PICTURE_MARGIN);
  const paper = svgElement("rect", { width, height, fill: theme().paper });
  const framed = svgPicture(width, height, paper, moved(PICTURE_MARGIN, PICTURE_MARGIN, picture));
  const text = new XMLSerializer().serializeToString(framed).toWellFormed();
  if (format === "SVG") return saveFile(`${name}.svg`, new Blob([text], { type: "image/svg+xml" }));
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const zoom = Math.min(PNG_ZOOM, Math.sqrt(MOST_PNG_PIXELS / (width * height)));
  const canvas = element("canvas", { width: width * zoom, height: height * zoom });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => saveFile(`${name}.png`, blob));
}

const saveButtons = (name, draw) =>
  ["SVG", "PNG"].map((format) =>
    Object.assign(
      button("", () => savePicture(draw(), name, format), format),
      { title: `Save the ${name} as ${format}` },
    ),
  );
