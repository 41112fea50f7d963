"""What the page needs for its other views of the rows: their sites, and the tree of cells."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from ..estimators.som import SOM
from .columns import Column
from .packing import coarse

# North, east, and whether they are degrees.
_COORDINATES = [("lat|latitude", "lon|long|lng|longitude", True), ("northings?", "eastings?", False)]
# Past these a tree is too plain or too tangled to be worth a look.
_FEWEST_NODES, _MOST_NODES = 4, 625


def sites(columns: list[Column]) -> dict[str, Any] | None:
    """The places of two columns that are named as coordinates, if there are any."""

    def named(words: str) -> int | None:
        word = re.compile(rf"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))(?i:{words})(?![a-z])")
        places = (
            p for p, column in enumerate(columns) if column.kind == "number" and word.search(column.name)
        )
        return next(places, None)

    for north, east, degrees in _COORDINATES:
        found = {"north": named(north), "east": named(east)}
        if None not in found.values() and found["north"] != found["east"]:
            return found | {"degrees": degrees}
    return None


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
