"""Finding the column names among titles, comments and units, in text files and sheets alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from ..cells import REMARKS, Row
from ..inference.numbers import is_number, is_word
from ..options import TableOptions
from .top_rows import TopRows

HEAD_ROWS = 120  # how many rows at the top are looked at


@dataclass
class Header:
    """The column names, empty if there are none, and where the data starts."""

    names: list[str]
    first_data_row: int
    n_rows: int = 1
    notes: list[str] = field(default_factory=list)


def find_header(head: Sequence[Row], options: TableOptions) -> Header:
    """Decide from the first rows of a table, or raise an error that names the option to pass."""
    rows = [row for row in head if row.filled and row.number not in options.skipped]
    if not rows:
        raise ValueError("The table is empty.")
    if options.header_row is not None:
        return _stated_header(rows, options)
    header = _found_header(rows, options)
    above = [
        row for row in rows if row.number < header.first_data_row - header.n_rows and not _is_comment(row)
    ]
    numbered = [row for row in above if any(map(is_number, row.cells))]
    mostly = [row for row in numbered if sum(map(is_number, row.cells)) > row.filled / 2]
    n_below = sum(row.number >= header.first_data_row for row in rows)
    # Details of an export, such as "Height,94", have a number too, but not several.
    if sum(row.filled > 1 for row in mostly) > 1 or max(len(mostly), len(numbered) - n_below) > 2:
        first, last = above[0].number, above[-1].number
        raise ValueError(
            f"Rows {first} to {last} hold numbers, above a wider table. Pass "
            f"{options.skipped.including(f'{last + 1}-')} to read the upper table, or "
            f"{options.skipped.including(f'1-{last}')} to read the lower one."
        )
    if len(numbered) > 2 or any(row.filled > 1 and not _counts_columns(row) for row in mostly):
        header.notes.append(
            f"Rows 1 to {above[-1].number} were taken for titles; --header-row overrules that."
        )
    return header


def _counts_columns(row: Row) -> bool:
    numbers = [cell.strip() for cell in row.cells if is_number(cell)]
    return all(a.isdecimal() and b == str(int(a) + 1) for a, b in pairwise(numbers))


def _found_header(rows: Sequence[Row], options: TableOptions) -> Header:
    comments = {row.number for row in rows if _is_comment(row)}
    table = [row for row in rows if row.number not in comments] or rows
    widest = max(row.filled for row in table)
    start = _after_export_details(table) or next(i for i, row in enumerate(table) if row.filled > widest / 2)
    top = TopRows(table[start:], options)
    if names := top.name_rows():
        return _single_header(names, top, options)
    # No names among the full rows. A sparser row above may be data, or names for too few columns.
    while start and top.count(table[start - 1])[0] and not top.count(table[start - 1])[1]:
        start -= 1
    first = table[start]
    above = next((row for row in rows if row.number == first.number - 1), None)
    if above and above.number in comments:
        if above.filled == widest and not any(map(is_number, above.cells)):
            return Header([re.sub(r"^#+ (?!of )", "", above.cells[0]), *above.cells[1:]], first.number)
    elif above and (above.filled > 1 or (len(above.cells) == widest == 2 and not above.cells[0])):
        return Header(above.cells, first.number)
    return Header([], first.number, 0)


def _after_export_details(rows: Sequence[Row]) -> int | None:
    """The position of the names below lines such as "Station,Oslo": words that reach further than those."""
    extent = 0
    for index, (above, row, below) in enumerate(zip(rows, rows[1:], rows[2:], strict=False), 1):
        extent = max(extent, _extent(above))
        if not is_word(above.cells[0]):
            break
        after_blank = row.number > above.number + 1 and below.number == row.number + 1
        pair = after_blank and row.filled == extent == 2 and all(map(is_number, below.cells[:2]))
        wider = pair or row.filled > max(extent, below.filled / 2)
        words = all(is_word(cell) for cell in row.cells if cell.strip())
        if wider and words and (any(map(is_number, below.cells)) or (after_blank and extent < row.filled)):
            return index
    return None


def _stated_header(rows: Sequence[Row], options: TableOptions) -> Header:
    if options.header.spans == [range(1)]:
        return Header([], next((row for row in rows if not _is_comment(row)), rows[0]).number, 0)
    stated = [row for row in rows if row.number in options.header]
    if not stated:
        raise ValueError(f"--header-row {options.header_row} names no row that has cells.")
    top = TopRows([row for row in rows if row.number >= stated[-1].number], options)
    if more := top.header_rows_below(stated[-1]):
        raise _several_rows([*stated, *more], options)
    if len(stated) == 1:
        return Header(stated[0].cells, stated[0].number + 1)
    parts = zip_longest(*(row.cells for row in stated), fillvalue="")
    return Header([" ".join(" ".join(part).split()) for part in parts], stated[-1].number + 1, len(stated))


def _single_header(names: list[Row], top: TopRows, options: TableOptions) -> Header:
    width = max(map(_extent, top.rows[top.rows.index(names[-1]) :]))

    def is_title(row: Row, below: Row) -> bool:
        misfit = _extent(row) > width or row.filled < 0.75 * names[-1].filled
        return misfit or bool(re.match(r"#\S", row.cells[0])) or (width < 3 and below.number > row.number + 1)

    names = [row for row, below in pairwise(names) if not is_title(row, below)] + names[-1:]
    names += top.header_rows_below(names[-1])
    if len(names) > 1:
        raise _several_rows(names, options)
    return Header(names[0].cells, names[0].number + 1)


def _several_rows(rows: Sequence[Row], options: TableOptions) -> ValueError:
    first, last = rows[0].number, rows[-1].number
    others = str(last) if last == first + 1 else f"{first + 1}-{last}"
    return ValueError(
        f"Rows {first} to {last} all look like column names or units. Pass --header-row {first}-{last} to "
        f"join them, --header-row {first} {options.skipped.including(others)} to use the first, or "
        f"--header-row {last} to use the last."
    )


def _extent(row: Row) -> int:
    """How many columns a row reaches over."""
    return max(position for position, cell in enumerate(row.cells, 1) if cell.strip())


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith(REMARKS)
