// What all views share. A change goes through `update`, which tells those that `watch` it.

const darkScreen = matchMedia("(prefers-color-scheme: dark)");

const state = {
  theme: darkScreen.matches ? "dark" : "light",
  layer: modelClusters?.layer ?? answerLayers[0] ?? bordersLayer, // how the large map is coloured
  frame: bounds, // the part of the large map that is in view
  tool: "select", // what the pointer does: "select", "add" or "move"
  showsNames: false,
  cursor: -1, // the cell being pointed at
  selection: null,
  pinned: null, // an earlier selection to compare with, in place of all other rows
  similar: [], // the one row that is selected, and then the listed rows most like it
  path: [], // cells in the order of time
  panel: null, // what is shown beside the map
  clusters: modelClusters, // a column of categories, which follows the reader's `edits`
  edits: null,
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
