"""The winner search: screen in float32, skip groups of units that cannot win, settle in float64.

Rows sit in the vector lanes, so no step crosses lanes. Where the units are grouped, rows are first
sorted by their nearest group. The rows of a tile are then alike, and the triangle inequality rules
out most groups for all of them at once.
"""

from typing import Any, NamedTuple

import numpy as np

from .exact import COSINE, Ruler, as_distance, exact_score, share_present
from .jit import inlined, kernel
from .memory import address, load, load_panel, load_vectors, store
from .screen import scan
from .tile import LIMIT, LOW, Tile, load_tile, prefetch_rows
from .vector import (
    ALL_LANES,
    LANES,
    PANEL,
    add,
    fma,
    if_at_most,
    lanes_at_most,
    lowest_lane,
    maximum,
    minimum,
    multiply,
    splat,
    sqrt,
)

# The limit on scores tightens after at most this many panels.
_RUN = 24
# A unit's tag is TAG + its number. A sum of tags below 2 * TAG is thus a single unit, exact in float32.
TAG = 1 << 23


class Index(NamedTuple):
    """A codebook laid out for the search: the groups' centres first, then each group's units."""

    codebook: np.ndarray  # (units, features) float64
    weights: np.ndarray  # (panels, features, PANEL) float32: -2 w, w being centred and scaled
    squares: np.ndarray  # the same with w^2
    bases: np.ndarray  # (panels, 2, PANEL): |w|^2, and 0; both infinite for padding
    tags: np.ndarray  # (panels, PANEL); 2 * TAG for padding
    bounds: np.ndarray  # group g has the panels from bounds[g] to bounds[g + 1]
    radii: np.ndarray  # how far each group's units lie from its centre
    piece_error: float  # relative rounding error of a dot product summed in pieces
    sum_error: float  # and of a plain sum over all features


class Scratch(NamedTuple):
    """One thread's working memory."""

    buffer: np.ndarray  # the tile
    live: np.ndarray  # (features,): where in a panel each of the tile's features is
    scores: np.ndarray  # (panels, PANEL, LANES): those of the centres, then of the kept panels
    lows: np.ndarray  # (k, LANES): the k lowest scores so far
    starts: np.ndarray  # (LANES,)
    panels: np.ndarray  # which panel each slot of `scores` holds
    counts: np.ndarray  # (groups + 1,)
    homes: np.ndarray  # each row's nearest group
    order: np.ndarray  # the rows, sorted by that group


@kernel
def search(
    rows: Any, ruler: Ruler, index: Index, scratch: Scratch, units: Any, distances: Any, unmeasured: int
) -> tuple[int, bool]:
    """Fill in each row's first k units, and their distances where ``row & unmeasured`` is 0.

    Returns the number of panels scored for each tile in all, and whether a row lay so far out that
    it may hold an infinity.
    """
    n_rows, n_features = rows.shape
    n_scored, has_far_rows = 0, False
    for base in range(0, n_rows, len(scratch.order)):
        n_sorted = min(len(scratch.order), n_rows - base)
        _sort_by_group(rows, base, n_sorted, ruler, index, scratch)
        for first in range(0, n_sorted, LANES):
            measured = 0
            for lane in range(LANES):
                row = np.intp(scratch.order[min(first + lane, n_sorted - 1)])
                scratch.starts[lane] = row * n_features
                measured |= (row & unmeasured == 0) << lane
            n_lanes = min(LANES, n_sorted - first)
            tile = load_tile(rows, scratch.starts, ruler, scratch.buffer, scratch.live, index.piece_error)
            if index.bounds[0] == 0:
                prefetch_rows(rows, base + first + LANES)
            limit, n_kept, n_panels = _screen(tile, first, n_lanes, base, ruler, index, scratch)
            unsure = _take_sure_winners(limit, n_kept, first, n_lanes, index, scratch, units)
            pending = (unsure | measured | ~tile.usable) & (ALL_LANES >> (LANES - n_lanes))
            if pending:
                _settle(rows, tile, limit, n_kept, first, pending, ruler, index, scratch, units, distances)
            n_scored += n_panels
            has_far_rows |= tile.has_far_rows
    return n_scored, has_far_rows


