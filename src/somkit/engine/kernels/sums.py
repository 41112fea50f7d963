"""Weighted sums over rows, per unit and per feature. Missing cells are left out."""

from typing import Any, NamedTuple

import numpy as np

from .jit import inlined, kernel
from .memory import address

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
    for row in range(len(rows)):
        if units[row] >= 0:
            add_row(rows, row, units[row], len(totals.absent) > 0, totals)


@inlined
def add_row(rows: Any, row: int, unit: int, has_gaps: bool, totals: Totals) -> None:
    n_features, origin = rows.shape[1], address(totals.origin, 0)
    weight = address(totals.weights, 0)[row] if len(totals.weights) else 1.0
    cells, sums = address(rows, row * n_features), address(totals.sums, unit * (n_features + 1))
    sums[n_features] += weight
    if has_gaps:
        absent = address(totals.absent, unit * n_features)
        for feature in range(n_features):
            x = cells[feature] - origin[feature]
            sums[feature] += 0.0 if np.isnan(x) else weight * x
            absent[feature] += weight if np.isnan(x) else 0.0
    else:
        for feature in range(n_features):
            sums[feature] += weight * (cells[feature] - origin[feature])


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
