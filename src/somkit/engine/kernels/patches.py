"""The pruned screen: each row is compared with only those patches of the map in which its winner can lie.

A patch is as many neighbouring units as a vector has lanes, and none of them is nearer to a row than the
box around them is. A row first probes the patch with the nearest box, and then those whose boxes are as near
as the best units of that one: branch and bound (Friedman, Bentley and Finkel 1977) on a single level.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...types import Indices, Singles
from . import refine
from .bounds import Bound, margin_at
from .boxes import furthest_box
from .jit import inlined
from .memory import address, load, store
from .probes import Probes, score_probes
from .tables import Units
from .tile import Scratch, Terms, Tile
from .vector import (
    ALL_LANES,
    LANES,
    Vector,
    add,
    if_at_most,
    lanes_at_most,
    least,
    lowest_lane,
    minimum,
    splat,
    to_float,
)


class Patches(NamedTuple):
    """A codebook in patches, in float32 or in integers. The last is filled up with the table's padding."""

    members: Indices  # (patches, LANES)
    table: NDArray[np.number]  # (patches, columns, LANES): the members' rows of the screen's table
    boxes: Singles  # see `measure_boxes`


@inlined
def screen_patches(
    homes: Vector,
    tile: Tile,
    terms: Terms,
    bound: Bound,
    units: Units,
    patches: Patches,
    probes: Probes,
    scratch: Scratch,
) -> tuple[Vector, int]:
    """After `measure_boxes`, fill in the scratch's `lows` and `places` as `find_lowest` does.

    Returns the margin, and the number of probes.
    """
    k = len(scratch.lows) - 1
    store(probes.each, 0, homes)
    for lane in range(LANES):
        home = np.int32(probes.each[lane]) * LANES + lane
        probes.listed[lane], address(probes.distances, home)[0] = (
            home,
            np.nan,
        )  # so that it is not listed again
        store(probes.lows, lane * LANES, splat(probes.lows, np.inf))
    reach = furthest_box(_probe(0, LANES, k, terms, patches, probes), tile, bound, units)
    for patch in range(len(patches.members)):
        address(probes.patch_marks, patch)[0] = lanes_at_most(load(probes.distances, patch * LANES), reach)
    n_probes = _list_marked(probes)
    kth = _probe(LANES, n_probes, k, terms, patches, probes)
    margin = margin_at(kth, bound)
    most = _gather_near(_list_near(add(kth, margin), n_probes, probes), patches, probes)
    refine.forget_lowest(scratch)
    counts = to_float(load(probes.counts, 0))
    for number in range(most):
        scores = if_at_most(counts, number, np.inf, load(probes.near_scores, number * LANES))
        refine.insert(scores, to_float(load(probes.near_units, number * LANES)), scratch)
    return margin, n_probes


@inlined
def _probe(start: int, stop: int, k: int, terms: Terms, patches: Patches, probes: Probes) -> Vector:
    """Score these of the listed probes. Returns for each row a score that k of its units are within."""
    listed, each, table = address(probes.listed, 0), address(probes.each, 0), address(patches.table, 0)
    scores = address(probes.scores, start * LANES)
    score_probes(table, patches.table.shape[1], terms, address(listed, start), stop - start, scores)
    for probe in range(start, stop):
        lows = address(probes.lows, (listed[probe] & LANES - 1) * LANES)
        store(lows, 0, minimum(load(probes.scores, probe * LANES), load(lows, 0)))
    for lane in range(LANES):
        left = load(probes.lows, lane * LANES)
        for _ in range(k - 1):
            left = if_at_most(left, least(left), np.inf, left)
        each[lane] = least(left)
    return load(each, 0)


@inlined
def _list_marked(probes: Probes) -> int:
    """List the marked probes after each row's first, and count them all."""
    count, listed = LANES, address(probes.listed, 0)
    for word in range(len(probes.marks)):
        bits = address(probes.marks, word)[0]
        while bits:
            listed[count] = 64 * word + lowest_lane(bits)
            count, bits = count + 1, bits & bits - 1
    return count


@inlined
def _list_near(limit: Vector, n_probes: int, probes: Probes) -> int:
    """List the probes that have units within their row's limit, and count them."""
    count, listed, limits = 0, address(probes.listed, 0), address(probes.each, 0)
    store(limits, 0, limit)
    for probe in range(n_probes):
        within = lanes_at_most(load(probes.scores, probe * LANES), limits[listed[probe] & LANES - 1])
        address(probes.near, count)[0] = probe << LANES | within
        count += within != 0  # a branch here could not be predicted
    return count


@inlined
def _gather_near(n_listed: int, patches: Patches, probes: Probes) -> int:
    """Put the units that are within their row's limit in that row's lane. Returns the most that one has."""
    counts, listed, most = address(probes.counts, 0), address(probes.listed, 0), 0
    store(counts, 0, splat(counts, 0))
    for number in range(n_listed):
        item = address(probes.near, number)[0]
        probe, within = item >> LANES, item & ALL_LANES
        lane, members = listed[probe] & LANES - 1, address(patches.members, listed[probe] & -LANES)
        scores, count = address(probes.scores, probe * LANES), np.intp(counts[lane])
        while within:
            slot, within = lowest_lane(within), within & within - 1
            address(probes.near_units, count * LANES)[lane] = members[slot]
            address(probes.near_scores, count * LANES)[lane] = scores[slot]
            count += 1
        counts[lane], most = count, max(most, int(count))
    return most


@inlined
def list_near_candidates(lanes: int, probes: Probes, scratch: Scratch) -> int:
    """As `refine.list_candidates` does."""
    count = 0
    while lanes:
        lane, lanes = lowest_lane(lanes), lanes & lanes - 1
        for number in range(probes.counts[lane]):
            scratch.candidates[count, 0], scratch.candidates[count, 1] = (
                probes.near_units[number, lane],
                1 << lane,
            )
            count += 1
    return count
