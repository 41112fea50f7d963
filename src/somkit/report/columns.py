"""The columns that a report shows. Nothing else of the user's table gets past this module."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import is_classifier, is_regressor

from ..clustering.rows import Placed
from ..columns.chunked import (
    ChunkedColumn,
    TooManyValuesError,
    counts,
    derived,
    each,
    factorized,
    kept,
    looked_up,
    total,
)
from ..columns.dates import holds_dates
from ..columns.embedding import PRECOMPUTED
from ..columns.frames import Frame
from ..columns.names import find
from ..columns.transforms import Transform, stretched
from ..data.dataset import Dataset, Labels
from ..data.spool import Spool
from ..engine.chunks import SourceChunks
from ..engine.source import Source
from ..estimators.clustering import SOMClustering
from ..estimators.model import Model
from ..estimators.predictors import SOMClassifier
from ..estimators.som import SOM
from ..types import Floats, Indices, Mask, Numbers

Role = Literal["feature", "label", "prediction", "cluster", "extra", "score"]
Kind = Literal["number", "date", "category", "text"]
# One value for each row. Those of a streamed table are read a chunk at a time, through `columns.chunked`.
type Values = np.ndarray | pd.Series | ChunkedColumn
type Codes = Indices | ChunkedColumn


@dataclass(frozen=True)
class Column:
    """One value for each row.

    Attributes
    ----------
    kind : "number", "date" (in days since 1970), "category", or "text", which is listed but not drawn
    values : numbers, NaN where missing; or places among `categories`, -1 where missing; or the texts
    unit_values : the model's own value for each unit, coded in the same way, if it has one
    merged : whether the last category stands for several
    transforms : those that give a numeric feature's axis the map's proportions
    """

    name: str
    role: Role
    kind: Kind
    values: Values
    categories: list[str] = field(default_factory=list)
    unit_values: np.ndarray | None = None
    merged: bool = False
    transforms: Sequence[Transform] = ()

    @property
    def numeric(self) -> bool:
        return self.kind in ("number", "date")

    def transformed(self, values: Floats) -> Floats:
        return stretched(values, self.transforms)

    def keeping(self, stays: Mask, others: str = "others") -> Column:
        """The column with the categories that stay, and one more that stands for all the others."""
        if stays.all():
            return self
        places = np.where(stays, stays.cumsum() - 1, stays.sum())
        names = [name for name, keep in zip(self.categories, stays, strict=True) if keep]
        unit_values = None if self.unit_values is None else looked_up(places, self.unit_values)
        return replace(
            self,
            values=looked_up(places, self.values),
            categories=[*names, f"({others})"],
            merged=True,
            unit_values=unit_values,
        )

    def category_sizes(self) -> Indices:
        return counts(self.values, len(self.categories))

    def n_missing(self) -> int:
        if self.numeric:
            return int(total(lambda some: np.isnan(some).sum(), self.values))
        return len(self.values) - int(self.category_sizes().sum())


def gather(
    model: Model, data: Dataset, placed: Placed, y: Labels | None, show: Sequence[str] | Mapping[str, Labels]
) -> list[Column]:
    """What the model makes of the rows, then its features, then the columns that were asked for."""
    features = _features(model.som_, data)
    if not isinstance(show, Mapping):
        show = {name: _named(data, name) for name in show}
    outcomes = _outcomes(model, placed, data, y)
    taken = {column.name for column in features + outcomes}
    extras = [
        _outside(str(name), "extra", _one_a_row(values, placed, f"The column {name!r}"))
        for name, values in show.items()
        if name not in taken
    ]
    embedding, is_named = model.schema.embedding, any(column.kind == "text" for column in extras)
    if embedding and embedding.metric == PRECOMPUTED and not is_named and is_own_square(features):
        extras.append(Column("name", "extra", "text", pd.Series([column.name for column in features])))
    clusters = [] if model.clustering_ is None else [_clusters(model.clustering_, placed)]
    return clusters + outcomes + features + extras


def is_own_square(features: list[Column]) -> bool:
    """Whether a table of dissimilarities has the same things in its rows as in its columns, in one order."""
    return len(features) == len(features[0].values) and not any(
        np.asarray(column.values[place : place + 1]).any() for place, column in enumerate(features)
    )


def cell_texts(values: Values) -> list[str]:
    """Values as they would be written: whole numbers without ".0", and floats with no needless digit."""
    if (values := np.asarray(values)).dtype.kind not in "fiu":  # pandas is slow to set up, for many columns
        values = pd.Series(values).infer_objects()
    if values.dtype.kind in "fiu":
        numbers = values.astype(np.float32) if values.dtype == np.float16 else values
        return pa.array(numbers, from_pandas=True).cast(pa.string()).fill_null("").to_pylist()
    return pd.Series(values).astype(str).fillna("").tolist()


def _features(som: SOM, data: Dataset) -> list[Column]:
    features, codebook, table = som.features_, som.codebook_, data.table
    places = features.places_in(table.outline if isinstance(table, Spool) else table)
    columns = []
    for own, (name, place) in enumerate(zip(features.column_names, places, strict=True)):
        weights = codebook[:, features.span(own)]
        if own in features.categories:
            codes, categories = _coded(table.column(place), features.categories[own])
            columns.append(Column(name, "feature", "category", codes, categories, weights.argmax(axis=1)))
        else:
            kind: Kind = "date" if holds_dates(features, features.span(own).start, weights) else "number"
            values, transforms = data.numbers(own), features.axis_of(own)
            columns.append(Column(name, "feature", kind, values, [], weights[:, 0], transforms=transforms))
    return columns


def _outcomes(model: Model, placed: Placed, data: Dataset, y: Labels | None) -> list[Column]:
    """The known label or target, and the model's prediction of it."""
    predictor, roles = model.predictor_, model.schema.roles
    name = roles.get("label") or roles.get("target")
    if isinstance(y, str):
        name, y = y, _named(data, y)
    elif y is None and name and find([name], data.table.names or [])[0]:
        y = _named(data, name)
    regression = bool(roles.get("target")) if predictor is None else is_regressor(predictor)
    name = str(getattr(y, "name", None) or name or ("target" if regression else "label"))
    known = cell_texts(predictor.classes_) if predictor is not None and is_classifier(predictor) else []
    columns = [] if y is None else [_truth(name, _one_a_row(y, placed, "y"), regression, known)]
    if predictor is None:
        return columns
    predict: Callable[[Source], Numbers]
    by_unit: Numbers
    if isinstance(predictor, SOMClassifier):
        predict, by_unit = predictor.class_numbers, predictor.unit_probabilities_.argmax(axis=1)
    else:
        predict, by_unit = (
            lambda X: _first_target(predictor.predict(X)),
            _first_target(predictor.unit_values_),
        )
    predicted = kept(predict, SourceChunks(placed.source), task="Predicting")
    kind: Kind = "number" if regression else "category"
    return [*columns, Column(f"predicted {name}", "prediction", kind, predicted, known, by_unit)]


