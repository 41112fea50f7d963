"""The winner search: screen the units in int16 or float32, and refine close calls in float64.

Rows sit in the vector lanes, so no step crosses lanes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import refine
from .exact import Floats, MetricParams, Rows
from .integer_screen import integer_margin, screen_integers
from .jit import inlined, kernel
from .memory import address, load
from .refine import Found
from .screen import float_margin, screen_floats
from .sums import Totals, add_rows
from .tables import Quantized
from .tile import Scratch, Tile, load_tile
from .vector import ALL_LANES, LANES, PANEL, Pointer, Vector, add, lanes_at_most, lowest_lane


class Units(NamedTuple):
    """A codebook as the search reads it."""

    codebook: Floats
    params: MetricParams
    table: NDArray[np.float32]
    error: float  # the relative rounding error of a sum over the features in float32


class Shortlists(NamedTuple):
    """Runs of rows, for each of which only the units within reach of a pivot can win."""

    stops: NDArray[np.intp]
    pivots: NDArray[np.intp]
    reaches: NDArray[np.float32]
    apart: NDArray[np.float32]  # (pivots, units + LANES); not read for an infinite reach


@kernel
def search(
    rows: Rows,
    frame: Rows,
    units: Units,
    quantized: Quantized | None,
    shortlists: Shortlists,
    scratch: Scratch,
    found: Found,
    totals: Totals,
    measure_every: int,
) -> bool:
    """Fill in each row's first k units, and for one row in `measure_every` (0: none) their distances.

    The rows are added to their winners in `totals`, unless that has no units, while the cache holds them.
    Numba compiles only the screen that `quantized` calls for. Returns whether a row lay so far out that it
    may hold an infinity.
    """
    has_missing, has_far_rows, start, params = False, False, 0, units.params
    listed = address(scratch.listed, 0)
    for run, stop in enumerate(shortlists.stops):
        n_panels = _list_units(shortlists, run, len(units.codebook), listed)
        for first in range(start, stop, LANES):
            tile, count = (
                load_tile(rows, first, stop, frame, params.shares, scratch),
                min(LANES, stop - first),
            )
            limit, doubtful = _screen(tile, units, quantized, listed, n_panels, scratch)
            refine.write_units(listed, count, scratch, address(found[0], first * found[0].shape[1]))
            doubtful = (doubtful | ~tile.usable) & ALL_LANES >> LANES - count
            if doubtful:
                refine.clear(first, doubtful, found)
                n_candidates = refine.list_candidates(doubtful & tile.usable, limit, n_panels, scratch)
                candidates = scratch.candidates[:n_candidates]
                refine.rank_exactly(rows, first, units.codebook, params, listed, candidates, found)
            if len(totals.sums):
                add_rows(rows, first, first + count, found[0], tile.has_missing, totals)
            has_missing, has_far_rows = has_missing | tile.has_missing, has_far_rows | tile.has_far_rows
        start = stop
    if measure_every:
        refine.measure(rows, units.codebook, params, has_missing, measure_every, found)
    return has_far_rows


@inlined
def _list_units(shortlists: Shortlists, run: int, n_units: int, listed: Pointer) -> int:
    """List the units for a run of rows, pad them to whole panels, and count those."""
    apart, reach, count = shortlists.apart, shortlists.reaches[run], 0
    for first in range(0, n_units, LANES):
        near = ALL_LANES >> max(first + LANES - n_units, 0)
        if reach < np.inf:
            near &= lanes_at_most(load(apart, shortlists.pivots[run] * apart.shape[1] + first), reach)
        while near:
            listed[count] = first + lowest_lane(near)
            count, near = count + 1, near & near - 1
    for place in range(count, count + PANEL):
        listed[place] = n_units
    return (count + PANEL - 1) // PANEL


@inlined
def _screen(
    tile: Tile, units: Units, quantized: Quantized | None, listed: Pointer, n_panels: int, scratch: Scratch
) -> tuple[Vector, int]:
    """Rank the units. Returns the score within which the true first k lie, and the lanes in doubt."""
    at_kth = scratch.lows.size - 2 * LANES
    if quantized is None:
        bound = screen_floats(tile, units.params.metric, units.table, units.error, listed, n_panels, scratch)
        refine.find_lowest(n_panels, scratch)
        margin = float_margin(load(scratch.lows, at_kth), bound)
    else:
        rounding = screen_integers(tile, quantized, listed, n_panels, scratch)
        refine.find_lowest(n_panels, scratch)
        margin = integer_margin(load(scratch.lows, at_kth), rounding, quantized, units.error)
    return add(load(scratch.lows, at_kth), margin), refine.close_calls(margin, scratch)
