"""Rows in the partitions of a Dask array or frame. They stay on the workers, and statistics come back."""

import copy
import operator
import pickle
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import cloudpickle
import dask
import numpy as np
from dask.base import get_scheduler
from dask.delayed import Delayed
from dask.sizeof import sizeof

from ..columns.chunk_file import RowIndex
from ..columns.frames import Native
from ..types import Floats, Indices, Numbers
from .source import Block, Chosen, Mapped, Matrix, Source, T

if TYPE_CHECKING:
    from dask.array import Array
    from dask.dataframe import DataFrame, Series
    from distributed import Client, Worker

type Collection = Array | DataFrame | Series

_FAN_IN = 8
_TOP_ROWS = 32
# A sample is used for many short epochs, each of which would take less time than Dask needs to schedule it.
_MOST_FETCHED_CELLS = 1 << 24
_MOST_ROWS_WITHOUT_TASKS = 1 << 16
_MOST_BYTES_IN_TASKS = 1 << 21


def partitions(X: Collection, optimized: bool = True) -> list[Delayed]:
    """The delayed partitions of a Dask array, frame or series, each with whole rows."""
    if not hasattr(X, "rechunk"):
        return X.to_delayed(optimize_graph=optimized)
    whole_rows = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
    return list(whole_rows.to_delayed(optimize_graph=optimized).ravel())


class _Chunk:
    """One partition as numbers, on its worker."""

    def __init__(self, shipped: bytes, given: object) -> None:
        self.matrix: Matrix = pickle.loads(shipped)(given)

    def rows(self, picks: Indices) -> Numbers:
        return Chosen(self.matrix, picks)[:]

    def source(
        self, names: Sequence[str] | None, weights: Floats | None, first_row: int, picks: Indices | None
    ) -> Source:
        matrix = self.matrix if picks is None else Chosen(self.matrix, picks)
        # A copy is writable, as in memory; else the kernels would be compiled again for what came by wire.
        weights = None if weights is None else np.array(weights)
        return Source(matrix, weights, 1, names, first_row)

    def __sizeof__(self) -> int:
        """Dask asks, to know when a worker's memory is full and what is costly to move."""
        return int(sizeof(self.matrix))


def _client() -> Client | None:
    """That of the cluster which Dask computes on, if any."""
    return getattr(get_scheduler(), "__self__", None)


def _kept(chunks: Sequence[Delayed]) -> Sequence[Delayed]:
    """Have a cluster keep these, if there is one."""
    return dask.persist(*chunks) if _client() else chunks


def _shipped(value: object, n_tasks: int) -> bytes | Delayed:
    """Bytes for `n_tasks` tasks, which Dask neither searches nor hashes.

    Few go with each task. More go to each worker once, as a task of their own that the others wait for.
    """
    data = cloudpickle.dumps(value)
    return data if len(data) * n_tasks <= _MOST_BYTES_IN_TASKS else dask.delayed(data, traverse=False)


