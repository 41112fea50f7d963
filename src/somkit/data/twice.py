"""Noticing rows that have had the arcsinh already, which the model would give them a second time."""

import warnings

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from .dataset import Dataset

_ROWS_TO_TRY = 256
_FEWEST_ROWS_TO_BE_SURE = 10
_LARGEST_ARCSINH = 20  # that of a value some 200 million times its cofactor


def refuse_transformed(data: Dataset, search: Search) -> None:
    """Refuse rows that have the size of the units as they are, and would not after the schema's arcsinh."""
    if not (data.schema.reading.get("arcsinh") and data.schema.transforms):
        return
    transform = data.schema.transforms[0]
    rows = data.schema.without_marks(data.raw.sample(_ROWS_TO_TRY).all_rows())
    features = np.array(data.schema.firsts)[list(transform.columns)]
    if (np.abs(given := rows[:, features]) > _LARGEST_ARCSINH).any():
        return
    # Transformed again, the rows would huddle near the origin, where the units are not.
    again, units = data.schema.transformed(rows)[:, features], search.codebook[:, features]
    if not np.nanmax(np.abs(again), initial=0) < _usual_size(units) / 2 < _usual_size(given):
        return
    message = (
        "These rows look as if arcsinh had been applied to them, and the model applies it itself. "
        "Pass the values as the table has them: leave arcsinh= out of read_table."
    )
    if len(rows) >= _FEWEST_ROWS_TO_BE_SURE:
        raise ValueError(message)
    warnings.warn(message, stacklevel=2)


def _usual_size(points: NDArray[np.floating]) -> float:
    return float(np.median(np.nan_to_num(np.abs(points)).max(axis=1)))
