"""Workbook output: a number is stored as a number, and everything else as it was written."""

import datetime
import decimal
import io
import math
import re
import traceback
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from ...progress import report
from ...tables.cells import as_text, flags, holds_numbers
from ...tables.limits import SHEET_CELL_LENGTH, SHEET_COLUMNS, SHEET_ROWS
from ...tables.table import Table
from ...types import Floats
from .chunk import Chunk

# Percent and currency signs, leading zeros and digits beyond a float's would be lost in a number.
_NOT_ONLY_A_NUMBER = r"[^\d\s.,'eE+\-\x{a0}\x{202f}\x{2212}]|^\s*[+-]?0\d|^\s*[+-]?\d{16,}\s*$"


def _numbers(table: Table, name: str) -> Floats | None:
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


def write_xlsx(path: Path, chunks: Iterable[Chunk]) -> None:
    """Write one sheet. Text is stored as text, so that nothing runs as a formula."""
    ((table, added),) = chunks
    names, columns = [*table.names, *added], [*table.cells.columns, *added.values()]
    n_rows = len(columns[0])
    if n_rows > SHEET_ROWS or len(columns) > SHEET_COLUMNS:
        raise ValueError(f"{n_rows:,} x {len(columns):,} cells do not fit a sheet. Write .csv or .parquet.")
    numbers = [_numbers(table, name) for name in table.names] + [None] * len(added)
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


def _values(cells: pa.ChunkedArray, numbers: Floats | None) -> list[object]:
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

    def __init__(self, workbook: xlsxwriter.Workbook) -> None:
        self.sheet = workbook.add_worksheet()
        self.sheet.freeze_panes(1, 0)
        self.day = workbook.add_format({"num_format": "yyyy-mm-dd"})
        self.moment = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write(self, row: int, values: Iterable[object]) -> None:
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
