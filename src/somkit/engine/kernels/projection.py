"""The screen of long rows on a few axes, along which the units differ most.

A point becomes its coordinates on the axes and the length of what is left. Two such projections are no
further apart than the points are, so a score is a lower bound, as in GEMINI (Faloutsos, Ranganathan and
Manolopoulos 1994). A smooth map lies close to a few axes, and then the bound is tight.
"""

from typing import NamedTuple

import numpy as np

from ...types import Rows, Singles
from . import refine
from .exact import exact_score
from .jit import inlined
from .memory import address, load, store
from .panels import panels_of, score_products
from .refine import Found
from .screen import drop_zeros
from .tables import Table, Units
from .tile import Scratch, Tile
from .vector import (
    LANES,
    PANEL,
    Vector,
    add,
    fma,
    if_at_most,
    lowest_lane,
    maximum,
    multiply,
    sqrt,
    subtract,
)


class Projection(NamedTuple):
    """A codebook on a few orthonormal axes. Its table has the units' projections, but their whole bias."""

    axes: Singles  # a table with a row for each axis, in whole panels
    furthest: float  # the greatest length that the axes leave of a unit
    # Rounding changes a score by at most the first of these, and the second times the row's length.
    errors: tuple[float, float]


@inlined
def screen_projected(
    table: Table, tile: Tile, units: Units, projection: Projection, scratch: Scratch
) -> tuple[Vector, Vector]:
    """Fill in lower bounds on the scores. Returns how far below they can be, and their rounding."""
    cells, columns, n_axes = address(scratch.cells, 0), address(scratch.terms, 0), len(projection.axes)
    n_terms = drop_zeros(cells, len(scratch.cells) - 1, columns)
    score_products(cells, columns, n_terms, None, panels_of(projection.axes, n_axes // PANEL, scratch))
    left, slack = multiply(tile.squares, 1 + (np.sqrt(n_axes) + 2) * units.error), tile.slack
    for axis in range(n_axes):
        x = load(scratch.scores, axis * LANES)
        # A row with a missing cell has no projection, and is ranked in float64 alone.
        x, slack = if_at_most(x, x, x, 0.0), if_at_most(x, x, slack, np.inf)
        store(cells, axis * LANES, x)
        left, columns[axis] = subtract(left, multiply(x, x)), axis
    left, columns[n_axes] = sqrt(maximum(left, 0.0)), n_axes
    store(cells, n_axes * LANES, left)
    score_products(cells, columns, n_axes + 1, None, panels_of(table.rows, len(scratch.panel_lows), scratch))
    rounding = add(fma(sqrt(tile.squares), projection.errors[1], projection.errors[0]), slack)
    # A score takes what is left of the row and of the unit to point the same way; they may be opposite.
    return fma(left, 4.001 * projection.furthest, add(rounding, rounding)), rounding


@inlined
def tighten(
    rows: Rows, first: int, lanes: int, units: Units, scratch: Scratch, found: Found
) -> tuple[Vector, int]:
    """Enter the first k units of these lanes by their exact scores, and take them out of the screen's.

    Returns the greatest of those scores, and their number.
    """
    k, count = len(scratch.lows) - 1, 0
    greatest = address(scratch.lows, k * LANES)
    while lanes:
        lane, lanes = lowest_lane(lanes), lanes & lanes - 1
        row, count = np.uintp(first + lane), count + k
        for rank in range(k):
            unit = np.intp(scratch.places[rank, lane])
            refine.enter(
                row, unit, exact_score(rows, first + lane, units.codebook, unit, units.params), found
            )
            scratch.scores[unit, lane] = np.nan
        greatest[lane] = found[1][row, k - 1]
    return load(greatest, 0), count
