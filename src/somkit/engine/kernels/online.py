"""Kohonen's learning step. Units sit in the lanes: one sweep moves them and scores the next row."""

from typing import NamedTuple

import numpy as np

from ...types import Floats, Rows
from .exact import CHEBYSHEV, COSINE, EUCLIDEAN, MANHATTAN, MetricParams, as_distance
from .jit import inlined, kernel
from .memory import address, load, load_item, store
from .vector import (
    ALL_LANES,
    LANES,
    Pointer,
    Vector,
    absolute,
    add,
    divide,
    fma,
    if_at_most,
    lanes_at_most,
    least,
    maximum,
    minimum,
    multiply,
    splat,
    sqrt,
    subtract,
)

# With fewer features, testing whether a block of units has to move costs more than moving it.
_FEATURES_WORTH_A_TEST = 8
_WEIGHTS_IN_THE_CACHE = 6000


class Sheet(NamedTuple):
    """A map laid out for the sweep, centred and scaled, in float32 or float64."""

    weights: np.ndarray  # (blocks, features, LANES)
    numbers: np.ndarray  # (blocks, LANES): each unit's number
    padding: np.ndarray  # (blocks, LANES): 0, or infinity past the last unit
    limits: np.ndarray  # (2, features) that the weights are held within; no rows for no limits
    offsets: np.ndarray  # (2, 2 * rows - 1, 2 * columns - 1): each grid offset's place in a profile
    by_offset: np.ndarray  # scratch: the neighbourhood at each grid offset
    strips: np.ndarray  # scratch: see `_centre_neighborhood`
    strip_stages: np.ndarray  # (row parities * columns,): the stage that each strip holds; or empty
    inputs: np.ndarray  # scratch, (2, features): this row and the next
    scores: np.ndarray  # scratch, (blocks, LANES)
    wins: np.ndarray  # (blocks, LANES): each unit's share of the wins; no rows without a conscience


class Lesson(NamedTuple):
    """What a run of steps uses besides its rows."""

    rates: np.ndarray  # the learning rate of each step
    stages: np.ndarray  # each step's row of `profiles`
    profiles: np.ndarray  # (stages, distinct grid distances): the neighbourhood
    memory: float  # DeSieno's B
    bias: float  # and C


@kernel
def learn(rows: Rows, params: MetricParams, sheet: Sheet, lesson: Lesson, errors: Floats) -> None:
    """Take one step for each row, and write its distance from its winner, before the step, to `errors`."""
    inputs = sheet.inputs
    # The first sweep moves nothing, but its stale input may hold a NaN from the last call.
    stage, rate, had_missing, pulls = -1, 0.0, True, address(sheet.strips, 0)
    for strip in range(len(sheet.strip_stages)):
        sheet.strip_stages[strip] = -1
    for step in range(len(rows) + 1):
        # The sweep that applies step - 1 finds the winner of `step`; the last one scores to no purpose.
        previous, current = inputs[~step & 1], inputs[step & 1]
        present, has_missing = _load_row(rows, min(step, len(rows) - 1), params, current)
        plain = params.metric == EUCLIDEAN and not (had_missing or has_missing or len(sheet.limits))
        back = step & 1 == 1 and sheet.weights.size > _WEIGHTS_IN_THE_CACHE
        score, winner = _sweep(sheet, pulls, rate, previous, current, plain, params.metric, back)
        if step == len(rows):
            break
        if lesson.stages[step] != stage:
            stage = lesson.stages[step]
            for offset in range(sheet.offsets.size):
                sheet.by_offset[offset] = lesson.profiles[stage, load_item(sheet.offsets, offset)]
        if len(sheet.wins) and present > 0:
            winner = _ask_conscience(sheet, winner, lesson.memory, lesson.bias)
        pulls = _centre_neighborhood(sheet, winner, stage)
        rate, had_missing = lesson.rates[step], has_missing
        errors[step] = as_distance(score, present, params.metric) if present > 0 else np.nan


@inlined
def _load_row(rows: Rows, row: int, params: MetricParams, x: Rows) -> tuple[float, bool]:
    present, has_missing = 0.0, False
    for feature in range(len(x)):
        value = (load_item(rows, row * len(x) + feature) - params.origin[feature]) * params.scale[feature]
        x[feature] = value
        present += 0.0 if np.isnan(value) else params.shares[feature]
        has_missing |= np.isnan(value)
    return present, has_missing


