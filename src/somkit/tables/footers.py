"""Noticing what people put below a table: minima, means and other statistics, or scratch work."""

import re
from contextlib import suppress

import numpy as np
import pyarrow.compute as pc

from ..types import Floats
from .inference.numbers import is_word
from .table import Table

_MOST_STATISTICS = 20  # rows
_LEAST_BODY = 5  # rows above them
_COLUMNS = 30  # how many are looked at
_STATISTIC = re.compile(
    r"(min|max)(imum|ima)?|mean|av(era)?ge?|median|mittelwert|n|count|sum|total|var(iance)?|s\.?d|sem?"
    r"|st(d|andard)?[ ._]*(dev(iation)?)?",
    re.IGNORECASE,
)


def refuse_footer(table: Table) -> None:
    """Raise if the last rows are set apart, by an empty row or by labels, and prove not to be data."""
    numbers, options = table.cells.row_numbers, table.options
    if not table.cells.is_last or len(numbers) <= _LEAST_BODY:
        return
    after_blanks = np.flatnonzero(np.diff(numbers) > 1) + 1
    if len(after_blanks) > len(numbers) / 2:  # every row is followed by an empty one
        after_blanks = np.flatnonzero(np.diff(numbers) > 2) + 1
    near_end = range(max(len(numbers) - _MOST_STATISTICS, _LEAST_BODY), len(numbers))
    starts = {
        *after_blanks[after_blanks >= near_end.start],
        *[p for p in near_end if _is_labelled(table, p)][:1],
    }
    causes = {start: "statistics of the rows above" for start in starts if _are_statistics(table, start)}
    for start in after_blanks[after_blanks >= _LEAST_BODY][:_MOST_STATISTICS]:
        if _has_other_columns(table, start) or (start in near_end and _lacks_row_names(table, start)):
            causes.setdefault(start, "no part of the table above")
    if causes and (first := numbers[start := min(causes)]) not in options.kept:
        rows, span = f"Rows {first} to {numbers[-1]} look", f"{first}-"
        raise table.error(
            f"{rows if first < numbers[-1] else f'Row {first} looks'} like {causes[start]}. Pass "
            f"{options.skipped.including(span)} to end the table there, or {options.kept.including(span)} "
            "if this is data."
        )


def _is_labelled(table: Table, position: int) -> bool:
    label = table.cells.columns[0][position].as_py() or ""
    return bool(_STATISTIC.fullmatch(label.strip(" :.")))


def _has_other_columns(table: Table, start: int) -> bool:
    """Whether many of the rows from `start` on have cells in a column with no name and nothing above."""
    pairs = zip(table.cells.names, table.cells.columns, strict=True)
    return any(
        column[:start].null_count == start and column[start:].null_count < 0.75 * (len(column) - start)
        for name, column in pairs
        if not name.strip()
    )


def _lacks_row_names(table: Table, start: int) -> bool:
    """Whether the first column gives each row above `start` a name of its own, and none below."""
    above, below = table.cells.columns[0][:start], table.cells.columns[0][start:]
    if above.null_count or below.null_count < len(below) or not is_word(above[0].as_py()):
        return False
    return bool(pc.count_distinct(above).as_py() == start)


def _are_statistics(table: Table, start: int) -> bool:
    """Whether half of the rows from `start` on are each one statistic of the columns above, as rounded."""
    names, columns = [], []
    for name in table.names[:_COLUMNS]:
        with suppress(ValueError):  # a column that cannot be read says nothing
            values = table.parse(name).values
            if np.isfinite(values[:start]).sum() >= max(start / 2, 2):
                names.append(name)
                columns.append(np.where(np.isfinite(values), values, np.nan))
    if not columns:
        return False
    body, footer = np.split(np.column_stack(columns), [start])
    # In coarse numbers, such as ratings, an ordinary row would be the rounded mean.
    rounding = np.column_stack([_rounding(table, name, start) for name in names])
    tolerance = np.minimum(rounding, 0.1 * np.nanstd(body, axis=0)) + 1e-9 * np.abs(footer)
    matches = (np.abs(_statistics(body)[:, None] - footer) <= tolerance).sum(axis=2).max(axis=0)
    n_filled = np.isfinite(footer).sum(axis=1)
    repeats_a_row = [
        n > 2 and (body == row).all(axis=1).any() for row, n in zip(footer, n_filled, strict=True)
    ]
    proven = (matches >= np.maximum(0.75 * n_filled, 1)) & ~np.array(repeats_a_row)
    return bool(2 * proven.sum() >= len(footer) and matches[proven].sum() > 1)


def _statistics(body: Floats) -> Floats:
    count, total = np.isfinite(body).sum(axis=0), np.nansum(body, axis=0)
    variances = [np.nanvar(body, axis=0, ddof=ddof) for ddof in (0, 1)]
    spreads = [*variances, *np.sqrt(variances), np.sqrt(variances[1] / count)]
    return np.array(
        [count, total, total / count, *spreads, *np.nanpercentile(body, range(0, 101, 25), axis=0)]
    )


def _rounding(table: Table, name: str, start: int) -> Floats:
    """Half a step of the last digit that each cell shows."""
    decimals = pc.extract_regex(table.written(name)[start:], r"[.,](?P<digits>\d+)\D*$")
    n_digits = np.asarray(pc.binary_length(pc.struct_field(decimals, "digits")).fill_null(0))
    return 0.5 * 10.0**-n_digits
