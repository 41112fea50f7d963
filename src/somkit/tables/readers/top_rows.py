"""Whether a row at the top of a table holds names, units or data, judged by the rows below it."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from ..cells import Row
from ..inference.numbers import is_number, is_word
from ..options import TableOptions

_COLUMNS = 100  # how many columns are looked at


class TopRows:
    """What the first full row, and the rows below it, say about one another."""

    def __init__(self, rows: Sequence[Row], options: TableOptions) -> None:
        self.rows = rows
        self.marks = {mark.strip().lower() for mark in options.missing}
        self.kept = options.kept
        columns = zip_longest(*(row.cells[:_COLUMNS] for row in rows[1:] or rows), fillvalue="")
        self.columns = [[cell.strip() for cell in column] for column in columns]
        self.numeric = [
            index
            for index, column in enumerate(self.columns)
            if sum(map(is_number, column)) >= max(1, sum(map(self._is_word, column)))
        ]

    def count(self, row: Row) -> tuple[int, int]:
        """How many numbers and how many words a row has in the columns of numbers."""
        numbers = words = 0
        for index, cell in self._numeric_cells(row).items():
            # 25% above a column of bare numbers is its name.
            if self._is_word(cell) or ("%" in cell and "%" not in "".join(self.columns[index])):
                words += 1
            elif is_number(cell):
                numbers += 1
        return numbers, words

    def name_rows(self) -> list[Row]:
        """The rows of names at the top. Raises if the first could as well be data."""
        first = self.rows[0]
        if not self.numeric:
            pairs = zip(first.cells, self.columns, strict=False)
            recurring = sum(bool(cell.strip()) and cell.strip() in column for cell, column in pairs)
            return [] if len(self.rows) > 1 and recurring > first.filled / 2 else [first]
        # A row that numbers the columns may stand above the names.
        numbered = self._numbers_as_names(first)
        names = []
        for row in self.rows[1:] if numbered else self.rows:
            numbers, words = self.count(row)
            if words > numbers and row.filled > first.filled / 2:
                names.append(row)
            elif numbers and (names or row.filled > first.filled / 2):
                if not names and not numbered and (words or self._stands_apart(row)):
                    raise ValueError(
                        f"Row {row.number} could be column names or data. Pass --header-row {row.number} if "
                        "it has the names, or --header-row 0 if the table has none."
                    )
                break
        return [first] if numbered and not (names and names[-1].filled >= first.filled) else names

    def header_rows_below(self, header: Row) -> list[Row]:
        """The rows of units or of years that directly follow a row of names."""
        found = []
        for row in self.rows:
            if row.number > header.number:
                if row.number in self.kept or not (self._is_units(row) or self._is_years(row)):
                    break
                found.append(row)
        return found

    def _is_word(self, cell: str) -> bool:
        return is_word(cell) and cell.strip().lower() not in self.marks

    def _numeric_cells(self, row: Row) -> dict[int, str]:
        return {index: row.cells[index].strip() for index in self.numeric if index < len(row.cells)}

    def _values(self, row: Row) -> dict[int, float]:
        return {i: v for i, cell in self._numeric_cells(row).items() if (v := _value(cell)) is not None}

    def _values_below(self, row: Row, index: int) -> list[float]:
        cells = (r.cells[index] for r in self.rows if r.number > row.number and index < len(r.cells))
        return [value for cell in cells if (value := _value(cell)) is not None]

    def _is_units(self, row: Row) -> bool:
        numbers, words = self.count(row)
        # In a column such as 1, 2, x, an x in the first row is a value.
        cells = self._numeric_cells(row).items()
        unique = all(self.columns[index].count(cell) <= 1 for index, cell in cells if self._is_word(cell))
        return unique and not numbers and words >= min(2, len(self.numeric)) > 0

    def _is_years(self, row: Row) -> bool:
        values = self._values(row)
        if len(values) < 2 or not all(map(_is_year, values.values())):
            return False
        below = [self._values_below(row, index) for index in values]
        unlike = sum(sum(1000 < value < 3000 for value in column) < len(column) / 2 for column in below)
        return unlike > len(values) / 2

    def _numbers_as_names(self, row: Row) -> bool:
        """Years, wavelengths or 0, 1, 2 across the top, beyond doubt."""
        values = list(self._values(row).values())
        if len(self.rows) < 2 or not _is_monotonic(values):
            return False
        if self._is_years(row):
            return True
        if not self._is_lone_sequence(row):
            return False
        if all(map(_is_year, values)):
            return len(values) >= 3
        if _is_count(values):
            following = self._values(self.rows[1]).values()
            return len(values) >= 8 or not any(value.is_integer() for value in following)
        return len(values) >= 5

    def _is_lone_sequence(self, row: Row) -> bool:
        """Whether a row goes up or down in even steps, unlike the next."""
        values, following = (list(self._values(r).values()) for r in (row, self.rows[1]))
        if _is_count(values) and not all(
            map(str.isdigit, filter(is_number, self._numeric_cells(row).values()))
        ):
            return False
        return _is_evenly_spaced(values) and not (len(following) > 2 and _is_evenly_spaced(following))

    def _stands_apart(self, row: Row) -> bool:
        """Whether a row of numbers is too unlike the rows below it to be taken for data unasked."""
        values = self._values(row)
        numbers = list(values.values())
        if not values or len(set(numbers)) < len(numbers):
            return False
        years = all(map(_is_year, numbers))
        if not years and (len(values) < 2 or len(self.rows) < 6):
            return False
        if len(self.rows) > 1 and len(values) > 1 and self._is_lone_sequence(row):
            by_one = abs(numbers[1] - numbers[0]) == 1
            if (years and by_one) or (_is_count(numbers) and len(values) > 2):
                return True
        for index, value in values.items():
            below = self._values_below(row, index) or [value]
            low, high = min(below), max(below)
            if low - 3 * (high - low) <= value <= high + 3 * (high - low):
                return False
        return True


def _value(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if re.fullmatch(r"\s*-?\d+([.,]\d+)?\s*", cell) else None


def _is_year(value: float) -> bool:
    return 1700 <= value <= 2200 and value.is_integer()


def _is_count(values: Sequence[float]) -> bool:
    return values[0] in (0, 1) and values[1] == values[0] + 1


def _is_monotonic(values: Sequence[float]) -> bool:
    rising, falling = all(a < b for a, b in pairwise(values)), all(a > b for a, b in pairwise(values))
    return len(values) > 1 and (rising or falling)


def _is_evenly_spaced(values: Sequence[float]) -> bool:
    steps = [b - a for a, b in pairwise(values)]
    return max(steps) - min(steps) <= 0.02 * abs(steps[0])
