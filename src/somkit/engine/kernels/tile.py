"""Loads a tile of rows into the vector lanes, one row a lane, centred and scaled, in float32."""

from typing import Any, NamedTuple

import numpy as np

from .exact import COSINE, Ruler
from .jit import inlined
from .memory import load, load_columns, load_few_columns, prefetch, store
from .vector import (
    ALL_LANES,
    LANES,
    PANEL,
    absolute,
    add,
    fma,
    if_at_most,
    lanes_at_most,
    multiply,
    splat,
    sqrt,
)

# Where things are in a tile's buffer: three vectors for `scan`, the features, and as many again that
# are 1 where a cell is present.
LENGTHS, LIMIT, LOW, CELLS = (vector * LANES for vector in range(4))

# Longer dot products are summed in pieces, which divides their worst rounding error.
PIECE = 64
# A squared length past this could overflow float32 in a score.
_TOO_FAR = 1e30


class Tile(NamedTuple):
    """What `load_tile` found out about its rows."""

    margin: Any  # the part of a score's error bound that does not grow with the score
    usable: int  # a bit for each lane that has a value
    has_gaps: bool
    has_far_rows: bool
    n_live: int  # how many features the buffer holds


@inlined
def load_tile(rows: Any, starts: Any, ruler: Ruler, buffer: Any, live: Any, error: float) -> Tile:
    """Load the rows at the offsets `starts`. `error` is the relative rounding error of a score's sum."""
    n_features = rows.shape[1]
    if n_features < 4:
        store(buffer, CELLS, load_few_columns(rows, starts, n_features, ruler.origin, ruler.scale))
    else:
        for feature in range(0, n_features, 4):
            first = min(feature, n_features - 4)
            store(buffer, CELLS + first * LANES, load_columns(rows, starts, first, ruler.origin, ruler.scale))
    lengths = other = splat(buffer, 0.0)
    for feature in range(n_features):
        x = load(buffer, CELLS + feature * LANES)
        lengths, other = other, fma(x, x, lengths)
    lengths = add(lengths, other)

    floor, usable, has_far_rows = splat(buffer, 1 / _TOO_FAR), ALL_LANES, False
    has_gaps = lanes_at_most(lengths, _TOO_FAR) != ALL_LANES
    if has_gaps:
        lengths, shares, n_present = _mark_gaps(buffer, ruler.shares)
        usable ^= lanes_at_most(shares, 0.0)
        has_far_rows = lanes_at_most(lengths, _TOO_FAR) != ALL_LANES
        # An infinite margin sends every unit on to float64. The screen cannot judge a row that
        # overflows, nor a cosine whose units would each need a new length.
        floor = if_at_most(lengths, _TOO_FAR, floor, np.inf)
        if ruler.metric == COSINE:
            floor = if_at_most(n_present, n_features - 1, np.inf, floor)
        floor = if_at_most(shares, 0.0, -np.inf, floor)
        for at in range(CELLS, CELLS + n_features * LANES if has_far_rows else 0, LANES):
            store(buffer, at, if_at_most(lengths, _TOO_FAR, load(buffer, at), 0.0))
        lengths = if_at_most(lengths, _TOO_FAR, lengths, 0.0)
    store(buffer, LENGTHS, lengths)
    # A unit at distance D is no longer than |x| + D, so the terms of |x|^2 + |w|^2 - 2 x.w add up to
    # at most 6 |x|^2 + 3 D^2. The other metrics round each cell, and the cells sum to sqrt(n) |x|.
    size = multiply(lengths, 6.0) if ruler.metric <= COSINE else sqrt(multiply(lengths, n_features))
    n_live = n_features
    if ruler.metric <= COSINE and (has_gaps or n_features > PIECE):
        n_live = _drop_zeros(buffer, n_features, live)
    return Tile(fma(size, error, floor), usable, has_gaps, has_far_rows, n_live)


@inlined
def _drop_zeros(buffer: Any, n_features: int, live: Any) -> int:
    """Close up the features that are not 0 in every lane, and list them in `live`.

    The rest add nothing to a dot product. In digits, counts and one-hot columns they are the majority.
    """
    n_live = 0
    for feature in range(n_features):
        x = load(buffer, CELLS + feature * LANES)
        store(buffer, CELLS + n_live * LANES, x)
        live[n_live] = feature * PANEL
        n_live += lanes_at_most(absolute(x), 0.0) != ALL_LANES
    return n_live


@inlined
def _mark_gaps(buffer: Any, shares: Any) -> tuple[Any, Any, Any]:
    lengths = present_shares = n_present = splat(buffer, 0.0)
    for feature in range(len(shares)):
        x = load(buffer, CELLS + feature * LANES)
        present, x = if_at_most(x, x, 1.0, 0.0), if_at_most(x, x, x, 0.0)
        store(buffer, CELLS + feature * LANES, x)
        store(buffer, CELLS + (len(shares) + feature) * LANES, present)
        lengths, n_present = fma(x, x, lengths), add(n_present, present)
        present_shares = fma(present, shares[feature], present_shares)
    return lengths, present_shares, n_present


@inlined
def prefetch_rows(rows: Any, first: int) -> None:
    """Have the tile from row `first` on its way while this one is scored; long rows fetch themselves."""
    start = first * rows.shape[1]
    for offset in range(start, start + LANES * min(rows.shape[1], 64), 64 // rows.itemsize):
        prefetch(rows, offset)
