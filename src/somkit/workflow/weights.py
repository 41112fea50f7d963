"""The column that says how much each row counts."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..columns.chunk_file import Values
from ..columns.chunked import AnyColumn
from ..columns.names import renaming_advice
from ..data.dataset import Dataset
from ..data.files import Aside
from ..engine.source import Source
from ..estimators.model import Model
from ..notes import warn
from ..tables import Table, TableLike, TableOptions
from ..tables.readers.som_data import ROW_WEIGHTS
from ..types import Floats
from .answers import remembered
from .reading import read_for_model

ROLE = "sample_weight"


def weight_cells(table: Table, name: str | None, may_be_missing: bool = False) -> dict[str, pd.Series]:
    """The weights under their role, from a chunk of a table."""
    if name is None:
        return {}
    name = table.find(name)
    parsed = table.parse(name)
    if len(parsed.words):
        raise _bad_weight(table, name, parsed.words[0])
    weights = table.numbers(name).astype(np.float64).rename(name)
    if table.cells.not_features.get(name) == ROW_WEIGHTS:
        weights = weights.fillna(1)
    if (bad := (weights < 0) | np.isinf(weights) | (weights.isna() & (not may_be_missing))).any():
        raise _bad_weight(table, name, bad.argmax())
    return {ROLE: weights}


def remembered_weight_cells(model: Model, table: Table) -> dict[str, pd.Series]:
    """The weights of a table that has the column named in training. New rows may leave it empty."""
    name, trained = remembered(model, table, ROLE), model.schema.roles.get(ROLE)
    if name is None and isinstance(trained, str):
        table.notes.append(
            f"The table lacks {trained!r}, which weighed the training rows, so all rows count the same."
            + renaming_advice(trained, table.names)
        )
    return weight_cells(table, name, may_be_missing=True)


def _bad_weight(table: Table, name: str, position: int) -> ValueError:
    cell, row = table.written(name)[int(position)].as_py(), table.cells.row_numbers[position]
    text = "" if cell is None else str(cell).strip()[:60]
    return table.error(
        f"Row {row}, column {name!r}: {repr(text) if text else 'an empty cell'} is not a weight. "
        f"Each row needs a number from 0 up. Correct it, or pass --skip-rows {row}."
    )


def read_weights(aside: Mapping[str, AnyColumn], table: Table) -> Floats | None:
    """What `weight_cells` has set aside, as one array, or None."""
    if ROLE not in aside:
        return None
    name, weights = aside[ROLE].name, np.asarray(aside[ROLE])
    if n_missing := np.count_nonzero(np.isnan(weights)):
        warn(f"{n_missing:,} of {len(weights):,} rows have no weight in {name!r}, so all count the same.")
        return None
    if not weights.any():
        raise table.error(f"Every weight in column {name!r} is 0, so no row counts.")
    return weights


def read_weighted(
    model: Model,
    table: TableLike,
    reading: TableOptions,
    columns: Sequence[str],
    aside: Aside = lambda _: {},
    name: str | None = None,
) -> tuple[Dataset, Table]:
    """`read_for_model`, with the weights in the column `name` or else in that of training, if any."""

    def with_weights(chunk: Table) -> dict[str, Values]:
        return {**aside(chunk), **(weight_cells(chunk, name) or remembered_weight_cells(model, chunk))}

    data, top = read_for_model(model, table, reading, columns, with_weights)
    return data.beside(data.y, read_weights(data.columns, top)), top


def read_reference(
    model: Model, table: TableLike, reading: TableOptions, columns: Sequence[str], name: str | None = None
) -> Source:
    """The rows to measure drift from, weighed by the column `name` or that of training, if they have it."""

    def aside(chunk: Table) -> dict[str, pd.Series]:
        if name and not chunk.match(name):
            chunk.notes.append(f"The table lacks {name!r}, so all rows count the same.")
            return {}
        return weight_cells(chunk, name) or remembered_weight_cells(model, chunk)

    data, top = read_for_model(model, table, reading, columns, aside)
    return model.som_.rows(data, read_weights(data.columns, top))
