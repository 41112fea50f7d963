"""Lists the few units that can win for a tile of rows that lie near one pivot."""

from typing import Any, NamedTuple

import numpy as np

from .exact import COSINE, Ruler
from .jit import inlined, kernel
from .memory import address, load, store
from .screen import Points, Scratch, keep, lowest, only_point, score
from .tile import Tile, load_tile
from .vector import (
    LANES,
    PANEL,
    add,
    fma,
    if_at_most,
    lanes_at_most,
    least,
    lowest_lane,
    maximum,
    minimum,
    multiply,
    splat,
    sqrt,
    subtract,
)

# Rows are sorted by pivot, and then into this many rings around it. The last is for rows with gaps.
N_RINGS = 8


class Groups(NamedTuple):
    """Each unit belongs to its nearest centre."""

    centres: Points
    members: np.ndarray  # the units by centre, the furthest from it first
    spans: np.ndarray  # how far that is
    ends: np.ndarray  # (centres,): where each one's members end
    nearest: np.ndarray  # (centres,): how far the k-th nearest unit is


class Shortlists(NamedTuple):
    """Two ways to tell which units can win. One that is not needed has empty arrays."""

    pivots: Points
    # For complete rows under a Euclidean distance.
    entries: np.ndarray  # (pivots, units): how far from the pivot a row must be for the unit to have a chance
    groups: Groups  # for all others


@kernel
def find_entries(
    scores: Any, rivals: Any, lengths: Any, pivot_lengths: Any, error: Any, entries: Any
) -> None:
    """A unit u beats a unit v only beyond the plane halfway between them.

    From a pivot p that plane is (|u - p|^2 - |v - p|^2) / 2 |u - v| away. To be among a row's first k,
    u has to beat one of the pivot's `rivals`, its k nearest units. `scores` are
    |u|^2 - 2 u.p, and -2 u.v for the first rival, both in float32 with this relative `error`.
    """
    error, tiny = np.float32(error), np.float32(1e-30)
    for pivot in range(len(entries)):
        from_pivot, from_rival, first = scores[0][pivot], scores[1][pivot], rivals[pivot, 0]
        bar = spread = np.float32(-np.inf)
        for rival in rivals[pivot]:
            bar = max(bar, from_pivot[rival] + error * (lengths[rival] + pivot_lengths[pivot]))
            spread = max(spread, (1 + error) * (lengths[rival] + lengths[first]) + from_rival[rival])
        spread, base = np.float32(np.sqrt(np.maximum(spread, 0))), lengths[first]
        for unit in range(len(lengths)):
            lead = from_pivot[unit] - error * lengths[unit] - bar - tiny
            apart = (
                np.sqrt((np.float32(1) + error) * (lengths[unit] + base) + from_rival[unit] + tiny) + spread
            )
            entries[pivot, unit] = max(lead, np.float32(0)) / (apart + apart)
        for unit in range(len(lengths), entries.shape[1]):
            entries[pivot, unit] = np.nan


@kernel
def sort_rows(
    rows: Any,
    frame: Any,
    ruler: Ruler,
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
        for feature in range(rows.shape[1] * tile.has_gaps):
            ring = if_at_most(load(scratch.cells, (rows.shape[1] + feature) * LANES), 0.0, N_RINGS - 1, ring)
        run = add(minimum(maximum(home, 0.0), n_pivots - 1), first // stretch * n_pivots)
        store(scratch.lows, 0, fma(run, N_RINGS, ring))
        for lane in range(min(LANES, n_rows - first)):
            keys[0, np.uintp(first + lane)] = np.int32(scratch.lows[0, lane])
    for row in range(n_rows):
        counts[keys[0, row]] += 1
    start = 0
    for key in range(len(counts)):
        counts[key], start = start, start + counts[key]
    for row in range(n_rows):
        keys[1, counts[keys[0, row]]] = row
        counts[keys[0, row]] += 1


@inlined
def radius_around(tile: Tile, cells: Any, pivot: Any, growth: float) -> float:
    """A Euclidean distance from this row of a table that no row of the tile exceeds."""
    total = other = splat(cells, 0.0)
    for feature in range(len(pivot) - 3):
        gap = fma(splat(cells, 0.5), pivot[feature], load(cells, feature * LANES))
        total, other = other, fma(gap, gap, total)
    return np.sqrt(-least(multiply(fma(add(total, other), 1 + growth, tile.margin), -1.0)))


@inlined
def admit(entries: Any, above: float, radius: float, listed: Any, n_listed: int) -> int:
    """Add to the list the units that enter between two radii, and return its new length."""
    for first in range(0, len(entries), LANES):
        some = load(entries, first)
        new = lanes_at_most(some, radius) & ~lanes_at_most(some, above)
        while new:
            listed[n_listed] = first + lowest_lane(new)
            n_listed += 1
            new &= new - 1
    return n_listed


@inlined
def list_by_triangle(
    tile: Tile, metric: int, groups: Groups, growth: float, listed: Any, scratch: Scratch
) -> int:
    """List the units that the triangle inequality leaves, which holds over any part of the features."""
    centres = groups.centres
    score(tile, metric, centres.table, centres.every, len(centres.every) // PANEL, scratch)
    reach = splat(tile.margin, np.inf)
    for centre in range(len(groups.ends)):
        most = fma(load(scratch.scores, centre * LANES), 1 + growth, tile.margin)
        reach = minimum(add(sqrt(most) if metric <= COSINE else most, groups.nearest[centre]), reach)
    n_listed = start = 0
    for centre in range(len(groups.ends)):
        fewest = subtract(multiply(load(scratch.scores, centre * LANES), 1 - growth), tile.margin)
        fewest = maximum(fewest, 0.0)
        lead = subtract(sqrt(fewest) if metric <= COSINE else fewest, multiply(reach, 1 + growth))
        span = least(if_at_most(tile.margin, 0.0, np.inf, lead))  # a lane with no value has no say
        while start < groups.ends[centre] and groups.spans[start] >= span:
            listed[n_listed] = groups.members[start]
            n_listed, start = n_listed + 1, start + 1
        start = groups.ends[centre]
    return n_listed
