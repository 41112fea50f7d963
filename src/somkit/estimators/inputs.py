"""From whatever a map is given as `X` to a `Source`. Each kind's library is imported only when it is met."""

import copy
import os
import re
from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..engine.source import Source
from ..features import Features
from ..features.tables import Table
from . import checks

if TYPE_CHECKING:
    from .som import SOM

Method = TypeVar("Method", bound=Callable[..., Any])

_KINDS = {"dask": "dask", "torch": "tensor", "scipy": "sparse"}


def _kind(X: Any) -> str:
    if type(X) is np.ndarray:
        return "memory"
    first = X[0] if isinstance(X, list) and X else X
    if isinstance(first, str | os.PathLike) or hasattr(type(X), "spooled"):
        return "files"
    packages = (cls.__module__.partition(".")[0] for cls in type(X).__mro__)
    return next((_KINDS[package] for package in packages if package in _KINDS), "memory")


def learn(X: Any) -> tuple[Features, Any]:
    """The columns of `X`, and `X` in a form that need not be read again."""
    kind = _kind(X)
    if kind == "files":
        spool = _scanned(X).spooled()
        return spool.features(), spool
    if kind == "dask":
        from ..engine import cluster

        return cluster.learn(X), X
    X = _from_tensor(X) if kind == "tensor" else X
    return Features(X.shape[-1]) if kind == "sparse" else Features.learn(X), X


def source_of(features: Features, X: Any, sample_weight: Any = None, n_jobs: Any = None) -> Source:
    """`X` as rows of these features."""
    kind = _kind(X)
    matrix: Any
    make: Any = Source
    if kind == "files":
        from ..features.spool import SpooledRows

        matrix = SpooledRows(features, _scanned(X).spooled(features))
    elif kind == "dask":
        from ..engine.cluster import ClusterSource, Partitions

        matrix, make = Partitions(features, X), ClusterSource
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
    from ..formats.tables.scanning import scan_table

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
        from ..engine.device import Device
    except ImportError as error:
        raise ImportError(f"The device {name!r} needs an extra: pip install 'somkit[gpu]'") from error
    return Device.named(name)


def on_device(source: Source, name: Any) -> Source:
    """The same rows, to be searched and summed on that device."""
    if (device := check_device(name)) is None:
        return source
    from ..engine.device import DeviceSource

    if type(source) is not Source:
        raise ValueError(f"Sparse and Dask rows need device='cpu', not {name!r}.")
    return DeviceSource(**vars(source), device=device)


def decoded(som: "SOM", X: Any, gaps_only: bool) -> Any:
    """A table like `X` with the values of each row's winner, in all its cells or in the missing ones."""
    kind = _kind(X)
    if kind not in ("memory", "tensor"):
        raise TypeError(
            "quantize and impute give a full table, so they take an array or a frame in memory. "
            "Pass a part at a time, or look up codebook_[predict(X)]."
        )
    X = _from_tensor(X) if kind == "tensor" else X
    units = som.predict(X)
    return som.features_.decode(X, som.codebook_, units, gaps_only)


def lazy_on_dask(method: Method) -> Method:
    """Make a method that answers row by row give a lazy Dask array for a Dask array or frame."""

    @wraps(method)
    def answer(som: "SOM", X: Any) -> Any:
        if _kind(X) != "dask":
            return method(som, X)
        from ..engine import cluster

        som.require_fitted()
        som.features_.places_in(cluster.outline(X))
        serial = copy.copy(som).set_params(n_jobs=1)  # the workers' threads are Dask's to share out
        like = method(serial, np.full((1, som.n_features_in_), np.nan))[:0]
        return cluster.lazily(partial(method, serial), X, like)

    return answer  # type: ignore[return-value]
