"""Chooses the cheapest way to search a source's rows. Every way gives the same winners.

Costs are for one row, and counted in units scored. They depend on no timing and on no number of threads.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import shadows
from .index import Layout, scattered
from .kernels.exact import COSINE
from .kernels.search import Index
from .kernels.shadow import Shadows
from .kernels.shortlist import Shortlists
from .pivots import Pivots, choose_pivots
from .shortlists import Nearest, mean_length, shortlists
from .source import Source
from .space import Space
from .threads import serial_blas

_FEWEST_ROWS = 1024
_FEWEST_UNITS = 24
# As many multiplications as the threads would get through while one of them plans.
_PLANNING = 1 << 26
_FINDING_AXES = 400  # takes as long as a plain search of this many rows
_SAMPLE_CELLS = 1 << 17


class Route(NamedTuple):
    """An index, and at most one shortcut."""

    units: Index
    pivots: Pivots | None = None
    lists: Shortlists | None = None
    shadows: Shadows | None = None


def worth_planning(source: Source, n_units: int) -> bool:
    work = source.n_rows * n_units * (source.n_features + 4)
    enough = work > _PLANNING // 2 and work * source.n_passes > 3 * _PLANNING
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
        notes.sample = space.normalize(_sample(source))
    finding_axes = (_FINDING_AXES * n_units + _PLANNING / n_features) / source.n_rows
    has_shadows = layout.ruler.metric <= COSINE and not np.isnan(notes.sample[:16]).any()
    by_shadows = shadows.least_cost(n_units, n_features) + finding_axes if has_shadows else np.inf
    sorting = (10 + 100 / n_features) / source.n_passes  # reading a row once more, and placing it
    if notes.pivots is None:
        budget = min(0.8 * n_units, 1.2 * by_shadows) - sorting  # shadows seldom reach their least cost
        notes.pivots = choose_pivots(source, notes.sample, space, n_units, budget) or False
    route, cost = Route(layout.index), 0.85 * n_units  # a shortcut has to be clearly cheaper
    if pivots := notes.pivots:
        route = Route(layout.index, pivots, lists := shortlists(pivots, layout, zoom, k, nearest, n_units))
        if by_shadows < cost:
            cost = min(cost, mean_length(lists, pivots) + sorting)
    if by_shadows < cost and (found := shadows.shadows_of(layout, notes.sample, k, cost - finding_axes)):
        return Route(found[0], shadows=found[1])
    return route


def _sample(source: Source) -> NDArray[Any]:
    """Rows from all over the source, in no order. An infinity is left for the search to name."""
    wanted = source.n_rows * source.n_passes // 64
    n_rows = max(min(wanted, 2048, _SAMPLE_CELLS * min(source.n_passes, 4) // source.n_features), 256)
    n_rows |= 1  # transposing a power of two would use a fraction of the cache
    rows = replace(source, weights=None).take(scattered(n_rows, source.n_rows)).block(0, n_rows).rows
    return np.where(np.isinf(rows), np.nan, rows) if np.isinf(rows).any() else rows
