"""Chooses the cheapest way to search a source's rows. Every way gives the same winners.

Costs are for one row, and counted in units scored. They depend on no timing and on no number of threads.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import shadows
from .groups import Nearest
from .index import Layout, scattered
from .kernels.exact import COSINE
from .kernels.search import Index
from .kernels.shadow import Shadows
from .kernels.shortlist import Shortlists
from .kernels.tile import PIECE
from .kernels.vector import LANES
from .pivots import Pivots, choose_pivots
from .shortlists import mean_length, shortlists
from .source import Source
from .space import Space
from .threads import serial_blas

_FEWEST_ROWS = 1024
_FEWEST_UNITS = 24
# Planning is priced in the multiplications that the threads would get through while one of them plans.
_SEEDING, _SEEDING_A_CELL = 4e7, 1200
_LISTING = 4e7
# The shares of the plain search that may go into a shortcut that turns out not to pay.
_RISK_ON_PIVOTS, _RISK_ON_SHADOWS = 0.2, 0.4
_SAMPLE_CELLS = 1 << 17


class Route(NamedTuple):
    """An index, and at most one shortcut."""

    units: Index
    pivots: Pivots | None = None
    lists: Shortlists | None = None
    shadows: Shadows | None = None


def worth_planning(source: Source, n_units: int) -> bool:
    work = source.n_rows * n_units * (source.n_features + 4)
    enough = work > 2 * _LISTING and _RISK_ON_PIVOTS * work * source.n_passes > _SEEDING
    return enough and source.n_rows >= _FEWEST_ROWS and n_units >= _FEWEST_UNITS


def route_for(source: Source, layout: Layout, space: Space, zoom: float, k: int, nearest: Nearest) -> Route:
    """The route is planned once, by the first thread to ask."""
    notes = source.notes
    with notes.lock:
        if notes.route is None or notes.route[:2] != (layout, k):
            with serial_blas(), np.errstate(all="ignore"):
                notes.route = layout, k, _plan(source, layout, space, zoom, k, nearest)
        return notes.route[2]


def _plan(source: Source, layout: Layout, space: Space, zoom: float, k: int, nearest: Nearest) -> Route:
    """Each shortcut is tried only if a first estimate of its cost gives it a chance."""
    notes, (n_units, n_features) = source.notes, layout.index.codebook.shape
    if notes.sample is None:
        notes.sample = _sample(source, space, LANES)
    # Long rows are scored only over the features that are not 0 in a tile, so all else weighs more.
    live = max((notes.sample != layout.frame[0]).any(axis=0).mean(), 0.1) if n_features > PIECE else 1.0
    one_unit = source.n_rows * (n_features * live + 4)  # multiplications for all rows
    by_shadows, finding_axes = np.inf, shadows.planning(n_units, n_features) / one_unit
    suits_shadows = layout.ruler.metric <= COSINE and not np.isnan(notes.sample[: shadows.PROBES]).any()
    if suits_shadows and finding_axes < _RISK_ON_SHADOWS * n_units:
        by_shadows = shadows.likely_cost(n_units, n_features, live) + finding_axes
    sorting = (10 + 100 / n_features) / source.n_passes  # reading a row once more, and placing it
    if notes.pivots is None:
        budget = min(0.7 * n_units, by_shadows) - sorting - _LISTING / one_unit
        notes.pivots = _pivots(source, space, n_units, one_unit * n_units, budget) or False
    route, cost = Route(layout.index), 0.9 * n_units  # a shortcut has to be clearly cheaper
    if pivots := notes.pivots:
        route = Route(layout.index, pivots, lists := shortlists(pivots, layout, zoom, k, nearest, n_units))
        if by_shadows < cost:
            cost = min(cost, mean_length(lists, pivots) + sorting)
    if by_shadows < cost and (found := shadows.shadows_of(layout, notes.sample, k, cost, live)):
        return Route(found[0], shadows=found[1])
    return route


def _pivots(source: Source, space: Space, n_units: int, work: float, budget: float) -> Pivots | None:
    """`work` is that of a plain search, in multiplications."""
    wanted = source.n_rows * source.n_passes // 64
    n_rows = max(min(wanted, 2048, _SAMPLE_CELLS * min(source.n_passes, 4) // source.n_features), 256)
    n_rows |= 1  # transposing a power of two would use a fraction of the cache
    if _SEEDING + _SEEDING_A_CELL * n_rows * source.n_features > _RISK_ON_PIVOTS * work * source.n_passes:
        return None
    return choose_pivots(source, _sample(source, space, n_rows), space, n_units, budget)


def _sample(source: Source, space: Space, n_rows: int) -> NDArray[Any]:
    """Rows from all over the source, in no order. An infinity is left for the search to name."""
    rows = replace(source, weights=None).take(scattered(n_rows, source.n_rows)).all_rows()
    return space.normalize(np.where(np.isinf(rows), np.nan, rows) if np.isinf(rows).any() else rows)
