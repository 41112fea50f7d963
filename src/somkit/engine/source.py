"""Where rows live, and how a computation is spread over them in blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeVar, overload

import numpy as np

from .. import progress
from ..columns.chunk_file import RowIndex
from ..sampling import stratified
from ..types import Floats, Indices, Numbers, Rows, Singles
from . import threads

if TYPE_CHECKING:
    from .memo import Memo
    from .search import Search
    from .space import Space

T = TypeVar("T")

NO_WEIGHTS = np.empty(0)
_KERNEL_DTYPES = np.dtype(np.float64), np.dtype(np.float32)
_BLOCK_BYTES = 24 << 20
_SMALL_BYTES = 16 << 20
_CHOSEN_BYTES = 128 << 20  # picking rows out again costs more than converting them again


class Matrix(Protocol):
    """Anything that gives rows of numbers for a slice or an array of row numbers."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: RowIndex, /) -> Numbers: ...


class Block(NamedTuple):
    """Consecutive rows of a source, as kernels take them. Under `Source.add_up` they may be `HeldRows`."""

    rows: Rows
    weights: Floats  # empty where every row weighs 1
    start: int
    source: Source | None = None

    @classmethod
    def of(cls, rows: Numbers) -> Block:
        """Loose rows that belong to no source."""
        return cls(as_kernel_rows(rows), NO_WEIGHTS, 0)

    @property
    def span(self) -> slice:
        """Where its rows are in the source."""
        return slice(self.start, self.start + len(self.rows))


class HeldRows(Protocol):
    """A block's rows in a form with arithmetic of its own: sparse, or on a GPU."""

    def normalized(self, space: Space) -> Self:
        """As `Space.normalize` does under the cosine."""

    def screen(self, search: Search, units: Indices, distances: Floats, measure_every: int) -> Indices:
        """Fill in the winners that are beyond doubt, and return the numbers of the other rows.

        One row in `measure_every`, a power of two, also gets its distances; with 0 none has to.
        """

    def plain(self, rows: Indices) -> Numbers:
        """Some of the rows as an array, and not normalized."""

    def add_to_units(
        self, weights: Floats, units: Indices, origin: Floats, sums: Floats, absent: Floats
    ) -> None:
        """As the kernel of that name does."""

    def add_moments(self, weights: Floats, origin: Floats, factor: Floats, moments: Floats) -> bool:
        """As the kernel of that name does; returns whether any cell is missing."""


class InfiniteValueError(ValueError):
    """A cell holds an infinity."""


@overload
def as_kernel_rows[R: (Floats, Singles)](rows: R) -> R: ...
@overload
def as_kernel_rows(rows: Numbers) -> Rows: ...
def as_kernel_rows(rows: np.ndarray) -> np.ndarray:
    """C-ordered, in the smaller of float32 and float64 that is exact. It copies only if it must."""
    flags = rows.flags
    if rows.dtype not in _KERNEL_DTYPES or not (flags.c_contiguous and flags.aligned):
        rows = np.array(rows, np.float32 if np.can_cast(rows.dtype, np.float32) else np.float64, order="C")
    elif not flags.writeable:
        return rows
    # Numba would compile each kernel twice, for writable and for read-only arrays.
    rows = rows.view()
    rows.setflags(write=False)
    return rows


