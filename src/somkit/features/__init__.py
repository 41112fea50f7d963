"""From a table's columns to the features of a map: matching by name, one-hot coding and scaling."""

from .encoding import MAX_CATEGORIES, Features
from .names import fold
from .scaling import SCALES, column_weights, scale_factors

__all__ = ["MAX_CATEGORIES", "SCALES", "Features", "column_weights", "fold", "scale_factors"]
