"""One search for all the steps of a job that ask for the winners of the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..columns.chunked import AnyColumn, kept_together
from .chunks import SourceChunks, span_of
from .source import Matrix, Source

if TYPE_CHECKING:
    from .search import Found, Search


@dataclass(frozen=True)
class Memo:
    """The nearest units that a search has found for the rows of a matrix, a column for each rank.

    A `Source` carries it as it does its weights, and that search then repeats them from memory.
    """

    search: Search
    matrix: Matrix
    units: Sequence[AnyColumn]
    distances: Sequence[AnyColumn]

    @classmethod
    def of(cls, search: Search, source: Source, k: int = 1) -> Memo:
        """The `k` nearest units of these rows, which are searched now unless their own memo has them."""
        k, known = min(k, len(search.codebook)), source.memo
        if known and known.matrix is source.matrix and known.serves(search, source, k):
            return known

        def columns_of(rows: Source) -> list[np.ndarray]:
            return [np.ascontiguousarray(column) for found in search.winners(rows, k) for column in found.T]

        columns = kept_together(columns_of, SourceChunks(source), task="Finding winners")
        return cls(search, source.matrix, columns[:k], columns[k:])

    def serves(self, search: Search, source: Source, k: int) -> bool:
        """Whether it holds what this search would find for the source, which may be a chunk of its rows."""
        is_same = search is self.search and span_of(source.matrix)[0] is self.matrix
        return is_same and k <= len(self.units) and type(source) is Source

    def recall(self, source: Source, rows: slice, k: int) -> Found:
        """`Search.winners` for these rows of a source that it `serves`."""
        first = span_of(source.matrix)[1]
        rows = slice(first + rows.start, first + rows.stop)
        units, distances = (
            np.column_stack([column[rows] for column in columns[:k]])
            for columns in (self.units, self.distances)
        )
        return units, distances
