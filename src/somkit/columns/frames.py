"""One view of arrays, pandas frames and Polars frames: a list of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from ..types import Numbers
from .chunk_file import Values

type Native = Any  # an array or a frame, of the library that the user's own is of

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_CATEGORIES = {"string", "bytes", "boolean", "categorical", "mixed-integer"}
_PLAIN_NUMBERS = {
    *(nw.Float64, nw.Float32),
    *(nw.Int64, nw.Int32, nw.Int16, nw.Int8, nw.UInt32, nw.UInt16, nw.UInt8),
}
_MOST_CELLS_TO_COPY = 1 << 22
_MOST_COLUMNS_TO_SET = 6  # one by one, the time grows with the square of their number


@dataclass(frozen=True)
class Frame:
    """`data` is a two-dimensional array, a pandas frame or a narwhals frame."""

    data: Native
    names: list[str] | None

    @classmethod
    def of(cls, X: Native) -> Frame:
        """A view of a frame, or of anything that NumPy takes for rows and columns."""
        if type(X) is cls:
            return X
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
            return cls(X, None)
        if not isinstance(X, pd.DataFrame):
            X = nw.from_native(X, pass_through=True)
            X = X.collect() if isinstance(X, nw.LazyFrame) else X
        if not isinstance(X, pd.DataFrame | nw.DataFrame):
            return cls(_as_array(X), None)
        if 0 in X.shape:
            raise ValueError(f"The table has no {'columns' if X.shape[0] else 'rows'}.")
        columns = X.columns.tolist() if isinstance(X, pd.DataFrame) else X.columns
        return cls(X, None if columns == list(range(len(columns))) else list(map(str, columns)))

    @property
    def is_frame(self) -> bool:
        return not isinstance(self.data, np.ndarray)

    @property
    def is_numeric_array(self) -> bool:
        return not self.is_frame and self.data.dtype.kind in "fiub"

    def describe(self, place: int) -> str:
        """A column as a message begins with it."""
        return f"Column {place if self.names is None else self.names[place]!r}"

    def matrix(self) -> Numbers | None:
        """The table as an array, if it is all numbers and that takes no large copy."""
        if not self.is_frame:
            return self.data if self.is_numeric_array else None
        n_rows, n_columns = self.data.shape
        is_small = n_rows * n_columns <= _MOST_CELLS_TO_COPY
        return self.data.to_numpy() if is_small and all(self._plain) else None

    @cached_property
    def _plain(self) -> list[bool]:
        """Whether each column is stored as numbers. Asking the columns one by one takes far longer."""
        if isinstance(self.data, nw.DataFrame):
            return [type(dtype) in _PLAIN_NUMBERS for dtype in self.data.schema.values()]
        dtypes = self.data.dtypes.tolist() if self.is_frame else [self.data.dtype] * self.data.shape[1]
        return [isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in dtypes]

    @cached_property
    def _labels(self) -> list[str]:
        return list(self.data.columns)

    def column(self, place: int) -> pd.Series:
        """The column at a place, without a copy where its library allows."""
        if not self.is_frame:
            return pd.Series(self.data[:, place], copy=False)
        if isinstance(self.data, pd.DataFrame):
            column = self.data[self._labels[place]]  # a third of the time that iloc takes
            return column if column.ndim == 1 else self.data.iloc[:, place]
        column = self.data.get_column(self._labels[place])
        if column.dtype.is_float() or column.dtype.is_integer():
            return pd.Series(column.to_numpy(), copy=False)
        return column.to_pandas()

    def without(self, places: Sequence[int]) -> Frame:
        """A frame less the columns at these places."""
        others = [place for place in range(self.data.shape[1]) if place not in places]
        return Frame.of(
            self.data.iloc[:, others] if isinstance(self.data, pd.DataFrame) else self.data[:, others]
        )

    def holds_numbers(self, place: int) -> bool:
        """Whether a column is stored as numbers."""
        return self._plain[place] or self.column(place).dtype.kind in "fiub"

    def holds_categories(self, place: int) -> bool:
        """Whether a column has text, categories or booleans rather than numbers; anything else is refused."""
        if isinstance(self.data, pd.DataFrame) and not self.data.columns.is_unique:
            repeated = self.data.columns[self.data.columns.duplicated()][0]
            raise ValueError(f"Two columns are both named {repeated!r}.")
        if self._plain[place]:
            return False
        column = self.column(place)
        kind = pd.api.types.infer_dtype(column)
        if kind == "mixed":
            kinds = {type(cell) for cell in column.dropna()}
            if odd := [kind for kind in kinds if not issubclass(kind, str | int | float | np.generic)]:
                raise TypeError(
                    f"{self.describe(place)} holds a {odd[0].__name__}: "
                    "each cell of the argument must be a string, a boolean or a number."
                )
            kind = pd.api.types.infer_dtype(column.dropna())
        if kind in ("mixed", "mixed-integer"):
            self.numbers(place)  # numbers with a stray word among them are an error, not categories
            return False
        if kind not in _NUMBERS | _CATEGORIES:
            raise ValueError(
                f"{self.describe(place)} holds {kind} values, which a map cannot use. "
                "Leave it out, or turn it into numbers."
            )
        return kind in _CATEGORIES

    def numbers(self, place: int) -> np.ndarray:
        """A column as numbers, NaN where a cell is missing; without a copy where it holds them already."""
        if isinstance(self.data, nw.DataFrame) and self._plain[place]:
            return self.data.get_column(self._labels[place]).to_numpy()
        column = self.column(place)
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
            return column.to_numpy()
        if column.dtype.kind in "Mmc":
            raise ValueError(f"{self.describe(place)} should hold numbers, but it holds {column.dtype}.")
        try:
            return column.to_numpy(np.float64, na_value=np.nan)
        except ValueError, TypeError:
            cells = column.astype(object)
            row = int(np.argmax(pd.to_numeric(cells, errors="coerce").isna() & cells.notna()))
            raise ValueError(
                f"{self.describe(place)} should hold numbers, but row {row} (counting from 0) "
                f"has {cells.iloc[row]!r}."
            ) from None

    def with_columns(self, columns: dict[int, Values], keep_others: bool) -> Native:
        """A table of the same kind, with the same index, in which these places have new arrays or series."""
        places = list(range(self.data.shape[1])) if keep_others else list(columns)
        if not self.is_frame:
            return np.column_stack([columns.get(place, self.data[:, place]) for place in places])
        if isinstance(self.data, pd.DataFrame):
            new = {place: getattr(cells, "array", cells) for place, cells in columns.items()}
            if keep_others and len(new) <= _MOST_COLUMNS_TO_SET:
                frame = self.data.copy(deep=False)
                for place, cells in new.items():
                    frame.isetitem(place, cells)
                return frame
            others = [place for place in places if place not in columns]
            parts = [self.data.iloc[:, others], pd.DataFrame(new, self.data.index, copy=False)]
            order = np.argsort([*others, *columns]) if keep_others else slice(None)
            frame = pd.concat(parts, axis=1).iloc[:, order]
            frame.columns, frame.attrs = self.data.columns[places], self.data.attrs
            return frame
        import pyarrow

        arrays = {
            self._labels[place]: pyarrow.array(cells, from_pandas=True) for place, cells in columns.items()
        }
        changed = nw.from_arrow(pyarrow.table(arrays), backend=self.data.implementation)
        return self.data.with_columns(*changed.iter_columns())[:, places].to_native()


def _as_array(X: Native) -> np.ndarray:
    from sklearn.utils import check_array  # slow to import, and reading a table needs none of it

    if isinstance(X[0] if isinstance(X, list | tuple) and X else X, Mapping):
        raise TypeError(
            "X cannot be a dict or a list of dicts. Pass a DataFrame: pandas.DataFrame(columns), "
            "pandas.DataFrame(rows) or, for one row, pandas.DataFrame([row])."
        )
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.result_type(X.dtype, np.float32)), np.nan)
    # Left to NumPy, a list that mixes text and numbers would become all text.
    has_text = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
    return check_array(X, dtype=object if has_text else None, ensure_all_finite=False, estimator="SOM")
