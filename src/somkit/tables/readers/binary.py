"""Files whose columns have types of their own: Parquet, Arrow and NumPy."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..cells import Cells, Raster
from ..limits import check_shape, check_unpacked
from ..options import TableOptions
from .failures import reading_as

_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_ROWS_AT_ONCE = 512  # of a matrix that is turned into columns; they stay in the cache


def read_parquet(data: bytes, options: TableOptions) -> Cells:
    """Read a Parquet file, whose columns keep their types."""
    import pyarrow.parquet

    with reading_as("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        metadata = file.metadata
        check_shape(metadata.num_rows, metadata.num_columns)
        size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        check_unpacked(size, len(data))
        table = file.read()
    return arrow_cells(table)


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
            check_unpacked(size := size + batch.nbytes, len(data))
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
        columns += _items(column, name, lengths[name]) if name in lengths else [column]
    labels = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = {name: "identifier" for name in names if name in labels or name.startswith("__index_level_")}
    rows = np.arange(1, table.num_rows + 1)
    return Cells(names, columns, rows, typed=True, not_features=index, stored_schema=table.schema)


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


def npy_cells(array: NDArray[Any]) -> Cells:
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


def _matrix_cells(matrix: NDArray[Any]) -> Cells:
    check_shape(*matrix.shape)
    columns = np.empty(matrix.T.shape, matrix.dtype)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        columns[:, start : start + _ROWS_AT_ONCE] = matrix[start : start + _ROWS_AT_ONCE].T
    return array_cells([""] * len(columns), list(columns))


def array_cells(names: list[str], arrays: list[NDArray[Any]]) -> Cells:
    """Cells from one NumPy array for each column."""
    half = (array.astype(np.float32) if array.dtype.char == "e" else array for array in arrays)
    native = (array.astype(array.dtype.newbyteorder("="), copy=False) for array in half)
    try:
        columns = [pa.chunked_array([pa.array(array, from_pandas=_may_have_nan(array))]) for array in native]
    except pa.ArrowException as error:
        raise ValueError(f"A column is not a list of numbers or text: {error}") from None
    return Cells(names, columns, np.arange(len(arrays[0])) + 1, typed=True)


def _may_have_nan(array: NDArray[Any]) -> bool:
    """Arrow takes thirty times as long to look."""
    return array.dtype.kind != "f" or bool(np.isnan(array).any())


def frame_cells(frame: pd.DataFrame) -> Cells:
    """Cells from the frame that another library read. Row names that are text become a column."""
    check_shape(*frame.shape)
    with reading_as("a table of numbers, text and dates"):
        real = (values.astype(str) if values.dtype.kind == "c" else values for _, values in frame.items())
        columns = [pa.table({"": values})[0] for values in real]
    names = [name if isinstance(name, str) else "" for name in frame.columns]
    cells = Cells(list(map(str, names)), columns, np.arange(len(frame)) + 1, typed=True)
    if any(isinstance(name, str) and not name.isdecimal() for name in frame.index[:100]):
        cells.names.append("row name")
        cells.columns.append(pa.chunked_array([pa.array(list(map(str, frame.index)))]))
        cells.not_features["row name"] = "identifier"
    return cells