class Partitions:
    """A `Matrix` over the partitions. Indexing it brings those rows to the client."""

    def __init__(
        self, chunks: Sequence[Delayed], shapes: Sequence[tuple[int, ...]], folder: object = None
    ) -> None:
        self.sent_weights: tuple[Floats | None, Sequence[Delayed]] = (None, ())
        self._shapes = [shape for shape in shapes if shape[0]]
        self._folder = folder  # which lasts as long as this
        self.chunks = [chunk for chunk, shape in zip(chunks, shapes, strict=True) if shape[0]]
        self.starts = np.cumsum([0, *(shape[0] for shape in self._shapes)])
        self.shape = (int(self.starts[-1]), shapes[0][1])
        if not self.chunks:
            raise ValueError("The table has no rows.")

    @classmethod
    def computed(
        cls, tables: Sequence[Delayed], encode: Callable[[Native], Matrix], others: list[list[Delayed]]
    ) -> tuple[Self, list[list[Native]]]:
        """Delayed tables as numbers, computed once and for all, and the values of `others` from that run.

        A cluster keeps the numbers on its workers. Without one they wait in temporary files.
        """
        shared = _shipped(encode, len(tables))
        chunks = [dask.delayed(_Chunk)(shared, table) for table in tables]
        if _client():
            chunks, others = dask.persist(chunks, others)
            shapes, others = dask.compute([chunk.matrix.shape for chunk in chunks], others)
            return cls(chunks, shapes), others
        folder = TemporaryDirectory(prefix="somkit-")
        paths = [Path(folder.name, str(number)) for number in range(len(chunks))]
        shapes, others = dask.compute(list(map(dask.delayed(_store), chunks, paths, strict=True)), others)
        return cls(list(map(dask.delayed(_fetch), paths)), shapes, folder), others

    def mapped(self, function: Callable[[Numbers], Numbers]) -> Partitions:
        shared = _shipped(partial(Mapped, function=function), len(self.chunks))
        chunks = _kept([dask.delayed(_Chunk)(shared, chunk.matrix) for chunk in self.chunks])
        return Partitions(chunks, self._shapes, self._folder)

    def split(self, rows: Indices) -> list[tuple[int, slice]]:
        """For rows in order: each partition that has some, and which of `rows` those are."""
        edges = np.searchsorted(rows, self.starts)
        return [
            (number, slice(*edges[number : number + 2])) for number in np.flatnonzero(np.diff(edges)).tolist()
        ]

    def weights(self, weights: Floats | None) -> Sequence[Delayed]:
        """Each partition's weights, which are sent only once."""
        if weights is None:
            return [None] * len(self.chunks)
        if self.sent_weights[0] is not weights:
            parts = np.split(weights, self.starts[1:-1])
            self.sent_weights = weights, _kept([dask.delayed(np.array)(part) for part in parts])
        return self.sent_weights[1]

    def __getitem__(self, rows: RowIndex) -> Numbers:
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(self.shape[0])
            return self._top[start:stop] if stop <= _TOP_ROWS else self._fetch(np.arange(start, stop))
        if (np.diff(rows) >= 0).all():
            return self._fetch(rows)
        rows, places = np.unique(rows, return_inverse=True)
        return self._fetch(rows)[places]

    @cached_property
    def _top(self) -> Numbers:
        return self._fetch(np.arange(min(_TOP_ROWS, self.shape[0])))

    def _fetch(self, rows: Indices) -> Numbers:
        """A few rows are asked of the workers directly, in a fifth of the time. Tasks bring the rest."""
        wanted = [
            (self.chunks[number], rows[some] - self.starts[number]) for number, some in self.split(rows)
        ]
        found: dict[Hashable, Numbers] = {}
        if (client := _client()) and len(rows) <= _MOST_ROWS_WITHOUT_TASKS:
            for future in client.futures_of([chunk for chunk, _ in wanted]):
                if not future.done():
                    future.exception()  # only waits; a failed chunk raises in its task below
            by_key = {chunk.key: picks for chunk, picks in wanted}
            for held in client.run(_held_rows, by_key, on_error="ignore").values():
                found |= held
        tasks = {chunk.key: chunk.rows(picks) for chunk, picks in wanted if chunk.key not in found}
        found |= zip(tasks, dask.compute(*tasks.values(), optimize_graph=False), strict=True)
        return np.concatenate([found[chunk.key] for chunk, _ in wanted])


def _store(chunk: _Chunk, path: Path) -> tuple[int, ...]:
    with path.open("wb") as file:
        pickle.dump(chunk, file, pickle.HIGHEST_PROTOCOL)
    return chunk.matrix.shape


def _fetch(path: Path) -> _Chunk:
    with path.open("rb") as file:
        return pickle.load(file)


def _held_rows(picks: dict[Hashable, Indices], dask_worker: Worker) -> dict[Hashable, Numbers]:
    return {key: dask_worker.data[key].rows(rows) for key, rows in picks.items() if key in dask_worker.data}


