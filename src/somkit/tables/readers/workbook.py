"""Workbooks (xlsx, xlsb, xls, ods), and the zip archives that most of them are."""

import datetime
import io
import zipfile
from functools import partial
from itertools import islice

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..cells import Cells, Row, columns_of
from ..inference.numbers import is_number
from ..limits import check_shape, check_unpacked
from ..options import TableOptions
from .choosing import Candidate, named, read_chosen
from .failures import reading_as
from .header import HEAD_ROWS, find_header
from .variables import read_npz

_WORD = 0.1  # of a number, in a sheet's size: notes and lists of columns are mostly words


def read_zip(data: bytes, options: TableOptions) -> Cells:
    """Read the workbook or the NumPy arrays that a zip archive holds."""
    with reading_as("a workbook or zip archive"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    names = archive.namelist()
    if names and all(name.endswith(".npy") for name in names):
        reader = read_npz
    elif "content.xml" in names or any(name.lower().startswith(("xl/", "xl\\")) for name in names):
        reader = read_workbook
    else:
        raise ValueError(f"This is a zip archive ({', '.join(names[:3])}), not a workbook. Unpack it first.")
    check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
    with reading_as("a workbook or zip archive"):
        damaged = archive.testzip()  # calamine stops reading a member before its checksum
    if damaged:
        raise ValueError(f"The file is damaged: the checksum of {damaged} is wrong. Get another copy.")
    return reader(data, options)


def read_workbook(data: bytes, options: TableOptions) -> Cells:
    """Read the sheet that the options name, or the visible one that is clearly the data."""
    with reading_as("a workbook"):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def sheet(name: str) -> CalamineSheet:
        with reading_as("a workbook"):
            return workbook.get_sheet_by_name(name, load_merged_cells=False)

    names = workbook.sheet_names
    if options.sheet is not None:
        return _sheet_cells(sheet(names[named(names, options.sheet, "sheet")]), options)
    visible = (
        sheet(entry.name)
        for entry in workbook.sheets_metadata
        if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible
    )
    candidates = [
        Candidate(one.name, one.height, _size(one), partial(_sheet_cells, one, options))
        for one in visible
        if one.height
    ]
    if not candidates:
        listed = ", ".join(map(repr, names))
        raise ValueError(f"No visible sheet has any cells. The sheets are {listed}; --sheet chooses one.")
    return read_chosen(candidates, options, "sheet")


def _size(sheet: CalamineSheet) -> float:
    top = sheet.to_python(nrows=HEAD_ROWS)
    texts = (_cell_text(value) for row in top for value in row[:200] if value != "")
    seen = sum(1 if is_number(text) else _WORD for text in texts)
    return seen * sheet.height / len(top) * max(sheet.width / 200, 1)


def _sheet_cells(sheet: CalamineSheet, options: TableOptions) -> Cells:
    check_shape(sheet.total_height, sheet.total_width)
    values = sheet.to_python(skip_empty_area=False)
    rows = [Row(number, [_cell_text(value) for value in row]) for number, row in enumerate(values, 1)]
    stated = max((span.start for span in options.header.spans), default=0)
    filled = (row for row in rows if any(row.cells) and row.number not in options.skipped)
    header = find_header(list(islice(filled, stated + HEAD_ROWS)), options)
    width, body = len(values[0]), slice(header.first_data_row - 1, None)
    columns, row_numbers = columns_of(rows[body], width)
    stored = {
        index
        for index, column in enumerate(zip(*values[body], strict=True))
        if any(isinstance(value, float) and not value.is_integer() for value in column)
    }
    names = header.names or [""] * width
    return Cells(
        names, columns, row_numbers, stored_numbers=stored, header_rows=header.n_rows, notes=header.notes
    )


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.timedelta):
        total = round(value.total_seconds())
        minutes, seconds = divmod(abs(total), 60)
        return f"{'-' * (total < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
