"""The maps that quantise pairs of coefficients, trained on the picture with the price of bits in mind.

There is one square map for each orientation. It starts as a lattice, one step between units, and stays
ordered, so a winner is stored as its row and column counted from the middle unit. Pairs beyond a map's
edge are rounded to the lattice. All lengths here are in steps.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...engine import threads
from ...engine.kernels.jit import kernel
from ...engine.search import Search
from ...engine.source import Block, Source
from ...engine.space import Space
from ...engine.statistics import UnitSums
from ...grid import Grid
from .contexts import N_CONTEXTS, RADIUS, STENCILS, context_of, spread, u
from .layout import LOW_PASS, Band, Layout

Floats = NDArray[np.float64]
Integers = NDArray[np.int32]

REACH = 4
SIDE = 2 * REACH + 1
GRID = Grid((SIDE, SIDE), "rectangular")
LATTICE = np.column_stack(GRID.cells(np.arange(GRID.n_units))).astype(np.float64) - REACH
MIDDLE = GRID.n_units // 2
N_MAPS = 3
# A codebook is stored as the shifts from the lattice, in these parts of a step, of the units before the
# middle. Those after it mirror them.
SHIFTS_SHAPE = (N_MAPS, MIDDLE, 2)
LARGEST_SHIFT = 7
_SHIFT_UNIT = 1 / 24

# The squared error that one bit is worth.
_PRICE_OF_A_BIT = 0.07
_RADII = (0.5, 0.35)
# A unit that wins far fewer pairs than this stays near the lattice, where it is cheap to store.
_INERTIA = 600
_FIRST_ROUNDING = 0.38
# Most pairs are shorter than this. They go to the middle unit without a search.
_SURELY_MIDDLE = 0.5
_N_CLASSES = 8
_CLASS_OF = np.clip((np.arange(N_CONTEXTS) - 4) // 2, 0, _N_CLASSES - 1)
_SPACE = Space.unscaled(3)


class Winners(NamedTuple):
    """Each coefficient's coordinate, in a layout's flat array, and the maps that they refer to."""

    values: NDArray[np.signedinteger]
    shifts: Integers

    def codebook(self, orientation: int) -> Floats:
        shifts = self.shifts[orientation]
        return LATTICE + _SHIFT_UNIT * np.vstack([shifts, [0, 0], -shifts[::-1]])


def partner(band: Band) -> int:
    """The offset from a pair's first coefficient to its second. Pairs lie along the band's edges."""
    return band.stride if band.orientation == 1 else 1


def quantize(coefficients: NDArray[np.float32], layout: Layout, n_jobs: int | None) -> Winners:
    """Train the maps on a layout's flat array, and find the winners."""
    values = np.empty(layout.size, np.int32)
    _round(coefficients, _FIRST_ROUNDING, values)
    for band in layout.bands:
        if band.orientation == LOW_PASS:
            band.of(values)[:] = np.rint(band.of(coefficients))

    def train(orientation: int) -> list[Floats]:
        bands = [band for band in layout.bands if band.orientation == orientation]
        return [_train(coefficients, bands, values)]

    shifts = (np.array(threads.total(train, N_MAPS, n_jobs)) - LATTICE)[:, :MIDDLE] / _SHIFT_UNIT
    # A large picture holds many of these at once.
    narrow = values.astype(np.int16) if max(values.max(), -values.min()) < 1 << 15 else values
    return Winners(narrow, np.rint(shifts).clip(-LARGEST_SHIFT, LARGEST_SHIFT).astype(np.int32))


