"""Spares a large map's search the units that cannot win, by the triangle inequality (Orchard 1991).

Some of the units serve as pivots. For a row at the distance r from its nearest pivot, the winner is within
2 r of that pivot. Rows are searched in order of pivot and r, so that those in a tile need the same units.
"""

import numpy as np
from numpy.typing import NDArray

from ..sampling import stratified
from .index import NO_TOTALS, Index
from .kernels.exact import COSINE, MetricParams, Rows
from .kernels.refine import Found
from .kernels.search import Shortlists
from .kernels.vector import LANES
from .source import as_kernel_rows

Floats = NDArray[np.float64]

_RUN = 64  # rows that share a list of units
_SCIPY_METRICS = "euclidean", "euclidean", "cityblock", "chebyshev"


def pays(spared: float, n_rows: int, n_units: int, n_features: int) -> bool:
    """Whether sparing this share of the units repays the sorting. Costs are in terms of a distance."""
    # Each pivot leaves lanes empty in its last tile, and its distances cost about as much as a whole one.
    gain = spared - (2 - spared) * LANES * n_units**0.5 / n_rows
    return gain * n_units * (n_features + 6) > 15_000 + 400 * n_features


class Pivots:
    """About the square root of the `units`, and how far each of them is from every unit."""

    def __init__(self, units: Floats, params: MetricParams) -> None:
        from scipy.spatial.distance import cdist

        chosen = stratified(len(units), int(len(units) ** 0.5))
        self._index, self._metric = Index(as_kernel_rows(units[chosen]), params), params.metric
        points, self._shape = (units - params.origin) * params.scale, units.shape
        self._apart = np.full((len(chosen), len(units) + LANES), np.inf, np.float32)
        self._apart[:, :-LANES] = cdist(points[chosen], points, _SCIPY_METRICS[params.metric])
        self._kth_nearest = {1: np.zeros(len(chosen), np.float32)}
        # Under the cosine, a unit with no direction obeys no triangle.
        self._hold = params.metric != COSINE or units.any(axis=1).all()

    def pay_for(self, rows: Rows, k: int) -> bool:
        """Judged on a few of the rows. The winners are the same either way."""
        homes, reaches = self._reaches(as_kernel_rows(rows[:: len(rows) // 32 + 1]), k)
        spared = (self._apart[homes] > 1.1 * reaches[:, None]).mean()  # a run needs more than its mean row
        return bool(self._hold) and pays(spared, len(rows), *self._shape)

    def search(self, index: Index, rows: Rows, found: Found, measure_every: int) -> bool:
        """As `Index.search`, without sums."""
        homes, reaches = self._reaches(rows, found[0].shape[1])
        order = np.argsort(homes.astype(np.int64) << 32 | reaches.view(np.int32))
        ends = np.cumsum(np.bincount(homes))
        places_left = ends.repeat(np.diff(ends, prepend=0)) - np.arange(1, len(rows) + 1)
        lasts = np.flatnonzero(places_left % _RUN == 0)
        lists = Shortlists(lasts + 1, homes[order[lasts]], reaches[order[lasts]], self._apart)
        rows, in_order = (
            as_kernel_rows(rows.take(order, 0)),
            (np.empty_like(found[0]), np.empty_like(found[1])),
        )
        has_far_rows = index.search(rows, in_order, NO_TOTALS, min(measure_every, 1), lists)
        for results, part in zip(found, in_order[: 1 + bool(measure_every)], strict=False):
            results[order] = part
        return has_far_rows

    def _reaches(self, rows: Rows, k: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Each row's nearest pivot, and how far from that its first k units can be."""
        homes, distances = found = np.empty((len(rows), 1), np.intp), np.empty((len(rows), 1))
        self._index.search(rows, found, NO_TOTALS, 1)
        homes, lengths = homes[:, 0].clip(0), np.sqrt(2 * distances) if self._metric == COSINE else distances
        if k not in self._kth_nearest:
            self._kth_nearest[k] = np.partition(self._apart, k - 1)[:, k - 1].copy()
        kth = self._kth_nearest[k].take(homes)
        with np.errstate(all="ignore"):
            reaches = ((2 * lengths[:, 0] + kth) * (1 + 1e-5) + 1e-12).astype(np.float32)
            reaches[np.isnan(rows @ np.zeros(rows.shape[1], rows.dtype) + reaches)] = np.inf  # missing cells
        return homes, reaches
