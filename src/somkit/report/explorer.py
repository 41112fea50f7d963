"""The page as a widget in a notebook."""

from importlib.resources import files

import numpy as np

from .page import Page

try:
    import anywidget
    import traitlets
except ImportError:
    raise ImportError("explore needs an extra: pip install 'somkit[notebook]'") from None


class Explorer(anywidget.AnyWidget):
    """What `somkit.explore` returns. A notebook shows it as the report, and it follows what is done there.

    Attributes
    ----------
    selected_rows : the positions in the table of the selected rows, for ``table.iloc``. To act on each new
        selection, use ``explorer.observe(function, "selected_rows")``.
    selected_units : the units that are outlined on the map
    edits : the changes made to the clusters, as "Save changes" writes them; None if there are none
    """

    _esm = files(__package__).joinpath("widget.js").read_text("utf-8")
    _page = traitlets.Unicode().tag(sync=True)
    _selection = traitlets.Dict(None, allow_none=True).tag(sync=True)
    height = traitlets.Int().tag(sync=True)
    edits = traitlets.Dict(None, allow_none=True).tag(sync=True)
    selected_rows: traitlets.List[int] = traitlets.List(read_only=True)
    selected_units: traitlets.List[int] = traitlets.List(read_only=True)

    def __init__(self, page: Page, height: int) -> None:
        self._composed = page
        super().__init__(_page=page.html, height=height)

    def __repr__(self) -> str:
        """Widgets list their state, and the notebook would save that: here the whole page."""
        return f"<Explorer with {len(self.selected_rows):,} rows selected>"

    @traitlets.observe("_selection")
    def _follow(self, change: traitlets.Bunch) -> None:
        chosen, page = change.new or {}, self._composed
        rows = np.union1d(page.rows_in(chosen.get("buckets", [])), page.listed[chosen.get("listed", [])])
        with self.hold_trait_notifications():
            self.set_trait("selected_units", sorted(chosen.get("cells", [])))
            self.set_trait("selected_rows", rows.tolist())
