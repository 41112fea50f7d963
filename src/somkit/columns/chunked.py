"""Work on one value a row, for more rows than memory holds.

A column is an array, a pandas Series or a `ChunkedColumn`. The functions here take any of them, a chunk of
rows at a time, so the same code serves a table in memory and one that is streamed, with the same result.
"""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import reduce
from mmap import mmap
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import progress
from ..types import Indices
from .chunk_file import ChunkFile, RowIndex, Values
from .names import TEXT

CHUNK_ROWS = 1 << 18
MAX_DISTINCT = 100_000
_CHUNKS_IN_MEMORY = 8


class TooManyValuesError(ValueError):
    """A long column has more different values than can be counted."""


class ChunkedColumn[Chunk](ABC):
    """Gives an array or a Series for a slice or for an array of row numbers."""

    name: Hashable = None

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: RowIndex) -> Chunk: ...

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def dtype(self: ChunkedColumn[Values]) -> np.dtype:
        return self[:1].dtype

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __reduce__(self) -> tuple[object, ...]:
        """A temporary file cannot travel, so a copy holds the values."""
        return operator.getitem, ([self[:]], 0)


type Column = Values | ChunkedColumn | pd.DataFrame
type AnyColumn = Any  # a `Column`, whose kind follows from the columns that it was made of


class OnDemand[Chunk](ChunkedColumn[Chunk]):
    """A column whose values a function gives for the rows that are asked for."""

    def __init__(self, n_rows: int, read: Callable[[RowIndex], Chunk], name: Hashable = None) -> None:
        self._n_rows, self._read, self.name = n_rows, read, name

    def __len__(self) -> int:
        return self._n_rows

    def __getitem__(self, rows: RowIndex) -> Chunk:
        return self._read(rows)


class SpooledColumn(ChunkedColumn[Values]):
    """Values appended chunk by chunk to a temporary file. Chunks of different types are read as one."""

    def __init__(self) -> None:
        self._file, self._schemas, self._dtypes = ChunkFile(), list[pa.Schema](), set[np.dtype]()
        self._has_empty_chunk = False

    def __len__(self) -> int:
        return len(self._file)

    def append(self, values: Values) -> None:
        """Add the next chunk."""
        self._is_series, self.name = isinstance(values, pd.Series), getattr(values, "name", None)
        cells = pa.array(values)
        batch = pa.record_batch([cells.combine_chunks() if hasattr(cells, "chunks") else cells], ["cells"])
        self._file.append(len(values), [batch.serialize()])
        self._schemas.append(batch.schema)
        if cells.null_count < len(cells):
            self._dtypes.add(values.dtype)
        else:
            self._has_empty_chunk = True

    def __getitem__(self, rows: RowIndex) -> Values:
        return self._file.read(rows, self._pick, _joined)

    def _pick(self, number: int, memory: mmap, rows: RowIndex) -> Values:
        cells = pa.ipc.read_record_batch(pa.py_buffer(memory), self._schemas[number])[0]
        cells = cells[rows] if isinstance(rows, slice) else cells.take(rows)
        if not self._is_series:
            return cells.to_numpy(zero_copy_only=False, writable=True)
        values = cells.to_pandas().rename(self.name)
        if len(self._dtypes) + self._has_empty_chunk == 1:
            return values
        if (kinds := {dtype.kind for dtype in self._dtypes}) in ({"M"}, {"m"}):
            return values.astype(max(self._dtypes, key=str))  # any one of their units of time
        return values.astype(np.float64 if kinds <= {*"fiu"} else TEXT)


def _joined(parts: Sequence[Values]) -> Values:
    return pd.concat(parts, ignore_index=True) if isinstance(parts[0], pd.Series) else np.concatenate(parts)


def part(column: AnyColumn, rows: RowIndex) -> AnyColumn:
    """Some rows of a column or a frame, by position. A column that is None stays so."""
    indexable: AnyColumn = getattr(column, "iloc", column)
    return None if column is None else indexable[rows]


def chunks(*columns: Column) -> Iterator[tuple[AnyColumn, ...]]:
    """The first row of each chunk, and each column's part of it."""
    for start in range(0, max(len(columns[0]), 1), CHUNK_ROWS):
        yield start, *(part(column, slice(start, start + CHUNK_ROWS)) for column in columns)


