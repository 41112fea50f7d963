"""Training rows as they would look had the scaling of the columns not seen them.

A row that holds much of a column's variance has shrunk that column to suit itself, and a new row cannot.
Where a column is constant but for one row, a new row of that kind finds it not scaled at all.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.source import Matrix, Source, as_kernel_rows
from ..engine.statistics import Moments
from ..training.fitting import FitState

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_LEAST_SHARE = 0.2  # of a column's variance; a row with less changes its scale by about a tenth at most
_ROUNDING = 1e-9
_MOST_GROWTH = 1e15


def as_if_new(sample: Source, outset: FitState, scale: str | None) -> Source:
    """`sample`, from `drawn_by_weight`, with such cells moved in proportion; itself if there are none."""
    if scale is None:
        return sample
    moments, weights = outset.moments, outset.source.weights
    heaviest = 1.0 if weights is None else weights.max()
    # No row that is nearer than this to the mean has such a share.
    limits = moments.deviation * np.sqrt(_LEAST_SHARE * np.maximum(moments.weight / heaviest - 1, 0))
    for place in outset.schema.categories:  # their features have one scale between them
        limits[outset.schema.span(place)] = np.inf
    if not (swayed := np.maximum(moments.high - moments.mean, moments.mean - moments.low) > limits).any():
        return sample
    from ..engine.sparse import SparseMatrix

    divisors = moments.high - moments.low if scale == "range" else moments.deviation
    mover = _Mover(moments, divisors, np.ones(sample.n_rows) if sample.weights is None else sample.weights)
    if not isinstance(sample.matrix, SparseMatrix):
        moved = _Moved(sample.matrix, np.flatnonzero(swayed), limits, mover)
        return Source(moved, n_jobs=sample.n_jobs).ready_for_many_passes()
    cells = sample.matrix.rows.tocoo(copy=True)
    far = np.abs(cells.data - moments.mean[cells.col]) > limits[cells.col]
    cells.data[far] = mover(cells.data[far], cells.row[far], cells.col[far])
    return replace(sample, matrix=SparseMatrix(cells))


@dataclass(frozen=True)
class _Mover:
    """`divisors` are what the columns are scaled by, and `weights` those of the sample's rows."""

    moments: Moments
    divisors: Floats
    weights: Floats

    def __call__(self, values: NDArray[Any], rows: Indices, features: Indices) -> NDArray[Any]:
        """New values for these cells. A range is taken to shrink as the deviation does."""
        mean, own = self.moments.mean[features], self.weights[rows] / self.moments.weight[features]
        with np.errstate(all="ignore"):
            gaps = (values - mean) / (1 - own)  # from the mean of the other rows
            shares = (gaps / self.moments.deviation[features]) ** 2 * own * (1 - own)
            growth = np.where(
                shares < 1 - _ROUNDING, np.sqrt((1 - own) / (1 - shares)), self.divisors[features]
            )
            moved = values + gaps * (np.minimum(growth, _MOST_GROWTH) - 1)
        largest = np.finfo(values.dtype).max / 4
        return np.where(shares > _LEAST_SHARE, moved.clip(-largest, largest), values).astype(values.dtype)


@dataclass(frozen=True)
class _Moved:
    """A `Matrix` that moves the cells of some `features` as it is read, if they lie past their `limits`."""

    matrix: Matrix
    features: Indices
    limits: Floats
    mover: _Mover

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        block, numbers = as_kernel_rows(self.matrix[rows]).copy(), np.arange(self.shape[0])[rows]
        gaps = np.abs(block.take(self.features, axis=1) - self.mover.moments.mean[self.features])
        far, places = np.nonzero(gaps > self.limits[self.features])
        features = self.features[places]
        block[far, features] = self.mover(block[far, features], numbers[far], features)
        return block
