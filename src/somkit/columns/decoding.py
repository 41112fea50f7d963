"""From the codes of categories back to a column like the user's own."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

BOOLEANS = {"False", "True"}


def category_column(
    codes: NDArray[np.intp], known: list[str], given: pd.Series, missing_only: bool
) -> pd.Series | None:
    """The categories with these codes, typed like the `given` column, or that column with its gaps filled.

    None where it has no gaps to fill.
    """
    if missing_only:
        own_codes, distinct = pd.factorize(given)
        is_gap = np.array([isinstance(cell, str) and not cell.strip() for cell in distinct.tolist()] + [True])
        if not is_gap[own_codes].any():
            return None
    choices = _as_cells(known, given)
    if missing_only:
        kept = np.where(own_codes < 0, -1, own_codes + len(choices))
        codes = np.where(is_gap[own_codes] & (codes >= 0), codes, kept)
        choices = [*choices, *distinct.tolist()]
    # Only the cells that occur have a say in the type.
    places, used = pd.factorize(codes)
    cells = pd.Series(np.array([*choices, None], object)[used], dtype=object)
    if isinstance(given.dtype, pd.CategoricalDtype):
        categories = given.cat.categories.union(pd.Index(list(cells.dropna().unique())), sort=False)
        return cells.astype(pd.CategoricalDtype(categories, given.cat.ordered)).take(places)
    return cells.infer_objects().take(places)


def _as_cells(known: list[str], column: pd.Series) -> list[Any]:
    """Categories, which are kept as text, as the kind of value that `column` holds."""
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column.dropna()
    is_text = len(values) > 0 and pd.api.types.infer_dtype(values) == "string"
    if set(known) <= BOOLEANS and not is_text:
        return [text == "True" for text in known]
    if len(values) and values.dtype.kind in "iuf":
        return list(pd.to_numeric(known, errors="coerce"))
    return known
