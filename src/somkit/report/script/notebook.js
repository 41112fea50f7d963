// In a notebook the page lies in a frame, and tells widget.js what is selected and what was changed.

const NOTEBOOK_FRAME = "somkit.explore";

function startNotebook() {
  watch(["selection", "edits"], () => {
    const { selection, edits } = state;
    const chosen = selection && {
      cells: [...selection.cells],
      // Buckets also reach the rows that the page does not list.
      ...(selection.buckets ? { buckets: selection.buckets } : { listed: selection.rows }),
    };
    parent.postMessage({ selection: chosen, edits: edits && JSON.parse(JSON.stringify(editsFile())) }, "*");
  });
}
