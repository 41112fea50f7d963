"""The state of a model, from each earlier version of the format to the next."""

from collections.abc import Callable

import numpy as np

from ..columns.names import fold
from ..types import State

VERSION = 3
_RENAMED = {"Parts": "Model"}


def upgraded(kind: str, version: int, state: State) -> tuple[str, State]:
    """The kind and the state of one object as today's version has them.

    The objects among its values, such as a classifier's "som", are of today already.
    """
    kind = _RENAMED.get(kind, kind)
    for step in range(version, VERSION):
        if (kind, step) in _STEPS:
            state = _STEPS[kind, step](dict(state))
    return kind, state


def _map_from_1(state: State) -> State:
    return state | {"spreads": None}


def _map_from_2(state: State) -> State:
    """What the command line kept in the metadata, and applied by itself, goes into the schema."""
    metadata, columns = dict(state["metadata"]), state.pop("features")
    roles = {role: metadata.get(role) for role in ("label", "target", "sample_weight")}
    schema = columns | {
        "transforms": [],
        "compensation": "none",
        "roles": {role: name for role, name in roles.items() if isinstance(name, str)},
    }
    summary = None
    if isinstance(metadata.get("training"), dict) and "arcsinh" in metadata:
        summary, cofactor = dict(metadata.pop("training")), metadata["arcsinh"]
        dates = tuple(metadata.pop("dates", ()))
        schema |= {
            "missing": tuple(metadata["missing"]),
            "dates": dates,
            "left_out": summary.pop("left_out", {}),
            "reading": {"arcsinh": cofactor},
        }
        spared = {*dates, *(name for name in columns["names"] if fold(name) == "time")}
        places = [
            n
            for n, name in enumerate(columns["names"])
            if n not in columns["categories"] and name not in spared
        ]
        if cofactor and places:
            sizes = {"cofactors": (cofactor,) * len(places), "centres": (0.0,) * len(places)}
            schema["transforms"] = [{"kind": "arcsinh", "columns": tuple(places), **sizes}]
    return state | _novelty_from_2(state) | {"schema": schema, "summary": summary, "metadata": metadata}


def _novelty_from_2(state: State) -> State:
    """The units are the centres of the normal rows, and nothing is whitened."""
    spreads, distances = state.pop("spreads"), state.pop("normal_distances")
    of_rows = {name: state[name] for name in ("metric", "scale", "shares")}
    novelty = {
        "of_rows": of_rows
        | {"centres": state["codebook"], "spreads": spreads and spreads["sizes"], "whitening": None},
        "normal": spreads["normal"] if spreads else distances,
        "of_means": None,
        **dict.fromkeys(["window", "balance", "correlation_time"], 1),
    }
    return {
        "novelty": novelty if len(novelty["normal"]) else None,
        "stream_distances": [] if state["n_steps"] is None else distances,
        "training_rows": None,
    }


def _predictor_from_1(state: State) -> State:
    return state | {"fields": state["fields"] and state["fields"] | {"patches": None}}


def _predictor_from_2(state: State) -> State:
    network = state.pop("fields")
    if network:
        network, names = dict(network), {"tightness": "precisions", "heights": "log_peaks", "say": "weight"}
        old = network.pop("patches")
        network["mixture"] = old and {names.get(name, name): value for name, value in old.items()}
    return state | {"network": network}


def _regressor_from_2(state: State) -> State:
    return _predictor_from_2(state) | {"targets": ["y0"], "multiples": [[]]}


def _clustering_from_2(state: State) -> State:
    """Each unit lay in one region, each group was a cluster, and the density cut was the only method."""
    sizes, means = np.asarray(state["sizes"]), np.asarray(state["means"], np.float64)
    return state | {
        "parameters": state["parameters"] | {"method": "density"},
        "anchors": means[:0],
        "anchor_regions": sizes[:0],
        "clusters": np.arange(len(sizes)),
        "weights": np.where(np.isnan(means), 0.0, sizes[:, None]),
        "names": [""] * len(sizes),
        "stability": None,
        "stable_counts": [],
        "own_means": state["som"].features_.to_own_units(means),
        "medians": np.full((len(means) + 1, *means.shape[1:]), np.nan),
    }


_STEPS: dict[tuple[str, int], Callable[[State], State]] = {
    ("SOM", 1): _map_from_1,
    ("SOM", 2): _map_from_2,
    ("SOMClustering", 2): _clustering_from_2,
    ("SOMClassifier", 1): _predictor_from_1,
    ("SOMRegressor", 1): _predictor_from_1,
    ("SOMClassifier", 2): _predictor_from_2,
    ("SOMRegressor", 2): _regressor_from_2,
}
