"""The column that says how much each row counts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .inputs import TableRows, read_any_size
from .judging import remembered
from .terminal import print_note

ROLE = "sample_weight"


def weight_cells(table: Any, name: str | None, may_have_gaps: bool = False) -> dict[str, Any]:
    """The weights under their role, from a table or a piece of one."""
    if name is None:
        return {}
    import numpy as np

    from ..tables.readers.som_data import ROW_WEIGHTS

    name = table.find(name)
    parsed = table.parse(name)
    if len(parsed.words):
        raise _bad_weight(table, name, parsed.words[0])
    weights = table.numbers(name).astype(np.float64).rename(name)
    if table.cells.not_features.get(name) == ROW_WEIGHTS:
        weights = weights.fillna(1)
    if (bad := (weights < 0) | np.isinf(weights) | (weights.isna() & (not may_have_gaps))).any():
        raise _bad_weight(table, name, bad.argmax())
    return {ROLE: weights}


def remembered_weight_cells(parts: Any, table: Any) -> dict[str, Any]:
    """The weights of a table that has the column named in training. New rows may leave it empty."""
    from ..columns.names import renaming_advice

    name, trained = remembered(parts, table, ROLE), parts.som_.metadata_.get(ROLE)
    if name is None and isinstance(trained, str):
        table.notes.append(
            f"The table lacks {trained!r}, which weighed the training rows, so all rows count the same."
            + renaming_advice(trained, table.names)
        )
    return weight_cells(table, name, may_have_gaps=True)


def _bad_weight(table: Any, name: str, position: int) -> ValueError:
    cell, row = table.written(name)[int(position)].as_py(), table.cells.row_numbers[position]
    text = "" if cell is None else str(cell).strip()[:60]
    return table.error(
        f"Row {row}, column {name!r}: {repr(text) if text else 'an empty cell'} is not a weight. "
        f"Each row needs a number from 0 up. Correct it, or pass --skip-rows {row}."
    )


def read_weights(data: TableRows) -> Any:
    """What `weight_cells` has set aside, as one array, or None."""
    if ROLE not in data.aside:
        return None
    import numpy as np

    name, weights = data.aside[ROLE].name, np.asarray(data.aside[ROLE])
    if n_gaps := np.count_nonzero(np.isnan(weights)):
        print_note(f"{n_gaps:,} of {len(weights):,} rows have no weight in {name!r}, so all count the same.")
        return None
    if not weights.any():
        raise data.top.error(f"Every weight in column {name!r} is 0, so no row counts.")
    return weights


def read_reference(
    parts: Any, path: Path, reading: Any, columns: Sequence[str], name: str | None = None
) -> Any:
    """The rows to measure drift from, weighed by the column `name` or that of training, if they have it."""

    def aside(table: Any) -> dict[str, Any]:
        if name and not table.match(name):
            table.notes.append(f"The table lacks {name!r}, so all rows count the same.")
            return {}
        return weight_cells(table, name) or remembered_weight_cells(parts, table)

    data = read_any_size(parts.som_, path, reading, columns, aside)
    return parts.som_.rows(data.features, read_weights(data))
