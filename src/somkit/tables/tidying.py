"""Dropping what is not data (blank rows, notes, unnamed empty columns) and naming the columns."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .cells import Cells, flags, is_text
from .inference.numbers import is_word
from .limits import MAX_CELL_BYTES, check_shape
from .options import TableOptions

_RULE = r":?[-=]{3,}:?"  # underlines the names
_DASH = "[-\N{EN DASH}\N{EM DASH}]"
_NOTE = re.compile(r"# |```|\*|©|(sources?|notes?|quelle|stand|generated|exported)\b.*[: ]", re.IGNORECASE)


def tidy(cells: Cells, options: TableOptions) -> list[str]:
    """Reduce the cells to the table proper, and return notes on anything that a user should check."""
    check_shape(len(cells.row_numbers), len(cells.columns))
    _check_cell_sizes(cells)
    keep = np.ones(len(cells.row_numbers), dtype=bool) if cells.typed else ~_blank_rows(cells)
    notes = list(cells.notes)
    if len(keep) > 1 and keep[0] and cells.is_first and not cells.typed:
        row = cells.row_numbers[0]
        is_stated = row in options.kept or row in options.skipped
        if _first_row_is(cells, _RULE):
            keep[0] = False
        elif any(cells.names) and _first_row_is(cells, _DASH) and not is_stated:
            keep[0] = False
            option = options.kept.including([row])
            notes.append(f"Row {row} has only dashes and was taken for units; {option} keeps it.")
    for span in options.skipped.spans:
        keep &= (cells.row_numbers < span.start) | (cells.row_numbers >= span.stop)
    cells.keep_rows(keep)
    notes += _drop_footnotes(cells, options)
    if cells.is_first:
        cells.keep_columns(used_columns(cells))
    if short := cells.short_rows and cells.row_numbers[np.isin(cells.row_numbers, cells.short_rows)].tolist():
        others = f" and {len(short) - 1:,} more end" if len(short) > 1 else " ends"
        notes.append(f"Row {short[0]}{others} early; the last cells count as missing.")
    return notes


def used_columns(cells: Cells) -> list[int]:
    """All but the columns with neither a name nor a cell."""
    pairs = enumerate(zip(cells.names, cells.columns, strict=True))
    needed = cells.stored_numbers  # a SOM_PAK component keeps its place even if it is always missing
    return [i for i, (name, c) in pairs if cells.typed or i in needed or name.strip() or not _is_empty(c)]


def _check_cell_sizes(cells: Cells) -> None:
    for column in filter(is_text, cells.columns):
        if any(chunk.nbytes > MAX_CELL_BYTES for chunk in column.chunks):
            long = pc.index(pc.greater(pc.binary_length(column), MAX_CELL_BYTES), True).as_py()
            if long >= 0:
                row = cells.row_numbers[long]
                raise ValueError(f"Row {row} has a cell above the limit of {MAX_CELL_BYTES:,} bytes.")


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    return flags(pc.or_kleene(column.is_null(), pc.utf8_is_space(column)))


def _is_empty(column: pa.ChunkedArray) -> bool:
    return bool(_is_blank(column[:10]).all() and _is_blank(column).all())


def _first_row_is(cells: Cells, pattern: str) -> bool:
    """Whether each cell of the first row is blank or of this form."""
    return all(re.fullmatch(rf"\s*({pattern})?\s*", column[0].as_py() or "") for column in cells.columns)


def _blank_rows(cells: Cells) -> np.ndarray:
    blank = np.ones(len(cells.row_numbers), dtype=bool)
    for column in cells.columns:
        blank &= _is_blank(column)
        if not blank.any():
            break
    return blank


def _drop_footnotes(cells: Cells, options: TableOptions) -> list[str]:
    """Drop the lines of text below a table: those that an empty row or their form sets apart."""
    if len(cells.columns) < 2 or cells.typed or not cells.is_last:
        return []
    numbers, short = cells.row_numbers, set(cells.short_rows)
    end = len(numbers)
    for position in range(len(numbers) - 1, max(len(numbers) - 500, 0), -1):
        filled = [text for column in cells.columns if (text := (column[position].as_py() or "").strip())]
        if len(filled) != 1 or not is_word(filled[0]) or numbers[position] in options.kept:
            break
        sentence = " " in filled[0] or len(cells.columns) > 2
        after_blank = numbers[position] > numbers[position - 1] + 1
        if _NOTE.match(filled[0]) or (sentence and (after_blank or numbers[position] in short)):
            end = position
    if end == len(numbers):
        return []
    first, last = numbers[end], numbers[-1]
    cells.keep_rows(np.arange(len(numbers)) < end)
    span = f"{first}-{last}" if last > first else str(first)
    return [f"The text below the table was taken for notes; {options.kept.including(span)} reads it as data."]


def column_names(cells: Cells, options: TableOptions) -> list[str]:
    """Distinct names without padding; a column that has none is called after its position."""
    names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in cells.names]
    names = [name or f"column {position}" for position, name in enumerate(names, 1)]
    counts = Counter(names)
    repeated = next((name for name in names if counts[name] > 1), None)
    if repeated and not options.number_duplicates and cells.header_rows < 2:
        first, second, *_ = (position for position, name in enumerate(names, 1) if name == repeated)
        raise ValueError(
            f"Columns {first} and {second} are both called {repeated!r}. Pass --number-duplicates to call "
            f"the second '{repeated} (2)', or --header-row with a range if the names take several rows."
        )
    taken, seen = set(names), Counter[str]()
    for position, name in enumerate(names):
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        if seen[name] > 1:
            names[position] = f"{name} ({seen[name]})"
            taken.add(names[position])
    return names
