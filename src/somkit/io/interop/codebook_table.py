"""The codebook as a table, for a spreadsheet or another program."""

import os

import numpy as np

from ...columns.names import free_names
from ...estimators.som import SOM
from ..writers.delimited import write_columns
from .foreign import exported_codebook


def write_codebook(som: SOM, path: str | os.PathLike[str], scaled: bool = False) -> None:
    """Write one row for each unit: `unit`, `row`, `column`, and its value of each feature."""
    units, features = np.arange(som.grid_.n_units), som.features_.feature_names
    names = [*free_names(["unit", "row", "column"], features), *features]
    values = [
        units,
        *som.grid_.cells(units),
        *(exported_codebook(som, scaled) if scaled else som.codebook_).T,
    ]
    write_columns(dict(zip(names, values, strict=True)), path)
