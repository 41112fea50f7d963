"""The search and the sums in NumPy, for small jobs that would take less time than compiling the kernels.

Each function takes the arguments of its kernel and gives the same bits, so it never matters which one ran.
"""

import numpy as np
from numpy.typing import NDArray

from .kernels import search as search_kernels
from .kernels.exact import CHEBYSHEV, EUCLIDEAN, Floats, MetricParams, Rows
from .kernels.jit import is_cached
from .kernels.refine import Found
from .kernels.sums import Totals

# The terms, of a distance or a sum, that NumPy gets through while kernels are loaded from disk, and while
# a part of them is compiled.
_TERMS_TO_LOAD, _TERMS_TO_COMPILE = 3e7, 8e8
_TERMS_IN_A_CALL = 20_000
_SCORES_AT_ONCE = 1 << 14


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


def search(rows: Rows, units: Floats, params: MetricParams, found: Found) -> None:
    """Fill in each row's first k units and their distances. It does not serve the cosine."""
    (nearest, distances), missing = found, np.isnan(rows)
    step, k = max(1, _SCORES_AT_ONCE // len(units)), nearest.shape[1]
    with np.errstate(all="ignore"):
        for start in range(0, len(rows), step):
            here = slice(start, start + step)
            scores = _scores(rows[here].astype(np.float64), units, params)
            nearest[here] = scores.argmin(axis=1)[:, None] if k == 1 else scores.argsort(kind="stable")[:, :k]
            distances[here] = np.take_along_axis(scores, nearest[here], axis=1)
        present = np.where(missing.any(axis=1), (params.shares * ~missing).cumsum(axis=1)[:, -1], 1)
        if params.metric != CHEBYSHEV:
            distances /= present[:, None]
        if params.metric == EUCLIDEAN:
            np.sqrt(distances, out=distances)
    nearest[present == 0], distances[present == 0] = -1, np.nan


def _scores(rows: Floats, units: Floats, params: MetricParams) -> Floats:
    """`exact_score` of every row and unit, with its order of additions."""
    combine = np.maximum if params.metric == CHEBYSHEV else np.add
    has_missing = np.isnan(rows.sum(axis=0))
    n_features, columns = rows.shape[1], np.ascontiguousarray(units.T)

    def total(sums: Floats, features: range) -> Floats:
        for feature in features:
            terms = rows[:, feature, None] - columns[feature]
            terms *= params.scale[feature]
            (np.square if params.metric == EUCLIDEAN else np.abs)(terms, out=terms)
            combine(sums, np.fmax(terms, 0) if has_missing[feature] else terms, out=sums)
        return sums

    sums = np.zeros((8 if n_features >= 8 else 1, len(rows), len(units)))
    for lane, running in enumerate(sums):
        total(running, range(lane, n_features & -8, 8))
    while len(sums) > 1:
        sums = combine(*np.split(sums, 2))
    return total(sums[0], range(n_features & -8, n_features))


def add_to_units(rows: Rows, units: NDArray[np.intp], totals: Totals) -> None:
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
