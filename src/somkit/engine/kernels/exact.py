"""The definition of distance, in float64, with the rule for missing cells."""

from typing import NamedTuple

import numpy as np

from ...types import Floats, Rows
from .jit import inlined, kernel, strict
from .memory import address, load_like
from .vector import (
    Pointer,
    Vector,
    absolute,
    add,
    eightfold,
    greatest,
    lane_sum,
    maximum,
    multiply,
    onefold,
    subtract,
)

EUCLIDEAN, COSINE, MANHATTAN, CHEBYSHEV = range(4)
METRICS = {"euclidean": EUCLIDEAN, "cosine": COSINE, "manhattan": MANHATTAN, "chebyshev": CHEBYSHEV}


class MetricParams(NamedTuple):
    """A metric as kernels take it. Under the cosine, rows and units arrive with length 1."""

    metric: int
    origin: Floats
    scale: Floats
    shares: Floats


@kernel
def normalize_rows(rows: Rows, scale: Floats, normalized: Floats) -> bool:
    """Give each scaled row length 1 over the cells that it has. Returns whether one was extreme."""
    any_extreme = False
    for row in range(len(rows)):
        factor, squares = 1.0, _squared_length(rows[row], scale, 1.0)
        if not 1e-280 < squares < 1e280:
            any_extreme, factor = True, 1e-170 if squares > 1 else 1e170
            squares = _squared_length(rows[row], scale, factor)
        factor /= np.sqrt(squares)
        for feature in range(len(scale)):
            normalized[row, feature] = rows[row, feature] * factor if squares else np.nan
    return any_extreme


@inlined
def _squared_length(row: Rows, scale: Floats, factor: float) -> float:
    squares = 0.0
    for feature in range(len(scale)):
        x = row[feature] * scale[feature] * factor
        squares += 0.0 if np.isnan(x) else x * x
    return squares


@strict
def exact_score(rows: Rows, row: int, codebook: Floats, unit: int, params: MetricParams) -> float:
    """A number that orders the units as their distance does; `as_distance` finishes it.

    All arrays are C-ordered. Features are added in eight running sums, and the last few one by one.
    """
    metric, n_features, factor = params.metric, len(params.scale), 1.0
    pair = address(rows, row * n_features), address(codebook, unit * n_features), address(params.scale, 0)
    if metric == COSINE:
        squares = _squares_where_present(pair, n_features)
        if squares == 0:
            return 4.0  # a unit with no direction is as far as can be
        factor = 1 / np.sqrt(squares)
    sums = eightfold(0.0)
    for first in range(0, n_features & -8, 8):
        sums = _add_terms(sums, pair, first, factor, metric)
    total = onefold(greatest(sums) if metric == CHEBYSHEV else lane_sum(sums))
    for feature in range(n_features & -8, n_features):
        total = _add_terms(total, pair, feature, factor, metric)
    return lane_sum(total)


@strict
def _add_terms(sums: Vector, pair: tuple[Pointer, ...], first: int, factor: float, metric: int) -> Vector:
    x, w, scale = load_like(sums, pair[0], first), load_like(sums, pair[1], first), pair[2]
    if metric == COSINE:
        w = multiply(w, factor)
    terms = multiply(subtract(x, w), load_like(sums, scale, first))
    terms = maximum(multiply(terms, terms) if metric <= COSINE else absolute(terms), 0.0)  # 0 for NaN
    return maximum(sums, terms) if metric == CHEBYSHEV else add(sums, terms)


@inlined
def _squares_where_present(pair: tuple[Pointer, ...], n_features: int) -> float:
    """The unit's squared length over the cells that the row has."""
    (x, w, scale), total = pair, 0.0
    for feature in range(n_features):
        weight = w[feature] * scale[feature]
        total += 0.0 if np.isnan(x[feature]) else weight * weight
    return total


@strict
def share_present(rows: Rows, row: int, shares: Floats) -> float:
    """Exactly 1 for a complete row, so that its distance does not depend on the rows beside it."""
    present, is_complete = 0.0, True
    for feature in range(len(shares)):
        is_complete &= rows[row, feature] == rows[row, feature]
    if is_complete:
        return 1.0
    for feature in range(len(shares)):
        present += shares[feature] * (rows[row, feature] == rows[row, feature])
    return present


@strict
def as_distance(score: float, present: float, metric: int) -> float:
    """Sums over features are scaled up by the share of the features that are `present`."""
    if metric == EUCLIDEAN:
        return np.sqrt(score / present)
    if metric == COSINE:
        return score / 2  # 1 - cos = |x - w|^2 / 2 for vectors of length 1
    return score / present if metric == MANHATTAN else score
