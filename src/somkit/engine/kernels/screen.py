"""The float32 screen, for every metric: fast scores that order the units, and a bound on their rounding."""

from typing import NamedTuple

import numpy as np

from ...types import Singles
from .exact import CHEBYSHEV, COSINE, MANHATTAN
from .jit import called, inlined
from .memory import address, load, load_each, store
from .panels import Panels, Six, note, panels_of, score_products, sixfold, spread, units_of
from .tables import FLOOR
from .tile import Scratch, Tile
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


class FloatBound(NamedTuple):
    """Rounding changes the difference of two scores by at most ``margin + growth * (score + rest)``."""

    margin: Vector
    growth: float
    rest: Vector


def relative_error(n_terms: int) -> float:
    """Bounds the rounding of two sums of `n_terms`, with that of their inputs and their last steps."""
    return _ROUNDOFF * (n_terms + 10)


@inlined
def screen_floats(tile: Tile, metric: int, table: Singles, error: float, scratch: Scratch) -> FloatBound:
    """Score the table's units. `error` is the `relative_error` for the number of features."""
    n_features, cells = table.shape[1] - 2, address(scratch.cells, 0)
    panels, rest = panels_of(table, scratch), tile.squares
    if tile.has_missing and metric == COSINE:
        rest = _score_angles(cells, address(table, table.size - table.shape[1]), panels)
    elif tile.has_missing or metric > COSINE:
        _score_differences(cells, tile.has_missing, metric, panels)
        rest = splat(cells, 0.0)
    else:
        terms = address(scratch.terms, 0)
        n_terms = _drop_zeros(cells, n_features, terms)
        score_products(cells, terms, n_terms, None, panels)
        error -= _ROUNDOFF * (n_features - n_terms)
    return FloatBound(row_margin(tile, metric, error, n_features), 3 * error, rest)


@inlined
def row_margin(tile: Tile, metric: int, error: float, n_features: int) -> Vector:
    """The part of a `FloatBound` that is the same for all units."""
    # A unit at distance D is no longer than |x| + D, so the terms of |x|^2 + |w|^2 - 2 x.w add up to
    # at most 6 |x|^2 + 3 D^2. The other metrics round each cell, and the cells sum to sqrt(n) |x|.
    size = multiply(tile.squares, 6.0) if metric <= COSINE else sqrt(multiply(tile.squares, n_features))
    return fma(size, error, tile.slack)


@inlined
def float_margin(score: Vector, bound: FloatBound) -> Vector:
    """A unit that scores this much more than one with `score`, or with less, is further away."""
    return fma(add(score, bound.rest), bound.growth, bound.margin)


@inlined
def _drop_zeros(cells: Pointer, n_features: int, terms: Pointer) -> int:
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
        stretches = divide(1.0, sqrt(add(squares, 1e-30)))
        lows = note(fma(multiply(products, stretches), -2.0, add(floors, 2.0)), panel, lows, panels)
        # Only a point that stands in for a unit with no direction is longer than 1.
        s = if_at_most(floors, 0.0, if_at_most(squares, 2.0, stretches, np.inf), 0.0)
        worst = maximum(
            maximum(maximum(s[0], s[1]), maximum(s[2], s[3])), maximum(maximum(s[4], s[5]), worst)
        )
    store(panels.slot_lows, 0, lows)
    return add(worst, 1.0)
