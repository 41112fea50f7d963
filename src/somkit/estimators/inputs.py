"""From whatever a map is given as `X` to a `Source`. Each kind's library is imported only when it is met."""

import copy
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, TypeVar

import narwhals as nw
import numpy as np

from .. import checks
from ..columns import Schema
from ..columns.frames import Table
from ..columns.names import find, listed
from ..engine.source import Source

if TYPE_CHECKING:
    from .som import SOM

Method = TypeVar("Method", bound=Callable[..., Any])

_KINDS = {"dask": "dask", "torch": "tensor", "scipy": "sparse"}


def _kind(X: Any) -> str:
    if type(X) is np.ndarray:
        return "memory"
    if isinstance(X, Source):
        return "source"
    first = X[0] if isinstance(X, list) and X else X
    if isinstance(first, str | os.PathLike) or hasattr(type(X), "spooled"):
        return "files"
    packages = (cls.__module__.partition(".")[0] for cls in type(X).__mro__)
    return next((_KINDS[package] for package in packages if package in _KINDS), "memory")


def learn(X: Any) -> tuple[Schema, Any]:
    """The columns of `X`, and `X` in a form that need not be read again."""
    kind = _kind(X)
    if kind == "files":
        spool = _scanned(X).spooled()
        return spool.features(), spool
    if kind == "dask":
        from ..engine import dask as cluster

        return cluster.learn(X), X
    X = _from_tensor(X) if kind == "tensor" else X
    return Schema(X.shape[-1]) if kind == "sparse" else Schema.learn(X), X


def spooled(X: Any, features: Schema | None = None, aside: Sequence[str] = ()) -> Any:
    """Table files as a `Spool`, with the columns named in `aside` beside the features; else `X` itself."""
    return _scanned(X).spooled(features, aside) if _kind(X) == "files" else X


def read_once(X: Any, y: Any = None, features: Schema | None = None) -> tuple[Any, Any]:
    """`X` in a form that need not be read again, and `y`. Text as `y` names a column, which `X` then lacks.

    `features` are those of the map, if it is trained already.
    """
    kind, names = _kind(X), [y] if isinstance(y, str) else []
    if kind == "files":
        spool = spooled(X, features, names)
        return spool, spool.aside[y] if names else y
    X = _from_tensor(X) if kind == "tensor" else X
    if not names:
        return X, y
    table = Table(X, list(map(str, getattr(X, "columns", ())))) if kind != "memory" else Table.of(X)
    if not table.names:
        raise ValueError(f"y names the column {y!r}, but X has no column names.")
    if len(places := find(names, table.names)[0]) != 1:
        raise ValueError(f"y names the column {y!r}, but X has {listed(table.names)}.")
    name = table.data.columns[places[0]]
    if isinstance(table.data, nw.DataFrame):
        return table.data.drop(name).to_native(), table.column(places[0])
    return table.data.drop(columns=name), X[name].compute() if kind == "dask" else X[name]


def count_rows(X: Any) -> int:
    """The rows of whatever `read_once` gives."""
    kind = _kind(X)
    if kind == "dask" and not hasattr(X, "columns"):
        return len(X.compute_chunk_sizes() if np.isnan(X.shape[0]) else X)
    return Table.of(X).data.shape[0] if kind == "memory" else X.shape[0] if kind == "sparse" else len(X)


def source_of(features: Schema, X: Any, sample_weight: Any = None, n_jobs: Any = None) -> Source:
    """`X` as rows of these features."""
    if (kind := _kind(X)) == "source":
        if X.n_features != (expected := len(features.owners)):
            raise ValueError(f"The rows have {X.n_features} features, but the map has {expected}.")
        if sample_weight is None:
            return X
        return replace(X, weights=checks.sample_weights(sample_weight, X.n_rows))
    matrix: Any
    make: Any = Source
    if kind == "files":
        from ..data.spool import SpooledRows

        matrix = SpooledRows(features, _scanned(X).spooled(features))
    elif kind == "dask":
        from ..engine.dask import DaskSource, Partitions

        matrix, make = Partitions(features, X), DaskSource
    elif kind == "sparse":
        from ..engine.sparse import SparseMatrix, SparseSource

        matrix, make = SparseMatrix(X), SparseSource
        features.places_in(Table(X, None))
        if features.categories:
            raise ValueError("This map has categorical columns, which a sparse matrix cannot hold.")
    else:
        matrix = features.encode(_from_tensor(X) if kind == "tensor" else X)
    weights = checks.sample_weights(sample_weight, matrix.shape[0])
    return make(matrix, weights, checks.job_count(n_jobs), features.names and features.feature_names)


def _scanned(X: Any) -> Any:
    if hasattr(X, "spooled"):
        return X
    from ..data.files import scan_table

    return scan_table(X)


def _from_tensor(X: Any) -> Any:
    return (X.float() if X.is_floating_point() and X.element_size() < 4 else X).numpy(force=True)


def check_device(name: Any) -> Any:
    """The Torch device of this name, or None for "cpu"."""
    if name == "cpu":
        return None
    if not isinstance(name, str) or not re.fullmatch(r"cuda(:(0|[1-9]\d?))?|mps|torch:cpu", name):
        raise ValueError(f"device must be 'cpu', 'cuda', 'cuda:N', 'mps' or 'torch:cpu', not {name!r}.")
    try:
        from ..engine.torch import Device
    except ImportError as error:
        raise ImportError(f"The device {name!r} needs an extra: pip install 'somkit[gpu]'") from error
    return Device.named(name)


def on_device(source: Source, name: Any) -> Source:
    """The same rows, to be searched and summed on that device."""
    if (device := check_device(name)) is None:
        return source
    from ..engine.torch import TorchSource

    if isinstance(source, TorchSource):
        return source
    if type(source) is not Source:
        raise ValueError(f"Sparse and Dask rows need device='cpu', not {name!r}.")
    return TorchSource(source.matrix, source.weights, source.n_jobs, source.names, device=device)


def decoded(som: "SOM", X: Any, missing_only: bool) -> Any:
    """A table like `X` with the values of each row's winner, in all its cells or in the missing ones."""
    kind = _kind(X)
    if kind not in ("memory", "tensor"):
        raise TypeError(
            "quantize and impute give a full table, so they take an array or a frame in memory. "
            "Pass a part at a time, or look up codebook_[predict(X)]."
        )
    X = _from_tensor(X) if kind == "tensor" else X
    units = som.predict(X)
    return som.features_.decode(X, som.codebook_, units, missing_only)


def lazy_on_dask(method: Method) -> Method:
    """Make a method that answers row by row give a lazy Dask array for a Dask array or frame."""

    @wraps(method)
    def answer(model: Any, X: Any) -> Any:
        if _kind(X) != "dask":
            return method(model, X)
        from ..engine import dask as cluster

        model.require_fitted()
        serial = som = copy.copy(getattr(model, "som_", model)).set_params(n_jobs=1)  # Dask has the threads
        if hasattr(model, "som_"):
            serial = copy.copy(model)
            serial.som_ = som
        som.features_.places_in(cluster.outline(X))
        like = method(serial, np.full((1, som.n_features_in_), np.nan))[:0]
        return cluster.lazily(partial(method, serial), X, like)

    return answer  # type: ignore[return-value]
