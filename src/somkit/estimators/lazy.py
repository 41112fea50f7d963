"""Answers for a Dask collection, which are computed only when they are asked for."""

import copy
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

import numpy as np

from ..data.adapters import adapter_name
from ..engine.source import Source


def lazy_on_dask[Method: Callable[..., Any]](method: Method) -> Method:
    """Make a method that answers row by row give a lazy Dask array for a Dask array or frame."""

    @wraps(method)
    def answer(model: Any, X: Any) -> Any:
        if adapter_name(X) != "dask":
            return method(model, X)
        from ..data.dask import outline
        from ..engine.dask import lazily

        model.require_fitted()
        serial = som = copy.copy(getattr(model, "som_", model)).set_params(n_jobs=1)  # Dask has the threads
        if hasattr(model, "som_"):
            serial = copy.copy(model)
            serial.som_ = som
        som.features_.places_in(outline(X))
        like = method(serial, Source(np.full((1, len(som.features_.owners)), np.nan)))[:0]
        return lazily(partial(getattr(type(model), method.__name__), serial), X, like)

    return cast(Method, answer)
