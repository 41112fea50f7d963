"""The columns that a report shows. Nothing else of the user's table gets past this module."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import is_classifier, is_regressor

from ..estimators.parts import Parts
from ..estimators.som import SOM
from ..estimators.units import holds_dates
from ..features.names import find, match_columns
from ..features.tables import Table

Role = Literal["feature", "label", "prediction", "cluster", "extra", "score"]


@dataclass(frozen=True)
class Column:
    """One value for each row.

    Attributes
    ----------
    kind : "number", "date" (in days since 1970), "category", or "text", which is listed but not drawn
    values : numbers, NaN where missing; or places among `categories`, -1 where missing
    unit_values : the model's own value for each unit, coded in the same way, if it has one
    """

    name: str
    role: Role
    kind: Literal["number", "date", "category", "text"]
    values: NDArray[Any]
    categories: list[str] = field(default_factory=list)
    unit_values: NDArray[Any] | None = None

    @property
    def numeric(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def present(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values) if self.numeric else self.values >= 0

    def keeping(self, kept: NDArray[np.bool_]) -> "Column":
        """The column with the `kept` categories, and one more that stands for all the others."""
        if kept.all():
            return self
        places = np.append(np.where(kept, kept.cumsum() - 1, kept.sum()), -1)
        names = [name for name, keep in zip(self.categories, kept, strict=True) if keep]
        unit_values = None if self.unit_values is None else places[self.unit_values]
        return replace(
            self, values=places[self.values], categories=[*names, "(others)"], unit_values=unit_values
        )

    def category_sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.values + 1, minlength=len(self.categories) + 1)[1:]


def gather(
    parts: Parts, X: Any, n_placed: int, y: Any, show: str | Sequence[str] | Mapping[str, Any]
) -> list[Column]:
    """What the model makes of the rows, then its features, then the columns that were asked for."""
    table = Table.of(X)
    features = _features(parts.som_, table)
    if not isinstance(show, Mapping):
        show = {name: _named(table, name) for name in ([show] if isinstance(show, str) else show)}
    outcomes = _outcomes(parts, X, table, y)
    taken = {column.name for column in features + outcomes}
    extras = [
        _outside(str(name), "extra", _one_a_row(values, table, f"The column {name!r}"))
        for name, values in show.items()
        if name not in taken
    ]
    clusters = [] if parts.clustering_ is None else [_clusters(parts.clustering_, X, n_placed)]
    return clusters + outcomes + features + extras


def as_texts(values: Any) -> list[str]:
    """Values as they would be written: whole numbers without ".0", and floats with no needless digit."""
    values = pd.Series(np.asarray(values)).infer_objects()
    if values.dtype.kind in "fiu":
        numbers = values.astype(np.float32) if values.dtype == np.float16 else values
        return pa.array(numbers).cast(pa.string()).fill_null("").to_pylist()
    return values.astype(str).fillna("").tolist()


def _features(som: SOM, table: Table) -> list[Column]:
    features, codebook = som.features_, som.codebook_
    by_name = features.names and table.names
    places = match_columns(features.names or [], table.names or []) if by_name else range(features.n_columns)
    columns = []
    for own, (name, place) in enumerate(zip(features.column_names, places, strict=True)):
        weights = codebook[:, features.span(own)]
        if own in features.categories:
            codes, categories = _coded(table.column(place), features.categories[own])
            columns.append(Column(name, "feature", "category", codes, categories, weights.argmax(axis=1)))
        else:
            dated = holds_dates(som, features.span(own).start)
            values = table.numbers(place)
            columns.append(Column(name, "feature", "date" if dated else "number", values, [], weights[:, 0]))
    return columns


def _outcomes(parts: Parts, X: Any, table: Table, y: Any) -> list[Column]:
    """The known label or target, and the model's prediction of it."""
    predictor, metadata = parts.predictor_, parts.som_.metadata_
    name = metadata.get("label") or metadata.get("target")
    if isinstance(y, str):
        name, y = y, _named(table, y)
    elif y is None and name and find([name], table.names or [])[0]:
        y = _named(table, name)
    regression = bool(metadata.get("target")) if predictor is None else is_regressor(predictor)
    name = str(getattr(y, "name", None) or name or ("target" if regression else "label"))
    columns = []
    known = as_texts(predictor.classes_) if predictor is not None and is_classifier(predictor) else []
    if y is not None:
        given = _one_a_row(y, table, "y")
        fractions = given.dtype.kind == "f" and (given.dropna() % 1 != 0).any()
        if regression or (fractions and predictor is None):
            columns.append(_outside(name, "label", given.astype(np.float64)))
        else:
            columns.append(Column(name, "label", "category", *_coded(given, known)))
    if predictor is not None and regression:
        predicted, by_unit = np.ravel(predictor.predict(X)), np.ravel(predictor.unit_values_)
        columns.append(Column(f"predicted {name}", "prediction", "number", predicted, [], by_unit))
    elif predictor is not None:
        by_unit, known = _coded(pd.Series(predictor.unit_labels_), known)
        codes, known = _coded(pd.Series(predictor.predict(X)), known)
        columns.append(Column(f"predicted {name}", "prediction", "category", codes, known, by_unit))
    return columns


def _clusters(clustering: Any, X: Any, n_placed: int) -> Column:
    # Size limits were set for a table of the fitted size; for another one they may be impossible.
    labels = clustering.assign(X) if n_placed == clustering.cluster_sizes_.sum() else clustering.predict(X)
    names = [str(number) for number in range(clustering.n_clusters_)]
    return Column("cluster", "cluster", "category", labels, names, clustering.unit_labels_)


def _outside(name: str, role: Role, values: pd.Series) -> Column:
    """A column that the map was not trained on."""
    if values.dtype.kind in "fiu":
        numbers = Table(values.to_frame(), [name]).numbers(0)
        if np.isinf(numbers).any():
            raise ValueError(f"Column {name!r} holds infinity. Use NaN for a missing value.")
        return Column(name, role, "number", numbers)
    codes, categories = _coded(values, [])
    names_rows = values.dtype.kind in "Mm" or len(categories) > min(1000, max(2, len(values) / 2))
    return Column(name, role, "text" if names_rows else "category", codes, categories)


def _coded(values: pd.Series, known: list[str]) -> tuple[NDArray[np.intp], list[str]]:
    """Each value's place among the `known` categories, which are followed by any new ones."""
    codes, distinct = pd.factorize(values, sort=True)
    texts, categories, places = as_texts(distinct), list(known), []
    for text, found in zip(texts, find(texts, known) if known else [[]] * len(texts), strict=True):
        if len(found) == 1 or not text.strip():
            places.append(found[0] if found else -1)
        else:
            places.append(len(categories))
            categories.append(text)
    return np.array([*places, -1])[codes], categories


def _named(table: Table, name: str) -> pd.Series:
    places = find([str(name)], table.names or [])[0]
    if len(places) != 1:
        raise ValueError(f"The table has {'several columns' if places else 'no column'} named {name!r}.")
    return table.column(places[0])


def _one_a_row(values: Any, table: Table, subject: str) -> pd.Series:
    n_rows = table.data.shape[0]
    if np.shape(values) != (n_rows,):
        raise ValueError(
            f"{subject} needs one value for each of {n_rows:,} rows, not shape {np.shape(values)}."
        )
    return pd.Series(values if isinstance(values, pd.Series | pd.Index | list) else np.asarray(values))
