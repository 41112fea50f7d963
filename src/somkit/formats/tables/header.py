"""Finding the column names among titles, comments and units, in text files and sheets alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from .cells import Row
from .numbers import is_number, is_word
from .options import TableOptions, among, row_ranges

HEAD_ROWS = 120  # how many rows at the top are looked at
_HEAD_COLUMNS = 100


@dataclass
class Header:
    """The column names, empty if there are none, and where the data starts."""

    names: list[str]
    first_data_row: int
    n_rows: int = 1


def find_header(head: Sequence[Row], options: TableOptions) -> Header:
    """Decide from the first rows of a table, or raise an error that names the option to pass."""
    skipped = row_ranges(options.skip_rows)
    rows = [row for row in head if _filled(row) and not among(row.number, skipped)]
    if not rows:
        raise ValueError("The table is empty.")
    if options.header_row is not None:
        return _stated_header(rows, options)
    comments = {row.number for row in rows if _is_comment(row)}
    table = [row for row in rows if row.number not in comments] or rows
    widest = max(map(_filled, table))
    start = _after_export_details(table) or next(
        i for i, row in enumerate(table) if _filled(row) > widest / 2
    )
    evidence = _Evidence(table[start:], options)
    if names := evidence.name_rows():
        return _single_header(names, evidence)
    # No names among the full rows. A sparser row above may be data, or names for too few columns.
    while start and evidence.count(table[start - 1])[0] and not evidence.count(table[start - 1])[1]:
        start -= 1
    first = table[start]
    above = next((row for row in rows if row.number == first.number - 1), None)
    if above and above.number in comments:
        if _filled(above) == widest and not any(map(is_number, above.cells)):
            return Header([re.sub(r"^#+ (?!of )", "", above.cells[0]), *above.cells[1:]], first.number)
    elif above and _filled(above) > 1:
        return Header(above.cells, first.number)
    return Header([], first.number, 0)


def _after_export_details(rows: Sequence[Row]) -> int | None:
    """The position of a row of words below an empty row, wider than all rows above it, with data below."""
    widest = 0
    for index, (above, row, below) in enumerate(zip(rows[:40], rows[1:], rows[2:], strict=False), 1):
        widest = max(widest, _filled(above))
        apart = row.number > above.number + 1 and _filled(row) > max(widest, _filled(below) / 2)
        if apart and not any(map(is_number, row.cells)) and any(map(is_number, below.cells)):
            return index
    return None


def _stated_header(rows: Sequence[Row], options: TableOptions) -> Header:
    ranges = row_ranges(options.header_row)
    if ranges == [range(1)]:
        return Header([], next((row for row in rows if not _is_comment(row)), rows[0]).number, 0)
    stated = [row for row in rows if among(row.number, ranges)]
    if not stated:
        raise ValueError(f"--header-row {options.header_row} names no row that has cells.")
    evidence = _Evidence([row for row in rows if row.number >= stated[-1].number], options)
    if more := evidence.header_rows_below(stated[-1]):
        raise _several_rows([*stated, *more])
    if len(stated) == 1:
        return Header(stated[0].cells, stated[0].number + 1)
    parts = zip_longest(*(row.cells for row in stated), fillvalue="")
    return Header([" ".join(" ".join(part).split()) for part in parts], stated[-1].number + 1, len(stated))


def _single_header(names: list[Row], evidence: "_Evidence") -> Header:
    # An empty row ends the export details above a table.
    while len(names) > 1 and any(below.number > above.number + 1 for above, below in pairwise(names)):
        names = names[1:]
    names = [row for row in names if _filled(row) >= 0.75 * _filled(names[-1])]
    names += evidence.header_rows_below(names[-1])
    if len(names) > 1:
        raise _several_rows(names)
    return Header(names[0].cells, names[0].number + 1)


def _several_rows(rows: Sequence[Row]) -> ValueError:
    first, last = rows[0].number, rows[-1].number
    others = str(last) if last == first + 1 else f"{first + 1}-{last}"
    return ValueError(
        f"Rows {first} to {last} all look like column names or units. Pass --header-row {first}-{last} to "
        f"join them, --header-row {first} --skip-rows {others} to use the first, or --header-row {last} to "
        "use the last."
    )


class _Evidence:
    """What the first full row, and the rows below it, say about one another."""

    def __init__(self, rows: Sequence[Row], options: TableOptions) -> None:
        self.rows = rows
        self.marks = {mark.strip().lower() for mark in options.missing}
        self.kept = row_ranges(options.keep_rows)
        columns = zip_longest(*(row.cells[:_HEAD_COLUMNS] for row in rows[1:] or rows), fillvalue="")
        self.columns = [[cell.strip() for cell in column] for column in columns]
        self.numeric = [
            index
            for index, column in enumerate(self.columns)
            if sum(map(is_number, column)) >= max(1, sum(map(self._is_word, column)))
        ]

    def _is_word(self, cell: str) -> bool:
        return is_word(cell) and cell.strip().lower() not in self.marks

    def _numeric_cells(self, row: Row) -> dict[int, str]:
        return {index: row.cells[index].strip() for index in self.numeric if index < len(row.cells)}

    def count(self, row: Row) -> tuple[int, int]:
        """How many numbers and how many words a row has in the columns of numbers."""
        cells = self._numeric_cells(row).items()
        # 25% above a column of bare numbers is its name.
        named = (
            sum(
                "%" in cell
                and is_number(cell)
                and "%" not in self.columns[index][-1] + self.columns[index][0]
                for index, cell in cells
            )
            if row is self.rows[0]
            else 0
        )
        numbers, words = (
            sum(is_number(cell) for _, cell in cells),
            sum(self._is_word(cell) for _, cell in cells),
        )
        return numbers - named, words + named

    def name_rows(self) -> list[Row]:
        """The rows of names at the top."""
        first = self.rows[0]
        if not self.numeric:
            pairs = zip(first.cells, self.columns, strict=False)
            recurring = sum(bool(cell.strip()) and cell.strip() in column for cell, column in pairs)
            return [] if len(self.rows) > 1 and recurring > _filled(first) / 2 else [first]
        # A row that numbers the columns may stand above the names.
        numbered = self._numbers_as_names(first)
        names = []
        for row in self.rows[1:] if numbered else self.rows:
            numbers, words = self.count(row)
            if words > numbers and _filled(row) > _filled(first) / 2:
                names.append(row)
            elif numbers and (names or _filled(row) > _filled(first) / 2):
                if not names and not numbered and (words or self._stands_apart(row)):
                    raise _names_or_data(row)
                break
        if numbered and not (names and _filled(names[-1]) >= _filled(first)):
            return [first]
        return names

    def header_rows_below(self, header: Row) -> list[Row]:
        """The rows of units or of years that directly follow a row of names."""
        found = []
        for row in self.rows:
            if row.number <= header.number:
                continue
            numbers, words = self.count(row)
            units = words >= min(2, len(self.numeric)) and words > 0 and not numbers and self._is_unique(row)
            if among(row.number, self.kept) or not (units or self._is_years(row)):
                break
            found.append(row)
        return found

    def _is_unique(self, row: Row) -> bool:
        # In a column such as 1, 2, x, an x in the first row is a value.
        cells = self._numeric_cells(row).items()
        return all(self.columns[index].count(cell) <= 1 for index, cell in cells if self._is_word(cell))

    def _values(self, row: Row) -> dict[int, float]:
        return {i: v for i, cell in self._numeric_cells(row).items() if (v := _value(cell)) is not None}

    def _values_below(self, row: Row, index: int) -> list[float]:
        cells = (r.cells[index] for r in self.rows if r.number > row.number and index < len(r.cells))
        return [value for cell in cells if (value := _value(cell)) is not None]

    def _is_years(self, row: Row) -> bool:
        values = self._values(row)
        if len(values) < min(2, len(self.numeric)) or not all(map(_is_year, values.values())):
            return False
        below = [self._values_below(row, index) for index in values]
        unlike = sum(sum(1000 < value < 3000 for value in column) < len(column) / 2 for column in below)
        return len(values) > 1 and unlike > len(values) / 2

    def _numbers_as_names(self, row: Row) -> bool:
        """Years, wavelengths or 0, 1, 2 across the top, unlike the rows below."""
        values = list(self._values(row).values())
        if len(values) < 2 or len(self.rows) < 2 or not _is_monotonic(values):
            return False
        following = list(self._values(self.rows[1]).values())
        if all(map(_is_year, values)):
            return self._is_years(row) or not all(map(_is_year, following or [0]))
        if not _is_evenly_spaced(values) or (len(following) > 2 and _is_evenly_spaced(following)):
            return False
        counts = values[0] in (0, 1) and values[1] == values[0] + 1
        written_whole = all(cell.isdigit() for cell in self._numeric_cells(row).values())
        return len(values) >= 5 or (counts and written_whole and not any(v.is_integer() for v in following))

    def _stands_apart(self, row: Row) -> bool:
        """Whether each number of an ordered row lies far outside the column below it."""
        values = self._values(row)
        if not values or not _is_monotonic(list(values.values())):
            return False
        if not all(map(_is_year, values.values())) and (len(values) < 2 or len(self.rows) < 6):
            return False
        for index, value in values.items():
            below = self._values_below(row, index) or [value]
            low, high = min(below), max(below)
            if low - 3 * (high - low) <= value <= high + 3 * (high - low):
                return False
        return True


def _names_or_data(row: Row) -> ValueError:
    return ValueError(
        f"Row {row.number} could be column names or data. Pass --header-row {row.number} if it has the "
        "names, or --header-row 0 if the table has none."
    )


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith(("# ", "##", "```"))


def _value(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if re.fullmatch(r"\s*-?\d+([.,]\d+)?\s*", cell) else None


def _is_year(value: float) -> bool:
    return 1700 <= value <= 2200 and value == int(value)


def _is_monotonic(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values)) or all(a > b for a, b in pairwise(values))


def _is_evenly_spaced(values: Sequence[float]) -> bool:
    steps = [b - a for a, b in pairwise(values)]
    return max(steps) - min(steps) <= 0.02 * abs(steps[0])
