"""Rows in the partitions of a Dask array or frame. They stay on the workers, and statistics come back."""

import copy
import operator
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import dask
import numpy as np
from dask.base import get_scheduler
from dask.sizeof import sizeof
from numpy.typing import NDArray

from ..columns import Schema
from ..columns.frames import Table
from ..columns.schema import texts_in
from .source import Block, Chosen, Source, T, as_kernel_rows

_FAN_IN = 8
_TOP_ROWS = 32
# A sample is used for many short epochs, each of which would take less time than Dask needs to schedule it.
_MOST_FETCHED_CELLS = 1 << 24
_MOST_ROWS_WITHOUT_TASKS = 1 << 16
_MOST_BYTES_IN_TASKS = 1 << 21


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


def learn(X: Any) -> Schema:
    """The columns, and the categories of all partitions together."""
    table, pieces = outline(X), partitions(X)
    dtypes = X.dtypes if table.is_frame else [X.dtype]
    numeric = all(dtype.kind in ("fiu" if table.is_frame else "fiub") for dtype in dtypes)
    return Schema.from_texts(table, [] if numeric else dask.compute(*map(dask.delayed(_texts), pieces)))


def _texts(piece: Any) -> dict[int, set[str]]:
    return texts_in(Table.of(piece)) if len(piece) else {}


class _Whole(NamedTuple):
    """What a worker needs to know of a `DaskSource`."""

    token: str
    names: Sequence[str] | None
    n_passes: int


class _Piece:
    """One partition as numbers, on its worker."""

    def __init__(self, shipped: bytes, table: Any) -> None:
        features: Schema = pickle.loads(shipped)
        self._last: tuple[str, Source] | None = None
        self.matrix: Any = np.empty((0, len(features.owners)), np.float32)
        if len(table):
            matrix = features.encode(table)
            self.matrix = matrix if features.categories else as_kernel_rows(matrix[:])

    def rows(self, picks: Any) -> NDArray[Any]:
        return Chosen(self.matrix, picks)[:]

    def source(self, whole: _Whole, weights: Any, first_row: int, picks: Any) -> Source:
        """It is the same one on every pass over the same `whole`, and so keeps what a search has learnt."""
        if (last := self._last) and last[0] == whole.token:
            return last[1]
        matrix = self.matrix if picks is None else Chosen(self.matrix, picks)
        # A copy is writable, as in memory; else the kernels would be compiled again for what came by wire.
        weights = None if weights is None else np.array(weights)
        source = Source(matrix, weights, 1, whole.names, first_row, whole.n_passes)
        if whole.n_passes > 1:
            self._last = whole.token, source
        return source

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last": None}

    def __sizeof__(self) -> int:
        """Dask asks, to know when a worker's memory is full and what is costly to move."""
        return int(sizeof(self.matrix))


def _client() -> Any:
    """That of the cluster which Dask computes on, if any."""
    return getattr(get_scheduler(), "__self__", None)


def _kept(pieces: Sequence[Any]) -> Sequence[Any]:
    """Have a cluster keep these. Without one they are computed on each pass, as memory may not hold them."""
    return dask.persist(*pieces) if _client() else pieces


def _shipped(value: Any, n_tasks: int) -> Any:
    """Bytes for `n_tasks` tasks, which Dask neither searches nor hashes.

    Few go with each task. More go to each worker once, as a task of their own that the others wait for.
    """
    data = cloudpickle.dumps(value)
    return data if len(data) * n_tasks <= _MOST_BYTES_IN_TASKS else dask.delayed(data, traverse=False)


