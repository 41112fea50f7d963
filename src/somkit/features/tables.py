"""One view of arrays, pandas frames and Polars frames: a list of columns."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_CATEGORIES = {"string", "bytes", "boolean", "categorical", "mixed-integer"}


@dataclass(frozen=True)
class Table:
    """`data` is a two-dimensional array, a pandas frame or a narwhals frame."""

    data: Any
    names: list[str] | None

    @classmethod
    def of(cls, X: Any) -> "Table":
        if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
            return cls(X, None)
        if not isinstance(X, pd.DataFrame):
            X = nw.from_native(X, pass_through=True)
            X = X.collect() if isinstance(X, nw.LazyFrame) else X
        if not isinstance(X, pd.DataFrame | nw.DataFrame):
            return cls(_as_array(X), None)
        if 0 in X.shape:
            raise ValueError(f"The table has no {'columns' if X.shape[0] else 'rows'}.")
        columns = list(X.columns)
        return cls(X, None if columns == list(range(len(columns))) else list(map(str, columns)))

    @property
    def is_frame(self) -> bool:
        return not isinstance(self.data, np.ndarray)

    @property
    def is_numeric_array(self) -> bool:
        return not self.is_frame and self.data.dtype.kind in "fiub"

    def describe(self, place: int) -> str:
        return f"Column {place if self.names is None else self.names[place]!r}"

    def column(self, place: int) -> pd.Series:
        if isinstance(self.data, pd.DataFrame):
            return self.data.iloc[:, place]
        if not self.is_frame:
            return pd.Series(self.data[:, place], copy=False)
        column = self.data[:, place]
        if column.dtype.is_float() or column.dtype.is_integer():
            return pd.Series(column.to_numpy(), copy=False)
        return column.to_pandas()

    def holds_categories(self, place: int) -> bool:
        """Whether a column has text, categories or booleans rather than numbers; anything else is refused."""
        if isinstance(self.data, pd.DataFrame) and self.data.columns.is_unique is False:
            repeated = self.data.columns[self.data.columns.duplicated()][0]
            raise ValueError(f"Two columns are both named {repeated!r}.")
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

    def numbers(self, place: int) -> NDArray[Any]:
        """A column as numbers, NaN where a cell is missing; without a copy where it holds them already."""
        column = self.column(place)
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
            return column.to_numpy()
        if column.dtype.kind in "Mmc":
            raise ValueError(f"{self.describe(place)} should hold numbers, but it holds {column.dtype}.")
        try:
            return column.to_numpy(np.float64, na_value=np.nan)
        except (ValueError, TypeError):
            cells = column.astype(object)
            row = int(np.argmax(pd.to_numeric(cells, errors="coerce").isna() & cells.notna()))
            raise ValueError(
                f"{self.describe(place)} should hold numbers, but row {row} (counting from 0) "
                f"has {cells.iloc[row]!r}."
            ) from None

    def with_columns(self, columns: dict[int, pd.Series], keep_others: bool) -> Any:
        """A table of the same kind, with the same index, in which these places have new columns."""
        places = list(range(self.data.shape[1])) if keep_others else list(columns)
        if not self.is_frame:
            return np.column_stack([columns[place].to_numpy() for place in places])
        if isinstance(self.data, pd.DataFrame):
            frame = self.data.copy(deep=False)
            for place, column in columns.items():
                frame.isetitem(place, column.array)
            return frame.iloc[:, places]
        import pyarrow

        new = pyarrow.table({self.data.columns[place]: column for place, column in columns.items()})
        changed = nw.from_arrow(new, backend=self.data.implementation)
        return self.data.with_columns(*changed.iter_columns())[:, places].to_native()


def _as_array(X: Any) -> NDArray[Any]:
    from sklearn.utils import check_array  # slow to import, and reading a table needs none of it

    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.result_type(X.dtype, np.float32)), np.nan)
    # Left to NumPy, a list that mixes text and numbers would become all text.
    has_text = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
    return check_array(X, dtype=object if has_text else None, ensure_all_finite=False, estimator="SOM")
