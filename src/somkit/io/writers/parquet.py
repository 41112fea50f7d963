"""Parquet output: a number is stored as a number, and everything else as it was written."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import starmap
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from ...tables.cells import FILE_NAME, by_name
from ...tables.table import Table
from .chunk import Chunk
from .stored_schema import restored


def write_parquet(path: Path, chunks: Iterable[Chunk]) -> None:
    """Write the table's columns and the added ones, each chunk while the next is being made."""
    with closing(_ParquetFile(path)) as file, ThreadPoolExecutor(1) as writer:
        list(writer.map(file.append, starmap(_rows, chunks), buffersize=1))


def _rows(table: Table, added: Mapping[str, pa.ChunkedArray]) -> pa.Table:
    own = by_name(table.stored, table.names, len(table))
    rows, stored = pa.table({**own, **added}), table.cells.stored_schema
    return restored(rows, stored, FILE_NAME not in table.cells.not_features.values()) if stored else rows


class _ParquetFile:
    """Where later rows need a wider type, such as 1.5 below whole numbers, it rewrites the earlier ones."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: parquet.ParquetWriter | None = None

    def append(self, rows: pa.Table) -> None:
        self._writer = self._writer or self._opened(rows.schema)
        fields = (_wider(field, rows.schema.field(field.name)) for field in self._writer.schema)
        schema = pa.schema(fields, self._writer.schema.metadata)
        if schema != self._writer.schema:
            self.close()
            narrow = self._path.rename(self._path.with_suffix(".narrow"))
            self._writer = self._opened(schema)
            with parquet.ParquetFile(narrow, pre_buffer=False) as earlier:
                for group in range(earlier.num_row_groups):
                    self._writer.write_table(earlier.read_row_group(group).cast(schema))
            narrow.unlink()
        self._writer.write_table(rows.select(schema.names).cast(schema))

    def _opened(self, schema: pa.Schema) -> parquet.ParquetWriter:
        # Measurements seldom repeat, and looking them up would take most of the time.
        repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
        return parquet.ParquetWriter(self._path, schema, use_dictionary=repeating)

    def close(self) -> None:
        if self._writer:
            self._writer.close()


def _wider(one: pa.Field, other: pa.Field) -> pa.Field:
    try:
        return pa.unify_schemas([pa.schema([one]), pa.schema([other])], promote_options="permissive")[0]
    except pa.ArrowException:
        return one.with_type(pa.string())
