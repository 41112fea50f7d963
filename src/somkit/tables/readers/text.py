"""CSV, TSV and space-aligned text: from bytes to cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from ..cells import REMARKS, Cells, Row, columns_of
from ..inference.numbers import is_number
from ..limits import MAX_CELL_BYTES, check_shape
from ..options import MOST_ROWS_LISTED, TableOptions
from .aligned import aligned_rows, split_on_blanks
from .decoding import lines_of, to_utf8
from .header import HEAD_ROWS, Header, find_header
from .regular import split_regular, split_regular_blanks

_TAIL_BYTES = 8192


def read_text(original: bytes, options: TableOptions) -> Cells:
    """Split a text table into cells."""
    data = to_utf8(original, options).removesuffix(b"\x1a")  # the end-of-file mark of DOS
    head = _head(data, options)
    if re.match(r"""\s*(\[?\s*\{\s*"|<\?xml|<!doctype|<html|<table)""", "".join(head[:3]), re.IGNORECASE):
        raise ValueError("This is JSON, HTML or XML. Save the table as CSV, xlsx or Parquet.")
    if csv.field_size_limit() < MAX_CELL_BYTES:
        csv.field_size_limit(MAX_CELL_BYTES)
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', head[0].rstrip("\r\n"), re.IGNORECASE)
    delimiter = options.separator or (declared[1] if declared else _find_delimiter(head, options))
    if delimiter == " ":
        cells = _read_aligned(data, head, options)
    else:
        cells = _read_delimited(data, head, delimiter, int(bool(declared)), options)
    cells.delimiter = delimiter
    cells.byte_order_mark = not original.startswith(data)
    return cells


def read_more_text(original: bytes, row: int, layout: Cells, options: TableOptions) -> Cells:
    """Split whole lines from further down a table whose layout is known. The first is row number `row`."""
    data, header = to_utf8(original, options).removesuffix(b"\x1a"), Header(layout.names, row)
    if (delimiter := layout.delimiter or ",") != " ":
        padded = _is_padded(list(islice(lines_of(data), HEAD_ROWS)), delimiter)
        cells = _split_delimited(data, 0, header, delimiter, padded, options)
    else:
        rows = (Row(n, split_on_blanks(line) or [""]) for n, line in enumerate(lines_of(data), row))
        columns = split_regular_blanks(data, 0, len(header.names))
        cells = _cells(columns, [] if columns else rows, header, " ", options)
    return replace(layout, columns=cells.columns, row_numbers=cells.row_numbers, short_rows=cells.short_rows)


def count_rows(data: bytes, delimiter: str) -> int:
    """How many rows these whole lines hold. A line break inside quotes starts no row."""
    line_end = b"\n" if b"\n" in data else b"\r"
    if delimiter != " " and b'"' in data:
        content = np.frombuffer(data, np.uint8)
        quotes, ends = (np.flatnonzero(content == ord(byte)) for byte in (b'"', line_end))
        if (np.searchsorted(quotes, ends) % 2).any():
            lines = list(lines_of(data.decode("latin-1").encode()))
            padded = _is_padded(lines[:HEAD_ROWS], delimiter)
            return sum(1 for _ in csv.reader(lines, delimiter=delimiter, skipinitialspace=padded))
    return data.count(line_end)


def _head(data: bytes, options: TableOptions) -> list[str]:
    """The lines that decide the layout: all the titles and comments, and some of the table."""
    stated = max((span.start for span in options.header.spans), default=0)
    skipped = [span for span in options.skipped.spans if len(span) < 2**32]  # not "to the end"
    head, n_rows, size = [], 0, 0
    for line in lines_of(data):
        head.append(line)
        is_row = line.strip(" \t\r\n,;") and not line.startswith(REMARKS)
        if is_row and len(head) > stated and not any(len(head) in span for span in skipped):
            n_rows += 1
            size += len(line)
        if n_rows >= HEAD_ROWS or (n_rows > 20 and size > 2**18):
            break
    if not any(line.strip() for line in head):
        raise ValueError("The file is empty.")
    return head


def _find_delimiter(head: Sequence[str], options: TableOptions) -> str:
    """The delimiter that splits most lines alike and leaves the most digits inside numbers."""
    head = [line for n, line in enumerate(head, 1) if line.strip() and n not in options.skipped] or head
    lines = [line[:2000] if len(line) > 2**16 else line for line in head if line.strip()]
    lines = [line for line in lines if not line.startswith(REMARKS)] or lines
    scores = {}
    for preference, delimiter in enumerate(" ,|;\t"):
        if delimiter == " ":
            rows = [split_on_blanks(line) for line in lines]
        else:
            rows = list(_rows_of_fragment(lines, delimiter))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths and widths.total() >= min(len(rows) / 2, len(rows) - 10) and widths.total() > len(rows) / 5:
            numbers = (cell for row in rows[-20:] for cell in row[:200] if is_number(cell))
            digits = sum(character.isdigit() for cell in numbers for character in cell)
            scores[delimiter] = (digits, max(widths.values()), preference)
    blanks = scores.pop(" ", None)
    if set(scores) <= {","} and _is_one_column(lines):
        return ";" if scores else ","
    # Words are separated by blanks too, so blanks must do clearly better than a real delimiter.
    if blanks and blanks[0] > 1.5 * max((score[0] for score in scores.values()), default=0):
        regular = blanks[1] >= max((score[1] for score in scores.values()), default=0)
        words = [word for line in lines[-20:] for word in line.split()[:200] if "," in word]
        if regular and (not scores or (set(scores) == {","} and sum(map(is_number, words)) > len(words) / 2)):
            return " "
    # One that splits every line alike beats one that only splits lists inside cells, and not the header.
    throughout = [delimiter for delimiter, score in scores.items() if score[1] == len(lines)]
    return max(throughout or scores, key=scores.__getitem__, default=",")


def _is_one_column(lines: Sequence[str]) -> bool:
    """A name above numbers like 1,5 or 1 200, whose commas and blanks separate nothing."""
    name, *numbers = (line.strip().strip('"') for line in lines)
    blanks_in_all = " " in name and any(" " in cell for cell in numbers or [name])
    return "," not in name and not blanks_in_all and all(map(is_number, numbers))


def _rows_of_fragment(lines: Sequence[str], delimiter: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    except csv.Error:  # the reader proper reports it, with its row
        return


def _is_padded(head: Sequence[str], delimiter: str) -> bool:
    """A quote after a padding space opens a quoted cell only if the padding is dropped."""
    return any(re.search(f'{re.escape(delimiter)} +"', line) for line in head)


def _read_delimited(data: bytes, head: list[str], delimiter: str, skip: int, options: TableOptions) -> Cells:
    padded = _is_padded(head, delimiter)
    top = list(islice(_delimited_rows(lines_of(data), delimiter, padded), skip, skip + len(head)))
    if delimiter == "\t" and _has_doubled_tabs(top):
        top = [Row(number, _closed_up(cells)) for number, cells in top]
    header = _header(top, delimiter, options)
    return _split_delimited(data, _offset(data, header, top), header, delimiter, padded, options)


def _split_delimited(
    data: bytes, start: int, header: Header, delimiter: str, padded: bool, options: TableOptions
) -> Cells:
    """The rows from the byte `start` on. Notes below a table do not send all of it down the slow path."""
    end = max(start, data.find(b"\n", max(len(data) - _TAIL_BYTES, start)) + 1)
    columns = None if padded else split_regular(data, start, end, delimiter, len(header.names))
    rest, n_split = (data[end:], len(columns[0])) if columns else (data[start:], 0)
    rows = _delimited_rows(lines_of(rest), delimiter, padded, header.first_data_row + n_split)
    return _cells(columns, rows, header, delimiter, options)


def _has_doubled_tabs(top: Sequence[Row]) -> bool:
    """Whether tabs are repeated to line the cells up: the rows differ in length, but not in filled cells."""
    table = [row for row in top if row.filled > 1 and not row.cells[0].startswith(REMARKS)]
    inside = any("" in row.cells[1 : row.filled] for row in table)
    return inside and len({row.filled for row in table}) == 1 < len({len(row.cells) for row in table})


def _closed_up(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()] or [""]


def _read_aligned(data: bytes, head: list[str], options: TableOptions) -> Cells:
    top = list(aligned_rows(head, options))
    header = _header(top, " ", options)
    body = zip(top[header.first_data_row - 1 :], head[header.first_data_row - 1 :], strict=True)
    if all(row.cells == line.split() for row, line in body if line.strip()) and (
        columns := split_regular_blanks(data, _offset(data, header, top), len(header.names))
    ):
        return _cells(columns, [], header, " ", options)
    rows = list(aligned_rows(list(lines_of(data)), options))
    header = _header(rows[: len(head)], " ", options)
    return _cells(None, rows[header.first_data_row - 1 :], header, " ", options)


def _offset(data: bytes, header: Header, top: Sequence[Row]) -> int:
    """The byte at which the rows of data start."""
    cells = (cell for row in top if row.number < header.first_data_row for cell in row.cells)
    n_above = header.first_data_row - 1 + sum(len(re.findall(r"\r\n?|\n", cell)) for cell in cells)
    return sum(len(line.encode()) for line in islice(lines_of(data), n_above))


def _delimited_rows(lines: Iterable[str], delimiter: str, padded: bool, number: int = 1) -> Iterator[Row]:
    pending: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            pending.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter=delimiter, skipinitialspace=padded):
            if len(pending) > 1:  # a stray quote would swallow the rows below it
                list(csv.reader(pending, delimiter=delimiter, skipinitialspace=padded, strict=True))
            yield Row(number, cells or [""])
            number += 1
            pending.clear()
    except csv.Error as error:
        if "field limit" in str(error) and len(pending) == 1:
            raise ValueError(
                f"Row {number} has a cell above the limit of {MAX_CELL_BYTES:,} bytes."
            ) from None
        raise ValueError(f'Row {number} opens a quote (") that is not closed at the end of a cell.') from None


def _header(top: Sequence[Row], delimiter: str, options: TableOptions) -> Header:
    """The header, with one name, perhaps empty, for each column."""
    header = find_header(top, options)
    body = [
        cells for n, cells in top if n >= header.first_data_row and any(cells) and n not in options.skipped
    ]
    names = header.names or [""] * Counter(map(len, body)).most_common(1)[0][0]
    check_shape(1, len(names))
    # R writes no name above its row names.
    one_more = body and all(len(cells) == len(names) + 1 and cells[-1].strip() for cells in body)
    if one_more and delimiter in " \t" and len({cells[0] for cells in body}) == len(body):
        names = ["", *names]
    return replace(header, names=names)


def _cells(
    regular: list[pa.ChunkedArray] | None,
    rows: Iterable[Row],
    header: Header,
    delimiter: str,
    options: TableOptions,
) -> Cells:
    """The `regular` columns, a row for each line from the first; then `rows`, which may be of any length."""
    names, width, short_rows = header.names, len(header.names), []
    misfits: list[Row] = []

    def data_rows() -> Iterator[Row]:
        for row in rows:
            number, cells = row
            if len(cells) != width:
                remark = cells[0].startswith(REMARKS) or (len(cells) == 1 and cells[0][:1] == "#")
                if remark or number in options.skipped or not "".join(cells).strip():
                    continue
                if delimiter == "\t" and row.filled == width:
                    cells = _closed_up(cells)
                if "".join(cells[width:]).strip() or (delimiter == " " and len(cells) < width):
                    misfits.append(row)
                    if len(misfits) > MOST_ROWS_LISTED:
                        return
                    continue
                if any(map(str.strip, names[len(cells) :])) or (len(cells) < width and not any(names)):
                    short_rows.append(number)
                row = Row(number, cells[:width])
            yield row

    columns, row_numbers = columns_of(data_rows(), width)
    if misfits:
        raise ValueError(_misfit_advice(misfits, width, options, delimiter))
    if regular:
        columns = [pa.chunked_array(a.chunks + b.chunks) for a, b in zip(regular, columns, strict=True)]
        row_numbers = np.r_[np.arange(len(regular[0])) + header.first_data_row, row_numbers]
    return Cells(
        names, columns, row_numbers, short_rows=short_rows, header_rows=header.n_rows, notes=header.notes
    )


def _misfit_advice(misfits: Sequence[Row], width: int, options: TableOptions, delimiter: str) -> str:
    number, cells = misfits[0]
    many = len(misfits) > MOST_ROWS_LISTED
    others = f"over {MOST_ROWS_LISTED}" if many else len(misfits) - 1
    cause = f"Row {number} has {len(cells)} cells where the table has {width} columns"
    cause += f", and {others} more do not fit" if others else ""
    quote = f"Put quotes around cells that contain {delimiter!r}"
    if many:
        return f"{cause}. {quote}, or give each row as many cells as there are names."
    return f"{cause}. {quote}, or pass {options.skipped.including([row.number for row in misfits])}."
