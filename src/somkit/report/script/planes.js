// One small map for each column. They are made as the reader scrolls to them, and painted when in sight.

const PLANES_AT_ONCE = 24;
const SIGHT_MARGIN = 120;
const planeLayers = columnLayers.filter(({ column }) => !fromModel(column));
let wantedLayers = []; // those that pass the filter, in the chosen order
let shownPlanes = []; // those of the first few of them

function createPlane(layer) {
  const title = Object.assign(
    button("plain wrapped", () => enlarge(layer), layer.name),
    { title: "Enlarge", ariaPressed: layer === state.layer },
  );
  const value = element("bdi", { className: "value" });
  const view = createView();
  const legend = element("div");
  const foot = element("div", { className: "foot" }, legend, value);
  const node = element("figure", {}, element("figcaption", {}, title), view.node, foot);
  followPointer(
    view,
    () => layer,
    () => bounds,
  );
  view.marks.remove();
  return { layer, title, value, view, legend, node, inSight: false, painted: null };
}

function addPlanes(count) {
  const added = wantedLayers.slice(shownPlanes.length, shownPlanes.length + count).map(createPlane);
  shownPlanes.push(...added);
  byId("planes").append(...added.map(({ node }) => node));
}

function paintPlanes(chosen) {
  // All are equally wide, and measuring each would lay the page out again every time.
  const width = chosen[0]?.view.node.clientWidth;
  for (const plane of width ? chosen : []) {
    const { layer, view } = plane;
    if (!view.marks.isConnected) view.node.append(view.marks);
    if (plane.painted === `${state.theme} ${width}`) continue;
    plane.painted = `${state.theme} ${width}`;
    byId("small-cells").hidden = !(paint(view.canvas, layer, width).shaped && hasEmptyCells);
    plane.legend.replaceChildren(layer.values ? scaleLegend(layer.scale) : categoryKey(layer));
  }
}

function showPlanesInSight() {
  const { top, bottom, width } = byId("planes").getBoundingClientRect();
  if (!width) return;
  const isAboveEnd = ({ node }) => node.getBoundingClientRect().top < bottom + SIGHT_MARGIN;
  while (shownPlanes.length < wantedLayers.length && isAboveEnd(shownPlanes.at(-1)))
    addPlanes(PLANES_AT_ONCE);
  for (const plane of shownPlanes)
    plane.inSight = isAboveEnd(plane) && plane.node.getBoundingClientRect().bottom > top - SIGHT_MARGIN;
  // Hundreds of unseen marks would slow every move of the pointer.
  for (const { inSight, view } of shownPlanes) if (!inSight) view.marks.remove();
  paintPlanes(shownPlanes.filter(({ inSight }) => inSight));
  showPlaneValues();
}

function showPlaneValues() {
  for (const { layer, value, inSight } of shownPlanes) {
    value.textContent = inSight && state.cursor >= 0 ? layer.cellText(state.cursor) : "";
  }
}

const isConstant = (column) => column.numeric && !column.deviation;

function orderPlanes() {
  const effects = new Map(
    (state.selection ? differences(state.selection, state.pinned) : []).map((found) => [
      found.column,
      Math.abs(found.effect),
    ]),
  );
  const compare = {
    table: (a, b) => isConstant(a) - isConstant(b),
    similarity: (a, b) => a.similarityRank - b.similarityRank,
    selection: (a, b) => (effects.get(b) ?? 0) - (effects.get(a) ?? 0),
    name: (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }),
  }[byId("order").value];
  const wanted = byId("plane-filter").value.trim().toLowerCase();
  wantedLayers = planeLayers
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .sort((a, b) => compare(a.column, b.column));
  shownPlanes = [];
  byId("planes").replaceChildren();
  addPlanes(PLANES_AT_ONCE);
}

function reorderPlanes() {
  orderPlanes();
  byId("planes").scrollTop = 0;
  showPlanesInSight();
}

// The fewest abreast that lets all of them fit without scrolling, as long as their names stay legible.
function arrangePlanes() {
  const box = byId("planes");
  const width = box.offsetWidth;
  if (!width) return;
  const narrowest = sum(planeLayers.map(({ name }) => name.length)) > 50 * planeLayers.length ? 200 : 140;
  const room = byId("map-card").offsetHeight + 170;
  const height = (abreast) =>
    Math.ceil(planeLayers.length / abreast) * ((width / abreast - 16) / aspect + 56);
  let abreast = 2;
  while (height(abreast) > room && width / (abreast + 1) >= narrowest) abreast++;
  box.style.setProperty("--abreast", abreast);
}

const planesPicture = () => sheetOf(wantedLayers.map((layer) => mapPicture(layer, 240)));

function startPlanes() {
  byId("save-planes").append(...saveButtons("small maps", planesPicture));
  byId("plane-filter").hidden = planeLayers.length <= 20;
  byId("order").onchange = byId("plane-filter").oninput = reorderPlanes;
  byId("planes").onscroll = showPlanesInSight;
  addEventListener("resize", arrangePlanes);
  watch(["panel"], arrangePlanes);
  orderPlanes();
  watch(["panel", "theme"], showPlanesInSight);
  new ResizeObserver(showPlanesInSight).observe(byId("planes"));
  watch(["cursor"], showPlaneValues);
  watch(["selection", "pinned"], () => byId("order").value === "selection" && reorderPlanes());
  watch(["layer"], () =>
    shownPlanes.forEach(({ title, layer }) => (title.ariaPressed = layer === state.layer)),
  );
}
