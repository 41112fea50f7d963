"""What a model file keeps of the RBF network, and the checks on the way back."""

import numpy as np

from ..types import Floats, State
from .mixture import Mixture
from .network import RBFNetwork


def network_state(network: RBFNetwork) -> State:
    return {**vars(network), "mixture": network.mixture and vars(network.mixture)}


def network_from(state: State, n_units: int, n_features: int, n_outputs: int) -> RBFNetwork:
    units = np.array(state["units"])
    is_list = units.ndim == 1 and len(units) and units.dtype.kind == "i"
    if not (is_list and units[0] >= 0 and units[-1] < n_units and (np.diff(units) > 0).all()):
        raise ValueError("Its predictor's centres are not units of its map.")
    return RBFNetwork(
        numbers(state, "metric", (n_features,) * (1 if np.ndim(state["metric"]) == 1 else 2)),
        units,
        numbers(state, "shifts", (len(units), n_features)),
        numbers(state, "votes", (len(units), n_outputs)),
        numbers(state, "base", (n_outputs,)),
        _mixture(state["mixture"], len(units), n_features, n_outputs) if state["mixture"] else None,
    )


def _mixture(state: State, n_centres: int, n_features: int, n_classes: int) -> Mixture:
    classes, anchors = np.array(state["classes"]), np.array(state["anchors"])
    for places, limit in (classes, n_classes), (anchors, n_centres):
        is_list = places.shape == (classes.size,) and len(places) and places.dtype.kind == "i"
        if not (is_list and places.min() >= 0 and places.max() < limit and (np.diff(classes) >= 0).all()):
            raise ValueError("Its predictor's mixture does not fit its classes and centres.")
    return Mixture(
        classes,
        anchors,
        numbers(state, "shifts", (len(classes), n_features)),
        numbers(state, "axes", (len(classes), np.shape(state["axes"])[1], n_features)),
        numbers(state, "precisions", classes.shape),
        numbers(state, "log_peaks", classes.shape),
        float(numbers(state, "weight", ())),
    )


def numbers(state: State, name: str, shape: tuple[int, ...]) -> Floats:
    values = np.array(state[name], np.float64)
    if values.shape != shape or not np.isfinite(values).all():
        raise ValueError(f"Its predictor's {name} should be finite numbers of shape {shape}.")
    return values
