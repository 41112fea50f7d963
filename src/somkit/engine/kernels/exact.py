"""The definition of distance, in float64, with the rule for missing values."""

from typing import Any, NamedTuple

import numpy as np

from .jit import inlined, kernel

EUCLIDEAN, COSINE, MANHATTAN, CHEBYSHEV = range(4)
METRICS = {"euclidean": EUCLIDEAN, "cosine": COSINE, "manhattan": MANHATTAN, "chebyshev": CHEBYSHEV}


class MetricParams(NamedTuple):
    """A metric as kernels take it. Under the cosine, rows and units arrive with length 1."""

    metric: int
    origin: np.ndarray
    scale: np.ndarray
    shares: np.ndarray


@kernel
def normalize_rows(rows: Any, scale: Any, normalized: Any) -> bool:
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
def _squared_length(row: Any, scale: Any, factor: float) -> float:
    squares = 0.0
    for feature in range(len(scale)):
        x = row[feature] * scale[feature] * factor
        squares += 0.0 if np.isnan(x) else x * x
    return squares


@inlined
def exact_score(rows: Any, row: int, codebook: Any, unit: int, ruler: MetricParams) -> float:
    """A number that orders the units as their distance does; `as_distance` finishes it."""
    scale, total, stretch = ruler.scale, 0.0, 1.0
    if ruler.metric == COSINE:
        # Over the cells that the row has, the unit is shorter than 1.
        for feature in range(len(scale)):
            weight = codebook[unit, feature] * scale[feature]
            total += 0.0 if np.isnan(rows[row, feature]) else weight * weight
        if total == 0:
            return 4.0  # a unit with no direction is as far as can be
        stretch, total = 1 / np.sqrt(total), 0.0
    if ruler.metric <= COSINE:
        for feature in range(len(scale)):
            gap = (rows[row, feature] - codebook[unit, feature] * stretch) * scale[feature]
            total += gap * gap
        if not np.isnan(total):  # most rows are complete, and testing each cell takes a third longer
            return total
        total = 0.0
        for feature in range(len(scale)):
            gap = (rows[row, feature] - codebook[unit, feature] * stretch) * scale[feature]
            total += 0.0 if np.isnan(gap) else gap * gap
        return total
    for feature in range(len(scale)):
        gap = abs((rows[row, feature] - codebook[unit, feature]) * scale[feature])
        if gap > 0:
            total = total + gap if ruler.metric == MANHATTAN else max(total, gap)
    return total


@inlined
def share_present(rows: Any, row: int, shares: Any) -> float:
    """Exactly 1 for a complete row, so that its distance does not depend on the rows beside it."""
    present = absent = 0.0
    for feature in range(len(shares)):
        has_value = np.float64(rows[row, feature] == rows[row, feature])  # a choice would not be vectorised
        present += has_value * shares[feature]
        absent += (1 - has_value) * shares[feature]
    return present if absent else 1.0


@inlined
def as_distance(score: float, present: float, metric: int) -> float:
    """Sums over features are scaled up by the share of the features that are `present`."""
    if metric == EUCLIDEAN:
        return np.sqrt(score / present)
    if metric == COSINE:
        return score / 2  # 1 - cos = |x - w|^2 / 2 for vectors of length 1
    return score / present if metric == MANHATTAN else score
