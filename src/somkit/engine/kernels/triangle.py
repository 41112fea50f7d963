"""Lists the units that the triangle inequality leaves. It holds over any part of the features."""

from typing import Any, NamedTuple

import numpy as np

from .exact import COSINE
from .jit import called, inlined
from .memory import address, load, store
from .screen import Points, Scratch, score
from .tile import Tile
from .vector import (
    LANES,
    PANEL,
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
)


class Groups(NamedTuple):
    """Each unit belongs to its nearest centre."""

    centres: Points
    members: np.ndarray  # the units by centre, the furthest from it first; then LANES times the padding
    spans: np.ndarray  # how far that is
    ends: np.ndarray  # (centres,): where each one's members end
    nearest: np.ndarray  # (centres,): how far the k-th nearest unit is


@inlined
def list_by_triangle(
    tile: Tile, metric: int, groups: Groups, growth: float, listed: Any, scratch: Scratch
) -> int:
    """Fill `listed`, which has room for LANES more than the units, and return its length."""
    centres, members, spans, ends, nearest = groups
    score(tile, metric, centres.table, centres.every, len(centres.every) // PANEL, scratch)
    scores, reach = address(scratch.scores, 0), splat(tile.margin, np.inf)
    for centre in range(len(ends)):
        most = fma(load(scores, centre * LANES), 1 + growth, tile.margin)
        reach = minimum(add(_as_length(most, metric), nearest[centre]), reach)
    # A lane with no value has no say.
    reach = if_at_most(tile.margin, 0.0, -np.inf, multiply(reach, 1 + growth))
    least_spans = scores  # each is written over scores that have served
    for centre in range(len(ends)):
        fewest = subtract(multiply(load(scores, centre * LANES), 1 - growth), absolute(tile.margin))
        least_spans[centre] = least(subtract(_as_length(maximum(fewest, 0.0), metric), reach))
    bare = address(members, 0), address(spans, 0), address(ends, 0), len(ends)
    n_listed = _list_members(least_spans, bare, listed)
    store(listed, n_listed, load(members, len(members) - LANES))
    return n_listed


@inlined
def _as_length(scores: Any, metric: int) -> Any:
    return sqrt(scores) if metric <= COSINE else scores


@called
def _list_members(least_spans: Any, groups: Any, listed: Any) -> int:
    """Copies whole vectors of members and then counts, since a branch would be guessed wrong."""
    stay_apart()
    members, spans, ends, n_centres = groups
    n_listed = stop = 0
    for centre in range(n_centres):
        start, stop = stop, ends[centre]
        span = splat(spans, least_spans[centre])
        while True:
            store(listed, n_listed, load(members, start))
            count = min(lowest_lane(~lanes_at_most(span, load(spans, start))), stop - start)
            n_listed, start = n_listed + count, start + count
            if count < LANES:
                break
    return n_listed
