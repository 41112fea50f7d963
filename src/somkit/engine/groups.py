"""Groups the units around centres, for rows to which only the triangle inequality applies."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .index import Layout, as_points, parts, scattered
from .kernels.screen import Points
from .kernels.triangle import Groups
from .kernels.vector import LANES

Floats = NDArray[np.float64]
Nearest = Callable[[Floats, Floats, int], tuple[NDArray[np.intp], Floats]]

NO_GROUPS = Groups(
    centres=Points(np.empty((0, 0), np.float32), np.empty(0, np.uint32)),
    members=np.empty(0, np.uint32),
    spans=np.empty(0, np.float32),
    ends=np.empty(0, np.intp),
    nearest=np.empty(0, np.float32),
)


def choose_groups(
    pivots: Floats, radii: Any, shares: Floats, layout: Layout, k: int, nearest: Nearest, budget: float
) -> Groups:
    """The groups that cost a row least; none unless that is less than scoring `budget` units."""
    n_units, n_features = layout.index.codebook.shape
    price = (n_features + 30) / (n_features + 4)  # of a centre, which is scored and then has roots taken
    budget -= price * len(pivots)
    if budget < n_units / 3:
        return NO_GROUPS
    units = parts(layout.points)[0] / np.float64(-2)
    groups = _groups(pivots, units, k, nearest)
    n_listed = shares @ _count_members(pivots, radii, groups, nearest)
    # While a map is young its units lie between the pivots, and need centres of their own.
    n_more = int(2.5 * n_units**0.5)
    if price * n_more + max(1.5 * n_more, n_units / 8) < min(n_listed, budget):
        return _groups(np.vstack([pivots, units[scattered(n_more, n_units)]]), units, k, nearest)
    return groups if n_listed < budget else NO_GROUPS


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
