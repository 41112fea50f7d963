"""Loads a tile of rows into the vector lanes, one row a lane, centred and scaled, in float32."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...types import Floats, Indices, Rows, Singles
from .jit import inlined
from .memory import address, load, load_column, load_columns, per_line, prefetch, store
from .vector import ALL_LANES, LANES, Pointer, Vector, add, fma, if_at_most, lanes_at_most, splat

# A squared length past this could overflow float32 in a score.
_TOO_FAR = 1e30


class Scratch(NamedTuple):
    """One thread's working memory. A vector takes LANES items."""

    starts: Indices  # where each lane's row begins
    cells: Singles  # a vector for each feature, and a spare one
    words: NDArray[np.int32]  # the vectors that the integer screen multiplies, and their shifts
    terms: NDArray[np.uint32]  # the column of the table that goes with each vector
    panel_lows: Singles  # the lowest score in each panel
    slot_lows: Singles  # the lowest score in each of the six places of a panel
    scores: Singles  # every score, unless only the winner is wanted
    picked: Singles  # the scores in each lane's k lowest panels
    lows: Singles  # (k + 1, LANES): the lowest scores of all
    places: Singles  # the units that have them, and k spare vectors
    candidates: NDArray[np.int64]  # (units, 2): a unit, and lanes as bits


class Tile(NamedTuple):
    """What `load_tile` found out about its rows."""

    squares: Vector  # their squared lengths
    slack: Vector  # tiny; or infinite for a row too far out to be screened, and negative for an empty one
    usable: int  # a bit for each lane that has a value
    has_missing: bool
    has_far_rows: bool


class Terms(NamedTuple):
    """A tile as a screen has multiplied it, for scoring it against more units."""

    vectors: Pointer  # in integers, one more says how often each lane's bias is halved
    columns: Pointer  # the column of the table that goes with each vector
    n_terms: int
    are_products: bool  # if not, the vectors are all the cells, whose differences count under the metric
    metric: int


@inlined
def load_tile(rows: Rows, first: int, stop: int, frame: Rows, shares: Floats, scratch: Scratch) -> Tile:
    """Fill `cells` with the rows from `first` on; lanes past `stop` repeat the last. NaN stays NaN.

    `frame` holds an origin and a scale in the rows' own precision.
    """
    n_features, cells, starts = rows.shape[1], address(scratch.cells, 0), address(scratch.starts, 0)
    for lane in range(LANES):
        starts[lane] = min(first + lane, stop - 1) * n_features
    origin, scale, ahead = address(frame, 0), address(frame, n_features), (first + LANES) * n_features
    squares = other = splat(cells, 0.0)
    for feature in range(0, n_features - 3, 4):
        x = load_columns(rows, starts, feature, origin, scale)
        _fetch(rows, ahead + feature * LANES, 4)
        store(cells, feature * LANES, x)
        squares, other = fma(x[0], x[0], fma(x[1], x[1], squares)), fma(x[2], x[2], fma(x[3], x[3], other))
    for feature in range(n_features & -4, n_features):
        column = load_column(rows, starts, feature, origin[feature], scale[feature])
        _fetch(rows, ahead + feature * LANES, 1)
        store(cells, feature * LANES, column)
        squares = fma(column, column, squares)
    squares = add(squares, other)
    if lanes_at_most(squares, _TOO_FAR) == ALL_LANES:
        return Tile(squares, splat(cells, 1 / _TOO_FAR), ALL_LANES, False, False)
    return _incomplete_tile(cells, shares)


@inlined
def _fetch(rows: Rows, start: int, n_vectors: int) -> None:
    """A share of the next tile: a few lines at a time, since the processor drops a burst."""
    for offset in range(0, n_vectors * LANES, per_line(rows)):
        prefetch(rows, start + offset)


@inlined
def _incomplete_tile(cells: Pointer, shares: Floats) -> Tile:
    """For rows that have missing cells or would overflow. The latter become zero."""
    squares = present = splat(cells, 0.0)
    for feature in range(len(shares)):
        x = load(cells, feature * LANES)
        squares = if_at_most(x, x, fma(x, x, squares), squares)
        present = if_at_most(x, x, add(present, shares[feature]), present)
    has_far_rows = lanes_at_most(squares, _TOO_FAR) != ALL_LANES
    for at in range(0, len(shares) * LANES if has_far_rows else 0, LANES):
        store(cells, at, if_at_most(squares, _TOO_FAR, load(cells, at), 0.0))
    slack = if_at_most(present, 0.0, -np.inf, if_at_most(squares, _TOO_FAR, 1 / _TOO_FAR, np.inf))
    usable = ALL_LANES ^ lanes_at_most(present, 0.0)
    return Tile(if_at_most(squares, _TOO_FAR, squares, 0.0), slack, usable, True, has_far_rows)