def _train(coefficients: NDArray[np.float32], bands: list[Band], values: Integers) -> Floats:
    """Batch epochs over the pairs of `bands`, whose winners go into `values`.

    A unit's price depends on how busy a pair's surroundings were in the epoch before. Surroundings on
    all sides count, since a winner also changes the price of the neighbours that are coded after it.
    """
    pairs = np.empty((sum((band.height + 1) * (band.width + 1) // 2 for band in bands), 2), np.int32)
    n_pairs = 0
    for band in bands:
        n_pairs += _find_pairs(coefficients, band, partner(band), values, pairs[n_pairs:])
    pairs, codebook = pairs[:n_pairs], LATTICE
    if not n_pairs:
        return codebook
    rows = np.zeros((n_pairs, 3), np.float32)
    rows[:, :2] = coefficients[pairs]
    for radius in _RADII:
        classes, hits = _classify(values, bands, pairs)
        winners = np.empty(n_pairs, np.intp)
        for number, prices in enumerate(_prices(hits)):
            if len(members := np.flatnonzero(classes == number)):
                priced = np.column_stack([codebook, np.sqrt(prices)])
                winners[members] = Search(priced, _SPACE).predict(Source(rows.take(members, 0), n_jobs=1))
        _place(pairs, rows, winners, values)
        sums = UnitSums.of(Block.of(rows), winners, GRID.n_units, np.zeros(3), gaps=False).sums
        codebook = _update(sums[:, :2], sums[:, 3:], radius)
    return codebook


def _classify(values: Integers, bands: list[Band], pairs: Integers) -> tuple[NDArray[np.uint8], Floats]:
    """Each pair's class of surroundings, and how often each unit wins in each class."""
    activity, class_at = np.zeros(len(values), np.int32), np.empty(len(values), np.uint8)
    hits = np.zeros((_N_CLASSES, GRID.n_units))
    for band in bands:
        stencil = STENCILS[band.orientation]
        spread(values, band, stencil, activity)
        own = (stencil.T if band.orientation == 1 else stencil)[RADIUS, RADIUS : RADIUS + 2].sum()
        _count_hits(values, activity, band, partner(band), own, class_at, hits)
    return class_at[pairs[:, 0]], hits


def _prices(hits: Floats) -> Floats:
    """The squared error that each unit's bits are worth, by class. Opposite units are equally likely."""
    hits = hits + hits[:, ::-1] + 0.5 ** np.abs(LATTICE).sum(axis=1)
    return _PRICE_OF_A_BIT * np.log2(hits.max(axis=1, keepdims=True) / hits)


def _update(sums: Floats, hits: Floats, radius: float) -> Floats:
    """The batch rule on each unit's shift from the lattice, which a neighbourhood then cannot shrink."""
    pulls = sums - hits * LATTICE
    totals = np.hstack([pulls - pulls[::-1], hits + hits[::-1]])
    totals[MIDDLE] = 0
    smooth = GRID.blur(totals, radius)
    shifts = smooth[:, :2] / (smooth[:, 2:] + _INERTIA)
    shifts[MIDDLE] = 0
    return LATTICE + shifts


@kernel
def _round(coefficients: Any, rounding: float, values: Any) -> None:
    for place in range(len(values)):
        x = coefficients[place]
        values[place] = np.int32(x + np.copysign(np.float32(rounding if abs(x) < 1 else 0.48), x))


@kernel
def _find_pairs(coefficients: Any, band: Band, partner: int, values: Any, pairs: Any) -> int:
    """List the pairs that need a search, and return their number."""
    n_pairs = 0
    for y in range(0, band.height, 1 if partner == 1 else 2):
        start = band.origin + y * band.stride
        for at in range(start, start + band.width, 2 if partner == 1 else 1):
            first, second = coefficients[u(at)], coefficients[u(at + partner)]
            pairs[u(n_pairs), 0], pairs[u(n_pairs), 1] = at, at + partner
            inside = max(abs(first), abs(second)) < REACH + 0.4
            n_pairs += inside & (first * first + second * second > _SURELY_MIDDLE**2)
    return n_pairs


@kernel
def _count_hits(
    values: Any, activity: Any, band: Band, partner: int, own: int, class_at: Any, hits: Any
) -> None:
    for y in range(0, band.height, 1 if partner == 1 else 2):
        start = band.origin + y * band.stride
        for at in range(start, start + band.width, 2 if partner == 1 else 1):
            row, column = values[u(at)], values[u(at + partner)]
            if max(abs(row), abs(column)) <= REACH:
                around = activity[u(at)] + activity[u(at + partner)] - own * (abs(row) + abs(column))
                class_at[u(at)] = number = _CLASS_OF[context_of(max(around, 0) * 3 >> 2)]
                hits[u(number), u(MIDDLE + row * SIDE + column)] += 1


@kernel
def _place(pairs: Any, rows: Any, winners: Any, values: Any) -> None:
    for pair in range(len(pairs)):
        row, column = divmod(np.uint32(winners[pair]), np.uint32(SIDE))
        values[pairs[pair, 0]] = row - REACH
        # At a band's odd end the partner is the margin, which must stay zero.
        values[pairs[pair, 1]] = column - REACH if rows[pair, 1] else 0


@kernel
def look_up(values: Any, band: Band, partner: int, codebook: Any, step: float, coefficients: Any) -> None:
    """Write the weights of a band's winners, times `step`, into `coefficients`, which hold zeros."""
    down, right = (0, 1) if partner == 1 else (1, 0)
    for y in range(0, band.height, 1 + down):
        for x in range(0, band.width, 1 + right):
            at = band.origin + y * band.stride + x
            row, column = values[u(at)], values[u(at + partner)]
            if row | column:
                first, second = np.float64(row), np.float64(column)
                if max(abs(row), abs(column)) <= REACH:
                    unit = MIDDLE + row * SIDE + column
                    first, second = codebook[unit, 0], codebook[unit, 1]
                coefficients[y, x] = first * step
                if y + down < band.height and x + right < band.width:
                    coefficients[y + down, x + right] = second * step