class _Sample:
    """A `Matrix` of chosen rows that come to the client once, when they are first read."""

    def __init__(self, chosen: Chosen) -> None:
        self._chosen, self.shape = chosen, chosen.shape

    @cached_property
    def _fetched(self) -> Numbers:
        return self._chosen[:]

    def __getitem__(self, rows: RowIndex) -> Numbers:
        return self._fetched[rows]


@dataclass(frozen=True)
class DaskSource(Source):
    """Partitions, or chosen rows of them. `add_up` runs one serial task on each."""

    matrix: Any = field()

    def ready_for_many_passes(self) -> Source:
        """Rows stay where they are."""
        return self

    def mapped(self, function: Callable[[Numbers], Numbers]) -> Source:
        return replace(self, matrix=self.matrix.mapped(function))

    def take(self, rows: Indices) -> Source:
        """A sample of bounded size is an ordinary source on the client."""
        chosen = self.in_place(rows)
        if len(rows) * self.n_features > _MOST_FETCHED_CELLS:
            return chosen
        return Source(_Sample(chosen.matrix), chosen.weights, self.n_jobs, self.names)

    def in_place(self, rows: Indices) -> DaskSource:
        """`take`, with the rows left on the workers."""
        whole, weights = self.matrix, None if self.weights is None else self.weights[rows]
        chosen = Chosen(whole.matrix, whole.rows[rows]) if isinstance(whole, Chosen) else Chosen(whole, rows)
        return replace(self, matrix=chosen, weights=weights)

    def add_up(self, function: Callable[[Block], T], row_cost: int = 0, task: str | None = None) -> T:
        matrix, add_up = self.matrix, dask.delayed(_add_up)
        if isinstance(matrix, Chosen) and (np.diff(matrix.rows) < 0).any():
            return self.total(function, row_cost, task)
        n_tasks = len((matrix if isinstance(matrix, Partitions) else matrix.matrix).chunks)
        job = _shipped((function, row_cost, self.names), n_tasks)
        if isinstance(matrix, Partitions):
            chunks = zip(matrix.chunks, matrix.weights(self.weights), matrix.starts, strict=False)
            parts = [add_up(job, chunk, weights, int(start), None) for chunk, weights, start in chunks]
        else:
            rows, whole, parts = matrix.rows, matrix.matrix, []
            for number, some in whole.split(rows):
                weights = None if self.weights is None else self.weights[some]
                picks, first_row = rows[some] - whole.starts[number], self.first_row + int(some.start)
                parts.append(add_up(job, whole.chunks[number], weights, first_row, picks))
        while len(parts) > _FAN_IN:
            parts = [dask.delayed(_sum)(*parts[at : at + _FAN_IN]) for at in range(0, len(parts), _FAN_IN)]
        return _sum(*dask.compute(*parts, optimize_graph=False))


def _add_up(
    job: bytes, chunk: _Chunk, weights: Floats | None, first_row: int, picks: Indices | None
) -> object:
    function, row_cost, names = pickle.loads(job)
    return chunk.source(names, weights, first_row, picks).total(function, row_cost)


def _sum(first: T, *others: T) -> T:
    # Dask may run a task again after losing a worker, so its inputs must stay as they are.
    return reduce(operator.iadd, others, copy.deepcopy(first))


def lazily(function: Callable[[Native], np.ndarray], X: Collection, like: np.ndarray) -> Array:
    """A Dask array of `function`'s result for each partition. `like` is its result for no rows."""
    import dask.array

    job = _shipped((function, like), len(chunks := partitions(X)))
    lengths = [np.nan] * len(chunks) if hasattr(X, "columns") else X.chunks[0]
    parts = [
        dask.array.from_delayed(dask.delayed(_apply)(job, chunk), (length, *like.shape[1:]), meta=like)
        for chunk, length in zip(chunks, lengths, strict=True)
    ]
    return dask.array.concatenate(parts)


def _apply(job: bytes, chunk: Native) -> np.ndarray:
    function, like = pickle.loads(job)
    return function(chunk) if len(chunk) else like