def each[Result](
    function: Callable[..., Result], *columns: Column, task: str | None = None
) -> Iterator[Result]:
    """`function` of each chunk of the columns. `task` names the progress."""
    results = (function(*parts) for _, *parts in chunks(*columns))
    n_chunks = math.ceil(len(columns[0]) / CHUNK_ROWS)
    if n_chunks <= 1:
        yield from results
        return
    for done in range(1, n_chunks + 1):
        with progress.reporting(None):  # that within a chunk would start again and again
            result = next(results)
        if task:
            progress.report(task, done, n_chunks)
        yield result


def total[Sum](function: Callable[..., Sum], *columns: Column, task: str | None = None) -> Sum:
    """The sum of `function` over the chunks."""
    return reduce(operator.add, each(function, *columns, task=task))


def derived(function: Callable[..., object], *columns: Column) -> AnyColumn:
    """A function that goes row by row, of whole columns: at once if they are in memory, else on demand."""
    if not any(isinstance(column, ChunkedColumn) for column in columns):
        return function(*columns)

    def read(rows: RowIndex) -> object:
        return function(*(part(column, rows) for column in columns))

    return OnDemand(len(columns[0]), read, getattr(columns[0], "name", None))


def kept_together(
    function: Callable[..., Sequence[Values]], *columns: Column, task: str | None = None
) -> Sequence[AnyColumn]:
    """The arrays that a costly function gives row by row, as columns: in memory unless they are long."""
    results = each(function, *columns, task=task)
    if len(columns[0]) <= _CHUNKS_IN_MEMORY * CHUNK_ROWS:
        return [parts[0] if len(parts) == 1 else _joined(parts) for parts in zip(*results, strict=True)]
    spools: list[SpooledColumn] = []
    for parts in results:
        spools = spools or [SpooledColumn() for _ in parts]
        for spool, values in zip(spools, parts, strict=True):
            spool.append(values)
    return spools


def kept(function: Callable[..., Values], *columns: Column, task: str | None = None) -> AnyColumn:
    """`kept_together` for a function that gives one array."""
    return kept_together(lambda *parts: [function(*parts)], *columns, task=task)[0]


def looked_up(table: np.ndarray, codes: Column, absent: ArrayLike = -1) -> AnyColumn:
    """``table[codes]``, and `absent` for the code -1."""
    return derived(np.append(table, absent).take, codes)


def factorized(column: Column, sort: bool = False) -> tuple[AnyColumn, pd.Index]:
    """As `pandas.factorize`: each row's place among the different values, or -1, and those values."""
    if not isinstance(column, ChunkedColumn):
        return pd.factorize(column, sort=sort)
    places: dict[Hashable, int] = {}

    def number(values: Values) -> NDArray[np.int32]:
        codes, distinct = pd.factorize(values)
        own = [places.setdefault(value, len(places)) for value in distinct.tolist()]
        if len(places) > MAX_DISTINCT:
            raise TooManyValuesError(
                f"Column {column.name!r} has over {MAX_DISTINCT:,} different values, too many for classes."
            )
        return np.array([*own, -1], np.int32)[codes]

    codes = kept(number, column)
    ranks, distinct = pd.factorize(pd.Index(list(places)), sort=sort)
    return looked_up(ranks, codes), distinct


def counts(codes: Column, n_codes: int) -> Indices:
    """How many rows have each code from 0 on."""
    return total(lambda some: np.bincount(some + 1, minlength=n_codes + 1)[1:], codes)


def pair_counts(first: Column, second: Column, n_second: int) -> tuple[Indices, Indices, Indices]:
    """The pairs of codes that occur, in order, and the rows of each. A row with a -1 is left out."""

    def count(left: Indices, right: Indices) -> tuple[Indices, Indices]:
        return np.unique((left * n_second + right)[(left >= 0) & (right >= 0)], return_counts=True)

    pairs, sizes = np.empty(0, np.intp), np.empty(0, np.intp)
    for new, more in each(count, first, second, task="Counting"):
        pairs, places = np.unique(np.append(pairs, new), return_inverse=True)
        sizes = np.bincount(places, np.append(sizes, more)).astype(np.intp)
    return *np.divmod(pairs, n_second), sizes


def nth_rows(codes: Column, places: Indices) -> Indices:
    """The numbers of the rows at these rising places among those whose code is not -1."""
    found, n_before = [], 0
    for start, some in chunks(codes):
        rows = np.flatnonzero(some >= 0)
        first, stop = np.searchsorted(places, [n_before, n_before + len(rows)])
        found.append(start + rows[places[first:stop] - n_before])
        n_before += len(rows)
    return np.concatenate(found)