class Partitions:
    """A `Matrix` over the partitions. Indexing it brings those rows to the client."""

    def __init__(self, features: Schema, X: Any) -> None:
        features.places_in(outline(X))
        self.sent_weights: tuple[Any, Sequence[Any]] = (None, ())
        shared = _shipped(features, len(tables := partitions(X)))
        pieces = _kept([dask.delayed(_Piece)(shared, table) for table in tables])
        if hasattr(X, "columns") or np.isnan(X.shape[0]):
            lengths = [shape[0] for shape in dask.compute(*(piece.matrix.shape for piece in pieces))]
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
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(self.shape[0])
            return self._top[start:stop] if stop <= _TOP_ROWS else self._fetch(np.arange(start, stop))
        if (np.diff(rows) >= 0).all():
            return self._fetch(rows)
        rows, places = np.unique(rows, return_inverse=True)
        return self._fetch(rows)[places]

    @cached_property
    def _top(self) -> NDArray[Any]:
        return self._fetch(np.arange(min(_TOP_ROWS, self.shape[0])))

    def _fetch(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        """A few rows are asked of the workers directly, in a fifth of the time. Tasks bring the rest."""
        wanted = [
            (self.pieces[number], rows[some] - self.starts[number]) for number, some in self.split(rows)
        ]
        found: dict[Any, NDArray[Any]] = {}
        if (client := _client()) and len(rows) <= _MOST_ROWS_WITHOUT_TASKS:
            for future in client.futures_of([piece for piece, _ in wanted]):
                if not future.done():
                    future.exception()  # only waits; a failed piece raises in its task below
            by_key = {piece.key: picks for piece, picks in wanted}
            for held in client.run(_held_rows, by_key, on_error="ignore").values():
                found |= held
        tasks = {piece.key: piece.rows(picks) for piece, picks in wanted if piece.key not in found}
        found |= zip(tasks, dask.compute(*tasks.values(), optimize_graph=False), strict=True)
        return np.concatenate([found[piece.key] for piece, _ in wanted])


def _held_rows(picks: dict[Any, Any], dask_worker: Any) -> dict[Any, NDArray[Any]]:
    return {key: dask_worker.data[key].rows(rows) for key, rows in picks.items() if key in dask_worker.data}


class _Sample:
    """A `Matrix` of chosen rows that come to the client once, when they are first read."""

    def __init__(self, chosen: Chosen) -> None:
        self._chosen, self.shape = chosen, chosen.shape

    @cached_property
    def _fetched(self) -> NDArray[Any]:
        return self._chosen[:]

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        return self._fetched[rows]


@dataclass(frozen=True)
class DaskSource(Source):
    """Partitions, or chosen rows of them. `add_up` runs one serial task on each."""

    matrix: Any = field()
    token: str = field(default_factory=lambda: uuid4().hex, init=False, repr=False, compare=False)

    def ready_for_many_passes(self) -> Source:
        """Rows stay where they are."""
        return self

    def take(self, rows: NDArray[np.intp]) -> Source:
        """A sample of bounded size is an ordinary source on the client."""
        chosen = self.in_place(rows)
        if len(rows) * self.n_features > _MOST_FETCHED_CELLS:
            return chosen
        return Source(_Sample(chosen.matrix), chosen.weights, self.n_jobs, self.names)

    def in_place(self, rows: NDArray[np.intp]) -> "DaskSource":
        """`take`, with the rows left on the workers."""
        whole, weights = self.matrix, None if self.weights is None else self.weights[rows]
        chosen = Chosen(whole.matrix, whole.rows[rows]) if isinstance(whole, Chosen) else Chosen(whole, rows)
        return replace(self, matrix=chosen, weights=weights, n_passes=1)

    def add_up(self, function: Callable[[Block], T], row_cost: int = 0, task: str | None = None) -> T:
        matrix, add_up = self.matrix, dask.delayed(_add_up)
        if isinstance(matrix, Chosen) and (np.diff(matrix.rows) < 0).any():
            return self.total(function, row_cost, task)
        n_tasks = len((matrix if isinstance(matrix, Partitions) else matrix.matrix).pieces)
        job = _shipped((function, row_cost, _Whole(self.token, self.names, self.n_passes)), n_tasks)
        if isinstance(matrix, Partitions):
            pieces = zip(matrix.pieces, matrix.weights(self.weights), matrix.starts, strict=False)
            parts = [add_up(job, piece, weights, int(start), None) for piece, weights, start in pieces]
        else:
            rows, whole, parts = matrix.rows, matrix.matrix, []
            for number, some in whole.split(rows):
                weights = None if self.weights is None else self.weights[some]
                picks, first_row = rows[some] - whole.starts[number], self.first_row + int(some.start)
                parts.append(add_up(job, whole.pieces[number], weights, first_row, picks))
        while len(parts) > _FAN_IN:
            parts = [dask.delayed(_sum)(*parts[at : at + _FAN_IN]) for at in range(0, len(parts), _FAN_IN)]
        return _sum(*dask.compute(*parts, optimize_graph=False))


def _add_up(job: bytes, piece: _Piece, weights: Any, first_row: int, picks: Any) -> Any:
    function, row_cost, whole = pickle.loads(job)
    return piece.source(whole, weights, first_row, picks).total(function, row_cost)


def _sum(first: Any, *others: Any) -> Any:
    # Dask may run a task again after losing a worker, so its inputs must stay as they are.
    return reduce(operator.iadd, others, copy.deepcopy(first))


def lazily(function: Callable[[Any], NDArray[Any]], X: Any, like: NDArray[Any]) -> Any:
    """A Dask array of `function`'s result for each partition. `like` is its result for no rows."""
    import dask.array

    job = _shipped((function, like), len(pieces := partitions(X)))
    lengths = [np.nan] * len(pieces) if hasattr(X, "columns") else X.chunks[0]
    parts = [
        dask.array.from_delayed(dask.delayed(_apply)(job, piece), (length, *like.shape[1:]), meta=like)
        for piece, length in zip(pieces, lengths, strict=True)
    ]
    return dask.array.concatenate(parts)


def _apply(job: bytes, piece: Any) -> NDArray[Any]:
    function, like = pickle.loads(job)
    return function(piece) if len(piece) else like
