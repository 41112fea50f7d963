"""Distances between rows, and from rows to all units, by the engine's rule for missing cells."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from ..checks import whole_number
from ..data.dataset import Data
from ..engine.block_space import BlockSpace
from ..engine.chi_square import ErrorSource
from ..engine.source import Block, Source, as_kernel_rows
from ..engine.space import Space
from ..estimators.som import SOM
from ..types import Floats, Indices, Rows
from .kernels import fill_distances

MAX_SAMPLE = 10_000
_BLOCK_CELLS = 1 << 20
_FEATURES_FOR_A_PRODUCT = 1024  # from here on its speed is worth the last digits of short distances


def plain(sample: Source) -> Source:
    """A few rows in one dense array, with their weights and any measurement errors."""
    rows = sample.all_rows()
    return (
        replace(sample, matrix=rows)
        if isinstance(sample, ErrorSource)
        else Source(rows, sample.weights, sample.n_jobs)
    )


def sample_of(som: SOM, X: Data, n_rows: int) -> tuple[Floats, Indices, float]:
    """A fixed sample of the usable rows, their winners, and how many rows each of them stands for."""
    source = som.rows(X)
    sample = plain(source.sample(whole_number("sample", n_rows, 2)))
    rows = sample.all_rows()
    if np.isinf(rows).any():
        som.search_.predict(source)  # refuses it, with the row's number in the whole table
    units = som.search_.predict(sample)
    if (units < 0).all():
        raise ValueError("No row has a usable value.")
    return rows[units >= 0].astype(np.float64), units[units >= 0], source.n_rows / sample.n_rows


def sum_over_distances[T](som: SOM, rows: Floats, points: Floats, use: Callable[[slice, Floats], T]) -> T:
    """Add up ``use(some rows, their distances to all points)`` over chunks of bounded size."""
    space = som.space_
    targets = as_kernel_rows(space.normalize_units(points))
    params, zoom = space.stand_in.params_around(targets)
    height = max(1, _BLOCK_CELLS // len(points))

    def measured(rows: Rows, start: int) -> T:
        if isinstance(space, BlockSpace):
            distances = space.pairwise(rows, targets)
        else:
            fill_distances(rows, targets, params, distances := np.empty((len(rows), len(points))))
            distances /= zoom
        return use(slice(start, start + len(rows)), distances)

    def run(block: Block) -> T:
        rows, firsts = space.normalize(block.rows), range(0, len(block.rows), height)
        return reduce(add, (measured(rows[first : first + height], block.start + first) for first in firsts))

    return Source(rows, n_jobs=som.n_jobs).total(run, points.size)


def between_rows(som: SOM, rows: Floats) -> Floats:
    """All distances among `rows`, each over the cells that both have; infinite where they share none."""
    if len(rows) > MAX_SAMPLE:
        raise ValueError(f"A sample of {len(rows):,} rows is past the limit of {MAX_SAMPLE:,}.")
    matrix, missing = np.empty((len(rows), len(rows))), np.isnan(rows)
    if som.space_.metric == "euclidean" and rows.shape[1] >= _FEATURES_FOR_A_PRODUCT and not missing.any():
        scaled = (rows - np.median(rows[:: len(rows) // 15 | 1], axis=0)) * som.space_.scale
        squares = (products := scaled @ scaled.T).diagonal()
        return np.sqrt((squares + squares[:, None] - 2 * products).clip(0))
    patterns = np.unique(np.packbits(missing, axis=1), axis=0, return_inverse=True)[1].ravel()
    for pattern in range(patterns.max() + 1):
        # The engine's points are complete, so the cells that these lack are hidden in the rows instead.
        alike = np.flatnonzero(patterns == pattern)

        def store(part: slice, distances: Floats, alike: Indices = alike) -> int:
            matrix[alike, part] = distances.T
            return 0

        sum_over_distances(som, np.where(missing[alike[0]], np.nan, rows), np.nan_to_num(rows[alike]), store)
    matrix[np.isnan(matrix)] = np.inf
    return matrix


def squared(space: Space, distances: Floats) -> Floats:
    """Under the cosine the distance is half the square of the chord already, so it is only doubled."""
    if isinstance(space, BlockSpace):
        return space.as_score(distances)
    return 2 * distances if space.metric == "cosine" else distances**2
