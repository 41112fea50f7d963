// Pointing, clicking and drawing on any map, and the keyboard on the large one.

const DRAG_PIXELS = 6;
const MOST_NAMES = 5;
const addsToSelection = (event) => event.shiftKey || event.ctrlKey || event.metaKey;

function cellLines(cell, layer) {
  const layers = new Set([layer, ...outcomeLayers]);
  layers.delete(hitsLayer);
  const line = (shown) => (shown.column?.role === "cluster" ? "" : `${shown.name}: `) + shown.cellText(cell);
  return [`Cell ${cellName(cell)}: ${hitsLayer.cellText(cell)}`, ...[...layers].map(line), ...rowNames(cell)];
}

// The first few of a cell's rows by name, if a column names them.
function rowNames(cell) {
  const { cells, columns = [] } = state.listed ?? {};
  const names = columns
    .find(({ kind }) => kind === "text")
    ?.texts.filter((text, row) => text && cells[row] === cell);
  if (!names?.length) return [];
  const more = data.hits[cell] - Math.min(names.length, MOST_NAMES);
  return [...names.slice(0, MOST_NAMES), ...(more ? [`and ${whole(more)} more`] : [])];
}

function point(cell, layer, x, y) {
  const tooltip = byId("tooltip");
  update({ cursor: cell });
  tooltip.hidden = cell < 0 || !layer;
  if (tooltip.hidden) return;
  tooltip.replaceChildren(...cellLines(cell, layer).map((line) => clipped(line, "div")));
  const within = (at, size, room) => Math.max(0, at + 18 + size < room ? at + 18 : at - 18 - size);
  const { offsetWidth, offsetHeight } = tooltip;
  tooltip.style.left = `${within(x, offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${within(y, offsetHeight, innerHeight)}px`;
}

function followPointer({ node, marks }, currentLayer) {
  const lasso = marks.appendChild(svgElement("polygon", { class: "lasso" }));
  let drag = null;
  const position = ({ clientX, clientY }) => {
    const box = node.getBoundingClientRect();
    const [right, down] = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    return [bounds.x + right * bounds.width, bounds.y + down * bounds.height];
  };
  const pointAt = (event) => point(cellAt(...position(event)), currentLayer(), event.clientX, event.clientY);
  const endDrag = () => {
    drag = null;
    lasso.removeAttribute("points");
  };
  node.onpointerdown = (event) => {
    if (event.button !== 0) return;
    drag = { start: event, points: [position(event)], drawing: false };
    node.setPointerCapture(event.pointerId);
  };
  node.onpointermove = (event) => {
    if (drag) drag.drawing ||= Math.hypot(event.x - drag.start.x, event.y - drag.start.y) > DRAG_PIXELS;
    if (!drag?.drawing) return pointAt(event);
    point(-1);
    drag.points.push(position(event));
    lasso.setAttribute("points", drag.points.join(" "));
  };
  node.onpointerup = (event) => {
    if (!drag) return;
    const crossed = drag.points.map(([x, y]) => cellAt(x, y)).filter((cell) => cell >= 0);
    if (drag.drawing) {
      const inside = cellsInside(drag.points);
      selectCells(inside.length ? inside : crossed, addsToSelection(event));
    } else if (crossed.length) {
      toggleCell(crossed[0], addsToSelection(event));
      pointAt(event);
    }
    endDrag();
  };
  node.onpointercancel = endDrag;
  // A finger leaves as soon as it has tapped, and the values should stay.
  node.onpointerleave = (event) => event.pointerType === "touch" || point(-1);
}

function followKeys(map) {
  const steps = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
  const clamp = (value, count) => Math.min(Math.max(value, 0), count - 1);
  let last = (grid.rows >> 1) * grid.columns + (grid.columns >> 1);
  const moveTo = (cell) => {
    const box = map.getBoundingClientRect();
    const [right, down] = fractions(cell);
    last = cell;
    point(cell, state.layer, box.left + right * box.width, box.top + down * box.height);
    byId("readout").textContent = cellLines(cell, state.layer).join(". ");
  };
  map.onfocus = () => map.matches(":focus-visible") && moveTo(last);
  map.onblur = () => point(-1);
  map.onkeydown = (event) => {
    const from = state.cursor < 0 ? last : state.cursor;
    if (event.key in steps) {
      const [down, right] = steps[event.key];
      moveTo(
        clamp(cellRow(from) + down, grid.rows) * grid.columns + clamp(cellColumn(from) + right, grid.columns),
      );
      if (event.shiftKey) selectCells([from, last], true);
    } else if (event.key === "Enter" || event.key === " ") {
      toggleCell(from, addsToSelection(event));
    } else {
      return;
    }
    event.preventDefault();
  };
}
