"""Noticing rows that have had their transform already, which the model would give them a second time."""

import numpy as np
from numpy.typing import NDArray

from ..columns.transforms import LARGEST_TRANSFORMED
from ..engine.search import Search
from ..notes import warn
from .dataset import Dataset

_ROWS_TO_TRY = 256
_FEWEST_ROWS_TO_BE_SURE = 10


def refuse_transformed(data: Dataset, search: Search) -> None:
    """Refuse rows that have the size of the units as they are, and would not after the schema's arcsinh."""
    schema = data.schema
    if not (schema.transforms and (schema.channels or schema.reading.get("arcsinh"))):
        return
    rows = schema.without_marks(data.raw.sample(_ROWS_TO_TRY).all_rows())
    features = np.array(schema.firsts)[list(schema.channels or schema.transforms[0].columns)]
    if (np.abs(given := rows[:, features]) > LARGEST_TRANSFORMED).any():
        return
    if schema.channels:
        is_twice = _usual_size(schema.to_own_units(search.codebook)[:, features]) > LARGEST_TRANSFORMED
    else:  # transformed again, the rows would huddle near the origin, where the units are not
        again, units = schema.transformed(rows)[:, features], search.codebook[:, features]
        is_twice = np.nanmax(np.abs(again), initial=0) < _usual_size(units) / 2 < _usual_size(given)
    if not is_twice:
        return
    message = (
        "These rows look as if arcsinh had been applied to them, and the model applies "
        "it itself. Pass the values as they were measured: leave arcsinh= out of read_table."
    )
    if len(rows) >= _FEWEST_ROWS_TO_BE_SURE:
        raise ValueError(message)
    warn(message)


def _usual_size(points: NDArray[np.floating]) -> float:
    return float(np.median(np.nan_to_num(np.abs(points)).max(axis=1)))
