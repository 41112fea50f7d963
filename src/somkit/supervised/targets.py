"""What a predictor is to learn: labels or numbers, some of them missing, and the weight of each class."""

from collections.abc import Mapping
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from ..columns.chunked import AnyColumn, ChunkedColumn, chunks, derived, each, factorized, looked_up, part
from ..columns.names import listed
from ..data.dataset import Data, Labels
from ..types import Floats

MAX_CLASSES = 1000


def read_labels(y: Labels, n_rows: int) -> tuple[NDArray[np.generic], AnyColumn]:
    """The sorted classes, and each row's place among them; -1 where its label is missing or blank.

    Here and in `read_values`, a `ChunkedColumn` gives another, and anything else gives an array.
    """
    codes, distinct = factorized(_column(y, n_rows))
    distinct = np.asarray(distinct)
    is_label = np.array([not isinstance(cell, str) or bool(cell.strip()) for cell in distinct], bool)
    labels = distinct[is_label]
    if not len(labels):
        raise ValueError("No row has a label: y holds only NaN or blanks.")
    kind = pd.api.types.infer_dtype(labels)
    if kind in ("integer", "floating", "mixed-integer-float", "boolean"):
        labels = np.array(labels.tolist()) if labels.dtype == object else labels
        _refuse_measurements(labels)
    elif kind != "string":
        raise ValueError(
            f"Unknown label type: y holds {kind} values. Labels are all text, all whole numbers or booleans."
        )
    if len(labels) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(labels):,} different labels, past the limit of {MAX_CLASSES:,} classes. "
            "To predict a quantity, use a regressor."
        )
    places = np.full(len(distinct), -1)
    classes, places[is_label] = np.unique(labels, return_inverse=True)
    return classes, looked_up(places, codes)


def set_apart(X: Data, y: Labels) -> tuple[Data, Labels]:
    """Where `y` is a list of names of a frame's columns, the frame without them, and a frame of them."""
    if not (isinstance(y, list | tuple) and y and all(isinstance(name, str) for name in y)):
        return X, y
    columns = list(getattr(X, "columns", ()))
    if all(name in columns for name in y):
        frame = cast(pd.DataFrame, X)  # or one of Polars, which is indexed alike
        return frame[[name for name in columns if name not in y]], frame[list(y)]
    if pd.isna(pd.to_numeric(y[0], errors="coerce")) and len(y) != getattr(X, "shape", [0])[0]:
        has = listed(columns) if columns else "none. For a file, use somkit.train(path, target=[...])"
        raise ValueError(f"y names the columns {listed(list(y))}, but X has {has}.")
    return X, y


def read_targets(y: Labels, n_rows: int, wanted: list[str] | None = None) -> tuple[list[str], AnyColumn]:
    """The names of one or several targets, and a row of their numbers for each row, with NaN where missing.

    With `wanted` there must be as many, and they come in that order if they have those names.
    """
    if isinstance(y, ChunkedColumn) and np.ndim(top := y[:1]) == 2:  # frames of numbers, read from a table
        return list(top.columns), derived(lambda some: some.to_numpy(np.float64), y)
    table: AnyColumn = y if y is None or hasattr(y, "shape") else np.asarray(y, object)
    if len(getattr(table, "shape", ())) != 2:
        columns = [(getattr(y, "name", None), y)]
    elif hasattr(table, "columns"):
        columns = [(name, table[name]) for name in table.columns]
    else:
        columns = [(None, column) for column in table.T]
    names = [name if name and isinstance(name, str) else f"y{n}" for n, (name, _) in enumerate(columns)]
    if not columns or (wanted and len(wanted) != len(names)):
        raise ValueError(f"y has {len(names)} columns, but needs {len(wanted) if wanted else 'one or more'}.")
    values = {
        name: read_values(column, n_rows, "y" if len(names) == 1 else f"The target {name!r}")
        for name, (_, column) in zip(names, columns, strict=True)
    }
    names = wanted if wanted and set(wanted) == set(names) else names
    return names, derived(lambda *some: np.column_stack(some), *map(values.get, names))


