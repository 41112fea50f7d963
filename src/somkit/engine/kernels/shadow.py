"""Screens long rows by their shadows on the few axes along which the units differ most.

With x and w split into a shadow and a rest, x.w is within |rest of x| |rest of w| of the shadows'
product. So with the rest's length as one more feature, a score is a lower bound on the true one.
"""

from typing import Any, NamedTuple

import numpy as np

from .exact import EUCLIDEAN
from .jit import inlined
from .memory import address, load, store
from .screen import Points, Scratch, score, score_products
from .tile import Tile
from .vector import LANES, PANEL, fma, maximum, multiply, splat, sqrt, subtract


class Shadows(NamedTuple):
    """Orthonormal axes, and the units as seen along them."""

    axes: Points  # laid out so that a row's scores are its coordinates
    table: np.ndarray  # as in `Points`, with |w|^2 of the whole unit
    longest_rest: float


@inlined
def score_shadows(tile: Tile, shadows: Shadows, every: Any, error: float, scratch: Scratch) -> Any:
    """Score all units, and return the most by which a lane's scores fall short."""
    axes, cells = shadows.axes, scratch.cells
    rank = len(axes.table) - 1
    score(tile, EUCLIDEAN, axes.table, axes.every, len(axes.every) // PANEL, scratch)
    seen = splat(cells, 0.0)
    for axis in range(rank):
        x = load(scratch.scores, axis * LANES)
        store(cells, axis * LANES, x)
        seen = fma(x, x, seen)
    rest = sqrt(fma(tile.lengths, error, maximum(subtract(tile.lengths, seen), 0.0)))
    store(cells, rank * LANES, rest)
    points = address(shadows.table, 0), rank + 1, address(every, 0), len(every) // PANEL
    score_products(address(cells, 0), points, (address(scratch.scores, 0), address(scratch.bests, 0)))
    return multiply(rest, 4 * shadows.longest_rest)
