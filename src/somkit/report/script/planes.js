// One small map for each column. Only those in sight are painted.

const planes = columnLayers.filter(({ column }) => !fromModel(column)).map(createPlane);

function createPlane(layer) {
  const title = Object.assign(
    button("plain wrapped", () => enlarge(layer), layer.name),
    { title: "Enlarge" },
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

function paintPlanes(chosen = planes.filter((plane) => plane.inSight)) {
  // All are equally wide, and measuring each would lay the page out again every time.
  const width = chosen.find((plane) => !plane.node.hidden)?.view.node.clientWidth ?? 0;
  for (const plane of width ? chosen : []) {
    const { layer, view } = plane;
    if (!view.marks.isConnected) view.node.append(view.marks);
    if (plane.painted === `${state.theme} ${width}`) continue;
    plane.painted = `${state.theme} ${width}`;
    byId("small-cells").hidden = !(paint(view.canvas, layer, width).shaped && hasEmptyCells);
    plane.legend.replaceChildren(layer.values ? scaleLegend(layer.scale) : categoryKey(layer));
  }
}

function showPlaneValues() {
  for (const { layer, value, inSight } of planes) {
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
  const ordered = planes.toSorted((a, b) => compare(a.layer.column, b.layer.column));
  byId("planes").replaceChildren(...ordered.map((plane) => plane.node));
  byId("planes").scrollTop = 0;
}

// The fewest abreast that lets all of them fit without scrolling, as long as their names stay legible.
function arrangePlanes() {
  const box = byId("planes");
  const width = box.offsetWidth;
  if (!width) return;
  const narrowest = sum(planes.map(({ layer }) => layer.name.length)) > 50 * planes.length ? 200 : 140;
  const room = byId("map-card").offsetHeight + 170;
  const height = (abreast) => Math.ceil(planes.length / abreast) * ((width / abreast - 16) / aspect + 56);
  let abreast = 2;
  while (height(abreast) > room && width / (abreast + 1) >= narrowest) abreast++;
  box.style.setProperty("--abreast", abreast);
}

function planesPicture() {
  const shown = [...byId("planes").children].filter((node) => !node.hidden);
  const layers = shown.map((node) => planes.find((plane) => plane.node === node).layer);
  return sheetOf(layers.map((layer) => mapPicture(layer, 240)));
}

function startPlanes() {
  const byNode = new Map(planes.map((plane) => [plane.node, plane]));
  const sight = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        const plane = byNode.get(target);
        plane.inSight = isIntersecting;
        // Hundreds of unseen marks would slow every move of the pointer.
        if (!isIntersecting) plane.view.marks.remove();
      }
      paintPlanes();
      showPlaneValues();
    },
    { root: byId("planes"), rootMargin: "120px" },
  );
  arrangePlanes();
  addEventListener("resize", arrangePlanes);
  byId("save-planes").append(...saveButtons("small maps", planesPicture));
  orderPlanes();
  for (const { node } of planes) sight.observe(node);
  new ResizeObserver(() => paintPlanes()).observe(byId("planes"));
  byId("order").onchange = orderPlanes;
  byId("plane-filter").hidden = planes.length <= 20;
  byId("plane-filter").oninput = ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const { node, layer } of planes) node.hidden = !layer.name.toLowerCase().includes(wanted);
  };
  watch(["panel"], arrangePlanes);
  watch(["theme"], paintPlanes);
  watch(["cursor"], showPlaneValues);
  watch(["selection", "pinned"], () => byId("order").value === "selection" && orderPlanes());
  watch(["layer"], () => planes.forEach(({ title, layer }) => (title.ariaPressed = layer === state.layer)));
}
