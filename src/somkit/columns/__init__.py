"""From a table's columns to the features of a map: names, categories, transforms and scaling."""

from .encoding import MAX_CATEGORIES
from .names import fold
from .scaling import SCALES, column_weights, scale_factors
from .schema import Schema

__all__ = ["MAX_CATEGORIES", "SCALES", "Schema", "column_weights", "fold", "scale_factors"]
