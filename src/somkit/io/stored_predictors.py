"""What the model file keeps of a classifier or a regressor, and the checks on the way back."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..estimators.predictors import SOMClassifier, SOMRegressor
from ..estimators.som import SOM
from ..supervised import targets
from ..supervised.fields import Fields, Patches
from .stored_som import parameters_of


def to_state(model: SOMClassifier | SOMRegressor) -> dict[str, Any]:
    """The parameters and what the units answer. A frozen map comes back as the recipe for a new one."""
    model.require_fitted()
    parameters = model.get_params(deep=False)
    if model.som is not None:
        parameters["som"] = parameters_of(getattr(model.som, "estimator", model.som))
    if hasattr(parameters.get("class_weight"), "items"):
        parameters["class_weight"] = dict(parameters["class_weight"])
    if not isinstance(model.random_state, Integral):
        parameters["random_state"] = None
    state = {
        "parameters": parameters,
        "som": model.som_,
        "answers": model._unit_answers,
        "prior": model._prior,
    }
    fields = model.fields_
    state["fields"] = fields and {**vars(fields), "patches": fields.patches and vars(fields.patches)}
    if isinstance(model, SOMClassifier):
        state["classes"] = model.classes_
    return state


def classifier_from_state(state: dict[str, Any]) -> SOMClassifier:
    classes, codes = targets.read_labels(state["classes"], len(state["classes"]))
    if not np.array_equal(codes, np.arange(len(codes))):
        raise ValueError("Its classes are not distinct and in order.")
    model = _restore(SOMClassifier, state, len(classes))
    shares = np.vstack([model._unit_answers, model._prior])
    if (shares < 0).any() or not np.allclose(shares.sum(axis=1), 1):
        raise ValueError("Its probabilities do not add up to 1.")
    model.classes_ = classes
    return model


def regressor_from_state(state: dict[str, Any]) -> SOMRegressor:
    return _restore(SOMRegressor, state, 1)


def _restore(cls: type, state: dict[str, Any], n_outputs: int) -> Any:
    som, parameters = state["som"], dict(state["parameters"])
    if not isinstance(som, SOM):
        raise ValueError("Its predictor has no map.")
    if parameters["som"] is not None:
        parameters["som"] = SOM(**parameters["som"])
    model = cls(**parameters)
    answers = _numbers(state, "answers", (som.grid_.n_units, n_outputs))
    fields = None if state["fields"] is None else _fields(state["fields"], som, n_outputs)
    model.set_fitted(som, answers, _numbers(state, "prior", (n_outputs,)), fields)
    return model


def _fields(state: dict[str, Any], som: SOM, n_outputs: int) -> Fields:
    n_units, n_features = som.codebook_.shape
    units = np.array(state["units"])
    is_list = units.ndim == 1 and len(units) and units.dtype.kind == "i"
    if not (is_list and units[0] >= 0 and units[-1] < n_units and (np.diff(units) > 0).all()):
        raise ValueError("Its predictor's voters are not units of its map.")
    return Fields(
        _numbers(state, "metric", (n_features,) * (1 if np.ndim(state["metric"]) == 1 else 2)),
        units,
        _numbers(state, "shifts", (len(units), n_features)),
        _numbers(state, "votes", (len(units), n_outputs)),
        _numbers(state, "base", (n_outputs,)),
        _patches(state["patches"], len(units), n_features, n_outputs) if state.get("patches") else None,
    )


def _patches(state: dict[str, Any], n_voters: int, n_features: int, n_classes: int) -> Patches:
    classes, anchors = np.array(state["classes"]), np.array(state["anchors"])
    for places, limit in (classes, n_classes), (anchors, n_voters):
        is_list = places.shape == (classes.size,) and len(places) and places.dtype.kind == "i"
        if not (is_list and places.min() >= 0 and places.max() < limit and (np.diff(classes) >= 0).all()):
            raise ValueError("Its predictor's patches do not fit its classes and voters.")
    return Patches(
        classes,
        anchors,
        _numbers(state, "shifts", (len(classes), n_features)),
        _numbers(state, "axes", (len(classes), np.shape(state["axes"])[1], n_features)),
        _numbers(state, "tightness", classes.shape),
        _numbers(state, "heights", classes.shape),
        float(_numbers(state, "say", ())),
    )


def _numbers(state: dict[str, Any], name: str, shape: tuple[int, ...]) -> NDArray[np.float64]:
    values = np.array(state[name], np.float64)
    if values.shape != shape or not np.isfinite(values).all():
        raise ValueError(f"Its predictor's {name} should be finite numbers of shape {shape}.")
    return values
