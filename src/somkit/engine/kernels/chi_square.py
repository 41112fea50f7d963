"""The search and the sums for rows in which each cell has a weight. The lanes hold units here, not rows."""

from typing import NamedTuple

import numpy as np

from ...types import Floats, Indices, Rows, Singles
from .exact import MetricParams
from .jit import inlined, kernel, strict
from .memory import address, load, store
from .refine import Found
from .vector import (
    LANES,
    Vector,
    add,
    fma,
    if_at_most,
    lanes_at_most,
    least,
    lowest_lane,
    maximum,
    minimum,
    splat,
)

_ROUNDOFF = 2.0**-24
_TOO_FAR = 1e30  # a squared length past this could overflow float32 in a score


class BoxedUnits(NamedTuple):
    """The units, centred and scaled, in patches of the grid. NaN fills the lanes that are left over."""

    members: Indices  # (n_patches, LANES)
    patches: Singles  # (n_patches, n_features, LANES)
    boxes: Singles  # (n_groups, n_features, 2, LANES): the ends of LANES patches at a time


class Scratch(NamedTuple):
    terms: Singles  # for each feature what multiplies a unit, and then what is added to that
    bounds: Singles  # for each patch, a score that none of its units is below
    listed: Indices  # the patches that have been scored
    scores: Singles  # a vector for each of those


@kernel
def search(
    rows: Rows,
    weights: Rows,
    units: Floats,
    layout: BoxedUnits,
    params: MetricParams,
    scratch: Scratch,
    found: Found,
) -> None:
    """Screen in float32, and rank in float64 the units that rounding leaves in doubt."""
    nearest, distances = found
    for row in range(len(rows)):
        values, own, best, scores = rows[row], weights[row], nearest[row], distances[row]
        present, squares = _load(values, own, params, scratch.terms)
        for rank in range(len(best)):
            best[rank], scores[rank] = -1, np.inf
        if present and len(best) <= LANES and squares < _TOO_FAR:
            n_listed, limit = _screen(layout, scratch, len(best), squares)
            for place in range(n_listed):
                lanes = lanes_at_most(load(scratch.scores, place * LANES), limit)
                while lanes:
                    unit, lanes = (
                        layout.members[scratch.listed[place], lowest_lane(lanes)],
                        lanes & (lanes - 1),
                    )
                    _insert(best, scores, unit, _exact(values, own, units[unit], params.scale))
        elif present:
            for unit in range(len(units)):
                _insert(best, scores, unit, _exact(values, own, units[unit], params.scale))
        for rank in range(len(best)):
            scores[rank] = np.sqrt(scores[rank] / present) if present else np.nan


@inlined
def _load(row: Rows, weights: Rows, params: MetricParams, terms: Singles) -> tuple[float, float]:
    """Fill `terms`. Returns the share of the row that has weight, and its weighted squared length."""
    absent, present, squares = 0.0, 0.0, 0.0
    for feature in range(len(row)):
        root = np.sqrt(weights[feature])
        x = (row[feature] - params.origin[feature]) * params.scale[feature] * root if root else 0.0
        terms[feature], terms[len(row) + feature] = -root, x
        squares += x * x + (_TOO_FAR if root > 1e12 else 0.0)
        present += params.shares[feature] if root else 0.0
        absent += 0.0 if root else params.shares[feature]
    return present if absent else 1.0, squares


@inlined
def _screen(layout: BoxedUnits, scratch: Scratch, k: int, squares: float) -> tuple[int, float]:
    """Score the patches whose box may hold one of the first `k` units. Returns how many, and the limit."""
    n_features, first, n_listed = layout.patches.shape[1], _bound(layout, scratch), 1
    lows = _score(layout, scratch, first, 0)
    limit = _limit(lows, k, squares, n_features)
    for group in range(len(layout.boxes)):
        lanes = lanes_at_most(load(scratch.bounds, group * LANES), limit)
        while lanes:
            patch, lanes = group * LANES + lowest_lane(lanes), lanes & (lanes - 1)
            if patch != first and patch < len(layout.patches):
                lows = minimum(_score(layout, scratch, patch, n_listed), lows)
                n_listed += 1
    return n_listed, _limit(lows, k, squares, n_features) if n_listed > 1 else limit