@inlined
def _sort_by_group(rows: Any, base: int, n_rows: int, ruler: Ruler, index: Index, scratch: Scratch) -> None:
    counts, homes, buffer = scratch.counts, scratch.homes, scratch.buffer
    if index.bounds[0] == 0:
        for row in range(n_rows):
            scratch.order[row] = base + row
        return
    for group in range(len(counts)):
        counts[group] = 0
    for first in range(0, n_rows, LANES):
        for lane in range(LANES):
            scratch.starts[lane] = (base + min(first + lane, n_rows - 1)) * rows.shape[1]
        tile = load_tile(rows, scratch.starts, ruler, buffer, scratch.live, index.piece_error)
        prefetch_rows(rows, base + first + LANES)
        _score_centres(tile, ruler, index, scratch)
        low, home = load(buffer, LOW), splat(buffer, 0.0)
        for panel in range(index.bounds[0]):
            tags = load_panel(index.tags, panel * PANEL)
            t = if_at_most(load_vectors(scratch.scores, panel * PANEL * LANES), low, tags, 0.0)
            home = maximum(
                home, maximum(maximum(maximum(t[0], t[1]), maximum(t[2], t[3])), maximum(t[4], t[5]))
            )
        store(scratch.lows, 0, minimum(home, len(index.radii) - 1))
        for lane in range(min(LANES, n_rows - first)):
            homes[first + lane] = scratch.lows[0, lane]
            counts[homes[first + lane] + 1] += 1
    for group in range(1, len(counts)):
        counts[group] += counts[group - 1]
    for row in range(n_rows):
        scratch.order[counts[homes[row]]] = base + row
        counts[homes[row]] += 1


@inlined
def _scan(tile: Tile, ruler: Ruler, index: Index, scratch: Scratch, first: Any, stop: int, slot: Any) -> int:
    layout = address(index.weights, 0), address(index.squares, 0), address(index.bases, 0)
    kept = address(scratch.scores, slot * PANEL * LANES), address(scratch.panels, slot)
    rows = address(scratch.buffer, 0), address(scratch.live, 0), tile.n_live, tile.has_gaps
    return scan(rows, len(ruler.scale), ruler.metric, layout, first, stop, kept)


@inlined
def _score_centres(tile: Tile, ruler: Ruler, index: Index, scratch: Scratch) -> None:
    store(scratch.buffer, LIMIT, splat(scratch.buffer, np.inf))
    store(scratch.buffer, LOW, splat(scratch.buffer, np.inf))
    _scan(tile, ruler, index, scratch, np.intp(0), index.bounds[0], np.intp(0))


@inlined
def _screen(
    tile: Tile, first: int, n_lanes: int, base: int, ruler: Ruler, index: Index, scratch: Scratch
) -> tuple[Any, int, int]:
    """Keep the panels that may hold one of a row's first k units: those that score within the limit."""
    buffer, bounds, k = scratch.buffer, index.bounds, len(scratch.lows)
    n_kept = n_scored = bounds[0]
    _score_centres(tile, ruler, index, scratch)
    reach = splat(buffer, np.inf)
    store(buffer, LOW, reach)
    for rank in range(k):
        store(scratch.lows, rank * LANES, reach)
    growth = 1 + 3 * index.sum_error
    # The error in a row's own length cancels between two units, but not against a radius.
    leeway = multiply(tile.margin, index.sum_error / index.piece_error)

    # The rows' own groups go first: they give the tightest bound on the others.
    own = last_own = 0
    if bounds[0]:
        own = int(scratch.homes[scratch.order[first] - base])
        last_own = int(scratch.homes[scratch.order[first + n_lanes - 1] - base])
    for step in range(len(index.radii)):
        group = own + step if step <= last_own - own else step - (last_own + 1 - own) * (step <= last_own)
        if step > 0:
            furthest = add(reach, index.radii[group])
            furthest = multiply(furthest, furthest) if ruler.metric <= COSINE else furthest
            if not lanes_at_most(load(scratch.scores, group * LANES), fma(furthest, growth, leeway)):
                continue
        for start in range(bounds[group], bounds[group + 1], _RUN):
            n_new = _scan(tile, ruler, index, scratch, start, min(start + _RUN, bounds[group + 1]), n_kept)
            low = load(buffer, LOW) if k == 1 else _rank(scratch.scores, n_kept, n_kept + n_new, scratch.lows)
            store(buffer, LIMIT, fma(low, growth, tile.margin))
            n_kept += n_new
        n_scored += bounds[group + 1] - bounds[group]
        reach = add(maximum(load(buffer, LIMIT), 0.0), leeway)
        reach = sqrt(reach) if ruler.metric <= COSINE else reach
    return load(buffer, LIMIT), n_kept, n_scored


