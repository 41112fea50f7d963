"""The search and the sums in NumPy, for small jobs that would take less time than compiling the kernels.

Each function takes the arguments of its kernel and gives the same bits, so it never matters which one ran.
"""

from collections.abc import Iterator

import numpy as np

from ..types import Floats, Indices, Mask, Rows
from .kernels import search as search_kernels
from .kernels.exact import CHEBYSHEV, EUCLIDEAN, MetricParams
from .kernels.jit import is_cached
from .kernels.refine import Found
from .kernels.sums import Totals

# The terms, of a distance or a sum, that NumPy gets through while kernels are loaded from disk, and while
# a part of them is compiled.
_TERMS_TO_LOAD, _TERMS_TO_COMPILE = 3e7, 8e8
_TERMS_IN_A_CALL, _TERMS_FOR_A_FEATURE = 20_000, 2000  # whatever the number of rows
_SCORES_AT_ONCE = 1 << 14
_MOST_RANKS_TO_SCREEN = 64


class Budget:
    """NumPy does a process's work until that has cost about what the kernels would, which then take over."""

    def __init__(self, n_terms: float | None = None) -> None:
        self._left = n_terms

    def allows(self, n_terms: float) -> bool:
        if self._left is None:
            self._left = _TERMS_TO_LOAD if is_cached(search_kernels.search) else _TERMS_TO_COMPILE
        self._left -= n_terms + _TERMS_IN_A_CALL
        return self._left > 0


budget = Budget()


def search_cost(n_rows: int, n_units: int, n_features: int, metric: int, k: int) -> float:
    """About what `search` and `add_to_units` take, in terms."""
    per_unit = 1 + n_features / 40 + k / 8 if _screens(metric, n_units, k) else n_features + 8 * (k > 1)
    return n_rows * (n_units * per_unit + (8 + k) * n_features) + _TERMS_FOR_A_FEATURE * n_features


def _screens(metric: int, n_units: int, k: int) -> bool:
    return metric == EUCLIDEAN and k < min(n_units, _MOST_RANKS_TO_SCREEN)


def search(rows: Rows, units: Floats, params: MetricParams, found: Found) -> None:
    """Fill in each row's first k units and their distances. It does not serve the cosine."""
    (nearest, distances), missing = found, np.isnan(rows)
    step, k = max(1, _SCORES_AT_ONCE // len(units)), nearest.shape[1]
    rows, doubtful = rows.astype(np.float64), np.arange(len(rows))
    with np.errstate(all="ignore"):
        if _screens(params.metric, len(units), k):
            doubtful = _screen(rows, missing, units, params, nearest)
            distances[:] = _scores(rows, (column.take(nearest) for column in units.T), k, params)
            budget.allows(len(doubtful) * units.size)
        for start in range(0, len(doubtful), step):
            here = doubtful[start : start + step]
            scores = _scores(rows[here], iter(np.ascontiguousarray(units.T)), len(units), params)
            nearest[here] = scores.argmin(axis=1)[:, None] if k == 1 else scores.argsort(kind="stable")[:, :k]
            distances[here] = np.take_along_axis(scores, nearest[here], axis=1)
        present = np.where(missing.any(axis=1), (params.shares * ~missing).cumsum(axis=1)[:, -1], 1)
        if params.metric != CHEBYSHEV:
            distances /= present[:, None]
        if params.metric == EUCLIDEAN:
            np.sqrt(distances, out=distances)
    nearest[present == 0], distances[present == 0] = -1, np.nan


def _screen(rows: Floats, missing: Mask, units: Floats, params: MetricParams, nearest: Indices) -> Indices:
    """Fill in `nearest` by a matrix product, and return the rows for which its rounding may matter."""
    x, w = np.where(missing, 0, rows - params.origin) * params.scale, (units - params.origin) * params.scale
    squares, k = np.einsum("ij,ij->i", w, w), nearest.shape[1]
    margins = (np.einsum("ij,ij->i", x, x) + squares.max() + 1e-280) * (x.shape[1] + 10) * 2.0**-49
    if (lacking := missing.any(axis=0)).any():  # a missing cell takes its term out of a unit's square
        x, w = np.hstack([x, missing[:, lacking]]), np.hstack([w, w[:, lacking] ** 2 / 2])
    w, lows, step = -2 * w.T, np.empty((len(x), k + 1)), max(1, 8 * _SCORES_AT_ONCE // len(units))
    for start in range(0, len(x), step):
        here = slice(start, start + step)
        scores = x[here] @ w
        scores += squares
        for rank in range(k + 1):
            cells = np.arange(len(scores)), scores.argmin(axis=1)
            lows[here, rank], scores[cells] = scores[cells], np.inf
            nearest[here, rank : rank + 1] = cells[1][:, None]
    return np.flatnonzero(~(np.diff(lows).min(axis=1) > margins))


def _scores(rows: Floats, columns: Iterator[Floats], width: int, params: MetricParams) -> Floats:
    """`exact_score` of every row with `width` units, whose features `columns` gives one by one."""
    combine = np.maximum if params.metric == CHEBYSHEV else np.add
    has_missing, n_features = np.isnan(rows.sum(axis=0)), rows.shape[1]

    def add(sums: Floats, feature: int) -> None:
        terms = rows[:, feature, None] - next(columns)
        terms *= params.scale[feature]
        (np.square if params.metric == EUCLIDEAN else np.abs)(terms, out=terms)
        combine(sums, np.fmax(terms, 0) if has_missing[feature] else terms, out=sums)

    sums = np.zeros((8 if n_features >= 8 else 1, len(rows), width))
    for feature in range(n_features & -8):
        add(sums[feature % 8], feature)
    while len(sums) > 1:
        sums = combine(*np.split(sums, 2))
    for feature in range(n_features & -8, n_features):
        add(sums[0], feature)
    return sums[0]


def add_to_units(rows: Rows, units: Indices, totals: Totals) -> None:
    """Add each row to the first of its `units`, (rows, k), unless that is -1."""
    won = np.flatnonzero(units[:, 0] >= 0)
    weights = totals.weights[won, None] if len(totals.weights) else np.ones((len(won), 1))
    offsets = rows[won] - totals.origin
    if len(totals.absent):
        missing = np.isnan(offsets)
        np.add.at(totals.absent, units[won, 0], weights * missing)
        offsets[missing] = 0
    np.add.at(totals.sums, units[won, 0], np.hstack([weights * offsets, weights]))


def add_moments(rows: Rows, weights: Floats, origin: Floats, factor: Floats, moments: Floats) -> None:
    """Per feature: weight, sum and sum of squares of ``(x - origin) * factor``, least and greatest x."""
    weights = weights[:, None] if len(weights) else np.ones((len(rows), 1))
    present = ~np.isnan(rows) & (weights > 0)
    offsets = np.where(present, (rows - origin) * factor, 0)
    for sums, terms in zip(
        moments, (present * weights, offsets * weights, offsets * weights * offsets), strict=False
    ):
        sums += terms.cumsum(axis=0)[-1]  # `sum` would add in another order
    np.minimum(moments[3], rows.min(axis=0, where=present, initial=np.inf), out=moments[3])
    np.maximum(moments[4], rows.max(axis=0, where=present, initial=-np.inf), out=moments[4])
