"""The adapter for SciPy's sparse matrices."""

from scipy.sparse import sparray, spmatrix

from ..columns import Schema
from ..columns.frames import Frame
from ..engine.sparse import SparseMatrix, SparseSource
from .arrays import place_of
from .dataset import Dataset, Labels, Weights


def read(X: sparray | spmatrix, schema: Schema | None, y: Labels | None, weights: Weights | None) -> Dataset:
    """The rows stay sparse. They have no column names, so `y` and `weights` cannot be names."""
    for name in (y, weights):
        if isinstance(name, str):
            place_of(name, None)
    matrix = SparseMatrix(X)
    schema = schema or Schema(matrix.shape[1])
    schema.places_in(Frame(X, None))
    if schema.categories:
        raise ValueError("This map has categorical columns, which a sparse matrix cannot hold.")
    return Dataset(schema, SparseSource(matrix, names=schema.names), X, y, weights)
