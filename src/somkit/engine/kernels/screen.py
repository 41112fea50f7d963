"""Fast float32 scores of a tile of rows, one row a lane, against a panel of six units.

A score is the distance, squared for the Euclidean and cosine metrics. It is only a screen: it comes
with a bound on its rounding error, and whatever lies within that bound is settled in float64.
"""

from typing import Any, NamedTuple

import numpy as np

from .exact import CHEBYSHEV, COSINE, MANHATTAN, Ruler
from .jit import inlined
from .vector import (
    ALL_LANES,
    LANES,
    PANEL,
    absolute,
    add,
    fma,
    if_at_most,
    lanes_at_most,
    load,
    load_columns,
    load_item,
    load_panel,
    maximum,
    multiply,
    splat,
    sqrt,
    store,
)

# Long dot products are summed in pieces, which divides their worst rounding error.
PIECE = 64
# A squared length past this could overflow float32 in a score.
_TOO_FAR = 1e30
# Twice float32's unit roundoff, since two scores are compared, and a little more.
_ROUNDOFF = 2.1 * 2.0**-24


class Tile(NamedTuple):
    """What `load_tile` found out about the rows that it put into the lanes."""

    lengths: Any  # squared
    margin: Any  # the part of the error bound that does not grow with the score
    usable: int  # a bit for each lane that has a value
    has_gaps: bool
    has_far_rows: bool


def relative_error(n_terms: int) -> float:
    """Bounds the rounding of two sums of `n_terms`, with that of their inputs and their last steps."""
    return _ROUNDOFF * (n_terms + 6)


@inlined
def load_tile(rows: Any, starts: Any, ruler: Ruler, cells: Any, error: float) -> Tile:
    """Put the rows at `starts`, centred and scaled, into ``cells[0]``; ``cells[1]`` is -1, or 0 at gaps."""
    n_features = rows.shape[1]
    lengths = splat(cells, 0.0)
    if n_features < 4:
        for feature in range(n_features):
            origin, scale = ruler.origin[feature], ruler.scale[feature]
            for lane in range(LANES):
                cells[0, feature, lane] = (load_item(rows, starts[lane] + feature) - origin) * scale
    else:
        for feature in range(0, n_features, 4):
            first = min(feature, n_features - 4)
            store(cells, first * LANES, load_columns(rows, starts, first, ruler.origin, ruler.scale))
    for feature in range(n_features):
        x = load(cells, feature * LANES)
        lengths = fma(x, x, lengths)

    usable, has_far_rows = ALL_LANES, False
    floor = splat(cells, 1 / _TOO_FAR)
    has_gaps = lanes_at_most(lengths, _TOO_FAR) != ALL_LANES
    if has_gaps or ruler.metric > COSINE:
        lengths, shares = _mark_gaps(cells, ruler.shares)
        usable ^= lanes_at_most(shares, 0.0)
        has_far_rows = lanes_at_most(lengths, _TOO_FAR) != ALL_LANES
        # An infinite margin sends every unit on to float64. The screen cannot judge a row that
        # overflows, nor a cosine whose units would each need a new length.
        floor = if_at_most(lengths, _TOO_FAR, floor, np.inf)
        if ruler.metric == COSINE:
            floor = _infinite_at_gaps(cells, floor)
        if has_far_rows:
            for feature in range(n_features):
                x = load(cells, feature * LANES)
                store(cells, feature * LANES, if_at_most(lengths, _TOO_FAR, x, 0.0))
    # Only units about as long as the row can win, so the row's length bounds each term of the sum.
    size = lengths if ruler.metric <= COSINE else sqrt(multiply(lengths, n_features))
    return Tile(lengths, fma(size, 4 * error, floor), usable, has_gaps, has_far_rows)


@inlined
def _mark_gaps(cells: Any, shares: Any) -> tuple[Any, Any]:
    lengths = present_shares = splat(cells, 0.0)
    for feature in range(len(shares)):
        x = load(cells, feature * LANES)
        present, x = if_at_most(x, x, 1.0, 0.0), if_at_most(x, x, x, 0.0)
        store(cells, feature * LANES, x)
        store(cells, (len(shares) + feature) * LANES, multiply(present, -1.0))
        lengths, present_shares = fma(x, x, lengths), fma(present, shares[feature], present_shares)
    return lengths, present_shares


@inlined
def _infinite_at_gaps(cells: Any, values: Any) -> Any:
    n_features = cells.shape[1]
    for feature in range(n_features, 2 * n_features):
        values = if_at_most(load(cells, feature * LANES), -1.0, values, np.inf)
    return values


@inlined
def _add_products(sums: Any, cells: Any, weights: Any, panel: int, first: int) -> Any:
    n_features = cells.shape[1]
    for feature in range(first, min(first + PIECE, n_features)):
        x = load(cells, feature * LANES)
        sums = fma(x, load_panel(weights, (panel * n_features + feature) * PANEL), sums)
    return sums


@inlined
def _differences(cells: Any, weights: Any, panel: int, feature: int) -> Any:
    n_features = cells.shape[1]
    x, minus_present = load(cells, feature * LANES), load(cells, (n_features + feature) * LANES)
    return fma(minus_present, load_panel(weights, (panel * n_features + feature) * PANEL), x)


@inlined
def score_panel(tile: Tile, cells: Any, weights: Any, norms: Any, panel: int, metric: int) -> Any:
    """Six vectors: the scores of the tile's rows against each unit of the panel. Padding scores infinity."""
    n_features = cells.shape[1]
    zero = splat(cells, 0.0)
    sums = zeros = (zero, zero, zero, zero, zero, zero)
    if metric <= COSINE and not tile.has_gaps:
        # |x - w|^2 = |w|^2 - 2 (x.w - |x|^2 / 2), at one operation a feature
        start = multiply(tile.lengths, -0.5)
        sums = _add_products((start, start, start, start, start, start), cells, weights, panel, 0)
        for first in range(PIECE, n_features, PIECE):
            sums = add(sums, _add_products(zeros, cells, weights, panel, first))
        return fma(sums, -2.0, load_panel(norms, panel * PANEL))

    # A loop for each metric: a branch inside one loop would cost the registers that hold the sums.
    if metric == MANHATTAN:
        for feature in range(n_features):
            sums = add(sums, absolute(_differences(cells, weights, panel, feature)))
    elif metric == CHEBYSHEV:
        for feature in range(n_features):
            sums = maximum(sums, absolute(_differences(cells, weights, panel, feature)))
    else:
        for feature in range(n_features):
            differences = _differences(cells, weights, panel, feature)
            sums = fma(differences, differences, sums)
    return if_at_most(load_panel(norms, panel * PANEL), _TOO_FAR, sums, np.inf)
