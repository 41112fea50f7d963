"""A source as a long column, so that it can be worked through beside labels and other columns."""

from dataclasses import dataclass, replace

import numpy as np

from ..columns.chunk_file import RowIndex
from ..columns.chunked import ChunkedColumn
from ..types import Numbers
from .source import Matrix, Source


class SourceChunks(ChunkedColumn):
    """Indexing it gives a `Source` of those rows, which reads none of them yet."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def __len__(self) -> int:
        return self.source.n_rows

    def __getitem__(self, rows: RowIndex) -> Source:
        source = self.source
        if not isinstance(rows, slice):
            return source.take(rows)
        start, stop, _ = rows.indices(len(self))
        if stop - start == len(self):
            return source
        if type(source) is not Source:
            take = getattr(source, "in_place", source.take)  # on a cluster, `take` fetches the rows
            return replace(take(np.arange(start, stop)), first_row=source.first_row + start)
        weights = None if source.weights is None else source.weights[rows]
        matrix = _Span(source.matrix, start, stop)
        return replace(source, matrix=matrix, weights=weights, first_row=source.first_row + start)


def span_of(matrix: Matrix) -> tuple[Matrix, int]:
    """The matrix that a chunk's is a part of, and the row at which that part starts."""
    return (matrix.matrix, matrix.start) if isinstance(matrix, _Span) else (matrix, 0)


@dataclass(frozen=True)
class _Span:
    matrix: Matrix
    start: int
    stop: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stop - self.start, self.matrix.shape[1]

    def __getitem__(self, rows: RowIndex) -> Numbers:
        if not isinstance(rows, slice):
            return self.matrix[rows + self.start]
        start, stop, _ = rows.indices(self.stop - self.start)
        return self.matrix[self.start + start : self.start + stop]
