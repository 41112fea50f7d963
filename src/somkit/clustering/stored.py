"""The checks on clusters that come back from a model file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .groups import Groups
from .profiles import Profiles


def clusters_from(
    state: dict[str, Any], n_units: int, n_features: int
) -> tuple[Groups, NDArray[np.intp], Profiles]:
    """The groups, each unit's label, and the profiles."""
    k = len(state["regions"])
    regions = _whole(state, "regions", k, k)
    unit_regions = _whole(state, "unit_regions", n_units, k)
    centres = _real(state, "centres", (k, n_features))
    rising = np.isin(np.diff(regions), (0, 1)).all() and regions[0] == 0
    if not (rising and set(regions) == set(unit_regions) and np.isfinite(centres).all()):
        raise ValueError("Its clusters do not fit its map.")
    profiles = Profiles(
        _whole(state, "sizes", k, np.inf),
        _real(state, "means", (k, n_features)),
        _real(state, "overall", (n_features,)),
        _real(state, "deviation", (n_features,)),
    )
    return Groups(unit_regions, regions, centres), _whole(state, "unit_labels", n_units, k), profiles


def _whole(state: dict[str, Any], name: str, length: int, bound: float) -> NDArray[np.intp]:
    values = np.asarray(state[name])
    if values.shape != (length,) or values.dtype.kind != "i" or not ((values >= 0) & (values < bound)).all():
        raise ValueError(f"The {name} of its clusters do not fit its map.")
    return values.astype(np.intp)


def _real(state: dict[str, Any], name: str, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """NaN is allowed: a cluster can have no value in a column."""
    values = np.array(state[name], np.float64)
    if values.shape != shape or np.isinf(values).any():
        raise ValueError(f"The {name} of its clusters do not fit its map.")
    return values
