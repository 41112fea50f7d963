"""Searches and sums over rows in compressed sparse form, at a cost that follows their stored cells."""

from typing import NamedTuple

import numpy as np

from ..types import Floats, Indices, Singles
from .kernels.exact import COSINE, MetricParams, as_distance
from .kernels.jit import inlined, kernel
from .kernels.memory import load, prefetch, store
from .kernels.vector import LANES, fma, fmax, fmin, splat

WIDTH = 2 * LANES
DOUBTFUL = -2
_CELLS_AHEAD = 16
_ROUNDOFF = 2.1 * 2.0**-24
# A squared distance this far below the squared lengths that it is made from has too few digits left.
_CANCELLED = 1e-7


class Rows(NamedTuple):
    """Row i has the cells from ``starts[i]`` to ``starts[i + 1]``, each multiplied by ``factors[i]``."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    factors: np.ndarray


class UnitPanels(NamedTuple):
    """A codebook with each feature's weights side by side, since a stored cell needs all of them."""

    units: np.ndarray  # (units, features) float64
    panels: np.ndarray  # (panels, features, WIDTH) float32: -2 w, w being scaled
    squares: np.ndarray  # |w|^2 in float64


@kernel
def lay_out(layout: UnitPanels, scale: Floats, panel: int) -> None:
    """Fill in one panel and the squares of its units."""
    units, weights = layout.units[panel * WIDTH : (panel + 1) * WIDTH], layout.panels[panel]
    for first in range(0, len(scale), 64):  # a part of the panel that stays in the cache
        for place in range(len(units)):
            square = 0.0
            for feature in range(first, min(first + 64, len(scale))):
                weight = units[place, feature] * scale[feature]
                weights[feature, place] = -2 * weight
                square += weight * weight
            layout.squares[panel * WIDTH + place] += square


@kernel
def multiply(rows: Rows, scale: Floats, layout: UnitPanels, scaled: Singles, products: Singles) -> None:
    """-2 x.w in float32, for every row and unit. `scaled` has room for the rows' cells."""
    base, n_rows = rows.starts[0], len(rows.factors)
    for row in range(n_rows):
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            scaled[cell - base] = rows.values[cell] * rows.factors[row] * scale[rows.columns[cell]]
    columns, last = rows.columns[base:], np.uintp(len(scaled) - 1)
    for panel in range(len(layout.panels)):
        weights = layout.panels[panel]
        for row in range(n_rows):
            low = high = splat(scaled, 0.0)
            for cell in range(np.uintp(rows.starts[row] - base), np.uintp(rows.starts[row + 1] - base)):
                at, x = np.intp(columns[cell]) * WIDTH, scaled[cell]
                ahead = np.intp(columns[min(cell + np.uintp(_CELLS_AHEAD), last)]) * WIDTH
                for line in range(0, WIDTH, 16):
                    prefetch(weights, ahead + line)
                low, high = fma(load(weights, at), x, low), fma(load(weights, at + LANES), x, high)
            store(products, row * products.shape[1] + panel * WIDTH, (low, high))


@kernel
def refine(
    rows: Rows,
    params: MetricParams,
    layout: UnitPanels,
    products: Singles,
    units: Indices,
    distances: Floats,
    measure_every: int,
) -> None:
    """Rank in float64 the units that the rounding of `products` leaves in the race.

    A row with a missing cell, or one that float32 or the expanded square cannot judge, becomes DOUBTFUL.
    """
    squares, k, longest = layout.squares, units.shape[1], 0.0
    for square in squares:
        longest = fmax(longest, square)
    for row in range(len(units)):
        length = 0.0
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            length += (rows.values[cell] * rows.factors[row] * params.scale[rows.columns[cell]]) ** 2
        _clear(units, distances, row)
        if not length + longest < 1e30:
            units[row, 0] = DOUBTFUL
            continue
        if length == 0 and params.metric == COSINE:
            continue
        last = np.inf
        for unit in range(len(squares)):
            if squares[unit] + products[row, unit] < last:
                _enter(units, distances, row, unit, squares[unit] + products[row, unit])
                last = distances[row, k - 1] if units[row, k - 1] >= 0 else np.inf
        n_cells = rows.starts[row + 1] - rows.starts[row]
        limit = last + 2 * _ROUNDOFF * (n_cells + 6) * np.sqrt(length * longest) + 1e-15 * longest + 1e-30
        n_close = 0
        for unit in range(len(squares)):
            n_close += squares[unit] + products[row, unit] <= limit
        if n_close > 1 or row & (measure_every - 1) == 0:
            _rank(rows, row, length, params, layout, products, limit, units, distances)


