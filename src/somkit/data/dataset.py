"""The rows of one table as a map reads them, whatever kind of input they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from narwhals.typing import IntoFrame
from numpy.typing import ArrayLike

from .. import checks
from ..columns import Schema
from ..columns.chunk_file import MatrixFile
from ..columns.chunked import AnyColumn, Column, derived, part
from ..columns.encoding import EncodedRows
from ..columns.frames import Frame
from ..columns.schema import is_among
from ..engine.chunks import SourceChunks
from ..engine.memo import Memo
from ..engine.search import Search
from ..engine.source import Mapped, Matrix, Source
from ..types import Indices, Mask, Paths
from .samples import Samples

_MOST_BYTES_KEPT = 1 << 26
_CELLS_KEPT_AT_ONCE = 1 << 22
_CELLS_TO_EMBED = 1 << 21


class Shaped(Protocol):
    """Another library's rows: a sparse matrix, a Dask collection, a Torch tensor or an AnnData."""

    @property
    def shape(self) -> tuple[object, ...]: ...


class Described(Protocol):
    """An input with options for reading it, as `scan_table`, `scan_field` and `from_anndata` give."""

    ADAPTER: ClassVar[str]


# What an estimator, a metric or a plot takes as `X`.
type Data = ArrayLike | IntoFrame | Paths | Shaped | Described | Frame | Dataset | Source
# A value for each row, or the name of the column of `X` that has them: `y`, `groups`, `times`.
type Labels = ArrayLike | Column | str
type Weights = Labels
# Measurement errors: an array of the shape of `X`, or the names of their columns, perhaps by feature.
type Errors = ArrayLike | IntoFrame | str | Sequence[str] | Mapping[str, str]


class _Kept(NamedTuple):
    key: tuple[object, ...]
    features: Source
    owners: tuple[Source, Schema]  # so that the ids in the key stay taken


