"""A table that arrives in chunks, kept as plain numbers in a temporary file for the many passes of a fit."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from mmap import mmap
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..columns.chunk_file import ChunkFile, Rows, Values
from ..columns.chunked import ChunkedColumn, OnDemand, SpooledColumn
from ..columns.encoding import (
    EncodedRows,
    category_codes,
    category_text,
    check_category_count,
    schema_from_texts,
)
from ..columns.frames import Frame
from ..columns.names import TEXT
from ..columns.schema import Schema
from ..engine.chunks import SourceChunks
from ..engine.source import Source

_KEPT_CELLS_AT_ONCE = 1 << 22


class Spool(ChunkedColumn):
    """Rows appended frame by frame, a category as its number. Indexing it gives a frame again.

    `aside` has the table's columns that are no features, such as its labels, by name.
    """

    ADAPTER: ClassVar[str] = "scans"

    def __init__(self, aside: Mapping[str, SpooledColumn] | None = None) -> None:
        self._file, self._chunk_dtypes, self._dtypes = ChunkFile(), list[np.dtype](), list[np.dtype]()
        self.texts: dict[int, dict[str, int]] = {}
        self.aside = dict(aside or {})
        self._last = threading.local()

    def __len__(self) -> int:
        return len(self._file)

    def append(self, frame: pd.DataFrame) -> None:
        """Add rows. Every frame has the same columns, of the same kinds."""
        table = Frame.of(frame)
        if not len(self):
            self.outline = replace(table, data=frame.iloc[:1].copy())
            self.texts = {place: {} for place in range(frame.shape[1]) if table.holds_categories(place)}
        columns = [
            self._numbered(table, place) if place in self.texts else table.numbers(place)
            for place in range(frame.shape[1])
        ]
        dtypes = [column.dtype for column in columns]
        dtype = np.result_type(np.float32, *set(dtypes))
        batch = pa.record_batch([column.astype(dtype, copy=False) for column in columns], [""] * len(columns))
        self._file.append(len(frame), [batch.to_tensor(row_major=True).to_numpy().data])
        self._chunk_dtypes.append(dtype)
        self._dtypes = list(map(np.promote_types, dtypes, self._dtypes or dtypes, strict=True))

    def set_aside(self, columns: Mapping[str, Values]) -> None:
        """Add the next rows of the columns that are no features."""
        for name, values in columns.items():
            if name not in self.aside:
                self.aside[name] = SpooledColumn()
            self.aside[name].append(values)

    def _numbered(self, table: Frame, place: int) -> NDArray[np.int16]:
        codes, distinct = pd.factorize(table.column(place))
        known = self.texts[place]
        numbers = [known.setdefault(category_text(cell), len(known)) for cell in distinct]
        check_category_count(table, place, len(known))
        return np.array([*numbers, -1], np.int16)[codes]

    def features(self) -> Schema:
        return schema_from_texts(self.outline, [self.texts])

    def read(self, rows: Rows) -> np.ndarray:
        """Some rows as they are stored."""
        return self._file.read(rows, self._pick, np.concatenate)

    def _pick(self, number: int, memory: mmap, rows: Rows) -> np.ndarray:
        return _rows_in(memory, self._chunk_dtypes[number], len(self._dtypes), rows)

    def __getitem__(self, rows: Rows) -> pd.DataFrame:
        columns = map(self._restored, range(len(self._dtypes)), self.read(rows).T, strict=True)
        return pd.DataFrame(dict(zip(self.outline.data.columns, columns, strict=True)), copy=False)

    @property
    def names(self) -> list[str] | None:
        return self.outline.names

    def column(self, place: int) -> ChunkedColumn:
        """A column as it was appended. With `names` and `numbers`, this lets a spool stand for a `Frame`."""

        def pick(number: int, memory: mmap, rows: Rows) -> np.ndarray:
            return self._pick(number, memory, rows)[:, place].copy()

        def read(rows: Rows) -> pd.Series:
            return self._restored(place, self._file.read(rows, pick, np.concatenate))

        return OnDemand(len(self), read)

    def numbers(self, place: int) -> ChunkedColumn:
        """A column of numbers, for use beside the others: they share one reading of the same rows."""

        def read(rows: Rows) -> np.ndarray:
            last = getattr(self._last, "rows", None)
            if not (last is rows or (isinstance(last, slice) and isinstance(rows, slice) and last == rows)):
                self._last.stored, self._last.rows = self.read(rows), rows
            return self._last.stored[:, place].astype(self._dtypes[place], copy=False)

        return OnDemand(len(self), read)

    def _restored(self, place: int, stored: np.ndarray) -> pd.Series:
        if place not in self.texts:
            return pd.Series(stored.astype(self._dtypes[place]), copy=False)
        return pd.Series(
            pd.array(list(self.texts[place]), TEXT).take(stored.astype(np.intp), allow_fill=True)
        )


class SpooledRows:
    """A spool as rows of these features."""

    def __init__(self, features: Schema, spool: Spool) -> None:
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

    def __getitem__(self, rows: Rows) -> np.ndarray:
        stored = self._spool.read(rows)
        if self._as_stored:
            return stored
        columns = [
            self._codes[place][stored[:, place].astype(np.intp)] if place in self._codes else stored[:, place]
            for place in self._places
        ]
        return EncodedRows(self._features, columns)[:]


class KeptRows:
    """The rows of a source in a temporary file, where reading them costs less than making them again."""

    def __init__(self, source: Source) -> None:
        self.shape, self._file, self._dtypes = source.matrix.shape, ChunkFile(), list[np.dtype]()
        chunks, step = SourceChunks(source), _KEPT_CELLS_AT_ONCE // source.n_features + 1
        for start in range(0, source.n_rows, step):
            blocks = chunks[start : start + step].total(lambda block: [block.rows])
            self._dtypes.append(dtype := np.result_type(*blocks))
            self._file.append(sum(map(len, blocks)), [rows.astype(dtype, copy=False).data for rows in blocks])

    def __getitem__(self, rows: Rows) -> np.ndarray:
        def pick(number: int, memory: mmap, own: Rows) -> np.ndarray:
            return _rows_in(memory, self._dtypes[number], self.shape[1], own)

        return self._file.read(rows, pick, np.concatenate)


def _rows_in(memory: mmap, dtype: np.dtype, width: int, rows: Rows) -> np.ndarray:
    chunk = np.frombuffer(memory, dtype).reshape(-1, width)
    return chunk[rows] if isinstance(rows, slice) else chunk.take(rows, 0)
