"""AnnData, in memory or as an .h5ad file: one of its matrices, and `obs` as further columns."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ...columns.names import free_names
from ...extras import needing
from ..cells import Cells
from ..limits import check_shape
from ..options import TableOptions
from .binary import frame_cells, item_names, npy_cells
from .choosing import named
from .failures import reading_as
from .sections import Sections, slices

if TYPE_CHECKING:
    from anndata import AnnData

type Matrix = Any  # an array, a sparse matrix or a frame, in memory or in the file

ANNOTATION = "in obs"  # why such a column is no feature


class Annotated(NamedTuple):
    """A matrix, dense or sparse, that gives rows for a slice; its columns' names; and its rows' `obs`."""

    key: str
    matrix: Matrix
    names: list[str]
    obs: pd.DataFrame

    @classmethod
    def of(cls, adata: AnnData, key: str | None) -> Self:
        """`key` names a layer or an entry of `obsm`; by default it is `X`."""
        key, matrix, is_by_variable = _chosen(adata.X, adata.layers, adata.obsm, key)
        return cls._named(key, matrix, adata.var_names if is_by_variable else None, adata.obs)

    @classmethod
    def _named(cls, key: str, matrix: Matrix, variables: pd.Index | None, obs: pd.DataFrame) -> Self:
        if len(matrix.shape) != 2:
            raise ValueError(f"{key!r} has the shape {matrix.shape}, not rows and columns.")
        if isinstance(matrix, pd.DataFrame):
            matrix, variables = matrix.to_numpy(), matrix.columns
        names = item_names(key, matrix.shape[1]) if variables is None else list(map(str, variables))
        return cls(key, matrix, names, obs)

    def cells(self, rows: slice = slice(None)) -> Cells:
        """These rows of the matrix, dense, and of `obs`."""
        check_shape(len(obs := self.obs.iloc[rows]), len(self.names))
        block = self.matrix[rows]
        cells = npy_cells(block.toarray() if hasattr(block, "toarray") else np.asarray(block))
        beside = frame_cells(obs.reset_index(names=free_names([obs.index.name or "obs_names"], obs.columns)))
        others = free_names(beside.names, self.names)
        cells.names, cells.columns = self.names + others, cells.columns + beside.columns
        cells.not_features = dict.fromkeys(others, ANNOTATION) | {others[0]: "identifier"}
        return cells


def _chosen(
    X: Matrix, layers: Mapping[str | None, Matrix], obsm: Mapping[str, Matrix], key: str | None
) -> tuple[str, Matrix, bool]:
    matrices = {"X": X} if X is not None else {}
    matrices |= {name: layers[name] for name in layers if name} | dict(obsm)
    if not matrices or (key is None and X is None):
        raise ValueError(f"It has no X. Choose one of its other matrices, if any: {', '.join(matrices)}.")
    key = list(matrices)[named(list(matrices), key or "X", "matrix")]
    return key, matrices[key], key not in obsm


def wanted_matrix(options: TableOptions) -> str | None:
    """The one that is asked for, or else the one that a model was trained on."""
    return options.sheet or options.known.reading.get("sheet")


@contextmanager
def _opened(file: Path | io.BytesIO, options: TableOptions) -> Iterator[Annotated]:
    """The file, of whose matrix only those rows are read that are asked for."""
    with needing("anndata", "An AnnData file"):
        import h5py
        from anndata.io import read_elem, sparse_dataset
    with reading_as("an AnnData file"):
        opened = h5py.File(file, "r")
        obs, variables = (pd.DataFrame(read_elem(opened[name])) for name in ("obs", "var"))
    with opened:
        stored = opened.get("X"), opened.get("layers", {}), opened.get("obsm", {})
        key, matrix, is_by_variable = _chosen(*stored, wanted_matrix(options))
        if isinstance(matrix, h5py.Group):
            matrix = (sparse_dataset if "indptr" in matrix else read_elem)(matrix)
        yield Annotated._named(key, matrix, variables.index if is_by_variable else None, obs)


def read_h5ad(data: bytes, options: TableOptions) -> Cells:
    """Read one matrix of an .h5ad file, and its `obs`."""
    with _opened(io.BytesIO(data), options) as annotated:
        return annotated.cells()


class H5adSections(Sections):
    """Opening the file reads all of `obs`, so it is done once."""

    starts = (0,)
    fewest_rows = 1024

    def __init__(self, file: Path, options: TableOptions) -> None:
        super().__init__(file, options)
        with _opened(file, options) as annotated:
            self.n_records, self.width = len(annotated.obs), len(annotated.names)

    def read(self, records: range) -> Iterator[Cells]:
        with _opened(self.file, self.options) as annotated:
            yield from map(annotated.cells, slices(records))