@dataclass(eq=False)
class Dataset:
    """A schema, the rows that it describes, and what else the table says of each row.

    An adapter makes one from each kind of input; see `adapters.read`. The rows are encoded once, and every
    method of a model takes a dataset as `X`. A column is an array, a Series or a `ChunkedColumn`.

    Attributes
    ----------
    schema : Schema
    raw : the rows in the columns' own units, with categories one-hot coded
    table : the columns that `raw` was made from: an array, a frame, a `Spool` or a Dask collection
    y : the column of labels or targets, or None
    weights : how much each row counts, as given, or None
    columns : further columns by name, such as those that a report shows
    placed : the clusters that have been found in these rows, which a report on them need not repeat
    samples : where the rows lie, if they are the samples of a field or the pixels of a raster
    errors : the measurement error of each of `raw`'s cells, or None; see `data.errors`
    """

    schema: Schema
    raw: Source
    table: Any = None
    y: AnyColumn = None
    weights: AnyColumn = None
    columns: Mapping[str, AnyColumn] = field(default_factory=dict)
    placed: Any = field(default=None, init=False, repr=False)
    samples: Samples | None = None
    errors: Matrix | None = None
    # The transformed rows, for one key at most. The copies of this dataset share them.
    _kept: list[_Kept] = field(default_factory=list, repr=False)
    _memo: list[Memo] = field(default_factory=list, repr=False)

    def __len__(self) -> int:
        return self.raw.n_rows

    @property
    def is_sparse(self) -> bool:
        """Whether the rows came as a sparse matrix, whose zeros a transform would fill."""
        return hasattr(self.table, "nnz")

    @property
    def _features(self) -> Source:
        if not self._kept or self._kept[0].key != self._key:
            self._keep(self._transformed())
        return self._kept[0].features

    @property
    def _key(self) -> tuple[object, ...]:
        schema, embedding = self.schema, self.schema.embedding
        return (
            id(self.raw),
            embedding and id(embedding.projection),
            schema.transforms,
            schema.codes,
            schema.missing,
        )

    def _keep(self, features: Source) -> None:
        self._kept[:] = [_Kept(self._key, features, (self.raw, self.schema))]

    def _transformed(self) -> Source:
        if self.schema.embedding is None:
            return self.raw.mapped(self.schema.to_features)
        # Coordinates are few beside the columns, and dear, so they are worked out once and kept.
        step = max(_CELLS_TO_EMBED // self.raw.n_features, 1)
        blocks = (self.raw.block(start, min(start + step, len(self))) for start in range(0, len(self), step))
        return Source(np.vstack([self.schema.to_features(block.rows) for block in blocks]))

    def source(self, n_jobs: int | None = None) -> Source:
        """The rows as the map compares them, with their weights."""
        rows = self._features if self.schema.changes_values else self.raw
        rows = replace(rows, memo=self._memo[0]) if self._memo else rows
        return rows.for_job(checks.sample_weights(self.weights, len(self)), checks.job_count(n_jobs))

    def remember_winners(self, search: Search, rows: Source, k: int = 1) -> None:
        """Find the `k` nearest units of its `rows` now, for it and its copies to repeat from memory.

        Rows on a cluster or a GPU are searched where they are, each time.
        """
        if type(rows) is Source:
            self._memo[:] = [Memo.of(search, rows, k)]

    def sparse_source(self, n_jobs: int | None = None) -> Source | None:
        """`source` as sparse rows, where hundreds of one-hot features make those quicker to sum."""
        matrix = self.raw.matrix
        if not isinstance(matrix, EncodedRows) or (rows := matrix.as_sparse(self.schema)) is None:
            return None
        from ..engine.sparse import SparseMatrix, SparseSource

        dense = self.source(n_jobs)
        return SparseSource(SparseMatrix(rows), dense.weights, dense.n_jobs, dense.names)

    def values(self, n_jobs: int | None = None) -> Source:
        """The rows in the columns' own units, with their weights, and NaN for a marked missing value."""
        rows = self.raw.mapped(self.schema.without_marks) if self.schema.changes_values else self.raw
        return rows.for_job(checks.sample_weights(self.weights, len(self)), checks.job_count(n_jobs))

    def numbers(self, place: int) -> AnyColumn:
        """The numeric column at `place` in its own units, with NaN for a missing value; not for Dask rows."""
        outline = getattr(self.table, "outline", self.table)
        values = self.table.numbers(self.schema.places_in(outline)[place])
        marks = self.schema.marks_of(place)
        return (
            derived(lambda some: np.where(is_among(some, marks), np.nan, some), values) if marks else values
        )

    def missing_cells(self) -> Mask:
        """Which cells have no value, (rows, columns), for a table that is in memory."""
        firsts = self.schema.firsts
        return np.vstack(self.values().total(lambda block: [np.isnan(block.rows[:, firsts])]))

    def under(self, schema: Schema) -> Dataset:
        """The same rows under a schema with the same columns and categories."""
        return self if schema is self.schema else replace(self, schema=schema)

    def beside(self, y: Labels | None, weights: Weights | None) -> Dataset:
        """The same rows with these labels and weights."""
        if y is self.y and weights is self.weights:
            return self
        return replace(self, y=y, weights=weights)

    def for_many_passes(self) -> Dataset:
        """A dataset that keeps its transformed rows: in memory if few, and a table's in a temporary file."""
        if self.schema.changes_values:
            rows = self._features.ready_for_many_passes()
            if self.schema.transforms and type(rows) is Source and isinstance(rows.matrix, Mapped):
                if 4 * rows.n_rows * rows.n_features <= _MOST_BYTES_KEPT:
                    rows = rows.in_memory()
                elif self.schema.reading and not (self.schema.categories or self.is_sparse):
                    rows = replace(rows, matrix=_on_disk(rows))
            self._keep(rows)
        return self

    def take(self, rows: Indices) -> Dataset:
        """The chosen rows, few enough for memory, with their labels and weights."""
        matrix = self.raw.matrix
        chosen = matrix.take(rows) if isinstance(matrix, EncodedRows) else self.raw.take(rows).all_rows()
        raw = Source(chosen, names=self.raw.names)
        errors = None if self.errors is None else Source(self.errors).take(rows).all_rows()
        some = Dataset(self.schema, raw, None, part(self.y, rows), part(self.weights, rows), errors=errors)
        if self.schema.embedding:
            some._keep(self._features.take(rows))
        return some


def _on_disk(source: Source) -> MatrixFile:
    """The rows in a temporary file, where reading them costs less than making them again."""
    file, step = MatrixFile(source.n_features), _CELLS_KEPT_AT_ONCE // source.n_features + 1
    for start in range(0, source.n_rows, step):
        file.append(*SourceChunks(source)[start : start + step].total(lambda block: [block.rows]))
    return file
