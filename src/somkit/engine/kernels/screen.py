"""Fast float32 scores of a tile of rows against a list of points, a panel of six at a time.

A score orders the points as their distance does. It is only a screen: it comes with a bound on its
rounding error, and whatever lies within that bound is settled in float64.
"""

from typing import Any, NamedTuple

import numpy as np

from .exact import CHEBYSHEV, COSINE, MANHATTAN
from .jit import called, inlined
from .memory import address, load, load_each, load_vectors, per_line, prefetch, store
from .tile import PIECE, Tile, drop_zeros
from .vector import (
    LANES,
    PANEL,
    absolute,
    add,
    divide,
    fma,
    if_at_most,
    lanes_at_most,
    maximum,
    minimum,
    multiply,
    splat,
    sqrt,
    stay_apart,
)

# Twice float32's unit roundoff, since two scores are compared, and a little more.
_ROUNDOFF = 2.1 * 2.0**-24
# A point's tag is TAG + its number. A sum of tags below 2 * TAG is thus a single point, exact in float32.
TAG = 1 << 23
# The columns of a table that follow the features.
LENGTH, FLOOR, TAGS = range(3)


class Points(NamedTuple):
    """Points as the screen reads them. A list of their numbers fills its last panel with the padding's."""

    table: np.ndarray  # a row for each point w: -2 w, |w|^2, 0, its tag; then padding, infinitely far off
    every: np.ndarray  # the list of all points


class Scratch(NamedTuple):
    """One thread's working memory."""

    rows: np.ndarray  # (3, LANES): the number of each lane's row, its offset, and that of a row to come
    cells: np.ndarray  # the tile
    live: np.ndarray  # (features,): those that `drop_zeros` leaves
    scores: np.ndarray  # (panels, PANEL, LANES)
    bests: np.ndarray  # (panels, LANES): each panel's lowest score
    kept: np.ndarray  # the panels that have a score within the limit
    lows: np.ndarray  # (k, LANES)


def relative_error(n_terms: int) -> float:
    """Bounds the rounding of two sums of `n_terms`, with that of their inputs and their last steps."""
    return _ROUNDOFF * (n_terms + 10)


@inlined
def score(tile: Tile, metric: int, table: Any, listed: Any, n_panels: int, scratch: Scratch) -> Any:
    """Score the `listed` points. It may use up the tile's cells, unless they have gaps.

    A score plus what this returns is the size that its rounding error grows with: the distance, squared
    where it is summed so, or under the cosine with gaps something more.
    """
    n_features, cells = table.shape[1] - 3, address(scratch.cells, 0)
    points = address(table, 0), n_features, address(listed, 0), n_panels
    found = address(scratch.scores, 0), address(scratch.bests, 0)
    if tile.has_missing and metric == COSINE:
        _score_angles(cells, address(table, table.size - table.shape[1]), points, found)
        return load(cells, n_features * LANES)
    if tile.has_missing or metric > COSINE:
        _score_differences(cells, tile.has_missing, metric, points, found)
        return splat(cells, 0.0)
    if n_features <= PIECE:
        score_products(cells, points, found)
    else:
        live = address(scratch.live, 0)
        _score_long_products(cells, live, drop_zeros(cells, n_features, live), points, found)
    return tile.lengths


@called
def score_products(cells: Any, points: Any, found: Any) -> None:
    """``|w|^2 - 2 x.w``. Each kind of sum has a function of its own, so that it stays in registers."""
    stay_apart()
    _, n_features, _, n_panels = points
    for panel in range(n_panels):
        six = _panel(points, panel)
        sums = _spread(cells, load_each(six, n_features + LENGTH))
        for feature in range(n_features):
            sums = fma(load(cells, feature * LANES), load_each(six, feature), sums)
        _note(sums, panel, found)


