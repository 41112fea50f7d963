"""A sample of a table that arrives in chunks, from which its features can be chosen as from all of it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..tables.table import Table

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 4_000_000
_DISTINCT_CELLS_SHOWN = 4


class Sampler:
    """Keeps the rows with the lowest random keys, so each has the same chance however many there are.

    Rows are drawn in pairs, which show whether a column counts up. A row is also kept for each of a
    column's first few values, so that none seems constant or empty.
    """

    def __init__(self) -> None:
        self.n_rows, self._n_kept, self._limit = 0, 0, 1.0
        self._rng = np.random.default_rng(0)
        self._parts: list[tuple[Table, np.ndarray, np.ndarray]] = []  # with each row's key and position
        self._seen: dict[str, set[str]] = {}

    def add(self, chunk: Table) -> None:
        """Take in the next rows."""
        self._size = min(SAMPLE_ROWS, max(_SAMPLE_CELLS // len(chunk.names), 2000))
        keys = self._rng.random(len(chunk) // 2 + 1).repeat(2)[: len(chunk)]
        keys[list(self._telling_rows(chunk))] = 0
        if len(rows := np.flatnonzero(keys <= self._limit)):
            self._parts.append((chunk.take(rows), keys[rows], self.n_rows + rows))
        self.n_rows, self._n_kept = self.n_rows + len(chunk), self._n_kept + len(rows)
        if self._n_kept > 1.5 * self._size:
            self._thin_out()

    def table(self, source: str) -> Table:
        """The sample, in the order of the rows."""
        self._thin_out()
        parts, _, positions = zip(*self._parts, strict=True)
        sample = Table.joined(parts, source)
        sample.positions = np.concatenate(positions)
        return sample

    def _telling_rows(self, chunk: Table) -> Iterator[int]:
        for name in chunk.names:
            seen, cells = self._seen.setdefault(name, set()), chunk.written(name)
            is_done = len(seen) >= _DISTINCT_CELLS_SHOWN or name in chunk.cells.not_features
            if is_done or pa.types.is_nested(cells.type) or cells.null_count == len(cells):
                continue
            cells = cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
            cells = (
                cells.cast(pa.float32()) if cells.type == pa.float16() else cells
            )  # Arrow 22 cannot hash it
            if len(pc.unique(cells[:100]).drop_null()) >= _DISTINCT_CELLS_SHOWN:
                cells = cells[:100]
            coded = cells.combine_chunks().dictionary_encode()
            for code, cell in enumerate(map(str, coded.dictionary[:_DISTINCT_CELLS_SHOWN])):
                if cell not in seen:
                    seen.add(cell)
                    yield pc.index(coded.indices, code).as_py()

    def _thin_out(self) -> None:
        if self._n_kept <= self._size:
            return
        all_keys = np.concatenate([keys for _, keys, _ in self._parts])
        self._limit = np.partition(all_keys, self._size - 1)[self._size - 1]
        kept = ((part, np.flatnonzero(part[1] <= self._limit)) for part in self._parts)
        self._parts = [
            (part.take(rows), keys[rows], at[rows]) for (part, keys, at), rows in kept if len(rows)
        ]
        self._n_kept = self._size
