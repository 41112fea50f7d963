"""From the columns of an array or a frame to rows of numbers, with a category one-hot coded."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..notes import warn
from ..types import Indices, Numbers, Rows
from .chunk_file import RowIndex
from .frames import Frame
from .names import find
from .schema import Schema

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BOOLEANS = {"False", "True"}
MAX_CATEGORIES = 10_000
_FEWEST_NAMES = 20
_FEWEST_FEATURES_FOR_SPARSE = 512
_MOST_SPARSE_MISSING = 1 << 24


def learn_schema(table: Frame) -> Schema:
    """The names, kinds and categories of a table's columns."""
    texts = texts_in(table)
    for place, distinct in texts.items():
        if len(distinct) == table.data.shape[0] >= _FEWEST_NAMES:
            warn(
                f"{table.describe(place)} has another text in each row, so it adds {len(distinct):,} "
                "features that tell nothing. Drop it, or make it the index."
            )
    return schema_from_texts(table, [texts])


def schema_from_texts(table: Frame, chunks: Sequence[Mapping[int, Iterable[str]]]) -> Schema:
    """The columns of `table`, with the categories that `texts_in` found in each of its chunks."""
    categories = {}
    for place in sorted({place for texts in chunks for place in texts}):
        distinct = {text for texts in chunks for text in texts.get(place, ())}
        check_category_count(table, place, len(distinct))
        categories[place] = sorted(text for text in distinct if text.strip())
        if not categories[place]:
            raise ValueError(f"{table.describe(place)} has no values.")
    return Schema(table.data.shape[1], table.names, categories)


def encode(schema: Schema, table: Frame) -> Numbers | EncodedRows:
    """A table as rows in its own units. A missing cell or an unseen category is NaN."""
    places = schema.places_in(table)
    if not schema.categories and (matrix := table.matrix()) is not None:
        return matrix if _in_order(places, matrix) else matrix[:, places]
    columns = [
        category_codes(table.column(place), schema.categories[own])
        if own in schema.categories
        else table.numbers(place)
        for own, place in enumerate(places)
    ]
    return EncodedRows(schema, columns)


class EncodedRows:
    """Builds rows of features on request, so that a large frame is neither copied nor one-hot coded whole."""

    def __init__(self, schema: Schema, columns: list[Numbers]) -> None:
        self.shape = (len(columns[0]), len(schema.owners))
        self._schema, self._columns = schema, columns
        self._spans = {place: schema.span(place) for place in sorted(schema.categories)}
        self._numeric = [place for place in range(len(columns)) if place not in self._spans]
        self._dtype = np.result_type(np.float32, *{columns[place].dtype for place in self._numeric})

    def __getitem__(self, rows: RowIndex) -> Rows:
        parts = (column[rows] for column in self._columns)
        first = next(parts)
        # The spare cells keep the columns from sharing cache sets, which makes transposing slow.
        numbers = np.empty((len(self._numeric), len(first) + 24), self._dtype)[:, : len(first)]
        lines, codes = iter(numbers), []
        for place, part in enumerate(chain([first], parts)):
            if place in self._spans:
                codes.append(part)
            else:
                next(lines)[:] = part
        if not self._spans:
            return numbers.T
        block = np.zeros((len(first), self.shape[1]), self._dtype)
        for features, some in self._schema.numeric_runs:
            block[:, features] = numbers[some].T
        row_starts = np.arange(0, block.size, self.shape[1])
        for span, part in zip(self._spans.values(), codes, strict=True):
            block.reshape(-1)[row_starts + np.maximum(part, 0) + span.start] = 1
            block[np.flatnonzero(part < 0), span] = np.nan
        return block

    def take(self, rows: Indices) -> EncodedRows:
        return EncodedRows(self._schema, [column[rows] for column in self._columns])

    def as_sparse(self, schema: Schema) -> csr_array | None:
        """The features under `schema` as a sparse matrix, if hundreds of categories make that faster."""
        (n_rows, n_features), n_columns = self.shape, len(self._columns)
        if n_features < max(_FEWEST_FEATURES_FOR_SPARSE, 16 * n_columns):
            return None
        values = np.ones((n_rows, n_columns), self._dtype)
        firsts, widths = np.empty(values.shape, np.int32), np.ones(values.shape, np.int32)
        for place, column in enumerate(self._columns):
            span = self._schema.span(place)
            firsts[:, place] = span.start
            if place in self._spans:
                firsts[:, place] += np.maximum(column, 0)
                # A missing category is NaN in all its features.
                values[column < 0, place], widths[column < 0, place] = np.nan, span.stop - span.start
            else:
                values[:, place] = column
        values = schema.to_features(values, range(n_columns))
        ends = np.cumsum(widths, dtype=np.int64)
        # A row with a missing cell is searched as a full one.
        if np.isnan(values).any(axis=1).mean() > 0.5 or ends[-1] > 2 * values.size + _MOST_SPARSE_MISSING:
            return None
        from scipy.sparse import csr_array

        features = np.repeat(firsts.ravel() - (ends - widths.ravel()), widths.ravel()) + np.arange(ends[-1])
        starts = np.r_[0, ends[n_columns - 1 :: n_columns]]
        return csr_array((np.repeat(values, widths.ravel()), features, starts), self.shape)

    def __sizeof__(self) -> int:
        """Dask asks, to know when a worker's memory is full."""
        return sum(column.nbytes for column in self._columns)


def _in_order(places: range | list[int], matrix: Numbers) -> bool:
    return isinstance(places, range) or places == list(range(matrix.shape[1]))


def texts_in(table: Frame) -> dict[int, set[str]]:
    """The different values of each categorical column, by its place."""
    texts = {}
    for place in range(0 if table.is_numeric_array else table.data.shape[1]):
        if table.holds_categories(place):
            distinct = table.column(place).dropna().unique()
            check_category_count(table, place, len(distinct))
            texts[place] = set(map(category_text, distinct.tolist()))
    return texts


def check_category_count(table: Frame, place: int, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise ValueError(
            f"{table.describe(place)} has {count:,} different values, past the limit of "
            f"{MAX_CATEGORIES:,} categories. Leave out identifiers and free text."
        )


def category_text(cell: object) -> str:
    # pandas turns whole numbers into floats as soon as one is missing.
    return str(int(cell)) if isinstance(cell, float | np.floating) and float(cell).is_integer() else str(cell)


def category_codes(column: pd.Series, known: list[str]) -> NDArray[np.int16]:
    """The place of each cell among the `known` categories, or -1."""
    codes, distinct = pd.factorize(column)
    texts = list(map(category_text, distinct.tolist()))
    if set(known) <= BOOLEANS:
        texts = [{"0": "False", "1": "True"}.get(text, text) for text in texts]
    places = [found[0] if len(found) == 1 else -1 for found in find(texts, known)]
    return np.array([*places, -1], np.int16)[codes]
