"""Columns as features: a number is one feature, a categorical column one for each category."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .decoding import BOOLEANS, category_column
from .frames import Table
from .names import find, match_columns

MAX_CATEGORIES = 10_000
_FEWEST_NAMES = 20
_FEWEST_FEATURES_FOR_SPARSE = 512
_MOST_SPARSE_GAPS = 1 << 24


@dataclass(frozen=True)
class Schema:
    """The columns that a map was trained on.

    Attributes
    ----------
    n_columns : int
    names : list of str, or None where the columns had no names
    categories : the categories of each categorical column, by the column's place
    """

    n_columns: int
    names: list[str] | None = None
    categories: dict[int, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.names is not None and not len(self.names) == len(set(self.names)) == self.n_columns:
            raise ValueError(f"There must be {self.n_columns} column names, all different.")
        if not all(0 <= place < self.n_columns and known for place, known in self.categories.items()):
            raise ValueError("Categories must belong to a column, and a column needs at least one.")

    @classmethod
    def learn(cls, X: Any) -> "Schema":
        table = Table.of(X)
        texts = texts_in(table)
        for place, distinct in texts.items():
            if len(distinct) == table.data.shape[0] >= _FEWEST_NAMES:
                warnings.warn(
                    f"{table.describe(place)} has another text in each row, so it adds {len(distinct):,} "
                    "features that tell nothing. Drop it, or make it the index.",
                    stacklevel=2,
                )
        return cls.from_texts(table, [texts])

    @classmethod
    def from_texts(cls, table: Table, pieces: Sequence[Mapping[int, Iterable[str]]]) -> "Schema":
        """The columns of `table`, with the categories that `texts_in` found in each of its pieces."""
        categories = {}
        for place in sorted({place for texts in pieces for place in texts}):
            distinct = {text for texts in pieces for text in texts.get(place, ())}
            check_category_count(table, place, len(distinct))
            categories[place] = sorted(text for text in distinct if text.strip())
            if not categories[place]:
                raise ValueError(f"{table.describe(place)} has no values.")
        return cls(table.data.shape[1], table.names, categories)

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """For each feature, the place of the column that it comes from."""
        widths = np.ones(self.n_columns, np.intp)
        widths[list(self.categories)] = [len(known) for known in self.categories.values()]
        return np.repeat(np.arange(self.n_columns), widths)

    @cached_property
    def column_names(self) -> list[str]:
        """`names`, or "x0", "x1", ... where there are none."""
        return self.names or [f"x{place}" for place in range(self.n_columns)]

    @cached_property
    def feature_names(self) -> list[str]:
        """A name for each column of the codebook: "mass" for a number, "sex=male" for a category."""
        return [
            name if category is None else f"{name}={category}"
            for place, name in enumerate(self.column_names)
            for category in self.categories.get(place) or [None]  # type: ignore[list-item]
        ]

    @cached_property
    def _starts(self) -> list[int]:
        return np.searchsorted(self.owners, np.arange(self.n_columns + 1)).tolist()

    def span(self, place: int) -> slice:
        """The features of the column at `place`."""
        return slice(self._starts[place], self._starts[place + 1])

    @cached_property
    def numeric_runs(self) -> list[tuple[slice, slice]]:
        """Where each run of numeric columns lies among the features, and among the numeric columns."""
        edges = pairwise([-1, *sorted(self.categories), self.n_columns])
        return [
            (
                slice(self._starts[before + 1], self._starts[after]),
                slice(before + 1 - n_before, after - n_before),
            )
            for n_before, (before, after) in enumerate(edges)
        ]

    def encode(self, X: Any) -> "NDArray[Any] | EncodedRows":
        """`X` as rows of features. A missing cell or an unseen category is NaN."""
        table = Table.of(X)
        places = self.places_in(table)
        if not self.categories and (matrix := table.matrix()) is not None:
            return matrix if _in_order(places, matrix) else matrix[:, places]
        columns = [
            category_codes(table.column(place), self.categories[own])
            if own in self.categories
            else table.numbers(place)
            for own, place in enumerate(places)
        ]
        return EncodedRows(self, columns)

    def decode(
        self, X: Any, codebook: NDArray[np.float64], units: NDArray[np.intp], missing_only: bool
    ) -> Any:
        """A table like `X` with the values of each row's unit, in all its cells or in the missing ones."""
        table = Table.of(X)
        places = self.places_in(table)
        if table.is_numeric_array and not self.categories:
            values = np.vstack([codebook, np.full(codebook.shape[1], np.nan)])[units]  # NaN for unit -1
            if missing_only:
                np.copyto(values, table.data, where=~np.isnan(table.data))
            return values
        columns: dict[int, Any] = {}
        for own, place in enumerate(places):
            part = codebook[:, self.span(own)]
            if own in self.categories:
                likeliest = np.append(part.argmax(axis=1), -1)[units]
                cells = category_column(likeliest, self.categories[own], table.column(place), missing_only)
                if cells is not None:
                    columns[place] = cells
            elif not missing_only:
                columns[place] = np.append(part, np.nan)[units]
            elif len(gaps := np.flatnonzero(np.isnan(numbers := table.numbers(place)))):
                columns[place] = numbers.astype(np.float64)
                columns[place][gaps] = np.append(part, np.nan)[units[gaps]]
        return table.with_columns(columns, keep_others=missing_only)

    def places_in(self, table: Table) -> range | list[int]:
        """Where `table` has each column: by name where both have names, and else in order."""
        if self.names is not None and table.names is not None:
            return match_columns(self.names, table.names)
        if (n_given := table.data.shape[1]) != self.n_columns:
            raise ValueError(
                f"X has {n_given} features, but SOM is expecting {self.n_columns} features as input."
            )
        return range(self.n_columns)


