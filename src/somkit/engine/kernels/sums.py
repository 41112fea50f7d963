"""Weighted sums over rows, per unit and per feature. Missing cells are left out."""

from typing import Any, NamedTuple

import numpy as np

from .jit import called, inlined, kernel
from .memory import address, load_like, store
from .vector import (
    add,
    eightfold,
    fma,
    fourfold,
    if_at_most,
    lowest_lane,
    onefold,
    stay_apart,
    subtract,
    twofold,
)

# Moments take this many rows at a time, which keeps them in registers in between.
_ROWS_AT_ONCE = 4


class Totals(NamedTuple):
    """Where rows are added up by unit."""

    weights: np.ndarray  # the rows' own; empty where each weighs 1
    origin: np.ndarray  # what each row is measured from
    sums: np.ndarray  # (units, features + 1): the last column takes the weight
    absent: np.ndarray  # (units, features): the weight of missing cells; empty where there are none


@kernel
def add_to_units(rows: Any, units: Any, totals: Totals) -> None:
    """Add each row to its unit, unless that is -1."""
    cells, bare = (address(rows, 0), rows.shape[1]), _bare(totals, True)
    for row in range(len(rows)):
        if units[row] >= 0:
            _add_row(cells, row, units[row], bare)


@inlined
def add_tile(rows: Any, numbers: Any, lanes: int, units: Any, has_missing: bool, totals: Totals) -> None:
    """Add the rows with these `numbers` that have a bit in `lanes` to their first `units`."""
    winners = address(units, 0), units.shape[1]
    _add_lanes((address(rows, 0), rows.shape[1]), numbers, lanes, winners, _bare(totals, has_missing))


@inlined
def _bare(totals: Totals, has_missing: bool) -> Any:
    """Pointers to its four arrays, whether rows have weights, and whether to count gaps."""
    weights, origin, sums, absent = totals
    pointers = address(weights, 0), address(origin, 0), address(sums, 0), address(absent, 0)
    return pointers, len(weights) > 0, has_missing and len(absent) > 0


@called
def _add_lanes(rows: Any, numbers: Any, lanes: int, winners: Any, totals: Any) -> None:
    stay_apart()
    while lanes:
        row = numbers[lowest_lane(lanes)]
        lanes &= lanes - 1
        _add_row(rows, row, winners[0][row * winners[1]], totals)


@inlined
def _add_row(rows: Any, row: int, unit: int, totals: Any) -> None:
    """LLVM's own loop would take the last few features, and so all of a short row, one by one."""
    (cells, width), ((weights, origin, sums, absent), has_weights, has_missing) = rows, totals
    weight, sums = weights[row] if has_weights else 1.0, address(sums, unit * (width + 1))
    sums[width] += weight
    places = address(cells, row * width), origin, sums, address(absent, unit * width)
    for first in range(0, width & -8, 8):
        _add_cells(eightfold(weight), first, places, has_missing)
    if width & 4:
        _add_cells(fourfold(weight), width & -8, places, has_missing)
    if width & 2:
        _add_cells(twofold(weight), width & -4, places, has_missing)
    if width & 1:
        _add_cells(onefold(weight), width & -2, places, has_missing)


@inlined
def _add_cells(weight: Any, first: int, places: Any, has_missing: bool) -> None:
    cells, origin, sums, absent = places
    x = subtract(load_like(weight, cells, first), load_like(weight, origin, first))
    if has_missing:
        store(absent, first, add(load_like(weight, absent, first), if_at_most(x, x, 0.0, weight)))
        x = if_at_most(x, x, x, 0.0)
    store(sums, first, fma(weight, x, load_like(weight, sums, first)))


@kernel
def fill_means(totals: Any, origin: Any, keep: Any, noise: float, means: Any) -> None:
    """A unit's row of `totals` holds its sums, and then one weight for all of them or one for each."""
    n_features = len(origin)
    for unit in range(len(means)):
        sums, kept, mean = totals[unit], keep[unit], means[unit]
        if len(sums) > n_features + 1:
            for feature in range(n_features):
                weight, old = sums[np.uintp(n_features + feature)], kept[feature]
                mean[feature] = origin[feature] + sums[feature] / weight if weight > noise else old
        elif sums[n_features] > noise:
            weight = sums[n_features]
            for feature in range(n_features):
                mean[feature] = origin[feature] + sums[feature] / weight
        else:
            for feature in range(n_features):
                mean[feature] = kept[feature]


@kernel
def fill_totals(sums: Any, absent: Any, totals: Any) -> None:
    """Each unit's sums, and then the weight of the cells that are present in each."""
    n_features = absent.shape[1]
    for unit in range(len(totals)):
        won, row = sums[unit, n_features], totals[unit]
        for feature in range(n_features):
            present = won - absent[unit, feature]
            row[feature] = sums[unit, feature]
            row[np.uintp(n_features + feature)] = present if present > 1e-12 * won else 0.0


@kernel
def add_moments(rows: Any, weights: Any, origin: Any, factor: Any, moments: Any) -> None:
    """Per feature: weight, sum and sum of squares of ``(x - origin) * factor``, least and greatest x."""
    n_rows, n_features = rows.shape
    counts, sums, squares, lows, highs = moments[0], moments[1], moments[2], moments[3], moments[4]
    for first in range(0, n_rows, _ROWS_AT_ONCE):
        some = (
            _weighed(rows, weights, first),
            _weighed(rows, weights, first + 1),
            _weighed(rows, weights, first + 2),
            _weighed(rows, weights, first + 3),
        )
        for feature in range(n_features):
            shift = origin[feature], factor[feature]
            state = counts[feature], sums[feature], squares[feature], lows[feature], highs[feature]
            state = _count(_count(state, some[0], feature, shift), some[1], feature, shift)
            state = _count(_count(state, some[2], feature, shift), some[3], feature, shift)
            counts[feature], sums[feature], squares[feature], lows[feature], highs[feature] = state


@inlined
def _weighed(rows: Any, weights: Any, row: int) -> tuple[Any, float, float]:
    """A row's cells, its weight, and NaN to hide them where it has none or is past the end."""
    weight = 0.0 if row >= len(rows) else weights[row] if len(weights) else 1.0
    return address(rows, min(row, len(rows) - 1) * rows.shape[1]), weight, 1.0 if weight else np.nan


@inlined
def _count(state: Any, row: Any, feature: int, shift: Any) -> Any:
    (count, total, squares, low, high), (cells, weight, veil) = state, row
    x = cells[feature] * veil
    gap = 0.0 if np.isnan(x) else (x - shift[0]) * shift[1]
    count += 0.0 if np.isnan(x) else weight
    low, high = x if x < low else low, x if x > high else high
    return count, total + weight * gap, squares + weight * gap * gap, low, high
