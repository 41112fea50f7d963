"""How far a tile's rows are from the boxes around the patches of a map."""

import numpy as np

from ...types import Singles
from .bounds import Bound
from .exact import COSINE, EUCLIDEAN
from .jit import called, inlined
from .memory import address, load, load_each, store
from .probes import with_ways
from .tables import Units
from .tile import Tile
from .vector import (
    LANES,
    Pointer,
    Vector,
    absolute,
    add,
    divide,
    fma,
    if_at_most,
    maximum,
    minimum,
    multiply,
    splat,
    sqrt,
    stay_apart,
    subtract,
)


@inlined
def measure_boxes(cells: Singles, metric: int, boxes: Singles, distances: Singles) -> Vector:
    """Write how far each box is from the rows, squared under the Euclidean. Returns each row's home box.

    `boxes` has an even number of rows, each with a centre, half the sides, and a handicap. The home is the
    nearest box after its handicap, for a row may lie in several and a small one has the nearer units.
    """
    return _measure(
        address(cells, 0), metric, address(boxes, 0), len(boxes), boxes.shape[1], address(distances, 0)
    )


@called
def _measure(
    cells: Pointer, metric: int, boxes: Pointer, n_boxes: int, width: int, distances: Pointer
) -> Vector:
    stay_apart()
    low, homes = splat(cells, np.inf), splat(cells, 0.0)
    for box in range(0, n_boxes, 2):
        two = address(boxes, box * width), address(boxes, (box + 1) * width)
        # With a constant, the usual loop has no branch.
        sums = (
            _from_two(cells, two, width // 2, EUCLIDEAN)
            if metric <= COSINE
            else _from_two(cells, two, width // 2, metric)
        )
        store(distances, box * LANES, sums)
        first, second = add(sums, load_each(two, width - 1))
        homes = if_at_most(low, minimum(first, second), homes, add(if_at_most(first, second, 0.0, 1.0), box))
        low = minimum(minimum(first, second), low)
    return homes


@inlined
def _from_two(cells: Pointer, two: tuple[Pointer, ...], n_features: int, metric: int) -> tuple[Vector, ...]:
    sums = splat(cells, 0.0), splat(cells, 0.0)
    for feature in range(n_features):
        ways = absolute(subtract(load(cells, feature * LANES), load_each(two, feature)))
        halves = load_each(two, n_features + feature)
        sums = with_ways(sums, subtract(maximum(ways, halves), halves), metric)  # 0 for a missing cell
    return sums


@inlined
def furthest_box(score: Vector, tile: Tile, bound: Bound, units: Units) -> Vector:
    """The most that `measure_boxes` gives for a box with a unit that is as near as one with this score."""
    is_squared, growth = units.params.metric <= COSINE, 1 + 6 * units.error
    total = maximum(fma(add(score, bound.rest), growth, fma(bound.rest, 2 * units.error, bound.slack)), 0.0)
    zoomed = add(sqrt(total) if is_squared else total, add(bound.row_error, bound.unit_error))
    rounding = multiply(sqrt(multiply(tile.squares, len(units.params.scale))), 2.0**-21)  # of the cells
    distance = fma(divide(zoomed, bound.zoom), growth, rounding)
    return multiply(distance, distance) if is_squared else distance