class EncodedRows:
    """Builds rows of features on request, so that a large frame is neither copied nor one-hot coded whole."""

    def __init__(self, features: Schema, columns: list[NDArray[Any]]) -> None:
        self.shape = (len(columns[0]), len(features.owners))
        self._features, self._columns = features, columns
        self._spans = {place: features.span(place) for place in sorted(features.categories)}
        self._numeric = [place for place in range(len(columns)) if place not in self._spans]
        self._dtype = np.result_type(np.float32, *{columns[place].dtype for place in self._numeric})

    def __getitem__(self, rows: Any) -> NDArray[Any]:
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
        for features, some in self._features.numeric_runs:
            block[:, features] = numbers[some].T
        row_starts = np.arange(0, block.size, self.shape[1])
        for span, part in zip(self._spans.values(), codes, strict=True):
            block.reshape(-1)[row_starts + np.maximum(part, 0) + span.start] = 1
            block[np.flatnonzero(part < 0), span] = np.nan
        return block

    def as_sparse(self) -> Any:
        """The rows as a SciPy sparse matrix, if hundreds of categories make that faster; else None."""
        (n_rows, n_features), n_columns = self.shape, len(self._columns)
        if n_features < max(_FEWEST_FEATURES_FOR_SPARSE, 16 * n_columns):
            return None
        values = np.ones((n_rows, n_columns), self._dtype)
        firsts, widths = np.empty(values.shape, np.int32), np.ones(values.shape, np.int32)
        for place, column in enumerate(self._columns):
            span = self._features.span(place)
            firsts[:, place] = span.start
            if place in self._spans:
                firsts[:, place] += np.maximum(column, 0)
                # A missing category is NaN in all its features.
                values[column < 0, place], widths[column < 0, place] = np.nan, span.stop - span.start
            else:
                values[:, place] = column
        ends = np.cumsum(widths, dtype=np.int64)
        # A row with a gap is searched as a full one.
        if np.isnan(values).any(axis=1).mean() > 0.5 or ends[-1] > 2 * values.size + _MOST_SPARSE_GAPS:
            return None
        from scipy.sparse import csr_array

        features = np.repeat(firsts.ravel() - (ends - widths.ravel()), widths.ravel()) + np.arange(ends[-1])
        starts = np.r_[0, ends[n_columns - 1 :: n_columns]]
        return csr_array((np.repeat(values, widths.ravel()), features, starts), self.shape)

    def __sizeof__(self) -> int:
        """Dask asks, to know when a worker's memory is full."""
        return sum(column.nbytes for column in self._columns)


def _in_order(places: range | list[int], matrix: NDArray[Any]) -> bool:
    return isinstance(places, range) or places == list(range(matrix.shape[1]))


def texts_in(table: Table) -> dict[int, set[str]]:
    """The different values of each categorical column, by its place."""
    texts = {}
    for place in range(0 if table.is_numeric_array else table.data.shape[1]):
        if table.holds_categories(place):
            distinct = table.column(place).dropna().unique()
            check_category_count(table, place, len(distinct))
            texts[place] = set(map(category_text, distinct.tolist()))
    return texts


def check_category_count(table: Table, place: int, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise ValueError(
            f"{table.describe(place)} has {count:,} different values, past the limit of "
            f"{MAX_CATEGORIES:,} categories. Leave out identifiers and free text."
        )


def category_text(cell: Any) -> str:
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
