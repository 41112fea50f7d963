"""A table that arrives in pieces, kept as plain numbers in a temporary file for the many passes of a fit."""

import mmap
import tempfile
import weakref
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .encoding import EncodedRows, Features, category_codes, category_text, check_category_count
from .tables import Table

_TRANSPOSED_CELLS = 1 << 16
_READ_AHEAD_BYTES = 1 << 17


class Spool:
    """Rows appended frame by frame, a category as its number. The file has no name, so it never stays behind.

    Each piece is mapped only while it is read, since mapped pages count as the memory of the process.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._pieces: list[tuple[int, np.dtype[Any]]] = []
        self._starts = [0]
        self.texts: dict[int, dict[str, int]] = {}

    def __len__(self) -> int:
        return self._starts[-1]

    def append(self, frame: pd.DataFrame) -> None:
        """Add rows. Every frame has the same columns, of the same kinds."""
        table = Table.of(frame)
        if not self._pieces:
            self.outline = replace(table, data=frame.iloc[:1].copy())
            self.texts = {place: {} for place in range(frame.shape[1]) if table.holds_categories(place)}
        columns = [
            self._numbered(table, place) if place in self.texts else table.numbers(place)
            for place in range(frame.shape[1])
        ]
        dtype = np.result_type(np.float32, *{column.dtype for column in columns})
        step = max(256, _TRANSPOSED_CELLS // len(columns))
        try:
            offset = self._file.seek(self._file.tell() + -self._file.tell() % mmap.ALLOCATIONGRANULARITY)
            for start in range(0, len(frame), step):
                block = np.array([column[start : start + step] for column in columns], dtype)
                self._file.write(np.ascontiguousarray(block.T).data)
            self._file.flush()
        except OSError as error:
            raise OSError(
                f"Cannot keep the rows in the temporary folder {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from None
        self._pieces.append((offset, dtype))
        self._starts.append(len(self) + len(frame))

    def _numbered(self, table: Table, place: int) -> NDArray[np.int16]:
        codes, distinct = pd.factorize(table.column(place))
        known = self.texts[place]
        numbers = [known.setdefault(category_text(cell), len(known)) for cell in distinct]
        check_category_count(table, place, len(known))
        return np.array([*numbers, -1], np.int16)[codes]

    def spooled(self, features: Features | None = None) -> "Spool":
        """As a scan of files has it, so that a map takes either."""
        return self

    def features(self) -> Features:
        return Features.from_texts(self.outline, [self.texts])

    def read(self, rows: slice | NDArray[np.intp]) -> NDArray[Any]:
        """Some rows as they are stored."""
        starts = np.array(self._starts)
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            numbers = range(np.searchsorted(starts, start, "right") - 1, np.searchsorted(starts, stop))
            parts = [self._mapped(at)[max(start - starts[at], 0) : stop - starts[at]] for at in numbers]
            return parts[0] if len(parts) == 1 else np.concatenate(parts)
        if (np.diff(rows) < 0).any():
            rows, places = np.unique(rows, return_inverse=True)
            return self.read(rows)[places]
        edges = np.searchsorted(rows, starts)
        picks = ((at, rows[edges[at] : edges[at + 1]]) for at in np.flatnonzero(np.diff(edges)).tolist())
        return np.concatenate([self._mapped(at, len(some)).take(some - starts[at], 0) for at, some in picks])

    def _mapped(self, number: int, n_picks: int | None = None) -> NDArray[Any]:
        offset, dtype = self._pieces[number]
        shape = self._starts[number + 1] - self._starts[number], self.outline.data.shape[1]
        size = shape[0] * shape[1] * dtype.itemsize
        memory = mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=offset)
        if n_picks and n_picks * _READ_AHEAD_BYTES < size and hasattr(mmap, "MADV_RANDOM"):
            memory.madvise(mmap.MADV_RANDOM)  # or a few rows would bring in the whole piece from the disk
        return np.frombuffer(memory, dtype).reshape(shape)


class SpooledRows:
    """A spool as rows of these features."""

    def __init__(self, features: Features, spool: Spool) -> None:
        self.shape = (len(spool), len(features.owners))
        self._features, self._spool, self._places = features, spool, list(features.places_in(spool.outline))
        self._as_stored = not spool.texts and self._places == list(range(spool.outline.data.shape[1]))
        self._codes = {}
        for own, place in enumerate(self._places):
            if (own in features.categories) != (place in spool.texts):
                raise ValueError(f"{spool.outline.describe(place)} is of another kind than in training.")
            if place in spool.texts:
                texts = pd.Series([*spool.texts[place], None], dtype=object)
                self._codes[place] = category_codes(texts, features.categories[own])

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        stored = self._spool.read(rows)
        if self._as_stored:
            return stored
        columns = [
            self._codes[place][stored[:, place].astype(np.intp)] if place in self._codes else stored[:, place]
            for place in self._places
        ]
        return EncodedRows(self._features, columns)[:]
