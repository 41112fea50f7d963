"""Rows with measurement errors: each cell counts by its inverse variance (Masters et al. 2015)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ..types import Floats, Indices, Rows
from . import plain
from .buffers import aligned
from .kernels import chi_square as kernels
from .kernels.vector import LANES
from .pruning import members_of
from .search import Search
from .source import Block, Matrix, Source, T, as_kernel_rows, refuse_infinity
from .space import Space


@dataclass(frozen=True)
class ErrorSource(Source):
    """Rows that `add_up` searches and sums with a weight for each cell. `total` sees only their values.

    `cell_weights` multiply the squares of the scaled differences. A missing cell has the weight 0.
    """

    cell_weights: Matrix = field(kw_only=True)

    def take(self, rows: Indices) -> Source:
        return replace(super().take(rows), cell_weights=Source(self.cell_weights).take(rows).matrix)  # type: ignore[call-arg]

    def ready_for_many_passes(self) -> Source:
        held = Source(self.cell_weights).ready_for_many_passes().matrix
        return replace(super().ready_for_many_passes(), cell_weights=held)  # type: ignore[call-arg]

    def add_up(self, function: Callable[[Block], T], row_cost: int = 0, task: str | None = None) -> T:
        return self._total(function, self._held, self.count_blocks(row_cost), self.n_jobs, task)

    def add_up_as_stored(self, function: Callable[[Block], T]) -> T:
        """On the values with the weights beside them."""
        return self.total(
            lambda block: function(
                block._replace(rows=np.hstack([block.rows, self.cell_weights[block.span]]))
            )
        )

    def _held(self, start: int, stop: int) -> Block:
        rows, weights = (as_kernel_rows(matrix[start:stop]) for matrix in (self.matrix, self.cell_weights))
        return self._block_of(WeightedCells(rows, weights), start, stop)


@dataclass(frozen=True)
class WeightedCells:
    """The `HeldRows` of an `ErrorSource`."""

    values: Rows
    weights: Rows

    def __len__(self) -> int:
        return len(self.values)

    def normalized(self, space: Space) -> Self:
        return self

    def plain(self, rows: Indices) -> Rows:
        return self.values[rows]

    def screen(self, search: Search, units: Indices, distances: Floats, measure_every: int) -> Indices:
        """Leaves no row in doubt."""
        refuse_infinity(self.values)
        layout = _layout(search)
        n_patches, n_features, _ = layout.patches.shape
        terms, bounds = np.empty(2 * n_features, np.float32), aligned((len(layout.boxes), LANES))
        scratch = kernels.Scratch(terms, bounds, np.empty(n_patches, np.intp), aligned((n_patches, LANES)))
        found = units, distances
        kernels.search(self.values, self.weights, search.units, layout, search.params, scratch, found)
        return np.empty(0, np.intp)

    def add_to_units(
        self, weights: Floats, units: Indices, origin: Floats, sums: Floats, absent: Floats
    ) -> None:
        """Without room for `absent`, the caller wants plain means."""
        cells = self.weights if len(absent) else as_kernel_rows(np.sign(self.weights))
        absent = absent if len(absent) else np.zeros((len(sums), len(origin)))
        kernels.add_to_units(self.values, cells, weights, np.ascontiguousarray(units), origin, sums, absent)

    def add_moments(self, weights: Floats, origin: Floats, factor: Floats, moments: Floats) -> bool:
        """Those of the values. Any cell may weigh less than its row, as a missing one does."""
        plain.add_moments(self.values, weights, origin, factor, moments)
        return True


def _layout(search: Search) -> kernels.BoxedUnits:
    if WeightedCells not in search.layouts:
        (n_units, n_features), params = search.units.shape, search.params
        members = members_of(n_units, search.grid.shape[1] if search.grid else 1)
        points = np.vstack([(search.units - params.origin) * params.scale, np.full(n_features, np.nan)])
        patches = aligned((len(members), n_features, LANES))
        patches[:] = points[members].swapaxes(1, 2)
        ends = np.full((-(-len(members) // LANES) * LANES, n_features, 2), np.nan, np.float32)
        ends[: len(members)] = np.dstack([np.fmin.reduce(patches, axis=2), np.fmax.reduce(patches, axis=2)])
        boxes = aligned((len(ends) // LANES, n_features, 2, LANES))
        boxes[:] = np.moveaxis(ends.reshape(-1, LANES, n_features, 2), 1, 3)
        search.layouts[WeightedCells] = kernels.BoxedUnits(members, patches, boxes)
    return search.layouts[WeightedCells]