@called
def _score_long_products(cells: Any, live: Any, n_live: int, points: Any, found: Any) -> None:
    stay_apart()
    _, n_features, _, n_panels = points
    zero = splat(cells, 0.0)
    for panel in range(n_panels):
        six = _panel(points, panel)
        sums = _spread(cells, load_each(six, n_features + LENGTH))
        following = _panel(points, min(panel + 1, n_panels - 1))
        for start in range(0, n_live, PIECE):
            for row in following:  # a large table is not in the cache, and a list jumps about in it
                for at in range(start, min(start + PIECE, n_features), per_line(row)):
                    prefetch(row, at)
            piece = (zero, zero, zero, zero, zero, zero)
            for term in range(start, min(start + PIECE, n_live)):
                piece = fma(load(cells, term * LANES), load_each(six, live[term]), piece)
            sums = add(sums, piece)
        _note(sums, panel, found)


@called
def _score_differences(cells: Any, has_missing: bool, metric: int, points: Any, found: Any) -> None:
    stay_apart()
    shrink = splat(cells, 0.25 if metric <= COSINE else 0.5 if has_missing else 1.0)
    _, n_features, _, n_panels = points
    for panel in range(n_panels):
        six = _panel(points, panel)
        if has_missing and LANES < 32:  # with 16 registers, a mask leaves no room for six sums
            sums = _sum_differences(cells, True, metric, six[:3], n_features)
            both = sums + _sum_differences(cells, True, metric, six[3:], n_features)
        else:
            both = _sum_differences(cells, has_missing, metric, six, n_features)
        _note(multiply(both, shrink), panel, found)


@inlined
def _sum_differences(cells: Any, has_missing: bool, metric: int, points: Any, n_features: int) -> Any:
    sums = _spread(cells, load_each(points, n_features + FLOOR))
    if metric == MANHATTAN:
        for feature in range(n_features):
            sums = add(sums, absolute(_differences(cells, has_missing, points, feature)))
    elif metric == CHEBYSHEV:
        for feature in range(n_features):
            sums = maximum(sums, absolute(_differences(cells, has_missing, points, feature)))
    else:
        for feature in range(n_features):
            gaps = _differences(cells, True, points, feature)
            sums = fma(gaps, gaps, sums)
    return sums


@called
def _score_angles(cells: Any, zero: Any, points: Any, found: Any) -> None:
    """``2 - 2 cos`` over the cells present, where each point has a length of its own for each row.

    `zero` is the table's row for the zero vector. The error grows as the shortest of those lengths
    shrinks; its inverse, plus 1, is left after the cells.
    """
    stay_apart()
    _, n_features, _, n_panels = points
    worst = splat(cells, 0.0)
    for panel in range(n_panels):
        six = _panel(points, panel)
        floors = _spread(cells, load_each(six, n_features + FLOOR))
        products = squares = minimum(floors, 1e-30)
        for feature in range(n_features):
            twice = load(cells, feature * LANES)
            half = if_at_most(twice, twice, -0.5, 0.0)
            shift = multiply(half, -zero[feature])
            w = fma(half, load_each(six, feature), shift)
            products = fma(if_at_most(twice, twice, fma(twice, 0.5, shift), 0.0), w, products)
            squares = fma(w, w, squares)
        stretches = divide(1.0, sqrt(add(squares, 1e-30)))
        _note(fma(multiply(products, stretches), -2.0, add(floors, 2.0)), panel, found)
        # Only a point that stands in for one with no direction is longer than 1.
        s = if_at_most(floors, 0.0, if_at_most(squares, 2.0, stretches, np.inf), 0.0)
        worst = maximum(
            maximum(maximum(s[0], s[1]), maximum(s[2], s[3])), maximum(maximum(s[4], s[5]), worst)
        )
    store(cells, n_features * LANES, add(worst, 1.0))


@inlined
def _differences(cells: Any, has_missing: bool, six: Any, feature: int) -> Any:
    """Doubled where there are gaps: an addition under a mask leaves the multipliers free for the squares."""
    x = load(cells, feature * LANES)
    if has_missing:
        return if_at_most(x, x, add(x, load_each(six, feature)), 0.0)
    return fma(splat(x, 0.5), load_each(six, feature), x)  # the table holds -2 w


