"""From units back to a table like the user's own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..types import Floats, Indices, Mask
from .chunk_file import Values
from .encoding import BOOLEANS
from .frames import Frame, Native
from .schema import Schema


def decode(
    schema: Schema, table: Frame, codebook: Floats, units: Indices, absent: Mask | None = None
) -> Native:
    """A table like `table` with the values of each row's unit, from a codebook in the columns' own units.

    `absent`, (rows, columns), marks the only cells to fill; by default all are.
    """
    places = schema.places_in(table)
    if table.is_numeric_array and not schema.categories:
        values = np.vstack([codebook, np.full(codebook.shape[1], np.nan)])[units]  # NaN for unit -1
        return values if absent is None else np.where(absent, values, table.data)
    columns: dict[int, Values] = {}
    for own, place in enumerate(places):
        part = codebook[:, schema.span(own)]
        if own in schema.categories:
            likeliest, known = np.append(part.argmax(axis=1), -1)[units], schema.categories[own]
            filled = _category_column(
                likeliest, known, table.column(place), absent is not None, schema.missing
            )
            if filled is not None:
                columns[place] = filled
        elif absent is None:
            columns[place] = np.append(part, np.nan)[units]
        elif absent[:, own].any():
            columns[place] = np.where(absent[:, own], np.append(part, np.nan)[units], table.numbers(place))
    return table.with_columns(columns, keep_others=absent is not None)


def _category_column(
    codes: Indices, known: list[str], given: pd.Series, missing_only: bool, marks: tuple[str, ...]
) -> pd.Series | None:
    """The categories with these codes, typed like the `given` column.

    With `missing_only` it is that column with its missing cells filled, or None where it has none.
    """
    if missing_only:
        own_codes, distinct = pd.factorize(given)
        is_missing = np.array([str(cell).strip() in ("", *marks) for cell in distinct.tolist()] + [True])
        if not is_missing[own_codes].any():
            return None
    choices = _as_cells(known, given)
    if missing_only:
        kept = np.where(own_codes < 0, -1, own_codes + len(choices))
        codes = np.where(is_missing[own_codes] & (codes >= 0), codes, kept)
        choices = [*choices, *distinct.tolist()]
    # Only the cells that occur decide the type.
    places, used = pd.factorize(codes)
    cells = pd.Series(np.array([*choices, None], object)[used], dtype=object)
    if isinstance(given.dtype, pd.CategoricalDtype):
        categories = given.cat.categories.union(pd.Index(list(cells.dropna().unique())), sort=False)
        return cells.astype(pd.CategoricalDtype(categories, given.cat.ordered)).take(places)
    return cells.infer_objects().take(places)


def _as_cells(known: list[str], column: pd.Series) -> Sequence[object]:
    """Categories, which are kept as text, as the kind of value that `column` holds."""
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column.dropna()
    is_text = len(values) > 0 and pd.api.types.infer_dtype(values) == "string"
    if set(known) <= BOOLEANS and not is_text:
        return [text == "True" for text in known]
    if len(values) and values.dtype.kind in "iuf":
        return list(pd.to_numeric(known, errors="coerce"))
    return known
