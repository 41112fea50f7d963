"""Scores probes. A probe is one row of a tile against one patch, whose units sit in the vector lanes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...types import Singles
from .exact import CHEBYSHEV, MANHATTAN
from .jit import by_precision, called, inlined
from .memory import address, load_each, load_vectors, store
from .tables import BIAS, FLOOR
from .tile import Terms
from .vector import (
    LANES,
    Pointer,
    Vector,
    absolute,
    add,
    fma,
    maximum,
    shift_right,
    stay_apart,
    to_float,
)

PROBES_AT_ONCE = 4
Four = tuple[Pointer, ...]


class Probes(NamedTuple):
    """One thread's working memory. A probe has the number ``patch * LANES + lane``, by the row's lane."""

    distances: Singles  # a vector for each patch: how far its box is from the rows
    marks: NDArray[np.int64]  # a bit for each probe that is needed
    patch_marks: NDArray[np.unsignedinteger]  # the same memory, with an item for each patch
    listed: NDArray[np.uint32]  # the numbers of those probes
    scores: Singles  # a vector for each that is listed
    near: NDArray[np.int64]  # a place in that list and, in the lowest bits, the units that may be ranked
    near_units: NDArray[np.int32]  # those units, each in its row's lane
    near_scores: Singles
    counts: NDArray[np.int32]  # how many of them each row has
    lows: Singles  # a vector for each row: the lowest scores over its probes
    each: Singles  # a number for each row


@called
def score_probes(
    table: Pointer, width: int, terms: Terms, listed: Pointer, count: int, scores: Pointer
) -> None:
    """Write the scores of `count` listed probes, and perhaps of a few more. A patch has `width` vectors."""
    stay_apart()
    for first in range(0, count, PROBES_AT_ONCE):
        four = address(listed, first)
        units, cells = _four(table, four, -LANES, width), _four(terms.vectors, four, LANES - 1, 1)
        store(scores, first * LANES, _score(table, width, units, cells, terms))


@inlined
def _score_floats(_: Pointer, width: int, units: Four, cells: Four, terms: Terms) -> tuple[Vector, ...]:
    if terms.are_products:
        return _add_products(load_vectors(units, (width + BIAS) * LANES), units, cells, terms)
    return _add_differences(load_vectors(units, (width + FLOOR) * LANES), units, cells, terms)


@inlined
def _score_integers(_: Pointer, width: int, units: Four, cells: Four, terms: Terms) -> tuple[Vector, ...]:
    biases = shift_right(load_vectors(units, (width + BIAS) * LANES), load_each(cells, terms.n_terms * LANES))
    sums = _add_products(biases, units, cells, terms)
    return to_float(maximum(sums, load_vectors(units, (width + FLOOR) * LANES)))


_score = by_precision(_score_floats, _score_integers)


@inlined
def _four(start: Pointer, listed: Pointer, bits: int, step: int) -> Four:
    """A place for each of four probes, by these `bits` of its number."""
    return (
        address(start, (listed[0] & bits) * step),
        address(start, (listed[1] & bits) * step),
        address(start, (listed[2] & bits) * step),
        address(start, (listed[3] & bits) * step),
    )


@inlined
def _add_products(sums: tuple[Vector, ...], units: Four, cells: Four, terms: Terms) -> tuple[Vector, ...]:
    for term in range(terms.n_terms):
        sums = fma(load_vectors(units, terms.columns[term] * LANES), load_each(cells, term * LANES), sums)
    return sums


@inlined
def _add_differences(sums: tuple[Vector, ...], units: Four, cells: Four, terms: Terms) -> tuple[Vector, ...]:
    for at in range(0, terms.n_terms * LANES, LANES):
        # The table holds -2 w, and `maximum` gives 0 for a missing cell.
        ways = maximum(absolute(fma(load_vectors(units, at), 0.5, load_each(cells, at))), 0.0)
        sums = with_ways(sums, ways, terms.metric)
    return sums


@inlined
def with_ways(sums: tuple[Vector, ...], ways: tuple[Vector, ...], metric: int) -> tuple[Vector, ...]:
    """The scores with one more feature, in which the points are these `ways` apart."""
    if metric == CHEBYSHEV:
        return maximum(sums, ways)
    return add(sums, ways) if metric == MANHATTAN else fma(ways, ways, sums)
