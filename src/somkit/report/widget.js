// The view of `somkit.explore`. The page runs in a sandboxed frame, which keeps its style and its keys
// apart from the notebook's.

function render({ model, el }) {
  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", "allow-scripts allow-downloads allow-modals");
  Object.assign(frame, { name: "somkit.explore", title: "Self-organizing map", srcdoc: model.get("_page") });
  Object.assign(frame.style, { width: "100%", height: `${model.get("height")}px`, border: 0 });
  const listen = ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    model.set("_selection", data.selection);
    model.set("edits", data.edits);
    model.save_changes();
  };
  addEventListener("message", listen);
  el.append(frame);
  return () => removeEventListener("message", listen);
}

export default { render };
