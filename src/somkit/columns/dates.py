"""Features that are dates, counted in days since 1970."""

import numpy as np
from numpy.typing import ArrayLike

from .schema import Schema


def holds_dates(schema: Schema, feature: int, values: ArrayLike) -> bool:
    """Whether a feature with these values is a date. Times of day are counted in days too, from midnight."""
    return schema.feature_names[feature] in schema.dates and bool(np.abs(values).max() > 366)


def date_text(days: float) -> str:
    """A count of days as a date, such as 2024-01-31."""
    return str(np.datetime64(int(np.floor(days)), "D"))
