"""Parquet files, whole or a few row groups at a time."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from ...columns.names import loosely
from ..cells import Cells
from ..limits import check_shape, check_unpacked
from ..options import TableOptions
from .binary import arrow_cells, list_lengths
from .failures import reading_as
from .sections import Sections

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_CELLS_TO_JUDGE_LISTS = 1 << 22


def read_parquet(data: bytes, options: TableOptions) -> Cells:
    """Read a Parquet file, whose columns keep their types."""
    import pyarrow.parquet

    with reading_as("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        metadata = file.metadata
        check_shape(metadata.num_rows, metadata.num_columns)
        size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
        check_unpacked(size, len(data))
        table = file.read()
    return arrow_cells(table)


class ParquetSections(Sections):
    """Reading can begin at any row group."""

    def __init__(self, file: Path, options: TableOptions) -> None:
        super().__init__(file, options)
        with self._opened() as opened:
            groups = list(map(opened.metadata.row_group, range(opened.num_row_groups)))
        *self.starts, self.n_records = accumulate((group.num_rows for group in groups), initial=0)
        self.width = 1
        if first := next((group for group in groups if group.num_rows), None):
            n_cells = sum(first.column(place).num_values for place in range(first.num_columns))
            self.width = max(n_cells // first.num_rows, 1)  # each item of a list counts

    def _opened(self) -> ParquetFile:
        import pyarrow.parquet

        with reading_as("a Parquet file"):
            return pyarrow.parquet.ParquetFile(self.file, buffer_size=1 << 16, pre_buffer=False)

    @cached_property
    def _list_lengths(self) -> dict[str, int]:
        """Which columns of lists count as several columns. The first rows decide that for all chunks."""
        with self._opened() as opened, reading_as("a Parquet file"):
            nested = [field.name for field in opened.schema_arrow if pa.types.is_nested(field.type)]
            n_rows = max(_CELLS_TO_JUDGE_LISTS // self.width, self.fewest_rows)
            top = next(opened.iter_batches(n_rows, columns=nested), None) if nested else None
            return {} if top is None else list_lengths(pa.table(top))

    def read(self, records: range) -> Iterator[Cells]:
        groups = [group for group, start in enumerate(self.starts) if records.start <= start < records.stop]
        n_before = records.start
        with self._opened() as opened:
            names, metadata = opened.schema_arrow.names, opened.schema_arrow.metadata
            wanted = None if self._list_lengths else _wanted(names, self.options.known.needed)
            try:
                for batch in opened.iter_batches(records.step, groups, wanted):
                    rows, unread = pa.table(batch), pa.nulls(batch.num_rows)
                    if wanted:
                        rows = pa.table([rows[name] if name in wanted else unread for name in names], names)
                    yield arrow_cells(rows.replace_schema_metadata(metadata), self._list_lengths)
                    n_before += batch.num_rows
            except (pa.ArrowException, OSError) as error:
                raise ValueError(f"The Parquet file is damaged after row {n_before:,}: {error}") from None


def _wanted(names: list[str], needed: Sequence[str]) -> list[str] | None:
    """The columns that `Table.find_all` could take for `needed`; None, for all, where that is not plain."""
    keys, own = set(map(loosely, needed)), list(map(loosely, names))
    if not keys or not keys <= set(own) or len(set(own)) < len(own):
        return None
    return [name for name, key in zip(names, own, strict=True) if key in keys]
