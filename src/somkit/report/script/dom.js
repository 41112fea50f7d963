// Building elements. Text only ever enters the page as text nodes and properties, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, { style, ...properties } = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.style, style);
  node.append(...children);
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
const clipped = (text, tag = "bdi") => element(tag, { className: "clipped", title: text }, text);
const swatch = (color) => element("span", { className: "swatch", style: { background: cssColor(color) } });
