"""Loads a tile of rows into the vector lanes, one row a lane, centred and scaled, in float32."""

from typing import Any, NamedTuple

import numpy as np

from .exact import COSINE, Ruler
from .jit import inlined
from .memory import address, load, load_column, load_columns, per_line, prefetch, store
from .vector import ALL_LANES, LANES, absolute, add, fma, if_at_most, lanes_at_most, multiply, splat, sqrt

# Longer dot products are summed in pieces, which divides their worst rounding error.
PIECE = 64
# A squared length past this could overflow float32 in a score.
_TOO_FAR = 1e30


class Tile(NamedTuple):
    """What `load_tile` found out about its rows."""

    lengths: Any  # squared
    margin: Any  # the part of a score's error bound that does not grow with the score
    usable: int  # a bit for each lane that has a value
    has_gaps: bool
    has_far_rows: bool


@inlined
def load_tile(rows: Any, starts: Any, frame: Any, ruler: Ruler, cells: Any, error: float, ahead: int) -> Tile:
    """Load the rows at the offsets `starts`. `error` is the relative rounding error of a score's sum.

    `frame` holds an origin and a scale in the rows' own precision. `cells` takes a vector for each
    feature and, if there are gaps, as many again that are 1 where a cell is present. As many rows from
    `ahead` on are fetched meanwhile, a few lines at a time, since the processor drops a burst.
    """
    n_features = rows.shape[1]
    origin, scale = address(frame, 0), address(frame, n_features)
    lengths = other = splat(cells, 0.0)
    for first in range(0, n_features - 3, 4):
        x = load_columns(rows, starts, first, origin, scale)
        _prefetch(rows, ahead * n_features + first * LANES, 4 * LANES)
        store(cells, first * LANES, x)
        lengths, other = fma(x[0], x[0], fma(x[1], x[1], lengths)), fma(x[2], x[2], fma(x[3], x[3], other))
    for feature in range(n_features & -4, n_features):
        column = load_column(rows, starts, feature, origin[feature], scale[feature])
        _prefetch(rows, ahead * n_features + feature * LANES, LANES)
        store(cells, feature * LANES, column)
        lengths = fma(column, column, lengths)
    lengths = add(lengths, other)

    floor, usable, has_far_rows = splat(cells, 1 / _TOO_FAR), ALL_LANES, False
    has_gaps = lanes_at_most(lengths, _TOO_FAR) != ALL_LANES
    if has_gaps:
        lengths, shares = _mark_gaps(cells, ruler.shares)
        usable ^= lanes_at_most(shares, 0.0)
        has_far_rows = lanes_at_most(lengths, _TOO_FAR) != ALL_LANES
        # The screen cannot judge a row that overflows. An infinite margin sends every unit on to float64.
        floor = if_at_most(lengths, _TOO_FAR, floor, np.inf)
        floor = if_at_most(shares, 0.0, -np.inf, floor)
        for at in range(0, n_features * LANES if has_far_rows else 0, LANES):
            store(cells, at, if_at_most(lengths, _TOO_FAR, load(cells, at), 0.0))
        lengths = if_at_most(lengths, _TOO_FAR, lengths, 0.0)
    # A unit at distance D is no longer than |x| + D, so the terms of |x|^2 + |w|^2 - 2 x.w add up to
    # at most 6 |x|^2 + 3 D^2. The other metrics round each cell, and the cells sum to sqrt(n) |x|.
    size = multiply(lengths, 6.0) if ruler.metric <= COSINE else sqrt(multiply(lengths, n_features))
    return Tile(lengths, fma(size, error, floor), usable, has_gaps, has_far_rows)


@inlined
def _prefetch(rows: Any, start: int, count: int) -> None:
    for line in range(-(-count // per_line(rows))):
        prefetch(rows, start + line * per_line(rows))


@inlined
def drop_zeros(cells: Any, n_features: int, live: Any) -> int:
    """Close up the features that are not 0 in every lane, list them in `live`, and count them.

    The rest add nothing to a dot product. In digits, counts and one-hot columns they are the majority.
    """
    n_live = 0
    for feature in range(n_features):
        x = load(cells, feature * LANES)
        store(cells, n_live * LANES, x)
        live[n_live] = feature
        n_live += lanes_at_most(absolute(x), 0.0) != ALL_LANES
    return n_live


@inlined
def _mark_gaps(cells: Any, shares: Any) -> tuple[Any, Any]:
    lengths = present_shares = splat(cells, 0.0)
    for feature in range(len(shares)):
        x = load(cells, feature * LANES)
        present, x = if_at_most(x, x, 1.0, 0.0), if_at_most(x, x, x, 0.0)
        store(cells, feature * LANES, x)
        store(cells, (len(shares) + feature) * LANES, present)
        lengths, present_shares = fma(x, x, lengths), fma(present, shares[feature], present_shares)
    return lengths, present_shares
