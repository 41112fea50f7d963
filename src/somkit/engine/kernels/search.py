"""The winner search: list the units that can win, screen them in float32, settle doubts in float64.

Rows sit in the vector lanes, so no step crosses lanes. Numba compiles the kernel anew for each
shortcut that is not None, so a search pays only for what it uses.
"""

from typing import Any, NamedTuple

import numpy as np

from . import settle
from .exact import COSINE, MetricParams
from .jit import inlined, kernel
from .memory import address, load, scatter
from .screen import TAG, Points, Scratch, keep, lowest, only_point, score, sort_lowest
from .shadow import score_shadows
from .shortlist import list_by_planes
from .sums import Totals, add_tile
from .tile import Tile, load_tile
from .triangle import list_by_triangle
from .vector import ALL_LANES, LANES, PANEL, add, fma, lanes_at_most, minimum, splat, subtract


class Index(NamedTuple):
    """A codebook laid out for the search."""

    codebook: np.ndarray  # (units, features) float64
    points: Points
    error: float  # bounds a score's rounding, relative to the size of its row
    growth: float  # and relative to the distance


class RowOrder(NamedTuple):
    """A block's rows by stretch, which the cache can hold, and within each by nearest pivot."""

    order: np.ndarray
    ends: np.ndarray  # (stretches * pivots,): where each run of rows ends
    lead: int  # how many rows ahead to fetch, or 0 if the cache cannot hold a stretch
    listed: np.ndarray  # scratch for a shortlist


@kernel
def search(
    rows: Any,
    frame: Any,
    ruler: MetricParams,
    index: Index,
    lists: Any,
    tour: Any,
    shadows: Any,
    scratch: Scratch,
    found: Any,
    totals: Totals,
    measure_every: int,
) -> bool:
    """Fill in each row's first k units, and for one row in `measure_every` (0: none) their distances.

    The rows are added to their winners in `totals`, unless that has no units, while the cache holds them.
    `lists` are `Shortlists` and come with a `RowOrder`; `shadows` are `Shadows`. Returns whether a row lay
    so far out that it may hold an infinity.
    """
    has_missing, has_far_rows, start = False, False, 0
    if measure_every:
        settle.forget(measure_every, found[1])
    for run in range(1 if tour is None else len(tour.ends)):
        stop = len(rows) if tour is None else tour.ends[run]
        for first in range(start, stop, LANES):
            ahead = _pick_rows(rows, tour, first, stop, scratch)
            tile = load_tile(
                rows, address(scratch.rows, LANES), frame, ruler, scratch.cells, index.error, ahead
            )
            listed, n_listed = address(index.points.every, 0), len(index.codebook)
            if lists is not None:
                home = run % len(lists.radii)
                listed, n_listed = _shortlist(tile, ruler.metric, index, lists, home, tour.listed, scratch)
            n_panels = (n_listed + PANEL - 1) // PANEL
            rest, shortfall = tile.lengths, splat(tile.margin, 0.0)
            if shadows is not None and not tile.has_missing:
                shortfall = score_shadows(tile, shadows, index.points.every, index.error, scratch)
            else:
                rest = score(tile, ruler.metric, index.points.table, listed, n_panels, scratch)
            lanes = ALL_LANES >> max(LANES - (stop - first), 0)
            scored = listed, n_panels, rest, shortfall
            _decide(rows, ruler, index, tile, scored, lanes, scratch, found)
            if len(totals.sums):
                add_tile(
                    rows, address(scratch.rows, 0), lanes & tile.usable, found[0], tile.has_missing, totals
                )
            has_missing, has_far_rows = has_missing | tile.has_missing, has_far_rows | tile.has_far_rows
        start = stop
    if measure_every:
        settle.measure(rows, index.codebook, ruler, has_missing, measure_every, found)
    return has_far_rows


@inlined
def _pick_rows(rows: Any, tour: Any, first: int, stop: int, scratch: Scratch) -> int:
    """Give each lane its row; those past `stop` repeat the last. Returns `ahead` for `load_tile`."""
    numbers, n_features = address(scratch.rows, 0), rows.shape[1]
    for lane in range(LANES):
        place = min(first + lane, stop - 1)
        row = place if tour is None else np.intp(address(tour.order, 0)[place])
        numbers[lane], numbers[LANES + lane] = row, row * n_features
    if tour is None:
        return first + LANES
    if tour.lead:
        return first + tour.lead
    for lane in range(LANES):
        place = min(min(first + LANES, stop) + lane, len(rows) - 1)
        numbers[2 * LANES + lane] = np.intp(address(tour.order, 0)[place]) * n_features
    return -1


@inlined
def _shortlist(
    tile: Tile, metric: int, index: Index, lists: Any, home: int, room: Any, scratch: Scratch
) -> Any:
    """Where the list of units for a tile near the pivot `home` begins, and its length."""
    if metric <= COSINE and not tile.has_missing:
        return list_by_planes(tile, lists, home, index.growth, scratch)
    if len(lists.groups.ends):
        listed = address(room, 0)
        return listed, list_by_triangle(tile, metric, lists.groups, index.growth, listed, scratch)
    return address(index.points.every, 0), len(index.codebook)


@inlined
def _decide(
    rows: Any,
    ruler: MetricParams,
    index: Index,
    tile: Tile,
    scored: Any,
    lanes: int,
    scratch: Scratch,
    found: Any,
) -> None:
    """Where one unit alone scores within the error of each rank's score, it has that rank.

    The other rows go to float64.
    """
    (listed, n_panels, rest, shortfall), units, k = scored, found[0], found[0].shape[1]
    table, numbers = index.points.table, address(scratch.rows, 0)
    low = lowest(n_panels, scratch)
    limit = _with_error(add(low, shortfall), rest, tile, index)
    n_kept, pending = keep(limit, n_panels, scratch), ~tile.usable
    if k > 1:
        sort_lowest(n_kept, scratch)
    for rank in range(k):
        low = load(scratch.lows, rank * LANES)
        limit = _with_error(add(low, shortfall), rest, tile, index)
        ranked = only_point(low, limit, table, listed, n_kept, scratch)
        scatter(address(units, rank), numbers, k, ranked)
        pending |= ~lanes_at_most(ranked, TAG - 1)
    pending &= lanes
    if not pending:
        return
    settle.clear(pending, scratch, found)
    pending &= tile.usable
    # Scores that may fall short take two rounds: the exact scores of the likeliest units bound the others.
    band = splat(low, np.nan), _with_error(low, rest, tile, index)
    for second in range(1 + (lanes_at_most(shortfall, 0.0) != ALL_LANES)):
        if second:
            exact = subtract(settle.kth_scores(pending, scratch, found), rest)
            band = band[1], minimum(_with_error(exact, rest, tile, index), limit)
        settle.enter_within(rows, index.codebook, ruler, pending, band, (listed, n_kept), scratch, found)


@inlined
def _with_error(scores: Any, rest: Any, tile: Tile, index: Index) -> Any:
    return fma(add(scores, rest), index.growth, add(scores, tile.margin))
