"""The search and the sums for rows in which each cell has a weight. The lanes hold units here, not rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .exact import Floats, MetricParams, Rows
from .jit import inlined, kernel, strict
from .memory import address, load, store
from .refine import Found
from .vector import LANES, Vector, fma, if_at_most, lanes_at_most, least, lowest_lane, minimum, splat

_ROUNDOFF = 2.0**-24
_TOO_FAR = 1e30  # a squared length past this could overflow float32 in a score


class Scratch(NamedTuple):
    terms: NDArray[np.float32]  # for each feature, what multiplies a unit and what is added to that
    scores: NDArray[np.float32]  # a vector for each panel


@kernel
def search(
    rows: Rows,
    weights: Rows,
    units: Floats,
    panels: NDArray[np.float32],
    params: MetricParams,
    scratch: Scratch,
    found: Found,
) -> None:
    """Screen in float32, and rank in float64 the units that rounding leaves in doubt.

    `panels`, (n_panels, n_features, LANES), holds the units centred and scaled, and then infinities.
    """
    nearest, distances = found
    k, error = nearest.shape[1], _ROUNDOFF * (2 * rows.shape[1] + 16)
    for row in range(len(rows)):
        present, squares = _load(rows[row], weights[row], params, scratch.terms)
        for rank in range(k):
            nearest[row, rank], distances[row, rank] = -1, np.inf
        screened = k <= min(LANES, len(units)) and squares < _TOO_FAR
        limit = np.float32(np.inf)
        if screened:
            length = np.sqrt(_kth_least(_score(panels, scratch), k)) + 16 * _ROUNDOFF * np.sqrt(squares)
            limit = np.float32(length * length * (1 + error) + 1e-30)
        for panel in range(len(panels) if present else 0):
            lanes = (
                lanes_at_most(load(scratch.scores, panel * LANES), limit) if screened else (1 << LANES) - 1
            )
            while lanes:
                unit, lanes = panel * LANES + lowest_lane(lanes), lanes & (lanes - 1)
                if unit < len(units):
                    score = _exact(rows[row], weights[row], units[unit], params.scale)
                    _insert(nearest[row], distances[row], unit, score)
        for rank in range(k):
            distances[row, rank] = np.sqrt(distances[row, rank] / present) if present else np.nan


@inlined
def _load(row: Rows, weights: Rows, params: MetricParams, terms: NDArray[np.float32]) -> tuple[float, float]:
    """Fill `terms`. Returns the share of the row that has weight, and its weighted squared length."""
    absent, present, squares = 0.0, 0.0, 0.0
    for feature in range(len(row)):
        root = np.sqrt(weights[feature])
        x = (row[feature] - params.origin[feature]) * params.scale[feature] * root if root else 0.0
        terms[2 * feature], terms[2 * feature + 1] = -root, x
        squares += x * x + (_TOO_FAR if root > 1e12 else 0.0)
        present += params.shares[feature] if root else 0.0
        absent += 0.0 if root else params.shares[feature]
    return present if absent else 1.0, squares


@inlined
def _score(panels: NDArray[np.float32], scratch: Scratch) -> Vector:
    """Fill `scores`, and return the least in each lane."""
    n_features, terms = panels.shape[1], address(scratch.terms, 0)
    lows = splat(terms, np.inf)
    for panel in range(len(panels)):
        units, sums = address(panels, panel * n_features * LANES), splat(terms, 0.0)
        for feature in range(n_features):
            gaps = fma(load(units, feature * LANES), terms[2 * feature], terms[2 * feature + 1])
            sums = fma(gaps, gaps, sums)
        store(scratch.scores, panel * LANES, sums)
        lows = minimum(sums, lows)
    return lows


@inlined
def _kth_least(lows: Vector, k: int) -> float:
    """At least `k` lanes are no greater, so no unit with a greater score is among the first `k`."""
    low = least(lows)
    for _ in range(k - 1):
        lows = if_at_most(lows, low, np.inf, lows)
        low = least(lows)
    return low


@strict
def _exact(row: Rows, weights: Rows, unit: Floats, scale: Floats) -> float:
    score = 0.0
    for feature in range(len(row)):
        gap = (row[feature] - unit[feature]) * scale[feature]
        score += gap * gap * weights[feature] if weights[feature] else 0.0
    return score


@inlined
def _insert(nearest: NDArray[np.intp], scores: Floats, unit: int, score: float) -> None:
    """Units come in rising order, so of equal ones the first stays ahead."""
    rank = len(nearest)
    while rank and (score < scores[rank - 1] or nearest[rank - 1] < 0):
        rank -= 1
        if rank + 1 < len(nearest):
            nearest[rank + 1], scores[rank + 1] = nearest[rank], scores[rank]
    if rank < len(nearest):
        nearest[rank], scores[rank] = unit, score


@kernel
def add_to_units(
    rows: Rows,
    cells: Rows,
    weights: Floats,
    units: NDArray[np.intp],
    origin: Floats,
    sums: Floats,
    absent: Floats,
) -> None:
    """As the plain kernel does. A cell is absent by as much as its weight falls short of 1."""
    for row in range(len(rows)):
        unit, weight = units[row], weights[row] if len(weights) else 1.0
        if unit < 0:
            continue
        sums[unit, len(origin)] += weight
        for feature in range(len(origin)):
            pull = weight * cells[row, feature]
            sums[unit, feature] += pull * (rows[row, feature] - origin[feature]) if pull else 0.0
            absent[unit, feature] += weight - pull