def read_values(y: Labels, n_rows: int, name: str = "y") -> AnyColumn:
    """A number for each row; NaN where it is missing."""
    cells = _column(y, n_rows)
    if cells.dtype.kind in "Mm":
        raise ValueError(f"{name} should hold numbers, but it holds {cells.dtype}.")
    values = derived(lambda some: np.asarray(pd.to_numeric(some, errors="coerce"), np.float64), cells)
    for start, given, numbers in chunks(cells, values):
        if (wrong := ~np.isfinite(numbers) & ~np.asarray(pd.isna(given))).any():
            cell, row = np.asarray(given)[wrong][:1].item(), start + wrong.argmax()
            raise ValueError(
                f"{name} should hold finite numbers, but row {row} (counting from 0) has {cell!r}."
            )
    if all(each(lambda numbers: np.isnan(numbers).all(), values)):
        raise ValueError(f"{name} has no value to learn: it holds only NaN.")
    return values


def class_weights(given: object, classes: NDArray[np.generic], totals: Floats) -> Floats:
    """One weight a class. `totals` is the weight of each class's rows, which "balanced" evens out."""
    if given is None:
        return np.ones(len(classes))
    if isinstance(given, str) and given == "balanced":
        return np.divide(totals.max(), totals, out=np.zeros(len(totals)), where=totals > 0)
    if not isinstance(given, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a mapping by class, not {given!r}.")
    known = classes.tolist()
    # A fold of a cross-validation may lack a class. A stray name beside a class left out is a misspelling.
    strays = [label for label in given if label not in known]
    if strays and len(given) - len(strays) < len(known):
        raise ValueError(f"class_weight names {listed(strays)}, but the classes are {listed(known)}.")
    weights = np.array([given.get(label, 1) for label in known], np.float64)
    if not (np.isfinite(weights).all() and (weights >= 0).all() and (weights * totals).any()):
        raise ValueError("class_weight must be finite, not negative, and not all zero.")
    return weights


def read_levels(quantiles: ArrayLike | None) -> tuple[float, ...]:
    """The levels of the quantiles that are asked for, if any."""
    given = [] if quantiles is None else np.ravel(quantiles).tolist()
    if not all(isinstance(level, float) and 0 < level < 1 for level in given) or len(set(given)) < len(given):
        raise ValueError(f"quantiles must be different numbers between 0 and 1, such as 0.95, not {given}.")
    return tuple(given)


def r_squared(truth: Floats, said: Floats, weights: Floats | None = None) -> float:
    """The mean over the columns of R^2, each on the rows where its truth is known."""
    from sklearn.metrics import r2_score  # a tenth of a second to import

    known = ~np.isnan(truth)
    scores = [
        r2_score(truth[rows, column], said[rows, column], sample_weight=part(weights, rows))
        for column, rows in enumerate(known.T)
        if rows.any()
    ]
    return float(np.mean(scores))


def _column(y: Labels, n_rows: int) -> AnyColumn:
    if y is None:
        raise ValueError("A predictor requires y to be passed, but the target y is None.")
    cells = y if isinstance(y, ChunkedColumn) else _as_array(y)
    if len(cells) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(cells)}.")
    return cells


def _as_array(y: Labels) -> NDArray[np.generic]:
    if isinstance(y, np.ma.MaskedArray):
        y = np.where(np.ma.getmaskarray(y), np.array(None), y.data)
    cells = np.asarray(y)
    # NumPy would turn a NaN among words into the word "nan", and whole numbers beside one into floats.
    is_list_of_text = isinstance(y, list | tuple) and cells.dtype.kind == "U"
    if is_list_of_text or (isinstance(y, pd.Series) and not isinstance(y.dtype, np.dtype)):
        cells = np.asarray(y.astype(object) if isinstance(y, pd.Series) else y, object)
    return column_or_1d(cells, warn=True)


def _refuse_measurements(labels: np.ndarray) -> None:
    if labels.dtype.kind == "f" and (odd := np.isinf(labels) | (labels != labels.round())).any():
        raise ValueError(
            f"Unknown label type: y holds continuous values, such as {labels[odd][0]}. "
            "To predict a quantity, use a regressor; if they are classes, turn them into text."
        )
