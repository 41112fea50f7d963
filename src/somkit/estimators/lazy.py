"""Answers in the form of the input: lazy for a Dask collection, and shaped for a field or a raster."""

import copy
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

import numpy as np

from ..data.adapters import adapter_name
from ..data.dataset import Dataset
from ..engine.source import Source


def lazy_on_dask[Method: Callable[..., Any]](method: Method) -> Method:
    """Make a method that answers row by row lazy for a Dask collection, and `shaped` for other inputs."""

    @wraps(method)
    def answer(model: Any, X: Any, **beside: Any) -> Any:
        if any(given is not None for given in beside.values()):
            return method(model, X, **beside)
        if (adapter := adapter_name(X)) in ("xarray", "rasters", "scans"):
            model.require_fitted()
            data = getattr(model, "som_", model).dataset(X)
            return shaped(model, method.__name__, method(model, data), data)
        if adapter != "dask":
            return method(model, X)
        from ..data.dask import outline
        from ..engine.dask import lazily

        model.require_fitted()
        serial = som = copy.copy(getattr(model, "som_", model)).set_params(n_jobs=1)  # Dask has the threads
        if hasattr(model, "som_"):
            serial = copy.copy(model)
            serial.som_ = som
        som.features_.places_in(outline(X))
        like = method(serial, Source(np.full((1, len(som.features_.axes.owners)), np.nan)))[:0]
        return lazily(partial(getattr(type(model), method.__name__), serial), X, like)

    return cast(Method, answer)


def shaped(model: Any, method: str, answers: np.ndarray, data: Dataset) -> Any:
    """What a method says of each row, in the shape and with the coordinates of a field's or raster's rows."""
    if data.samples is None:
        return answers
    if method == "transform":
        return data.samples.shaped(answers, "position", {"axis": ["x", "y"]})
    if method == "predict_proba":
        return data.samples.shaped(answers, "probability", {"class": model.classes_})
    more = {"target": model.targets_} if len(getattr(model, "targets_", ())) > 1 else {}
    if method == "predict_quantiles":
        return data.samples.shaped(answers, "prediction", more | {"quantile": np.ravel(model.quantiles)})
    predicted = {"SOM": "unit", "SOMClustering": "cluster"}.get(model.KIND, "prediction")
    return data.samples.shaped(answers, predicted if method == "predict" else "novelty", more)
