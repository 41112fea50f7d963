// What all views share. A change goes through `update`, which tells those that `watch` it.

const darkScreen = matchMedia("(prefers-color-scheme: dark)");

const state = {
  theme: darkScreen.matches ? "dark" : "light",
  layer: mainLayers[0], // how the large map is coloured
  cursor: -1, // the cell being pointed at
  selection: null,
  listed: null, // the rows in the page, once they are unpacked
};

const watchers = [];

// Calls `show` now, and whenever one of the named parts of the state changes.
function watch(names, show) {
  watchers.push({ names, show });
  show();
}

function update(changes) {
  const changed = Object.keys(changes).filter((name) => state[name] !== changes[name]);
  Object.assign(state, changes);
  for (const { names, show } of watchers) {
    if (names.some((name) => changed.includes(name))) show();
  }
}
