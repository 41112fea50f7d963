"""Each row's place on a map, as the columns that output files have."""

from typing import Any

import numpy as np


def placements(som: Any, X: Any) -> dict[str, Any]:
    """`unit`, `row`, `column` and `distance`. A row without a winner has unit -1 and the others masked."""
    units, distances = (array[:, 0] for array in som.winners(X))
    row, column = som.grid_.cells(units)
    known = {"row": row, "column": column, "distance": distances}
    return {"unit": units, **{name: np.ma.masked_array(values, units < 0) for name, values in known.items()}}
