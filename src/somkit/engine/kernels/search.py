"""The winner search: screen the units in int16 or float32, and refine close calls in float64.

Rows sit in the vector lanes, so no step crosses lanes.
"""

from ...types import Rows
from . import refine
from .integer_screen import integer_margin, screen_integers
from .jit import inlined, kernel
from .memory import address, load
from .refine import Found
from .screen import float_margin, screen_floats
from .sums import Totals, add_rows
from .tables import Quantized, Units
from .tile import Scratch, Tile, load_tile
from .vector import ALL_LANES, LANES, Vector, add


@kernel
def search(
    rows: Rows,
    frame: Rows,
    units: Units,
    quantized: Quantized | None,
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
    has_missing, has_far_rows, params = False, False, units.params
    for first in range(0, len(rows), LANES):
        tile = load_tile(rows, first, len(rows), frame, params.shares, scratch)
        limit, doubtful = _screen(tile, units, quantized, scratch)
        count = min(LANES, len(rows) - first)
        refine.write_units(count, scratch, address(found[0], first * found[0].shape[1]))
        doubtful = (doubtful | ~tile.usable) & ALL_LANES >> LANES - count
        if doubtful:
            refine.clear(first, doubtful, found)
            candidates = scratch.candidates[: refine.list_candidates(doubtful & tile.usable, limit, scratch)]
            refine.rank_exactly(rows, first, units.codebook, params, candidates, found)
        if len(totals.sums):
            add_rows(rows, first, first + count, found[0], tile.has_missing, totals)
        has_missing, has_far_rows = has_missing | tile.has_missing, has_far_rows | tile.has_far_rows
    if measure_every:
        refine.measure(rows, units.codebook, params, has_missing, measure_every, found)
    return has_far_rows


@inlined
def _screen(tile: Tile, units: Units, quantized: Quantized | None, scratch: Scratch) -> tuple[Vector, int]:
    """Rank the units. Returns the score within which the true first k lie, and the lanes in doubt."""
    at_kth = scratch.lows.size - 2 * LANES
    if quantized is None:
        bound = screen_floats(tile, units.params.metric, units.table, units.error, scratch)
        refine.find_lowest(scratch)
        margin = float_margin(load(scratch.lows, at_kth), bound)
    else:
        rounding = screen_integers(tile, quantized, scratch)
        refine.find_lowest(scratch)
        margin = integer_margin(load(scratch.lows, at_kth), rounding, quantized, units.error)
    return add(load(scratch.lows, at_kth), margin), refine.close_calls(margin, scratch)
