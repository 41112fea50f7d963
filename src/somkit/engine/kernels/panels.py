"""Scores a tile against a table's units, a panel of six at a time, with the sums in registers.

The lowest score of each panel is kept, and that of each slot, or place within the panels. The winner is
where the lowest panel and the lowest slot cross, and the runner-up is the second of one or the other.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import called, inlined
from .memory import address, load, load_each, store
from .tables import BIAS, FLOOR
from .tile import Scratch
from .vector import (
    LANES,
    PANEL,
    Pointer,
    Vector,
    fma,
    maximum,
    minimum,
    shift_right,
    splat,
    stay_apart,
    to_float,
)

Six = tuple[Vector, ...]


class Panels(NamedTuple):
    """What a loop over panels reads and writes, as bare pointers, which pass in registers."""

    table: Pointer
    width: int
    n_panels: int
    panel_lows: Pointer
    slot_lows: Pointer
    scores: Pointer
    keeps_scores: bool


@inlined
def panels_of(table: NDArray[np.number], n_panels: int, scratch: Scratch) -> Panels:
    lows = address(scratch.panel_lows, 0), address(scratch.slot_lows, 0)
    scores = address(scratch.scores, 0)
    return Panels(address(table, 0), table.shape[1], n_panels, *lows, scores, len(scratch.scores) > 0)


@called
def score_products(
    vectors: Pointer, terms: Pointer, n_terms: int, shifts: Vector | None, panels: Panels
) -> None:
    """The bias plus the products of the `vectors` with the columns `terms`, in float32 or int32.

    In integers, each lane's bias is first halved as many times as `shifts` says.
    """
    stay_apart()
    lows = sixfold(splat(vectors, np.inf if shifts is None else 2**31 - 1))
    for panel in range(panels.n_panels):
        units = units_of(panels, panel)
        sums = spread(vectors, load_each(units, panels.width + BIAS))
        if shifts is not None:
            sums = shift_right(sums, shifts)
        for term in range(n_terms):
            sums = fma(load(vectors, term * LANES), load_each(units, terms[term]), sums)
        if shifts is not None and panel == panels.n_panels - 1:  # the padding's bias was halved too
            sums = maximum(sums, load_each(units, panels.width + FLOOR))
        lows = note(sums, panel, lows, panels)
    store(panels.slot_lows, 0, to_float(lows))


@inlined
def units_of(panels: Panels, panel: int) -> tuple[Pointer, ...]:
    """Where the table's rows for the six units of a panel begin."""
    first, width = address(panels.table, panel * PANEL * panels.width), panels.width
    return (
        first,
        address(first, width),
        address(first, 2 * width),
        address(first, 3 * width),
        address(first, 4 * width),
        address(first, 5 * width),
    )


@inlined
def sixfold(vector: Vector) -> Six:
    return vector, vector, vector, vector, vector, vector


@inlined
def spread(like: Pointer, x: tuple[float, ...]) -> Six:
    """Each of six scalars in every lane of a vector."""
    return (
        splat(like, x[0]),
        splat(like, x[1]),
        splat(like, x[2]),
        splat(like, x[3]),
        splat(like, x[4]),
        splat(like, x[5]),
    )


@inlined
def note(s: Six, panel: int, slot_lows: Six, panels: Panels) -> Six:
    """Record a panel's scores, and return the slots' lowest so far."""
    low = minimum(minimum(minimum(s[0], s[1]), minimum(s[2], s[3])), minimum(s[4], s[5]))
    store(panels.panel_lows, panel * LANES, to_float(low))
    if panels.keeps_scores:
        store(panels.scores, panel * PANEL * LANES, to_float(s))
    return minimum(s, slot_lows)
