// The large map, with its tabs and its legend.

const MOST_REGION_NAMES = 40;

function categoryChips(column) {
  const { sums, withheld } = everything.columns[data.columns.indexOf(column)];
  const chips = range(column.categories.length)
    .filter((code) => sums[code] || withheld)
    .map((code) => {
      const parts = [
        swatch(categoryColor(code)),
        clipped(categoryName(column, code)),
        element("small", {}, withheld ? WITHHELD : whole(sums[code])),
      ];
      return Object.assign(
        button("", () => toggleCategory(column, code), ...parts),
        { value: code },
      );
    });
  return element("div", { className: "chips" }, ...chips);
}

function regionNames({ column, regions }) {
  return [...regionHearts(regions)]
    .filter(([, { size }]) => size >= Math.min(3, nCells / 20))
    .sort(([, a], [, b]) => b.size - a.size)
    .slice(0, MOST_REGION_NAMES)
    .map(([code, { cell }]) => {
      const [left, top] = fractions(cell).map((fraction) => `${100 * fraction}%`);
      return element(
        "bdi",
        { className: "region-name clipped", style: { left, top } },
        column.categories[code],
      );
    });
}

// Names come largest region first, and one that would cover an earlier one gives way.
function hideOverlaps(names) {
  const shown = [];
  for (const name of names) {
    const box = name.getBoundingClientRect();
    const covers = (other) =>
      box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom;
    name.style.visibility = shown.some(covers) ? "hidden" : "";
    if (!name.style.visibility) shown.push(box);
  }
}

function startMap() {
  const view = createView();
  const names = view.node.appendChild(element("div"));
  const tabs = mainLayers.map((layer) => button("clipped", () => update({ layer }), layer.name));
  const repaint = () => {
    // Faded values would no longer match their legend, but faded categories are still plain.
    const bright = state.layer.codes && state.selection?.cells.size ? state.selection.cells : null;
    paint(view.canvas, state.layer, view.node.clientWidth, bright);
    hideOverlaps(names.children);
  };
  byId("map").append(view.node);
  byId("tabs").append(...tabs);
  followPointer(view, () => state.layer);
  followKeys(byId("map"));
  watch(["layer", "theme"], () => {
    const { layer } = state;
    tabs.forEach((tab, place) => (tab.ariaPressed = mainLayers[place] === layer));
    byId("map-title").replaceChildren("The map: ", element("bdi", {}, layer.name));
    byId("map-caption").textContent = layer.caption;
    byId("legend").replaceChildren(layer.values ? scaleLegend(layer.scale) : categoryChips(layer.column));
    names.replaceChildren(...(layer.codes ? regionNames(layer) : []));
  });
  watch(["layer", "theme", "selection"], () => {
    const { column, code } = state.selection ?? {};
    for (const chip of byId("legend").querySelectorAll("button")) {
      chip.ariaPressed = column === state.layer.column && code === Number(chip.value);
    }
    repaint();
  });
  new ResizeObserver(
    () => view.canvas.width === Math.round(view.node.clientWidth * PIXEL_RATIO) || repaint(),
  ).observe(view.node);
}

function enlarge(layer) {
  update({ layer });
  byId("map").scrollIntoView({ block: "nearest" });
}
