"""The int16 screen for Euclidean distances, which takes half the instructions of float32.

Rows and units are rounded to whole steps, and the distances between the rounded points are then exact.
A row that is longer than any unit takes steps that are a power of two larger.
"""

import numpy as np
from numpy.typing import NDArray

from .bounds import Bound
from .exact import EUCLIDEAN
from .jit import inlined
from .memory import address, load, store
from .panels import panels_of, score_products
from .tables import HIGH, LOW, RADIUS, Table, Units
from .tile import Scratch, Terms, Tile
from .vector import (
    ALL_LANES,
    LANES,
    Pointer,
    Vector,
    add,
    divide,
    fma,
    if_at_most,
    lanes_at_most,
    multiply,
    pack,
    rint,
    shift_right,
    splat,
    sqrt,
    subtract,
    to_int,
)

_MOST_DOUBLINGS = 14  # HIGH can be halved so often


@inlined
def screen_integers(
    rows: NDArray[np.int32], table: Table, tile: Tile, units: Units, scratch: Scratch
) -> tuple[Terms, Bound]:
    """Score the points that are the `rows` of the table, by ``(|w|^2 / 2 - x.w) / stride``."""
    cells, words, terms = address(scratch.cells, 0), address(scratch.words, 0), address(scratch.terms, 0)
    n_features = len(scratch.cells) - 1
    lengths = divide(sqrt(tile.squares), table.step * RADIUS)
    stride, doublings = splat(cells, 1.0), splat(cells, 0.0)
    for _ in range(_MOST_DOUBLINGS):
        if lanes_at_most(lengths, stride) == ALL_LANES:
            break
        doublings = if_at_most(lengths, stride, doublings, add(doublings, 1.0))
        stride = if_at_most(lengths, stride, stride, add(stride, stride))
    factor = if_at_most(lengths, stride, divide(1 / table.step, stride), 0.0)
    slack, shifts = add(tile.slack, if_at_most(lengths, stride, 4.0, np.inf)), to_int(doublings)

    n_terms = 0
    if tile.has_missing:
        n_terms, n_missing = _take_out_missing(cells, n_features, shifts, words, terms)
        slack = fma(n_missing, LOW + 2, slack)
    squares = errors = splat(cells, 0.0)
    store(cells, n_features * LANES, squares)  # pads an odd number of features
    for word in range((n_features + 1) // 2):
        x = multiply((load(cells, 2 * word * LANES), load(cells, (2 * word + 1) * LANES)), factor)
        whole = rint(x)
        moved, sizes = subtract(x, whole), fma(whole[0], whole[0], multiply(whole[1], whole[1]))
        squares, errors = (
            add(squares, sizes),
            add(errors, fma(moved[0], moved[0], multiply(moved[1], moved[1]))),
        )
        store(words, n_terms * LANES, pack(to_int(whole[0]), to_int(whole[1])))
        terms[n_terms] = word
        n_terms += lanes_at_most(sizes, 0.0) != ALL_LANES  # zeros add nothing
    score_products(words, terms, n_terms, shifts, panels_of(rows, len(scratch.panel_lows), scratch))
    store(words, n_terms * LANES, shifts)

    rest, one_step = multiply(multiply(squares, stride), (1 + units.error) / 2), sqrt(divide(0.5, stride))
    moved = multiply(fma(sqrt(errors), 1.01, 0.02), stride)  # with the rounding of float32
    zoomed = multiply(one_step, moved), multiply(one_step, table.error), multiply(one_step, 1.05 * RADIUS)
    bound = Bound(rest, multiply(one_step, 1 / table.step), fma(rest, 2.0**-21, slack), 2.0**-21, *zoomed)
    return Terms(words, terms, n_terms, True, EUCLIDEAN), bound


@inlined
def _take_out_missing(
    cells: Pointer, n_features: int, shifts: Vector, words: Pointer, terms: Pointer
) -> tuple[int, Vector]:
    """Make missing cells 0, with a term for each such feature. Counts those terms, and each row's cells."""
    n_terms, n_missing = 0, splat(cells, 0.0)
    for feature in range(n_features):
        x = load(cells, feature * LANES)
        if lanes_at_most(x, x) != ALL_LANES:
            missing = if_at_most(x, x, 0.0, 1.0)
            high, low = to_int(multiply(missing, -HIGH)), to_int(multiply(missing, -LOW))
            store(words, n_terms * LANES, pack(shift_right(high, shifts), shift_right(low, shifts)))
            store(cells, feature * LANES, if_at_most(x, x, x, 0.0))
            terms[n_terms] = (n_features + 1) // 2 + feature
            n_terms, n_missing = n_terms + 1, add(n_missing, missing)
    return n_terms, n_missing