@inlined
def _rank(scores: Any, first_slot: int, stop_slot: int, lows: Any) -> Any:
    """Merge some panels' scores into the sorted lowest k of each lane, and return the k-th."""
    for place in range(first_slot * PANEL, stop_slot * PANEL):
        score = load(scores, place * LANES)
        for rank in range(len(lows)):
            low = load(lows, rank * LANES)
            store(lows, rank * LANES, minimum(low, score))
            score = maximum(low, score)
    return load(lows, (len(lows) - 1) * LANES)


@inlined
def _take_sure_winners(
    limit: Any, n_kept: int, first: int, n_lanes: int, index: Index, scratch: Scratch, units: Any
) -> int:
    """Where one unit alone is within the limit, it has won. Returns a bit for each of the other lanes."""
    if len(scratch.lows) > 1:
        return ALL_LANES
    tally = splat(limit, 0.0)
    for slot in range(index.bounds[0], n_kept):
        tags = load_panel(index.tags, scratch.panels[slot] * PANEL)
        t = if_at_most(load_vectors(scratch.scores, slot * PANEL * LANES), limit, tags, 0.0)
        tally = add(tally, add(add(add(t[0], t[1]), add(t[2], t[3])), add(t[4], t[5])))
    store(scratch.lows, 0, minimum(tally, 2.0 * TAG))
    for lane in range(n_lanes):
        units[scratch.order[first + lane], 0] = np.int32(scratch.lows[0, lane]) - TAG
    return ALL_LANES ^ lanes_at_most(tally, 2.0 * TAG - 1)


@inlined
def _settle(
    rows: Any,
    tile: Tile,
    limit: Any,
    n_kept: int,
    first: int,
    pending: int,
    ruler: Ruler,
    index: Index,
    scratch: Scratch,
    units: Any,
    distances: Any,
) -> None:
    """Rank, in float64, the units within the limit for the lanes of `pending`. Ties go to the lower unit."""
    k = units.shape[1]
    lanes = pending
    while lanes:
        row = scratch.order[first + lowest_lane(lanes)]
        lanes &= lanes - 1
        for rank in range(k):
            units[row, rank], distances[row, rank] = -1, np.nan
    pending &= tile.usable

    for place in range(index.bounds[0] * PANEL, n_kept * PANEL):
        lanes = lanes_at_most(load(scratch.scores, place * LANES), limit) & pending
        while lanes:
            row = scratch.order[first + lowest_lane(lanes)]
            lanes &= lanes - 1
            unit = np.int32(index.tags[scratch.panels[place // PANEL], place % PANEL]) - TAG
            if unit == TAG:
                break
            score = exact_score(rows, row, index.codebook, unit, ruler)
            for rank in range(k):
                held = distances[row, rank]
                if units[row, rank] < 0 or score < held or (score == held and unit < units[row, rank]):
                    distances[row, rank], score = score, held
                    units[row, rank], unit = unit, units[row, rank]
                    if unit < 0:
                        break

    while pending:
        row = scratch.order[first + lowest_lane(pending)]
        pending &= pending - 1
        present = share_present(rows, row, ruler.shares) if tile.has_gaps else 1.0
        for rank in range(k):
            distances[row, rank] = as_distance(distances[row, rank], present, ruler.metric)
