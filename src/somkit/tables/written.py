"""A table as it was written: its columns by name, its rows by file."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import Self

import numpy as np
import pyarrow as pa

from ..columns.names import Names
from .cells import Cells, as_text
from .inference.column import Column
from .options import TableOptions
from .readers.failures import naming
from .tidying import column_names, tidy


class WrittenTable:
    """The rows of data in a file, under distinct column names."""

    def __init__(self, cells: Cells, options: TableOptions, source: str) -> None:
        self.notes = tidy(cells, options)
        self.cells, self.options, self.source = cells, options, source
        self.names = column_names(cells, options)
        self._index = Names(self.names)
        self._columns: dict[str, Column] = {}
        self.parts: list[Self] = []  # the tables that this one was joined from
        self.positions: np.ndarray | None = None  # of a sample's rows in the whole table

    @classmethod
    def joined(cls, parts: Sequence[Self], source: str) -> Self:
        """The rows of tables with the same columns. Messages still name each row's own file."""
        if len(parts) == 1:
            return parts[0]
        columns = [_joined([part.written(name) for part in parts]) for name in parts[0].names]
        table = parts[0]._with_rows(columns, np.concatenate([part.cells.row_numbers for part in parts]))
        table.source, table.parts = source, list(parts)
        return table

    def by_file(self) -> Iterator[tuple[Self, slice]]:
        """The tables that this one was joined from, or itself, each with the positions of its rows."""
        start = 0
        for part in self.parts or [self]:
            yield part, slice(start, start := start + len(part))

    def take(self, rows: np.ndarray) -> Self:
        """The rows at these positions."""
        columns = pa.table(self.cells.columns, self.names).take(rows).columns
        return self._with_rows(columns, self.cells.row_numbers[rows])

    def _with_rows(self, columns: list[pa.ChunkedArray], row_numbers: np.ndarray) -> Self:
        table = copy.copy(self)
        table.cells = replace(self.cells.without_rows(), columns=columns, row_numbers=row_numbers)
        table.notes, table._columns = [], {}
        return table

    def add_column(self, name: str, cell: pa.Scalar, not_feature: str | None = None) -> None:
        """Give every row this cell. `not_feature` is the reason why the column is none."""
        cells = self.cells
        self.names = [*self.names, name]
        self._index = Names(self.names)
        cells.names = [*cells.names, name if any(cells.names) else ""]
        column = pa.repeat(cell if cells.typed else cell.cast(pa.string()), len(self))
        cells.columns = [*cells.columns, pa.chunked_array([column])]
        cells.not_features = cells.not_features | ({name: not_feature} if not_feature else {})

    def __len__(self) -> int:
        return len(self.cells.row_numbers)

    def refusing_empty(self) -> Self:
        """This table, which must have rows."""
        if not len(self):
            raise self.error("The table has no rows of data.")
        return self

    def match(self, name: str) -> str | None:
        """The column that a user means by this name, if there is one; see `Names`."""
        with naming(self.source):
            return self._index.match(name)

    def find(self, name: str) -> str:
        """Like `match`, but an error says which columns there are."""
        with naming(self.source):
            return self._index.find(name)

    def find_all(self, names: Iterable[str]) -> list[str]:
        """Find each name; one that is no column's may be a list with commas, or stand for v[0], v[1], ..."""
        parts = (part for name in names for part in ([name] if self.match(name) else name.split(",")))
        return list(dict.fromkeys(name for part in parts for name in self._components(part)))

    def _components(self, name: str) -> list[str]:
        if self.match(name) or not self.match(f"{name}[0]"):
            return [self.find(name)]
        return list(takewhile(bool, (self.match(f"{name}[{index}]") or "" for index in count())))

    def error(self, message: str, position: int | None = None) -> ValueError:
        """An error that names the table, or the file that has the row at this position."""
        if position is None or not self.parts:
            return ValueError(f"{self.source}: {message}")
        return next(part for part, rows in self.by_file() if position < rows.stop).error(message)

    def note(self, text: str) -> None:
        """Keep something that a user should check, once."""
        if text not in self.notes:
            self.notes.append(text)

    def written(self, name: str) -> pa.ChunkedArray:
        """A column's cells as the file has them."""
        return self.cells.columns[self._index.places[name]]

    def column(self, name: str) -> Column:
        """The same cells, ready to be read."""
        if name not in self._columns:
            self._columns[name] = Column(self.written(name), self.options.missing)
        return self._columns[name]


def _joined(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """One column, of the type that holds them all; failing that, of text."""
    tables = [pa.table({"cells": cells}) for cells in columns]
    try:
        return pa.concat_tables(tables, promote_options="permissive")["cells"]
    except pa.ArrowException:
        return _joined([as_text(cells) for cells in columns])
