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
    paintPlanes(planes);
  });
  addEventListener("afterprint", () => update({ theme: onScreen }));
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape") update({ selection: null });
  if (event.key === "/" && byId("search") && !event.target.matches("input")) {
    event.preventDefault();
    byId("search").focus();
  }
});
addEventListener("scroll", () => (byId("tooltip").hidden = true), { capture: true });

byId("loading").remove();
startTheme();
startMarks();
startMap();
startPlanes();
startComparison();
showColumnTable();
if (byId("row-data")) {
  await startRows();
  startSearch();
}
document.body.dataset.ready = "";
