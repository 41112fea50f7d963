"""What the page needs for its other views of the rows: their sites, and the tree of cells."""

from typing import Any

from .. import metrics
from ..columns.places import coordinate_pair
from ..estimators.som import SOM
from .columns import Column
from .packing import coarse

# Past these a tree is too plain or too tangled to be worth a look.
_FEWEST_NODES, _MOST_NODES = 4, 400
_MOST_FEATURES = 200  # with more, the tree would take much of the time to write the page


def sites(columns: list[Column]) -> dict[str, Any] | None:
    """The places of two columns that are named as coordinates, if there are any."""
    pair = coordinate_pair([column.name if column.kind == "number" else "" for column in columns])
    return None if pair is None else pair._asdict()


def tree(som: SOM) -> dict[str, Any] | None:
    """The minimum spanning tree of the cells: each link's two cells, and where to draw each cell."""
    n_cells, n_features = som.search_.codebook.shape
    if not _FEWEST_NODES <= n_cells <= _MOST_NODES or n_features > _MOST_FEATURES:
        return None
    edges, _, positions = metrics.spanning_tree(som)
    xs, ys = coarse(positions - positions.min(axis=0)).T
    return {"from": edges[:, 0], "to": edges[:, 1], "xs": xs, "ys": ys}
