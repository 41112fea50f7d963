"""Weighted sums over rows, per unit and per feature. Missing cells are left out."""

from typing import Any

import numpy as np

from .jit import kernel
from .memory import load_item
from .vector import fmax, fmin


@kernel
def add_to_units(rows: Any, weights: Any, units: Any, origin: Any, sums: Any, absent: Any) -> None:
    """Add each row, less `origin`, to its unit's `sums`, whose last column takes the row's weight.

    Empty `weights` mean 1 for every row. `absent` takes the weight of missing cells; it is empty
    where the rows have none.
    """
    n_features = rows.shape[1]
    for row in range(len(rows)):
        unit = units[row]
        if unit < 0:
            continue
        weight = weights[row] if len(weights) else 1.0
        total, start = sums[unit], row * n_features
        total[n_features] += weight
        if len(absent):
            lacking = absent[unit]
            for feature in range(n_features):
                x = load_item(rows, start + feature) - origin[feature]
                total[feature] += 0.0 if np.isnan(x) else weight * x
                lacking[feature] += weight if np.isnan(x) else 0.0
        else:
            for feature in range(n_features):
                total[feature] += weight * (load_item(rows, start + feature) - origin[feature])


@kernel
def add_moments(rows: Any, weights: Any, origin: Any, factor: Any, moments: Any) -> None:
    """Per feature: weight, sum and sum of squares of ``(x - origin) * factor``, least and greatest x."""
    n_features = rows.shape[1]
    counts, sums, squares, lows, highs = moments[0], moments[1], moments[2], moments[3], moments[4]
    for row in range(len(rows)):
        weight = weights[row] if len(weights) else 1.0
        if weight == 0:
            continue
        for feature in range(n_features):
            x = load_item(rows, row * n_features + feature)
            gap = 0.0 if np.isnan(x) else (x - origin[feature]) * factor[feature]
            counts[feature] += 0.0 if np.isnan(x) else weight
            sums[feature] += weight * gap
            squares[feature] += weight * gap * gap
            lows[feature] = fmin(x, lows[feature])
            highs[feature] = fmax(x, highs[feature])
