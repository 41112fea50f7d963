"""Works out, for one codebook, which units have a chance near each pivot."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .index import Layout, as_points, parts, scattered
from .kernels.exact import COSINE
from .kernels.screen import Points
from .kernels.shortlist import Groups, Shortlists, find_entries
from .kernels.vector import LANES
from .pivots import Pivots

Floats = NDArray[np.float64]
Nearest = Callable[[Floats, Floats, int], tuple[NDArray[np.intp], Floats]]

_NO_GROUPS = Groups(
    centres=Points(np.empty((0, 0), np.float32), np.empty(0, np.uint32)),
    members=np.empty(0, np.uint32),
    spans=np.empty(0, np.float32),
    ends=np.empty(0, np.intp),
    nearest=np.empty(0, np.float32),
)


def shortlists(pivots: Pivots, layout: Layout, zoom: float, k: int, nearest: Nearest) -> Shortlists:
    """For a row's first `k` units. ``nearest(points, targets, k)`` measures with the map's metric."""
    origin, scale = layout.frame
    scaled = ((pivots.points - origin) * scale).clip(-1e6, 1e6)
    points, euclidean = as_points(scaled), layout.ruler.metric <= COSINE
    entries = _entries(points, layout, k) if euclidean else np.empty((0, 0), np.float32)
    # Gaps give each unit another length under the cosine, so no triangle holds there.
    if layout.ruler.metric == COSINE or (euclidean and not pivots.has_gaps):
        return Shortlists(points, entries, _NO_GROUPS)
    units = parts(layout.points)[0] / np.float64(-2)
    groups, n_more = _groups(scaled, units, k, nearest), int(2.5 * len(units) ** 0.5)
    # While a map is young its units lie between the pivots, and need centres of their own.
    if pivots.shares @ _count_members(scaled, zoom * pivots.radii, groups, nearest) > 2.5 * n_more:
        groups = _groups(np.vstack([scaled, units[scattered(n_more, len(units))]]), units, k, nearest)
    return Shortlists(points, entries, groups)


def mean_length(lists: Shortlists, pivots: Pivots, zoom: float) -> float:
    """About how many units a complete row is scored against."""
    return float(pivots.shares @ (lists.entries <= 1.1 * zoom * pivots.radii[:, None]).sum(axis=1))


def _entries(pivots: Points, layout: Layout, k: int) -> NDArray[np.float32]:
    (weights, lengths), (pivot_weights, pivot_lengths) = parts(layout.points), parts(pivots)
    lengths = lengths.copy()
    from_pivots = _products(pivot_weights, weights)
    from_pivots += lengths
    rivals = from_pivots.argmin(axis=1)[:, None] if k == 1 else np.argpartition(from_pivots, k - 1)[:, :k]
    from_rivals = _products(weights[rivals[:, 0]], weights)
    entries = np.empty((len(rivals), -(-len(weights) // LANES) * LANES), np.float32)
    scores, rivals = (from_pivots, from_rivals), np.ascontiguousarray(rivals)
    find_entries(scores, rivals, lengths, pivot_lengths.copy(), layout.index.growth, entries)
    return entries


def _products(few: NDArray[Any], many: NDArray[Any]) -> NDArray[Any]:
    """``-2 u.v`` from rows of ``-2 u`` and ``-2 v``. With long rows BLAS is faster the other way round."""
    return np.ascontiguousarray((many @ (few / -2).T).T) if few.shape[1] > 128 else (few / -2) @ many.T


def _groups(centres: Floats, units: Floats, k: int, nearest: Nearest) -> Groups:
    homes, spans = (found[:, 0] for found in nearest(units, centres, 1))
    members = np.lexsort((-spans, homes))
    rounding = 2.0**-22 * np.abs(units).sum(axis=1).max()  # the units have been through float32
    return Groups(
        as_points(centres),
        members.astype(np.uint32),
        (spans[members] * (1 + 1e-6) + rounding).astype(np.float32),
        np.cumsum(np.bincount(homes, minlength=len(centres))),
        (nearest(centres, units, k)[1][:, -1] + rounding).astype(np.float32),
    )


def _count_members(pivots: Floats, radii: Floats, groups: Groups, nearest: Nearest) -> NDArray[np.intp]:
    """Roughly how many units are left for a row near each pivot, if those are the only centres."""
    order, apart = nearest(pivots, pivots, len(pivots))
    apart = np.hypot(np.take_along_axis(apart, order.argsort(), 1), radii[:, None])
    leads = 0.8 * apart - (radii + groups.nearest)[:, None]  # the row with the most gaps decides for a tile
    return (np.repeat(leads, np.diff(groups.ends, prepend=0), axis=1) <= groups.spans).sum(axis=1)
