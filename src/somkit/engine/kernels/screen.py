"""The float32 screen, for every metric: fast scores that order the units, and a bound on their rounding."""

import numpy as np

from ...types import Singles
from .bounds import Bound
from .exact import CHEBYSHEV, COSINE, MANHATTAN
from .jit import called, inlined
from .memory import address, load, load_each, store
from .panels import Panels, Six, note, panels_of, score_products, sixfold, spread, units_of
from .tables import FLOOR, Table, Units
from .tile import Scratch, Terms, Tile
from .vector import (
    ALL_LANES,
    LANES,
    Pointer,
    Vector,
    absolute,
    add,
    divide,
    fma,
    if_at_most,
    lanes_at_most,
    maximum,
    minimum,
    multiply,
    splat,
    sqrt,
    stay_apart,
)

# Twice float32's unit roundoff, since two scores are compared, and a little more.
_ROUNDOFF = 2.1 * 2.0**-24


def relative_error(n_terms: int) -> float:
    """Bounds the rounding of two sums of `n_terms`, with that of their inputs and their last steps."""
    return _ROUNDOFF * (n_terms + 10)


@inlined
def screen_floats(rows: Singles, _: Table, tile: Tile, units: Units, scratch: Scratch) -> tuple[Terms, Bound]:
    """Score the points that are the `rows` of a table."""
    metric, error = units.params.metric, units.error
    n_features, cells, columns = rows.shape[1] - 2, address(scratch.cells, 0), address(scratch.terms, 0)
    panels, rest, zero = panels_of(rows, len(scratch.panel_lows), scratch), tile.squares, splat(cells, 0.0)
    are_products, n_terms = metric <= COSINE and not tile.has_missing, n_features
    if are_products:
        n_terms = drop_zeros(cells, n_features, columns)
        score_products(cells, columns, n_terms, None, panels)
        error -= _ROUNDOFF * (n_features - n_terms)
    elif metric == COSINE:
        rest = _score_angles(cells, address(rows, rows.size - rows.shape[1]), panels)
    else:
        _score_differences(cells, tile.has_missing, metric, panels)
        rest = zero
    # A unit at distance D is no longer than |x| + D, so the terms of |x|^2 + |w|^2 - 2 x.w add up to
    # at most 6 |x|^2 + 3 D^2. The other metrics round each cell, and the cells sum to sqrt(n) |x|.
    size = multiply(tile.squares, 6.0) if metric <= COSINE else sqrt(multiply(tile.squares, n_features))
    slack, one = fma(size, error, tile.slack), splat(cells, 1.0)
    bound = Bound(rest, one, slack, 3 * error, zero, splat(cells, 1e-20), zero)
    return Terms(cells, columns, n_terms, are_products, metric), bound


@inlined
def drop_zeros(cells: Pointer, n_features: int, terms: Pointer) -> int:
    """Close up the features that are not 0 in every lane, list them in `terms`, and count them.

    The rest add nothing to a dot product. In digits, counts and one-hot columns they are the majority.
    """
    n_terms = 0
    for feature in range(n_features):
        x = load(cells, feature * LANES)
        store(cells, n_terms * LANES, x)
        terms[n_terms] = feature
        n_terms += lanes_at_most(absolute(x), 0.0) != ALL_LANES
    return n_terms


@called
def _score_differences(cells: Pointer, has_missing: bool, metric: int, panels: Panels) -> None:
    stay_apart()
    lows = sixfold(splat(cells, np.inf))
    for panel in range(panels.n_panels):
        units = units_of(panels, panel)
        sums = spread(cells, load_each(units, panels.width + FLOOR))
        if metric == MANHATTAN:
            for feature in range(panels.width - 2):
                sums = add(sums, absolute(_differences(cells, has_missing, units, feature)))
        elif metric == CHEBYSHEV:
            for feature in range(panels.width - 2):
                sums = maximum(sums, absolute(_differences(cells, has_missing, units, feature)))
        else:
            for feature in range(panels.width - 2):
                differences = _differences(cells, True, units, feature)
                sums = fma(differences, differences, sums)
        lows = note(sums, panel, lows, panels)
    store(panels.slot_lows, 0, lows)


@inlined
def _differences(cells: Pointer, has_missing: bool, units: tuple[Pointer, ...], feature: int) -> Six:
    x = load(cells, feature * LANES)
    if has_missing:
        return fma(if_at_most(x, x, 0.5, 0.0), load_each(units, feature), if_at_most(x, x, x, 0.0))
    return fma(splat(x, 0.5), load_each(units, feature), x)  # the table holds -2 w


@called
def _score_angles(cells: Pointer, zero: Pointer, panels: Panels) -> Vector:
    """``2 - 2 cos`` over the cells present, where each unit has a length of its own for each row.

    `zero` is the table's row for the zero vector. The error grows as the shortest of those lengths
    shrinks, so its inverse, plus 1, is returned.
    """
    stay_apart()
    worst, lows = splat(cells, 0.0), sixfold(splat(cells, np.inf))
    for panel in range(panels.n_panels):
        units = units_of(panels, panel)
        floors = spread(cells, load_each(units, panels.width + FLOOR))
        products = squares = minimum(floors, 1e-30)
        for feature in range(panels.width - 2):
            x = load(cells, feature * LANES)
            half = if_at_most(x, x, -0.5, 0.0)
            shift = multiply(half, -zero[feature])
            w = fma(half, load_each(units, feature), shift)
            products = fma(if_at_most(x, x, add(x, shift), 0.0), w, products)
            squares = fma(w, w, squares)
        factors = divide(1.0, sqrt(add(squares, 1e-30)))
        lows = note(fma(multiply(products, factors), -2.0, add(floors, 2.0)), panel, lows, panels)
        # Only a point that stands in for a unit with no direction is longer than 1.
        s = if_at_most(floors, 0.0, if_at_most(squares, 2.0, factors, np.inf), 0.0)
        worst = maximum(
            maximum(maximum(s[0], s[1]), maximum(s[2], s[3])), maximum(maximum(s[4], s[5]), worst)
        )
    store(panels.slot_lows, 0, lows)
    return add(worst, 1.0)
