"""How the map spaces a column's values, so that the page's colours and charts agree with it."""

import numpy as np

from ..columns.chunked import part
from ..columns.transforms import Arcsinh
from ..types import Floats, Indices
from .columns import Column

type Axis = dict[str, float | list[float]]  # as script/axes.js reads it

_STEPS = 64  # with a logarithm, the curve is then off by about a thousandth of a standard deviation


def axis(column: Column, chosen: Indices) -> Axis | None:
    """A transformed column's arcsinh or, for any other transform, points of its curve."""
    match column.transforms:
        case [Arcsinh(centres=[centre], cofactors=[cofactor])]:
            return {"centre": centre, "cofactor": cofactor}
    values = np.unique(np.append(column.unit_values, part(column.values, chosen)))  # type: ignore[arg-type]
    values = values[np.isfinite(values)]
    places, firsts = np.unique(np.maximum.accumulate(column.transformed(values)), return_index=True)
    if len(places) < 2:
        return None
    # The first and the last point in each of some equal steps.
    steps = np.floor((places - places[0]) / np.ptp(places) * _STEPS)
    kept = (np.diff(steps, prepend=-1) > 0) | (np.diff(steps, append=np.inf) > 0)
    return {"values": values[firsts[kept]].tolist(), "places": places[kept].tolist()}


def axis_for_plane(values: Floats) -> Axis | None:
    """An arcsinh made from these values alone, since a transform's own numbers can be a single row's."""
    if not len(values := values[~np.isnan(values)]):
        return None
    low, middle, high = np.quantile(values, [0, 0.5, 1]).tolist()
    centre = low if high - middle > middle - low else high
    sizes = np.abs(values - centre)
    sizes = sizes[sizes > 1e-4 * (high - low)]
    return {"centre": centre, "cofactor": float(np.median(sizes))} if len(sizes) else None
