"""A table's cells as the file has them, before any column has a type."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .channels import Panel
from .limits import check_shape

type Kind = Literal["numbers", "dates", "text"]  # what a column holds

NO_TEXT = pa.scalar(None, pa.string())
REMARKS = ("# ", "##", "```")  # how the lines start that are not part of a table
COORDINATE = "coordinate"  # why such a column is no feature; a report shows it all the same
FILE_NAME = "file name"  # why the column `source` is none


class Raster(NamedTuple):
    """The scene whose pixels are a table's rows. `georeference` holds keywords for `rasterio.open`."""

    height: int
    width: int
    nodata: float | None
    georeference: dict[str, object]


class Row(NamedTuple):
    """A row with its number in the file, from 1."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many cells are not blank."""
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass
class Cells:
    """Columns of text (null where empty), or of the types that a binary file gave them."""

    names: list[str]  # as written; "" where the file gives none
    columns: list[pa.ChunkedArray]
    row_numbers: np.ndarray
    delimiter: str | None = None
    typed: bool = False  # the file gives each column a type, and has no titles, notes or totals
    byte_order_mark: bool = False  # whether a spreadsheet needs one to read the rows back
    short_rows: list[int] = field(default_factory=list)
    stored_numbers: set[int] = field(default_factory=set)  # columns whose decimal mark is known to be "."
    not_features: dict[str, str] = field(default_factory=dict)  # what the format itself says, by name
    key: str | None = None  # the column that the format numbers its rows by
    keywords: dict[str, str] = field(default_factory=dict)  # an FCS file's
    panel: Panel | None = None  # its channels, and their compensation
    stored_schema: pa.Schema | None = None  # a Parquet file's, to write its metadata and lists back
    raster: Raster | None = None
    header_rows: int = 1
    notes: list[str] = field(default_factory=list)  # what a user should check
    is_first: bool = True  # whether these rows begin their file, and end it, where it is read in chunks
    is_last: bool = True

    @property
    def unwanted(self) -> dict[str, str]:
        """`not_features`, and a cytometer's channels that are none unless asked for, such as scatter."""
        return (self.panel.left_out if self.panel else {}) | self.not_features

    def without_rows(self) -> Cells:
        """The layout alone, for rows from the middle of the same file."""
        middle = replace(self, is_first=False, is_last=False, short_rows=[], notes=[])
        return replace(middle, columns=[], row_numbers=np.empty(0))

    def append(self, name: str, column: pa.ChunkedArray, not_feature: str) -> None:
        """Add a column that is no feature, for this reason."""
        self.names, self.columns = [*self.names, name], [*self.columns, column]
        self.not_features[name] = not_feature

    def keep_rows(self, keep: np.ndarray) -> None:
        """Drop the rows where `keep` is false."""
        if not keep.all():
            mask = pa.array(keep)
            self.columns = [column.filter(mask) for column in self.columns]
            self.row_numbers = self.row_numbers[keep]

    def keep_columns(self, indices: Sequence[int]) -> None:
        """Drop all other columns."""
        self.names = [self.names[index] for index in indices]
        self.columns = [self.columns[index] for index in indices]
        self.stored_numbers = {new for new, old in enumerate(indices) if old in self.stored_numbers}


def columns_of(rows: Iterable[Row], width: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Turn rows of at most `width` cells into columns and row numbers, a batch at a time."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    numbers: list[int] = []
    flat: list[str] = []

    def flush() -> None:
        check_shape(len(numbers), width)
        batch = pa.chunked_array([pa.array(flat, pa.string())])
        batch = pc.if_else(pc.equal(batch, ""), NO_TEXT, batch)
        for index, column in enumerate(chunks):
            column.extend(batch.take(np.arange(index, len(flat), width)).chunks)
        flat.clear()

    for number, cells in rows:
        numbers.append(number)
        flat += cells
        if len(cells) < width:
            flat += [""] * (width - len(cells))
        if len(flat) > 2**20:
            flush()
    flush()
    return [pa.chunked_array(column, pa.string()) for column in chunks], np.array(numbers, dtype=np.int64)


def is_text(column: pa.ChunkedArray) -> bool:
    """Whether the column holds text rather than values of a stored type."""
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def holds_numbers(column: pa.ChunkedArray) -> bool:
    """Whether the column is stored as numbers."""
    kind = column.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column as text, whatever type it was stored with."""
    try:
        return column.cast(pa.string())
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:  # lists, structs and bytes
        texts = [None if value is None else str(value) for value in column.to_pylist()]
        return pa.chunked_array([pa.array(texts, pa.string())])


def flags(mask: pa.ChunkedArray) -> np.ndarray:
    """A boolean column as a NumPy array, with null as false."""
    return np.asarray(mask.fill_null(False), dtype=bool)


def by_name[Result](work: Callable[[str], Result], names: Collection[str], n_rows: int) -> dict[str, Result]:
    """`in_threads` over columns."""
    return dict(zip(names, in_threads(work, names, n_rows), strict=True))


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], n_rows: int
) -> Iterator[Result]:
    """Map in order, on all cores if the table is long enough to gain from it."""
    if n_rows < 20_000:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        yield from pool.map(work, items, buffersize=2 * pa.cpu_count())
