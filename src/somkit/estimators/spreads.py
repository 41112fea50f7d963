"""How far normal rows stray from each unit in each feature, and rows measured in those lengths."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.kernels.jit import inlined, kernel
from ..engine.search import Search
from ..engine.source import Block, Source
from ..grid import Grid

Floats = NDArray[np.float64]
Units = NDArray[np.intp]

_MOST_FEATURES = 1024
_MOST_WEIGHTS = 1 << 24
_RADIUS = 0.6  # wider where a unit has fewer rows than the next constant
_ROWS_FOR_A_UNIT = 4
_ROWS_FROM_ALL_OVER = 3
_ROWS_TO_COUNT_VALUES = 256
_FLOOR = 1.0  # times the unit's mean spread, so that a feature that never varied there is not all-important
# A training row has drawn its unit away from the other rows there, and widened their gaps by this share of
# the move. It is the share that gave 1% of false alarms on ten tables of 100 to 4,000 rows.
_DRAG = 0.1
_EVENNESS = 0.25  # how far all units' mean spreads are drawn together, so that a loose one does not hide all


class Ranking:
    """Gives the share of `reference` below each length, joined smoothly, and rising towards 1 beyond it."""

    def __init__(self, reference: Floats) -> None:
        if not len(reference):
            raise ValueError("This map has seen no rows. Call calibrate_novelty with some normal ones first.")
        self._known, counts = np.unique(np.append(reference, 0), return_counts=True)
        self._ranks = (np.cumsum(counts) - counts) / (len(reference) + 1)

    def __call__(self, lengths: Floats) -> Floats:
        ranks = np.interp(lengths, self._known, self._ranks)
        beyond = ~(lengths <= self._known[-1])  # with NaN, which `interp` loses where one length is known
        ranks[beyond] = 1 - (1 - self._ranks[-1]) * (self._known[-1] / lengths[beyond]) ** 4
        return ranks


@dataclass(frozen=True)
class Spreads:
    """The yardstick of `SOM.novelty`.

    Attributes
    ----------
    sizes : (n_units, n_features), the usual size of a scaled difference between a row and its winner
    normal : the `strangeness` that new, normal rows have
    """

    sizes: Floats
    normal: Floats

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.normal)


def can_have_spreads(search: Search) -> bool:
    """Longer rows are often sparse, and spreads take as much memory as the codebook."""
    return search.codebook.shape[1] <= _MOST_FEATURES and search.codebook.size <= _MOST_WEIGHTS


def learn_spreads(
    search: Search, grid: Grid, source: Source, units: Units, stretches: Floats
) -> Spreads | None:
    """Spreads from rows and their winners; None where the rows lie right on those.

    `stretches` say how much farther each row would lie from a map that had not been trained on it.
    """
    space, n_units = search.space, grid.n_units

    def add(block: Block) -> Floats:
        sums, here = np.zeros((2, *search.codebook.shape)), units[block.span]
        _add_gaps(space.normalize(block.rows), here, search.units, space.scale, sums[0], sums[1])
        return sums

    gaps, absent = source.total(add)
    hits = np.bincount(units[units >= 0], minlength=n_units)[:, None].astype(np.float64)
    present = hits - absent if absent.any() else hits
    overall = gaps.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    if not 1e-300 < overall @ space.shares < 1e300:
        return None
    radius = _RADIUS * max(_ROWS_FOR_A_UNIT * n_units / hits.sum(), 1) ** 0.5
    counts = grid.blur(present, radius) + _ROWS_FROM_ALL_OVER
    sizes = grid.blur(gaps, radius).clip(0)
    sizes += _ROWS_FROM_ALL_OVER * overall
    sizes /= counts
    # Units sort their training rows by category so neatly that only a common spread is fair to new ones.
    is_local = ~_two_valued(source)
    sizes[:, ~is_local] = overall @ ~is_local / max((~is_local).sum(), 1)
    normal, least = np.empty(source.n_rows), _ROWS_FROM_ALL_OVER * overall
    own, drags = counts.max(axis=1), _DRAG * (1 - 1 / stretches)

    def fill(block: Block) -> int:
        rows, here = space.normalize(block.rows), block.span
        ruler, rest = (search.units, space.scale, space.shares), np.empty(len(least))
        _measure_left_out(
            rows, units[here], ruler, (sizes, own, least, is_local), drags[here], rest, normal[here]
        )
        return len(rows)

    source.total(fill)
    levels = sizes @ space.shares
    looseness = (levels / (overall @ space.shares)) ** _EVENNESS
    sizes += _FLOOR * levels[:, None]
    sizes /= looseness[:, None]
    return Spreads(sizes, (normal * stretches * looseness[units])[units >= 0])


def _two_valued(source: Source) -> NDArray[np.bool_]:
    few = source.sample(_ROWS_TO_COUNT_VALUES, np.random.default_rng(0))
    rows = few.block(0, few.n_rows).rows
    at_low, at_high = ((rows == end.reduce(rows)).sum(axis=0) for end in (np.fmin, np.fmax))
    return (at_low + at_high == (~np.isnan(rows)).sum(axis=0)) & (np.minimum(at_low, at_high) > 2)


def strangeness(search: Search, sizes: Floats, source: Source, units: Units) -> Floats:
    """The root mean square of each row's differences from its unit, in spreads; NaN for a row with none."""
    space, found = search.space, np.empty(source.n_rows)

    def fill(block: Block) -> int:
        rows, here = space.normalize(block.rows), block.span
        _measure(rows, units[here], (search.units, space.scale, space.shares), sizes, found[here])
        return len(rows)

    source.total(fill)
    return found


