"""What the model file keeps of a SOM, and the checks on the way back."""

from dataclasses import asdict
from numbers import Integral
from typing import Any

import numpy as np

from .. import checks
from ..columns import Schema
from ..engine.search import Search
from ..engine.space import Space
from ..estimators.som import SOM
from ..grid import Grid
from ..novelty.spreads import Spreads
from ..training.plan import empty_history


def parameters_of(som: SOM) -> dict[str, Any]:
    """The parameters in forms that the file can hold. A generator, unlike a seed, is not kept."""
    parameters = som.get_params(deep=False)
    del parameters["device"]  # the next machine may have none
    if not isinstance(som.random_state, Integral):
        parameters["random_state"] = None
    if not isinstance(som.init, str):
        parameters["init"] = np.asarray(som.init, np.float64)
    if hasattr(som.feature_weights, "items"):
        parameters["feature_weights"] = dict(som.feature_weights.items())
    return parameters


def to_state(som: SOM) -> dict[str, Any]:
    space = som.space_
    return {
        "parameters": parameters_of(som),
        "grid": asdict(som.grid_),
        "features": asdict(som.features_),
        "metric": space.metric,
        "scale": space.scale,
        "shares": space.shares,
        "codebook": som.codebook_,
        "history": {name: np.array(values) for name, values in som.history_.items()},
        "n_steps": som.n_steps_,
        "normal_distances": som.normal_distances_,
        "spreads": som.spreads_ and {"sizes": som.spreads_.sizes, "normal": som.spreads_.normal},
        "metadata": som.metadata_,
    }


def from_state(state: dict[str, Any]) -> SOM:
    grid = Grid(**state["grid"])
    codebook = checks.given_codebook(state["codebook"], grid.shape, "The codebook")
    scale, shares = (np.array(state[name], np.float64) for name in ("scale", "shares"))
    if not all(((values >= 0) & (values < np.inf)).all() and values.any() for values in (scale, shares)):
        raise ValueError("Its scaling is not made of positive numbers.")
    features = Schema(**state["features"])
    texts = [*(features.names or []), *(text for known in features.categories.values() for text in known)]
    if features.n_columns > codebook.shape[1] or not all(isinstance(text, str) for text in texts):
        raise ValueError("Its columns do not fit its codebook.")
    history = {name: np.array(state["history"][name], np.float64).tolist() for name in empty_history()}
    n_steps = None if state["n_steps"] is None else checks.whole_number("n_steps", state["n_steps"], 0)
    search = Search(codebook, Space(state["metric"], scale, shares))
    som = SOM(**state["parameters"]).set_fitted(features, grid, search, history, n_steps)
    som.normal_distances_ = np.array(state["normal_distances"], np.float64).ravel()
    if spreads := state.get("spreads"):
        sizes, normal = (np.array(spreads[name], np.float64) for name in ("sizes", "normal"))
        if sizes.shape != codebook.shape or not ((sizes > 0) & (sizes < np.inf)).all():
            raise ValueError("Its spreads are not positive numbers, one for each weight.")
        som.spreads_ = Spreads(sizes, normal.ravel())
    som.metadata_ = dict(state["metadata"])
    return som
