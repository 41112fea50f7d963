// One small map for each column. Only those in sight are painted.

const MOST_IN_KEY = 6;
const NARROWEST_PLANE = 140;
const LETTERS_IN_SIGHT = 15;
const shortNames = shortenAlike(columnLayers.map((layer) => layer.name));
const planes = columnLayers.filter(({ column }) => !fromModel(column)).map(createPlane);

// Long names that begin alike would all be clipped to the same words, so what they share gives way.
function shortenAlike(names) {
  const sorted = names.map((name) => [...name]).sort((a, b) => (a.join("") < b.join("") ? -1 : 1));
  const shared = (letters, other = []) => {
    const place = letters.findIndex((letter, at) => letter !== other[at]);
    return place < 0 ? letters.length - 1 : place;
  };
  return new Map(
    sorted.map((letters, at) => {
      const alike = Math.max(shared(letters, sorted[at - 1]), shared(letters, sorted[at + 1]));
      const from = Math.max(letters.lastIndexOf(" ", alike) + 1, alike - 6);
      const short = alike < LETTERS_IN_SIGHT ? letters : [...letters.slice(0, 6), "…", ...letters.slice(from)];
      return [letters.join(""), short.join("")];
    }),
  );
}

function createPlane(layer) {
  const title = Object.assign(
    button("plain clipped", () => enlarge(layer), shortNames.get(layer.name)),
    { title: `Enlarge ${layer.name}`, ariaLabel: layer.name },
  );
  const value = element("bdi", { className: "value clipped" });
  const view = createView();
  const legend = element("div");
  const node = element("figure", {}, element("figcaption", {}, title, value), view.node, legend);
  followPointer(view, () => layer);
  view.marks.remove();
  return { layer, title, value, view, legend, node, inSight: false, painted: null };
}

function categoryKey({ column, codes }) {
  const drawn = [...new Set(codes)].filter((code) => code >= 0).sort((a, b) => a - b);
  const entry = (code) =>
    element("bdi", { className: "clipped" }, swatch(categoryColor(code)), column.categories[code]);
  const more = drawn.length > MOST_IN_KEY ? [`and ${drawn.length - MOST_IN_KEY} more`] : [];
  return element("div", { className: "key" }, ...drawn.slice(0, MOST_IN_KEY).map(entry), ...more);
}

function paintPlanes(chosen = planes.filter((plane) => plane.inSight)) {
  // All are equally wide, and measuring each would lay the page out again every time.
  const width = chosen.find((plane) => !plane.node.hidden)?.view.node.clientWidth;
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
    (state.selection ? differences(state.selection) : []).map((found) => [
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
  const room = byId("map-card").offsetHeight + 210;
  const height = (abreast) => Math.ceil(planes.length / abreast) * ((width / abreast - 16) / aspect + 56);
  let abreast = 2;
  while (height(abreast) > room && width / (abreast + 1) >= NARROWEST_PLANE) abreast++;
  box.style.setProperty("--abreast", abreast);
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
  orderPlanes();
  for (const { node } of planes) sight.observe(node);
  new ResizeObserver(() => paintPlanes()).observe(byId("planes"));
  byId("order").onchange = orderPlanes;
  byId("plane-filter").hidden = planes.length <= 20;
  byId("plane-filter").oninput = ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const { node, layer } of planes) node.hidden = !layer.name.toLowerCase().includes(wanted);
  };
  watch(["theme"], paintPlanes);
  watch(["cursor"], showPlaneValues);
  watch(["selection"], () => byId("order").value === "selection" && orderPlanes());
  watch(["layer"], () => planes.forEach(({ title, layer }) => (title.ariaPressed = layer === state.layer)));
}