@inlined
def _bound(layout: BoxedUnits, scratch: Scratch) -> int:
    """Fill `bounds` with the scores of the boxes, and return a patch that has the least."""
    n_features, terms = layout.patches.shape[1], address(scratch.terms, 0)
    first, lowest = 0, np.inf
    for group in range(len(layout.boxes)):
        ends, sums = address(layout.boxes, 2 * group * n_features * LANES), splat(terms, 0.0)
        for feature in range(n_features):
            factor, x = terms[feature], terms[n_features + feature]
            below = fma(load(ends, 2 * feature * LANES), -factor, -x)
            residuals = maximum(
                splat(terms, 0.0), maximum(fma(load(ends, (2 * feature + 1) * LANES), factor, x), below)
            )
            sums = fma(residuals, residuals, sums)
        store(scratch.bounds, group * LANES, sums)
        low = least(minimum(sums, np.inf))
        if low < lowest:
            first, lowest = group * LANES + lowest_lane(lanes_at_most(sums, low)), low
    return first


@inlined
def _score(layout: BoxedUnits, scratch: Scratch, patch: int, place: int) -> Vector:
    """List a patch at this place, with its scores."""
    n_features, terms = layout.patches.shape[1], address(scratch.terms, 0)
    units = address(layout.patches, patch * n_features * LANES)
    sums = others = splat(terms, 0.0)
    for feature in range(n_features):
        residuals = fma(load(units, feature * LANES), terms[feature], terms[n_features + feature])
        sums, others = others, fma(residuals, residuals, sums)  # two sums in turn, so that neither waits
    sums = add(sums, others)
    scratch.listed[place] = patch
    store(scratch.scores, place * LANES, sums)
    return minimum(sums, np.inf)


@inlined
def _limit(lows: Vector, k: int, squares: float, n_features: int) -> float:
    """A score past which a unit is farther than `k` of those in `lows`, whatever the rounding."""
    low = least(lows)
    for _ in range(k - 1):
        lows = if_at_most(lows, low, np.inf, lows)
        low = least(lows)
    # The root of a score is off by a few roundoffs of the row's length, and by those of its own sum.
    error = 16 * _ROUNDOFF * np.sqrt(squares)
    return (np.sqrt(low) + error) ** 2 * (1 + _ROUNDOFF * (2 * n_features + 16)) + 1e-30


@strict
def _exact(row: Rows, weights: Rows, unit: Floats, scale: Floats) -> float:
    score = 0.0
    for feature in range(len(row)):
        gap = (row[feature] - unit[feature]) * scale[feature]
        score += gap * gap * weights[feature] if weights[feature] else 0.0
    return score


@inlined
def _insert(nearest: Indices, scores: Floats, unit: int, score: float) -> None:
    """Of equal scores the lower unit goes ahead."""
    rank = len(nearest)
    while rank and (nearest[rank - 1] < 0 or (score, unit) < (scores[rank - 1], nearest[rank - 1])):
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
    units: Indices,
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


@kernel
def fill_weights(rows: Rows, errors: Rows, factors: Floats, weights: Floats) -> int:
    """``(factors / errors) ** 2``. Returns the flat place of a value whose error is not above 0, or -1.

    A cell with no value or no error has the weight 0, and one whose error is -inf or whose factor is 0 has 1.
    """
    wrong = -1
    for row in range(len(rows)):
        for feature in range(len(factors)):
            error, factor = errors[row, feature], factors[feature]
            is_plain, is_missing = (error == -np.inf) | (factor == 0), np.isnan(rows[row, feature])
            weight = 1.0 if is_plain else (factor / error) ** 2
            weights[row, feature] = weight if (weight < np.inf) & ~is_missing else 0.0
            wrong = row * len(factors) + feature if (error <= 0) & ~(is_plain | is_missing) else wrong
    return wrong
