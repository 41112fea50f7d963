// What is shown beside the map. Only the chosen panel is drawn.

// A panel has an `id` and a `name`. `start` runs when it is first chosen and gives the function that draws
// it, which may give one more that follows the cursor.
const panels = [{ id: "planes", name: "Small maps", start: () => () => null }];

const panelNode = (id) => byId(`${id}-panel`);
const chartWidth = () => Math.max(byId("panels").clientWidth - 2, 260);

// Put pictures below each other into a panel, and offer to save them as one.
function showCharts(id, title, ...pictures) {
  const copies = () => pictures.map((picture) => picture.cloneNode(true));
  const draw = () => stacked(titlePicture(title, chartWidth()), ...copies());
  Object.assign(pictures[0], { role: "group", ariaLabel: title });
  panelNode(id)
    .querySelector(".chart")
    .replaceChildren(...pictures);
  panelNode(id)
    .querySelector(".save")
    .replaceChildren(...saveButtons(id, draw));
}

function drawPanel() {
  const { panel } = state;
  panel.draw ??= panel.start();
  panel.followCursor = panel.draw();
}

function startPanels() {
  update({ panel: panels[0] });
  watch(["panel"], () => {
    showTabs(
      byId("panel-tabs"),
      panels.map((panel) => [panel.name, panel]),
      state.panel,
      (panel) => update({ panel }),
    );
    for (const panel of panels) panelNode(panel.id).hidden = panel !== state.panel;
  });
  watch(["panel", "theme", "layer", "selection", "pinned", "clusters"], drawPanel);
  watch(["cursor"], () => state.panel.followCursor?.());
  let width;
  new ResizeObserver(() => width === (width = chartWidth()) || drawPanel()).observe(byId("panels"));
}
