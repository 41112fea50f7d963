"""The pruned search: each row is compared with only those patches of the map in which its winner can lie.

A patch is as many neighbouring units as a vector has lanes, in a ball around one of them. By the triangle
inequality no unit is nearer to a row than its ball is. As in an inverted file (Sivic and Zisserman 2003),
a chunk of rows is first compared with the centres, and each patch then with the rows that need it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...types import Indices, Rows, Singles
from . import refine
from .exact import CHEBYSHEV, COSINE, MANHATTAN, exact_score
from .jit import called, inlined, kernel
from .memory import address, load, load_each, store
from .panels import Six, rows_of, spread
from .refine import Found
from .screen import float_margin, row_margin, screen_floats
from .sums import Totals, add_rows
from .tables import BIAS, FLOOR, Units
from .tile import Scratch, Tile, load_tile
from .vector import (
    LANES,
    PANEL,
    Pointer,
    absolute,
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
    stay_apart,
    subtract,
    tagged,
)

_LARGEST_CELL = 1e15  # a row with a larger one is ranked in float64 alone
# The ways to score a row. Products are twice as fast, but serve only complete rows and Euclidean distances.
_BY_PRODUCTS, _BY_DIFFERENCES = range(2)


class Patches(NamedTuple):
    """A codebook in patches. The last is filled up with the number of units, which is no unit."""

    members: Indices  # (patches, LANES)
    table: Singles  # (patches, features + 2, LANES): the members' rows of `Units.table`
    centres: Singles  # the centres' rows of it, and rows of padding
    radii: Singles
    tag_bits: int  # the lowest bits of a score, which say what patch it is from


class Chunk(NamedTuple):
    """One thread's working memory for some rows, a multiple of 64, and a spare one."""

    points: Singles  # the rows, centred and scaled, with 0 for a missing cell
    halves: Singles  # 1/2 for a cell that is present, else 0
    squares: Singles  # the rows' squared lengths
    margins: Singles  # as in `FloatBound`
    probes: NDArray[np.uint64]  # (patches, rows / 64): a bit for each row that needs the patch
    tile_probes: NDArray[np.unsignedinteger]  # the same memory, with an item for each tile
    ways: NDArray[np.uint64]  # (2, rows / 64): a bit for each row that is scored in that way
    listed: NDArray[np.uint32]  # the rows that need one patch
    lows: Singles  # (rows, 2, LANES): each lane's two lowest scores over the patches
    tags: NDArray[np.int32]  # the same memory


@kernel
def search_patches(
    rows: Rows,
    frame: Rows,
    units: Units,
    patches: Patches,
    scratch: Scratch,
    chunk: Chunk,
    found: Found,
    totals: Totals,
    measure_every: int,
) -> bool:
    """As the kernel `search`, but not for missing cells under the cosine. `scratch` is for the centres."""
    any_missing, has_far_rows, params, size = False, False, units.params, len(chunk.points) - 1
    for start in range(0, len(rows), size):
        stop, has_missing = min(start + size, len(rows)), False
        for first in range(start, stop, LANES):
            tile = load_tile(rows, first, stop, frame, params.shares, scratch)
            _choose_probes(tile, first - start, units, patches, scratch, chunk)
            has_missing, has_far_rows = has_missing | tile.has_missing, has_far_rows | tile.has_far_rows
        _copy_rows(rows[start:stop], frame, params.metric, has_missing, chunk)
        for way in range(params.metric > COSINE, 1 + (has_missing or params.metric > COSINE)):
            for patch in range(len(patches.radii)):
                n_panels = _list_rows(patch, way, stop - start, chunk)
                _scan(patch, n_panels, params.metric, way == _BY_PRODUCTS, patches, chunk)
        for row in range(start, stop):
            _rank(rows, row, row - start, units, patches, chunk, found)
        if len(totals.sums):
            add_rows(rows, start, stop, found[0], has_missing, totals)
        any_missing |= has_missing
    if measure_every:
        refine.measure(rows, units.codebook, params, any_missing, measure_every, found)
    return has_far_rows