@inlined
def _panel(points: Any, panel: int) -> Any:
    """Where the table's rows for the six points of a panel begin."""
    table, n_features, listed, _ = points
    n, width = _items(address(listed, panel * PANEL)), n_features + 3
    return (
        address(table, n[0] * width),
        address(table, n[1] * width),
        address(table, n[2] * width),
        address(table, n[3] * width),
        address(table, n[4] * width),
        address(table, n[5] * width),
    )


@inlined
def _items(p: Any) -> Any:
    return p[0], p[1], p[2], p[3], p[4], p[5]


@inlined
def _spread(like: Any, scalars: Any) -> Any:
    return add(splat(like, -0.0), scalars)


@inlined
def _note(s: Any, panel: int, found: Any) -> None:
    scores, bests = found
    store(scores, panel * PANEL * LANES, s)
    store(
        bests, panel * LANES, minimum(minimum(minimum(s[0], s[1]), minimum(s[2], s[3])), minimum(s[4], s[5]))
    )


@inlined
def lowest(n_panels: int, scratch: Scratch) -> Any:
    """Each lane's lowest score; where k are wanted, a score that at least k do not exceed."""
    lows, low = scratch.lows, splat(scratch.lows, np.inf)
    if len(lows) == 1:
        for panel in range(n_panels):
            low = minimum(low, load(scratch.bests, panel * LANES))
        store(lows, 0, low)
        return low
    _clear(lows)
    for panel in range(n_panels):
        best = load(scratch.bests, panel * LANES)
        for rank in range(len(lows)):
            low, best = _in_order(load(lows, rank * LANES), best)
            store(lows, rank * LANES, low)
    return low


@inlined
def keep(limit: Any, n_panels: int, scratch: Scratch) -> int:
    """List the panels that have a score within the limit, and count them."""
    n_kept = 0
    for panel in range(n_panels):
        scratch.kept[np.uintp(n_kept)] = panel  # a branch here could not be predicted
        n_kept += lanes_at_most(load(scratch.bests, panel * LANES), limit) != 0
    return n_kept


@inlined
def sort_lowest(n_kept: int, scratch: Scratch) -> None:
    """Put each lane's k lowest scores of the kept panels in `lows`, in order."""
    lows = scratch.lows
    _clear(lows)
    for slot in range(n_kept):
        a, b, c, d, e, f = load_vectors(scratch.scores, scratch.kept[slot] * PANEL * LANES)
        for rank in range(len(lows)):
            low, a = _in_order(load(lows, rank * LANES), a)
            low, b = _in_order(low, b)
            low, c = _in_order(low, c)
            low, d = _in_order(low, d)
            low, e = _in_order(low, e)
            low, f = _in_order(low, f)
            store(lows, rank * LANES, low)


@inlined
def _clear(lows: Any) -> None:
    for rank in range(len(lows)):
        store(lows, rank * LANES, splat(lows, np.inf))


@inlined
def _in_order(a: Any, b: Any) -> Any:
    return minimum(a, b), maximum(a, b)


@inlined
def only_point(low: Any, limit: Any, table: Any, listed: Any, n_kept: int, scratch: Scratch) -> Any:
    """The number of the one point that scores from `low` to `limit`; TAG if more do, -TAG if none does."""
    points, tally = (address(table, 0), table.shape[1] - 3, address(listed, 0), 0), splat(limit, 0.0)
    for slot in range(n_kept):
        panel = scratch.kept[slot]
        tags = load_each(_panel(points, panel), table.shape[1] - 3 + TAGS)
        scores = load_vectors(scratch.scores, panel * PANEL * LANES)
        t = if_at_most(scores, limit, if_at_most(low, scores, tags, 0.0), 0.0)
        tally = add(tally, add(add(add(t[0], t[1]), add(t[2], t[3])), add(t[4], t[5])))
    return add(minimum(tally, 2.0 * TAG), -TAG)
