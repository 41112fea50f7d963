"""Columns as features: a number is one feature, a categorical column one for each category."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .names import find, match_columns
from .tables import Table

MAX_CATEGORIES = 10_000
_BOOLEANS = ["False", "True"]


@dataclass(frozen=True)
class Features:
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
    def learn(cls, X: Any) -> "Features":
        table = Table.of(X)
        return cls.from_texts(table, [texts_in(table)])

    @classmethod
    def from_texts(cls, table: Table, pieces: Sequence[Mapping[int, Iterable[str]]]) -> "Features":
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

    def span(self, place: int) -> slice:
        """The features of the column at `place`."""
        first, stop = np.searchsorted(self.owners, [place, place + 1])
        return slice(int(first), int(stop))

    def encode(self, X: Any) -> "NDArray[Any] | EncodedRows":
        """`X` as rows of features. A missing cell or an unseen category is NaN."""
        table = Table.of(X)
        places = self.places_in(table)
        if table.is_numeric_array and not self.categories:
            return table.data
        columns = [
            category_codes(table.column(place), self.categories[own])
            if own in self.categories
            else table.numbers(place)
            for own, place in enumerate(places)
        ]
        return EncodedRows(self, columns)

    def decode(self, X: Any, codebook: NDArray[np.float64], units: NDArray[np.intp], gaps_only: bool) -> Any:
        """A table like `X` with the values of each row's unit, in all its cells or in the missing ones."""
        table = Table.of(X)
        places = self.places_in(table)
        codebook = np.vstack([codebook, np.full(codebook.shape[1], np.nan)])  # for unit -1
        if table.is_numeric_array and not self.categories:
            values = codebook[units]
            if gaps_only:
                np.copyto(values, table.data, where=~np.isnan(table.data))
            return values
        columns = {}
        for own, place in enumerate(places):
            given, part = table.column(place).reset_index(drop=True), codebook[:, self.span(own)]
            if own in self.categories:
                choices = np.array([*_as_cells(self.categories[own], given), None], object)
                new = pd.Series(choices[np.append(part[:-1].argmax(axis=1), -1)[units]], dtype=object)
                columns[place] = _typed_like(
                    given, given.astype(object).where(given.notna(), new) if gaps_only else new
                )
            elif not gaps_only:
                columns[place] = pd.Series(part[units, 0])
            elif given.hasnans:
                columns[place] = pd.Series(table.numbers(place), dtype=float).fillna(
                    pd.Series(part[units, 0])
                )
            elif not table.is_frame:
                columns[place] = given
        return table.with_columns(columns, keep_others=gaps_only)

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

    def __init__(self, features: Features, columns: list[NDArray[Any]]) -> None:
        self.shape = (len(columns[0]), len(features.owners))
        self._columns = columns
        self._spans = {place: features.span(place) for place in features.categories}
        self._numeric = [place for place in range(len(columns)) if place not in self._spans]
        self._places = np.searchsorted(features.owners, self._numeric)
        self._dtype = np.result_type(np.float32, *{columns[place].dtype for place in self._numeric})

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        numbers = np.array([self._columns[place][rows] for place in self._numeric], self._dtype).T
        if not self._spans:
            return numbers
        codes = [self._columns[place][rows] for place in self._spans]
        block = np.zeros((len(codes[0]), self.shape[1]), self._dtype)
        block[:, self._places] = numbers if self._numeric else 0
        for span, part in zip(self._spans.values(), codes, strict=True):
            block[:, span][np.arange(len(part)), part] = 1
            block[part < 0, span] = np.nan
        return block

    def __sizeof__(self) -> int:
        """Dask asks, to know when a worker's memory is full."""
        return sum(column.nbytes for column in self._columns)


def texts_in(table: Table) -> dict[int, set[str]]:
    """The different values of each categorical column, by its place."""
    texts = {}
    for place in range(0 if table.is_numeric_array else table.data.shape[1]):
        if table.holds_categories(place):
            distinct = table.column(place).dropna().unique()
            check_category_count(table, place, len(distinct))
            texts[place] = set(map(category_text, distinct))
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
    texts = list(map(category_text, distinct))
    if set(known) <= set(_BOOLEANS):
        texts = [{"0": "False", "1": "True"}.get(text, text) for text in texts]
    places = [found[0] if len(found) == 1 else -1 for found in find(texts, known)]
    return np.array([*places, -1], np.int16)[codes]


def _as_cells(known: list[str], column: pd.Series) -> list[Any]:
    """Categories, which are kept as text, as the kind of value that `column` holds."""
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column.dropna()
    is_text = len(values) > 0 and pd.api.types.infer_dtype(values) == "string"
    if set(known) <= set(_BOOLEANS) and not is_text:
        return [text == "True" for text in known]
    if len(values) and values.dtype.kind in "iuf":
        return list(pd.to_numeric(known, errors="coerce"))
    return known


def _typed_like(given: pd.Series, cells: pd.Series) -> pd.Series:
    if isinstance(given.dtype, pd.CategoricalDtype):
        categories = given.cat.categories.union(pd.Index(list(cells.dropna().unique())), sort=False)
        return cells.astype(pd.CategoricalDtype(categories, given.cat.ordered))
    return cells.infer_objects()
