"""The adapter for SciPy's sparse matrices."""

from typing import Any

from ..columns import Schema
from ..columns.frames import Frame
from ..engine.sparse import SparseMatrix, SparseSource
from .arrays import place_of
from .dataset import Dataset


def read(X: Any, schema: Schema | None, y: Any, weights: Any) -> Dataset:
    for name in (y, weights):
        if isinstance(name, str):
            place_of(name, None)
    matrix = SparseMatrix(X)
    schema = schema or Schema(matrix.shape[1])
    schema.places_in(Frame(X, None))
    if schema.categories:
        raise ValueError("This map has categorical columns, which a sparse matrix cannot hold.")
    return Dataset(schema, SparseSource(matrix, names=schema.names), X, y, weights)