@inlined
def _choose_probes(
    tile: Tile, first: int, units: Units, patches: Patches, scratch: Scratch, chunk: Chunk
) -> None:
    """Mark the patches whose balls reach as near to a row as its k-th nearest centre is."""
    metric = units.params.metric
    bound = screen_floats(tile, metric, patches.centres, units.error, scratch)
    refine.find_lowest(scratch)
    kth = load(scratch.lows, scratch.lows.size - 2 * LANES)
    reach = maximum(add(add(kth, bound.rest), float_margin(kth, bound)), 0.0)
    reach = multiply(sqrt(reach) if metric <= COSINE else reach, 1 + 2 * bound.growth)
    leeway, number = subtract(bound.margin, bound.rest), first // LANES
    for patch in range(len(patches.radii)):
        way = add(reach, patches.radii[patch])
        limit = fma(way, way, leeway) if metric <= COSINE else add(way, leeway)
        chunk.tile_probes[patch, number] = lanes_at_most(load(scratch.scores, patch * LANES), limit)
    store(chunk.squares, first, tile.squares)
    store(chunk.margins, first, row_margin(tile, metric, units.error, len(units.params.scale)))


@inlined
def _copy_rows(rows: Rows, frame: Rows, metric: int, has_missing: bool, chunk: Chunk) -> None:
    """Fill in the points, their halves and their ways, and forget the lowest scores of earlier rows."""
    n_features, never = rows.shape[1], splat(chunk.lows, np.inf)
    origin, scale = address(frame, 0), address(frame, n_features)
    for word in range(chunk.ways.shape[1]):
        chunk.ways[_BY_PRODUCTS, word] = chunk.ways[_BY_DIFFERENCES, word] = 0
    for row in range(len(rows)):
        cells, points = address(rows, row * n_features), address(chunk.points, row * n_features)
        for feature in range(n_features):
            x = np.float32((cells[feature] - origin[feature]) * scale[feature])
            points[feature] = x if abs(x) <= np.float32(_LARGEST_CELL) else np.float32(0)
        store(chunk.lows, 2 * row * LANES, (never, never))
        by_differences, halves = metric > COSINE, address(chunk.halves, row * n_features)
        for feature in range(n_features if has_missing or by_differences else 0):
            halves[feature] = np.float32(0) if np.isnan(cells[feature]) else np.float32(0.5)
            by_differences |= np.isnan(cells[feature])
        chunk.ways[np.intp(by_differences), row >> 6] |= np.uint64(1) << np.uint64(row & 63)


@inlined
def _list_rows(patch: int, way: int, n_rows: int, chunk: Chunk) -> int:
    """List a patch's rows of one way, pad them to whole panels with the spare row, and count those."""
    count, listed = 0, address(chunk.listed, 0)
    for word in range(n_rows + 63 >> 6):
        bits = chunk.probes[patch, word] & chunk.ways[way, word]
        while bits:
            listed[count] = 64 * word + np.intp(lowest_lane(bits))
            count, bits = count + 1, bits & bits - np.uint64(1)
    for place in range(PANEL):
        listed[count + place] = len(chunk.points) - 1
    return (count + PANEL - 1) // PANEL


@inlined
def _scan(patch: int, n_panels: int, metric: int, by_products: bool, patches: Patches, chunk: Chunk) -> None:
    n_features, tag = chunk.points.shape[1], (patch, patches.tag_bits)
    table = address(patches.table, patch * (n_features + 2) * LANES)
    points, listed, lows = address(chunk.points, 0), address(chunk.listed, 0), address(chunk.lows, 0)
    if n_panels and by_products:
        _scan_products(table, n_features, points, address(chunk.squares, 0), listed, n_panels, tag, lows)
    elif n_panels:
        halves = address(chunk.halves, 0)
        _scan_differences(table, n_features, points, halves, metric, listed, n_panels, tag, lows)


