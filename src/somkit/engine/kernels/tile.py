"""Loads a tile of rows into the vector lanes, one row a lane, centred and scaled, in float32."""

from typing import Any, NamedTuple

import numpy as np

from .exact import COSINE, MetricParams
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
    has_missing: bool
    has_far_rows: bool


@inlined
def load_tile(
    rows: Any, starts: Any, frame: Any, ruler: MetricParams, cells: Any, error: float, ahead: int
) -> Tile:
    """Load the rows at the offsets `starts`. `error` is the relative rounding error of a score's sum.

    `frame` holds an origin and a scale in the rows' own precision. `cells` takes a vector for each
    feature; if there are gaps, those stay NaN and the rest is doubled. As many rows are fetched meanwhile:
    those from `ahead` on or, if that is negative, those at the offsets that follow in `starts`.
    """
    n_features = rows.shape[1]
    origin, scale = address(frame, 0), address(frame, n_features)
    lengths = other = splat(cells, 0.0)
    for first in range(0, n_features - 3, 4):
        x = load_columns(rows, starts, first, origin, scale)
        _fetch(rows, starts, ahead, first, 4)
        store(cells, first * LANES, x)
        lengths, other = fma(x[0], x[0], fma(x[1], x[1], lengths)), fma(x[2], x[2], fma(x[3], x[3], other))
    for feature in range(n_features & -4, n_features):
        column = load_column(rows, starts, feature, origin[feature], scale[feature])
        _fetch(rows, starts, ahead, feature, 1)
        store(cells, feature * LANES, column)
        lengths = fma(column, column, lengths)
    lengths = add(lengths, other)

    floor, usable, has_far_rows = splat(cells, 1 / _TOO_FAR), ALL_LANES, False
    has_missing = lanes_at_most(lengths, _TOO_FAR) != ALL_LANES
    if has_missing:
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
    return Tile(lengths, fma(size, error, floor), usable, has_missing, has_far_rows)


@inlined
def _fetch(rows: Any, starts: Any, ahead: int, first: int, n_columns: int) -> None:
    """These columns' share of the lines: a few at a time, since the processor drops a burst."""
    for step in range(-(-n_columns * LANES // per_line(rows))):
        line = first * LANES // per_line(rows) + step
        if ahead < 0:
            prefetch(rows, starts[LANES + line % LANES] + line // LANES * per_line(rows))
        else:
            prefetch(rows, ahead * rows.shape[1] + line * per_line(rows))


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
        store(cells, feature * LANES, add(x, x))
        lengths = if_at_most(x, x, fma(x, x, lengths), lengths)
        present_shares = if_at_most(x, x, add(present_shares, shares[feature]), present_shares)
    return lengths, present_shares