@inlined
def _centre_neighborhood(sheet: Sheet, winner: int, stage: int) -> Pointer:
    """Where the pulls on all units begin, in a strip of twice the grid's height.

    A strip serves a whole column of winners, so a small map keeps one for each, and seldom has to copy.
    """
    _, height, width = sheet.offsets.shape
    n_rows, n_columns, n_kept = (height + 1) >> 1, (width + 1) >> 1, len(sheet.strip_stages)
    row = np.intp(np.uint32(winner) // np.uint32(n_columns))
    column, top = winner - row * n_columns, n_rows - 1 - row
    number, first, stop = 0, top, top + n_rows
    if n_kept:
        number = column + (row & 1) * (n_kept - n_columns)
        stages = address(sheet.strip_stages, 0)
        first, stop, stages[number] = 0, height * (stages[number] != stage), stage
    strip = address(sheet.strips, number * sheet.strips.shape[1])
    corner = (row & 1) * height * width + n_columns - 1 - column
    # Each copy runs past the end of its row of the grid, and the next one overwrites the excess.
    for down in range(first, stop):
        for right in range(0, n_columns, LANES):
            store(strip, down * n_columns + right, load(sheet.by_offset, corner + down * width + right))
    return address(strip, top * n_columns)


@inlined
def _sweep(
    sheet: Sheet, pulls: Pointer, rate: float, x: Rows, following: Rows, plain: bool, metric: int, back: bool
) -> tuple[float, int]:
    """Move the units towards `x`, and return the score and number of the one nearest to `following`.

    On a large map every second sweep goes `back`, and so begins with the units that are still in the cache.
    """
    weights = sheet.weights
    low, winners = splat(weights, np.inf), splat(weights, 0.0)
    for turn in range(len(weights)):
        block = len(weights) - 1 - turn if back else turn
        pull = multiply(load(pulls, block * LANES), rate)
        at = block * len(x) * LANES
        if not plain:
            _move(weights, at, pull, x, sheet.limits, metric)
            scores = _score(weights, at, following, metric)
        elif len(x) >= _FEATURES_WORTH_A_TEST and lanes_at_most(pull, 0.0) == ALL_LANES:
            scores = _squared_distances(weights, at, following)
        else:
            scores = _move_and_score(weights, at, pull, x, following)
        scores = add(scores, load(sheet.padding, block * LANES))
        store(sheet.scores, block * LANES, scores)
        numbers = load(sheet.numbers, block * LANES)  # a tie goes to the lower one
        winners = (
            if_at_most(scores, low, numbers, winners) if back else if_at_most(low, scores, winners, numbers)
        )
        low = minimum(scores, low)
    return least(low), _first_lowest(low, winners)


@inlined
def _first_lowest(low: Vector, winners: Vector) -> int:
    return int(least(if_at_most(low, least(low), winners, np.inf)))


@inlined
def _ask_conscience(sheet: Sheet, nearest: int, memory: float, bias: float) -> int:
    """Credit the nearest unit with a win, and return the unit that learns once frequent winners pay."""
    low, winners = splat(sheet.wins, np.inf), splat(sheet.wins, 0.0)
    for at in range(0, sheet.wins.size, LANES):
        numbers, wins = load(sheet.numbers, at), load(sheet.wins, at)
        wins = fma(
            subtract(if_at_most(absolute(subtract(numbers, nearest)), 0.0, 1.0, 0.0), wins), memory, wins
        )
        store(sheet.wins, at, wins)
        # The rule's term C / M is the same for all units, so it is left out.
        scores = fma(wins, bias, load(sheet.scores, at))
        low, winners = minimum(scores, low), if_at_most(low, scores, winners, numbers)
    return _first_lowest(low, winners)


@inlined
def _move_and_score(weights: Rows, at: int, pull: Vector, x: Rows, following: Rows) -> Vector:
    # Two sums take turns, so that neither waits for its last addition.
    total = other = splat(weights, 0.0)
    for feature in range(0, len(x) - 1, 2):
        total = _move_and_add(weights, at, pull, x, following, feature, total)
        other = _move_and_add(weights, at, pull, x, following, feature + 1, other)
    if len(x) & 1:
        total = _move_and_add(weights, at, pull, x, following, len(x) - 1, total)
    return add(total, other)


@inlined
def _move_and_add(
    weights: Rows, at: int, pull: Vector, x: Rows, following: Rows, feature: int, total: Vector
) -> Vector:
    w = load(weights, at + feature * LANES)
    w = fma(pull, subtract(load_item(x, feature), w), w)
    store(weights, at + feature * LANES, w)
    difference = subtract(w, load_item(following, feature))
    return fma(difference, difference, total)


@inlined
def _squared_distances(weights: Rows, at: int, x: Rows) -> Vector:
    total = other = splat(weights, 0.0)
    for feature in range(0, len(x) - 1, 2):
        first = subtract(load(weights, at + feature * LANES), load_item(x, feature))
        second = subtract(load(weights, at + (feature + 1) * LANES), load_item(x, feature + 1))
        total, other = fma(first, first, total), fma(second, second, other)
    if len(x) & 1:
        last = subtract(load(weights, at + (len(x) - 1) * LANES), load_item(x, len(x) - 1))
        total = fma(last, last, total)
    return add(total, other)


@inlined
def _move(weights: Rows, at: int, pull: Vector, x: Rows, limits: Rows, metric: int) -> None:
    for feature in range(len(x)):
        w = load(weights, at + feature * LANES)
        w = fma(if_at_most(splat(w, x[feature]), np.inf, subtract(x[feature], w), 0.0), pull, w)
        if len(limits):
            w = minimum(maximum(w, limits[0, feature]), limits[1, feature])
        store(weights, at + feature * LANES, w)
    if metric == COSINE:
        shrink = _inverse_length(weights, at, x, False)
        for feature in range(len(x)):
            store(weights, at + feature * LANES, multiply(load(weights, at + feature * LANES), shrink))


@inlined
def _inverse_length(weights: Rows, at: int, x: Rows, only_where_present: bool) -> Vector:
    total = splat(weights, 1e-30)
    for feature in range(len(x)):
        if not (only_where_present and np.isnan(x[feature])):
            w = load(weights, at + feature * LANES)
            total = fma(w, w, total)
    return divide(1.0, sqrt(total))


@inlined
def _score(weights: Rows, at: int, x: Rows, metric: int) -> Vector:
    factor = _inverse_length(weights, at, x, True) if metric == COSINE else splat(weights, 1.0)
    total = splat(weights, 0.0)
    for feature in range(len(x)):
        # `maximum` gives its second argument where the first is NaN, so a missing cell adds nothing.
        difference = maximum(absolute(fma(load(weights, at + feature * LANES), factor, -x[feature])), 0.0)
        if metric == MANHATTAN:
            total = add(total, difference)
        elif metric == CHEBYSHEV:
            total = maximum(total, difference)
        else:
            total = fma(difference, difference, total)
    return total