@dataclass(frozen=True)
class Source:
    """Rows in memory or in a file, of any dtype and order, with optional weights.

    Other places for rows override `take` and `add_up`, the two steps of an epoch that touch them.
    """

    matrix: Matrix
    weights: Floats | None = None
    n_jobs: int | None = None
    names: Sequence[str] | None = field(default=None, repr=False)
    first_row: int = 0  # for messages, where these rows are a part of more
    memo: Memo | None = field(default=None, repr=False, kw_only=True)  # winners that are known already

    @property
    def n_rows(self) -> int:
        return self.matrix.shape[0]

    @property
    def n_features(self) -> int:
        return self.matrix.shape[1]

    def block(self, start: int, stop: int) -> Block:
        return self._block_of(as_kernel_rows(self.matrix[start:stop]), start, stop)

    def all_rows(self) -> Rows:
        """The rows in one array, for a source that is small."""
        return self.block(0, self.n_rows).rows

    def _block_of(self, rows: Any, start: int, stop: int) -> Block:
        return Block(rows, NO_WEIGHTS if self.weights is None else self.weights[start:stop], start, self)

    def take(self, rows: Indices) -> Source:
        """A source of the chosen rows alone."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, matrix=Chosen(self.matrix, rows), weights=weights, memo=None)

    def for_job(self, weights: Floats | None, n_jobs: int | None) -> Self:
        """The same rows with these weights and threads."""
        if type(self) is Source:  # `replace` would double the time that one row's search takes
            return type(self)(self.matrix, weights, n_jobs, self.names, self.first_row, memo=self.memo)
        return replace(self, weights=weights, n_jobs=n_jobs)

    def mapped(self, function: Callable[[Numbers], Numbers]) -> Source:
        """The rows as `function` changes them, row by row, whenever they are read."""
        return Source(Mapped(self.matrix, function), self.weights, self.n_jobs, self.names, self.first_row)

    def sample(self, n_rows: int, rng: np.random.Generator | None = None) -> Source:
        """At most `n_rows` rows: the same wherever the rows live and, without `rng`, every time."""
        if n_rows >= self.n_rows:
            return self
        return self.take(stratified(self.n_rows, n_rows, rng))

    def drawn_by_weight(self, n_rows: int, rng: np.random.Generator | None = None) -> Source:
        """At most `n_rows` rows, each as often as its weight deserves, and still with that weight."""
        if self.weights is None:
            return self.sample(n_rows, rng)
        return self.take(stratified(self.n_rows, min(n_rows, self.n_rows), rng, self.weights))

    def sample_by_weight(self, n_rows: int, rng: np.random.Generator | None = None) -> Source:
        """At most `n_rows` rows that stand for the whole without weights."""
        drawn = self.drawn_by_weight(n_rows, rng)
        return drawn if drawn.weights is None else replace(drawn, weights=None)

    def ready_for_many_passes(self) -> Source:
        """Convert a small source once. A large one is converted block by block, so it is never copied."""
        most_bytes = _CHOSEN_BYTES if isinstance(self.matrix, Chosen) else _SMALL_BYTES
        if 8 * self.n_rows * self.n_features > most_bytes:
            return self
        return replace(self, matrix=self.all_rows())

    def in_memory(self) -> Self:
        """The same rows in one array, which the threads fill block by block."""
        rows = np.empty(self.matrix.shape, self.block(0, 1).rows.dtype)

        def fill(block: Block) -> int:
            rows[block.span] = block.rows
            return 0

        self.total(fill)
        return replace(self, matrix=as_kernel_rows(rows))

    def total(self, function: Callable[[Block], T], row_cost: int = 0, task: str | None = None) -> T:
        """Add up `function` over blocks that depend on the sizes alone, never on the number of threads.

        `row_cost` is about how many multiplications a row takes.
        """
        return self._total(function, self.block, self.count_blocks(row_cost), self.n_jobs, task)

    def count_blocks(self, row_cost: int) -> int:
        n_rows, n_features = self.matrix.shape
        return _count_blocks(n_rows, n_features, row_cost // 2 + 32 * n_features + 256)

    def add_up(self, function: Callable[[Block], T], row_cost: int = 0, task: str | None = None) -> T:
        """`total`, done where the rows are and in the form that they have there.

        So `function` must change nothing outside itself, and reach the rows only through `Space.normalize`,
        a `Search` and `UnitSums`.
        """
        return self.total(function, row_cost, task)

    def add_up_as_stored(self, function: Callable[[Block], T]) -> T:
        """`add_up`, but never in another form for the sake of speed."""
        return self.add_up(function)

    def _total(
        self,
        function: Callable[[Block], T],
        block: Callable[[int, int], Block],
        n_blocks: int,
        n_jobs: int | None,
        task: str | None,
    ) -> T:
        n_rows = self.matrix.shape[0]

        def run(number: int) -> T:
            start, stop = number * n_rows // n_blocks, (number + 1) * n_rows // n_blocks
            try:
                return function(block(start, stop))
            except InfiniteValueError:
                row, column = np.argwhere(np.isinf(self.block(start, stop).rows))[0]
                raise self.infinity_at(start + row, column) from None

        watch = (lambda done: progress.report(task, done, n_blocks)) if task else None
        return threads.total(run, n_blocks, n_jobs, watch)

    def mean_of(self, values: Rows) -> float:
        """The weighted mean of one value a row, over the rows whose value is not NaN."""
        known = ~np.isnan(values)
        weights = None if self.weights is None else self.weights[known]
        if not (known if weights is None else weights).any():
            raise ValueError("No row has a usable value.")
        return float(np.average(values if known.all() else values[known], weights=weights))

    def infinity_at(self, row: int, column: int) -> ValueError:
        name = column if self.names is None else repr(self.names[column])
        return ValueError(
            f"Row {self.first_row + row} (counting from 0), column {name} holds infinity. "
            "Use NaN for a missing value."
        )


def _count_blocks(n_rows: int, n_features: int, row_cost: int) -> int:
    if n_rows * row_cost <= 1 << 24:
        return 1
    # Large enough to hide Python's overhead and the cost of a block's statistics; small enough to
    # share out evenly, to bound a conversion's memory, and to let Ctrl-C through.
    wanted = min(max(n_rows // 8 + 1, (1 << 26) // row_cost, 3072), 65000)
    most = max(1, min(wanted, (1 << 34) // row_cost, _BLOCK_BYTES // (8 * n_features)))
    return min(2 * -(-n_rows // (2 * most)), n_rows)


def refuse_infinity(rows: Rows) -> None:
    """For use inside `Source.total`, which adds the row and the column to the message."""
    if np.isinf(rows).any():
        raise InfiniteValueError


@dataclass(frozen=True)
class Mapped:
    """A matrix whose rows pass through a function as they are read."""

    matrix: Matrix
    function: Callable[[Numbers], Numbers]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    def __getitem__(self, rows: RowIndex) -> Numbers:
        return self.function(self.matrix[rows] if isinstance(rows, slice) else Chosen(self.matrix, rows)[:])


@dataclass(frozen=True)
class Chosen:
    """Some rows of a matrix, read when they are asked for."""

    matrix: Matrix
    rows: Indices

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), self.matrix.shape[1]

    def __getitem__(self, rows: RowIndex) -> Numbers:
        if isinstance(self.matrix, np.ndarray) and self.matrix.flags.c_contiguous:
            return self.matrix.take(self.rows[rows], axis=0)  # several times faster than indexing
        return self.matrix[self.rows[rows]]
