"""How far normal rows stray from each unit in each feature, and rows measured in those lengths."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns.chunked import counts
from ..engine.kernels.jit import inlined, kernel
from ..engine.search import Search
from ..engine.source import Block, Source, as_kernel_rows
from ..grid import Grid
from ..sampling import stratified
from .ranking import Ranking

Floats = NDArray[np.float64]
Rows = NDArray[np.floating]
Units = NDArray[np.intp]

_MOST_FEATURES = 1024
_MOST_WEIGHTS = 1 << 24
_RADIUS = 0.6  # wider where a unit has fewer rows than the next constant
_ROWS_FOR_A_UNIT = 4
_ROWS_FROM_ALL_OVER = 3
_ROWS_TO_COUNT_VALUES = 256
_FLOOR = 1.0  # times the unit's mean spread, so that a feature that never varied there is not all-important
# A training row has drawn its unit away from the other rows there, and widened their gaps by at least this
# share of the move. It is the share that gave 1% of false alarms on ten tables of 100 to 4,000 rows.
_LEAST_DRAG = 0.1
_EVENNESS = 0.25  # how far all units' mean spreads are drawn together, so that a loose one does not hide all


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

    def scores(self, search: Search, source: Source, units: Units) -> Floats:
        """The novelty of rows whose winners are `units`."""
        return self.ranking(strangeness(search, self.sizes, source, units))

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.normal)


def can_have_spreads(search: Search) -> bool:
    """Longer rows are often sparse, and spreads take as much memory as the codebook."""
    return search.codebook.shape[1] <= _MOST_FEATURES and search.codebook.size <= _MOST_WEIGHTS


def learn_spreads(
    search: Search, grid: Grid, rows: Rows, as_new: Rows, units: Units, stretches: Floats
) -> Spreads | None:
    """Spreads from rows and their winners; None where the rows lie right on those.

    `stretches` say how much farther each row would lie from a map that had not been trained on it,
    and `as_new` how it would look to a scaling that had not seen it.
    """
    space, (two_valued, crowding) = search.space, _ends(rows)
    if as_new is not rows:
        # A row has drawn its unit in over its own gap, not over its move, so the move is not to be stretched.
        # Sparse columns keep that margin, since their spreads still show the row.
        unstretched = (rows + (as_new - rows) / stretches[:, None]).astype(rows.dtype)
        as_new = as_kernel_rows(np.where(crowding > 0.5, as_new, unstretched))
    rows, as_new = space.normalize(rows), space.normalize(as_new)
    gaps, absent = np.zeros((2, *search.codebook.shape))
    hits = counts(units, grid.n_units)[:, None].astype(np.float64)
    present = hits - absent if _add_gaps(rows, units, search.units, space.scale, gaps, absent) else hits
    overall = gaps.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    if not 1e-300 < (usual := overall @ space.shares) < 1e300:
        return None
    radius = _RADIUS * max(_ROWS_FOR_A_UNIT * grid.n_units / hits.sum(), 1) ** 0.5
    n_rows, least = grid.blur(present, radius) + _ROWS_FROM_ALL_OVER, _ROWS_FROM_ALL_OVER * overall
    sizes = grid.blur(gaps, radius)
    np.maximum(sizes, 0, out=sizes)
    sizes += least
    sizes /= n_rows
    # Units sort their training rows by category so neatly that only a common spread is fair to new ones.
    if two_valued.any():
        sizes[:, two_valued] = overall[two_valued].mean()
    # A unit that moves away from a crowded end leaves all of those rows behind, and nears only the rest.
    drags = np.maximum(2 * crowding - 1, _LEAST_DRAG)
    spreads, normal = (sizes, n_rows.max(axis=1), least, two_valued, drags), np.empty(len(rows))
    _measure_left_out(rows, as_new, units, _ruler(search), spreads, stretches, np.empty(len(least)), normal)
    levels = sizes @ space.shares
    looseness = (levels / usual) ** _EVENNESS
    sizes += _FLOOR * levels[:, None]
    sizes /= looseness[:, None]
    return Spreads(sizes, (normal * looseness[units])[units >= 0])


def _ends(rows: Rows) -> tuple[NDArray[np.bool_], Floats]:
    """Whether each feature has just two values, and the share of its cells at its more crowded end."""
    if len(rows) > _ROWS_TO_COUNT_VALUES:
        rows = as_kernel_rows(rows.take(stratified(len(rows), _ROWS_TO_COUNT_VALUES), axis=0))
    low, high, at_low, at_high, n_cells = np.zeros((5, rows.shape[1]))
    _count_ends(rows, low, high, at_low, at_high, n_cells)
    two_valued = (at_low + at_high == n_cells) & (np.minimum(at_low, at_high) > 2)
    return two_valued, np.maximum(at_low, at_high) / np.maximum(n_cells, 1)


def _ruler(search: Search) -> tuple[Floats, Floats, Floats]:
    return search.units, search.space.scale, search.space.shares


def strangeness(search: Search, sizes: Floats, source: Source, units: Units) -> Floats:
    """The root mean square of each row's differences from its unit, in spreads; NaN for a row with none."""
    space, found = search.space, np.empty(source.n_rows)

    def fill(block: Block) -> int:
        rows, here = space.normalize(block.rows), block.span
        _measure(rows, units[here], _ruler(search), sizes, found[here])
        return len(rows)

    source.total(fill)
    return found


@kernel
def _count_ends(rows: Any, low: Any, high: Any, at_low: Any, at_high: Any, n_cells: Any) -> None:
    low[:], high[:] = np.inf, -np.inf
    for row in rows:
        for feature in range(len(low)):
            low[feature], high[feature] = min(low[feature], row[feature]), max(high[feature], row[feature])
    for row in range(len(rows)):
        for feature in range(len(low)):
            at_low[feature] += rows[row, feature] == low[feature]
            at_high[feature] += rows[row, feature] == high[feature]
            n_cells[feature] += not np.isnan(rows[row, feature])


@kernel
def _add_gaps(rows: Any, units: Any, codebook: Any, scale: Any, gaps: Any, absent: Any) -> bool:
    """Sum the gaps and count the missing cells by unit; returns whether there are any of those."""
    any_absent = False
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
        any_absent |= n_absent > 0
    return any_absent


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
    rows: Any, as_new: Any, units: Any, ruler: Any, spreads: Any, stretches: Any, rest: Any, found: Any
) -> None:
    """`_measure` by the spreads of the other rows. `sizes` are means of `counts` gaps, with no floor yet."""
    codebook, scale, shares = ruler
    sizes, counts, least, two_valued, drags = spreads
    for row in range(len(rows)):
        unit, floor = max(units[row], 0), 0.0
        count = counts[unit]
        move = 1 - 1 / stretches[row]  # the share of its gap by which the row has drawn its unit in
        each, dragged = 1 / (count - 1), move * (count - 1)
        for feature in range(len(scale)):
            gap = abs(rows[row, feature] - codebook[unit, feature]) * scale[feature]
            gap = 0.0 if np.isnan(gap) else gap
            total = sizes[unit, feature] * count - (1 + dragged * drags[feature]) * gap
            size = (total if total > least[feature] else least[feature]) * each
            rest[feature] = sizes[unit, feature] if two_valued[feature] else size
            floor += rest[feature] * shares[feature]
        found[row] = stretches[row] * _in_spreads(as_new[row], unit, ruler, rest, _FLOOR * floor)
