"""One search for all the steps of a job that ask for the winners of the same rows."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..columns.chunked import kept_together
from .chunks import SourceChunks, span_of
from .search import Found, Search
from .source import Source


@contextmanager
def searched_once(search: Search, source: Source, k: int = 1) -> Iterator[None]:
    """Find the `k` nearest units of these rows now. Inside the block, `search` repeats them from memory.

    The rows must not change meanwhile. Those on a cluster or a GPU are searched where they are, each time.
    """
    if type(source) is not Source:
        yield
        return
    k = min(k, len(search.codebook))

    def columns_of(rows: Source) -> list[np.ndarray]:
        return [np.ascontiguousarray(column) for found in search.winners(rows, k) for column in found.T]

    columns = kept_together(columns_of, SourceChunks(source), task="Finding winners")

    def recall(asked: Source, n_nearest: int) -> Found | None:
        matrix, rows = span_of(asked.matrix)
        if matrix is not source.matrix or n_nearest > k or type(asked) is not Source:
            return None
        units, distances = (
            np.column_stack([column[rows] for column in columns[first : first + n_nearest]])
            for first in (0, k)
        )
        return units, distances

    search.memos.append(recall)
    try:
        yield
    finally:
        search.memos.remove(recall)
