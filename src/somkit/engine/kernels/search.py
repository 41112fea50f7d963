"""The winner search: screen the units in int16 or float32, and refine close calls in float64.

Numba compiles only the screen that the arguments which are not None call for.
"""

from ...types import Rows
from . import refine
from .bounds import margin_at
from .boxes import measure_boxes
from .integer_screen import screen_integers
from .jit import by_precision, kernel
from .memory import address
from .patches import Patches, list_near_candidates, screen_patches
from .probes import Probes
from .projection import Projection, screen_projected, tighten
from .refine import Found
from .screen import screen_floats
from .sums import Totals, add_rows
from .tables import Table, Units
from .tile import Scratch, load_tile
from .vector import ALL_LANES, LANES, add, fma, minimum

_screen = by_precision(screen_floats, screen_integers)


@kernel
def search(
    rows: Rows,
    frame: Rows,
    units: Units,
    table: Table,
    pruning: tuple[Patches, Probes] | None,
    projection: Projection | None,
    scratch: Scratch,
    found: Found,
    totals: Totals,
    measure_every: int,
) -> tuple[bool, int, int]:
    """Fill in each row's first k units, and for one row in `measure_every` (0: none) their distances.

    The `table` has the units or, with a `projection`, their projections. The rows are added to their
    winners in `totals`, unless that has no units, while the cache holds them. Returns whether a row lay so
    far out that it may hold an infinity, and the work done: the numbers of probes and of exact scores.
    """
    has_missing, has_far_rows, n_probes, n_exact, params = False, False, 0, 0, units.params
    for first in range(0, len(rows), LANES):
        tile = load_tile(rows, first, len(rows), frame, params.shares, scratch)
        if projection is not None:
            margin, rounding = screen_projected(table, tile, units, projection, scratch)
            refine.find_lowest(scratch)
        elif pruning is not None:
            patches, probes = pruning
            homes = measure_boxes(scratch.cells, params.metric, patches.boxes, probes.distances)
            terms, bound = _screen(table.rows, table, tile, units, scratch)  # with no panel to score
            margin, n_listed = screen_patches(homes, tile, terms, bound, units, patches, probes, scratch)
            n_probes += n_listed
        else:
            bound = _screen(table.rows, table, tile, units, scratch)[1]
            refine.find_lowest(scratch)
            margin = margin_at(refine.kth_lowest(scratch), bound)
        count = min(LANES, len(rows) - first)
        refine.write_units(count, scratch, address(found[0], first * found[0].shape[1]))
        doubtful = (refine.close_calls(margin, scratch) | ~tile.usable) & ALL_LANES >> LANES - count
        if doubtful:
            refine.clear(first, doubtful, found)
            doubtful, limit = doubtful & tile.usable, add(refine.kth_lowest(scratch), margin)
            if projection is not None:
                exact, n_entered = tighten(rows, first, doubtful, units, scratch, found)
                exact, n_exact = add(exact, rounding), n_exact + n_entered
                # As scores, which leave out the row's squared length, and with room for its rounding.
                limit = minimum(limit, fma(tile.squares, units.error - 1, fma(exact, 2.0**-22, exact)))
            if pruning is not None:
                n_candidates = list_near_candidates(doubtful, probes, scratch)
            else:
                n_candidates = refine.list_candidates(doubtful, limit, scratch)
            candidates = scratch.candidates[:n_candidates]
            n_exact += refine.rank_exactly(rows, first, units.codebook, params, candidates, found)
        if len(totals.sums):
            add_rows(rows, first, first + count, found[0], tile.has_missing, totals)
        has_missing, has_far_rows = has_missing | tile.has_missing, has_far_rows | tile.has_far_rows
    if measure_every:
        refine.measure(rows, units.codebook, params, has_missing, measure_every, found)
    return has_far_rows, n_probes, n_exact
