"""The sizes beyond which a table is refused."""

MAX_COLUMNS = 100_000
MAX_CELLS = 1_000_000_000
MAX_CELL_BYTES = 1_000_000
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_CATEGORIES = 1_000

# Excel's own limits. The header takes one more row.
SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL_LENGTH = 1_048_575, 16_384, 32_767

# Real tables pack 3 to 50 times. The ratio refuses a bomb long before it has filled the memory.
MAX_PACKING_RATIO = 300
ALWAYS_UNPACKED_BYTES = 2**27


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table with too many columns or cells."""
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"The table has {n_rows:,} x {n_columns:,} cells; the limit is {MAX_CELLS:,}.")


def check_unpacked(size: int, packed_size: int) -> None:
    """Refuse a file that is, or unpacks to, more than a table can be."""
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(f"The file holds more than {MAX_UNPACKED_BYTES // 2**30} GiB, which is the limit.")
    check_packing(size, packed_size)


def check_packing(size: int, packed_size: int) -> None:
    """Refuse a file that unpacks to more times its size than a table does."""
    if size > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_size):
        raise ValueError(f"The file unpacks to over {MAX_PACKING_RATIO} times its size, which is the limit.")
