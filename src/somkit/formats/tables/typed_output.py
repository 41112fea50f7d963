"""Parquet and xlsx output, where a number is stored as a number and everything else as it was written."""

import datetime
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...progress import report
from .cells import as_text, flags, in_threads
from .numbers import MISSING_MARKS, plain_numbers
from .table import Table

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_LENGTH = 1_048_576, 16_384, 32_767
# Percent and currency signs, leading zeros and digits beyond a float's would be lost in a number.
_NOT_ONLY_A_NUMBER = r"[^\d\s.,'eE+\-\x{a0}\x{202f}\x{2212}]|^\s*[+-]?0\d|^\s*[+-]?\d{16,}\s*$"


def _numbers(table: Table, name: str) -> np.ndarray | None:
    """The value of each cell that a number can stand for, and NaN for the others."""
    cells = table.written(name)
    if table.cells.typed:
        return None
    try:
        values = table.values(name)
    except ValueError:  # an ambiguous column that was only carried along
        return None
    if values.dtype.kind != "f":
        return None
    numbers = values.to_numpy()
    if table.options.missing and table.decimal == "." and (plain := plain_numbers(cells)) is not None:
        numbers = plain  # a mark such as -200 stays
    return np.where(flags(pc.match_substring_regex(cells, _NOT_ONLY_A_NUMBER)), np.nan, numbers)


def write_parquet(path: Path, table: Table | None, added: Mapping[str, pa.ChunkedArray]) -> None:
    """Write the table's columns and the added ones."""
    import pyarrow.parquet

    def typed(name: str) -> Any:
        assert table is not None
        cells = table.written(name)
        if (numbers := _numbers(table, name)) is None:
            return cells
        absent = np.isnan(numbers)
        if any(cell.strip().lower() not in MISSING_MARKS for cell in _distinct(cells, absent)):
            return cells
        present = numbers[~absent]
        whole = (present == np.round(present)).all() and not pc.any(pc.match_substring(cells, ".")).as_py()
        fits = whole and len(present) > 0 and np.abs(present).max() < 2**53
        return pa.array(numbers, mask=absent).cast(pa.int64() if fits else pa.float64())

    columns = dict(zip(table.names, in_threads(typed, table.names, len(table)), strict=True)) if table else {}
    pyarrow.parquet.write_table(pa.table({**columns, **added}), path)


def _distinct(cells: pa.ChunkedArray, where: np.ndarray) -> list[str]:
    return pc.unique(cells.filter(pa.array(where)).drop_null()).to_pylist()


def write_xlsx(path: Path, table: Table | None, added: Mapping[str, pa.ChunkedArray]) -> None:
    """Write one sheet. Text is stored as text, so that nothing runs as a formula."""
    import xlsxwriter

    names = [*(table.names if table else ()), *added]
    columns = [*(table.cells.columns if table else ()), *added.values()]
    n_rows = len(columns[0])
    if n_rows >= _SHEET_ROWS or len(columns) > _SHEET_COLUMNS:
        raise ValueError(f"{n_rows:,} x {len(columns):,} cells do not fit a sheet. Write .csv or .parquet.")
    numbers = [_numbers(table, name) for name in table.names] if table else []
    numbers += [None] * len(added)
    settings = {
        "constant_memory": True,
        "use_zip64": True,
        "remove_timezone": True,
        "tmpdir": str(path.parent),
    }
    with xlsxwriter.Workbook(path, settings) as workbook:
        sheet = _Sheet(workbook)
        sheet.write(0, names)
        for start in range(0, n_rows, 1000):
            rows = slice(start, start + 1000)
            block = [
                _values(c[rows], None if n is None else n[rows])
                for c, n in zip(columns, numbers, strict=True)
            ]
            for row, values in enumerate(zip(*block, strict=True), start + 1):
                sheet.write(row, values)
            report("Writing", min(rows.stop, n_rows), n_rows)


def _values(cells: pa.ChunkedArray, numbers: np.ndarray | None) -> list[Any]:
    if cells.type == pa.float32():  # 0.1, not 0.10000000149
        cells = as_text(cells).cast(pa.float64())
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
            elif len(text := str(value)) > _SHEET_CELL_LENGTH:
                raise ValueError(f"Row {row + 1} has a cell too long for a sheet. Write .csv or .parquet.")
            elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
                self.sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
            else:
                self.sheet.write_string(row, column, text)


def _date_or_text(text: str) -> datetime.date | str:
    try:
        return (datetime.datetime if " " in text else datetime.date).fromisoformat(text)
    except ValueError:
        return text
