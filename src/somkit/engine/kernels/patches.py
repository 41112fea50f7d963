"""The pruned screen: each row is compared with only those patches of the map in which its winner can lie.

A patch is as many neighbouring units as a vector has lanes, in a ball around their mean. By the triangle
inequality no unit is nearer to a row than its ball is. As in an inverted file (Sivic and Zisserman 2003),
a row is compared with the centres and probes the nearest patch. Then it probes the patches whose balls
reach as near as the best units of that one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...types import Indices, Singles
from . import refine
from .bounds import Bound, margin_at
from .exact import COSINE
from .jit import inlined
from .memory import address, load, store
from .probes import Probes, score_probes
from .tables import Units
from .tile import Scratch, Terms
from .vector import (
    ALL_LANES,
    LANES,
    Pointer,
    Vector,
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


class Patches(NamedTuple):
    """A codebook in patches, in float32 or in integers. The last is filled up with the table's padding."""

    members: Indices  # (patches, LANES)
    table: NDArray[np.number]  # (patches, columns, LANES): the members' rows of the screen's table
    radii: Singles


@inlined
def screen_patches(
    terms: Terms, bound: Bound, units: Units, patches: Patches, probes: Probes, scratch: Scratch
) -> tuple[Vector, int, int]:
    """After a screen of the centres, fill in the scratch's `lows` and `places` as `find_lowest` does.

    Returns the margin, and the numbers of probes and of those that came within it.
    """
    k, homes = len(scratch.lows) - 1, address(scratch.places, 0)
    refine.find_two_lowest(scratch)
    for lane in range(LANES):
        home = np.int32(homes[lane]) * LANES + lane
        probes.listed[lane], address(scratch.scores, home)[0] = home, np.nan  # so it is not listed again
        store(probes.lows, lane * LANES, splat(probes.lows, np.inf))
    kth = _probe(0, LANES, k, terms, patches, probes)
    _mark(add(kth, margin_at(kth, bound)), bound, units, patches.radii, probes, scratch)
    n_probes = _list_marked(probes)
    kth = _probe(LANES, n_probes, k, terms, patches, probes)
    margin = margin_at(kth, bound)
    n_near = _list_near(add(kth, margin), n_probes, probes)
    _rank_near(n_near, patches, probes, scratch)
    return margin, n_probes, n_near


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
def _mark(
    limit: Vector, bound: Bound, units: Units, radii: Singles, probes: Probes, scratch: Scratch
) -> None:
    """Mark for each row the patches that may hold a unit that scores within the limit."""
    is_squared, leeway = units.params.metric <= COSINE, fma(bound.rest, 2 * units.error, bound.slack)
    reach = maximum(add(add(limit, bound.rest), leeway), 0.0)
    reach = multiply(sqrt(reach) if is_squared else reach, 1 + 6 * units.error)
    leeway, marks = subtract(leeway, bound.rest), address(probes.patch_marks, 0)
    for patch in range(len(radii)):
        way = fma(bound.zoom, address(radii, patch)[0], reach)
        furthest = fma(way, way, leeway) if is_squared else add(way, leeway)
        marks[patch] = lanes_at_most(load(scratch.scores, patch * LANES), furthest)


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
def _rank_near(n_near: int, patches: Patches, probes: Probes, scratch: Scratch) -> None:
    for at in range(0, scratch.lows.size, LANES):
        store(scratch.lows, at, splat(scratch.lows, np.inf))
    for number in range(n_near):
        probe, lane, members, within = near_units(number, patches, probes)
        lows, places = address(scratch.lows, lane), address(scratch.places, lane)
        while within:
            slot, within = lowest_lane(within), within & within - 1
            score, place = address(probes.scores, probe * LANES)[slot], np.float32(members[slot])
            for at in range(0, scratch.lows.size, LANES):
                held, its_place = lows[at], places[at]
                lows[at], places[at] = min(held, score), its_place if held <= score else place
                score, place = max(held, score), place if held <= score else its_place


@inlined
def near_units(number: int, patches: Patches, probes: Probes) -> tuple[int, int, Pointer, int]:
    """For an item of `near`: its probe, its row's lane, the patch's members, and a bit for each near one."""
    item = address(probes.near, number)[0]
    listed = np.intp(address(probes.listed, item >> LANES)[0])
    return item >> LANES, listed & LANES - 1, address(patches.members, listed & -LANES), item & ALL_LANES


@inlined
def list_near_candidates(lanes: int, n_near: int, patches: Patches, probes: Probes, scratch: Scratch) -> int:
    """As `refine.list_candidates` does."""
    count = 0
    for number in range(n_near):
        _, lane, members, within = near_units(number, patches, probes)
        within *= lanes >> lane & 1
        while within:
            scratch.candidates[count, 0], scratch.candidates[count, 1] = (
                members[lowest_lane(within)],
                1 << lane,
            )
            count, within = count + 1, within & within - 1
    return count
