"""Files whose columns have types of their own: Arrow and NumPy; and other libraries' frames."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from ..cells import Cells, Raster
from ..limits import check_shape, check_unpacked
from ..options import TableOptions
from .failures import reading_as
from .sections import Sections, slices

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_PLAIN_TYPES = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_ROWS_AT_ONCE = 512  # of a matrix that is turned into columns; they stay in the cache


def read_arrow(data: bytes, options: TableOptions) -> Cells:
    """Read an Arrow file (Feather 2) or stream."""
    batches, size = [], 0
    with reading_as("an Arrow file"):
        if data.startswith(b"ARROW1"):
            file = pa.ipc.open_file(data)
            coming = map(file.get_batch, range(file.num_record_batches))
        else:
            coming = file = pa.ipc.open_stream(data)
        for batch in coming:
            batch.validate(full=True)  # nothing else checks the offsets of its texts and lists
            check_unpacked(size := size + batch.get_total_buffer_size(), len(data))
            batches.append(batch)
    return arrow_cells(pa.Table.from_batches(batches, file.schema))


def arrow_cells(table: pa.Table, lengths: Mapping[str, int] | None = None) -> Cells:
    """Cells from an Arrow table. A column of equally long lists of numbers becomes that many columns.

    `lengths` are the `list_lengths` of the first rows, where these rows are a later chunk.
    """
    lengths = list_lengths(table) if lengths is None else lengths
    names, columns = list[str](), list[pa.ChunkedArray]()
    for name, column in zip(table.column_names, table.columns, strict=True):
        names += item_names(name, lengths[name]) if name in lengths else [name]
        columns += _items(column, name, lengths[name]) if name in lengths else [_without_views(column)]
    labels = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = {name: "identifier" for name in names if name in labels or name.startswith("__index_level_")}
    rows = np.arange(1, table.num_rows + 1)
    return Cells(names, columns, rows, typed=True, not_features=index, stored_schema=table.schema)


def _without_views(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Polars stores text as views, on which few of Arrow's functions work."""
    return column.cast(_PLAIN_TYPES[column.type]) if column.type in list(_PLAIN_TYPES) else column


def list_lengths(table: pa.Table) -> dict[str, int]:
    """The columns that hold equally long lists of numbers, as embeddings are stored, and that length."""
    lengths = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        item = column.type.value_type if isinstance(column.type, _LISTS) else pa.null()
        if pa.types.is_floating(item) or pa.types.is_integer(item):
            shortest, longest = pc.min_max(pc.list_value_length(column)).as_py().values()
            if shortest and shortest == longest:
                lengths[name] = shortest
    return lengths


def item_names(name: str, length: int) -> list[str]:
    """What the columns are called that a column of lists becomes."""
    return [f"{name}[{position}]" for position in range(length)]


def _items(lists: pa.ChunkedArray, name: str, length: int) -> list[pa.ChunkedArray]:
    check_shape(len(lists), length)
    if pc.any(pc.not_equal(pc.list_value_length(lists), length)).as_py():
        raise ValueError(f"The first lists in column {name!r} have {length} numbers each, but not all do.")
    matrix = np.asarray(pc.list_flatten(lists)).reshape(-1, length)
    if lists.null_count:
        given, matrix = matrix, np.full((len(lists), length), np.nan, np.result_type(matrix, np.float32))
        matrix[np.asarray(lists.is_valid())] = given
    return _matrix_cells(matrix).columns


def read_npy(data: bytes, options: TableOptions) -> Cells:
    """Read a NumPy array of rows and columns, or of records."""
    with reading_as("a .npy file of numbers"):
        array = np.load(io.BytesIO(data), allow_pickle=False)
    return npy_cells(array)


class NpySections(Sections):
    """The file is mapped anew for each chunk, so that the pages read do not stay resident."""

    def __init__(self, file: Path, options: TableOptions) -> None:
        super().__init__(file, options)
        array = self._mapped()
        self.n_records, self.starts = len(array), range(len(array))
        self.width = max(array[:1].size, len(array.dtype.names or ()), 1)
        self.rows_per_record = array.shape[1] if array.ndim == 3 else 1

    def _mapped(self) -> NDArray[np.generic]:
        with reading_as("a .npy file of numbers"):
            return np.atleast_1d(np.load(self.file, mmap_mode="r"))

    def read(self, records: range) -> Iterator[Cells]:
        for some in slices(records):
            cells = npy_cells(self._mapped()[some])
            cells.raster = cells.raster and cells.raster._replace(height=self.n_records)
            yield cells


def npy_cells(array: np.ndarray) -> Cells:
    """Cells from what a .npy file holds."""
    if array.dtype.names and array.ndim == 1:
        return array_cells(list(array.dtype.names), [array[name] for name in array.dtype.names])
    if array.ndim == 3 and array.size and array.dtype.kind in "biuf":
        cells = _matrix_cells(array.reshape(-1, array.shape[2]))
        cells.raster = Raster(array.shape[0], array.shape[1], None, {})
        cells.notes.append(f"The array was read as height x width x bands, with {array.shape[2]:,} bands.")
        return cells
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufU" or not array.size:
        raise ValueError(f"A table needs rows and columns of numbers, not {array.shape} of {array.dtype}.")
    return _matrix_cells(array.reshape(len(array), -1))


def _matrix_cells(matrix: NDArray[np.generic]) -> Cells:
    check_shape(*matrix.shape)
    columns = np.empty(matrix.T.shape, matrix.dtype)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        columns[:, start : start + _ROWS_AT_ONCE] = matrix[start : start + _ROWS_AT_ONCE].T
    return array_cells([""] * len(columns), list(columns))


def array_cells(names: list[str], arrays: list[NDArray[np.generic]]) -> Cells:
    """Cells from one NumPy array for each column."""
    half = (array.astype(np.float32) if array.dtype.char == "e" else array for array in arrays)
    native = (array.astype(array.dtype.newbyteorder("="), copy=False) for array in half)
    try:
        columns = [pa.chunked_array([pa.array(array, from_pandas=_may_have_nan(array))]) for array in native]
    except pa.ArrowException as error:
        raise ValueError(f"A column is not a list of numbers or text: {error}") from None
    return Cells(names, columns, np.arange(len(arrays[0])) + 1, typed=True)


def _may_have_nan(array: NDArray[np.generic]) -> bool:
    """Arrow takes thirty times as long to look."""
    return array.dtype.kind != "f" or bool(np.isnan(array).any())


def frame_cells(frame: pd.DataFrame) -> Cells:
    """Cells from a pandas frame, without its index. Columns that are only numbered have no names."""
    check_shape(*frame.shape)
    is_named = list(frame.columns) != list(range(frame.shape[1]))
    names = [str(name) if is_named else "" for name in frame.columns]
    columns = [arrow_column(column) for _, column in frame.items()]
    return Cells(names, columns, np.arange(len(frame)) + 1, typed=True)


def arrow_column(values: ArrayLike) -> pa.ChunkedArray:
    """The values in their own type if Arrow has it, and else as text, such as numbers mixed with words."""
    try:
        cells = pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError:
        texts = pd.Series(values, dtype=object).map(str, na_action="ignore")
        cells = pa.array(texts, pa.string(), from_pandas=True)
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
