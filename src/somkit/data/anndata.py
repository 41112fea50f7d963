"""The adapter for AnnData: `X`, a layer or an entry of `obsm`, dense or sparse, with its columns' names."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ..columns import Schema
from ..columns.names import match_columns
from ..tables.options import TableOptions
from ..tables.readers.anndata import Annotated
from . import arrays, sparse
from .dataset import Dataset, Labels, Weights

if TYPE_CHECKING:
    from anndata import AnnData


@dataclass(frozen=True)
class AnnDataMatrix:
    """One matrix of an AnnData. `from_anndata` makes one."""

    ADAPTER: ClassVar[str] = "anndata"

    adata: AnnData
    key: str | None


def from_anndata(adata: AnnData, matrix: str | None) -> AnnDataMatrix:
    """A layer or an entry of `obsm` as the `X` of any estimator: ``fit(from_anndata(adata, "X_pca"))``.

    The model remembers which, so from then on it takes the AnnData itself. That also does for ``adata.X``.

    Parameters
    ----------
    adata : an AnnData, in memory or backed by a file
    matrix : the name of a layer or of an entry of `obsm`; None for `X`
    """
    return AnnDataMatrix(adata, matrix)


def read(
    X: AnnData | AnnDataMatrix, schema: Schema | None, y: Labels | None, weights: Weights | None
) -> Dataset:
    """`y` and `weights` may name columns of `obs`."""
    adata, key = (X.adata, X.key) if isinstance(X, AnnDataMatrix) else (X, None)
    _, matrix, names, obs = Annotated.of(adata, key or (schema.reading.get("sheet") if schema else None))
    y, weights = (
        obs.iloc[:, arrays.place_of(one, list(obs))] if isinstance(one, str) else one for one in (y, weights)
    )
    if len(set(names)) < len(names):
        raise ValueError("Some variables have the same name. Call adata.var_names_make_unique() first.")
    if schema and schema.names and schema.names != names:
        matrix, names = matrix[:, match_columns(schema.names, names)], schema.names
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix  # sparse, and backed by a file
    if issparse(matrix):
        data = sparse.read(matrix, schema or Schema(len(names), names), y, weights)
    else:
        data = arrays.read(pd.DataFrame(np.asarray(matrix), columns=names, copy=False), schema, y, weights)
    if schema is None and key:
        return data.under(replace(data.schema, reading=TableOptions(sheet=key).to_remember()))
    return data
