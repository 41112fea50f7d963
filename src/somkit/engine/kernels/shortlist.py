"""Lists the few units that can win for a tile of rows that lie near one pivot."""

from typing import Any, NamedTuple

import numpy as np

from .exact import MetricParams
from .jit import inlined, kernel
from .memory import address, load, store
from .screen import LENGTH, Points, Scratch, keep, lowest, only_point, score
from .tile import Tile, load_tile
from .triangle import Groups
from .vector import (
    LANES,
    PANEL,
    add,
    fma,
    if_at_most,
    least,
    maximum,
    minimum,
    multiply,
    splat,
)

# Rows are sorted by pivot, and then into this many rings around it. The last is for rows with gaps.
N_RINGS = 8


# Distances from a pivot are counted in steps of 1/32 octave, from a quarter of its rows' usual one.
N_STEPS, USUAL_STEP = 160, 64


class Shortlists(NamedTuple):
    """Two ways to tell which units can win. One that is not needed has empty arrays."""

    pivots: Points
    # For complete rows under a Euclidean distance.
    radii: np.ndarray  # (pivots,): how far each one's rows usually are
    queues: np.ndarray  # (pivots, units + PANEL): the units in the order in which they get a chance
    counts: np.ndarray  # (pivots, N_STEPS): how many have one for a row that far from the pivot
    groups: Groups  # for all others


@kernel
def fill_queues(scores: Any, rivals: Any, lengths: Any, error: Any, steps: Any, lists: Shortlists) -> None:
    """A unit u beats a unit v only beyond the plane halfway between them.

    From a pivot p that plane is (|u - p|^2 - |v - p|^2) / 2 |u - v| away. To be among a row's first k,
    u has to beat one of the pivot's `rivals`, its k nearest units. `scores` are
    |u|^2 - 2 u.p, and -2 u.v for the first rival, both in float32 with this relative `error`.
    """
    error, tiny = np.float32(error), np.float32(1e-30)
    for pivot in range(len(lists.queues)):
        from_pivot, from_rival, first = scores[0][pivot], scores[1][pivot], rivals[pivot, 0]
        pivot_length = lists.pivots.table[pivot, LENGTH - 3]
        bar = spread = np.float32(-np.inf)
        for rival in rivals[pivot]:
            bar = max(bar, from_pivot[rival] + error * (lengths[rival] + pivot_length))
            spread = max(spread, (1 + error) * (lengths[rival] + lengths[first]) + from_rival[rival])
        spread, base, usual = np.float32(np.sqrt(np.maximum(spread, 0))), lengths[first], lists.radii[pivot]
        for unit in range(len(lengths)):
            lead = from_pivot[unit] - error * lengths[unit] - bar - tiny
            apart = (
                np.sqrt((np.float32(1) + error) * (lengths[unit] + base) + from_rival[unit] + tiny) + spread
            )
            steps[unit] = _step(max(lead, np.float32(0)) / (apart + apart), usual)
        _sort(steps, lists.counts[pivot], lists.queues[pivot])


@inlined
def _step(distance: Any, usual: Any) -> Any:
    """The bits of a float are nearly its logarithm."""
    bits = np.int32(np.float32(abs(distance)).view(np.int32) - np.float32(usual).view(np.int32))
    return min(max(np.int32(np.int32(bits >> 18) + USUAL_STEP), np.int32(0)), np.int32(N_STEPS - 1))


@inlined
def _sort(keys: Any, counts: Any, order: Any) -> None:
    """Put the places of the `keys` in `order`, and in the zeroed `counts` where each key's places end."""
    for place in range(len(keys)):
        counts[keys[place]] += 1
    start = 0
    for key in range(len(counts)):
        counts[key], start = start, start + counts[key]
    for place in range(len(keys)):
        key = keys[place]
        at = counts[key]
        order[at], counts[key] = place, at + 1


@kernel
def sort_rows(
    rows: Any,
    frame: Any,
    ruler: MetricParams,
    pivots: Points,
    rings: Any,
    stretch: int,
    scratch: Scratch,
    keys: Any,
    counts: Any,
) -> None:
    """Fill `keys[1]` with the row numbers by stretch, pivot and ring, and zeroed `counts` with their ends.

    `rings` holds the scores at which all but the first and the last begin. The order is only a hint.
    """
    n_rows, n_pivots, n_panels = len(rows), len(pivots.table) - 1, len(pivots.every) // PANEL
    for first in range(0, n_rows, LANES):
        for lane in range(LANES):
            scratch.rows[1, lane] = min(first + lane, n_rows - 1) * rows.shape[1]
        tile = load_tile(
            rows, address(scratch.rows, LANES), frame, ruler, scratch.cells, 0.0, first + 2 * LANES
        )
        rest = score(tile, ruler.metric, pivots.table, pivots.every, n_panels, scratch)
        low = lowest(n_panels, scratch)
        home = only_point(low, low, pivots.table, pivots.every, keep(low, n_panels, scratch), scratch)
        ring, low = splat(low, 0.0), add(low, rest)
        for edge in rings:
            ring = add(ring, if_at_most(low, edge, 0.0, 1.0))
        for feature in range(rows.shape[1] * tile.has_missing):
            x = load(scratch.cells, feature * LANES)
            ring = if_at_most(x, x, ring, N_RINGS - 1)
        run = add(minimum(maximum(home, 0.0), n_pivots - 1), first // stretch * n_pivots)
        store(scratch.lows, 0, fma(run, N_RINGS, ring))
        for lane in range(min(LANES, n_rows - first)):
            keys[0, np.uintp(first + lane)] = np.int32(scratch.lows[0, lane])
    _sort(keys[0], counts, keys[1])


@inlined
def list_by_planes(tile: Tile, lists: Shortlists, home: int, growth: float, scratch: Scratch) -> Any:
    """The start of a pivot's queue, and how much of it the tile's furthest row needs."""
    cells, pivot = scratch.cells, lists.pivots.table[np.uintp(home)]
    total = other = splat(cells, 0.0)
    for feature in range(len(pivot) - 3):
        gap = fma(splat(cells, 0.5), pivot[feature], load(cells, feature * LANES))
        total, other = other, fma(gap, gap, total)
    # The largest square, and a little more for the rounding of roots and quotients.
    radius = np.sqrt(-least(multiply(fma(add(total, other), 1 + growth, tile.margin), -1.000002)))
    n_listed = address(lists.counts, home * N_STEPS)[_step(radius, address(lists.radii, 0)[home])]
    return address(lists.queues, home * lists.queues.shape[1]), np.intp(n_listed)