@called
def _scan_products(
    table: Pointer,
    n_features: int,
    points: Pointer,
    squares: Pointer,
    listed: Pointer,
    n_panels: int,
    tag: tuple[int, int],
    lows: Pointer,
) -> None:
    """Score a patch for the `listed` rows, six at a time."""
    stay_apart()
    for panel in range(n_panels):
        six = address(listed, panel * PANEL)
        rows = rows_of(points, n_features, six)
        sums = spread(table, load_each(rows_of(squares, 1, six), 0))
        sums = add(sums, load(table, (n_features + 2 + BIAS) * LANES))
        for feature in range(n_features):
            sums = fma(load(table, feature * LANES), load_each(rows, feature), sums)
        _note(sums, tag, rows_of(lows, 2 * LANES, six))


@called
def _scan_differences(
    table: Pointer,
    n_features: int,
    points: Pointer,
    halves: Pointer,
    metric: int,
    listed: Pointer,
    n_panels: int,
    tag: tuple[int, int],
    lows: Pointer,
) -> None:
    stay_apart()
    for panel in range(n_panels):
        six = address(listed, panel * PANEL)
        rows = rows_of(points, n_features, six), rows_of(halves, n_features, six)
        floor = load(table, (n_features + 2 + FLOOR) * LANES)
        sums = floor, floor, floor, floor, floor, floor
        if metric == MANHATTAN:
            for feature in range(n_features):
                sums = add(sums, absolute(_differences(table, rows, feature)))
        elif metric == CHEBYSHEV:
            for feature in range(n_features):
                sums = maximum(sums, absolute(_differences(table, rows, feature)))
        else:
            for feature in range(n_features):
                differences = _differences(table, rows, feature)
                sums = fma(differences, differences, sums)
        _note(sums, tag, rows_of(lows, 2 * LANES, six))


@inlined
def _differences(table: Pointer, rows: tuple[tuple[Pointer, ...], ...], feature: int) -> Six:
    return fma(load(table, feature * LANES), load_each(rows[1], feature), load_each(rows[0], feature))


@inlined
def _note(sums: Six, tag: tuple[int, int], lows: tuple[Pointer, ...]) -> None:
    scores = tagged(sums, tag[0], tag[1])
    for slot in range(PANEL):
        score, low, second = scores[slot], load(lows[slot], 0), load(lows[slot], LANES)
        store(lows[slot], 0, minimum(low, score))
        store(lows[slot], LANES, minimum(second, maximum(low, score)))


@inlined
def _rank(
    rows: Rows, row: int, place: int, units: Units, patches: Patches, chunk: Chunk, found: Found
) -> None:
    """Give a row, which has this `place` in the chunk, its first k units."""
    k, tags, members = found[0].shape[1], address(chunk.tags, 2 * place * LANES), address(patches.members, 0)
    growth = np.float32(3 * units.error + (patches.tag_bits + 1) * 2.0**-21)
    low = rest = load(chunk.lows, 2 * place * LANES)
    ranked, limit, is_clear = address(found[0], row * k), np.float32(0), True
    for rank in range(k):
        score = least(rest)
        limit = score + abs(score) * growth + address(chunk.margins, place)[0]
        lanes = lanes_at_most(rest, limit)
        is_clear &= (lanes != 0) & (lanes & lanes - 1 == 0)
        lane = lowest_lane(lanes | 1 << LANES - 1)
        ranked[rank] = members[(tags[lane] & patches.tag_bits) * LANES + lane]
        rest = if_at_most(rest, score, np.inf, rest)
    crowded = lanes_at_most(load(chunk.lows, (2 * place + 1) * LANES), limit)
    if is_clear and not crowded:
        return
    refine.clear(row, 1, found)
    lanes = lanes_at_most(low, limit)
    while lanes:
        lane, lanes = lowest_lane(lanes), lanes & lanes - 1
        own = tags[lane] & patches.tag_bits
        # Where a lane's second is a candidate too, so may the others be that it has forgotten.
        first, stop = (0, len(patches.radii)) if crowded >> lane & 1 else (own, own + 1)
        for patch in range(first, stop):
            unit = members[patch * LANES + lane]
            if chunk.tile_probes[patch, place // LANES] >> place % LANES & 1 and unit < len(units.codebook):
                score = exact_score(rows, row, units.codebook, unit, units.params)
                refine.enter(np.uintp(row), unit, score, found)
