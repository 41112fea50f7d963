"""From a table's columns to the features of a map: matching by name, one-hot coding and scaling."""

from .names import fold
from .scaling import SCALES, column_weights, scale_factors
from .schema import MAX_CATEGORIES, Schema

__all__ = ["MAX_CATEGORIES", "SCALES", "Schema", "column_weights", "fold", "scale_factors"]
