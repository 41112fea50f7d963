// Zooming and moving the large map.

const ZOOM_STEP = 1.6;
const MOST_ZOOM = Math.max(grid.rows, grid.columns, 8) / 3;

// Show the map `zoom` times as large, with its point (x, y) at the given fractions of the view.
function look(zoom, [x, y], [right, down]) {
  if (zoom <= 1.01) return update({ frame: bounds });
  const [width, height] = [bounds.width / zoom, bounds.height / zoom];
  const left = clamp(x - right * width, bounds.x, bounds.x + bounds.width - width);
  const top = clamp(y - down * height, bounds.y, bounds.y + bounds.height - height);
  update({ frame: { x: left, y: top, width, height } });
}

// What lay at the fractions `from` of the view comes to lie at `to`.
function zoomBy(factor, from = [0.5, 0.5], to = from) {
  const { x, y, width, height } = state.frame;
  look(Math.min((factor * bounds.width) / width, MOST_ZOOM), [x + from[0] * width, y + from[1] * height], to);
}

function panTo(cell) {
  const shares = fractions(cell, state.frame);
  if (shares.some((share) => share < 0.05 || share > 0.95))
    zoomBy(
      1,
      shares,
      shares.map((share) => clamp(share, 0.2, 0.8)),
    );
}

function reveal(cell = -1) {
  if (cell >= 0) panTo(cell);
  byId("map").scrollIntoView({ block: "nearest" });
}

// One pointer moves the map if that is the tool, as does the middle button. Two fingers move and zoom it.
function followGestures(node) {
  const down = new Map();
  const sharesOf = ({ x, y }) => {
    const box = node.getBoundingClientRect();
    return [(x - box.left) / box.width, (y - box.top) / box.height];
  };
  const grip = () => {
    const [first, second = first] = down.values();
    const middle = { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2 };
    return { shares: sharesOf(middle), span: Math.hypot(first.x - second.x, first.y - second.y) || 1 };
  };
  const moves = (event) => state.tool === "move" || event.buttons === 4;
  node.addEventListener("pointerdown", (event) => {
    down.set(event.pointerId, event);
    node.setPointerCapture(event.pointerId);
    if (moves(event)) event.preventDefault();
  });
  node.addEventListener("pointermove", (event) => {
    if (!down.has(event.pointerId)) return;
    const before = grip();
    down.set(event.pointerId, event);
    if (down.size > 1 || moves(event)) zoomBy(grip().span / before.span, before.shares, grip().shares);
  });
  node.addEventListener("lostpointercapture", (event) => down.delete(event.pointerId));
  // A pinch on a touchpad arrives as Ctrl and the wheel. The wheel alone scrolls the page.
  node.addEventListener(
    "wheel",
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 100), sharesOf(event));
    },
    { passive: false },
  );
}

function startZoom(node) {
  followGestures(node);
  byId("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
  watch(["frame"], () => {
    const zoomed = state.frame !== bounds;
    byId("zoom-out").disabled = !zoomed;
    node.classList.toggle("zoomed", zoomed);
    if (!zoomed && state.tool === "move") update({ tool: "select" });
  });
}
