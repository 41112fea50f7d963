"""What the model file keeps of a SOMClustering, and the checks on the way back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator

from ..clustering.groups import Groups
from ..clustering.profiles import Profiles
from ..estimators.clustering import SOMClustering
from ..estimators.som import SOM
from .stored_som import parameters_of


def to_state(model: SOMClustering) -> dict[str, Any]:
    if not hasattr(model, "som_"):
        raise ValueError("This SOMClustering is not fitted yet. Call fit first.")
    return {
        "parameters": {name: getattr(model, name) for name in ("n_clusters", "min_size", "max_size")},
        "frozen": isinstance(model.som, FrozenEstimator),
        "som_parameters": parameters_of(model.som) if isinstance(model.som, SOM) else None,
        "som": model.som_,
        "unit_labels": model.unit_labels_,
        **vars(model.groups_),
        **vars(model.profiles_),
    }


def from_state(state: dict[str, Any]) -> SOMClustering:
    if not isinstance(som := state["som"], SOM):
        raise ValueError("Its clusters have no map.")
    (n_units, n_features), k = som.codebook_.shape, len(state["regions"])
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
    given = None if state["som_parameters"] is None else SOM(**state["som_parameters"])
    model = SOMClustering(som=FrozenEstimator(som) if state["frozen"] else given, **state["parameters"])
    limits = model._limits(int(profiles.sizes.sum()))
    sizes_fit = limits.low <= profiles.sizes.min() and profiles.sizes.max() <= limits.high
    if not sizes_fit or model._wanted_count() not in (None, k):
        raise ValueError("Its clusters do not fit their parameters.")
    unit_labels = _whole(state, "unit_labels", n_units, k)
    return model.set_fitted(som, Groups(unit_regions, regions, centres), unit_labels, profiles)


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
