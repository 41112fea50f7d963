// Starting the page, and what concerns all of it: the theme, printing and two keys.

function startTheme() {
  let onScreen = state.theme;
  const choose = (theme) => update({ theme: (onScreen = theme) });
  watch(["theme"], () => {
    document.documentElement.dataset.theme = state.theme;
    byId("theme").textContent = state.theme === "dark" ? "Light" : "Dark";
  });
  byId("theme").onclick = () => choose(state.theme === "dark" ? "light" : "dark");
  darkScreen.onchange = () => matchMedia("print").matches || choose(darkScreen.matches ? "dark" : "light");
  byId("print").onclick = () => print();
  addEventListener("beforeprint", () => {
    update({ theme: "light" });
    panelNode("planes").hidden = false;
    addPlanes(Infinity);
    paintPlanes(shownPlanes);
  });
  addEventListener("afterprint", () => {
    panelNode("planes").hidden = state.panel.id !== "planes";
    update({ theme: onScreen });
  });
}

addEventListener("keydown", (event) => {
  if (event.target.matches("input:not(#search), select")) return;
  if (event.key === "Escape") update(state.selection ? { selection: null } : { pinned: null });
  if (event.key === "/" && byId("search") && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
});
addEventListener("scroll", () => (byId("tooltip").hidden = true), { capture: true });

byId("loading").remove();
startTheme();
startMarks();
startMap();
startPanels();
startComparison();
startPlanes();
whenNeeded(byId("columns"), showColumnTable);
if (listed) {
  whenNeeded(byId("rows"), startTable);
  startSearch();
  startSimilar();
}
if (window.name === NOTEBOOK_FRAME) startNotebook();
document.body.dataset.ready = "";
