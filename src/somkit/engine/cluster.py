"""Rows in the partitions of a Dask array or frame. They stay on the workers, and statistics come back."""

import copy
import operator
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import cloudpickle
import dask
import numpy as np
from dask.base import get_scheduler
from numpy.typing import NDArray

from ..features import Features
from ..features.encoding import texts_in
from ..features.tables import Table
from .source import Block, Chosen, Source, T, as_kernel_rows

_FAN_IN = 8


def partitions(X: Any) -> list[Any]:
    """The delayed pieces of a Dask array or frame, each with whole rows."""
    if X.ndim != 2:
        raise ValueError(f"A Dask collection needs rows and columns, but this one has {X.ndim} dimensions.")
    return X.to_delayed() if hasattr(X, "columns") else list(X.rechunk({1: -1}).to_delayed()[:, 0])


def outline(X: Any) -> Table:
    """A table with the columns of `X`, and none of its rows."""
    if not hasattr(X, "columns"):
        return Table(np.empty((0, X.shape[-1]), X.dtype), None)
    return Table(X._meta, Table.of(X._meta.reindex([0])).names)


def learn(X: Any) -> Features:
    """The columns, and the categories of all partitions together."""
    table, pieces = outline(X), partitions(X)
    dtypes = X.dtypes if table.is_frame else [X.dtype]
    numeric = all(dtype.kind in ("fiu" if table.is_frame else "fiub") for dtype in dtypes)
    return Features.from_texts(table, [] if numeric else dask.compute(*map(dask.delayed(_texts), pieces)))


def _texts(piece: Any) -> dict[int, set[str]]:
    return texts_in(Table.of(piece)) if len(piece) else {}


def _encoded(features: Features, piece: Any) -> Any:
    if not len(piece):
        return np.empty((0, len(features.owners)), np.float32)
    matrix = features.encode(piece)
    return matrix if features.categories else as_kernel_rows(matrix[:])


def _kept(pieces: Sequence[Any]) -> Sequence[Any]:
    """Have a cluster keep these. Without one they are computed on each pass, as memory may not hold them."""
    on_cluster = hasattr(get_scheduler(), "__self__")  # a client's method, rather than a function
    return dask.persist(*pieces) if on_cluster else pieces


def _shipped(value: Any) -> Any:
    """One task's worth of bytes, which Dask neither searches nor hashes, and sends to each worker once."""
    return dask.delayed(cloudpickle.dumps(value), traverse=False)


class Partitions:
    """A `Matrix` over the partitions. Indexing it brings those rows to the client."""

    def __init__(self, features: Features, X: Any) -> None:
        features.places_in(outline(X))
        self.sent_weights: tuple[Any, Sequence[Any]] = (None, ())
        shared = dask.delayed(features, traverse=False)
        pieces = _kept([dask.delayed(_encoded)(shared, piece) for piece in partitions(X)])
        if hasattr(X, "columns") or np.isnan(X.shape[0]):
            lengths = [shape[0] for shape in dask.compute(*(piece.shape for piece in pieces))]
        else:
            lengths = X.chunks[0]
        self.pieces = [piece for piece, length in zip(pieces, lengths, strict=True) if length]
        self.starts = np.cumsum([0, *filter(None, lengths)])
        self.shape = (int(self.starts[-1]), len(features.owners))
        if not self.pieces:
            raise ValueError("The table has no rows.")

    def split(self, rows: NDArray[np.intp]) -> list[tuple[int, slice]]:
        """For rows in order: each partition that has some, and which of `rows` those are."""
        edges = np.searchsorted(rows, self.starts)
        return [
            (number, slice(*edges[number : number + 2])) for number in np.flatnonzero(np.diff(edges)).tolist()
        ]

    def weights(self, weights: NDArray[np.float64] | None) -> Sequence[Any]:
        """Each partition's weights, which are sent only once."""
        if weights is None:
            return [None] * len(self.pieces)
        if self.sent_weights[0] is not weights:
            parts = np.split(weights, self.starts[1:-1])
            self.sent_weights = weights, _kept([dask.delayed(np.array)(part) for part in parts])
        return self.sent_weights[1]

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        rows = np.arange(*rows.indices(self.shape[0])) if isinstance(rows, slice) else rows
        rows, places = np.unique(rows, return_inverse=True)
        parts = [self.pieces[number][rows[some] - self.starts[number]] for number, some in self.split(rows)]
        return np.concatenate(dask.compute(*parts))[places]


@dataclass(frozen=True)
class ClusterSource(Source):
    """Partitions, or chosen rows of them. `add_up` runs one serial task on each."""

    matrix: Any = field()

    def ready_for_many_passes(self) -> Source:
        """Rows stay where they are."""
        return self

    def take(self, rows: NDArray[np.intp]) -> Source:
        chosen = super().take(rows)
        if not isinstance(self.matrix, Chosen):
            return chosen
        return replace(chosen, matrix=Chosen(self.matrix.matrix, self.matrix.rows[rows]))

    def add_up(self, function: Callable[[Block], T], row_cost: int = 0, task: str | None = None) -> T:
        matrix, add_up = self.matrix, dask.delayed(_add_up)
        if isinstance(matrix, Chosen) and (np.diff(matrix.rows) < 0).any():
            return self.total(function, row_cost, task)
        job = _shipped((function, row_cost, self.names))
        if isinstance(matrix, Partitions):
            pieces = zip(matrix.pieces, matrix.weights(self.weights), matrix.starts, strict=False)
            parts = [add_up(job, piece, weights, int(start), None) for piece, weights, start in pieces]
        else:
            rows, whole, parts = matrix.rows, matrix.matrix, []
            for number, some in whole.split(rows):
                weights = None if self.weights is None else self.weights[some]
                picks = rows[some] - whole.starts[number]
                parts.append(add_up(job, whole.pieces[number], weights, int(some.start), picks))
        while len(parts) > 1:
            parts = [dask.delayed(_sum)(*parts[at : at + _FAN_IN]) for at in range(0, len(parts), _FAN_IN)]
        return parts[0].compute(optimize_graph=False)


def _add_up(job: bytes, piece: Any, weights: Any, first_row: int, picks: Any) -> Any:
    function, row_cost, names = pickle.loads(job)
    matrix = piece if picks is None else Chosen(piece, picks)
    # A copy is writable, as in memory; else the kernels would be compiled again for what came by wire.
    weights = None if weights is None else np.array(weights)
    return Source(matrix, weights, 1, names, first_row).total(function, row_cost)


def _sum(first: Any, *others: Any) -> Any:
    # Dask may run a task again after losing a worker, so its inputs must stay as they are.
    return reduce(operator.iadd, others, copy.deepcopy(first))


def lazily(function: Callable[[Any], NDArray[Any]], X: Any, like: NDArray[Any]) -> Any:
    """A Dask array of `function`'s result for each partition. `like` is its result for no rows."""
    import dask.array

    job, pieces = _shipped((function, like)), partitions(X)
    lengths = [np.nan] * len(pieces) if hasattr(X, "columns") else X.chunks[0]
    parts = [
        dask.array.from_delayed(dask.delayed(_apply)(job, piece), (length, *like.shape[1:]), meta=like)
        for piece, length in zip(pieces, lengths, strict=True)
    ]
    return dask.array.concatenate(parts)


def _apply(job: bytes, piece: Any) -> NDArray[Any]:
    function, like = pickle.loads(job)
    return function(piece) if len(piece) else like
