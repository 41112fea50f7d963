"""A table that arrives in chunks, kept as plain numbers in a temporary file for the many passes of a fit."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..columns.chunk_file import MatrixFile, RowIndex, Values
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
from ..types import Numbers


class Spool(ChunkedColumn[pd.DataFrame]):
    """Rows appended frame by frame, a category as its number. Indexing it gives a frame again.

    `aside` has the table's columns that are no features, such as its labels, by name.
    """

    ADAPTER: ClassVar[str] = "scans"

    def __init__(self) -> None:
        self.matrix, self._dtypes = MatrixFile(0), list[np.dtype]()  # the rows as stored; each column's type
        self.texts: dict[int, dict[str, int]] = {}  # the number of each category, by the column's place
        self.aside: dict[str, SpooledColumn] = {}
        self._last = threading.local()

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def append(self, frame: pd.DataFrame) -> None:
        """Add rows. Every frame has the same columns, of the same kinds."""
        table = Frame.of(frame)
        if not len(self):
            self.outline, self.matrix = replace(table, data=frame.iloc[:1].copy()), MatrixFile(frame.shape[1])
            self.texts = {place: {} for place in range(frame.shape[1]) if table.holds_categories(place)}
        columns = [
            self._numbered(table, place) if place in self.texts else table.numbers(place)
            for place in range(frame.shape[1])
        ]
        dtypes = [column.dtype for column in columns]
        dtype = np.result_type(np.float32, *set(dtypes))
        batch = pa.record_batch([column.astype(dtype, copy=False) for column in columns], [""] * len(columns))
        self.matrix.append(batch.to_tensor(row_major=True).to_numpy())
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

    def schema(self) -> Schema:
        """The names of the columns, and the categories of all rows."""
        return schema_from_texts(self.outline, [self.texts])

    def __getitem__(self, rows: RowIndex) -> pd.DataFrame:
        columns = map(self._restored, range(len(self._dtypes)), self.matrix[rows].T, strict=True)
        return pd.DataFrame(dict(zip(self.outline.data.columns, columns, strict=True)), copy=False)

    @property
    def names(self) -> list[str] | None:
        return self.outline.names

    def column(self, place: int) -> ChunkedColumn:
        """A column as it was appended. With `names` and `numbers`, this lets a spool stand for a `Frame`."""
        return OnDemand(len(self), lambda rows: self._restored(place, self.matrix.column(place, rows)))

    def numbers(self, place: int) -> ChunkedColumn:
        """A column of numbers, for use beside the others: they share one reading of the same rows."""

        def read(rows: RowIndex) -> Numbers:
            last = getattr(self._last, "rows", None)
            if not (last is rows or (isinstance(last, slice) and isinstance(rows, slice) and last == rows)):
                self._last.stored, self._last.rows = self.matrix[rows], rows
            return self._last.stored[:, place].astype(self._dtypes[place], copy=False)

        return OnDemand(len(self), read)

    def _restored(self, place: int, stored: Numbers) -> pd.Series:
        if place not in self.texts:
            return pd.Series(stored.astype(self._dtypes[place]), copy=False)
        texts = pd.array(list(self.texts[place]), TEXT)
        return pd.Series(texts.take(stored.astype(np.intp), allow_fill=True))


class SpooledRows:
    """A spool as a `Matrix` of a schema's features."""

    def __init__(self, schema: Schema, spool: Spool) -> None:
        self.shape = (len(spool), len(schema.owners))
        self._schema, self._spool, self._places = schema, spool, list(schema.places_in(spool.outline))
        self._as_stored = not spool.texts and self._places == list(range(spool.outline.data.shape[1]))
        self._codes = {}
        for own, place in enumerate(self._places):
            if (own in schema.categories) != (place in spool.texts):
                raise ValueError(f"{spool.outline.describe(place)} is of another kind than in training.")
            if place in spool.texts:
                texts = pd.Series([*spool.texts[place], None], dtype=object)
                self._codes[place] = category_codes(texts, schema.categories[own])

    def __getitem__(self, rows: RowIndex) -> Numbers:
        stored = self._spool.matrix[rows]
        if self._as_stored:
            return stored
        columns = [
            self._codes[place][stored[:, place].astype(np.intp)] if place in self._codes else stored[:, place]
            for place in self._places
        ]
        return EncodedRows(self._schema, columns)[:]
