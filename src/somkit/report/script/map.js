// The large map, with its tabs, its tools and its legend.

function showMapHeading() {
  const { layer } = state;
  const choices = [...outcomeLayers(), bordersLayer, hitsLayer].map((some) => [some.name, some]);
  showTabs(byId("tabs"), choices, layer, (chosen) => update({ layer: chosen }));
  byId("map-title").replaceChildren("The map: ", element("bdi", {}, layer.name));
  byId("map-caption").textContent = layer.caption;
  byId("legend").replaceChildren(layer.values ? scaleLegend(layer.scale) : categoryChips(layer.column));
}

function pressChips() {
  const { column, codes } = state.selection ?? {};
  for (const chip of byId("legend").querySelectorAll("button")) {
    chip.ariaPressed = column === state.layer.column && codes.includes(Number(chip.value));
  }
}

function showTools() {
  const tools = [
    ["Select", "select"],
    ["Add or remove", "add"],
    ["Move", "move"],
  ];
  showTabs(byId("tools"), tools, state.tool, (tool) => update({ tool }));
  byId("tools").lastChild.disabled = state.frame === bounds;
  byId("map").dataset.tool = state.tool;
  Object.assign(byId("names"), {
    hidden: !listed?.names,
    ariaPressed: state.showsNames,
    onclick: () => update({ showsNames: !state.showsNames }),
  });
}

function startMap() {
  const view = createView();
  const over = view.node.appendChild(svgElement("svg", { "font-family": PICTURE_FONT, "aria-hidden": true }));
  const annotate = () => over.replaceChildren(...annotations(view.node.clientWidth));
  const repaint = () => {
    // Faded values would no longer match their legend, but faded categories are still plain.
    const bright = state.layer.codes && state.selection?.cells.size ? state.selection.cells : null;
    view.marks.setAttribute("viewBox", viewBox(state.frame));
    paint(view.canvas, state.layer, view.node.clientWidth, state.frame, bright);
  };
  const picture = (width = Math.max(view.node.clientWidth, 300)) =>
    mapPicture(state.layer, width, state.frame, annotations(width));
  byId("map").append(view.node);
  byId("save-map").append(...saveButtons("map", picture));
  followPointer(
    view,
    () => state.layer,
    () => state.frame,
  );
  followKeys(byId("map"));
  startZoom(view.node);
  watch(["layer", "theme", "clusters"], showMapHeading);
  watch(["tool", "frame", "showsNames"], showTools);
  watch(["layer", "theme", "clusters", "selection"], pressChips);
  watch(["layer", "theme", "selection", "frame"], repaint);
  watch(["layer", "theme", "selection", "frame", "showsNames", "similar", "path"], annotate);
  new ResizeObserver(() => {
    if (view.canvas.width === Math.round(view.node.clientWidth * PIXEL_RATIO)) return;
    repaint();
    annotate();
  }).observe(view.node);
}

function enlarge(layer) {
  update({ layer });
  reveal();
}
