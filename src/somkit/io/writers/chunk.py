"""What the writer of each format is given."""

from collections.abc import Mapping

import pyarrow as pa

from ...tables.table import Table

Chunk = tuple[Table, Mapping[str, pa.ChunkedArray]]  # some rows, and the columns added to them
