"""One number for each cell of the map, as a (rows, columns) array, and summaries of those."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..columns.chunked import (
    ChunkedColumn,
    Column,
    counts,
    derived,
    factorized,
    looked_up,
    pair_counts,
    total,
)
from ..columns.encoding import category_text
from ..data.dataset import Data, Labels
from ..engine.chunks import SourceChunks
from ..estimators.model import AnyModel, map_of
from ..grid import Grid
from ..sampling import stratified
from ..types import Floats, Indices
from .distances import between_rows, sample_of, sum_over_distances

_PARETO_QUANTILE = 0.18
_PARETO_ROWS = 1000
_MOST_COUNTS = 50_000_000


def hits(som: AnyModel, X: Data) -> Indices:
    """How many rows each unit wins."""
    return count_hits(map_of(som).grid_, winners_of(som, X))


def winners_of(som: AnyModel, X: Data) -> ChunkedColumn:
    """Each row's winner, found a chunk at a time as the column is read."""
    som = map_of(som)
    return derived(som.search_.predict, SourceChunks(som.rows(X)))


def count_hits(grid: Grid, units: Column) -> Indices:
    return counts(units, grid.n_units).reshape(grid.shape)


def empty_share(som: AnyModel, X: Data) -> float:
    """The share of units that win no row."""
    return float(np.mean(hits(som, X) == 0))


def cell_means(som: AnyModel, X: Data, values: Labels) -> Floats:
    """The mean of `values`, one for each row, in each cell; NaN where a cell has none."""
    grid, winners = map_of(som).grid_, winners_of(som, X)

    def add(units: Indices, column: pd.Series) -> Floats:
        numbers = column.to_numpy(np.float64, na_value=np.nan)
        known = (units >= 0) & np.isfinite(numbers)
        return np.array([np.bincount(units[known], each, grid.n_units) for each in (numbers[known], None)])

    sums, sizes = total(add, winners, column_of(values, len(winners), "values")).reshape(2, *grid.shape)
    return np.where(sizes > 0, sums / np.maximum(sizes, 1), np.nan)


def class_counts(som: AnyModel, X: Data, labels: Labels) -> tuple[NDArray[np.generic], Indices]:
    """The sorted classes, and the rows of each in each cell, shape (rows, columns, n_classes).

    Rows whose label is missing are left out.
    """
    som = map_of(som)
    classes, units, codes, sizes = label_counts(winners_of(som, X), labels)
    if som.grid_.n_units * len(classes) > _MOST_COUNTS:
        raise ValueError(f"{len(classes):,} different labels are too many to count in each cell of this map.")
    table = np.zeros((som.grid_.n_units, len(classes)), np.intp)
    table[units, codes] = sizes
    return classes, table.reshape(*som.grid_.shape, len(classes))


def purity(som: AnyModel, X: Data, labels: Labels) -> float:
    """The share of labelled rows that have the commonest label of their cell."""
    return purity_of(winners_of(som, X), labels)


def purity_of(winners: Column, labels: Labels) -> float:
    _, units, _, sizes = label_counts(winners, labels)
    return float(np.maximum.reduceat(sizes, np.flatnonzero(np.diff(units, prepend=-1))).sum() / sizes.sum())


def label_counts(winners: Column, labels: Labels) -> tuple[NDArray[np.generic], Indices, Indices, Indices]:
    """The sorted classes; and for each class in each unit that has it, the unit, the class and its rows."""
    codes, classes = factorized(column_of(labels, len(winners), "labels"), sort=True)
    # Numbers read as text would put 10 before 2.
    if all(isinstance(name, str) and name.isdecimal() for name in classes):
        order = np.argsort([float(name) for name in classes], kind="stable")
        codes, classes = looked_up(np.argsort(order), codes), classes[order]
    units, codes, sizes = pair_counts(winners, codes, max(len(classes), 1))
    if not len(sizes):
        raise ValueError("No row has both a label and a usable value.")
    return np.asarray(classes), units, codes, sizes


def as_texts(classes: Iterable[object]) -> list[str]:
    return list(map(category_text, classes))


def column_of(values: Labels, n_rows: int, name: str) -> pd.Series | ChunkedColumn:
    """One value for each row, taken by position whatever its index: a Series, unless it is a long column."""
    if isinstance(values, str):
        raise ValueError(f"Give the {name} themselves, such as X[{values!r}], not the name of their column.")
    if np.shape(values) not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"The {name} have shape {np.shape(values)}, but there are {n_rows:,} rows.")
    if isinstance(values, ChunkedColumn):
        return values
    if isinstance(values, pd.Series | list) and np.ndim(values) == 1:
        return pd.Series(values).infer_objects()
    return pd.Series(np.ravel(values)).infer_objects()


def side_distances(som: AnyModel) -> Floats:
    """The distance from each unit to each of ``grid_.neighbors``; NaN where there is none."""
    som = map_of(som)
    codebook, neighbors = som.search_.codebook, som.grid_.neighbors
    distances = np.column_stack([som.space_.between(codebook, codebook[side]) for side in neighbors.T])
    return np.where(neighbors < 0, np.nan, distances)


def u_matrix(som: AnyModel) -> Floats:
    """The mean distance from each unit to those that share a side with it (Ultsch and Siemon 1990).

    It is measured in the scaled space. High values are the borders between groups of rows.
    """
    grid = map_of(som).grid_
    totals = np.nansum(side_distances(som), axis=1)
    return (totals / np.maximum((grid.neighbors >= 0).sum(axis=1), 1)).reshape(grid.shape)


def p_matrix(som: AnyModel, X: Data, *, radius: float | None = None, sample: int = 10_000) -> Floats:
    """The density of the data at each unit: the rows that lie within `radius` of it, in the scaled space.

    `radius` is by default the distance that 18% of the pairs of rows are within (Ultsch 2003).
    A table of more than `sample` rows is counted on a sample, and the counts are scaled up.
    """
    som = map_of(som)
    rows, _, stands_for = sample_of(som, X, sample)
    if radius is None:
        few = rows[stratified(len(rows), _PARETO_ROWS)]
        pairs = between_rows(som, few)[np.triu_indices(len(few), 1)]
        pairs = pairs[np.isfinite(pairs)]
        radius = float(np.quantile(pairs, _PARETO_QUANTILE)) if len(pairs) else 0.0
    elif not radius >= 0:
        raise ValueError(f"radius must be a number of at least 0, not {radius!r}.")
    within = sum_over_distances(
        som, rows, som.search_.codebook, lambda _, apart: (apart <= radius).sum(axis=0)
    )
    return within.reshape(som.grid_.shape) * np.float64(stands_for)


def u_star_matrix(som: AnyModel, X: Data, *, radius: float | None = None, sample: int = 10_000) -> Floats:
    """The U-matrix, lowered where the data are dense and raised where they are sparse (Ultsch 2003).

    Each height is multiplied by ``(max(P) - P) / (max(P) - mean(P))``, with P from `p_matrix`, which
    takes `radius` and `sample`.
    """
    density = p_matrix(som, X, radius=radius, sample=sample)
    if np.ptp(density) == 0:
        return u_matrix(som)
    return u_matrix(som) * (density.max() - density) / (density.max() - density.mean())
