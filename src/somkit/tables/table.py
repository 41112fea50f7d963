"""A table whose columns get their values when they are asked for."""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..columns.names import fold, listed
from .cells import Cells, Kind, by_name, flags, holds_numbers, is_text
from .findings import Findings
from .inference.categories import USUAL_MARKS, clean_text
from .inference.column import Column
from .inference.dates import parse_dates
from .inference.evidence import Evidence
from .inference.numbers import NumberFormat, Parsed, is_number, without_marks
from .options import CENSORED, TableOptions
from .written import WrittenTable

_COLUMNS_CONSULTED = 500  # about the decimal mark


class Table(WrittenTable):
    """The cells of a table, or of a chunk of one, and their values.

    A column is read only on demand, so that a fault in one that is merely carried along stops nothing.
    How it is read comes from `findings`, which the chunks of a table share.
    """

    def __init__(self, cells: Cells, options: TableOptions, source: str) -> None:
        super().__init__(cells, options, source)
        self.findings = Findings()

    @cached_property
    def _numeric(self) -> set[str]:
        return set(self.find_all(self.options.numeric))

    @cached_property
    def _categorical(self) -> set[str]:
        return set(self.find_all(self.options.categorical))

    def frame(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """The values of some columns, or of all."""
        names = self.names if names is None else names
        return frame_of(by_name(self.values, names, len(self)))

    def kind(self, name: str) -> Kind:
        """What a column holds."""
        cells = self.written(name)
        if name in self._categorical:
            return "text"
        if name in self._numeric or holds_numbers(cells):
            return "numbers"
        if _holds_dates(cells):
            return "dates"
        is_written = is_text(cells) or pa.types.is_time(cells.type)
        return self.findings.ask(self, name, Evidence.kind) if is_written else "text"

    def values(self, name: str) -> pd.Series:
        """A column as numbers, dates, booleans or text, whichever it holds."""
        kind, cells = self.kind(name), self.written(name)
        if kind == "numbers":
            return self.numbers(name)
        if kind == "dates":
            with suppress(ValueError):  # it matters only if the column is asked for as a feature
                return self.dates(name)
        is_flag = pa.types.is_boolean(cells.type) and not cells.null_count and name not in self._categorical
        return cells.to_pandas() if is_flag else self.text(name)

    def text(self, name: str, known: Sequence[str] = ()) -> pd.Series:
        """A column as categories. A `known` one is never taken for a missing cell."""
        column, marks = self.column(name), USUAL_MARKS
        if pa.types.is_boolean(column.written.type):
            column = Column(pc.if_else(column.written, "True", "False"), ())
        elif not holds_numbers(column.written):
            marks = self.findings.ask(self, name, Evidence.missing_marks)
        return clean_text(column, marks.difference(known).union(map(str.strip, self.options.missing)))

    def dates(self, name: str) -> pd.Series:
        """A column as timestamps, or durations for times of day; any other cell is an error."""
        if _holds_dates(cells := self.written(name)):
            return cells.to_pandas(date_as_object=False)
        example, order = self.findings.ask(self, name, Evidence.date_format)
        order = self.options.date_order or order or self.options.known.reading.get("date_order")
        try:
            return parse_dates(self.text(name), example, order)
        except ValueError as error:
            raise self.error(f"Column {name!r}: {error}.") from None

    def numbers(self, name: str) -> pd.Series:
        """A column as numbers; any other cell is an error."""
        parsed = self.parse(name)
        if len(parsed.words):
            raise self._stray_word(name, parsed.words)
        if len(parsed.other_signs) and name not in self._numeric:
            raise self._cell_error(
                name,
                parsed.other_signs[0],
                f"has another sign than the other cells. Convert it, or pass --numeric {shlex.quote(name)} "
                "to take the numbers as they stand.",
            )
        self.findings.measured[name] = None
        return pd.Series(self._uncensored(name, parsed), copy=False)

    def parse(self, name: str) -> Parsed:
        """The numbers that a column's cells state, and where they are words or limits instead."""
        cells = self.written(name)
        if holds_numbers(cells):
            exact = cells.type == pa.float32() or pa.types.is_integer(cells.type)
            values = np.asarray(cells if exact else cells.cast(pa.float64()))
            return Parsed(without_marks(values, self.options.missing))
        return self.column(name).parse(self._number_format(name))

    def stored(self, name: str) -> pa.ChunkedArray:
        """A column for a file with types: as numbers if they say all that its cells do, else as written."""
        cells = self.written(name)
        if self.cells.typed or name in self._categorical:
            return cells
        if (kind := self.findings.ask(self, name, Evidence.stored_type)) is None:
            return cells
        words = [mark for mark in self.options.missing if not is_number(mark)]  # a mark such as -200 stays
        column = self.column(name) if len(words) == len(self.options.missing) else Column(cells, words)
        with suppress(ValueError):  # its decimal mark is in doubt
            parsed = column.parse(self._number_format(name))
            numbers = pa.array(parsed.values, from_pandas=True)
            return cells if len(parsed.words) else pa.chunked_array([numbers.cast(kind)])
        return cells

    def detection_limit(self, name: str) -> float | None:
        """What ND lies below: the lowest limit that the column states, or else its lowest positive value.

        It is None for a column without censored cells.
        """
        findings = self.findings
        if holds_numbers(self.written(name)) or not findings.ask(self, name, Evidence.is_censored):
            return None
        with findings.lock:
            if name not in findings.limits:
                findings.confirm()
                names = [other for other in findings.censored() if other not in findings.limits]
                chunks = cast(Iterable[Table], findings.reread(findings)) if findings.reread else [self]
                lows = [[_lowest(chunk, other) for other in names] for chunk in chunks]
                for other, (stated, measured) in zip(names, np.min(lows, axis=0).tolist(), strict=True):
                    findings.limits[other] = next(filter(np.isfinite, (stated, measured, 0.0)))
        return findings.limits[name]

    def censored_share(self, name: str) -> float:
        """The share of a column's numbers that are limits of detection."""
        return self.findings.ask(self, name, Evidence.censored_share) if is_text(self.written(name)) else 0

    def _uncensored(self, name: str, parsed: Parsed) -> np.ndarray:
        if not any(map(len, (parsed.below, parsed.above, parsed.undetected))):
            return parsed.values
        values, share = parsed.values.copy(), CENSORED[self.options.censored or "half"][0]
        if len(parsed.undetected):
            is_settled = self.options.censored or name in self.findings.known_limits
            if not is_settled and self.findings.ask(self, name, Evidence.may_mean_no_data):
                mark = shlex.quote(self.written(name)[parsed.undetected[0]].as_py().strip())
                advice = f"Pass --censored half if it means not detected, or --missing={mark} if no data."
                raise self._cell_error(name, parsed.undetected[0], f"is not a number. {advice}")
            known = self.findings.known_limits
            values[parsed.undetected] = known[name] if name in known else self.detection_limit(name)
        low = np.append(parsed.below, parsed.undetected)
        values[low] *= np.where(values[low] > 0, share, 1)  # half of a negative limit would lie above it
        if np.isnan(share):
            values[np.append(low, parsed.above)] = np.nan
        return values

    def censored_notes(self) -> list[str]:
        """How many cells of the whole table were limits, once all its chunks have been read."""
        counts = {n: count for n, count in self.findings.censored().items() if n in self.findings.measured}
        if not counts:
            return []
        names = [name for name in self.names if name in counts]
        return [
            f"{sum(counts.values()):,} cells in {listed(names, 4)} lie beyond a limit of detection, like "
            f"<0.01. {CENSORED[self.options.censored or 'half'][1]}; --censored changes that."
        ]

    def is_measurement(self, name: str) -> bool:
        """Whether the arcsinh option is for this column, if it holds numbers."""
        return name not in self.cells.not_features and fold(name) != "time"

    def transformed(self, name: str, values: pd.Series) -> pd.Series:
        """The values after the arcsinh option, which spares everything but measurements."""
        spared = not self.is_measurement(name) or values.dtype.kind not in "iuf"
        return values if spared or not self.options.arcsinh else np.arcsinh(values / self.options.arcsinh)

    def _cell_error(self, name: str, position: int, what: str) -> ValueError:
        cell, row = str(self.written(name)[position].as_py()).strip(), self.cells.row_numbers[position]
        return self.error(f"Row {row}, column {name!r}: {cell[:60]!r} {what}", position)

    def _stray_word(self, name: str, positions: np.ndarray) -> ValueError:
        word = str(self.written(name)[positions[0]].as_py()).strip()
        row = self.cells.row_numbers[positions[0]]
        has_more = len(positions) > 1 and self.findings.reread is None
        more = f" ({len(positions) - 1:,} more cells are not either)" if has_more else ""
        skip = self.options.skipped.including([row])
        what = (
            "has another decimal mark than the column was read with. Write all its numbers the same way, or "
            f"pass --decimal or {skip}."
            if is_number(word.lstrip("<>≤≥= "))
            else f"is not a number{more}. Pass --missing={shlex.quote(word[:60])} if it marks a missing "
            f"value, {skip} if the row is not data, or --categorical {shlex.quote(name)} if the column "
            "holds categories."
        )
        return self._cell_error(name, positions[0], what)

    def _number_format(self, name: str) -> NumberFormat:
        style = self.findings.ask(self, name, Evidence.number_format)
        stated = "." if self._index.places[name] in self.cells.stored_numbers else self.options.decimal
        return style._replace(decimal=stated or style.decimal or self._mark_of_others(name))

    def _mark_of_others(self, name: str) -> str:
        """Where every cell of a column is like 1,234 or 1.234, the other columns must tell."""
        if len(shown := self._all_marks_shown) == 1:
            return next(iter(shown))
        cells = self.column(name).cells
        has_comma = flags(pc.match_substring_regex(cells, r"\d,\d"))
        is_plain = not shown and self.cells.delimiter != ";"
        marked = has_comma if is_plain else has_comma | flags(pc.match_substring_regex(cells, r"\d\.\d"))
        if not marked.any():
            return "."
        if not shown and (mark := self.options.known.reading.get("decimal")):
            return mark
        position = int(marked.argmax())
        example = cells[position].as_py().strip()
        mark, other = ",." if has_comma[position] else ".,"
        raise self.error(
            f"Row {self.cells.row_numbers[position]}, column {name!r}: in {example!r} "
            f"the '{mark}' could mark decimals or thousands. Pass --decimal '{mark}' for decimals or "
            f"--decimal '{other}' for thousands.",
            position,
        )

    @cached_property
    def _all_marks_shown(self) -> set[str]:
        return self._marks_shown(self.names)

    def _marks_shown(self, names: Iterable[str]) -> set[str]:
        written = (n for n in list(names)[:_COLUMNS_CONSULTED] if is_text(self.written(n)))
        free = (name for name in written if self._index.places[name] not in self.cells.stored_numbers)
        return {mark for name in free if (mark := self.findings.ask(self, name, Evidence.decimal_shown))}

    @property
    def decimal(self) -> str:
        """The decimal mark for numbers that are added to these cells."""
        if not self.cells.delimiter or self.options.decimal:
            return (self.cells.delimiter and self.options.decimal) or "."
        shown = self._marks_shown(self.findings.measured) or self._all_marks_shown
        return "," if shown == {","} else "."


def _holds_dates(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_temporal(cells.type) and not pa.types.is_time(cells.type))


def _lowest(chunk: Table, name: str) -> tuple[float, float]:
    """The lowest limit that a chunk's cells state, and the lowest positive value."""
    values, below = (parsed := chunk.parse(name)).values, parsed.below
    return values[below].min(initial=np.inf), values[values > 0].min(initial=np.inf)


def frame_of(columns: dict[str, pd.Series]) -> pd.DataFrame:
    """A frame of these columns, without copying them or lining up their indexes."""
    arrays = {
        name: values.values if isinstance(values.dtype, np.dtype) else values.array
        for name, values in columns.items()
    }
    return pd.DataFrame(arrays, copy=False)
