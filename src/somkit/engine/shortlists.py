"""Works out, for one codebook, which units have a chance near each pivot."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .index import Layout, as_points, parts, scattered
from .kernels.exact import COSINE
from .kernels.screen import Points
from .kernels.shortlist import N_STEPS, USUAL_STEP, Groups, Shortlists, fill_queues
from .kernels.vector import LANES, PANEL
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


def shortlists(
    pivots: Pivots, layout: Layout, zoom: float, k: int, nearest: Nearest, budget: float
) -> Shortlists:
    """For a row's first `k` units. ``nearest(points, targets, k)`` measures with the map's metric.

    There are groups only if a row then costs less than scoring `budget` units.
    """
    origin, scale = layout.frame
    scaled = ((pivots.points - origin) * scale).clip(-1e6, 1e6)
    points, radii = as_points(scaled), (zoom * pivots.radii).clip(1e-30, 1e30).astype(np.float32)
    euclidean, n_units, groups = layout.ruler.metric <= COSINE, len(layout.index.codebook), _NO_GROUPS
    # Gaps give each unit another length under the cosine, so no triangle holds there.
    if layout.ruler.metric != COSINE and (pivots.has_gaps or not euclidean):
        groups = _best_groups(scaled, radii, pivots.shares, layout, k, nearest, budget)
    queues = np.empty((len(scaled) * euclidean, n_units + PANEL), np.uint32)
    queues[:, n_units:] = n_units
    lists = Shortlists(points, radii, queues, np.zeros((len(queues), N_STEPS), np.uint32), groups)
    if euclidean:
        _fill_queues(lists, layout, k)
    return lists


def mean_length(lists: Shortlists, pivots: Pivots) -> float:
    """About how many units a complete row is scored against."""
    return float(pivots.shares @ lists.counts[:, USUAL_STEP + 4])


def _fill_queues(lists: Shortlists, layout: Layout, k: int) -> None:
    weights, lengths = parts(layout.points)
    lengths = lengths.copy()
    from_pivots = _products(parts(lists.pivots)[0], weights)
    from_pivots += lengths
    rivals = from_pivots.argmin(axis=1)[:, None] if k == 1 else np.argpartition(from_pivots, k - 1)[:, :k]
    scores, steps = (
        (from_pivots, _products(weights[rivals[:, 0]], weights)),
        np.empty(len(lengths), np.uint32),
    )
    fill_queues(scores, np.ascontiguousarray(rivals), lengths, layout.index.growth, steps, lists)


def _products(few: NDArray[Any], many: NDArray[Any]) -> NDArray[Any]:
    """``-2 u.v`` from rows of ``-2 u`` and ``-2 v``. With long rows BLAS is faster the other way round."""
    return np.ascontiguousarray((many @ (few / -2).T).T) if few.shape[1] > 128 else (few / -2) @ many.T


def _best_groups(
    pivots: Floats, radii: Any, shares: Floats, layout: Layout, k: int, nearest: Nearest, budget: float
) -> Groups:
    n_units, n_features = layout.index.codebook.shape
    price, n_more = (n_features + 30) / (n_features + 4), int(2.5 * n_units**0.5)
    budget -= price * len(pivots)
    if budget < n_units / 3:
        return _NO_GROUPS
    units = parts(layout.points)[0] / np.float64(-2)
    groups = _groups(pivots, units, k, nearest)
    n_listed = shares @ _count_members(pivots, radii, groups, nearest)
    # While a map is young its units lie between the pivots, and need centres of their own.
    if price * n_more + max(1.5 * n_more, n_units / 8) < min(n_listed, budget):
        return _groups(np.vstack([pivots, units[scattered(n_more, n_units)]]), units, k, nearest)
    return groups if n_listed < budget else _NO_GROUPS


def _groups(centres: Floats, units: Floats, k: int, nearest: Nearest) -> Groups:
    homes, spans = (found[:, 0] for found in nearest(units, centres, 1))
    members = np.argsort(-spans)
    members = members[np.argsort(homes[members].astype(np.uint16), kind="stable")]
    rounding = 2.0**-22 * np.abs(units).sum(axis=1).max()  # the units have been through float32
    return Groups(
        as_points(centres),
        np.append(members, [len(units)] * LANES).astype(np.uint32),
        np.append(spans[members] * (1 + 1e-6) + rounding, [0] * LANES).astype(np.float32),
        np.cumsum(np.bincount(homes, minlength=len(centres))),
        (nearest(centres, units, k)[1][:, -1] + rounding).astype(np.float32),
    )


def _count_members(pivots: Floats, radii: Floats, groups: Groups, nearest: Nearest) -> NDArray[np.intp]:
    """Roughly how many units are left for a row near each pivot, if those are the only centres."""
    order, apart = nearest(pivots, pivots, len(pivots))
    apart = np.hypot(np.take_along_axis(apart, order.argsort(), 1), radii[:, None])
    leads = 0.8 * apart - (radii + groups.nearest)[:, None]  # the row with the most gaps decides for a tile
    return (np.repeat(leads, np.diff(groups.ends, prepend=0), axis=1) <= groups.spans[:-LANES]).sum(axis=1)
