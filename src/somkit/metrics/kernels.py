"""Loops that the measures need beyond the winner search. Distance itself is defined by the engine."""

import numpy as np

from ..engine.kernels.exact import COSINE, MetricParams, as_distance, exact_score, share_present
from ..engine.kernels.jit import inlined, kernel
from ..types import Floats, Mask, Rows, Units


@kernel
def fill_distances(rows: Rows, points: Floats, params: MetricParams, distances: Floats) -> None:
    """The distance from each row to each point; NaN for a row with no usable value."""
    for row in range(len(rows)):
        present = share_present(rows, row, params.shares)
        for point in range(len(points)):
            distance = as_distance(exact_score(rows, row, points, point, params), present, params.metric)
            distances[row, point] = distance if present > 0 else np.nan


@kernel
def fill_distortions(
    rows: Rows,
    winners: Units,
    units: Floats,
    params: MetricParams,
    weights: Floats,
    reached: Mask,
    distortions: Floats,
) -> None:
    """Each row's squared distances to all units, summed with `weights` around its winner.

    `weights` is laid out as ``Grid.offset_distances``; `reached` says which of its rows are not all zero.
    """
    n_rows, n_columns = (weights.shape[1] + 1) // 2, (weights.shape[2] + 1) // 2
    for row in range(len(rows)):
        if winners[row] < 0:
            distortions[row] = np.nan
            continue
        own_row, own_column = divmod(winners[row], n_columns)
        present, total = share_present(rows, row, params.shares), 0.0
        for grid_row in range(n_rows):
            down = grid_row - own_row + n_rows - 1
            for column in range(n_columns if reached[down] else 0):
                weight = weights[own_row % 2, down, column - own_column + n_columns - 1]
                if weight != 0:
                    score = exact_score(rows, row, units, grid_row * n_columns + column, params)
                    distance = as_distance(score, present, params.metric)
                    total += weight * (2 * distance if params.metric == COSINE else distance**2)
        distortions[row] = total


@kernel
def fill_path_lengths(
    starts: Units,
    ends: Units,
    neighbors: Units,
    steps: Floats,
    scratch: tuple[Floats, Units, Floats, Units],
    lengths: Floats,
) -> None:
    """Dijkstra's shortest paths over the grid, for pairs sorted by start.

    Pairs with one start share one search, which goes no farther than they need.
    """
    best, reached_from, keys, units = scratch
    size = 0
    for pair in range(len(starts)):
        start, end = starts[pair], ends[pair]
        if pair == 0 or start != starts[pair - 1]:
            best[start], reached_from[start] = 0.0, start
            keys[0], units[0], size = 0.0, start, 1
        while size and (reached_from[end] != start or keys[0] < best[end]):
            length, unit = keys[0], units[0]
            size -= 1
            _sink(keys, units, size)
            for side in range(neighbors.shape[1] if length <= best[unit] else 0):
                other, farther = neighbors[unit, side], length + steps[unit, side]
                if other >= 0 and (reached_from[other] != start or farther < best[other]):
                    best[other], reached_from[other] = farther, start
                    _rise(keys, units, size, farther, other)
                    size += 1
        lengths[pair] = best[end]


@inlined
def _rise(keys: Floats, units: Units, place: int, key: float, unit: int) -> None:
    """Add an entry at the end of a binary heap."""
    while place and keys[(place - 1) // 2] > key:
        parent = (place - 1) // 2
        keys[place], units[place], place = keys[parent], units[parent], parent
    keys[place], units[place] = key, unit


@inlined
def _sink(keys: Floats, units: Units, size: int) -> None:
    """Replace the top of a binary heap by the entry just past its end."""
    key, unit, place = keys[size], units[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and keys[child + 1] < keys[child]
        if keys[child] >= key:
            break
        keys[place], units[place], place = keys[child], units[child], child
    keys[place], units[place] = key, unit
