"""Noticing a row of totals, which would pass for an extreme row of data."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from .cells import flags
from .footers import refuse_footer
from .options import MOST_ROWS_LISTED
from .table import Table

_TOTAL = r"total[se]?|totaal|summe|(?:ins)?gesamt|合计"
_FIRST_LABEL = re.compile(rf"((grand|sub) ?)?({_TOTAL}|sum|average|mean|median|mittelwert):?", re.IGNORECASE)
# Further along a row, "average" is more likely a rating.
_LATER_LABEL = re.compile(rf"((grand|sub) ?)?({_TOTAL}):?", re.IGNORECASE)
_ENDS_IN_TOTAL = rf"(?i)(^|\s|sub)({_TOTAL}):?\s*$"
_LABEL_COLUMNS = 5


def refuse_totals(table: Table, frame: pd.DataFrame | None = None) -> None:
    """Raise if a row at either end is labelled as totals or, in `frame`, is the sum of the others.

    A label that is not the row's first cell is less sure. It gets a note, unless the numbers bear it out.
    """
    if table.cells.typed:
        return
    if frame is None:
        refuse_footer(table)
    n_rows, first, last = len(table), table.cells.is_first, table.cells.is_last
    ends = {*range(first), *range(max(n_rows - 3 * last, 0), n_rows)}
    suspects = {*ends, *(_subtotals(table) if frame is None else ())}
    for position in sorted(suspects) if n_rows > 2 else ():
        row = table.cells.row_numbers[position]
        if row in table.options.kept:
            continue
        column, is_first = _labelled_in(table, position)
        if is_first or (frame is not None and position == n_rows - 1 and _sums_up(frame)):
            raise table.error(_advice(table, row, column))
        if frame is not None and (proven := _labelled_sum(table, frame, position)) is not None:
            raise table.error(_advice(table, row, proven))
        if column is not None:
            table.note(_advice(table, row, column))


def _advice(table: Table, row: int, column: int | None) -> str:
    """It also names the rows like "North total" in the `column` that has this one's label."""
    alike = [] if column is None else _rows_with(table, column, _ENDS_IN_TOTAL)
    skipped, kept = table.options.skipped, table.options.kept
    rows = sorted({row, *(number for number in table.cells.row_numbers[alike] if number not in kept)})
    if len(rows) == 1:
        return (
            f"Row {row} looks like a row of totals. Pass {skipped.including(rows)} to leave it out, "
            f"or {kept.including(rows)} if it is data."
        )
    return (
        f"Row {row} looks like a row of totals, one of {len(rows)}. Pass "
        f"{skipped.including(rows)} to leave them out, or --keep-rows with those that are data."
    )


def _subtotals(table: Table) -> list[int]:
    return _rows_with(table, 0, r"^\s*(?i:(sub ?)?total):?\s*$")


def _rows_with(table: Table, column: int, pattern: str) -> list[int]:
    found = pc.match_substring_regex(table.cells.columns[column], pattern)
    return np.flatnonzero(flags(found))[:MOST_ROWS_LISTED].tolist()


def _labelled_in(table: Table, position: int) -> tuple[int | None, bool]:
    """The column whose cell calls this row one of totals, and whether no filled cell comes before it."""
    pattern = _FIRST_LABEL
    for number, column in enumerate(table.cells.columns[:_LABEL_COLUMNS]):
        cell = column[position].as_py() or ""
        label = pattern.fullmatch(cell.strip())
        # Total beside Male and Female, again and again, is a category.
        if label and (label[1] or pc.sum(pc.equal(column, cell)).as_py() == 1):
            return number, pattern is _FIRST_LABEL
        pattern = _LATER_LABEL if cell.strip() else pattern
    return None, False


def _labelled_sum(table: Table, frame: pd.DataFrame, position: int) -> int | None:
    """The column with a label like "North total" for this row, if it sums its section or all sections.

    Shares and averages do not add up, so with such a label a few columns that do are enough.
    """
    for number, column in enumerate(table.cells.columns[:_LABEL_COLUMNS]):
        cell = (column[position].as_py() or "").strip()
        is_category = _LATER_LABEL.fullmatch(cell) and _labelled_in(table, position)[0] is None
        if is_category or not re.search(_ENDS_IN_TOTAL, cell):
            continue
        labelled = flags(pc.match_substring_regex(column, _ENDS_IN_TOTAL))
        plain = np.flatnonzero(~labelled)
        sections = labelled.cumsum()[plain] - labelled[:position].sum()
        for rows in plain, plain[sections == 0], plain[sections == 1]:
            if _evidence_of_sum(frame.iloc[np.append(rows, position)])[0] >= 2:
                return number
    return None


def _sums_up(frame: pd.DataFrame) -> bool:
    matching, total = _evidence_of_sum(frame)
    return matching >= 2 and matching > total / 2


def _evidence_of_sum(frame: pd.DataFrame) -> tuple[int, int]:
    """Points for the columns in which the last row is the sum of the others, and the columns tried."""
    matching = total = 0
    for _, column in frame.iloc[:, :20].items():
        if column.dtype.kind in "iuf" and np.isfinite(last := column.iloc[-1]) and last != 0:
            above = column.to_numpy()[:-1]
            total += 1
            if abs(np.nansum(above) - last) <= 1e-4 * abs(last):
                # In a short table of small whole numbers, one column may add up by chance.
                terms = np.count_nonzero(np.nan_to_num(above))
                matching += 2 if terms > 5 else int(terms > 2)
    return matching, total
