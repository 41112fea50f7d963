// Pointing, clicking and drawing, on any map or chart, and the keyboard on the large map.

const DRAG_PIXELS = 6;
const MOST_NAMES = 5;
const addsToSelection = (event) => event.shiftKey || event.ctrlKey || event.metaKey || state.tool === "add";

function cellLines(cell, layer) {
  const layers = new Set([layer, ...outcomeLayers()]);
  layers.delete(hitsLayer);
  const line = (shown) => (shown.column?.role === "cluster" ? "" : `${shown.name}: `) + shown.cellText(cell);
  const heading = [`Cell ${cellName(cell)}: ${hitsLayer.cellText(cell)}`];
  if (data.medoids) heading.push(`Medoid: ${data.medoids[cell]}`);
  return [...heading, ...[...layers].map(line), ...rowNames(cell)];
}

// The first few of a cell's rows by name, if a column names them.
function rowNames(cell) {
  const names = listed?.names?.filter((text, row) => text && listed.cells[row] === cell);
  if (!names?.length) return [];
  const more = data.hits[cell] - Math.min(names.length, MOST_NAMES);
  return [...names.slice(0, MOST_NAMES), ...(more ? [`and ${whole(more)} more`] : [])];
}

// Mark a cell in every map, and show some lines of text beside the pointer.
function point(cell, lines = [], { x, y } = {}) {
  const tooltip = byId("tooltip");
  update({ cursor: cell });
  tooltip.hidden = !lines.length;
  if (tooltip.hidden) return;
  tooltip.replaceChildren(...lines.map((line) => named(line, "div")));
  const within = (at, size, room) => Math.max(0, at + 18 + size < room ? at + 18 : at - 18 - size);
  const { offsetWidth, offsetHeight } = tooltip;
  tooltip.style.left = `${within(x, offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${within(y, offsetHeight, innerHeight)}px`;
}

// Tells `hover`, `click` and `finish` of the pointer on `node`, in the coordinates of `frame()`. The line
// drawn so far is shown within `marks`, in the form that `shape` gives it.
function followDrawing(node, marks, frame, { hover, click, finish, shape = (points) => points }) {
  const lasso = marks.appendChild(svgElement("polygon", { class: "lasso" }));
  let drag = null;
  const position = ({ clientX, clientY }) => {
    const [box, { x, y, width, height }] = [node.getBoundingClientRect(), frame()];
    return [x + ((clientX - box.left) / box.width) * width, y + ((clientY - box.top) / box.height) * height];
  };
  const endDrag = () => {
    drag = null;
    lasso.removeAttribute("points");
  };
  node.onpointerdown = (event) => {
    if (event.button !== 0 || !event.isPrimary) return endDrag(); // a second finger zooms
    drag = { start: event, points: [position(event)], drawing: false };
    node.setPointerCapture(event.pointerId);
  };
  node.onpointermove = (event) => {
    if (drag) drag.drawing ||= Math.hypot(event.x - drag.start.x, event.y - drag.start.y) > DRAG_PIXELS;
    if (!drag?.drawing) return hover(position(event), event);
    point(-1);
    if (drag.start.defaultPrevented) return; // the map is being moved
    drag.points.push(position(event));
    lasso.setAttribute("points", shape(drag.points).join(" "));
  };
  node.onpointerup = (event) => {
    const ended = drag;
    endDrag();
    if (ended && !ended.drawing) {
      hover(ended.points[0], event);
      click(ended.points[0], addsToSelection(event));
    } else if (ended?.points.length > 1) finish(ended.points, addsToSelection(event));
  };
  node.onpointercancel = endDrag;
  // A finger leaves as soon as it has tapped, and the values should stay.
  node.onpointerleave = (event) => event.pointerType === "touch" || point(-1);
}

function followPointer({ node, marks }, currentLayer, frame) {
  followDrawing(node, marks, frame, {
    hover(spot, event) {
      const cell = cellAt(...spot);
      point(cell, cell < 0 ? [] : cellLines(cell, currentLayer()), event);
    },
    click: (spot, adding) => cellAt(...spot) >= 0 && toggleCell(cellAt(...spot), adding),
    finish(points, adding) {
      const inside = cellsWhere((cell) => encloses(points, cellX(cell), cellY(cell)));
      const crossed = points.map((spot) => cellAt(...spot)).filter((cell) => cell >= 0);
      select(cellSelection(inside.length ? inside : crossed), adding);
    },
  });
}

function followKeys(map) {
  const steps = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
  const zooms = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };
  let last = (grid.rows >> 1) * grid.columns + (grid.columns >> 1);
  const moveTo = (cell) => {
    panTo((last = cell));
    const box = map.getBoundingClientRect();
    const [right, down] = fractions(cell, state.frame);
    const lines = cellLines(cell, state.layer);
    point(cell, lines, { x: box.left + right * box.width, y: box.top + down * box.height });
    byId("readout").textContent = lines.join(". ");
  };
  map.onfocus = () => map.matches(":focus-visible") && moveTo(last);
  map.onblur = () => point(-1);
  map.onkeydown = (event) => {
    const from = state.cursor < 0 ? last : state.cursor;
    if (event.key in steps) {
      const [down, right] = steps[event.key];
      const row = clamp(cellRow(from) + down, 0, grid.rows - 1);
      moveTo(row * grid.columns + clamp(cellColumn(from) + right, 0, grid.columns - 1));
      if (event.shiftKey) select(cellSelection([from, last]), true);
    } else if (event.key === "Enter" || event.key === " ") {
      toggleCell(from, addsToSelection(event));
    } else if (event.key in zooms && !event.ctrlKey && !event.metaKey) {
      zoomBy(zooms[event.key], fractions(from, state.frame));
    } else {
      return;
    }
    event.preventDefault();
  };
}
