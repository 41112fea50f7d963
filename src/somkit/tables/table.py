"""A table whose columns get their types when they are asked for."""

import copy
import difflib
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..columns.names import fold, listed, loosely
from .cells import Cells, as_text, flags, in_threads, is_text
from .inference.categories import clean_text
from .inference.dates import look_like_dates, parse_dates
from .inference.kinds import SAMPLE, are_categories, are_codes, are_words, first_cells, holds_numbers
from .inference.numbers import (
    NUMBER,
    Parsed,
    decimal_marks_shown,
    is_number,
    parse_numbers,
    shared_unit,
    without_marks,
)
from .options import TableOptions
from .tidying import column_names, tidy


class Table:
    """The cells of a file as they were written, and their values.

    A column is read only on demand, so that a fault in one that is merely carried along stops nothing.
    """

    def __init__(self, cells: Cells, options: TableOptions, source: str) -> None:
        self.notes = tidy(cells, options)
        self.cells, self.options, self.source = cells, options, source
        self.names = column_names(cells, options)
        self._positions = {name: position for position, name in enumerate(self.names)}
        self.plain: dict[str, Parsed] = {}  # the columns that `parse` has found to be plain as written
        self.parts: list[Table] = []  # the tables that this one was joined from
        self.positions: np.ndarray | None = None  # of a sample's rows in the whole table

    @classmethod
    def joined(cls, parts: Sequence["Table"], source: str) -> "Table":
        """The rows of tables with the same columns. Messages still name each row's own file."""
        if len(parts) == 1:
            return parts[0]
        columns = [_joined([part.written(name) for part in parts]) for name in parts[0].names]
        table = parts[0]._with_rows(columns, np.concatenate([part.cells.row_numbers for part in parts]))
        table.source, table.parts = source, list(parts)
        return table

    def take(self, rows: np.ndarray) -> "Table":
        """The rows at these positions."""
        columns = pa.table(self.cells.columns, self.names).take(rows).columns
        return self._with_rows(columns, self.cells.row_numbers[rows])

    def _with_rows(self, columns: list[pa.ChunkedArray], row_numbers: np.ndarray) -> "Table":
        table = copy.copy(self)
        table.cells = replace(self.cells.without_rows(), columns=columns, row_numbers=row_numbers)
        table.notes, table.plain = [], {}
        return table

    def add_column(self, name: str, cell: pa.Scalar, not_feature: str | None = None) -> None:
        """Give every row this cell. `not_feature` is the reason why the column is none."""
        cells = self.cells
        self._positions[name], self.names = len(self.names), [*self.names, name]
        cells.names = [*cells.names, name if any(cells.names) else ""]
        column = pa.repeat(cell if cells.typed else cell.cast(pa.string()), len(self))
        cells.columns = [*cells.columns, pa.chunked_array([column])]
        cells.not_features = cells.not_features | ({name: not_feature} if not_feature else {})
        vars(self).pop("_folded_names", None)

    def __len__(self) -> int:
        return len(self.cells.row_numbers)

    @cached_property
    def _numeric(self) -> set[str]:
        return set(self.find_all(self.options.numeric))

    @cached_property
    def _categorical(self) -> set[str]:
        return set(self.find_all(self.options.categorical))

    def match(self, name: str) -> str | None:
        """The column of this name: exactly, or else in spite of letter case, padding and _ for a blank."""
        if name in self._positions:
            return name
        found = self._folded_names.get(loosely(name), [])
        if len(found) > 1:
            raise self.error(f"{name!r} could be the column {found[0]!r} or {found[1]!r}.")
        return found[0] if found else None

    @cached_property
    def _folded_names(self) -> dict[str, list[str]]:
        folded: dict[str, list[str]] = {}
        for name in self.names:
            folded.setdefault(loosely(name), []).append(name)
        return folded

    def find(self, name: str) -> str:
        """Like `match`, but an error says which columns there are."""
        if found := self.match(name):
            return found
        close = difflib.get_close_matches(name, self.names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listed(self.names)}."
        raise self.error(f"There is no column {name!r}. {hint}")

    def find_all(self, names: Iterable[str]) -> list[str]:
        """Find each name; one that is no column's may be a list with commas."""
        parts = (part for name in names for part in ([name] if self.match(name) else name.split(",")))
        return list(dict.fromkeys(map(self.find, parts)))

    def error(self, message: str, position: int | None = None) -> ValueError:
        """An error that names the table, or the file that has the row at this position."""
        if position is None or not self.parts:
            return ValueError(f"{self.source}: {message}")
        ends = np.cumsum([len(part) for part in self.parts])
        return self.parts[np.searchsorted(ends, position, "right")].error(message)

    def new_notes(self, given: list[str]) -> list[str]:
        """The notes, with the file's name, that earlier pieces have not `given`; after a dozen, no more."""
        notes = (f"{self.source}: {note}" for note in self.notes)
        new = [note for note in notes if note not in given] if len(given) < 12 else []
        given += new
        return new

    def written(self, name: str) -> pa.ChunkedArray:
        """A column's cells as the file has them."""
        return self.cells.columns[self._positions[name]]

    def frame(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """The values of some columns, or of all."""
        names = self.names if names is None else names
        return frame_of(dict(zip(names, in_threads(self.values, names, len(self)), strict=True)))

    def values(self, name: str) -> pd.Series:
        """A column as numbers, dates or text, whichever it holds."""
        cells = self.written(name)
        if name in self._categorical:
            return self.text(name)
        if name in self._numeric or holds_numbers(cells):
            return self.numbers(name)
        if not is_text(cells):
            stored = pa.types.is_temporal(cells.type) and not pa.types.is_time(cells.type)
            flag = pa.types.is_boolean(cells.type) and not cells.null_count
            return cells.to_pandas(date_as_object=False) if stored or flag else self.text(name)
        cells = self._amounts(name)
        sample = first_cells(cells)
        if not are_words(cells, sample) and not are_codes(cells, sample):
            parsed = self.parse(name)
            if not len(parsed.words) or not are_categories(cells, parsed):
                return self._checked(name, parsed)
        texts = self.text(name)
        if look_like_dates(texts.dropna()[:SAMPLE].tolist()):
            try:
                return parse_dates(texts, self.options.date_order)
            except ValueError:  # it matters only if the column is asked for as a feature
                pass
        return texts

    def text(self, name: str, known: Sequence[str] = ()) -> pd.Series:
        """A column as categories."""
        return clean_text(self.written(name), self.options.missing, known)

    def numbers(self, name: str) -> pd.Series:
        """A column as numbers; any other cell is an error."""
        return self._checked(name, self.parse(name))

    def parse(self, name: str) -> Parsed:
        """The numbers of a column, and where it has words instead."""
        if name in self.plain:
            return self.plain[name]
        cells, missing = self.written(name), self.options.missing
        if holds_numbers(cells):
            exact = cells.type == pa.float32() or pa.types.is_integer(cells.type)
            values = np.asarray(cells if exact else cells.cast(pa.float64()))
            return Parsed(without_marks(values, missing), np.empty(0, dtype=np.intp))
        texts = self._amounts(name) if is_text(cells) else pa.chunked_array(pa.array(self.text(name)))
        parsed = parse_numbers(texts, self._decimal_mark(name, texts), missing)
        if parsed.is_plain and texts is cells:
            self.plain[name] = parsed
        return parsed

    def _checked(self, name: str, parsed: Parsed) -> pd.Series:
        if len(parsed.words):
            raise self._stray_word(name, parsed.words)
        if parsed.other_sign is not None and name not in self._numeric:
            cell, row = self.written(name)[parsed.other_sign], self.cells.row_numbers[parsed.other_sign]
            raise self.error(
                f"Row {row}, column {name!r}: {cell.as_py()!r} has another sign than the other cells. "
                f"Convert it, or pass --numeric {shlex.quote(name)} to take the numbers as they stand."
            )
        return pd.Series(parsed.values, copy=False)

    def transformed(self, name: str, values: pd.Series) -> pd.Series:
        """The values after the arcsinh option, which spares everything but measurements."""
        spared = name in self.cells.not_features or fold(name) == "time" or values.dtype.kind not in "iuf"
        return values if spared or not self.options.arcsinh else np.arcsinh(values / self.options.arcsinh)

    def _stray_word(self, name: str, positions: np.ndarray) -> ValueError:
        word = str(self.written(name)[positions[0]].as_py()).strip()
        row = self.cells.row_numbers[positions[0]]
        more = f" ({len(positions) - 1:,} more cells are not either)" if len(positions) > 1 else ""
        if is_number(word):
            return self.error(
                f"Row {row}, column {name!r}: {word!r} has another decimal mark than the column was read "
                f"with. Write all its numbers the same way, or pass --decimal or --skip-rows {row}."
            )
        word = word[:60]
        return self.error(
            f"Row {row}, column {name!r}: {word!r} is not a number{more}. Pass --missing={shlex.quote(word)} "
            f"if it marks a missing value, --skip-rows {row} if the row is not data, or "
            f"--categorical {shlex.quote(name)} if the column holds categories."
        )

    def _amounts(self, name: str) -> pa.ChunkedArray:
        """The cells of a text column, without a unit that they share."""
        cells = self.written(name)
        unit = shared_unit(first_cells(cells, 12))
        return (
            pc.replace_substring_regex(cells, rf"(\d)[\s\x{{a0}}]*\Q{unit}\E\s*$", r"\1") if unit else cells
        )

    def _decimal_mark(self, name: str, cells: pa.ChunkedArray) -> str:
        if self._positions[name] in self.cells.stored_numbers:
            return "."
        if self.options.decimal:
            return self.options.decimal
        if len(shown := decimal_marks_shown(first_cells(cells, 8))) == 1:
            return shown.pop()
        marked = pc.or_(pc.match_substring(cells, ","), pc.match_substring(cells, "."))
        marked = pc.utf8_normalize(pc.utf8_trim_whitespace(cells.filter(marked)), "NFKC")
        point, comma = (flags(pc.match_substring_regex(marked, NUMBER[mark])) for mark in ".,")
        if (point != comma).any() or not point.any():
            return "," if comma.sum() > point.sum() else "."
        # Every cell is like 1,234 or 1.234, so the other columns must tell.
        if len(self._marks_shown) == 1:
            return next(iter(self._marks_shown))
        example = marked[int(point.argmax())].as_py()
        if "." in example and not self._marks_shown and self.cells.delimiter != ";":
            return "."
        row = self.cells.row_numbers[flags(pc.match_substring_regex(cells, r"\d[.,]\d")).argmax()]
        mark, other = ".," if "." in example else ",."
        raise self.error(
            f"Row {row}, column {name!r}: in {example!r} the '{mark}' could mark decimals or thousands. "
            f"Pass --decimal '{mark}' for decimals or --decimal '{other}' for thousands."
        )

    @cached_property
    def _marks_shown(self) -> set[str]:
        marks: set[str] = set()
        for position, name in enumerate(self.names[:500]):
            sample = first_cells(self._amounts(name))
            if position not in self.cells.stored_numbers and sum(map(is_number, sample)) > len(sample) / 2:
                marks |= decimal_marks_shown(sample)
        return marks

    @property
    def decimal(self) -> str:
        """The decimal mark for numbers that are added to these cells."""
        if not self.cells.delimiter:
            return "."
        return self.options.decimal or ("," if self._marks_shown == {","} else ".")


def _joined(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """One column, of the type that holds them all; failing that, of text."""
    try:
        return pa.concat_tables([pa.table([cells], [""]) for cells in columns], promote_options="permissive")[
            0
        ]
    except pa.ArrowException:
        return _joined([as_text(cells) for cells in columns])


def frame_of(columns: dict[str, pd.Series]) -> pd.DataFrame:
    """A frame of these columns, without copying them or lining up their indexes."""
    arrays = {
        name: values.values if isinstance(values.dtype, np.dtype) else values.array
        for name, values in columns.items()
    }
    return pd.DataFrame(arrays, copy=False)
