"""Workbooks, Parquet, NumPy and FCS files: from bytes to cells."""

import datetime
import io
import zipfile
from typing import Any

import numpy as np
import pyarrow as pa

from ..cells import Cells, Row, columns_of
from ..limits import check_shape, check_unpacked
from ..options import TableOptions, row_ranges
from .header import HEAD_ROWS, find_header


def read_workbook(data: bytes, options: TableOptions) -> Cells:
    """Read one sheet of an xlsx, xls or ods file."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            check_unpacked(sum(member.file_size for member in members), len(data))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = _choose_sheet(workbook, options.sheet)
        check_shape(sheet.total_height, sheet.total_width)
        values = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"This is not a workbook that can be read: {error}.") from None
    rows = [Row(number, [_cell_text(value) for value in row]) for number, row in enumerate(values, 1)]
    stated = max((span.start for span in row_ranges(options.header_row)), default=0)
    header = find_header([row for row in rows if any(row.cells)][: stated + HEAD_ROWS], options)
    width, body = len(values[0]), slice(header.first_data_row - 1, None)
    columns, row_numbers = columns_of(rows[body], width)
    stored = {
        index
        for index, column in enumerate(zip(*values[body], strict=True))
        if any(isinstance(value, float) and not value.is_integer() for value in column)
    }
    names = header.names or [""] * width
    cells = Cells(
        names, columns, row_numbers, stored_numbers=stored, header_rows=header.n_rows, notes=header.notes
    )
    if options.sheet is None and len(workbook.sheet_names) > 1:
        cells.notes.append(
            f"Read the sheet {sheet.name!r} of {len(workbook.sheet_names)}; --sheet takes another."
        )
    return cells


def _choose_sheet(workbook: Any, wanted: str | None) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = workbook.sheet_names
    listed = ", ".join(map(repr, names))
    if wanted is not None:
        matching = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        if not matching and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            matching = [names[int(wanted) - 1]]
        if not matching:
            raise ValueError(f"There is no sheet {wanted!r}. The sheets are {listed}.")
        return workbook.get_sheet_by_name(matching[0], load_merged_cells=False)
    # The first visible sheet with a table on it, rather than a cover or a list of notes.
    fallback = None
    for entry in workbook.sheets_metadata:
        if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
            top = sheet.to_python(nrows=HEAD_ROWS)
            if sheet.width > 1 and sum(any(isinstance(v, float | int) for v in row) for row in top) > 1:
                return sheet
            fallback = fallback or (sheet if top else None)
    if fallback is None:
        raise ValueError(f"No visible sheet has any cells. The sheets are {listed}; --sheet chooses one.")
    return fallback


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def read_parquet(data: bytes, options: TableOptions) -> Cells:
    """Read a Parquet file, whose columns keep their types."""
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        metadata = file.metadata
        check_shape(metadata.num_rows, metadata.num_columns)
        size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        check_unpacked(size, len(data))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"This is not a Parquet file that can be read: {error}") from None
    return arrow_cells(table)


def arrow_cells(table: pa.Table) -> Cells:
    """Cells from what a Parquet file holds."""
    index = {name: "identifier" for name in table.column_names if name.startswith("__index_level_")}
    return Cells(
        table.column_names, table.columns, np.arange(1, table.num_rows + 1), typed=True, not_features=index
    )


def read_npy(data: bytes, options: TableOptions) -> Cells:
    """Read a NumPy array of rows and columns, or of records."""
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError) as error:
        raise ValueError(f"This is not a .npy file of numbers that can be read: {error}") from None
    return npy_cells(array)


def npy_cells(array: np.ndarray) -> Cells:
    """Cells from what a .npy file holds."""
    if array.dtype.names and array.ndim == 1:
        return array_cells(list(array.dtype.names), [array[name] for name in array.dtype.names])
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufU" or not array.size:
        raise ValueError(f"A table needs rows and columns of numbers, not {array.shape} of {array.dtype}.")
    array = array.reshape(len(array), -1)
    check_shape(*array.shape)
    return array_cells([""] * array.shape[1], list(array.T))


def read_fcs(data: bytes, options: TableOptions) -> Cells:
    """Read the events of a flow cytometry file, with each channel named by its marker if it has one."""
    try:
        import flowio
    except ImportError:
        raise ValueError("FCS files need an extra: pip install 'somkit[fcs]'") from None
    try:
        flow = flowio.FlowData(io.BytesIO(data))
        events = flow.as_array(preprocess=True)
    except Exception as error:  # FlowIO lets through whatever its parsing runs into
        raise ValueError(f"This is not an FCS file that can be read: {error}") from None
    markers = [marker.strip() for marker in flow.pns_labels]
    names = [
        marker if marker and markers.count(marker) == 1 else channel
        for marker, channel in zip(markers, flow.pnn_labels, strict=True)
    ]
    cells = array_cells(names, list(events.T))
    if flow.time_index is not None:
        cells.not_features[names[flow.time_index]] = "date or time"
    return cells


def array_cells(names: list[str], arrays: list[np.ndarray]) -> Cells:
    """Cells from one NumPy array for each column."""
    native = (array.astype(array.dtype.newbyteorder("=")) for array in arrays)
    try:
        columns = [pa.chunked_array([pa.array(array, from_pandas=True)]) for array in native]
    except pa.ArrowException as error:
        raise ValueError(f"A column is not a list of numbers or text: {error}") from None
    return Cells(names, columns, np.arange(len(arrays[0])) + 1, typed=True)