@kernel
def _add_gaps(rows: Any, units: Any, codebook: Any, scale: Any, gaps: Any, absent: Any) -> None:
    for row in range(len(rows)):
        unit, n_absent = units[row], 0
        if unit < 0:
            continue
        for feature in range(len(scale)):
            gap = abs(rows[row, feature] - codebook[unit, feature]) * scale[feature]
            gaps[unit, feature] += 0.0 if np.isnan(gap) else gap
            n_absent += np.isnan(gap)
        for feature in range(len(scale) if n_absent else 0):
            absent[unit, feature] += np.isnan(rows[row, feature])


@inlined
def _in_spreads(row: Any, unit: int, ruler: Any, sizes: Any, floor: float) -> float:
    codebook, scale, shares = ruler
    squares, present = 0.0, 0.0
    for feature in range(len(scale)):
        ratio = (row[feature] - codebook[unit, feature]) * scale[feature] / (sizes[feature] + floor)
        squares += 0.0 if np.isnan(ratio) else ratio * ratio
        present += 0.0 if np.isnan(ratio) else shares[feature]
    return np.sqrt(squares / present / len(scale))


@kernel
def _measure(rows: Any, units: Any, ruler: Any, sizes: Any, found: Any) -> None:
    for row in range(len(rows)):
        unit = units[row]
        found[row] = np.nan if unit < 0 else _in_spreads(rows[row], unit, ruler, sizes[unit], 0.0)


@kernel
def _measure_left_out(
    rows: Any, units: Any, ruler: Any, spreads: Any, drags: Any, rest: Any, found: Any
) -> None:
    """`_measure` by the spreads of the other rows. `sizes` are means of `counts` gaps, with no floor yet."""
    codebook, scale, shares = ruler
    sizes, counts, least, is_local = spreads
    for row in range(len(rows)):
        unit, floor = max(units[row], 0), 0.0
        count = counts[unit]
        for feature in range(len(scale)):
            gap = abs(rows[row, feature] - codebook[unit, feature]) * scale[feature]
            gap = 0.0 if np.isnan(gap) else gap
            total = sizes[unit, feature] * count - (1 + drags[row] * (count - 1)) * gap
            size = (total if total > least[feature] else least[feature]) / (count - 1)
            rest[feature] = size if is_local[feature] else sizes[unit, feature]
            floor += rest[feature] * shares[feature]
        found[row] = _in_spreads(rows[row], unit, ruler, rest, _FLOOR * floor)