@inlined
def _rank(
    rows: Rows,
    row: int,
    length: float,
    params: MetricParams,
    layout: UnitPanels,
    products: Singles,
    limit: float,
    units: Indices,
    distances: Floats,
) -> None:
    _clear(units, distances, row)
    for unit in range(len(layout.squares)):
        if layout.squares[unit] + products[row, unit] <= limit:
            product, sizes = 0.0, length + layout.squares[unit]
            for cell in range(rows.starts[row], rows.starts[row + 1]):
                scale = params.scale[rows.columns[cell]]
                x = rows.values[cell] * rows.factors[row] * scale
                product += x * (layout.units[unit, rows.columns[cell]] * scale)
            if sizes - 2 * product < _CANCELLED * sizes:
                units[row, 0] = DOUBTFUL
                return
            _enter(units, distances, row, unit, as_distance(sizes - 2 * product, 1.0, params.metric))


@inlined
def _clear(units: Indices, distances: Floats, row: int) -> None:
    for rank in range(units.shape[1]):
        units[row, rank], distances[row, rank] = -1, np.nan


@inlined
def _enter(units: Indices, scores: Floats, row: int, unit: int, score: float) -> None:
    """Put a unit in its place among a row's best. Units come in order, so a tie goes to the lower."""
    rank = units.shape[1]
    while rank > 0 and (units[row, rank - 1] < 0 or score < scores[row, rank - 1]):
        rank -= 1
        if rank + 1 < units.shape[1]:
            units[row, rank + 1], scores[row, rank + 1] = units[row, rank], scores[row, rank]
    if rank < units.shape[1]:
        units[row, rank], scores[row, rank] = unit, score


@kernel
def shrink_to_length_one(rows: Rows, scale: Floats) -> None:
    """Set the factors that give the scaled rows length 1, or 0 for a row with no direction."""
    for row in range(len(rows.factors)):
        peak = square = 0.0
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            peak = fmax(abs(rows.values[cell] * scale[rows.columns[cell]]), peak)
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            x = rows.values[cell] * scale[rows.columns[cell]] / peak
            square += 0.0 if np.isnan(x) else x * x
        rows.factors[row] = 1 / (peak * np.sqrt(square)) if peak else 0.0


@kernel
def add_to_units(
    rows: Rows, order: Indices, weights: Floats, units: Indices, origin: Floats, sums: Floats, absent: Floats
) -> None:
    """Like the dense kernel, but with the rows in this order, on `sums` and `absent` that are still zero."""
    n_features = len(origin)
    for row in order:
        unit, weight = units[row], weights[row] if len(weights) else 1.0
        if unit < 0:
            continue
        sums[unit, n_features] += weight
        for cell in range(rows.starts[row], rows.starts[row + 1]):
            x, feature = rows.values[cell] * rows.factors[row], rows.columns[cell]
            if np.isnan(x) and len(absent):
                absent[unit, feature] += weight
                x = origin[feature]
            sums[unit, feature] += weight * x
    for unit in range(len(sums)):
        total, weight = sums[unit], sums[unit, n_features]
        for feature in range(n_features if weight else 0):
            total[feature] -= weight * origin[feature]


@kernel
def add_moments(
    rows: Rows, weights: Floats, origin: Floats, factor: Floats, moments: Floats, stored: Floats
) -> None:
    """Like the dense kernel, for the stored cells; `stored` takes each feature's count and weight of them."""
    for row in range(len(rows.factors)):
        weight = weights[row] if len(weights) else 1.0
        for cell in range(rows.starts[row], rows.starts[row + 1] if weight else 0):
            x, feature = np.float64(rows.values[cell]), rows.columns[cell]
            stored[0, feature] += 1
            stored[1, feature] += weight
            if not np.isnan(x):
                offset = (x - origin[feature]) * factor[feature]
                moments[0, feature] += weight
                moments[1, feature] += weight * offset
                moments[2, feature] += weight * offset * offset
                moments[3, feature] = fmin(x, moments[3, feature])
                moments[4, feature] = fmax(x, moments[4, feature])
