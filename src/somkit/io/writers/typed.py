"""Parquet and xlsx output, where a number is stored as a number and everything else as it was written."""

import datetime
import decimal
import io
import math
import re
import traceback
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...progress import report
from ...tables.cells import as_text, flags, holds_numbers, in_threads
from ...tables.chunks import FILE_NAME
from ...tables.limits import SHEET_CELL_LENGTH, SHEET_COLUMNS, SHEET_ROWS
from ...tables.table import Table
from .stored_schema import restored

Piece = tuple[Table | None, Mapping[str, Any]]  # some rows, and the columns added to them

# Percent and currency signs, leading zeros and digits beyond a float's would be lost in a number.
_NOT_ONLY_A_NUMBER = r"[^\d\s.,'eE+\-\x{a0}\x{202f}\x{2212}]|^\s*[+-]?0\d|^\s*[+-]?\d{16,}\s*$"


def _numbers(table: Table, name: str) -> np.ndarray | None:
    """The value of each cell that a number can stand for, and NaN for the others."""
    cells = table.written(name)
    if table.cells.typed or table.kind(name) != "numbers":
        return None
    if holds_numbers(stored := table.stored(name)):
        return np.asarray(stored, np.float64)
    try:
        numbers = table.parse(name).values
    except ValueError:  # an ambiguous column that was only carried along
        return None
    return np.where(flags(pc.match_substring_regex(cells, _NOT_ONLY_A_NUMBER)), np.nan, numbers)


def write_parquet(path: Path, pieces: Iterable[Piece]) -> None:
    """Write the table's columns and the added ones, each piece while the next is being made."""
    file, pending = _ParquetFile(path), None
    try:
        with ThreadPoolExecutor(1) as writer:
            for table, added in pieces:
                rows = pa.table({**(_typed_columns(table) if table else {}), **added})
                if table and (stored := table.cells.stored_schema):
                    rows = restored(rows, stored, FILE_NAME not in table.cells.not_features.values())
                if pending:
                    pending.result()
                pending = writer.submit(file.append, rows)
            if pending:
                pending.result()
    finally:
        file.close()


class _ParquetFile:
    """Where later rows need a wider type, such as 1.5 below whole numbers, it rewrites the earlier ones."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: Any = None

    def append(self, rows: pa.Table) -> None:
        from pyarrow import parquet

        if self._writer is None:
            self._open(rows.schema)
        fields = (_wider(field, rows.schema.field(field.name)) for field in self._writer.schema)
        schema = pa.schema(fields, self._writer.schema.metadata)
        if schema != self._writer.schema:
            self.close()
            narrow = self._path.rename(self._path.with_suffix(".narrow"))
            self._open(schema)
            with parquet.ParquetFile(narrow, pre_buffer=False) as earlier:
                for group in range(earlier.num_row_groups):
                    self._writer.write_table(earlier.read_row_group(group).cast(schema))
            narrow.unlink()
        self._writer.write_table(rows.select(schema.names).cast(schema))

    def _open(self, schema: pa.Schema) -> None:
        from pyarrow import parquet

        # Measurements seldom repeat, and looking them up would take most of the time.
        repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
        self._writer = parquet.ParquetWriter(self._path, schema, use_dictionary=repeating)

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def _wider(one: pa.Field, other: pa.Field) -> pa.Field:
    try:
        return pa.unify_schemas([pa.schema([one]), pa.schema([other])], promote_options="permissive")[0]
    except pa.ArrowException:
        return one.with_type(pa.string())


def _typed_columns(table: Table) -> dict[str, pa.ChunkedArray]:
    return dict(zip(table.names, in_threads(table.stored, table.names, len(table)), strict=True))


def write_xlsx(path: Path, pieces: Iterable[Piece]) -> None:
    """Write one sheet. Text is stored as text, so that nothing runs as a formula."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    ((table, added),) = pieces
    names = [*(table.names if table else ()), *added]
    columns = [*(table.cells.columns if table else ()), *added.values()]
    n_rows = len(columns[0])
    if n_rows > SHEET_ROWS or len(columns) > SHEET_COLUMNS:
        raise ValueError(f"{n_rows:,} x {len(columns):,} cells do not fit a sheet. Write .csv or .parquet.")
    numbers = [_numbers(table, name) for name in table.names] if table else []
    numbers += [None] * len(added)
    settings = {
        "constant_memory": True,
        "use_zip64": True,
        "remove_timezone": True,
        "tmpdir": str(path.parent),
    }
    # Zipped in memory, and closed only if all went well: XlsxWriter leaves a failed file open.
    workbook = xlsxwriter.Workbook(content := io.BytesIO(), settings)
    sheet = _Sheet(workbook)
    sheet.write(0, names)
    for start in range(0, n_rows, 1000):
        rows = slice(start, start + 1000)
        block = [
            _values(c[rows], None if n is None else n[rows]) for c, n in zip(columns, numbers, strict=True)
        ]
        for row, values in enumerate(zip(*block, strict=True), start + 1):
            sheet.write(row, values)
        report("Writing", min(rows.stop, n_rows), n_rows)
    try:
        workbook.close()
    except FileCreateError as error:
        cause = error.args[0]
        traceback.clear_frames(cause.__traceback__)  # lets the unfinished zip go while it still can
        raise cause from None
    path.write_bytes(content.getbuffer())


def _values(cells: pa.ChunkedArray, numbers: np.ndarray | None) -> list[Any]:
    if cells.type == pa.float32():  # 0.1, not 0.10000000149
        cells = as_text(cells).cast(pa.float64())
    if pa.types.is_decimal(cells.type):
        return [value if value is None else _number_or_text(value) for value in cells.to_pylist()]
    if numbers is None:
        return cells.to_pylist()
    pairs = zip(cells.to_pylist(), numbers.tolist(), strict=True)
    return [cell if math.isnan(number) else number for cell, number in pairs]


class _Sheet:
    """Writes each value with the method for its type, never with the one that guesses at formulas."""

    def __init__(self, workbook: Any) -> None:
        self.sheet = workbook.add_worksheet()
        self.sheet.freeze_panes(1, 0)
        self.day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write(self, row: int, values: Any) -> None:
        for column, value in enumerate(values):
            if isinstance(value, str) and re.fullmatch(r"(19|2\d)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?", value):
                value = _date_or_text(value)
            if value is None:
                continue
            if isinstance(value, bool):
                self.sheet.write_boolean(row, column, value)
            elif (isinstance(value, float) and math.isfinite(value)) or (
                isinstance(value, int) and abs(value) < 1e15
            ):
                self.sheet.write_number(row, column, value)
            elif isinstance(value, datetime.date) and value.year > 1900:
                style = self.moment if isinstance(value, datetime.datetime) else self.day
                self.sheet.write_datetime(row, column, value, style)
            elif len(text := str(value)) > SHEET_CELL_LENGTH:
                raise ValueError(f"Row {row + 1} has a cell too long for a sheet. Write .csv or .parquet.")
            elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
                self.sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
            else:
                self.sheet.write_string(row, column, text)


def _number_or_text(value: decimal.Decimal) -> float | str:
    """A sheet keeps 15 digits."""
    return float(value) if decimal.Decimal(f"{value:.15g}") == value else f"{value:f}"


def _date_or_text(text: str) -> datetime.date | str:
    try:
        return (datetime.datetime if " " in text else datetime.date).fromisoformat(text)
    except ValueError:
        return text