def _first_target(values: Floats) -> Floats:
    return values if values.ndim == 1 else values[:, 0]


def _truth(name: str, given: Values, regression: bool, classes: list[str]) -> Column:
    is_float = given.dtype.kind == "f" and not classes
    if regression or (is_float and any(each(lambda some: (some.dropna() % 1 != 0).any(), given))):
        return _outside(name, "label", derived(lambda some: some.astype(np.float64), given))
    try:
        return Column(name, "label", "category", *_coded(given, classes))
    except TooManyValuesError:
        return Column(name, "label", "text", given)


def _clusters(clustering: SOMClustering, placed: Placed) -> Column:
    labels = clustering.label_column(placed)
    return Column(
        "cluster", "cluster", "category", labels, clustering.cluster_names_, clustering.unit_labels_
    )


def _outside(name: str, role: Role, values: Values) -> Column:
    """A column that the map was not trained on."""
    if values.dtype.kind in "fiu":
        numbers = derived(lambda some: Frame(some.to_frame(), [name]).numbers(0), values)
        if any(each(lambda some: np.isinf(some).any(), numbers)):
            raise ValueError(f"Column {name!r} holds infinity. Use NaN for a missing value.")
        return Column(name, role, "number", numbers)
    if values.dtype.kind == "M":
        return Column(name, role, "date", derived(_days, values))
    if values.dtype.kind != "m":
        with suppress(TooManyValuesError):
            codes, categories = _coded(values, [])
            if len(categories) <= min(1000, max(2, len(values) / 2)):
                return Column(name, role, "category", codes, categories)
    return Column(name, role, "text", values)


def _days(moments: pd.Series) -> Floats:
    """Days since 1970, by the clock on the wall."""
    return (
        (moments.dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1).as_unit("s")
    ).to_numpy(np.float64)


def _coded(values: Values, known: list[str]) -> tuple[Codes, list[str]]:
    """Each value's place among the `known` categories, which are followed by any new ones."""
    codes, distinct = factorized(values, sort=True)
    texts, categories, places = cell_texts(distinct), list(known), []
    for text, found in zip(texts, find(texts, known) if known else [[]] * len(texts), strict=True):
        if len(found) == 1 or not text.strip():
            places.append(found[0] if found else -1)
        else:
            places.append(len(categories))
            categories.append(text)
    return looked_up(np.array(places, np.intp), codes), categories


def _named(data: Dataset, name: str) -> Values:
    if name in data.columns:
        return data.columns[name]
    table = data.table
    places = find([str(name)], table.names or [])[0]
    if len(places) != 1:
        raise ValueError(f"The table has {'several columns' if places else 'no column'} named {name!r}.")
    return table.column(places[0])


def _one_a_row(values: Labels, placed: Placed, subject: str) -> Values:
    if np.shape(values) != (n_rows := placed.source.n_rows,):
        raise ValueError(
            f"{subject} needs one value for each of {n_rows:,} rows, not shape {np.shape(values)}."
        )
    if isinstance(values, ChunkedColumn):
        return values
    return pd.Series(values if isinstance(values, pd.Series | pd.Index | list) else np.asarray(values))
