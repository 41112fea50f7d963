"""The adapter for Dask arrays and frames."""

from functools import partial
from typing import TYPE_CHECKING

import dask
import numpy as np
import pandas as pd

from ..columns import Schema
from ..columns.chunk_file import Values
from ..columns.encoding import schema_from_texts, texts_in
from ..columns.frames import Frame
from ..engine.dask import DaskSource, Partitions, partitions
from ..engine.source import Matrix, as_kernel_rows
from . import arrays
from .dataset import Dataset, Labels, Weights

if TYPE_CHECKING:
    from dask.array import Array
    from dask.dataframe import DataFrame

type Collection = Array | DataFrame
type Partition = np.ndarray | pd.DataFrame


def read(X: Collection, schema: Schema | None, y: Labels | None, weights: Weights | None) -> Dataset:
    """The rows, labels and weights are computed in one go, as a shuffle has another order each time."""
    if X.ndim != 2:
        raise ValueError(f"A Dask collection needs rows and columns, but this one has {X.ndim} dimensions.")
    if names := [name for name in (y, weights) if isinstance(name, str)]:
        found = {name: arrays.place_of(name, outline(X).names) for name in names}
        X = X.optimize()
        y, weights = (X[X.columns[found[one]]] if isinstance(one, str) else one for one in (y, weights))
        if not (schema and schema.names):
            X = X.drop(columns=X.columns[list(found.values())].tolist())
    schema = schema or _learn(X)
    schema.places_in(outline(X))
    lazy = [column for column in (y, weights) if dask.is_dask_collection(column)]
    # Optimized one by one, the collections would each shuffle for themselves.
    others = [partitions(column, optimized=False) for column in lazy]
    rows, computed = Partitions.computed(partitions(X, not lazy), partial(_encoded, schema), others)
    columns = iter(map(_joined, computed))
    y, weights = (next(columns) if dask.is_dask_collection(one) else one for one in (y, weights))
    return Dataset(schema, DaskSource(rows, names=schema.names and schema.feature_names), X, y, weights)


def outline(X: Collection) -> Frame:
    """A table with the columns of `X`, and none of its rows."""
    if not hasattr(X, "columns"):
        return Frame(np.empty((0, X.shape[-1]), X.dtype), None)
    return Frame(X._meta, Frame.of(X._meta.reindex([0])).names)


def _learn(X: Collection) -> Schema:
    """The columns, and the categories of all partitions together."""
    table, tables = outline(X), partitions(X)
    dtypes = X.dtypes if table.is_frame else [X.dtype]
    numeric = all(dtype.kind in ("fiu" if table.is_frame else "fiub") for dtype in dtypes)
    return schema_from_texts(table, [] if numeric else dask.compute(*map(dask.delayed(_texts), tables)))


def _texts(partition: Partition) -> dict[int, set[str]]:
    return texts_in(Frame.of(partition)) if len(partition) else {}


def _encoded(schema: Schema, partition: Partition) -> Matrix:
    if not len(partition):
        return np.empty((0, len(schema.owners)), np.float32)
    matrix = arrays.read(partition, schema, None, None).raw.matrix
    return matrix if schema.categories else as_kernel_rows(matrix[:])


def _joined(parts: list[Values]) -> Values:
    is_pandas = isinstance(parts[0], pd.Series | pd.DataFrame)
    return pd.concat(parts, ignore_index=True) if is_pandas else np.concatenate(parts)
