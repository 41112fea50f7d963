"""Noticing a row of totals or averages, which would pass for an extreme row of data."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from .cells import flags
from .options import among, row_ranges
from .table import Table

_LABEL = re.compile(
    r"((grand|sub) ?)?(total[se]?|totaal|sum(me)?|(ins)?gesamt|average|mean|median|mittelwert|合计):?",
    re.IGNORECASE,
)


def refuse_totals(table: Table, frame: pd.DataFrame | None = None) -> None:
    """Raise if a row at either end is labelled as totals or, in `frame`, is the sum of the others."""
    if table.cells.typed:
        return
    n_rows, kept = len(table), row_ranges(table.options.keep_rows)
    first, last = table.cells.is_first, table.cells.is_last
    ends = {*range(first), *range(max(n_rows - 3 * last, 0), n_rows)}
    suspects = {*ends, *(_subtotals(table) if frame is None else ())}
    for position in sorted(suspects) if n_rows > 2 else ():
        row = table.cells.row_numbers[position]
        if among(row, kept):
            continue
        if _is_labelled(table, position) or (
            frame is not None and position == n_rows - 1 and _sums_up(frame)
        ):
            raise table.error(
                f"Row {row} looks like a row of totals. Pass --skip-rows {row} to leave it out, or "
                f"--keep-rows {row} if it is data."
            )


def _subtotals(table: Table) -> list[int]:
    found = pc.match_substring_regex(table.cells.columns[0], r"^\s*(?i:(sub ?)?total):?\s*$")
    return np.flatnonzero(flags(found))[:100].tolist()


def _is_labelled(table: Table, position: int) -> bool:
    for column in table.cells.columns[:5]:
        cell = column[position].as_py() or ""
        if cell.strip():
            label = _LABEL.fullmatch(cell.strip())
            # Total beside Male and Female, again and again, is a category.
            return bool(label and (label[1] or pc.sum(pc.equal(column, cell)).as_py() == 1))
    return False


def _sums_up(frame: pd.DataFrame) -> bool:
    matching = total = 0
    for _, column in frame.iloc[:, :20].items():
        if column.dtype.kind in "iuf" and np.isfinite(last := column.iloc[-1]) and last != 0:
            above = column.to_numpy()[:-1]
            total += 1
            if abs(np.nansum(above) - last) <= 1e-4 * abs(last):
                # In a short table of small whole numbers, one column may add up by chance.
                terms = np.count_nonzero(np.nan_to_num(above))
                matching += 2 if terms > 5 else int(terms > 2)
    return matching >= 2 and matching > total / 2
