"""Pickles of release 0.3.0, which held each estimator's attributes and named its inner classes."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from joblib.numpy_pickle import NumpyUnpickler
from joblib.numpy_pickle_utils import _validate_fileobject_and_memmap

from ..types import FilePath
from .models import State

# Inner classes that still have the names and the attributes that they had.
_UNCHANGED = ("somkit.cortex.", "somkit.speech.", "somkit.grid", "somkit.schedules")


class _Inner:
    """Holds the attributes of an inner object, or the arguments that it was made from."""

    def __init__(self, *arguments: object) -> None:
        self.arguments = arguments

    def __new__(cls, *_: object) -> _Inner:
        return super().__new__(cls)


def load(path: FilePath, classes: Mapping[str, type]) -> Any:
    """What `pickle` or `joblib` wrote, with today's `classes`, by name, for the old ones."""

    class Unpickler(NumpyUnpickler):
        def find_class(self, module: str, name: str) -> Any:
            if module.startswith("somkit.metrics."):  # results, which are public but may have moved
                return super().find_class("somkit.metrics", name)
            if not module.startswith("somkit.") or module.startswith(_UNCHANGED):
                return super().find_class(module, name)
            if name in _FITTED_STATE:
                return _stand_in(classes[name], _FITTED_STATE[name])
            return classes["Model"] if name == "Parts" else _Inner

    with Path(path).open("rb") as packed, _validate_fileobject_and_memmap(packed, str(path)) as (file, _):
        return Unpickler(str(path), file, ensure_native_byte_order=True).load()


def _stand_in(cls: Any, fitted_state: Callable[[State], State]) -> type:
    """A class whose instances become those of `cls` as they get their old attributes."""

    def set_state(estimator: Any, old: State) -> None:
        estimator.__class__ = cls
        parameters = {name: old.pop(name) for name in cls().get_params(deep=False) if name in old}
        fitted = fitted_state(old) if {"search_", "som_"} & old.keys() else None
        for name in ("n_features_in_", "feature_names_in_", "n_clusters_", "_prepared"):
            old.pop(name, None)
        estimator.__setstate__({"version": 2, "parameters": parameters, "fitted": fitted, "attributes": old})

    return type(cls.__name__, (cls,), {"__setstate__": set_state})


def _some(inner: object, *names: str) -> State:
    return {name: getattr(inner, name) for name in names}


def _map(old: State) -> State:
    (codebook, space), spreads = old.pop("search_").arguments, old.pop("spreads_", None)
    return {
        "grid": _some(old.pop("grid_"), "shape", "topology", "wrap"),
        "features": _some(old.pop("features_"), "n_columns", "names", "categories"),
        "codebook": codebook,
        **_some(space, "metric", "scale", "shares"),
        "spreads": spreads and _some(spreads, "sizes", "normal"),
        **{name: old.pop(f"{name}_") for name in ("history", "n_steps", "normal_distances", "metadata")},
    }


def _predictor(old: State) -> State:
    if fields := old.pop("fields_"):
        patches = getattr(fields, "patches", None)
        names = ("classes", "anchors", "shifts", "axes", "tightness", "heights", "say")
        fields = _some(fields, "metric", "units", "shifts", "votes", "base")
        fields["patches"] = patches and _some(patches, *names)
    state = {"som": old.pop("som_"), "answers": old.pop("_unit_answers"), "prior": old.pop("_prior")}
    return state | {"fields": fields} | ({"classes": old.pop("classes_")} if "classes_" in old else {})


def _clustering(old: State) -> State:
    return {
        "som": old.pop("som_"),
        "unit_labels": old.pop("unit_labels_"),
        **_some(old.pop("groups_"), "unit_regions", "regions", "centres"),
        **_some(old.pop("profiles_"), "sizes", "means", "overall", "deviation"),
    }


# Each takes an estimator's fitted attributes, and gives them as version 2 of the model file has them.
_FITTED_STATE = {
    "SOM": _map,
    "SOMClassifier": _predictor,
    "SOMRegressor": _predictor,
    "SOMClustering": _clustering,
}
