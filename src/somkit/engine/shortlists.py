"""Works out, for one codebook, which units have a chance near each pivot."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .groups import NO_GROUPS, Nearest, choose_groups
from .index import Layout, as_points, parts
from .kernels.exact import COSINE
from .kernels.shortlist import N_STEPS, USUAL_STEP, Shortlists, fill_queues
from .kernels.vector import PANEL
from .pivots import Pivots

Floats = NDArray[np.float64]


def shortlists(
    pivots: Pivots, layout: Layout, zoom: float, k: int, nearest: Nearest, budget: float
) -> Shortlists:
    """For a row's first `k` units. ``nearest(points, targets, k)`` measures with the map's metric.

    There are groups only if a row then costs less than scoring `budget` units.
    """
    origin, scale = layout.frame
    scaled = ((pivots.points - origin) * scale).clip(-1e6, 1e6)
    points, radii = as_points(scaled), (zoom * pivots.radii).clip(1e-30, 1e30).astype(np.float32)
    euclidean, n_units, groups = layout.ruler.metric <= COSINE, len(layout.index.codebook), NO_GROUPS
    # Gaps give each unit another length under the cosine, so no triangle holds there.
    if layout.ruler.metric != COSINE and (pivots.has_missing or not euclidean):
        groups = choose_groups(scaled, radii, pivots.shares, layout, k, nearest, budget)
    queues = np.empty((len(scaled) * euclidean, n_units + PANEL), np.uint32)
    queues[:, n_units:] = n_units
    lists = Shortlists(points, radii, queues, np.zeros((len(queues), N_STEPS), np.uint32), groups)
    if euclidean:
        _fill_queues(lists, layout, k)
    return lists


def mean_length(lists: Shortlists, pivots: Pivots) -> float:
    """About how many units a complete row is scored against."""
    return float(pivots.shares @ lists.counts[:, USUAL_STEP + 4])  # a tile reaches a tenth further


def _fill_queues(lists: Shortlists, layout: Layout, k: int) -> None:
    weights, lengths = parts(layout.points)
    lengths = lengths.copy()
    from_pivots = _products(parts(lists.pivots)[0], weights)
    from_pivots += lengths
    rivals = from_pivots.argmin(axis=1)[:, None] if k == 1 else np.argpartition(from_pivots, k - 1)[:, :k]
    scores = from_pivots, _products(weights[rivals[:, 0]], weights)
    steps = np.empty(len(lengths), np.uint32)
    fill_queues(scores, np.ascontiguousarray(rivals), lengths, layout.index.growth, steps, lists)


def _products(few: NDArray[Any], many: NDArray[Any]) -> NDArray[Any]:
    """``-2 u.v`` from rows of ``-2 u`` and ``-2 v``. With long rows BLAS is faster the other way round."""
    return np.ascontiguousarray((many @ (few / -2).T).T) if few.shape[1] > 128 else (few / -2) @ many.T
