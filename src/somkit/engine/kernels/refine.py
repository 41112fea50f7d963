"""From a screen's scores to winners: the lowest ones, and float64 for those that are too close to call."""

import numpy as np
from numpy.typing import NDArray

from ...types import Floats, Indices, Rows, Singles
from .exact import MetricParams, as_distance, exact_score, share_present
from .jit import inlined
from .memory import address, load, store
from .tile import Scratch
from .vector import (
    LANES,
    PANEL,
    Pointer,
    Vector,
    add,
    fma,
    if_at_most,
    lanes_at_most,
    lowest_lane,
    maximum,
    minimum,
    splat,
)

# Each row's first k units, and their distances; while a tile is refined, their exact scores.
Found = tuple[Indices, Floats]


@inlined
def find_lowest(scratch: Scratch) -> None:
    """Put each lane's k + 1 lowest scores in `lows`, and the units of the first k in `places`."""
    if len(scratch.lows) > 2:
        return _sort_lowest(len(scratch.panel_lows), scratch)
    low, other_panel, panel = _two_lowest(scratch.panel_lows, len(scratch.panel_lows))
    _, other_slot, slot = _two_lowest(scratch.slot_lows, PANEL)
    store(scratch.lows, 0, (low, minimum(other_panel, other_slot)))
    store(scratch.places, 0, fma(panel, PANEL, slot))


@inlined
def kth_lowest(scratch: Scratch) -> Vector:
    return load(scratch.lows, scratch.lows.size - 2 * LANES)


@inlined
def _two_lowest(scores: Singles, count: int) -> tuple[Vector, Vector, Vector]:
    low = second = splat(scores, np.inf)
    place = here = splat(scores, 0.0)
    for at in range(0, count * LANES, LANES):
        score = load(scores, at)
        place, here = if_at_most(low, score, place, here), add(here, 1.0)
        low, second = minimum(low, score), minimum(second, maximum(low, score))
    return low, second, place


@inlined
def _sort_lowest(n_panels: int, scratch: Scratch) -> None:
    """The k lowest scores are in the k lowest panels, and the next is there too or heads the next panel."""
    lows, places, k = scratch.lows, scratch.places, len(scratch.lows) - 1
    forget_lowest(scratch)
    for panel in range(n_panels):
        insert(load(scratch.panel_lows, panel * LANES), splat(lows, panel * PANEL), scratch)
    firsts, picked = address(places, (k + 1) * LANES), address(scratch.picked, 0)
    for rank in range(k):
        store(firsts, rank * LANES, load(places, rank * LANES))
        store(lows, rank * LANES, load(lows, k * LANES))
    for rank in range(min(k, n_panels)):
        for lane in range(LANES):
            scores = address(scratch.scores, np.int32(firsts[rank * LANES + lane]) * LANES + lane)
            for slot in range(PANEL):
                picked[(rank * PANEL + slot) * LANES + lane] = scores[slot * LANES]
    for rank in range(min(k, n_panels)):
        for slot in range(PANEL):
            insert(
                load(picked, (rank * PANEL + slot) * LANES), add(load(firsts, rank * LANES), slot), scratch
            )


@inlined
def forget_lowest(scratch: Scratch) -> None:
    for at in range(0, scratch.lows.size, LANES):
        store(scratch.lows, at, splat(scratch.lows, np.inf))


@inlined
def insert(score: Vector, place: Vector, scratch: Scratch) -> None:
    """Sort one more score into each lane's `lows`, and its unit into the `places`."""
    for at in range(0, scratch.lows.size, LANES):
        held, its_place = load(scratch.lows, at), load(scratch.places, at)
        store(scratch.lows, at, minimum(held, score))
        store(scratch.places, at, if_at_most(held, score, its_place, place))
        score, place = maximum(held, score), if_at_most(held, score, place, its_place)


@inlined
def close_calls(margin: Vector, scratch: Scratch) -> int:
    """The lanes in which two of the `lows` are no more than `margin` apart."""
    lanes = 0
    for at in range(LANES, scratch.lows.size, LANES):
        lanes |= lanes_at_most(load(scratch.lows, at), add(load(scratch.lows, at - LANES), margin))
    return lanes


@inlined
def write_units(count: int, scratch: Scratch, units: Pointer) -> None:
    """Give the tile's `count` rows the units in their `places`."""
    k = len(scratch.lows) - 1
    for rank in range(k):
        places = address(scratch.places, rank * LANES)
        for lane in range(count):
            units[lane * k + rank] = np.int32(places[lane])


@inlined
def list_candidates(lanes: int, limit: Vector, scratch: Scratch) -> np.intp:
    """Fill `candidates` with the units that may score within the limit in these lanes, and count them."""
    scores, stride = (scratch.scores, PANEL) if len(scratch.scores) else (scratch.slot_lows, 0)
    count = np.uintp(0)
    for panel in range(len(scratch.panel_lows)):
        near = lanes & lanes_at_most(load(scratch.panel_lows, panel * LANES), limit)
        if near:
            for slot in range(PANEL):
                within = near & lanes_at_most(load(scores, (panel * stride + slot) * LANES), limit)
                scratch.candidates[count, 0], scratch.candidates[count, 1] = panel * PANEL + slot, within
                count += np.uintp(within != 0)  # a branch here could not be predicted
    return np.intp(count)


@inlined
def rank_exactly(
    rows: Rows,
    first: int,
    codebook: Floats,
    params: MetricParams,
    candidates: NDArray[np.int64],
    found: Found,
) -> int:
    """Enter the `candidates` of the tile that begins at the row `first`, and count their scores."""
    count = 0
    for number in range(len(candidates)):
        unit, lanes = candidates[number, 0], candidates[number, 1]
        while lanes and unit < len(codebook):
            row = first + lowest_lane(lanes)
            count, lanes = count + 1, lanes & lanes - 1
            enter(np.uintp(row), unit, exact_score(rows, row, codebook, unit, params), found)
    return count


@inlined
def clear(first: int, lanes: int, found: Found) -> None:
    """Give the rows in these lanes no units."""
    units, scores = found
    while lanes:
        row = np.uintp(first + lowest_lane(lanes))
        lanes &= lanes - 1
        for rank in range(units.shape[1]):
            units[row, rank], scores[row, rank] = -1, np.nan


@inlined
def enter(row: np.uintp, unit: int, score: float, found: Found) -> None:
    """Put a unit in its place among a row's best. Ties go to the lower unit."""
    units, scores = found
    for rank in range(units.shape[1]):
        rival, held = units[row, rank], scores[row, rank]
        wins = (rival < 0) | (score < held) | (score == held) & (unit < rival)
        units[row, rank], unit = (unit, rival) if wins else (rival, unit)
        scores[row, rank], score = (score, held) if wins else (held, score)


@inlined
def measure(
    rows: Rows, codebook: Floats, params: MetricParams, has_missing: bool, step: int, found: Found
) -> None:
    """Give one row in `step` its distances."""
    units, distances = found
    for row in range(0, len(rows), step):
        present = share_present(rows, row, params.shares) if has_missing else 1.0
        for rank in range(units.shape[1] * (units[row, 0] >= 0)):
            score = exact_score(rows, row, codebook, units[row, rank], params)
            distances[row, rank] = as_distance(score, present, params.metric)
