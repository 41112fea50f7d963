"""Reading a file for a model, which knows its columns and the options that its training table needed."""

import shlex
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..types import FilePath
from .options import RowNumbers, TableOptions
from .readers.choosing import has_columns
from .table import Table

_LAYOUT = ("delimiter", "encoding", "header_row", "number_duplicates")
_OF_ONE_FILE = ("sheet", "skip_rows", "keep_rows")
_HEADER_ROWS = 3  # how far below the names a skipped row is still taken for one of units
_ENDS = 2**16  # bytes


def fingerprint(path: FilePath) -> int | None:
    """A checksum of a file's size and its two ends, by which a model knows its training file again."""
    if not (file := Path(path).expanduser()).is_file():
        return None
    with file.open("rb") as opened:
        top = opened.read(_ENDS)
        opened.seek(max((size := file.stat().st_size) - _ENDS, 0))
        return zlib.crc32(top + opened.read() + str(size).encode())


def has_layout(options: TableOptions) -> bool:
    """Whether the options are for a model that was trained with some that settle a layout."""
    return any(name in options.known.reading for name in (*_LAYOUT, *_OF_ONE_FILE))


def read_as_in_training(
    read: Callable[[TableOptions], Table], options: TableOptions, path: FilePath
) -> Table:
    """Read a file as it stands or, if that fails or misses the model's columns, with the training's options.

    Without a model, or if neither way works, the result or the error is that of the file as it stands.
    """
    outcomes: list[Table | ValueError] = []
    for added in _attempts(options, path):
        try:
            table = read(replace(options, **added))
        except ValueError as error:
            outcomes.append(error)
            continue
        if has_columns(table.names, options.known.columns):
            if added:
                table.notes.append(f"Read with {' '.join(map(_as_typed, added.items()))}, as in training.")
            return table
        outcomes.append(table)
    if isinstance(outcomes[0], ValueError):
        raise outcomes[0]
    return outcomes[0]


def _attempts(options: TableOptions, path: FilePath) -> Iterator[dict[str, Any]]:
    yield {}
    trained = options.known.reading
    layout = {name: trained[name] for name in _LAYOUT if name in trained}
    is_same = trained.get("file") is not None and trained["file"] == fingerprint(path)
    if is_same and options.sheet in (None, trained.get("sheet")):
        layout |= {name: trained[name] for name in _OF_ONE_FILE if name in trained}
    else:  # further down, the same numbers would be other rows
        header, skipped = (RowNumbers(name, trained.get(name)).spans for name in ("header_row", "skip_rows"))
        last = max((span[-1] for span in header), default=1) + _HEADER_ROWS
        if rows := [row for span in skipped if span[-1] <= last for row in span]:
            layout["skip_rows"] = ",".join(map(str, rows))
    if added := {name: value for name, value in layout.items() if not getattr(options, name)}:
        yield added


def _as_typed(option: tuple[str, str | bool]) -> str:
    name, value = option
    return f"--{name.replace('_', '-')}" + (f" {shlex.quote(value)}" if isinstance(value, str) else "")
