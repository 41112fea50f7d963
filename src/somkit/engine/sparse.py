"""Rows in a SciPy sparse matrix. A cell that is not stored is 0; a stored NaN is a missing value."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from ..types import Floats, Indices, Numbers, Rows
from . import sparse_kernels as kernels
from . import threads
from .buffers import aligned
from .kernels.exact import COSINE
from .search import Search
from .source import Block, Source, T, as_kernel_rows
from .space import Space

# Each block's sums are as large as the codebook, so blocks are few and the threads share each one.
_BLOCK_CELLS = 1 << 25
_PRODUCTS_AT_ONCE = 1 << 23
# The dense search is the faster up to this many features, and this many more for each cell that a row stores.
_DENSE_FEATURES, _DENSE_FEATURES_A_CELL = 128, 3


class SparseMatrix:
    """A `Matrix` over compressed rows, which are copied only where their form or their dtype needs it."""

    def __init__(self, X: sparse.sparray | sparse.spmatrix) -> None:
        if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "fiub":
            raise ValueError(
                f"A sparse matrix needs rows and columns of numbers, not {X.shape} of {X.dtype}."
            )
        rows = sparse.csr_array(X)
        rows.check_format()  # the kernels trust the column numbers
        rows = sparse.csr_array((as_kernel_rows(rows.data), rows.indices, rows.indptr), rows.shape)
        if not rows.has_canonical_format:
            rows = rows.copy()
            rows.sum_duplicates()
        self.rows, self.shape = rows, rows.shape

    def __getitem__(self, rows: slice | Indices) -> Rows:
        start, stop, step = rows.indices(self.shape[0]) if isinstance(rows, slice) else (0, 0, 0)
        if step != 1 or start >= stop:
            return self.rows[rows].toarray()
        starts = self.rows.indptr[start : stop + 1]
        cells = slice(starts[0], starts[-1])  # SciPy's own slice is slower than the expansion
        parts = self.rows.data[cells], self.rows.indices[cells], starts - starts[0]
        return sparse.csr_array(parts, (stop - start, self.shape[1])).toarray()


@dataclass(frozen=True)
class SparseSource(Source):
    """Sparse rows, which `add_up` leaves sparse unless they are narrow or well filled."""

    matrix: SparseMatrix

    def __post_init__(self) -> None:
        rows = self.matrix.rows
        if len(cells := np.flatnonzero(np.isinf(rows.data))):
            raise self.infinity_at(
                np.searchsorted(rows.indptr, cells[0], "right") - 1, rows.indices[cells[0]]
            )

    def take(self, rows: Indices) -> Source:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, matrix=SparseMatrix(self.matrix.rows[rows]), weights=weights)

    def ready_for_many_passes(self) -> Source:
        return self

    def add_up(self, function: Callable[[Block], T], row_cost: int = 0, task: str | None = None) -> T:
        if self.n_features <= _DENSE_FEATURES + _DENSE_FEATURES_A_CELL * self.matrix.rows.nnz / self.n_rows:
            return self.total(function, row_cost, task)
        return self.add_up_as_stored(function, task)

    def add_up_as_stored(self, function: Callable[[Block], T], task: str | None = None) -> T:
        n_blocks = min(1 + (self.matrix.rows.nnz + 16 * self.n_rows) // _BLOCK_CELLS, self.n_rows)
        return self._total(function, self._held, n_blocks, 1, task)

    def _held(self, start: int, stop: int) -> Block:
        rows = self.matrix.rows
        starts = rows.indptr[start : stop + 1].astype(np.intp)
        cells = kernels.Rows(as_kernel_rows(rows.data), _frozen(rows.indices), starts, np.ones(stop - start))
        return self._block_of(SparseRows(self, start, cells), start, stop)

    def centred(
        self, space: Space, mean: Floats, weights: Floats
    ) -> tuple[Floats, LinearOperator, LinearOperator]:
        """What the PCA start makes of dense rows, as operators: taking off the mean would fill every cell."""
        rows, held = self.matrix.rows.astype(np.float64), self._held(0, self.n_rows).rows
        factors = space.normalize(held).cells.factors  # type: ignore[attr-defined]
        rows.data *= np.repeat(factors, np.diff(rows.indptr))
        weights, missing = weights / max(weights.sum(), 1e-300) * (factors > 0), np.isnan(rows.data)
        if space.metric == "cosine":
            absent = sparse.csr_array((missing, rows.indices, rows.indptr), rows.shape)
            rows.data[missing] = 0
            mean = weights @ rows / np.maximum(weights.sum() - weights @ absent, 1e-300)
        rows.data[missing] = mean[rows.indices[missing]]
        ones = aslinearoperator(np.ones((self.n_rows, 1)))
        centred = _diagonal(np.sqrt(weights)) @ (aslinearoperator(rows) - ones @ aslinearoperator(mean[None]))
        size = np.abs(rows.data * space.scale[rows.indices]).max(initial=1e-300)
        return mean, centred, centred @ _diagonal(space.scale / size)


def _diagonal(values: Floats) -> LinearOperator:
    return aslinearoperator(sparse.diags_array(values))


def _frozen(array: NDArray[np.integer]) -> NDArray[np.integer]:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True)
class SparseRows:
    """The `HeldRows` of a sparse source, from its row `start` on."""

    source: SparseSource
    start: int
    cells: kernels.Rows

    def __len__(self) -> int:
        return len(self.cells.factors)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.source.n_features

    @property
    def arrays(self) -> list[Numbers]:
        """All that the rows are made of."""
        values, columns, starts, _ = self.cells
        return [values[starts[0] : starts[-1]], columns[starts[0] : starts[-1]], starts]

    def normalized(self, space: Space) -> Self:
        cells = self.cells._replace(factors=np.empty(len(self)))
        kernels.shrink_to_length_one(cells, space.scale)
        return replace(self, cells=cells)

    def plain(self, rows: Indices) -> Rows:
        return self.source.matrix[self.start + rows]

    def screen(self, search: Search, units: Indices, distances: Floats, measure_every: int) -> Indices:
        if search.params.metric > COSINE:
            return np.arange(len(self))
        layout, params = self._layout(search), search.params
        width = len(layout.panels) * kernels.WIDTH
        # Many rows, to use a panel often while it is in the cache; and a power of two, so that
        # `measure_every` picks the same rows in every part.
        shared_out = max(len(self) // (4 * threads.thread_count(self.source.n_jobs)), 256)
        step = 1 << max(min(_PRODUCTS_AT_ONCE // width, shared_out), 1).bit_length() - 1

        def run(number: int) -> int:
            here = slice(number * step, (number + 1) * step)
            starts = self.cells.starts[here.start : here.stop + 1]
            rows = self.cells._replace(starts=starts, factors=self.cells.factors[here])
            products = np.empty((len(starts) - 1, width), np.float32)
            kernels.multiply(
                rows, params.scale, layout, np.empty(starts[-1] - starts[0], np.float32), products
            )
            kernels.refine(rows, params, layout, products, units[here], distances[here], measure_every)
            return 0

        threads.total(run, -(-len(self) // step), self.source.n_jobs)
        return np.flatnonzero(units[:, 0] == kernels.DOUBTFUL)

    def _layout(self, search: Search) -> kernels.UnitPanels:
        if SparseRows not in search.layouts:
            n_units, n_features = search.units.shape
            panels = aligned((-(-n_units // kernels.WIDTH), n_features, kernels.WIDTH))
            panels[-1] = 0
            layout = kernels.UnitPanels(search.units, panels, np.zeros(n_units))
            scale = search.params.scale
            threads.total(
                lambda panel: kernels.lay_out(layout, scale, panel) or 0, len(panels), self.source.n_jobs
            )
            if search.params.metric == COSINE:
                layout.squares[layout.squares == 0] = 3  # a unit with no direction is as far as can be
            search.layouts[SparseRows] = layout
        return search.layouts[SparseRows]

    def add_to_units(
        self, weights: Floats, units: Indices, origin: Floats, sums: Floats, absent: Floats
    ) -> None:
        order = np.argsort(units, kind="stable")  # keeps each unit's long row of sums in the cache
        kernels.add_to_units(self.cells, order, weights, units, origin, sums, absent)

    def add_moments(self, weights: Floats, origin: Floats, factor: Floats, moments: Floats) -> bool:
        stored = np.zeros((2, len(origin)))
        kernels.add_moments(self.cells, weights, origin, factor, moments, stored)
        weights = weights if len(weights) else np.ones(len(self))
        zeros = np.flatnonzero(stored[0] < np.count_nonzero(weights))
        offsets = -(origin * factor)[zeros]
        moments[:3, zeros] += (
            np.maximum(weights.sum() - stored[1, zeros], 0) * offsets ** np.arange(3)[:, None]
        )
        moments[3:, zeros] = np.minimum(moments[3, zeros], 0), np.maximum(moments[4, zeros], 0)
        return bool(np.isnan(self.arrays[0]).any())
