"""Works out, for one codebook, which units have a chance near each pivot."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .index import Layout, as_points, parts
from .kernels.exact import COSINE
from .kernels.screen import Points
from .kernels.shortlist import Shortlists, find_entries
from .kernels.vector import LANES
from .pivots import Pivots

Floats = NDArray[np.float64]
Nearest = Callable[[Floats, Floats, int], tuple[NDArray[np.intp], Floats]]

_NO_GROUPS = np.empty(0, np.uint32), np.empty(0, np.float32), np.empty(0, np.intp), np.empty(0, np.float32)


def shortlists(pivots: Pivots, layout: Layout, k: int, nearest: Nearest) -> Shortlists:
    """For a row's first `k` units. ``nearest(points, targets, k)`` measures with the map's metric."""
    origin, scale = layout.frame
    scaled = ((pivots.points - origin) * scale).clip(-1e6, 1e6)
    points, euclidean = as_points(scaled), layout.ruler.metric <= COSINE
    entries = _entries(points, layout, k) if euclidean else np.empty((0, 0), np.float32)
    if euclidean and not pivots.has_gaps:
        return Shortlists(points, entries, *_NO_GROUPS)
    return Shortlists(points, entries, *_groups(scaled, parts(layout.points)[0] / np.float64(-2), k, nearest))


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


def _groups(pivots: Floats, units: Floats, k: int, nearest: Nearest) -> tuple[NDArray[Any], ...]:
    homes, spans = (found[:, 0] for found in nearest(units, pivots, 1))
    members = np.lexsort((-spans, homes))
    rounding = 2.0**-22 * np.abs(units).sum(axis=1).max()  # the units have been through float32
    return (
        members.astype(np.uint32),
        (spans[members] * (1 + 1e-6) + rounding).astype(np.float32),
        np.cumsum(np.bincount(homes, minlength=len(pivots))),
        (nearest(pivots, units, k)[1][:, -1] + rounding).astype(np.float32),
    )
