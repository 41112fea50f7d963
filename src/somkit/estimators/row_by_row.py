"""Answers in the form of the input: lazy for a Dask collection, and shaped for a field or a raster."""

import copy
from collections.abc import Callable, Mapping
from functools import partial, wraps
from typing import Protocol, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ..data.adapters import adapter_name
from ..data.dataset import Data, Dataset
from ..engine.source import Source
from .fitted import FittedMap

type Axes = Mapping[str, ArrayLike]  # the name and the labels of each axis of one row's answer


class HasMap(Protocol):
    """A map, or an estimator that is built on one."""

    def own_map(self) -> FittedMap: ...

    def with_map(self, som: FittedMap) -> Self: ...


def row_by_row[Method: Callable[..., np.ndarray]](
    name: str, axes: Callable[..., Axes] = lambda _: {}
) -> Callable[[Method], Method]:
    """Mark a method that answers each row by itself, so that its answers take the form of the input.

    `name` is what a DataArray of the answers is called, and `axes` gives the estimator's further axes.
    """

    def decorate(method: Method) -> Method:
        @wraps(method)
        def answer(model: HasMap, X: Data, **beside: object) -> object:
            adapter = adapter_name(X) if all(given is None for given in beside.values()) else None
            if adapter in ("xarray", "rasters", "scans"):
                data = model.own_map().dataset(X)
                return shaped(method(model, data), data, name, axes(model))
            if adapter == "dask":
                return _lazy(getattr(type(model), method.__name__), model, X)
            return method(model, X, **beside)

        return cast(Method, answer)

    return decorate


def shaped(answers: np.ndarray, data: Dataset, name: str, axes: Axes | None = None) -> np.ndarray:
    """One answer for each row, in the shape and with the coordinates of a field's or a raster's samples."""
    return answers if data.samples is None else data.samples.shaped(answers, name, axes)


def _lazy(method: Callable[..., np.ndarray], model: HasMap, X: Data) -> object:
    from ..data.dask import outline
    from ..engine.dask import lazily

    som = copy.copy(model.own_map()).set_params(n_jobs=1)  # Dask has the threads
    serial = model.with_map(som)
    som.features_.places_in(outline(X))  # refuses the wrong columns now, not at the time of computing
    like = method(serial, Source(np.full((1, len(som.features_.axes.owners)), np.nan)))[:0]
    return lazily(partial(method, serial), X, like)
