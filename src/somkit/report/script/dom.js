// Building elements. Text only ever enters the page as text nodes and properties, never as markup.

const byId = (id) => document.getElementById(id);

// A browser breaks no line at an underscore, so a name such as CASH_ADVANCE would break within a word.
function breakable(child) {
  if (typeof child !== "string") return child;
  return child
    .split(/(?<=_)/)
    .flatMap((part) => [part, document.createElement("wbr")])
    .slice(0, -1);
}

function element(tag, { style, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.style, style);
  node.append(...(node.classList.contains("wrapped") ? children.flatMap(breakable) : children));
  return node;
}

function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const button = (className, onclick, ...children) =>
  element("button", { type: "button", className, onclick }, ...children);
const swatch = (color) => element("span", { className: "swatch", style: { background: cssColor(color) } });
const named = (text, tag = "bdi") => element(tag, { className: "wrapped" }, text);
const option = (value, text) => element("option", { value }, text);
const numberCell = (...children) => element("td", { className: "number" }, ...children);

// Buttons of which one is pressed. `choices` has a name and a value for each.
function showTabs(box, choices, current, choose) {
  const names = choices.map(([name]) => name);
  // They are kept where they can be, or the one just pressed would lose the focus.
  if (names.join("\n") !== [...box.children].map((tab) => tab.textContent).join("\n")) {
    box.replaceChildren(...names.map((name) => button("wrapped", null, name)));
  }
  choices.forEach(([, value], place) =>
    Object.assign(box.children[place], { ariaPressed: value === current, onclick: () => choose(value) }),
  );
}

// A list to choose one of `columns` from. Returns a function that gives the chosen one.
function columnChooser(select, columns, onchange) {
  select.append(...columns.map((column, place) => option(place, column.name)));
  select.onchange = onchange;
  return () => columns[select.value];
}

// Calls `draw` once: a moment after the first screen, or sooner if `node` is seen, or a key or the printer
// could reach it.
function whenNeeded(node, draw) {
  const done = new AbortController();
  const run = () => {
    if (done.signal.aborted) return;
    done.abort();
    draw();
  };
  new IntersectionObserver((entries) => entries.at(-1).isIntersecting && run()).observe(node);
  for (const type of ["keydown", "beforeprint"]) addEventListener(type, run, { signal: done.signal });
  setTimeout(run, 1000);
}

function saveFile(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
