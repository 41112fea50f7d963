"""From whatever is given as `X` to a `Dataset`. An adapter's library is imported only when it is met."""

import os
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np

from ..columns import Schema
from ..types import Numbers
from .dataset import Data, Dataset, Labels, Weights
from .fields import names_field
from .torch import as_array

# The module in this package that reads the objects of each library; `arrays` reads all others.
_BY_LIBRARY = {"anndata": "anndata", "dask": "dask", "scipy": "sparse", "torch": "torch", "xarray": "xarray"}


class Adapter(Protocol):
    """A module that reads one kind of input."""

    def read(self, X: Any, schema: Schema | None, y: Labels | None, weights: Weights | None) -> Dataset:
        """As `adapters.read`."""


def read(
    X: Data, schema: Schema | None = None, y: Labels | None = None, weights: Weights | None = None
) -> Dataset:
    """The rows of `X` under the `schema` of a fitted map or, without one, with the columns that it has.

    `y` and `weights` have a value for each row, or name the column of `X` that has. It is then no feature.
    """
    y, weights = on_host(y), on_host(weights)
    if not isinstance(X, Dataset):
        return _adapter(adapter_name(X)).read(X, schema, y, weights)
    if schema is None or schema is X.schema:
        return X.beside(y, weights)
    if (schema.n_columns, schema.names, schema.categories) == _encoding(X.schema):
        return X.under(schema).beside(y, weights)
    return replace(read(X.table, schema, y, weights), columns=X.columns)


def on_host[Given](values: Given) -> Given | Numbers:
    """A tensor from any device as a NumPy array, and anything else as it is."""
    return as_array(values) if _for_type(cast(type, type(values))) == "torch" else values


def adapter_name(X: object) -> str:
    """Which adapter reads `X`."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    if isinstance(first, str | os.PathLike):
        return "xarray" if names_field(first) else "scans"
    return "rasters" if isinstance(X, np.ndarray) and X.ndim == 3 else _for_type(cast(type, type(X)))


@cache
def _for_type(kind: type) -> str:
    if own := getattr(kind, "ADAPTER", None):  # somkit's own inputs name theirs
        return own
    libraries = (cls.__module__.partition(".")[0] for cls in kind.__mro__)
    return next((_BY_LIBRARY[library] for library in libraries if library in _BY_LIBRARY), "arrays")


@cache
def _adapter(name: str) -> Adapter:
    return import_module(f"{__package__}.{name}")


def _encoding(schema: Schema) -> tuple[object, ...]:
    return schema.n_columns, schema.names, schema.categories
