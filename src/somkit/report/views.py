"""What the page needs for its other views of the rows: their sites, and the tree of cells."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from ..columns.places import coordinate_pair
from ..estimators.som import SOM
from .columns import Column
from .packing import coarse

# Past these a tree is too plain or too tangled to be worth a look.
_FEWEST_NODES, _MOST_NODES = 4, 625


def sites(columns: list[Column]) -> dict[str, Any] | None:
    """The places of two columns that are named as coordinates, if there are any."""
    pair = coordinate_pair([column.name if column.kind == "number" else "" for column in columns])
    return None if pair is None else pair._asdict()


def tree(som: SOM, hits: NDArray[np.intp]) -> dict[str, Any] | None:
    """The minimum spanning tree of the cells that have rows, each node after its parent."""
    cells = np.flatnonzero(hits)
    if not _FEWEST_NODES <= len(cells) <= _MOST_NODES:
        return None
    units = som.search_.codebook[cells]
    apart = np.array([som.space_.between(np.broadcast_to(unit, units.shape), units) for unit in units])
    apart /= apart.max() or 1
    # SciPy reads 0 as no edge, and adding the same to each changes no tree.
    order, parents = breadth_first_order(minimum_spanning_tree(apart + 1), 0, directed=False)
    parents = np.maximum(parents[order], 0)
    return {
        "cells": cells[order],
        "parents": np.argsort(order)[parents],
        "lengths": coarse(apart[order, parents]),
    }
