"""Giving Parquet output the lists and the metadata that its Parquet input had."""

import json

import numpy as np
import pyarrow as pa

from ...tables.readers.binary import item_names

# Their programs trust these over the file's own list of columns, and would not see the added ones.
_COLUMN_LISTS = (b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema", b"iceberg.schema")


def restored(rows: pa.Table, stored: pa.Schema, is_one_file: bool) -> pa.Table:
    """The rows with the metadata of `stored`, and with its lists of numbers as one column each again."""
    names = rows.column_names
    columns = {name: (rows.field(name), rows[name]) for name in names}
    for field in stored:
        if field.name in columns:
            own, column = columns[field.name]
            columns[field.name] = own.with_metadata(field.metadata or {}), column
        elif items := [name for name in item_names(field.name, len(names)) if name in columns]:
            columns[items[0]] = field, _lists([columns.pop(name)[1] for name in items], field.type)
    fields, arrays = zip(*(columns[name] for name in names if name in columns), strict=True)
    metadata = {key: value for key, value in (stored.metadata or {}).items() if key not in _COLUMN_LISTS}
    if b"geo" in metadata and not is_one_file:
        metadata[b"geo"] = _for_any_rows(metadata[b"geo"])
    return pa.Table.from_arrays(list(arrays), schema=pa.schema(fields, metadata))


def _lists(items: list[pa.ChunkedArray], kind: pa.DataType) -> pa.Array:
    matrix = np.array([np.asarray(item) for item in items]).T
    values = pa.array(matrix.ravel(), from_pandas=True).cast(kind.value_type)
    missing = np.isnan(matrix).all(axis=1)
    if isinstance(kind, pa.FixedSizeListType):
        return pa.FixedSizeListArray.from_arrays(values, type=kind, mask=pa.array(missing))
    offsets = np.r_[0, np.cumsum(~missing)] * len(items)
    present = values.filter(np.repeat(~missing, len(items))) if missing.any() else values
    return pa.LargeListArray.from_arrays(offsets, present, mask=pa.array(missing)).cast(kind)


def _for_any_rows(geo: bytes) -> bytes:
    """GeoParquet's metadata without the bounds and the kinds of shape, which are those of one file."""
    content = json.loads(geo)
    for column in content.get("columns", {}).values():
        column.pop("bbox", None)
        column["geometry_types"] = []
    return json.dumps(content).encode()
